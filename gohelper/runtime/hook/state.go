//go:build go1.21

package hook

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"gomutants/runtime/guard"
)

// The engine confirms verdicts in bulk, which is sound only for tests and mutants that leave shared state
// as it is by hand. Fingerprints show which do not, and those get runs of their own.

// tracked is one piece of the state that tests share.
type tracked struct {
	look   func(mayReadMaps bool) fingerprint
	latest fingerprint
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
	looks := []func(bool) fingerprint{lookAtEnvironment, lookAtTemporaryFiles(os.TempDir()), lookAtWorkingDirectory}
	for _, tracker := range guard.Trackers {
		for _, pointer := range tracker.VariablesForGoMutants() {
			looks = append(looks, lookAtVariable(pointer))
		}
	}
	mayReadMaps := isAlone()
	for _, look := range looks {
		// What is too large from the start is a table, and would cost the most.
		if now := look(mayReadMaps); !now.isUnreadable {
			state = append(state, tracked{look, now})
		}
	}
}

// stateAfterTest stands for the new value of all that the test which has just ended has changed. It is
// 0 if that is nothing, and the same in another process that leaves the same state.
func stateAfterTest() (changes uint64) {
	if raceDetector {
		// It cannot look, so it assumes a change like no other.
		return uint64(time.Now().UnixNano())
	}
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
			changes = mix(mix(mix(changes, uint64(i)), now.shape), now.entries) | 1
		}
		piece.latest = now
	}
	return changes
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

// lookAtWorkingDirectory goes by its time of change, which moves when a file is made or removed there.
func lookAtWorkingDirectory(bool) (sum fingerprint) {
	if info, err := os.Stat("."); err == nil {
		sum.shape = uint64(info.ModTime().UnixNano())
	}
	return sum
}

func lookAtTemporaryFiles(top string) func(bool) fingerprint {
	return func(bool) (sum fingerprint) {
		visits := 0
		filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if visits++; visits > walkLimit {
				sum.isUnreadable = true
				return filepath.SkipAll
			}
			if err != nil || path == top {
				return nil
			}
			sum.shape += hashBytes(path[len(top):])
			if info, err := entry.Info(); err == nil && !entry.IsDir() {
				sum.shape += mix(uint64(info.Size()), uint64(info.ModTime().UnixNano()))
			}
			return nil
		})
		return sum
	}
}
