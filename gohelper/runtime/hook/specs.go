//go:build go1.21

package hook

import "gomutants/runtime/guard"

// specID is the number in the log of the Ginkgo spec that is running.
var specID uint32

// BeginSpec is called ahead of each attempt at a Ginkgo spec, and reports whether it is to run.
func BeginSpec(name, location string) bool {
	mutex.Lock()
	defer mutex.Unlock()
	var suite uint32
	for _, begun := range running {
		suite = max(suite, begun.id)
	}
	switch specID = 0; {
	case suite == 0:
	case isStopped || isLeftOut(name):
		return false
	case !beginRepeat(name, false):
		specID = logBegin(suite, specKind, name)
		logLocation(specID, location)
	}
	return true
}

// EndSpec reports whether the spec must be made to fail. Ginkgo cannot run a suite twice in a process,
// so a repeat is a failed attempt, and the engine allows each spec enough of those.
func EndSpec(hasFailed, wasSkipped bool, failure string) (needsAttempt bool) {
	mutex.Lock()
	defer mutex.Unlock()
	var status uint32
	if hasFailed {
		status = failed
	} else if wasSkipped {
		status = skipped
	}
	if repeat != nil {
		endRepeat(status)
		return !hasFailed
	}
	if specID != 0 {
		logEnd(specID, status, stateAfterTest(), failure)
		endBudget()
		// The attempts that are allowed for repeats must not hide this failure.
		if hasFailed && guard.Shared.RepeatCount > 0 {
			stop()
		}
	}
	return false
}
