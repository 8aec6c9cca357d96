//go:build go1.21

package hook

import (
	"os"
	"runtime"
	"time"

	"gomutants/runtime/guard"
)

// The engine confirms kills in bulk by repeating their tests. That is unsound for a test which undoes
// what an earlier one set up, so the baseline looks for such tests. What it sees only sends more
// mutants to runs of their own.

// tracked is one piece of the state that tests share.
type tracked struct {
	look            func(mayReadMaps bool) fingerprint
	initial, latest fingerprint
}

// state is nil until the first test begins.
var state []tracked

//go:norace
func isFingerprinting() bool { return guard.Shared.Fingerprinting != 0 && !raceDetector }

// rememberState takes the fingerprints that later ones are compared with.
func rememberState() {
	if state != nil || !isFingerprinting() {
		return
	}
	defer countTime(time.Now())
	looks := []func(bool) fingerprint{lookAtEnvironment, lookAtDirectory(os.TempDir()), lookAtDirectory(".")}
	for _, tracker := range guard.Trackers {
		for _, pointer := range tracker.VariablesForGoMutants() {
			looks = append(looks, lookAtVariable(pointer))
		}
	}
	mayReadMaps := isAlone()
	for _, look := range looks {
		// What is too large from the start is a table, and would cost the most.
		if now := look(mayReadMaps); !now.isUnreadable {
			state = append(state, tracked{look, now, now})
		}
	}
}

// changesToState gives the status bits of the test that has just ended.
func changesToState() (status uint32) {
	if !isFingerprinting() {
		return 0
	}
	defer countTime(time.Now())
	mayReadMaps := isAlone()
	for i := range state {
		piece := &state[i]
		if piece.latest.isUnreadable {
			continue
		}
		now := piece.look(mayReadMaps)
		if !now.matches(piece.latest) {
			status |= changesState
			if now.matches(piece.initial) {
				status |= restoresState
			}
		}
		piece.latest = now
	}
	return status
}

func countTime(since time.Time) { guard.Shared.FingerprintTime += int64(time.Since(since)) }

// isAlone reports whether only main and the test's own goroutine are alive. Reading a map that
// another goroutine writes would crash the process.
func isAlone() bool {
	// The last test's goroutine is often about to return.
	for turn := 0; turn < 8 && runtime.NumGoroutine() > 2; turn++ {
		runtime.Gosched()
	}
	return runtime.NumGoroutine() <= 2
}

func lookAtEnvironment(bool) (sum fingerprint) {
	for _, entry := range os.Environ() {
		sum.shape += hashBytes(entry)
	}
	return sum
}

func lookAtDirectory(path string) func(bool) fingerprint {
	return func(bool) (sum fingerprint) {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			sum.shape += hashBytes(entry.Name())
		}
		sum.isUnreadable = len(entries) > walkLimit
		return sum
	}
}
