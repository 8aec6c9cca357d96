//go:build go1.21

package hook

import (
	"flag"
	"regexp"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"gomutants/runtime/guard"
)

// A repeat runs a test once more, at its place in the suite, with one mutant or none. So one process
// can show for many mutants that their killers fail after the tests that precede them by hand.
type repeating struct {
	number int
	guard.Repeat
	status uint32
	// root is the parent that package testing made for the repeated test.
	root unsafe.Pointer
	// usualStopping is the record's, which the repeat's own replaces meanwhile.
	usualStopping uint32
	// usualFlags is what the earlier tests left in flag.CommandLine.
	usualFlags *flag.FlagSet
}

// afterPause is set in the Stopping of a repeat of a parallel test, whose place is after all serial ones.
const afterPause = 1 << 8

var (
	// repeat is the one under way, if any.
	repeat *repeating
	// waiting holds the numbers of the repeats that have not begun, by test.
	waiting map[guard.Name][]int
)

// beginRepeat reports whether a test had one left.
//
//go:norace
func beginRepeat(name string, hasPaused bool) bool {
	record := guard.Shared
	if record.RepeatCount == 0 || isStopped {
		return false
	}
	if waiting == nil {
		waiting = map[guard.Name][]int{}
		for number, one := range record.Repeats[:record.RepeatCount] {
			waiting[one.Test] = append(waiting[one.Test], number)
		}
	}
	test := nameOf(name)
	numbers := waiting[test]
	if len(numbers) == 0 || (record.Repeats[numbers[0]].Stopping&afterPause != 0) != hasPaused {
		return false
	}
	if waiting[test] = numbers[1:]; len(numbers) == 1 {
		delete(waiting, test)
	}
	repeat = &repeating{number: numbers[0], Repeat: record.Repeats[numbers[0]], usualStopping: record.Stopping}
	record.Stopping = repeat.Stopping &^ afterPause
	logRepeat(repeat.number, test)
	repeat.arm(guard.Active)
	return true
}

// endRepeat stops the process after its last repeat, or after a failure with no mutant, since what
// follows that would show nothing.
//
//go:norace
func endRepeat(status uint32) {
	repeat.arm(guard.Idle)
	guard.Shared.Stopping = repeat.usualStopping
	logRepeatEnd(status)
	if len(waiting) == 0 || repeat.Slot == guard.NoSlot && status&failed != 0 {
		stop()
	}
	repeat = nil
}

//go:norace
func (r *repeating) arm(value uint8) {
	if r.Slot != guard.NoSlot {
		guard.Shared.Armed[r.Slot] = value
	}
}

// runRepeats is called with the mutex held, and lets go of it while the test runs.
func runRepeats(name string, hasPaused bool) {
	for beginRepeat(name, hasPaused) {
		at := slices.IndexFunc(tests, func(test testing.InternalTest) bool { return test.Name == name })
		// RunTests panics unless these have been parsed.
		repeat.usualFlags, flag.CommandLine = flag.CommandLine, testingFlags
		mutex.Unlock()
		hasPassed := testing.RunTests(regexp.MatchString, tests[at:at+1])
		mutex.Lock()
		if hasPassed {
			endRepeat(0)
		} else {
			endRepeat(failed)
		}
	}
}

// claim reports whether a top-level test with this parent is the repeated one, which is the first to ask.
func (r *repeating) claim(parent unsafe.Pointer) bool {
	if r.root == nil {
		r.root, flag.CommandLine = parent, r.usualFlags
	}
	return r.root == parent
}

func (r *repeating) note(status uint32) {
	if r != nil {
		r.status |= status
	}
}

// isOver reports whether the rest of the repeat's subtests need not run.
func (r *repeating) isOver() bool {
	return r != nil && r.status&failed != 0 && stopping() != guard.RunToTheEnd
}

// Recover is deferred with the result of Begin. In a repeat or a try it turns a panic into a failure, so
// that the process can go on to the next mutant.
func Recover(t testing.TB) {
	if t == nil {
		return
	}
	mutex.Lock()
	defer mutex.Unlock()
	if repeat == nil && try == nil {
		return
	}
	// Before Go 1.21, and in modules that ask for such a version, recover gives nil for panic(nil).
	if caller, _, _, _ := runtime.Caller(1); runtime.FuncForPC(caller).Name() == "runtime.gopanic" {
		try.noteCrash(recover())
		t.FailNow()
	}
}
