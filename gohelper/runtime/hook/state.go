//go:build go1.21

package hook

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"gomutants/runtime/guard"
)

// The engine confirms verdicts in bulk, which is sound only for tests and mutants that leave shared state
// as it is by hand. Fingerprints show which do not, and those get runs of their own.

// tracked is one piece of the state that tests share.
type tracked struct {
	look   func(mayReadMaps bool) fingerprint
	latest fingerprint
	// bit stands for it in change.pieces. It is given out at its first change.
	bit uint64
}

// change is what one test did to the state.
type change struct {
	// values stands for the new value of all that changed. It is 0 if that is nothing, and the same in
	// another process that leaves the same state.
	values uint64
	// pieces has a bit for each piece that changed. Past the 64th, pieces share bits.
	pieces uint64
}

// changedPieces counts the pieces that have a bit.
var changedPieces int

// state is nil until the first test begins.
var state []tracked

//go:norace
func isFingerprinting() bool { return guard.Shared.Fingerprinting != 0 && !raceDetector }

// followed holds the chosen tests whose next in the suite is chosen too. That one sees for itself what they leave.
var followed map[string]bool

// noteNeighbours is called before the other tests are taken out of the list.
//
//go:norace
func noteNeighbours() {
	record := guard.Shared
	if !isFingerprinting() || record.LeftOutCount > 0 {
		return
	}
	followed = map[string]bool{}
	for next := 1; next < len(tests); next++ {
		followed[tests[next-1].Name] = isListed(record.Only[:record.OnlyCount], nameOf(tests[next].Name))
	}
}

// needsFingerprints reports whether a test that does not run here may see what a serial one leaves.
func needsFingerprints(name string) bool {
	shuffle := testingFlags.Lookup("test.shuffle")
	return !followed[name] || shuffle == nil || shuffle.Value.String() != "off"
}

// rememberState takes the fingerprints that later ones are compared with.
func rememberState() {
	if state != nil || !isFingerprinting() {
		return
	}
	defer pauseClocks()()
	looks := []func(bool) fingerprint{lookAtEnvironment(), lookAtTemporaryFiles, lookAtWorkingDirectory()}
	firstVariable := len(looks)
	for _, tracker := range guard.Trackers {
		for _, pointer := range tracker.VariablesForGoMutants() {
			looks = append(looks, lookAtVariable(pointer))
		}
	}
	mayReadMaps := isAlone()
	variables, isComplete := uint64(0), true
	for i, look := range looks {
		// What is too large from the start is a table, and would cost the most.
		now := look(mayReadMaps)
		if !now.isUnreadable {
			state = append(state, tracked{look: look, latest: now})
		}
		if i >= firstVariable {
			variables = mix(mix(variables, now.shape), now.entries)
			isComplete = isComplete && !now.isUnreadable && !now.isPartial
		}
	}
	if isComplete {
		logVariables(variables)
	}
}

// stateAfterTest tells what the test that has just ended has changed.
func stateAfterTest() (changed change) {
	if raceDetector {
		// It cannot look, so it assumes a change like no other.
		return change{uint64(time.Now().UnixNano()), ^uint64(0)}
	}
	if !isFingerprinting() {
		return changed
	}
	defer pauseClocks()()
	mayReadMaps := isAlone()
	for i := range state {
		piece := &state[i]
		if piece.latest.isUnreadable {
			continue
		}
		now := piece.look(mayReadMaps)
		if !now.matches(piece.latest) {
			if piece.bit == 0 {
				piece.bit = 1 << (changedPieces % 64)
				changedPieces++
			}
			changed.values = mix(mix(mix(changed.values, uint64(i)), now.shape), now.entries) | 1
			changed.pieces |= piece.bit
		}
		piece.latest = now
	}
	return changed
}

// pauseClocks keeps the time of a fingerprint, and the loops that other goroutines turn meanwhile, from
// counting for any test.
func pauseClocks() (resume func()) {
	since, counting := time.Now(), guard.Shared.Watching
	guard.Shared.Counting = 0
	return func() {
		guard.Shared.FingerprintTime += int64(time.Since(since))
		guard.Shared.Counting = counting
	}
}

// isAlone reports whether only main and the test's own goroutine are alive. Reading a map that
// another goroutine writes would crash the process.
func isAlone() bool {
	// The last test's goroutine is often about to return, which takes longer on a busy machine.
	for turn := 0; turn < 8 && hasCompany(); turn++ {
		runtime.Gosched()
	}
	for turn := 0; turn < 20 && wasAlone && hasCompany(); turn++ {
		time.Sleep(100 * time.Microsecond)
	}
	wasAlone = !hasCompany()
	return wasAlone
}

var wasAlone = true

// hasCompany leaves out the paused tests, which cannot go on before they have the mutex.
func hasCompany() bool { return runtime.NumGoroutine() > 2+paused }

// lookAtEnvironment sees what has changed since the start, where each process has variables of its own.
func lookAtEnvironment() func(bool) fingerprint {
	sum := func() (sum uint64) {
		for _, entry := range os.Environ() {
			sum += hashBytes(entry)
		}
		return sum
	}
	atStart := sum()
	return func(bool) fingerprint { return fingerprint{shape: sum() - atStart} }
}

// lookAtWorkingDirectory sees which files are there, and not what they hold.
func lookAtWorkingDirectory() func(bool) fingerprint {
	working := directory{path: "."}
	return func(bool) (sum fingerprint) {
		for _, name := range working.list() {
			sum.shape += hashBytes(name)
		}
		return sum
	}
}

// directory is listed again only if it may have changed.
type directory struct {
	path     string
	names    []string
	listed   fs.FileInfo
	listedAt time.Time
}

func (d *directory) list() []string {
	// File times come from a coarse clock, so a listing just after a change may miss the next one.
	const tick = 20 * time.Millisecond
	now, err := os.Stat(d.path)
	if err == nil && os.SameFile(now, d.listed) && now.ModTime().Add(tick).Before(d.listedAt) {
		return d.names
	}
	d.names, d.listed, d.listedAt = nil, now, time.Now()
	if opened, err := os.Open(d.path); err == nil {
		d.names, _ = opened.Readdirnames(0)
		opened.Close()
	}
	return d.names
}

// temporary is the temporary directory as the process began, and alreadyThere holds the names in it then.
// Those may be any number, and belong to other programs.
var temporary, alreadyThere = func() (found directory, names map[string]bool) {
	if !isFingerprinting() {
		return found, nil
	}
	found, names = directory{path: os.TempDir()}, map[string]bool{}
	for _, name := range found.list() {
		names[name] = true
	}
	return found, names
}()

func lookAtTemporaryFiles(bool) (sum fingerprint) {
	visits := 0
	visit := func(path string, entry fs.DirEntry, err error) error {
		if visits++; visits > walkLimit {
			sum.isUnreadable = true
			return filepath.SkipAll
		}
		if err != nil {
			return nil
		}
		// The digits in a temporary name are chosen at random.
		sum.shape += hashBytes(strings.Map(withoutDigit, path[len(temporary.path):]))
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			sum.shape += mix(1, uint64(info.Size()))
			sum.local += uint64(info.ModTime().UnixNano())
		}
		return nil
	}
	for _, name := range temporary.list() {
		if !alreadyThere[name] {
			filepath.WalkDir(temporary.path+string(filepath.Separator)+name, visit)
		}
	}
	return sum
}

func withoutDigit(character rune) rune {
	if '0' <= character && character <= '9' {
		return -1
	}
	return character
}
