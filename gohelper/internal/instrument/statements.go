package instrument

import (
	"go/ast"
	"go/token"
	"slices"

	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// negateStep swaps += and -=, or ++ and --, by the sign of what is added: x += Negate(slot, y).
func (g *guard) negateStep() []splice.Piece {
	switch statement := g.Node.(type) {
	case *ast.IncDecStmt:
		function := g.instantiate("Negate", true, g.TypeOf(statement.X))
		if g.Change != rules.Swap || function == "" || !g.claim(statement.TokPos) {
			return nil
		}
		assignment := statement.Tok.String()[:1] + "= " + g.open(function) + "1)"
		return []splice.Piece{splice.Replace(g.ReplaceToken(statement.TokPos, statement.Tok, assignment))}
	case *ast.AssignStmt:
		operators := [2]token.Token{statement.Tok, g.Operator}
		if operators != [2]token.Token{token.ADD_ASSIGN, token.SUB_ASSIGN} && operators != [2]token.Token{token.SUB_ASSIGN, token.ADD_ASSIGN} {
			return nil
		}
		step := statement.Rhs[0]
		if function := g.instantiate("Negate", g.TakesTypeFromContext(step), g.TypeOf(statement.Lhs[0])); function != "" {
			return g.wrap(step, splice.Expression, g.open(function), ")")
		}
	}
	return nil
}

// skipStatement deletes a statement: if !On(slot) { statement }.
func (g *guard) skipStatement() []splice.Piece {
	if g.Change != rules.Delete || !canEnclose(g.Site) || g.MustTerminate() {
		return nil
	}
	condition := "!" + g.onIf(g.difference())
	// `if statement; c {}` becomes `{ if condition { statement }; if ; c {} }`.
	if outer, ok := g.Parent.Node.(*ast.IfStmt); ok && g.Node == outer.Init {
		return append(g.wrap(outer, splice.Statement, "{ ", " }"), g.wrap(g.Node, splice.Hoisted, " "+condition+" { ", " }; if ")...)
	}
	return g.wrapStatement(g.Site, "if "+condition+" { ", " }")
}

// canEnclose reports whether a node is a statement that means the same within an if.
func canEnclose(site *source.Site) bool {
	switch statement := site.Node.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return false
	case *ast.BranchStmt:
		return statement.Tok != token.FALLTHROUGH
	case *ast.BlockStmt:
		// A function's body shares its scope with the parameters, and that of a switch holds clauses.
		return site.IsListed() || source.Is[*ast.IfStmt](site.Parent.Node) || source.LoopBody(site.Parent.Node) != nil
	case ast.Stmt:
		if outer, ok := site.Parent.Node.(*ast.TypeSwitchStmt); ok && outer.Assign == statement || source.Declares(statement) {
			return false
		}
		// A break or a continue needs the label to be on the statement itself.
		return isSimple(statement) || !source.Is[*ast.LabeledStmt](site.Parent.Node)
	}
	return false
}

// isSimple is true of a statement that holds no other.
func isSimple(node ast.Node) bool {
	switch node.(type) {
	case *ast.ReturnStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.GoStmt, *ast.DeferStmt, *ast.BranchStmt, *ast.ExprStmt, *ast.AssignStmt:
		return true
	}
	return false
}

// declaresLabel reports whether a copy of a node would declare a label twice.
func declaresLabel(node ast.Node) bool {
	return slices.ContainsFunc(slices.Collect(ast.Preorder(node)), source.Is[*ast.LabeledStmt])
}

// wrapStatement makes a statement part of a compound one. A header has room for that only in a function
// literal, and a body or an else needs braces.
func (g *guard) wrapStatement(statement *source.Site, before, after string) []splice.Piece {
	if !statement.IsListed() && !isSimple(statement.Node) {
		before, after = "{ "+before, after+" }"
	} else if !statement.IsListed() {
		if statement.IsCommunication() || g.recovers(statement.Node) {
			return nil
		}
		before, after = "func() { "+before, after+" }()"
	}
	return g.wrap(statement.Node, splice.Statement, before, after)
}

// recovers reports whether a node calls recover, which would return nil in a function literal.
func (g *guard) recovers(node ast.Node) (found bool) {
	ast.Inspect(node, func(inner ast.Node) bool {
		if call, ok := inner.(*ast.CallExpr); ok && g.Builtin(call) == "recover" {
			found = true
		}
		return !found && !source.Is[*ast.FuncLit](inner)
	})
	return found
}

// editTogether switches several statements with one slot. Only the first records.
func (g *guard) editTogether() (pieces []splice.Piece) {
	condition := g.on()
	for _, part := range g.Parts {
		edited := g.copyOf(part.Statement, part.Edit)
		if edited == "" && part.Edit.Text != "" {
			return nil
		}
		pieces = append(pieces, g.wrap(part.Statement, splice.Statement, "if "+condition+" { "+edited+" } else { ", " }")...)
		condition = g.isActive()
	}
	return pieces
}
