//go:build go1.21

package hook

import (
	"time"
	"unsafe"

	"gomutants/runtime/guard"
)

// An entry in the log is its kind, the number of words that follow, and those words. A stamp is the
// clock and the step count, and a text is its length and bytes. rust/record/log.rs reads them.
const (
	// beginEntry holds a stamp, the parent's ID or 0, the kind of test, and its name. IDs count these from 1.
	beginEntry = iota + 1
	// endEntry holds a stamp, an ID, a status, its change to the state, and where a spec failed.
	endEntry
	// pauseEntry and resumeEntry hold a stamp and the ID of a parallel test.
	pauseEntry
	resumeEntry
	// hitsEntry holds the slots reached since the last one, with infectedBit where that applies.
	hitsEntry
	// placeEntry holds an ID and the slot of that test's function.
	placeEntry
	// locationEntry holds an ID and the file and line of that spec.
	locationEntry
	// mainEntry holds the number of tests in the binary, as TestMain begins.
	mainEntry
	// repeatEntry holds the number of a repeat that begins, and repeatEndEntry its status.
	repeatEntry
	repeatEndEntry
	// stopEntry says that no more tests began, because the engine had asked for that.
	stopEntry
	// failureEntry holds the ID of a test that has failed and is being ended.
	failureEntry
	// tryEntry holds the slot of a try that begins, and tryEndEntry its status. What lies between them is a log of its own.
	tryEntry
	tryEndEntry
	// variablesEntry stands for the values of the package-level variables as the first test begins, if all can be seen.
	variablesEntry
)

// The kinds of test.
const (
	testKind = iota
	subtestKind
	specKind
	exampleKind
	// unrepeatableKind is a fuzz target, or one of two tests with the same name.
	unrepeatableKind
)

// The bits of a status.
const (
	failed = 1 << iota
	skipped
	parallel
)

const infectedBit = 1 << 31

var (
	epoch  = time.Now()
	lastID uint32
	words  []uint32
)

func logBegin(parent, kind uint32, name string) (id uint32) {
	logNewHits()
	if kind != subtestKind {
		rememberState()
		startBudget(nameOf(name))
	}
	write(beginEntry, withText(append(stamp(), parent, kind), name))
	lastID++
	return lastID
}

//go:norace
func startBudget(test guard.Name) {
	guard.Shared.Current = test
	guard.Shared.Begun++
	// The engine asks for steps only of a test that is overdue.
	guard.Shared.Counting = guard.Shared.Watching
}

// endBudget hands over to the budget of all that is no serial test: parallel ones, set-up and tear-down.
//
//go:norace
func endBudget() {
	if guard.Shared.Current != 0 {
		startBudget(0)
	}
}

func logEnd(id, status uint32, state change, failure string) {
	logNewHits()
	entry := append(stamp(), id, status, uint32(state.values), uint32(state.values>>32), uint32(state.pieces), uint32(state.pieces>>32))
	write(endEntry, withText(entry, failure))
}

func logMark(kind, id uint32) {
	logNewHits()
	write(kind, append(stamp(), id))
}

func logPlace(id, slot uint32) { write(placeEntry, append(words[:0], id, slot)) }

func logLocation(id uint32, location string) {
	write(locationEntry, withText(append(words[:0], id), location))
}

func logMain(testCount int) {
	logNewHits()
	write(mainEntry, append(words[:0], uint32(testCount)))
}

func logRepeat(number int, test guard.Name) {
	logAllHits()
	startBudget(test)
	write(repeatEntry, append(words[:0], uint32(number)))
}

func logRepeatEnd(status uint32) {
	logAllHits()
	write(repeatEndEntry, append(words[:0], status))
}

func logTry(slot uint32) {
	logAllHits()
	write(tryEntry, append(words[:0], slot))
	lastID = 0
}

func logTryEnd(hasPassed bool) {
	logAllHits()
	status := uint32(failed)
	if hasPassed {
		status = 0
	}
	write(tryEndEntry, append(words[:0], status))
}

func logVariables(sum uint64) { write(variablesEntry, append(words[:0], uint32(sum), uint32(sum>>32))) }

func logFailure(id uint32) { write(failureEntry, append(words[:0], id)) }

func logStop() { write(stopEntry, words[:0]) }

//go:norace
func stamp() []uint32 {
	clock, steps := uint64(int64(time.Since(epoch))-guard.Shared.FingerprintTime), guard.Shared.Steps
	return append(words[:0], uint32(clock), uint32(clock>>32), uint32(steps), uint32(steps>>32))
}

func withText(words []uint32, text string) []uint32 {
	words = append(words, uint32(len(text)))
	for at := 0; at < len(text); at += 4 {
		var word [4]byte
		copy(word[:], text[at:])
		words = append(words, uint32(word[0])|uint32(word[1])<<8|uint32(word[2])<<16|uint32(word[3])<<24)
	}
	return words
}

// logNewHits moves what the engine wants to know for each test into the log, so that the next test
// starts from nothing. With mutants active that is only their infections, which costs next to nothing.
//
//go:norace
func logNewHits() {
	record := guard.Shared
	if record.Watching != 0 {
		logAllHits()
		return
	}
	hits := words[:0]
	for _, slot := range guard.ActiveSlots {
		if record.Infected[slot] != 0 {
			record.Infected[slot] = 0
			hits = append(hits, slot|infectedBit)
		}
	}
	if len(hits) > 0 {
		write(hitsEntry, hits)
	}
}

//go:norace
func logAllHits() {
	record, hits := guard.Shared, words[:0]
	for _, span := range record.Ranges[:record.RangeCount] {
		for first := span[0]; first < span[1]; first += 8 {
			if *(*uint64)(unsafe.Pointer(&record.Reached[first]))|*(*uint64)(unsafe.Pointer(&record.Infected[first])) == 0 {
				continue
			}
			for slot := first; slot < first+8; slot++ {
				if record.Infected[slot] != 0 {
					record.Infected[slot], record.Reached[slot] = 0, 0
					// A watched guard goes idle at its first infection, to save time.
					if record.Watching != 0 {
						record.Armed[slot] = guard.Watched
					}
					hits = append(hits, slot|infectedBit)
				} else if record.Reached[slot] != 0 {
					record.Reached[slot] = 0
					hits = append(hits, slot)
				}
			}
		}
	}
	write(hitsEntry, hits)
}

// write publishes the length last, so a process that is killed leaves only whole entries. A length
// past the log's end tells the engine that entries were dropped.
//
//go:norace
func write(kind uint32, body []uint32) {
	// The memory serves the next entry.
	words = body
	record := guard.Shared
	start := int(record.LogLength)
	end := start + 2 + len(body)
	if end > len(record.Log) {
		record.LogLength = uint32(len(record.Log)) + 1
		return
	}
	record.Log[start], record.Log[start+1] = kind, uint32(len(body))
	copy(record.Log[start+2:], body)
	record.LogLength = uint32(end)
}
