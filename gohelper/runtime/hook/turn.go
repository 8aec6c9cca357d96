//go:build go1.21

package hook

import "gomutants/runtime/guard"

// hasTurn is set while this process keeps all others from their tests that use fixed ports.
var hasTurn bool

// takeTurn waits until no other process is in a test that uses a fixed port, if this test uses one.
// Two at once would fail, or worse, one would get its answers from the other's server.
//
//go:norace
func takeTurn(index uint32) (end func(status uint32)) {
	record := guard.Shared
	isListed := false
	for _, listed := range record.Turns[:record.TurnCount] {
		isListed = isListed || listed == index
	}
	if hasTurn || !isListed {
		return func(uint32) {}
	}
	record.Waiting = 1
	unlock := lock(guard.RecordDirectory + "/turn")
	record.Waiting = 0
	hasTurn = true
	strays := strayGoroutines(open + 1)
	return func(status uint32) {
		// A goroutine that is left may be the server, which then has its port until the process ends.
		if status&parallel == 0 && strayGoroutines(open+1) <= strays {
			hasTurn = false
			unlock()
		}
	}
}
