package rules

import (
	"go/ast"
	"go/token"
	"go/types"

	"gomutants/internal/source"
)

func flipLiteral(from, to string) finder {
	return func(site *source.Site) *Candidate {
		name, ok := site.Node.(*ast.Ident)
		if !ok || name.Name != from || site.Referent(name) != types.Universe.Lookup(from) {
			return nil
		}
		return &Candidate{Site: site, Change: Negate, Literal: to, Edit: site.Replace(name, to)}
	}
}

func negateCondition(conditionOf func(ast.Node) ast.Expr) finder {
	return func(site *source.Site) *Candidate {
		if site.Parent == nil || site.Node != conditionOf(site.Parent.Node) {
			return nil
		}
		return &Candidate{Site: site, Change: Negate, Edit: site.Replace(site.Node, "!("+site.TextOf(site.Node)+")")}
	}
}

func ifCondition(node ast.Node) ast.Expr {
	if statement, ok := node.(*ast.IfStmt); ok {
		return statement.Cond
	}
	return nil
}

func loopCondition(node ast.Node) ast.Expr {
	if statement, ok := node.(*ast.ForStmt); ok {
		return statement.Cond
	}
	return nil
}

func removeNegation(site *source.Site) *Candidate {
	negation, ok := site.Node.(*ast.UnaryExpr)
	if !ok || negation.Op != token.NOT {
		return nil
	}
	// A line break after the operator goes with it, or it could end the statement.
	return &Candidate{Site: site, Change: Negate, Edit: site.ReplaceRange(negation.OpPos, negation.X.Pos(), "")}
}

// neverFailed replaces err != nil with false.
func neverFailed(site *source.Site) *Candidate {
	comparison, ok := site.Node.(*ast.BinaryExpr)
	if !ok || comparison.Op != token.NEQ {
		return nil
	}
	failure, other := comparison.X, comparison.Y
	if site.Facts(failure).IsNil() {
		failure, other = other, failure
	}
	if !site.Facts(other).IsNil() || !source.IsError(site.TypeOf(failure)) {
		return nil
	}
	return &Candidate{
		Site: site, Change: Replace, Literal: "false", Edit: site.Replace(comparison, "false"),
		Sameness: site.Quote(failure) + " was always nil",
	}
}

// replaceTruth returns nil for a condition that is constant, since that is a choice of the build.
func replaceTruth(site *source.Site, literal string) *Candidate {
	if site.IsConstant(site.Node) {
		return nil
	}
	return &Candidate{
		Site: site, Change: Replace, Literal: literal, Edit: site.Replace(site.Node, literal),
		Sameness: site.Quote(site.Node) + " was always " + literal,
	}
}

func forceCondition(isCondition func(*source.Site) bool, literal string) finder {
	return func(site *source.Site) *Candidate {
		if site.Expr() == nil || !isCondition(site) {
			return nil
		}
		return replaceTruth(site, literal)
	}
}

// isBranchCondition is true of the condition of an if, and of a case in a switch without a tag.
func isBranchCondition(site *source.Site) bool {
	if source.Is[*ast.CaseClause](site.Parent.Node) {
		statement, ok := site.Parent.Parent.Parent.Node.(*ast.SwitchStmt)
		return ok && statement.Tag == nil
	}
	return site.Node == ifCondition(site.Parent.Node)
}

func isLoopCondition(site *source.Site) bool { return site.Node == loopCondition(site.Parent.Node) }

// dropOperand replaces one operand in a chain of && or || with the value that makes no difference.
func dropOperand(operator token.Token, neutral string) finder {
	return func(site *source.Site) *Candidate {
		if site.Expr() == nil || source.Precedence(site.Node) == operator.Precedence() {
			return nil
		}
		operation, ok := site.Parent.Node.(*ast.BinaryExpr)
		if !ok || operation.Op != operator {
			return nil
		}
		other := operation.X
		if other == site.Node {
			other = operation.Y
		}
		// The only typed operand may be what gives the chain a named type.
		if !source.IsPlainBool(site.Type()) && site.TakesTypeFromContext(other) {
			return nil
		}
		return replaceTruth(site, neutral)
	}
}
