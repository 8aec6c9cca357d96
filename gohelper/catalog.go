package gomutants

import "slices"

// Catalog is what Prepare found.
type Catalog struct {
	// WorkspaceDigest is a SHA-256 over the paths and contents of the snapshot's files, .git aside.
	WorkspaceDigest string `json:"workspace_digest"`
	// Digest is a SHA-256 over the mutants.
	Digest string `json:"digest"`
	// ModulePath is empty for a go.work that has no module beside it.
	ModulePath string `json:"module_path"`
	// GoVersion is that module's go line.
	GoVersion string `json:"go_version"`
	// Toolchain is such as "go1.24.3".
	Toolchain string `json:"toolchain"`
	Profile   string `json:"profile"`
	// Mutants are in order of path, then position.
	Mutants []Mutant `json:"mutants"`
	// Rejections has an entry for each mutant that is not accepted.
	Rejections []Rejection `json:"rejections"`
	Skips      []Skip      `json:"skips"`
	// TestPackages holds the import paths of the packages that have a test binary.
	TestPackages []string  `json:"test_packages"`
	Warnings     []Warning `json:"warnings"`
}

// Mutant is one small edit. Replacing its span and its Fixups gives exactly the program that is judged.
type Mutant struct {
	// Index is its place in Catalog.Mutants.
	Index int `json:"index"`
	// ID is the same as on the command line, and survives edits to other statements.
	ID        string `json:"id"`
	DisplayID string `json:"display_id"`
	Path      string `json:"path"`
	// Package is an import path.
	Package string `json:"package"`
	// Declaration names the top-level declaration around it.
	Declaration string `json:"declaration"`
	// Line and Column are physical and 1-based, and Column counts bytes.
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	StartByte int    `json:"start_byte"`
	EndByte   int    `json:"end_byte"`
	Family    string `json:"family"`
	Rule      string `json:"rule"`
	// RuleVersion is always 1: a rule that would make another edit gets another name.
	RuleVersion int `json:"rule_version"`
	// SourceDigest is the SHA-256 of its file.
	SourceDigest string `json:"source_digest"`
	Original     string `json:"original"`
	Replacement  string `json:"replacement"`
	// Fixups are further edits in the same file that keep it compiling.
	Fixups []Edit `json:"fixups"`
	// SameAs is the ID of an earlier mutant that behaves as this one does on every input, or empty.
	SameAs string `json:"same_as"`
	// Accepted is set if it compiles.
	Accepted bool `json:"accepted"`
}

// Edit replaces a span of bytes.
type Edit struct {
	StartByte   int    `json:"start_byte"`
	EndByte     int    `json:"end_byte"`
	Replacement string `json:"replacement"`
}

// Rejection is a mutant that the compiler refused, with its words.
type Rejection struct {
	ID         string `json:"id"`
	DisplayID  string `json:"display_id"`
	Path       string `json:"path"`
	Line       int    `json:"line"`
	Column     int    `json:"column"`
	Rule       string `json:"rule"`
	Diagnostic string `json:"diagnostic"`
}

// Skip is a candidate that is not offered.
type Skip struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// Rule is empty where the skip covers a whole file or module.
	Rule        string `json:"rule"`
	Reason      string `json:"reason"`
	Explanation string `json:"explanation"`
}

// Warning is something to know about a session that works.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

func (c Catalog) clone() Catalog {
	c.Mutants, c.Rejections, c.Skips = slices.Clone(c.Mutants), slices.Clone(c.Rejections), slices.Clone(c.Skips)
	c.TestPackages, c.Warnings = slices.Clone(c.TestPackages), slices.Clone(c.Warnings)
	for i := range c.Mutants {
		c.Mutants[i].Fixups = slices.Clone(c.Mutants[i].Fixups)
	}
	return c
}
