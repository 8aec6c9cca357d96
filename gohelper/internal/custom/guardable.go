package custom

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"gomutants/internal/purity"
	"gomutants/internal/recheck"
	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// guardable widens the candidate to the nearest node that a guard can swap for its edited self: an
// expression that keeps its type, or a statement that declares nothing.
func (e *edited) guardable() (*rules.Candidate, *recheck.Folded) {
	widened := *e.Candidate
	widened.Retypes = false
	site := e.Site
	if site.Constant != nil {
		site = site.Constant
	}
	for ; site.Parent != nil; site = site.Parent {
		widened.Site = site
		switch node := site.Node.(type) {
		case ast.Expr:
			before, after := e.Facts(node), e.factsAt(site)
			if !before.IsValue() || !after.IsValue() || e.factsAt(site.Parent).Value != nil {
				continue
			}
			// A condition may stay untyped.
			if !types.Identical(types.Default(before.Type), types.Default(after.Type)) {
				continue
			}
			if before.Value != nil && after.Value != nil {
				return &widened, &recheck.Folded{Root: site, Value: after.Value}
			}
			if before.Value == nil && (!before.Assignable() || isOnlyRead(site)) {
				return &widened, nil
			}
		case ast.Stmt:
			if source.Declares(node) {
				return nil, nil
			}
			if isSimple(node) && len(scan(e.Edit.Text, 0)) == 0 && e.TextOf(node) == e.Text[e.Edit.Start:e.Edit.End] {
				widened.Change = rules.Delete
				return &widened, nil
			}
			if statement, found := counterpart[ast.Stmt](e, site); found && !source.Declares(statement) {
				return &widened, nil
			}
		}
	}
	return nil, nil
}

func (e *edited) factsAt(site *source.Site) types.TypeAndValue {
	expr, _ := counterpart[ast.Expr](e, site)
	return e.info.Types[expr]
}

// counterpart returns the node of the edited code that stands where a site did, with the edit in it.
func counterpart[T ast.Node](e *edited, site *source.Site) (result T, found bool) {
	start, end := e.span(e.Offset(site.Node.Pos()), e.Offset(site.Node.End()))
	ast.Inspect(e.tree, func(node ast.Node) bool {
		if node == nil || found || node.Pos() > start || node.End() < end {
			return false
		}
		if wanted, ok := node.(T); ok && node.Pos() == start && node.End() == end {
			result, found = wanted, true
		}
		return true
	})
	return result, found
}

// span returns where some text that holds the edit stands in the edited code.
func (e *edited) span(start, end int) (token.Pos, token.Pos) {
	from, to := start+e.shift, end+e.shift
	for _, edit := range e.edits {
		growth := len(edit.Text) - (edit.End - edit.Start)
		if edit.End <= start {
			from += growth
		}
		if edit.Start < end {
			to += growth
		}
	}
	return token.Pos(from), token.Pos(to)
}

// mayDoMore reports whether the new text may have effects that the old one lacks. What each function
// may do is worked out from the original, and decides which tests judge a guarded mutant.
func (e *edited) mayDoMore() bool {
	start, end := e.span(e.Edit.Start, e.Edit.End)
	old := scan(e.Text[e.Edit.Start:e.Edit.End], 0)
	for node := range ast.Preorder(e.tree) {
		if node.Pos() < start || node.Pos() >= end {
			continue
		}
		switch node := node.(type) {
		case *ast.Ident:
			if !mentions(old, node.Name) && mayHaveEffects(e.info.Uses[node]) {
				return true
			}
		case *ast.AssignStmt:
			if slices.ContainsFunc(node.Lhs, func(target ast.Expr) bool { return !e.isLocal(target) }) {
				return true
			}
		case *ast.IncDecStmt:
			if !e.isLocal(node.X) {
				return true
			}
		case *ast.GoStmt, *ast.SendStmt, *ast.RangeStmt, *ast.SelectStmt:
			return true
		}
	}
	return false
}

func mayHaveEffects(object types.Object) bool {
	switch object := object.(type) {
	case *types.Func:
		return !purity.IsStandard(object) || object.Pkg().Path() == "time"
	case *types.Builtin:
		return slices.Contains([]string{"append", "clear", "close", "copy", "delete", "recover"}, object.Name())
	case *types.Var:
		// Anything but a plain value may lead to shared state.
		isPlain := source.KindsOf(object.Type()).Within(source.Scalar)
		return !isPlain || object.Parent() == object.Pkg().Scope()
	}
	return false
}

func (e *edited) isLocal(target ast.Expr) bool {
	name, ok := target.(*ast.Ident)
	return ok && !mayHaveEffects(e.info.Uses[name])
}

// isOnlyRead reports whether a copy of a variable's value would serve in its place.
func isOnlyRead(site *source.Site) bool {
	site = site.WithParentheses()
	switch parent := site.Parent.Node.(type) {
	case *ast.BinaryExpr, *ast.CallExpr, *ast.CompositeLit, *ast.KeyValueExpr, *ast.ReturnStmt, *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.CaseClause:
		return true
	case *ast.IndexExpr:
		return site.Node == parent.Index
	case *ast.AssignStmt:
		return site.Node.Pos() > parent.TokPos && len(parent.Lhs) == len(parent.Rhs)
	}
	return false
}

func isSimple(statement ast.Stmt) bool {
	return source.Is[*ast.ExprStmt](statement) || source.Is[*ast.AssignStmt](statement) && statement.(*ast.AssignStmt).Tok == token.ASSIGN ||
		source.Is[*ast.IncDecStmt](statement)
}
