//go:build go1.21

// Package guard is compiled into the program under test. It switches one mutant on and records
// what the program does in a file that the engine has mapped too, so that nothing is lost to
// os.Exit, a crash or a child process.
//
// Everything that touches the record is go:norace and uses plain loads and stores. An atomic or a
// lock would order the user's goroutines and so hide races that a mutant causes.
package guard

// Slots is the number of guards, functions and variables that a record has room for.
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

// Header starts the record. rust/record/layout.rs holds the engine's view of the same bytes.
type Header struct {
	// Steps counts loop iterations while Counting is not zero.
	Steps    uint64
	Counting uint32
	// Leader is the ID of the first process that attached, which is the one that runs the tests.
	Leader uint32
	// Observing asks the hook to log what each test reached and which variables it changed.
	Observing uint32
	// MaxStackMiB lowers Go's limit on a goroutine's stack, if it is not zero.
	MaxStackMiB uint32
	RangeCount  uint32
	LogLength   uint32
	// Started is one more than the index of the last test that began.
	Started uint32
	// PlanLength is the number of tests in Plan, or zero to run them all.
	PlanLength  uint32
	WriterCount uint32
	// Hasty lets the hook end a test as soon as it has failed.
	Hasty     uint32
	TurnCount uint32
	// Waiting is not zero while a test waits for its turn, which counts against no budget.
	Waiting uint32
	_       [4096 - 56]byte
}

// Record is the mapped file. Reached and Infected only ever go from 0 to 1 in guards, so racing
// stores lose nothing. An infected guard need not also mark itself reached.
type Record struct {
	Header
	// Ranges are the first and past-the-end slots of the parts of the arrays that are in use.
	Ranges [1 << 14][2]uint32
	// Plan lists the indexes of the tests to run.
	Plan [1 << 16]uint32
	// Turns lists the indexes of the tests that only one process at a time may be in.
	Turns [1 << 16]uint32
	// Writers pairs the slot of a function with that of a variable which it may write.
	Writers  [1 << 20][2]uint32
	Armed    [Slots]uint8
	Reached  [Slots]uint8
	Infected [Slots]uint8
	Log      [1 << 25]uint32
}

// Shared is set before any importer's initialisers run.
var Shared = attach()

// Variables holds a pointer to each package-level variable that a test might change, by slot.
var Variables = map[uint32]any{}

// Tracker calls Track for the variables of one file. Only the test hook calls the method, so the
// linker can still drop unused variables from any other program.
type Tracker interface{ TrackForGoMutants() }

// Trackers is complete once all init functions have run.
var Trackers []Tracker

// Register is called from init functions, which never run concurrently.
func Register(tracker Tracker) { Trackers = append(Trackers, tracker) }

// Track adds to Variables.
func Track(slot uint32, pointer any) { Variables[slot] = pointer }
