package instrument

import (
	"go/ast"
	"go/types"

	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// zeroField omits a field whose value calls nothing.
func (g *guard) zeroField() []splice.Piece {
	element, ok := g.Node.(*ast.KeyValueExpr)
	if !ok || g.order.CallsBetween(g.Site, element.Pos(), element.End()) {
		return nil
	}
	return g.zeroAnyField()
}

// zeroAnyField is the last resort for a value with calls, which would see one more stack frame.
func (g *guard) zeroAnyField() []splice.Piece {
	if g.Change != rules.Omit {
		return nil
	}
	element := g.Node.(*ast.KeyValueExpr)
	t, differs := g.Field(element).Type(), ""
	if zero := g.zeroOf(t); zero != "" && !source.Boxes(g.TypeOf(element.Value), t) && !g.TakesTypeFromContext(element.Value) {
		differs = g.differenceFrom(zero, element.Value)
	}
	return g.zeroIf(g.onIf(differs), g.Down(element.Value), t)
}

// zeroOf writes the zero value of a type that has a literal for it, and else returns "".
func (g *guard) zeroOf(t types.Type) string {
	if g.Shadows("nil") || source.IsTypeParameter(t) {
		return ""
	}
	zeros := map[source.Kinds]string{source.Integer: "0", source.Float: "0", source.String: `""`, source.Bool: "(0 != 0)", source.Nilable: "nil"}
	return zeros[source.KindsOf(t)]
}

// zeroIf gives the zero value of a type for a value while a condition holds, and evaluates it then only if
// nothing can notice:
//
//	Zero(condition, value)
//	func() (_ T) { if condition { return }; return value }()
func (g *guard) zeroIf(condition string, value *source.Site, t types.Type) []splice.Piece {
	if g.order.IsInert(value.Expr()) {
		if function := g.instantiate("Zero", g.TakesTypeFromContext(value.Expr()) || !types.Identical(value.Type(), t), t); function != "" {
			return g.wrap(value.Node, splice.Value, g.openWith(function, condition), ")")
		}
	}
	spelling := g.Spell(t)
	if spelling == "" || !g.order.CanHasten(value) || g.recovers(value.Node) {
		return nil
	}
	return g.wrap(value.Node, splice.Value, "func() (_ "+spelling+") { if "+condition+" { return }; return ", " }()")
}

// chooseArgument replaces a variable that is passed to a call: Choose(On(slot), ctx, nil).
func (g *guard) chooseArgument() []splice.Piece {
	if g.Change != rules.Replace || !source.Is[*ast.CallExpr](g.Parent.Node) || !types.IsInterface(g.Type()) || !g.order.CanSpeculate(g.Expr()) {
		return nil
	}
	return g.wrap(g.Node, splice.Expression, g.openWith("Choose", g.onIf(g.difference())), ", "+g.Literal+")")
}

// nudgeBound moves a bound of a slice by one: (bound) + Pick[int](slot, 0, 1).
func (g *guard) nudgeBound() []splice.Piece {
	if g.Change != rules.Nudge || !g.order.CanHasten(g.Site) {
		return nil
	}
	if function := g.instantiate("Pick", true, g.Type()); function != "" {
		return g.wrap(g.Node, splice.Expression, "((", ") "+g.Operator.String()+" "+g.open(function)+"0, 1))")
	}
	return nil
}

// ignoreResult makes a call's result true: Ignore(slot, yield(v)).
func (g *guard) ignoreResult() []splice.Piece {
	if g.Change != rules.Ignore {
		return nil
	}
	return g.wrap(g.Node, splice.Operands, g.open("Ignore"), ")")
}

// forceOK follows a comma-ok assignment with `if On(slot) { ok = true }`.
func (g *guard) forceOK() []splice.Piece {
	if g.Change != rules.Force {
		return nil
	}
	name := g.OK(g.Node).Name
	statement := "if " + g.onIf(name+" != "+g.Literal) + " { " + name + " = " + g.Literal + " }"
	if g.IsCommunication() {
		return []splice.Piece{g.afterColon(g.Parent.Node, statement)}
	}
	return g.wrap(g.Node, splice.Operands, "", "; "+statement)
}

// zeroResult replaces a returned variable and leaves the other results alone: Zero(On(slot), err).
// It serves where they cannot be copied.
func (g *guard) zeroResult() []splice.Piece {
	if g.Change != rules.Replace || g.Literal == "true" {
		return nil
	}
	statement, result := g.Return()
	if statement == nil || g.copyOf(statement.Node, g.Edit) != "" || source.Boxes(g.Type(), result) || !g.order.CanSpeculate(g.Expr()) {
		return nil
	}
	function, after := "Zero", ")"
	if source.KindsOf(result) == source.Nilable && g.Literal != "nil" {
		function, after = "Choose", ", "+g.Literal+")"
	}
	if function = g.instantiate(function, g.TakesTypeFromContext(g.Expr()), result); function == "" {
		return nil
	}
	return g.wrap(g.Node, splice.Expression, g.openWith(function, g.onIf(g.difference())), after)
}
