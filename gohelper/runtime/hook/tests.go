//go:build go1.21

package hook

import (
	"reflect"
	"testing"
	"unsafe"

	"gomutants/runtime/guard"
)

// test is a test or subtest that has begun and not ended.
type test struct {
	name string
	// id is its number in the log. It is 0 for one that is skipped, is part of a repeat, or is one of too many.
	id uint32
	// top is its top-level test, which counts its subtests.
	top      *test
	subtests int
	// isRepeated is set for a part of a repeat.
	isRepeated bool
	hasPlace   bool
	isPaused   bool
	// beforePause is what a parallel test changed while it still ran by itself.
	beforePause change
	// skipsTearDown is set for a method of a testify suite that was left out before its set-up ran.
	skipsTearDown bool
}

// Past these numbers, in one test and in all, what a subtest does counts for its parent. That bounds the log.
const (
	mostSubtests = 2000
	mostTests    = 20000
)

var (
	// running is keyed by the testing.common that a T or an F starts with.
	running = map[unsafe.Pointer]*test{}
	// paused counts the top-level tests among them that wait for the serial ones to end.
	paused int
	// root is the parent of the binary's own top-level tests, or of those of the try that is under way.
	root unsafe.Pointer
)

// Begin is part of the first statement of each function that could be a test or a subtest, whose slot
// is place. Wrapping them instead would add a stack frame, which tests of logging and error packages
// notice. It returns t if this call began it, for Recover.
func Begin(t testing.TB, place uint32) testing.TB { return begin(t, place, false) }

// BeginSetUp is Begin for the SetupTest of a testify suite, which runs ahead of each test method.
func BeginSetUp(t *testing.T) { begin(t, guard.NoSlot, true) }

// SkipsTearDown reports whether BeginSetUp left the test out, so that there is nothing to tear down.
func SkipsTearDown(t *testing.T) bool {
	mutex.Lock()
	defer mutex.Unlock()
	begun := running[unsafe.Pointer(t)]
	return begun != nil && begun.skipsTearDown
}

func begin(t testing.TB, place uint32, isSetUp bool) testing.TB {
	self := reflect.ValueOf(t).UnsafePointer()
	if !isLeader || self == nil {
		return nil
	}
	mutex.Lock()
	defer mutex.Unlock()
	if begun := running[self]; begun != nil {
		notePlace(begun, place)
		return nil
	}
	parent, isOurs := parentOf(t)
	// A goroutine that outlives its test may still pass the T around.
	if !isOurs || isSet(t, "done") {
		return nil
	}
	if testingFlags == nil {
		takeFlags()
	}
	begun := &test{name: t.Name(), isRepeated: repeat != nil}
	if begun.top = begun; parent != nil {
		begun.top = parent.top
	} else if !begun.isRepeated && !isStopped {
		runTries(t)
		runRepeats(t.Name(), false)
	}
	isSkipped := isStopped || isLeftOut(t.Name()) || repeat.isOver()
	if !begun.isRepeated && !isSkipped {
		begun.id = logBeginOf(t, parent)
		notePlace(begun, place)
	}
	begun.skipsTearDown = isSkipped && isSetUp
	running[self] = begun
	// The first clean-up runs last, and after all subtests.
	t.Cleanup(func() { end(t, self) })
	if isSkipped {
		t.SkipNow()
	}
	return t
}

func logBeginOf(t testing.TB, parent *test) (id uint32) {
	if parent != nil {
		if parent.top.subtests++; parent.id == 0 || parent.top.subtests > mostSubtests || lastID > mostTests {
			return 0
		}
		return logBegin(parent.id, subtestKind, t.Name())
	}
	if _, isTest := t.(*testing.T); !isTest || listed[t.Name()] > 1 {
		return logBegin(0, unrepeatableKind, t.Name())
	}
	return logBegin(0, testKind, t.Name())
}

