//go:build go1.21

package hook

import (
	"os"
	"runtime"
	"time"

	"gomutants/runtime/guard"
)

var (
	// fingerprints is nil until all variables have been read once.
	fingerprints map[uint32]fingerprint
	// suspects are the variables that a function may have written since the last fingerprints.
	suspects = map[uint32]bool{}
)

func logState(testGoroutines int) {
	started := time.Now()
	strays := strayGoroutines(testGoroutines)
	words = append(words[:0], uint32(strays), 0)
	// Reading a map that another goroutine writes would crash the test.
	if strays == 0 {
		refreshFingerprints()
	}
	refreshEnvironment()
	words[1] = uint32(time.Since(started).Microseconds())
	write(stateEntry)
}

// refreshFingerprints reads the other variables only if a suspect may have changed, since they
// can change only by sharing memory with one. Other modules' state, which has the environment's
// slot, may always have.
func refreshFingerprints() {
	changed := fingerprints == nil
	if changed {
		fingerprints = map[uint32]fingerprint{}
		for _, tracker := range guard.Trackers {
			tracker.TrackForGoMutants()
		}
	}
	changed = changed || suspects[guard.Slots]
	for slot := range suspects {
		changed = refresh(slot) || fingerprints[slot].partial || changed
	}
	if changed {
		for slot := range guard.Variables {
			if !suspects[slot] {
				refresh(slot)
			}
		}
	}
	clear(suspects)
}

func refresh(slot uint32) (changed bool) {
	pointer, linked := guard.Variables[slot]
	if !linked {
		return false
	}
	now := fingerprintOf(pointer)
	if known, ok := fingerprints[slot]; ok && known == now {
		return false
	}
	fingerprints[slot] = now
	words = wide(append(words, slot), now.logged())
	return true
}

// environment holds its sum before the first test, which differs between processes, and the latest.
var environment []uint64

func refreshEnvironment() {
	var sum uint64
	for _, entry := range os.Environ() {
		sum += hashBytes(entry)
	}
	if environment == nil {
		environment = []uint64{sum, sum}
	} else if sum != environment[1] {
		environment[1] = sum
		words = wide(append(words, guard.Slots), fingerprint{sum: sum - environment[0]}.logged())
	}
}

// knownStrays is what strayGoroutines last found.
var knownStrays int

// strayGoroutines counts those that are neither main nor a test's own. The last test's goroutine
// is often about to return on another thread, which a busy machine can hold up for a while.
func strayGoroutines(testGoroutines int) int {
	count := func() int { return max(0, runtime.NumGoroutine()-testGoroutines-1) }
	for turn := 0; turn < 20 && count() > knownStrays; turn++ {
		runtime.Gosched()
	}
	for pause := 50 * time.Microsecond; pause < 20*time.Millisecond && count() > knownStrays; pause *= 2 {
		time.Sleep(pause)
	}
	knownStrays = count()
	return knownStrays
}
