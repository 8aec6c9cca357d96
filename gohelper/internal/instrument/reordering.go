package instrument

import (
	"go/ast"
	"slices"
	"strings"

	"gomutants/internal/initorder"
	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// reordersMapEntries reports whether a guard would make a constant entry one that is computed. The
// compiler inserts constant entries first, which decides the winner if a computed key equals theirs.
func (g *guard) reordersMapEntries() bool {
	for site := g.extent; site.Expr() != nil; site = site.Parent {
		entry, ok := site.Node.(*ast.KeyValueExpr)
		if ok && g.IsConstant(entry.Key) && g.file.hasComputedKey(site.Parent.Node.(*ast.CompositeLit)) {
			return true
		}
	}
	return false
}

func (f *File) hasComputedKey(literal *ast.CompositeLit) bool {
	has, known := f.computedKeys[literal]
	if !known {
		has = slices.ContainsFunc(literal.Elts, func(element ast.Expr) bool {
			entry, ok := element.(*ast.KeyValueExpr)
			return ok && !f.IsConstant(entry.Key)
		})
		f.computedKeys[literal] = has
	}
	return has
}

// reordersInitialisers reports whether the edit may change the order in which package-level variables
// are initialised. That order follows from what the code mentions, and a guard keeps every mention.
func (g *guard) reordersInitialisers() bool {
	graph := initorder.Of(g.Package)
	if g.Change == rules.Rename {
		return graph.RenamingMatters(source.LastName(g.Node.(*ast.CallExpr).Fun), g.Edit.Text)
	}
	return graph.RemovalMatters(g.Removed())
}

// movesCall reports whether the edit puts a call on another line, which runtime.Caller would show. An
// edit that removes line breaks puts them back, but not always within its own statement's calls.
func (g *guard) movesCall() bool {
	edit, removed := g.Edit, g.Removed()
	if !strings.Contains(g.Text[edit.Start:edit.End], "\n") {
		return false
	}
	moves := false
	ast.Inspect(g.Statement().Node, func(node ast.Node) bool {
		if moves || slices.Contains(removed, node) {
			return false
		}
		if !g.IsCall(node) {
			return true
		}
		switch at := g.Offset(node.(*ast.CallExpr).Lparen); {
		case at >= edit.End:
			moves = source.AddedLines(g.Text, edit) != 0
		case edit.Covers(g.Offset(node.Pos())):
			before, _, kept := strings.Cut(edit.Text, g.TextOf(node))
			moves = kept && strings.Count(before, "\n") != strings.Count(g.Text[edit.Start:g.Offset(node.Pos())], "\n")
		}
		return true
	})
	return moves
}
