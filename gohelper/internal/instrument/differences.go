package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// difference writes a condition, free of effects, that holds whenever the mutant is about to behave
// otherwise than the original. It returns "" if that cannot be known beforehand.
func (g *guard) difference() string {
	switch g.Change {
	case rules.Replace:
		return g.differenceFromLiteral()
	case rules.Delete:
		return g.differenceOfAssignment()
	case rules.Rename:
		return g.differenceOfTwins()
	case rules.Equate:
		arguments := g.Node.(*ast.CallExpr).Args
		return g.orPanics(g.file.call("MayWrap", g.copyOf(arguments[0]), g.copyOf(arguments[1])), arguments...)
	case rules.Swap:
		switch assignment, isAssignment := g.Node.(*ast.AssignStmt); {
		case isAssignment:
			return g.differenceOfUpdates(assignment)
		case g.folded != nil:
		case g.Regrouped() != nil:
			return g.differenceOfGroupings()
		case source.IsComparison(g.Operator):
			return g.differenceOfValues(g.Expr(), g.Expr())
		}
	}
	return ""
}

// differenceBefore is difference for a test that is made before a whole site runs. A value that is only
// part of it might not be evaluated at all, or only after a call.
func (g *guard) differenceBefore(site *source.Site) string {
	statement, _ := g.Return()
	isAssignedAlone := site == g.Parent && source.Is[ast.Stmt](site.Node) && !g.order.CallsBetween(site, site.Node.Pos(), site.Node.End())
	if site == g.Site || g.Regrouped() != nil || g.Change == rules.Replace && site == statement || isAssignedAlone {
		return g.difference()
	}
	return ""
}

func (g *guard) differenceFromLiteral() string {
	if statement, result := g.Return(); statement != nil {
		// A call in another result could change the value between the test and the return.
		raced := g.order.CallsBetween(statement, statement.Node.Pos(), statement.Node.End()) && !g.order.CanSpeculate(g.Expr())
		if raced || source.Boxes(g.Type(), result) || source.KindsOf(result)&source.Numeric != 0 && g.TakesTypeFromContext(g.Expr()) {
			return ""
		}
	}
	return g.differenceFrom(g.Literal, g.Expr())
}

func (g *guard) differenceFrom(literal string, value ast.Expr) string {
	text, t := g.copyOf(value), g.TypeOf(value)
	_, isSlice := t.Underlying().(*types.Slice)
	_, isFunction := t.Underlying().(*types.Signature)
	switch isComposite := strings.HasSuffix(literal, "{}"); {
	case text == "" || g.IsConstant(value) || isFunction && g.TakesTypeFromContext(value):
		return ""
	case source.KindsOf(t)&source.Float != 0:
		return g.orPanics(g.file.call("HasBits", text), value)
	case isComposite && isSlice && !g.Shadows("nil") && !g.Shadows("cap"):
		return g.orPanics("("+text+") == nil || cap("+text+") != 0", value)
	case isComposite && !equalsZeroExactly(t):
		return ""
	}
	return g.orPanics("("+text+") != "+literal, value)
}

// equalsZeroExactly reports whether == tells a type's zero value from all others, as it does not a negative zero.
func equalsZeroExactly(t types.Type) bool {
	switch inner := t.Underlying().(type) {
	case *types.Array:
		return equalsZeroExactly(inner.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(inner.Fields()), func(field *types.Var) bool { return !equalsZeroExactly(field.Type()) })
	}
	return types.Comparable(t) && source.KindsOf(t)&source.Float == 0
}

func (g *guard) differenceOfAssignment() string {
	assignment, ok := g.Node.(*ast.AssignStmt)
	if !ok || len(assignment.Lhs) != 1 || assignment.Tok != token.ASSIGN {
		return ""
	}
	target, value := assignment.Lhs[0], assignment.Rhs[0]
	// Equal floats may differ in sign, and a map gains a key even from the zero value.
	exact := source.KindsOf(g.TypeOf(target)).Within(source.Integer|source.String|source.Bool) ||
		g.Facts(value).IsNil() || source.IsPointer(g.TypeOf(target))
	targetText, valueText := g.copyOf(target), g.copyOf(value)
	if !exact || !g.Facts(target).Addressable() && g.Local(target) == nil || targetText == "" || valueText == "" {
		return ""
	}
	return g.orPanics("("+targetText+") != ("+valueText+")", target, value)
}

