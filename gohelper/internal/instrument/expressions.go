package instrument

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"

	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// pickConstant chooses between the two values of a constant expression: Pick(slot, 5 * 60, 0).
func (g *guard) pickConstant() []splice.Piece {
	if g.folded == nil || g.extent.IsElementIndex() {
		return nil
	}
	root, t := g.extent, g.extent.Type()
	if g.folded.Value.Kind() == constant.Bool && g.keepsTypeAsComparison(root) {
		if g.folded.Differs() {
			return g.exclusiveOr(root, g.on())
		}
		return g.exclusiveOr(root, "("+g.onIf("0 != 0")+" && 0 != 0)")
	}
	if source.IsUntyped(t) {
		// A shift count and an index may stay untyped. Any other operand that does, has no run-time type.
		if !fitsInt(root.Facts(root.Node).Value) || !fitsInt(g.folded.Value) {
			return nil
		}
		t = types.Typ[types.Int]
	}
	function, first := "Pick", g.slot
	if !g.folded.Differs() {
		function = "Keep"
	} else if differs := g.differenceOfComparison(); differs != "" {
		function, first = "Choose", g.onIf(differs)
	}
	// A typed constant keeps its own type where it is converted to an interface, so inference is right.
	if function = g.instantiate(function, g.TakesTypeFromContext(root.Expr()), t); function == "" {
		return nil
	}
	if !g.folded.Differs() {
		return g.wrap(root.Node, splice.Expression, g.open(function), ")")
	}
	return g.wrap(root.Node, splice.Expression, g.openWith(function, first), ", "+literalOf(g.folded.Value)+")")
}

func fitsInt(value constant.Value) bool {
	number, exact := constant.Int64Val(constant.ToInt(value))
	return exact && int64(int32(number)) == number
}

// literalOf writes a constant exactly.
func literalOf(value constant.Value) string {
	// A whole number may be of the float kind and yet have more digits than a float64.
	if whole := constant.ToInt(value); whole.Kind() == constant.Int && constant.BitLen(whole) <= 64 {
		value = whole
	}
	switch value.Kind() {
	case constant.Bool:
		if constant.BoolVal(value) {
			return "0 == 0"
		}
		return "0 != 0"
	case constant.Float:
		number, _ := constant.Float64Val(value)
		return strconv.FormatFloat(number, 'x', -1, 64)
	case constant.Complex:
		return literalOf(constant.Real(value)) + " + " + literalOf(constant.Imag(value)) + "i"
	}
	return value.ExactString()
}

// flip negates a truth value: ((a == b) != On(slot)). No operand is passed to a function, so each is
// read when it always was.
func (g *guard) flip() []splice.Piece {
	negates := g.Change == rules.Negate
	if operation, ok := g.Node.(*ast.BinaryExpr); ok && g.Change == rules.Swap {
		// NaN is neither less than a number, nor greater or equal.
		isTotal := operation.Op == token.EQL || operation.Op == token.NEQ || g.OperandKinds(operation)&source.Float == 0
		negates = isTotal && source.AreOpposites(operation.Op, g.Operator)
	}
	if !negates || g.folded != nil || !g.keepsTypeAsComparison(g.Site) {
		return nil
	}
	return g.exclusiveOr(g.Site, g.on())
}

func (g *guard) exclusiveOr(site *source.Site, condition string) []splice.Piece {
	return g.wrap(site.Node, splice.Expression, "((", ") != "+typedAs(site.Type(), condition)+")")
}

// keepsTypeAsComparison reports whether an untyped bool would serve in a truth value's place.
func (g *guard) keepsTypeAsComparison(site *source.Site) bool {
	isCondition := source.Is[*ast.IfStmt](site.Parent.Node) || source.Is[*ast.ForStmt](site.Parent.Node)
	return isCondition || source.IsPlainBool(site.Type()) || g.TakesTypeFromContext(site.Expr())
}

