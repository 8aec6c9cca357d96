// This code is added to package os through -overlay, where the kernel cannot keep a mutant's
// changes from lasting. rust/isolation/guards.rs makes each function that changes a file ask here first.
//
// The engine and the processes of one test share a file of entries, each a letter, a text and a NUL.
// rust/isolation/journal.rs holds the engine's view of them.

package os

import (
	"internal/filepathlite"
	"internal/stringslite"
	"sync"
	"syscall"
)

// Rules, which the engine writes.
const (
	goMutantsTree     = 'T' // Anything may change at or below this path.
	goMutantsExact    = 'E' // This path may change.
	goMutantsAdjust   = 'A' // This path's mode, owner and times may change.
	goMutantsParent   = 'P' // New entries may be made in this directory.
	goMutantsLearning = 'L' // No mutant is active, so all is permitted and noted.
	goMutantsClaims   = 'C' // This directory holds the claims on ports.
)

// Notes, which processes append.
const (
	goMutantsCreated  = 'c'
	goMutantsChanged  = 'e'
	goMutantsAdjusted = 'a'
	goMutantsRefused  = 'r'
	goMutantsClashed  = 'p'
	goMutantsGuarded  = 'g'
)

// What a function does to a path.
const (
	goMutantsFollows = 1 << iota // It acts on what a link leads to.
	goMutantsCreates             // It makes the path if there is none.
	goMutantsAlters              // It changes what is there.
	goMutantsAdjusts             // It changes only the mode, owner or times.
	goMutantsIfEmpty             // It fails on a directory that has entries.
)

const goMutantsVariable = "GO_MUTANTS_JOURNAL"

// goMutantsJournal is read before any test can clear the environment.
var goMutantsJournal, _ = syscall.Getenv(goMutantsVariable)

// A test command can build without the overlay, and only the lack of this note shows that.
func init() {
	if goMutantsJournal != "" && goMutantsRules()[goMutantsLearning] != nil {
		goMutantsNote(goMutantsGuarded, "")
	}
}

var goMutantsOnce struct {
	sync.Once
	rules map[byte][]string
}

func goMutantsRules() map[byte][]string {
	goMutantsOnce.Do(func() { goMutantsOnce.rules = goMutantsEntries() })
	return goMutantsOnce.rules
}

func goMutantsEntries() map[byte][]string {
	entries := map[byte][]string{}
	file, err := openFileNolog(goMutantsJournal, O_RDONLY, 0)
	if err != nil {
		return entries
	}
	defer file.Close()
	var all []byte
	for block := make([]byte, 4096); err == nil; {
		var length int
		length, err = file.Read(block)
		all = append(all, block[:length]...)
	}
	for entry, rest, _ := stringslite.Cut(string(all), "\x00"); entry != ""; entry, rest, _ = stringslite.Cut(rest, "\x00") {
		entries[entry[0]] = append(entries[entry[0]], entry[1:])
	}
	return entries
}

func goMutantsNote(kind byte, text string) {
	if file, err := openFileNolog(goMutantsJournal, O_WRONLY|O_APPEND, 0); err == nil {
		file.WriteString(string(rune(kind)) + text + "\x00")
		file.Close()
	}
}

func goMutantsIsAmong(path string, paths []string) bool {
	for _, one := range paths {
		if one == path {
			return true
		}
	}
	return false
}

func goMutantsIsBelow(path string, tops []string) bool {
	for _, top := range tops {
		if rest, ok := stringslite.CutPrefix(path, top); ok && (rest == "" || IsPathSeparator(rest[0])) {
			return true
		}
	}
	return false
}

// goMutantsResolve gives the absolute path with no links in it, apart from one at its end that is
// not to be followed. It takes one name at a time, since `..` after a link leaves the link's target.
func goMutantsResolve(name string, follows bool) string {
	const mostLinks = 40
	real, err := syscall.Getwd()
	if err != nil {
		real = string(PathSeparator)
	}
	for links := 0; name != ""; {
		if volume := filepathlite.VolumeName(name); volume != "" || IsPathSeparator(name[0]) {
			if volume == "" {
				volume = filepathlite.VolumeName(real)
			} else {
				name = name[len(volume):]
			}
			real = volume + string(PathSeparator)
		}
		for name != "" && IsPathSeparator(name[0]) {
			name = name[1:]
		}
		end := 0
		for end < len(name) && !IsPathSeparator(name[end]) {
			end++
		}
		next, rest := filepathlite.Clean(real+string(PathSeparator)+name[:end]), name[end:]
		if IsPathSeparator(real[len(real)-1]) {
			next = filepathlite.Clean(real + name[:end])
		}
		if target, err := readlink(next); err == nil && (follows || rest != "") && links < mostLinks {
			name, links = target+rest, links+1
			continue
		}
		for rest != "" && IsPathSeparator(rest[0]) {
			rest = rest[1:]
		}
		real, name = next, rest
	}
	return real
}

