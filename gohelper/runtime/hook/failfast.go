//go:build go1.21

package hook

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"gomutants/runtime/guard"
)

func init() {
	// Failed takes a lock, which would hide races.
	if !raceDetector {
		var reporter any = (*testing.T)(nil)
		guard.TestType, guard.FailedOffset = *(*uintptr)(unsafe.Pointer(&reporter)), fields["failed"]
		guard.EndFailed = endFailed
	}
}

// StopIfSuiteFailed is guard.StopIfFailed for a testify suite.
func StopIfSuiteFailed(suite testifySuite) {
	if !raceDetector && stopping() == guard.StopAtFailure {
		guard.StopIfFailed(testOf(suite))
	}
}

type testifySuite interface{ T() *testing.T }

// testOf returns nil for a suite that is nil or embeds nil, which the user's code need not have touched.
func testOf(suite testifySuite) *testing.T {
	defer func() { _ = recover() }()
	return suite.T()
}

// turns counts how often each failed test was asked to end.
var turns = map[*test]uint{}

// endFailed takes a test that has failed.
func endFailed(reporter any) {
	t := reporter.(*testing.T)
	mutex.Lock()
	defer mutex.Unlock()
	begun := running[unsafe.Pointer(t)]
	if begun == nil {
		return
	}
	// Reading the stack takes far longer than a turn, so a loop that cannot be ended is asked ever more rarely.
	turns[begun]++
	if turn := turns[begun]; turn&(turn-1) == 0 && canEndHere(t) {
		// Its deferred calls may now wait for what the rest of it would have done.
		if begun.id != 0 {
			logFailure(begun.id)
		}
		t.FailNow()
	}
}

// cleaningUp holds the frames below code that must run to its end, since later tests may depend on it.
var cleaningUp = []string{"\ntesting.(*common).runCleanup(", "\nruntime.Goexit(", "\npanic(", ").TearDown", ").AfterTest("}

// canEndHere reports whether FailNow would end the body of this very test, and not a subtest or a goroutine
// that it waits for. Only a stack trace tells whose goroutine this is, by the first argument of tRunner.
func canEndHere(t *testing.T) bool {
	stack := string(debug.Stack())
	has := func(frame string) bool { return strings.Contains(stack, frame) }
	return has(fmt.Sprintf("\ntesting.tRunner(%p,", t)) && !slices.ContainsFunc(cleaningUp, has)
}
