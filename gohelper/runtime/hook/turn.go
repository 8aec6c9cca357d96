//go:build go1.21

package hook

import (
	"runtime"
	"slices"
	"strings"
	"time"

	"gomutants/runtime/guard"
)

// hasTurn is set while this process keeps all others from their tests that use fixed ports.
var hasTurn bool

// takeTurn waits until no other process is in a test that uses a fixed port, if this test uses one.
// Two at once would fail, or worse, one would get its answers from the other's server.
//
//go:norace
func takeTurn(test guard.Name) (end func(status uint32)) {
	record := guard.Shared
	if hasTurn || !isListed(record.Turns[:record.TurnCount], test) {
		return func(uint32) {}
	}
	record.Waiting = 1
	unlock := lock(guard.RecordDirectory + "/turn")
	record.Waiting = 0
	hasTurn = true
	before := goroutines()
	return func(status uint32) {
		// A goroutine that is left may be the server, which then has its port until the process ends.
		if status&parallel == 0 && !leavesGoroutines(before) {
			hasTurn = false
			unlock()
		}
	}
}

// leavesGoroutines gives those that are about to return a moment to do so.
func leavesGoroutines(before []string) bool {
	for pause := 50 * time.Microsecond; pause < 50*time.Millisecond; pause *= 2 {
		if !slices.ContainsFunc(goroutines(), func(id string) bool { return !slices.Contains(before, id) }) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// goroutines lists the IDs of the others. A count would miss a new one when an old one ends.
func goroutines() (ids []string) {
	stacks := make([]byte, 1<<16)
	length := runtime.Stack(stacks, true)
	for ; length == len(stacks); length = runtime.Stack(stacks, true) {
		stacks = make([]byte, 4*len(stacks))
	}
	for _, stack := range strings.Split(string(stacks[:length]), "\n\ngoroutine ")[1:] {
		id, _, _ := strings.Cut(stack, " ")
		ids = append(ids, id)
	}
	return ids
}
