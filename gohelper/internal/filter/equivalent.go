package filter

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"gomutants/internal/evaluation"
	"gomutants/internal/recheck"
	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// Equivalent is the reason for skipping an edit that no test could tell from the original.
const Equivalent = "equivalent"

// proofs holds what the proofs of equivalence know about one file.
type proofs struct {
	// order is worked out when it is first needed.
	order func() *evaluation.Facts
}

func (p proofs) explain(c *rules.Candidate, folded *recheck.Folded) string {
	switch {
	case folded != nil:
		return cmp.Or(keepsConstant(folded), isPassedInVain(c, folded))
	case c.Change == rules.Swap && c.Regrouped() == nil:
		return cmp.Or(hasNeutralOperand(c), p.movesIdleBoundary(c))
	case c.Change == rules.Replace:
		return p.returnsKnownValue(c)
	}
	return ""
}

func keepsConstant(folded *recheck.Folded) string {
	root := folded.Root
	if folded.UsesIota() || folded.Differs() {
		return ""
	}
	return fmt.Sprintf("%s is %s with the edit too", root.Quote(root.Node), folded.Value)
}

// keepsValueWith gives the right operand that leaves the left one as it is.
var keepsValueWith = map[token.Token]int64{
	token.ADD: 0, token.SUB: 0, token.OR: 0, token.XOR: 0, token.AND_NOT: 0, token.SHL: 0, token.SHR: 0,
	token.ADD_ASSIGN: 0, token.SUB_ASSIGN: 0, token.OR_ASSIGN: 0, token.XOR_ASSIGN: 0, token.AND_NOT_ASSIGN: 0,
	token.SHL_ASSIGN: 0, token.SHR_ASSIGN: 0,
	token.MUL: 1, token.QUO: 1, token.MUL_ASSIGN: 1, token.QUO_ASSIGN: 1,
}

// hasNeutralOperand proves x + 0 and x * 1. With floats only the second holds, as -0 + 0 is 0, and
// with complex numbers neither, as their infinities become NaN in different ways.
func hasNeutralOperand(c *rules.Candidate) string {
	var operator token.Token
	var left, right ast.Expr
	switch node := c.Node.(type) {
	case *ast.BinaryExpr:
		operator, left, right = node.Op, node.X, node.Y
	case *ast.AssignStmt:
		operator, left, right = node.Tok, node.Lhs[0], node.Rhs[0]
	}
	neutral, had := keepsValueWith[operator]
	if other, has := keepsValueWith[c.Operator]; !had || !has || other != neutral {
		return ""
	}
	basic, _ := c.TypeOf(left).Underlying().(*types.Basic)
	isExact := source.KindsOf(c.TypeOf(left)) == source.Integer || neutral == 1 && basic != nil && basic.Info()&types.IsFloat != 0
	// The least integer times -1, and divided by it, both overflow to itself.
	if !isExact || !isNumber(c.File, right, neutral) && !isNumber(c.File, right, -neutral) {
		return ""
	}
	return fmt.Sprintf("`%s` and `%s` give the same result with %s", operator, c.Operator, c.Quote(right))
}

func isNumber(file *source.File, expr ast.Expr, number int64) bool {
	return file.IsConstant(expr) && constant.Compare(file.Facts(expr).Value, token.EQL, constant.MakeInt64(number))
}

var otherBoundary = map[token.Token]token.Token{token.LSS: token.LEQ, token.LEQ: token.LSS, token.GTR: token.GEQ, token.GEQ: token.GTR}