// forceTruth replaces a condition, which the mutant does not evaluate: (!On(slot) && err != nil).
func (g *guard) forceTruth() []splice.Piece {
	if g.Change != rules.Replace || g.Literal != "true" && g.Literal != "false" || !g.order.CanHasten(g.Site) {
		return nil
	}
	// The literal is untyped, so in an interface it would be a plain bool.
	if _, result := g.Return(); result != nil && source.Boxes(g.Type(), result) && !source.IsPlainBool(g.Type()) {
		return nil
	}
	active := typedAs(g.Type(), g.onIf(g.difference()))
	if g.Literal == "true" {
		return g.wrap(g.Node, splice.Expression, "("+active+" || (", "))")
	}
	return g.wrap(g.Node, splice.Expression, "(!"+active+" && (", "))")
}

// negateValue swaps a unary plus or minus: Negate(slot, -x).
func (g *guard) negateValue() []splice.Piece {
	if !source.Is[*ast.UnaryExpr](g.Node) || g.Change != rules.Swap || g.folded != nil || !g.order.CanHasten(g.Site) {
		return nil
	}
	if function := g.instantiate("Negate", g.TakesTypeFromContext(g.Expr()), g.Type()); function != "" {
		return g.wrap(g.Node, splice.Expression, g.open(function), ")")
	}
	return nil
}

// operatorFunctions names the runtime's function for each operator and its mutation.
var operatorFunctions = map[[2]token.Token]string{
	{token.LSS, token.LEQ}: "LtToLe", {token.LEQ, token.LSS}: "LeToLt",
	{token.GTR, token.GEQ}: "GtToGe", {token.GEQ, token.GTR}: "GeToGt",
	{token.ADD, token.SUB}: "AddToSub", {token.SUB, token.ADD}: "SubToAdd",
	{token.MUL, token.QUO}: "MulToDiv", {token.QUO, token.MUL}: "DivToMul", {token.REM, token.MUL}: "RemToMul",
	{token.AND, token.OR}: "AndToOr", {token.OR, token.AND}: "OrToAnd",
	{token.XOR, token.AND}: "XorToAnd", {token.AND_NOT, token.AND}: "AndNotToAnd",
	{token.SHL, token.SHR}: "ShlToShr", {token.SHR, token.SHL}: "ShrToShl",
}

// callOperator has the runtime compute both results: AddToSub(slot, a, b).
func (g *guard) callOperator() []splice.Piece {
	operation, ok := g.Node.(*ast.BinaryExpr)
	if !ok || g.Regrouped() != nil || g.folded != nil {
		return nil
	}
	function := operatorFunctions[[2]token.Token{operation.Op, g.Operator}]
	// The mutant's panic, too, must come when it would by hand.
	mayDivideByZero := g.Operator == token.QUO && !g.IsConstant(operation.Y) && g.OperandKinds(operation)&source.Integer != 0
	if function == "" || !g.order.CanHasten(g.Site) || mayDivideByZero && g.order.PrecedesCall(g.Site) {
		return nil
	}
	untyped := g.TakesTypeFromContext(operation.X) && (source.IsShift(operation.Op) || g.TakesTypeFromContext(operation.Y))
	if function = g.instantiate(function, untyped, g.TypeOf(operation.X)); function == "" {
		return nil
	}
	// An untyped count such as 2.0 or 1<<n is a uint to a shift, but not to type inference.
	converts := source.IsShift(operation.Op) && g.TakesTypeFromContext(operation.Y)
	if converts && g.Shadows("uint") || !g.claim(operation.OpPos) {
		return nil
	}
	before, after := g.open(function), ")"
	if source.IsComparison(operation.Op) && !source.IsPlainBool(g.Type()) {
		before, after = "("+before, after+asUntyped(g.Type())+")"
	}
	separator := ","
	if converts {
		separator, after = ", uint(", after+")"
	}
	return append(g.wrap(operation, splice.Operands, before, after), splice.Replace(g.ReplaceToken(operation.OpPos, operation.Op, separator)))
}