func notePlace(begun *test, place uint32) {
	if begun.id != 0 && !begun.hasPlace && place != guard.NoSlot {
		begun.hasPlace = true
		logPlace(begun.id, place)
	}
}

func end(t testing.TB, self unsafe.Pointer) {
	var status uint32
	if t.Failed() {
		status |= failed
	} else if t.Skipped() {
		status |= skipped
	}
	if isSet(t, "isParallel") {
		status |= parallel
	}
	mutex.Lock()
	defer mutex.Unlock()
	ended := running[self]
	delete(running, self)
	ended.setPaused(false)
	if ended.isRepeated {
		repeat.note(status)
		return
	}
	if ended.id != 0 {
		state := ended.beforePause
		if status&failed == 0 && (status&parallel != 0 || needsFingerprints(ended.name)) && (len(running) == paused || raceDetector && ended.top == ended) {
			last := stateAfterTest()
			state = change{state.values + last.values, state.pieces | last.pieces}
		}
		logEnd(ended.id, status, state, "")
		if ended.top == ended {
			endBudget()
		}
	}
	if status&failed != 0 && try != nil && ended.top == ended {
		try.failures = append(try.failures, nameOf(ended.name))
	}
	if status&failed != 0 && stopping() != guard.RunToTheEnd {
		stop()
	}
}

// fields holds the offsets of what package testing has no accessor for. A T and an F have them alike.
var fields = func() map[string]uintptr {
	common, offsets := reflect.TypeOf((*testing.T)(nil)).Elem().Field(0).Type, map[string]uintptr{}
	for _, name := range []string{"parent", "done", "failed", "isParallel"} {
		field, found := common.FieldByName(name)
		if !found {
			panic("go-mutants does not know this version of package testing, which has no field " + name)
		}
		offsets[name] = field.Offset
	}
	return offsets
}()

//go:norace
func isSet(t testing.TB, field string) bool {
	return *(*bool)(unsafe.Add(reflect.ValueOf(t).UnsafePointer(), fields[field]))
}

func parentPointer(common unsafe.Pointer) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Add(common, fields["parent"]))
}

// parentOf gives the nearest running ancestor. A T is not ours if a test made it or ran it with
// testing.RunTests, as tests of assertions do in order to see it fail.
func parentOf(t testing.TB) (parent *test, isOurs bool) {
	first := parentPointer(reflect.ValueOf(t).UnsafePointer())
	for ancestor := first; ancestor != nil; ancestor = parentPointer(ancestor) {
		if parent := running[ancestor]; parent != nil {
			// synctest.Test makes a T of the same name, which is no subtest.
			return parent, parent.name != t.Name()
		}
	}
	switch {
	case first == nil || parentPointer(first) != nil || listed[t.Name()] == 0:
		return nil, false
	case repeat != nil:
		return nil, repeat.claim(first)
	case len(running) == 0:
		root = first
	}
	return nil, first == root
}

// Pause comes before each call of Parallel.
func Pause(t *testing.T) {
	mutex.Lock()
	defer mutex.Unlock()
	if begun := running[unsafe.Pointer(t)]; begun != nil && begun.id != 0 {
		if len(running) == paused+1 {
			begun.beforePause = stateAfterTest()
		}
		logMark(pauseEntry, begun.id)
		begun.setPaused(begun.top == begun)
	}
}

func (t *test) setPaused(isPaused bool) {
	if t.isPaused {
		paused--
	}
	if t.isPaused = isPaused; isPaused {
		paused++
	}
}

// Resume comes after each call of Parallel.
func Resume(t *testing.T) {
	mutex.Lock()
	defer mutex.Unlock()
	begun := running[unsafe.Pointer(t)]
	if begun == nil || begun.id == 0 {
		return
	}
	if begun.top == begun {
		begun.setPaused(false)
		runRepeats(t.Name(), true)
		endBudget()
	}
	if isStopped {
		t.SkipNow()
	}
	logMark(resumeEntry, begun.id)
}

//go:norace
func stopping() uint32 { return guard.Shared.Stopping }
