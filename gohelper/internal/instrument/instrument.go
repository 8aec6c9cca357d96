// Package instrument writes the splices that put probes and guards into a file. No declaration or
// statement changes its line.
package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gomutants/internal/effects"
	"gomutants/internal/evaluation"
	"gomutants/internal/protocol"
	"gomutants/internal/source"
	"gomutants/internal/splice"
	"gomutants/internal/tables"
)

// RuntimeName returns the name under which a package's files import the runtime. It is part of no
// word in them, so names that start with it are free too.
func RuntimeName(pkg *source.Package) string {
	name := "_gm"
	for slices.ContainsFunc(pkg.Files, func(file *source.File) bool { return strings.Contains(file.Text, name) }) {
		name += "x"
	}
	return name
}

// File collects the instrumentation of one file.
type File struct {
	*source.File
	sites   []*source.Site
	runtime string
	effects *effects.Program
	tables  tables.Index
	splices splice.List
	slots   int
	guards  int
	// functions are in order of position, and entries holds the slot of each.
	functions []protocol.Function
	entries   map[*source.Site]int
	// These say which imports the splices need.
	usesHook, usesGinkgo, tracksVariables bool
	// order is worked out when it is first needed.
	order func() *evaluation.Facts
	// claimed holds the operators that a guard has replaced.
	claimed map[token.Pos]bool
	// unmatched remembers the answers of findUnmatched, which each case of a switch asks for.
	unmatched map[*ast.SwitchStmt]string
	// computedKeys remembers those of hasComputedKey.
	computedKeys map[*ast.CompositeLit]bool
	// reporters remembers those of reportersOf.
	reporters map[*source.Site][]*types.Var
}

// Begin takes all the sites of a file and adds its probes.
func Begin(sites []*source.Site, runtimeName string, program *effects.Program, index tables.Index) *File {
	f := &File{
		File: sites[0].File, sites: sites, runtime: runtimeName, effects: program, tables: index,
		entries: map[*source.Site]int{}, claimed: map[token.Pos]bool{}, unmatched: map[*ast.SwitchStmt]string{},
		computedKeys: map[*ast.CompositeLit]bool{}, reporters: map[*source.Site][]*types.Var{},
		order: sync.OnceValue(func() *evaluation.Facts { return evaluation.Study(sites) }),
	}
	for _, site := range sites {
		f.addProbes(site)
	}
	return f
}

// Finish fills in what the engine needs to build the instrumented file.
func (f *File) Finish(result *protocol.File) {
	f.trackVariables()
	f.addImports()
	if f.guards > 0 {
		f.allowGenerics()
	}
	result.Slots, result.Splices, result.Functions = f.slots, f.splices.Splices(), f.functions
}

// Entry returns the slot of the function that must be entered before a site can matter, if any.
func (f *File) Entry(site *source.Site) *int {
	if slot, ok := f.entries[site.Function]; ok {
		return &slot
	}
	return nil
}

func (f *File) newSlot() int {
	f.slots++
	return f.slots - 1
}

// freeName is one that no other guard of the file uses.
func (f *File) freeName() string { return f.runtime + strconv.Itoa(f.slots) }

func mark(slot int) string { return protocol.SlotMark + strconv.Itoa(slot) + protocol.SlotMark }

// call writes a call of a function of the runtime.
func (f *File) call(function string, arguments ...string) string {
	return fmt.Sprintf("%s.%s(%s)", f.runtime, function, strings.Join(arguments, ", "))
}

// atStart puts a statement first in a block.
func (f *File) atStart(block *ast.BlockStmt, statement string) splice.Piece {
	return splice.Insert(f.Offset(block.Lbrace)+1, statement+";")
}
