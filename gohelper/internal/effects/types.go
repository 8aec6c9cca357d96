package effects

import (
	"go/types"
	"slices"
)

// frozen are types whose methods depend on nothing but their value, whatever they hold inside.
var frozen = []string{"*regexp.Regexp", "*strings.Replacer", "*time.Location", "*unicode.RangeTable", "reflect.Type", "time.Time"}

func isFrozen(t types.Type) bool {
	prefix := ""
	if pointer, ok := t.(*types.Pointer); ok {
		prefix, t = "*", pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() != nil && slices.Contains(frozen, prefix+named.Obj().Pkg().Path()+"."+named.Obj().Name())
}

// holdsBehaviour reports whether a value may lead to a function or an interface, which code can
// call without naming what it calls.
func holdsBehaviour(t types.Type) bool { return leadsToBehaviour(t, map[types.Type]bool{}) }

func leadsToBehaviour(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] || isFrozen(t) {
		return false
	}
	seen[t] = true
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Map:
		return leadsToBehaviour(t.Key(), seen) || leadsToBehaviour(t.Elem(), seen)
	case interface{ Elem() types.Type }:
		return leadsToBehaviour(t.Elem(), seen)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return leadsToBehaviour(field.Type(), seen) })
	}
	return true
}
