// Package protocol defines the JSON that passes between the engine and the helper.
//
// `helper analyse FILE` reads one Request on standard input. It writes one Result per line to FILE,
// one for each package whose Source is set. `helper mutators FILE` writes the name of each
// custom mutator. Standard output is left to whatever those print.
package protocol

// Schema is the version of these types. The helper refuses a request with another one.
const Schema = 1

// SlotMark stands on both sides of a file-local slot number in the text of a Splice. The engine
// replaces the three with the slot's place in the record. Go source cannot hold this byte.
const SlotMark = "\x00"

// Request says what to analyse.
type Request struct {
	Schema int    `json:"schema"`
	GOARCH string `json:"goarch"`
	// Rules are the enabled rules. Where two make the same edit, the earlier one keeps it.
	Rules []string `json:"rules"`
	// Mutators are the enabled custom mutators, where "custom" stands for all. Other names are harmless.
	Mutators []string `json:"mutators"`
	// Groups gives the built-in rules for each name that an ignore comment may use.
	Groups map[string][]string `json:"groups"`
	// SkipNoise skips edits of logging and of capacity hints, and those that are provably equivalent.
	SkipNoise bool `json:"skip_noise"`
	// SkipCalls names the functions whose calls are not mutated.
	SkipCalls []string `json:"skip_calls"`
	// ExplainLine asks why that line of each mutated file gave no rule a candidate. The answers come as skips.
	ExplainLine int `json:"explain_line"`
	// Constants asks for mutants in constant declarations and array lengths, which are otherwise skips.
	Constants bool `json:"constants"`
	// AsGremlins asks for a mutant wherever gremlins has one: equal edits stay apart, and constants
	// are not skipped.
	AsGremlins bool `json:"as_gremlins"`
	// Instrument asks for splices, functions and test files. A listing needs none of them.
	Instrument bool `json:"instrument"`
	// Packages come after everything that their non-test files import.
	Packages []Package `json:"packages"`
}

// Package is either source to type-check or export data to import.
type Package struct {
	ImportPath string `json:"import_path"`
	// Export is the compiler's export data, for a package without Source.
	Export string  `json:"export,omitempty"`
	Source *Source `json:"source,omitempty"`
}

// Source holds absolute file names.
type Source struct {
	// GoVersion is the module's language version, such as "go1.16".
	GoVersion string `json:"go_version"`
	// Runtime is the import path of the guard runtime; the test hook is at Runtime + "/hook". It is
	// empty for a dependency that is only type-checked, whose Result has no files.
	Runtime string `json:"runtime"`
	// Files includes those that import "C", as the user wrote them.
	Files      []SourceFile `json:"files"`
	TestFiles  []SourceFile `json:"test_files"`
	XTestFiles []SourceFile `json:"xtest_files"`
	// CgoTypes is the _cgo_gotypes.go that cgo generated for the package.
	CgoTypes string `json:"cgo_types,omitempty"`
	// ImportMap gives the import path for each import that is spelled otherwise in the source.
	ImportMap map[string]string `json:"import_map,omitempty"`
}

// SourceFile is a file and what may be done to it.
type SourceFile struct {
	Path string `json:"path"`
	// Mutate asks for mutants and skips. Other files get probes only.
	Mutate bool `json:"mutate"`
	// Verbatim forbids splices, because a program embeds the file to use its text.
	Verbatim bool `json:"verbatim"`
}

// Result is what was found in one package.
type Result struct {
	ImportPath string `json:"import_path"`
	// Errors are syntax and type errors in non-test files, as "file:line:col: message".
	Errors []string `json:"errors,omitempty"`
	Files  []File   `json:"files,omitempty"`
}

