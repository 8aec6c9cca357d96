//go:build go1.21

package guard

// The exported functions of this file and its siblings are what guards call. Each tests Armed and,
// when idle, does the original operation and no more. They are just small enough for the compiler to
// inline, which a test holds them to. The rest stays out of line, to keep builds short.

// Armed reports whether a guard is watched or active.
//
//go:norace
func Armed(slot uint32) bool { return Shared.Armed[slot] != Idle }

// IsActive reports whether a guard is to behave as its mutant, and records nothing.
//
//go:norace
func IsActive(slot uint32) bool { return Shared.Armed[slot] == Active }

// On is IsActive for a mutant that differs from the original whenever it is reached.
//
//go:norace
func On(slot uint32) bool { return Shared.Armed[slot] != Idle && Observe(slot, true) }

// Observe records that an armed guard was reached and whether its mutant differs this time. It reports
// whether the mutant is active.
//
//go:norace
//go:noinline
func Observe(slot uint32, differs bool) bool {
	record := Shared
	active := record.Armed[slot] == Active
	if active && record.Counting != 0 {
		record.Firings++
	}
	switch {
	case differs:
		// There is no more to learn until the hook arms the guard again. It does so on seeing the
		// infection, which must therefore come second.
		if !active {
			record.Armed[slot] = Idle
		}
		record.Infected[slot] = 1
	case record.Reached[slot] == 0:
		record.Reached[slot] = 1
	}
	return active
}

// takesEffect is Observe for a guard that acts only when its mutant differs.
//
//go:noinline
func takesEffect(slot uint32, differs bool) bool { return Observe(slot, differs) && differs }

// Pick chooses between the two different values of a constant expression.
//
//go:norace
func Pick[T any](slot uint32, original, mutated T) T {
	if Shared.Armed[slot] != Idle && Observe(slot, true) {
		return mutated
	}
	return original
}

// Keep is Pick for a mutant that has the same value.
//
//go:norace
func Keep[T any](slot uint32, value T) T {
	if Shared.Armed[slot] != Idle {
		Observe(slot, false)
	}
	return value
}

// Zero replaces a value with the zero value if a mutant is active.
func Zero[T any](active bool, value T) (zero T) {
	if active {
		return zero
	}
	return value
}
