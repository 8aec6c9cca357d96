// Package fixup finds the extra edits that a mutant needs because it removes code. None of them
// changes what the program does.
package fixup

import (
	"cmp"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gomutants/internal/protocol"
	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// declaration is a local variable, a label or an import: something that the compiler wants to see used.
type declaration struct {
	site *source.Site
	uses int
}

// Finder knows who uses what in one file.
type Finder struct {
	// used maps each identifier that counts as a use to what it uses.
	used map[*ast.Ident]*declaration
}

// NewFinder takes all the sites of a file.
func NewFinder(sites []*source.Site) *Finder {
	info := sites[0].Package.Info
	finder := &Finder{used: map[*ast.Ident]*declaration{}}
	declared := map[types.Object]*declaration{}
	dotImports := map[*types.Scope]*declaration{}
	// A goto may come before its label.
	for _, site := range sites {
		if labeled, ok := site.Node.(*ast.LabeledStmt); ok {
			declared[info.Defs[labeled.Label]] = &declaration{site: site}
		}
	}
	for _, site := range sites {
		switch node := site.Node.(type) {
		case *ast.ImportSpec:
			switch name := info.PkgNameOf(node); {
			case name == nil || name.Imported().Path() == "C":
			case name.Name() == ".":
				dotImports[name.Imported().Scope()] = &declaration{site: site}
			default:
				declared[name] = &declaration{site: site}
			}
		case *ast.TypeSwitchStmt:
			// Each clause has a variable of its own, and a use of any one is enough.
			symbol := &declaration{site: site}
			for _, clause := range node.Body.List {
				if variable := info.Implicits[clause]; variable != nil {
					declared[variable] = symbol
				}
			}
		case *ast.Ident:
			if variable, ok := info.Defs[node].(*types.Var); ok && site.Function != nil && !source.Is[*ast.Field](site.Parent.Node) {
				declared[variable] = &declaration{site: site}
			}
			object := info.Uses[node]
			if object == nil || site.IsAssigned() {
				continue
			}
			used := declared[object]
			if selector, ok := site.Parent.Node.(*ast.SelectorExpr); used == nil && (!ok || selector.Sel != node) {
				used = dotImports[object.Parent()]
			}
			if used != nil {
				used.uses++
				finder.used[node] = used
			}
		}
	}
	return finder
}

// For returns a candidate's fixups in order of position, or why no fixup can make it compile.
func (f *Finder) For(candidate *rules.Candidate) ([]protocol.Edit, error) {
	fixups := keepLines(candidate)
	// Several variables may be kept in use at the same place.
	mentions := map[protocol.Edit]string{}
	for _, orphan := range f.orphans(candidate) {
		switch declared := orphan.declaration.site.Node.(type) {
		case *ast.ImportSpec:
			// The new text may name the package again, as context.Background() does.
			if !strings.HasPrefix(candidate.Literal, orphan.name+".") {
				fixups = append(fixups, blankImport(candidate.File, declared))
			}
			continue
		case *ast.LabeledStmt:
			fixups = append(fixups, candidate.ReplaceRange(declared.Pos(), declared.Colon+1, ""))
			continue
		}
		place, ok := placeInScope(orphan.declaration.site, candidate.Edit)
		if !ok {
			return nil, errors.New("declared and not used: " + orphan.name)
		}
		mentions[place] += " _ = " + orphan.name + ";"
	}
	for place, text := range mentions {
		if place.Start == place.End {
			text = strings.TrimSuffix(text, ";")
		}
		place.Text += text
		fixups = append(fixups, place)
	}
	slices.SortFunc(fixups, func(a, b protocol.Edit) int { return cmp.Compare(a.Start, b.Start) })
	return fixups, nil
}

type orphan struct {
	declaration *declaration
	name        string
}

// orphans returns what is declared outside an edit and used only in the code that it removes.
func (f *Finder) orphans(candidate *rules.Candidate) (found []orphan) {
	lost := map[*declaration]int{}
	for _, part := range candidate.Removed() {
		for node := range ast.Preorder(part) {
			name, _ := node.(*ast.Ident)
			if used := f.used[name]; used != nil && !candidate.Edit.Covers(candidate.Offset(used.site.Node.Pos())) {
				if lost[used]++; lost[used] == used.uses {
					found = append(found, orphan{used, name.Name})
				}
			}
		}
	}
	return found
}

// keepLines puts back the lines of a return statement, for tests that check line numbers.
func keepLines(candidate *rules.Candidate) []protocol.Edit {
	statement, lines := candidate.Statement(), candidate.LostLines()
	if lines == 0 || !source.Is[*ast.ReturnStmt](statement.Node) {
		return nil
	}
	return []protocol.Edit{candidate.ReplaceRange(statement.Node.End(), statement.Node.End(), strings.Repeat("\n", lines))}
}

// blankImport keeps the import, since its initialisers may matter.
func blankImport(file *source.File, spec *ast.ImportSpec) protocol.Edit {
	if spec.Name != nil {
		return file.Replace(spec.Name, "_")
	}
	return file.Replace(spec.Path, "_ "+spec.Path.Value)
}

// placeInScope returns an edit, of no effect as it is, to whose text statements that use a variable
// can be added. It takes in the delimiter before them, so it never starts where the mutant does.
func placeInScope(declared *source.Site, mutant protocol.Edit) (place protocol.Edit, ok bool) {
	file := declared.File
	for !source.Is[ast.Stmt](declared.Node) {
		declared = declared.Parent
	}
	switch declared.Node.(type) {
	case *ast.AssignStmt, *ast.DeclStmt:
		if declared.IsListed() {
			return file.ReplaceRange(declared.Node.End(), declared.Node.End(), ";"), true
		}
		declared = declared.Parent
	}
	var clauses []ast.Stmt
	switch owner := declared.Node.(type) {
	case *ast.IfStmt:
		return file.ReplaceToken(owner.Body.Lbrace, token.LBRACE, "{"), true
	case *ast.ForStmt:
		return file.ReplaceToken(owner.Body.Lbrace, token.LBRACE, "{"), true
	case *ast.RangeStmt:
		return file.ReplaceToken(owner.Body.Lbrace, token.LBRACE, "{"), true
	case *ast.CommClause:
		return file.ReplaceToken(owner.Colon, token.COLON, ":"), true
	case *ast.SwitchStmt:
		clauses = owner.Body.List
	case *ast.TypeSwitchStmt:
		clauses = owner.Body.List
	}
	for _, clause := range clauses {
		if colon := clause.(*ast.CaseClause).Colon; !mutant.Covers(file.Offset(colon)) {
			return file.ReplaceToken(colon, token.COLON, ":"), true
		}
	}
	return place, false
}