// File is what was found in one file. Offsets are bytes of the file as stored, and lines and
// columns are physical and 1-based, whatever line directives say.
type File struct {
	Path     string    `json:"path"`
	Mutants  []Mutant  `json:"mutants,omitempty"`
	Skips    []Skip    `json:"skips,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
	// Slots is the number of slots that the file uses, numbered from 0.
	Slots int `json:"slots"`
	// Splices are in the order in which they apply, and never overlap. The file compiles with the
	// unconditional ones and those of any subset of its guards.
	Splices   []Splice   `json:"splices,omitempty"`
	Functions []Function `json:"functions,omitempty"`
	// Outline is the text that matters even to a run that enters none of the Functions.
	Outline []Span `json:"outline,omitempty"`
	// Effects is what the initialisers of its package-level variables may do.
	Effects Effect `json:"effects,omitempty"`
}

// Span is a start and an end.
type Span = [2]int

// Edit replaces the bytes from Start up to End.
type Edit struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

// Covers reports whether the edit replaces the byte at an offset.
func (e Edit) Covers(offset int) bool { return e.Start <= offset && offset < e.End }

// Splice is an edit that instruments a file.
type Splice struct {
	Edit
	// Guard is the guard that the splice is part of, or nil if it always applies.
	Guard *int `json:"guard,omitempty"`
}

// Mutant is one edit that a person could make by hand.
type Mutant struct {
	Edit
	Rule   string `json:"rule"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// Fixups keep the plain edit compiling where it orphans a variable, an import or a label.
	Fixups []Edit `json:"fixups,omitempty"`
	// Declaration names the enclosing top-level declaration: "Parse", "(*Version).String", "limit".
	Declaration string `json:"declaration"`
	// Identity tells the mutant from every other one of its rule in the file. The engine hashes it.
	Identity string `json:"identity"`
	// Sameness completes "In the tests that reach this, ..." for a mutant that was never infected:
	// "`n` never equalled `limit`".
	Sameness string `json:"sameness,omitempty"`
	// Twins is a number that the mutants of a file share if they behave alike on every input. It is 0 for one
	// that has no twin.
	Twins int `json:"twins,omitempty"`
	// Guard is nil for a mutant that needs a build of its own.
	Guard *Guard `json:"guard,omitempty"`
	// Function is the slot of the innermost enclosing function, if its entry is recorded and the
	// edit can matter only once it is entered.
	Function *int `json:"function,omitempty"`
	// Table names the variable whose data the edit changes, if only functions that list it can tell.
	Table string `json:"table,omitempty"`
}

// Guard says how to switch one mutant on. Index numbers the file's guards, and marks their Splices.
type Guard struct {
	Index int `json:"index"`
	Slot  int `json:"slot"`
}

// Skip is a candidate that is not offered.
type Skip struct {
	// Rule is empty when the skip covers a whole file.
	Rule        string `json:"rule,omitempty"`
	Line        int    `json:"line"`
	Column      int    `json:"column"`
	Reason      string `json:"reason"`
	Explanation string `json:"explanation"`
}

// Problem is something that the user must put right, and where.
type Problem struct {
	Kind  ProblemKind `json:"kind"`
	Start int         `json:"start"`
	End   int         `json:"end"`
	Line  int         `json:"line"`
	Cause string      `json:"cause"`
	Fix   string      `json:"fix"`
	// Unknown is a name that may be misspelt.
	Unknown string `json:"unknown,omitempty"`
	// Output is the stack of a panic.
	Output string `json:"output,omitempty"`
}

// ProblemKind says what is at fault.
type ProblemKind string

const (
	// Comment is an ignore comment of ours.
	Comment ProblemKind = "comment"
	// ForeignComment is one that was written for another tool.
	ForeignComment ProblemKind = "foreign-comment"
	// Mutator is a custom mutator. Its file is then the only one in the answer.
	Mutator ProblemKind = "mutator"
)

// Function is a function declaration or literal whose entry is recorded, or a branch that counts as one.
type Function struct {
	Slot int `json:"slot"`
	// Declaration names the enclosing top-level declaration, as for a Mutant.
	Declaration string `json:"declaration"`
	Line        int    `json:"line"`
	EndLine     int    `json:"end_line"`
	Start       int    `json:"-"`
	// Text is the enclosing top-level declaration, and then what gives its names their meaning.
	Text []Span `json:"text"`
	// Effects is what the function's own body may do, as a sum of the Effect bits.
	Effects Effect `json:"effects,omitempty"`
	// Tables is set for an outermost function, to those of its package that it mentions.
	Tables []string `json:"tables,omitempty"`
}

// Effect is a way in which a function is tied to more than its arguments.
type Effect int

const (
	// Varies means that two runs may differ: clocks, randomness, map order, scheduling.
	Varies Effect = 1 << iota
	// ReadsWorld means that it may depend on the environment, files or another module's variables.
	ReadsWorld
	// WritesWorld means that it may change those.
	WritesWorld
	// External means that it may use something that outlives the process or that processes share.
	External
	// Spawns means that it may start a goroutine.
	Spawns
	// Locates means that it may look at line numbers, which any edit can move.
	Locates
	// NamesSource means that it spells the name of a Go file, as code that opens one would.
	NamesSource
	// Starts means that it may start a program.
	Starts
	// CountsAllocations means that it may measure what other code allocates, which a guard can change.
	CountsAllocations
)