// goMutantsCheck returns an error if a mutant is about to make a change that the tests never make.
func goMutantsCheck(name string, effect int) error {
	if goMutantsJournal == "" || name == "" || effect&(goMutantsCreates|goMutantsAlters) == 0 {
		return nil
	}
	path, rules := goMutantsResolve(name, effect&goMutantsFollows != 0), goMutantsRules()
	if goMutantsIsBelow(path, rules[goMutantsTree]) || goMutantsIsAmong(path, rules[goMutantsExact]) {
		return nil
	}
	// A name such as /dev/stderr can lead to a pipe that has no path.
	if found, err := statNolog(name); err == nil && effect&goMutantsFollows != 0 && !found.IsDir() && !found.Mode().IsRegular() {
		return nil
	}
	parent, note := filepathlite.Dir(path), byte(goMutantsChanged)
	if found, err := lstatNolog(path); err == nil {
		if found.IsDir() && effect&goMutantsIfEmpty != 0 && goMutantsHasEntries(path) {
			return nil
		}
		// That a test sets a path's mode must not let its mutants remove the path.
		if effect&goMutantsAdjusts != 0 || found.IsDir() && effect&goMutantsFollows != 0 {
			note = goMutantsAdjusted
		}
		if effect&goMutantsAlters == 0 || note == goMutantsAdjusted && goMutantsIsAmong(path, rules[goMutantsAdjust]) {
			return nil
		}
	} else if above, err := statNolog(parent); err != nil || !above.IsDir() || effect&goMutantsCreates == 0 {
		// The call is about to fail, as it does by hand.
		return nil
	} else {
		note = goMutantsCreated
	}
	// Another process of the test may have made it, so the notes are read afresh.
	if goMutantsIsBelow(path, goMutantsEntries()[goMutantsCreated]) {
		return nil
	}
	if rules[goMutantsLearning] != nil || note == goMutantsCreated && goMutantsIsAmong(parent, rules[goMutantsParent]) {
		goMutantsNote(note, path)
		return nil
	}
	goMutantsNote(goMutantsRefused, path)
	return &PathError{Op: "write", Path: name, Err: ErrPermission}
}

func goMutantsHasEntries(directory string) bool {
	file, err := openFileNolog(directory, O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	names, _ := file.Readdirnames(1)
	return len(names) > 0
}

// goMutantsCheckAll is for making a directory and all that are missing above it.
func goMutantsCheckAll(name string) error {
	if parent := filepathlite.Dir(name); parent != name {
		if err := goMutantsCheckAll(parent); err != nil {
			return err
		}
	}
	return goMutantsCheck(name, goMutantsCreates)
}

func goMutantsEffectOfOpen(flag int) int {
	effect := goMutantsFollows
	if flag&O_CREATE != 0 {
		effect |= goMutantsCreates
	}
	if flag&(O_WRONLY|O_RDWR|O_TRUNC) != 0 && flag&(O_CREATE|O_EXCL) != O_CREATE|O_EXCL {
		effect |= goMutantsAlters
	}
	return effect
}

// goMutantsPassOn lets a program that a test built find the journal, even if the test gives it an
// environment of its own.
func goMutantsPassOn(program string, attr *ProcAttr) *ProcAttr {
	if goMutantsJournal == "" || attr == nil || attr.Env == nil {
		return attr
	}
	if !filepathlite.IsAbs(program) && attr.Dir != "" {
		program = attr.Dir + string(PathSeparator) + program
	}
	entry := goMutantsVariable + "=" + goMutantsJournal
	if goMutantsIsAmong(entry, attr.Env) || !goMutantsIsBelow(goMutantsResolve(program, true), goMutantsRules()[goMutantsTree]) {
		return attr
	}
	changed := *attr
	changed.Env = append([]string{entry}, attr.Env...)
	return &changed
}

// GoMutantsMayUsePort is for package net. rust/isolation/ports.rs describes the claims.
func GoMutantsMayUsePort(port string, binds bool) bool {
	if goMutantsJournal == "" || goMutantsRules()[goMutantsClaims] == nil {
		return true
	}
	claim := goMutantsRules()[goMutantsClaims][0] + string(PathSeparator) + port
	if binds && Link(goMutantsJournal, claim) == nil {
		return true
	}
	owner, err := statNolog(claim)
	if own, _ := statNolog(goMutantsJournal); err == nil && SameFile(owner, own) {
		return true
	}
	if err != nil {
		// Either the owner has just ended, or no link can be made here.
		if !binds || !IsExist(Link(goMutantsJournal, claim)) {
			return true
		}
	}
	goMutantsNote(goMutantsClashed, port)
	return false
}
