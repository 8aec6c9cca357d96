// Package source holds type-checked code and answers questions about it. It knows nothing of
// mutants.
package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"gomutants/internal/protocol"
)

// Package is a package that was type-checked from source.
type Package struct {
	ImportPath string
	// Runtime is the import path of the guard runtime, or empty for a dependency.
	Runtime string
	Types   *types.Package
	// Info covers the test files too, as far as they are free of errors.
	Info  *types.Info
	Sizes types.Sizes
	// Files are the ordinary files, then any internal and external test files that could be parsed.
	Files  []*File
	Errors []string
	// answers holds a func() T for each function that PerPackage has wrapped.
	answers sync.Map
}

// NewInfo asks the type checker for all that this package reads.
func NewInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Implicits:    map[ast.Node]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}

// PerPackage returns a function that gives work's answer, and works it out once for each package.
func PerPackage[T any](work func(*Package) T) func(*Package) T {
	return func(pkg *Package) T {
		answer, _ := pkg.answers.LoadOrStore(&work, sync.OnceValue(func() T { return work(pkg) }))
		return answer.(func() T)()
	}
}

// Role says which build a file is part of.
type Role int

// The roles of files.
const (
	Ordinary Role = iota
	InternalTest
	ExternalTest
)

// File is a parsed file and its text as stored.
type File struct {
	protocol.SourceFile
	Package *Package
	Role    Role
	Syntax  *ast.File
	Tokens  *token.File
	Text    string
}

// Offset converts a position in the file to bytes from its start.
func (f *File) Offset(pos token.Pos) int { return int(pos) - f.Tokens.Base() }

// Position ignores line directives.
func (f *File) Position(offset int) token.Position {
	return f.Tokens.PositionFor(f.Tokens.Pos(offset), false)
}

// TextOf returns a node as it is written.
func (f *File) TextOf(node ast.Node) string {
	return f.Text[f.Offset(node.Pos()):f.Offset(node.End())]
}

// Replace returns the edit that puts text in a node's place.
func (f *File) Replace(node ast.Node, text string) protocol.Edit {
	return f.ReplaceRange(node.Pos(), node.End(), text)
}

// ReplaceToken returns the edit that puts text in the place of an operator or a delimiter.
func (f *File) ReplaceToken(pos token.Pos, old token.Token, text string) protocol.Edit {
	return f.ReplaceRange(pos, pos+token.Pos(len(old.String())), text)
}

// ReplaceRange returns the edit that puts text between two positions.
func (f *File) ReplaceRange(start, end token.Pos, text string) protocol.Edit {
	return protocol.Edit{Start: f.Offset(start), End: f.Offset(end), Text: text}
}

// Quote returns a node's Excerpt in backquotes.
func (f *File) Quote(node ast.Node) string { return "`" + f.Excerpt(node) + "`" }

// Excerpt returns a node on one line and short enough for a sentence.
func (f *File) Excerpt(node ast.Node) string {
	const limit = 48
	text, rest := f.TextOf(node), ""
	if len(text) > limit {
		text, rest = strings.ToValidUTF8(text[:limit], ""), "..."
	}
	return strings.Join(strings.Fields(text), " ") + rest
}

// TypeString writes a type as a message about this file would.
func (f *File) TypeString(t types.Type) string {
	return types.TypeString(t, func(other *types.Package) string {
		if other == f.Package.Types {
			return ""
		}
		return other.Name()
	})
}

// IsGenerated also takes the wordings of generators that are older than the standard one.
func (f *File) IsGenerated() bool {
	for _, group := range f.Syntax.Comments {
		for _, comment := range group.List {
			if comment.Pos() < f.Syntax.Package && strings.Contains(comment.Text, "DO NOT EDIT") && strings.Contains(strings.ToLower(comment.Text), "generated") {
				return true
			}
		}
	}
	return false
}

// UsesCgo reports whether the file imports "C".
func (f *File) UsesCgo() bool {
	return slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` })
}

// AddedLines returns how many more line breaks an edit adds to a text than it removes.
func AddedLines(text string, edit protocol.Edit) int {
	return strings.Count(edit.Text, "\n") - strings.Count(text[edit.Start:edit.End], "\n")
}
