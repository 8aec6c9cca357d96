//go:build go1.21

// Package guard is compiled into the program under test. It switches mutants on and records
// what the program does in a file that the engine has mapped too, so that nothing is lost to
// os.Exit, a crash or a child process.
//
// Everything that touches the record is go:norace and uses plain loads and stores. An atomic or a
// lock would order the user's goroutines and so hide races that a mutant causes.
package guard

// Slots is the number of guards and functions that a record has room for.
const Slots = 1 << 22

// The values of Record.Armed.
const (
	// Idle guards behave as the original code and record nothing.
	Idle = iota
	// Watched guards behave as the original code and record reach and infection.
	Watched
	// Active guards behave as the mutant and record reach and infection.
	Active
)

// The values of Header.Stopping.
const (
	// RunToTheEnd runs every test, whatever fails.
	RunToTheEnd = iota
	// SkipAfterFailure starts no test once one has failed.
	SkipAfterFailure
	// StopAtFailure also ends the failed test at its next turn of a loop.
	StopAtFailure
)

// Header starts the record. rust/record/layout.rs holds the engine's view of the same bytes.
type Header struct {
	// Steps counts loop iterations while Counting is not zero.
	Steps uint64
	// Current is the name of the top-level test or spec whose budget applies, or 0 if none does.
	Current Name
	// Begun counts such beginnings, so that a test which runs again starts a new budget.
	Begun    uint32
	Counting uint32
	// Leader is the ID of the first process that attached, which is the one that runs the tests.
	Leader uint32
	// Watching asks the hook to log all that each test reached. Otherwise it logs only infections.
	Watching uint32
	// Fingerprinting asks it to note which tests change shared state.
	Fingerprinting uint32
	// MaxStackMiB lowers Go's limit on a goroutine's stack, if it is not zero.
	MaxStackMiB uint32
	Stopping    uint32
	LogLength   uint32

	RangeCount, OnlyCount, LeftOutCount, RepeatCount uint32

	// FingerprintTime is the nanoseconds spent on fingerprints, which count for no test.
	FingerprintTime int64
	// Firings counts how often active guards ran while Counting was not zero. That shows a loop in a library.
	Firings        uint64
	SettingsLength uint32
	TryCount       uint32

	_ [4096 - 88]byte
}

// Name is the 64-bit FNV-1a hash of a test's full name.
type Name uint64

// NoSlot is the slot of a Repeat that has no mutant.
const NoSlot = Slots

// Repeat asks for one more run of a top-level test or spec, just before its own.
type Repeat struct {
	Test     Name
	Slot     uint32
	Stopping uint32
}

// TriedTest asks for a run of a top-level test with a mutant. Neighbours with the same slot are one try.
type TriedTest struct {
	Test Name
	Slot uint32
	_    uint32
}

// Record is the mapped file. Reached and Infected only ever go from 0 to 1 in guards, so racing
// stores lose nothing. An infected guard need not also mark itself reached.
type Record struct {
	Header
	// Ranges are the first and past-the-end slots of the parts of the arrays that are in use.
	Ranges [1 << 14][2]uint32
	// Only lists the top-level tests to run, sorted. With none, all run.
	Only [1 << 16]Name
	// LeftOut lists the tests, subtests and specs that skip themselves as they begin, sorted.
	LeftOut [1 << 16]Name
	Repeats [1 << 12]Repeat
	// Tries take the place of the tests' usual run.
	Tries [1 << 12]TriedTest
	// Settings holds flags to set as the first test begins, each name=value on one line.
	Settings [1 << 16]byte
	Armed    [Slots]uint8
	Reached  [Slots]uint8
	Infected [Slots]uint8
	Log      [1 << 25]uint32
}

// Shared is set before any importer's initialisers run.
var Shared = attach()

// ActiveSlots are the mutants that are on from the start, or for a try. Only the process that runs the tests knows them.
var ActiveSlots []uint32

// Tracker lists pointers to the package-level variables of one file. Only the test hook calls the
// method, so the linker can still drop unused variables from any other program.
type Tracker interface{ VariablesForGoMutants() Pointers }

// Pointers lets a file of any language version write a list of values of any type.
type Pointers []any

// Trackers is complete once all init functions have run.
var Trackers []Tracker

// Register is called from init functions, which never run concurrently.
func Register(tracker Tracker) { Trackers = append(Trackers, tracker) }
