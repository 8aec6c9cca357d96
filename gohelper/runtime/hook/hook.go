//go:build go1.21

// Package hook is compiled into test binaries. It runs the tests that the engine chose, and logs
// when each test, subtest and spec began and ended, and what it did in between.
package hook

import (
	"flag"
	"os"
	"runtime/debug"
	"slices"
	"strings"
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
	// mutex guards all the variables of this package.
	mutex sync.Mutex
	// isLeader is false in a child that re-executes the binary, whose work counts for the test that started it.
	isLeader bool
	// listed counts the binary's tests, fuzz targets and examples of each name. A package and its external
	// tests may use the same one.
	listed = map[string]int{}
	// isStopped is set once the engine has all that it wants of this process.
	isStopped bool
	// testingFlags is flag.CommandLine as the first test began. Tests of command lines replace that.
	testingFlags *flag.FlagSet
)

//go:norace
func init() {
	record := guard.Shared
	if isLeader = record.Leader == uint32(os.Getpid()); !isLeader {
		return
	}
	if record.MaxStackMiB != 0 {
		debug.SetMaxStack(int(record.MaxStackMiB) << 20)
	}
	isUnwanted := func(name string) bool {
		listed[name]++
		return record.OnlyCount > 0 && !isListed(record.Only[:record.OnlyCount], nameOf(name))
	}
	noteNeighbours()
	tests = slices.DeleteFunc(tests, func(test testing.InternalTest) bool { return isUnwanted(test.Name) })
	fuzzTargets = slices.DeleteFunc(fuzzTargets, func(target testing.InternalFuzzTarget) bool { return isUnwanted(target.Name) })
	// An example has no way to skip itself.
	examples = slices.DeleteFunc(examples, func(example testing.InternalExample) bool {
		return isUnwanted(example.Name) || isLeftOut(example.Name)
	})
	for i := range examples {
		examples[i].F = withLogging(examples[i])
	}
}

// withLogging cannot log a failure, since package testing compares the output only afterwards.
func withLogging(example testing.InternalExample) func() {
	return func() {
		mutex.Lock()
		if isStopped {
			mutex.Unlock()
			os.Stdout.WriteString(example.Output)
			return
		}
		id := logBegin(0, exampleKind, example.Name)
		mutex.Unlock()
		example.F()
		mutex.Lock()
		defer mutex.Unlock()
		logEnd(id, 0, stateAfterTest(), "")
		endBudget()
	}
}

// Main is the first statement of TestMain. What runs from here on is no longer an initialiser.
func Main() {
	mutex.Lock()
	defer mutex.Unlock()
	if isLeader {
		logMain(len(listed))
	}
}

// takeFlags is called as the first test begins, by when the command line has been parsed.
//
//go:norace
func takeFlags() {
	testingFlags = flag.CommandLine
	for _, setting := range strings.Split(string(guard.Shared.Settings[:guard.Shared.SettingsLength]), "\n") {
		if name, value, ok := strings.Cut(setting, "="); ok {
			testingFlags.Set(name, value)
		}
	}
}

// stop lets no more tests begin. The process still ends as it would, through the rest of TestMain.
func stop() {
	if isStopped {
		return
	}
	isStopped = true
	logStop()
	// This spares starting each test only to skip it. It takes effect once some test has failed.
	if failFast := testingFlags.Lookup("test.failfast"); failFast != nil && !raceDetector && try == nil {
		failFast.Value.Set("true")
	}
}

//go:norace
func isLeftOut(name string) bool {
	return isListed(guard.Shared.LeftOut[:guard.Shared.LeftOutCount], nameOf(name))
}

func isListed(sorted []guard.Name, name guard.Name) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

func nameOf(text string) guard.Name {
	const offsetBasis, prime = 14695981039346656037, 1099511628211
	name := guard.Name(offsetBasis)
	for _, character := range []byte(text) {
		name = (name ^ guard.Name(character)) * prime
	}
	return name
}