// movesIdleBoundary proves the ways in which min, max and abs are written by hand: where the two
// sides are equal, both branches come to the same. Equal floats may differ in sign.
func (p proofs) movesIdleBoundary(c *rules.Candidate) string {
	comparison, ok := c.Node.(*ast.BinaryExpr)
	if !ok || otherBoundary[comparison.Op] != c.Operator || c.OperandKinds(comparison) != source.Integer {
		return ""
	}
	choice := c.WithParentheses().Parent
	branch, ok := choice.Node.(*ast.IfStmt)
	if !ok || len(branch.Body.List) != 1 {
		return ""
	}
	sides := []ast.Expr{comparison.X, comparison.Y}
	isSide := func(expr ast.Expr) bool {
		if negation, ok := ast.Unparen(expr).(*ast.UnaryExpr); ok && negation.Op == token.SUB && slices.ContainsFunc(sides, func(side ast.Expr) bool { return c.IsZero(side) }) {
			expr = negation.X
		}
		return slices.ContainsFunc(sides, func(side ast.Expr) bool { return p.areSame(c.File, expr, side) })
	}
	returnsSide := func(statement ast.Stmt) bool {
		returned, ok := statement.(*ast.ReturnStmt)
		return ok && len(returned.Results) == 1 && isSide(returned.Results[0])
	}
	isIdle := returnsSide(branch.Body.List[0]) && returnsSide(otherwise(choice))
	// A write to anything but a private variable could add a key to a map, or be a data race.
	if assignment, ok := branch.Body.List[0].(*ast.AssignStmt); ok && branch.Else == nil && assignment.Tok == token.ASSIGN && len(assignment.Lhs) == 1 {
		isIdle = isSide(assignment.Lhs[0]) && isSide(assignment.Rhs[0]) && p.order().CanSpeculate(assignment.Lhs[0])
	}
	if !isIdle || !p.canRepeat(comparison) {
		return ""
	}
	return fmt.Sprintf("both branches give the same result when %s equals %s", c.Quote(comparison.X), c.Quote(comparison.Y))
}

// otherwise returns the statement that runs first if the condition of an if is false, where that is plain.
func otherwise(choice *source.Site) ast.Stmt {
	branch := choice.Node.(*ast.IfStmt)
	if block, ok := branch.Else.(*ast.BlockStmt); ok && len(block.List) > 0 {
		return block.List[0]
	}
	// After the if, the names that its header declares mean something else.
	if block, ok := choice.Parent.Node.(*ast.BlockStmt); ok && branch.Else == nil && branch.Init == nil {
		if next := slices.Index(block.List, ast.Stmt(branch)) + 1; next < len(block.List) {
			return block.List[next]
		}
	}
	return nil
}

func (p proofs) canRepeat(expr ast.Expr) bool {
	_, ok := p.order().CanRepeat(expr)
	return ok
}

// areSame is for two expressions in one scope. It holds only if they also can be repeated.
func (p proofs) areSame(file *source.File, a, b ast.Expr) bool {
	if !types.Identical(file.TypeOf(a), file.TypeOf(b)) {
		return false
	}
	if file.IsConstant(a) && file.IsConstant(b) {
		return constant.Compare(file.Facts(a).Value, token.EQL, file.Facts(b).Value)
	}
	return file.TextOf(ast.Unparen(a)) == file.TextOf(ast.Unparen(b))
}

// returnsKnownValue proves `if v == nil { return v }` and `if !ok { return ok }`.
func (p proofs) returnsKnownValue(c *rules.Candidate) string {
	variable := c.Local(c.Expr())
	if variable == nil {
		return ""
	}
	statement, result := c.Return()
	if statement == nil || !types.Identical(variable.Type(), result) || source.KindsOf(result)&source.Float != 0 {
		return ""
	}
	branch, ok := statement.Parent.Parent.Node.(*ast.IfStmt)
	if !ok || len(branch.Body.List) == 0 || branch.Body.List[0] != statement.Node {
		return ""
	}
	var tested ast.Expr
	switch condition := ast.Unparen(branch.Cond).(type) {
	case *ast.Ident:
		if c.Literal == "true" {
			tested = condition
		}
	case *ast.UnaryExpr:
		if condition.Op == token.NOT && c.Literal == "false" {
			tested = condition.X
		}
	case *ast.BinaryExpr:
		// An interface that equals 0 is not nil.
		isZero := c.Literal == "nil" && c.Facts(condition.Y).IsNil() || (c.Literal == "0" || c.Literal == `""`) && c.IsZero(condition.Y)
		if condition.Op == token.EQL && isZero && (c.Literal == "nil" || !types.IsInterface(result)) {
			tested = condition.X
		}
	}
	if c.Local(tested) != variable || !p.order().CanSpeculate(c.Expr()) {
		return ""
	}
	return fmt.Sprintf("%s is already %s where %s holds", c.Quote(c.Node), c.Literal, c.Quote(branch.Cond))
}
