//go:build go1.21

package hook

import (
	"time"
	"unsafe"

	"gomutants/runtime/guard"
)

// An entry in the log is its kind, the number of words that follow, and those words.
// rust/record/log.rs reads them.
const (
	// beginEntry holds the test's index, the clock, the step count, and the name's length and bytes.
	beginEntry = iota + 1
	// endEntry holds the test's index, the clock, the step count and its status.
	endEntry
	// hitsEntry holds the slots reached since the last one, with infectedBit where that applies.
	hitsEntry
	// stateEntry holds the number of stray goroutines, the microseconds that it took, then a slot and
	// a two-word fingerprint for each variable that changed since the last one. With any stray, only
	// the environment was fingerprinted, whose slot is guard.Slots.
	stateEntry
	// skipEntry holds the length and bytes of the name of a subtest that skipped itself.
	skipEntry
)

// The bits of a status.
const (
	failed = 1 << iota
	skipped
	parallel
)

const infectedBit = 1 << 31

var (
	epoch = time.Now()
	// open counts the tests that began and did not end. All but one are waiting in t.Parallel.
	open int
	// stateIsCurrent is set while nothing has run since the last stateEntry.
	stateIsCurrent bool
	words          []uint32
)

//go:norace
func logBegin(index uint32, name string) {
	observe(open + 1)
	open++
	stateIsCurrent = false
	guard.Shared.Started = index + 1
	words = withText(stamp(index), name)
	write(beginEntry)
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

//go:norace
func logEnd(index, status uint32) {
	words = append(stamp(index), status)
	write(endEntry)
	stateIsCurrent = false
	if status&parallel == 0 || open == 1 {
		observe(open)
	} else {
		// Other parallel tests are running, so nothing holds still for a fingerprint.
		logHits()
	}
	open--
}

//go:norace
func stamp(index uint32) []uint32 {
	return wide(wide(append(words[:0], index), uint64(time.Since(epoch))), guard.Shared.Steps)
}

func wide(words []uint32, value uint64) []uint32 {
	return append(words, uint32(value), uint32(value>>32))
}

//go:norace
func observe(testGoroutines int) {
	if hit := logHits(); guard.Shared.Observing != 0 && (hit || !stateIsCurrent) {
		logState(testGoroutines)
		stateIsCurrent = true
	}
}

// logHits moves what guards recorded into the log, so that the next test starts from nothing.
//
//go:norace
func logHits() (found bool) {
	record := guard.Shared
	if record.Observing != 0 {
		for _, writer := range record.Writers[:record.WriterCount] {
			if record.Reached[writer[0]] != 0 {
				suspects[writer[1]] = true
			}
		}
	}
	words = words[:0]
	for _, span := range record.Ranges[:record.RangeCount] {
		for first := span[0]; first < span[1]; first += 8 {
			if *(*uint64)(unsafe.Pointer(&record.Reached[first]))|*(*uint64)(unsafe.Pointer(&record.Infected[first])) == 0 {
				continue
			}
			for slot := first; slot < first+8; slot++ {
				if record.Infected[slot] != 0 {
					record.Infected[slot], record.Reached[slot] = 0, 0
					if record.Armed[slot] == guard.Idle {
						record.Armed[slot] = guard.Watched
					}
					words = append(words, slot|infectedBit)
				} else if record.Reached[slot] != 0 {
					record.Reached[slot] = 0
					words = append(words, slot)
				}
			}
		}
	}
	write(hitsEntry)
	return len(words) > 0
}

// write publishes the length last, so a process that is killed leaves only whole entries. A length
// past the log's end tells the engine that entries were dropped.
//
//go:norace
func write(kind uint32) {
	record := guard.Shared
	start := int(record.LogLength)
	end := start + 2 + len(words)
	if end > len(record.Log) {
		record.LogLength = uint32(len(record.Log)) + 1
		return
	}
	record.Log[start], record.Log[start+1] = kind, uint32(len(words))
	copy(record.Log[start+2:], words)
	record.LogLength = uint32(end)
}
