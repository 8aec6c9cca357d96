package custom

import (
	"go/ast"
	"slices"

	"gomutants/internal/identity"
	"gomutants/internal/protocol"
	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// Candidates takes all the sites of the file for which the proposals were made. It also returns the
// candidates' identities, which hold the new text, since a mutator may change while its name stays.
func Candidates(sites []*source.Site, proposals []Proposal) (candidates []*rules.Candidate, identities []string) {
	var named []*rules.Candidate
	for _, proposal := range proposals {
		site, words := sites[proposal.site], scan(proposal.edit.Text, 0)
		candidates = append(candidates, &rules.Candidate{
			Site: site, Rule: proposal.rule, Edit: proposal.edit, Change: rules.Rewrite, Retypes: true,
			Dropped: droppedNames(site, proposal.edit, words),
		})
		named = append(named, &rules.Candidate{Site: site, Rule: proposal.rule + " " + spell(words), Change: rules.Rewrite})
	}
	identities = identity.Of(named)
	for index := range identities {
		identities[index] += " " + named[index].Rule
	}
	return candidates, identities
}

// droppedNames returns the identifiers that an edit replaces, and whose names it does not use again.
func droppedNames(site *source.Site, edit protocol.Edit, replacement []word) (names []ast.Node) {
	for node := range ast.Preorder(site.Node) {
		name, ok := node.(*ast.Ident)
		if ok && edit.Covers(site.Offset(name.Pos())) && !mentions(replacement, name.Name) {
			names = append(names, name)
		}
	}
	return names
}

func mentions(words []word, name string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.text == name })
}

// Align gives each candidate the very edit of an earlier one that makes the same program.
func Align(candidates, builtIn []*rules.Candidate) {
	if len(candidates) == 0 {
		return
	}
	earlier := map[protocol.Edit]protocol.Edit{}
	for index, candidate := range slices.Concat(builtIn, candidates) {
		core := essence(candidate.Text, candidate.Edit)
		if edit, seen := earlier[core]; !seen {
			earlier[core] = candidate.Edit
		} else if index >= len(builtIn) {
			candidate.Edit = edit
		}
	}
}
