package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// TypeOf returns the type that an expression has in its context, and the invalid type for a node
// that has none.
func (f *File) TypeOf(expr ast.Expr) types.Type {
	if t := f.Package.Info.TypeOf(expr); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}

// Facts returns what the type checker recorded about a node.
func (f *File) Facts(node ast.Node) types.TypeAndValue {
	if expr, ok := node.(ast.Expr); ok {
		return f.Package.Info.Types[expr]
	}
	return types.TypeAndValue{}
}

// IsConstant reports whether a node is a constant expression.
func (f *File) IsConstant(node ast.Node) bool { return f.Facts(node).Value != nil }

// IsZero reports whether a node is the constant 0 or "".
func (f *File) IsZero(node ast.Node) bool {
	value := f.Facts(node).Value
	return value != nil && value.Kind() != constant.Bool && IsZeroValue(value)
}

// IsZeroValue reports whether a value is 0, "" or false.
func IsZeroValue(value constant.Value) bool {
	switch value.Kind() {
	case constant.Bool:
		return !constant.BoolVal(value)
	case constant.String:
		return constant.StringVal(value) == ""
	default:
		return constant.Sign(value) == 0
	}
}

// OperandKinds returns the kinds that an operator works on. Those of an untyped constant are not
// those of its context: 1/2 is an integer division wherever it stands.
func (f *File) OperandKinds(operation *ast.BinaryExpr) Kinds {
	if !f.IsConstant(operation) {
		return KindsOf(f.TypeOf(operation.X))
	}
	return max(KindsOf(f.TypeOf(operation.X)), KindsOf(f.TypeOf(operation.Y)))
}

// TakesTypeFromContext reports whether an expression is untyped as written, which the type checker
// does not record.
func (f *File) TakesTypeFromContext(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.BasicLit:
		return true
	case *ast.UnaryExpr:
		return expr.Op != token.AND && expr.Op != token.ARROW && f.TakesTypeFromContext(expr.X)
	case *ast.BinaryExpr:
		return IsComparison(expr.Op) ||
			(IsShift(expr.Op) || f.TakesTypeFromContext(expr.Y)) && f.TakesTypeFromContext(expr.X)
	case *ast.CallExpr:
		switch f.Builtin(expr) {
		case "min", "max", "real", "imag", "complex":
			untyped := f.IsConstant(expr)
			for _, argument := range expr.Args {
				untyped = untyped && f.TakesTypeFromContext(argument)
			}
			return untyped
		}
		return false
	case *ast.IndexExpr:
		return f.isGenericFunction(expr.X)
	case *ast.IndexListExpr:
		return f.isGenericFunction(expr.X)
	default:
		named, ok := f.Referent(expr).(*types.Const)
		return ok && IsUntyped(named.Type()) || f.isGenericFunction(expr)
	}
}

// isGenericFunction is true of a name whose type arguments may be inferred from where it is used.
func (f *File) isGenericFunction(expr ast.Expr) bool {
	function, ok := f.Referent(expr).(*types.Func)
	return ok && function.Signature().TypeParams().Len() > 0
}

// IsComparison reports whether an operator is one of == != < <= > >=.
func IsComparison(operator token.Token) bool { return operator.Precedence() == token.EQL.Precedence() }

var opposites = map[token.Token]token.Token{token.EQL: token.NEQ, token.LSS: token.GEQ, token.GTR: token.LEQ}

// AreOpposites reports whether two comparisons disagree on all operands but NaN.
func AreOpposites(a, b token.Token) bool {
	return IsComparison(a) && IsComparison(b) && (opposites[a] == b || opposites[b] == a)
}

// IsConnective reports whether an operator is && or ||.
func IsConnective(operator token.Token) bool { return operator == token.LAND || operator == token.LOR }

// IsShift reports whether an operator is << or >>.
func IsShift(operator token.Token) bool { return operator == token.SHL || operator == token.SHR }

// IsDivision reports whether an operator is / or %.
func IsDivision(operator token.Token) bool { return operator == token.QUO || operator == token.REM }

// Precedence returns that of a binary expression's operator. Any other node binds tighter than all.
func Precedence(node ast.Node) int {
	if operation, ok := node.(*ast.BinaryExpr); ok {
		return operation.Op.Precedence()
	}
	return token.HighestPrec
}

// IsElementIndex reports whether an expression is a key in an array or slice literal.
func (s *Site) IsElementIndex() bool {
	if element, ok := s.Parent.Node.(*ast.KeyValueExpr); !ok || element.Key != s.Node {
		return false
	}
	switch Pointee(s.Parent.Parent.Type()).Underlying().(type) {
	case *types.Array, *types.Slice:
		return true
	}
	return false
}

// HasOpenLength reports whether a literal is of the form [...]T{}.
func HasOpenLength(literal *ast.CompositeLit) bool {
	array, ok := literal.Type.(*ast.ArrayType)
	return ok && Is[*ast.Ellipsis](array.Len)
}
