//go:build go1.21

package hook

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"testing"

	"gomutants/runtime/guard"
)

// A try runs some tests with one mutant, as a process of its own would. One process makes the tries of
// many mutants, which spares starting one for each.
type trying struct {
	// failures names the top-level tests that have failed.
	failures []guard.Name
	// crash is what the first panic would have printed as it ended the process.
	crash string
}

var (
	// try is the one under way, if any.
	try *trying
	// output is where the process printed to before any test could redirect that.
	output = os.Stdout
	// triesBegun numbers the marks in the output.
	triesBegun int
)

// runTries is called with the mutex held, as t is about to be the first test. The tests that fail with
// a mutant run again with none. If they fail then too, some try has left damage, and no more begin.
//
//go:norace
func runTries(t testing.TB) {
	rest := guard.Shared.Tries[:guard.Shared.TryCount]
	if len(rest) == 0 || try != nil {
		return
	}
	for len(rest) > 0 {
		slot, names := rest[0].Slot, []guard.Name(nil)
		for ; len(rest) > 0 && rest[0].Slot == slot; rest = rest[1:] {
			names = append(names, rest[0].Test)
		}
		// A watched guard goes idle once its mutant would have changed a value. An earlier try may have kept the
		// unmutated one, as in a cache, which no process with that mutant holds.
		if guard.Shared.Armed[slot] != guard.Watched {
			names = nil
		}
		failures := runTry(slot, names)
		if len(failures) == 0 {
			continue
		}
		// The exit code then shows what TestMain makes of a failure.
		t.Fail()
		if len(runTry(guard.NoSlot, failures)) > 0 {
			break
		}
	}
	markOutput()
	stop()
}

//go:norace
func runTry(slot uint32, names []guard.Name) (failures []guard.Name) {
	isUnwanted := func(test testing.InternalTest) bool { return !slices.Contains(names, nameOf(test.Name)) }
	chosen := slices.DeleteFunc(slices.Clone(tests), isUnwanted)
	markOutput()
	logTry(slot)
	try, flag.CommandLine = &trying{}, testingFlags
	if slot != guard.NoSlot {
		guard.Shared.Armed[slot], guard.ActiveSlots = guard.Active, []uint32{slot}
	}
	mutex.Unlock()
	hasPassed := len(chosen) == 0 || testing.RunTests(regexp.MatchString, chosen)
	mutex.Lock()
	if slot != guard.NoSlot {
		guard.Shared.Armed[slot], guard.ActiveSlots = guard.Idle, nil
	}
	if try.crash != "" {
		output.WriteString(try.crash)
	}
	logTryEnd(hasPassed)
	failures, try, isStopped = try.failures, nil, false
	return failures
}

// markOutput lets the engine tell which try printed what. rust/runner/tries.rs looks for these marks.
func markOutput() {
	fmt.Fprintf(output, "\x00try %d\x00", triesBegun)
	triesBegun++
}

func (t *trying) noteCrash(value any) {
	if t != nil && t.crash == "" {
		t.crash = fmt.Sprintf("panic: %v [recovered]\n\n%s", value, debug.Stack())
	}
}
