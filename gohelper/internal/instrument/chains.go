package instrument

import (
	"go/ast"
	"go/token"

	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// steerChain swaps && and ||. The text edit regroups a chain, which no choice at one node of the tree
// can imitate. So the runtime sees the value before the operator, and steers what follows by its
// result and by a flag, a variable of the enclosing function:
//
//	l && r    (Split(slot, &flag, l, differs) && r || flag)
//	l || r    Join(slot, &flag, l, differs) || (!flag && r)
//
// l and r stretch to the nearest || on their side. The flag is false unless the mutant is active.
func (g *guard) steerChain() []splice.Piece {
	operation, ok := g.Node.(*ast.BinaryExpr)
	if !ok || !source.IsConnective(g.Operator) || g.folded != nil || g.Function == nil || !source.IsPlainBool(g.extent.Type()) {
		return nil
	}
	flag, declaration := g.variable(" = 0 != 0")
	pieces := []splice.Piece{declaration}
	function, left, right := "Split", operation.X, []ast.Expr{operation.Y}
	if operation.Op == token.LAND {
		product := g.Site
		for source.Precedence(product.Parent.Node) == token.LAND.Precedence() {
			product = product.Parent
			right = append(right, product.Node.(*ast.BinaryExpr).Y)
		}
		pieces = append(pieces, g.wrap(product.Node, splice.Expression, "(", " || "+flag+")")...)
	} else {
		if function = "Join"; source.Precedence(left) == token.LOR.Precedence() {
			left = left.(*ast.BinaryExpr).Y
		}
		pieces = append(pieces, g.wrap(operation.Y, splice.Expression, "(!"+flag+" && ", ")")...)
	}
	after := ")"
	if value := g.speculate(right); value != "" {
		function, after = function+"Knowing", ", "+g.armed()+" && "+value+")"
	}
	return append(pieces, g.wrap(left, splice.Expression, g.open(function)+"&"+flag+", ", after)...)
}

// speculate copies neighbouring operands of && if they can be evaluated unasked, and else returns "".
func (g *guard) speculate(operands []ast.Expr) string {
	text := g.copyBetween(operands[0].Pos(), operands[len(operands)-1].End())
	for _, operand := range operands {
		if text == "" || !g.order.CanSpeculate(operand) {
			return ""
		}
	}
	return text
}
