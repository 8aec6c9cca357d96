// Package twins finds the edits of a file that behave alike on every input.
//
// Each edit is described by what it does to one node, and that description is then restated for the
// enclosing nodes for as long as it stays exact. In
//
//	if !(a == b) {
//
// the edit to "!=" negates the comparison, so the parentheses, and so the whole condition. Removing the
// "!" and adding another one also negate the condition. Edits with the same last description are twins.
// Edits whose descriptions differ may still behave alike.
package twins

import (
	"go/ast"
	"go/types"
	"slices"
	"sync"

	"gomutants/internal/evaluation"
	"gomutants/internal/initorder"
	"gomutants/internal/protocol"
	"gomutants/internal/recheck"
	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// Finder collects the mutants of one file.
type Finder struct {
	// These two are worked out when they are first needed.
	order    func() *evaluation.Facts
	mentions func() map[*types.Var][]*source.Site

	candidates []*rules.Candidate
	forms      []form
}

// form is a change that can be compared. An edit that no change describes has only its text.
type form struct {
	node  ast.Node
	kind  kind
	value string
	edit  protocol.Edit
}

// NewFinder takes all the sites of a file.
func NewFinder(sites []*source.Site) *Finder {
	return &Finder{
		order:    sync.OnceValue(func() *evaluation.Facts { return evaluation.Study(sites) }),
		mentions: sync.OnceValue(func() map[*types.Var][]*source.Site { return mentionsOfLocals(sites) }),
	}
}

func mentionsOfLocals(sites []*source.Site) map[*types.Var][]*source.Site {
	mentions := map[*types.Var][]*source.Site{}
	for _, site := range sites {
		if name, ok := site.Node.(*ast.Ident); ok {
			if variable := site.Local(name); variable != nil {
				mentions[variable] = append(mentions[variable], site)
			}
		}
	}
	return mentions
}

// Add takes the next mutant, with what the recheck gave for it.
func (f *Finder) Add(candidate *rules.Candidate, folded *recheck.Folded) {
	normal := form{edit: candidate.Edit}
	for next := f.describe(candidate, folded); next != nil; next = f.widen(next) {
		normal = form{node: next.Node, kind: next.kind}
		if next.value != nil {
			normal.value = next.value.ExactString()
		}
	}
	f.candidates, f.forms = append(f.candidates, candidate), append(f.forms, normal)
}

// Groups gives a number to each mutant, in the order of Add. Twins share one, and it is 0 for all others.
func (f *Finder) Groups() []int {
	alike := map[form][]int{}
	for index, normal := range f.forms {
		alike[normal] = append(alike[normal], index)
	}
	groups := make([]int, len(f.forms))
	for _, members := range alike {
		if len(members) > 1 {
			members = slices.DeleteFunc(members, f.reordersInitialisers)
		}
		if len(members) > 1 {
			for _, index := range members {
				groups[index] = members[0] + 1
			}
		}
	}
	return groups
}

// reordersInitialisers tells code that is removed from code that merely never runs, as in "if false".
func (f *Finder) reordersInitialisers(index int) bool {
	candidate := f.candidates[index]
	return initorder.Of(candidate.Package).RemovalMatters(candidate.Removed())
}
