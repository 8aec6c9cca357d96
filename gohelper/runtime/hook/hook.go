//go:build go1.21

// Package hook is compiled into test binaries. It runs the tests that the engine chose, and logs
// when each began and ended and what it did in between.
package hook

import (
	"os"
	"reflect"
	"runtime/debug"
	"sync"
	"testing"
	_ "unsafe" // for go:linkname

	"gomutants/runtime/guard"
)

// The go command generates these three lists. They are static data, so they can be edited before
// main hands them to package testing. That leaves the user's -run and -skip patterns alone.
var (
	//go:linkname tests main.tests
	tests []testing.InternalTest
	//go:linkname fuzzTargets main.fuzzTargets
	fuzzTargets []testing.InternalFuzzTarget
	//go:linkname examples main.examples
	examples []testing.InternalExample
)

var (
	mutex sync.Mutex
	// indexes maps the name of each test to its index. It stays empty in a child that re-executes
	// the binary, whose work counts for the test that started it.
	indexes = map[string]uint32{}
	// running holds the name of each top-level test, by its T or by the example's name.
	running = map[any]string{}
)

//go:norace
func init() {
	record := guard.Shared
	if record.Leader != uint32(os.Getpid()) {
		return
	}
	if record.MaxStackMiB != 0 {
		debug.SetMaxStack(int(record.MaxStackMiB) << 20)
	}
	plan := record.Plan[:record.PlanLength]
	everything := len(plan) == 0
	var next uint32
	chosen := func(name string) bool {
		index := next
		next++
		// A package and its external tests may use one name, and nothing else tells the two apart.
		if _, hasNamesake := indexes[name]; hasNamesake {
			return true
		}
		for len(plan) > 0 && plan[0] < index {
			plan = plan[1:]
		}
		if !everything && (len(plan) == 0 || plan[0] != index) {
			return false
		}
		indexes[name] = index
		return true
	}
	tests = keep(tests, func(test testing.InternalTest) bool { return chosen(test.Name) })
	fuzzTargets = keep(fuzzTargets, func(target testing.InternalFuzzTarget) bool { return chosen(target.Name) })
	examples = keep(examples, func(example testing.InternalExample) bool { return chosen(example.Name) })
	for i := range examples {
		name, body := examples[i].Name, examples[i].F
		examples[i].F = func() {
			end := begin(name, name)
			body()
			if end != nil {
				end(0)
			}
		}
	}
}

func keep[T any](all []T, wanted func(T) bool) (kept []T) {
	for _, one := range all {
		if wanted(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

// Begin is the first statement of each test and fuzz target. Wrapping them instead would add a
// stack frame, which tests of logging and error packages notice.
func Begin(test testing.TB) {
	end := begin(test, test.Name())
	if end == nil {
		return
	}
	test.Cleanup(func() {
		var status uint32
		if test.Failed() {
			status |= failed
		} else if test.Skipped() {
			status |= skipped
		}
		// Package testing has no accessor for this. Taking a serial test for parallel is safe.
		if field := reflect.ValueOf(test).Elem().FieldByName("isParallel"); !field.IsValid() || field.Bool() {
			status |= parallel
		}
		end(status)
	})
}

// begin returns nil when one test calls another's function.
func begin(test any, name string) (end func(status uint32)) {
	mutex.Lock()
	defer mutex.Unlock()
	index, ok := indexes[name]
	if _, again := running[test]; !ok || again {
		return nil
	}
	running[test] = name
	endTurn := takeTurn(index)
	logBegin(index, name)
	return func(status uint32) {
		mutex.Lock()
		defer mutex.Unlock()
		delete(running, test)
		logEnd(index, status)
		endTurn(status)
	}
}
