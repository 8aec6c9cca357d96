package source

import "go/types"

// Kinds is a set of the kinds of underlying type. Only a type parameter has more than one.
type Kinds int

// The kinds. Complex numbers count as Float.
const (
	Integer Kinds = 1 << iota
	Float
	String
	Bool
	Nilable
	Aggregate

	Numeric = Integer | Float
	Scalar  = Numeric | String | Bool
	AnyKind = Scalar | Nilable | Aggregate
)

// Within reports whether every kind in the set is allowed.
func (k Kinds) Within(allowed Kinds) bool { return k&^allowed == 0 }

// KindsOf returns the kinds that a value of the type may have.
func KindsOf(t types.Type) Kinds {
	if IsTypeParameter(t) {
		return kindsInSet(t)
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		switch info := t.Info(); {
		case info&types.IsInteger != 0:
			return Integer
		case info&types.IsNumeric != 0:
			return Float
		case info&types.IsString != 0:
			return String
		case info&types.IsBoolean != 0:
			return Bool
		}
	case *types.Struct, *types.Array, *types.Tuple:
		return Aggregate
	}
	return Nilable
}

func kindsInSet(constraint types.Type) (kinds Kinds) {
	switch constraint := constraint.Underlying().(type) {
	case *types.Interface:
		kinds = AnyKind
		for embedded := range constraint.EmbeddedTypes() {
			kinds &= kindsInSet(embedded)
		}
	case *types.Union:
		for term := range constraint.Terms() {
			kinds |= kindsInSet(term.Type())
		}
	default:
		kinds = KindsOf(constraint)
	}
	return kinds
}

// IsTypeParameter sees through aliases.
func IsTypeParameter(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}

// IsError reports whether a type is the predeclared error itself.
func IsError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// IsPlainBool is false for a named boolean type.
func IsPlainBool(t types.Type) bool { return types.Identical(types.Default(t), types.Typ[types.Bool]) }

// IsUntyped reports whether a type is that of an untyped value.
func IsUntyped(t types.Type) bool {
	basic, ok := t.(*types.Basic)
	return ok && basic.Info()&types.IsUntyped != 0
}

// ArrayOf returns the array that a type is or points to, or nil.
func ArrayOf(t types.Type) *types.Array {
	array, _ := Pointee(t).Underlying().(*types.Array)
	return array
}

// Pointee returns what a pointer points to, and any other type as it is.
func Pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// Boxes reports whether assigning a value of one type to another puts it into an interface.
func Boxes(from, to types.Type) bool { return isInterface(to) && !isInterface(from) }

func isInterface(t types.Type) bool { return types.IsInterface(t) && !IsTypeParameter(t) }

// IsPointer is false for unsafe.Pointer.
func IsPointer(t types.Type) bool { return Pointee(t) != t }
