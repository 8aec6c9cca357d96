package instrument

import (
	"go/types"

	"gomutants/internal/source"
)

// on writes a bool that is true if the mutant is active, and that records an infection.
func (g *guard) on() string { return g.file.call("On", g.slot) }

// onIf is like on, but records an infection only if a condition holds. An idle guard does not
// evaluate it. The empty condition always holds.
func (g *guard) onIf(differs string) string {
	if differs == "" {
		return g.on()
	}
	return "(" + g.armed() + " && " + g.file.call("Observe", g.slot, differs) + ")"
}

// onIfActive is like on, but leaves it to other code to record the infection of a watched guard.
func (g *guard) onIfActive() string { return g.onIf(g.isActive()) }

func (g *guard) isActive() string { return g.file.call("IsActive", g.slot) }

func (g *guard) armed() string { return g.file.call("Armed", g.slot) }

// typedAs lets a bool be an operand in an expression of some boolean type.
func typedAs(t types.Type, condition string) string {
	if source.IsPlainBool(t) {
		return condition
	}
	return "(" + condition + asUntyped(t) + ")"
}