// differenceOfUpdates compares what two assignment operators would store.
func (g *guard) differenceOfUpdates(assignment *ast.AssignStmt) string {
	target, value := assignment.Lhs[0], assignment.Rhs[0]
	targetText, valueText, kinds := g.copyOf(target), g.copyOf(value), source.KindsOf(g.TypeOf(target))
	if targetText == "" || valueText == "" || kinds != source.Integer && kinds != source.String {
		return ""
	}
	if kinds == source.String {
		if g.order.CanSpeculate(target) {
			return "(" + targetText + `) != ""`
		}
		// A call in the value could write a shared target before it is read.
		return g.orPanics("("+targetText+`) != ""`, target, value)
	}
	var risks string
	var stored []string
	for _, operator := range []token.Token{assignment.Tok, g.Operator} {
		switch operator {
		case token.QUO_ASSIGN, token.REM_ASSIGN:
			risks = "(" + valueText + ") == 0 || "
		case token.SHL_ASSIGN, token.SHR_ASSIGN:
			risks = "(" + valueText + ") < 0 || "
		}
		if operator == token.ASSIGN {
			stored = append(stored, valueText)
		} else {
			stored = append(stored, "("+targetText+") "+strings.TrimSuffix(operator.String(), "=")+" ("+valueText+")")
		}
	}
	if risks != "" && g.TakesTypeFromContext(value) && !g.IsConstant(value) {
		// Compared with 0, it would have another type.
		return ""
	}
	return g.orPanics(risks+"("+stored[0]+") != ("+stored[1]+")", target, value)
}

// differenceOfTwins calls both functions, if they are known to have no effect.
func (g *guard) differenceOfTwins() string {
	call := g.Node.(*ast.CallExpr)
	operands := slices.Clone(call.Args)
	switch callee := g.Callee(call); {
	case source.KindsOf(g.Type())&source.Float != 0:
		return ""
	case strings.HasPrefix(callee, "(time.Time)."):
		method := ast.Unparen(call.Fun).(*ast.SelectorExpr)
		if selection := g.Package.Info.Selections[method]; selection.Indirect() || selection.Kind() != types.MethodVal {
			return ""
		}
		operands = append(operands, method.X)
	case g.Builtin(call) == "" && !strings.HasPrefix(callee, "strings.") && !strings.HasPrefix(callee, "bytes."):
		return ""
	}
	return g.differenceOfValues(call, operands...)
}

// differenceOfComparison is for a changed constant that is one side of a comparison.
func (g *guard) differenceOfComparison() string {
	comparison, ok := g.extent.Parent.Node.(*ast.BinaryExpr)
	if !ok || g.Change != rules.Revalue || !source.IsComparison(comparison.Op) || !g.order.CanHasten(g.extent.Parent) {
		return ""
	}
	return g.differenceOfValues(comparison, comparison)
}

func (g *guard) differenceOfGroupings() string {
	if root := g.extent.Expr(); g.order.CanSpeculate(root) && !g.TakesTypeFromContext(root) {
		return g.differenceOfValues(root)
	}
	return ""
}

// differenceOfValues evaluates an expression with and without the edit. All that it reads is among the operands.
func (g *guard) differenceOfValues(expr ast.Expr, operands ...ast.Expr) string {
	original, mutated := g.copyOf(expr), g.copyOf(expr, g.Edit)
	if original == "" || mutated == "" {
		return ""
	}
	return g.orPanics("("+original+") != ("+mutated+")", operands...)
}

// orPanics widens a condition to the cases in which the operands that it reads would panic, and
// returns "" if they cannot be read an extra time.
func (g *guard) orPanics(condition string, operands ...ast.Expr) string {
	var tests []string
	for _, operand := range operands {
		risks, ok := g.order.CanRepeat(operand)
		if !ok {
			return ""
		}
		for _, risk := range risks {
			test := g.copyOf(risk.Operand) + " == nil"
			if risk.Index != nil {
				test = "uint64(int(" + g.copyOf(risk.Index) + ")) >= uint64(len(" + g.copyOf(risk.Operand) + "))"
			}
			if !slices.Contains(tests, test) {
				tests = append(tests, test)
			}
		}
	}
	if len(tests) > 0 && slices.ContainsFunc([]string{"nil", "len", "int", "uint64"}, g.Shadows) {
		return ""
	}
	return strings.Join(append(tests, condition), " || ")
}
