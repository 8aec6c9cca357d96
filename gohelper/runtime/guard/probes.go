//go:build go1.21

package guard

// Enter records that a function ran. The test avoids a store to a cache line that cores share.
//
//go:norace
func Enter(slot uint32) {
	if Shared.Reached[slot] == 0 {
		Shared.Reached[slot] = 1
	}
}

// EnterUnlessZero is Enter for a count of allocations, which it passes on.
func EnterUnlessZero(slot uint32, count float64) float64 {
	if count != 0 {
		Enter(slot)
	}
	return count
}

// Step counts one turn of a loop.
//
//go:norace
func Step() {
	if Shared.Counting != 0 {
		Shared.Steps++
	}
}
