// Package sourcetest type-checks a text for tests, without the go command.
package sourcetest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"gomutants/internal/source"
)

// Imports holds the text of each package that may be imported, by its path.
type Imports map[string]string

// File returns the only file of a package.
func File(t *testing.T, text string, imports Imports) *source.File {
	t.Helper()
	file, err := imports.check("m", text)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// Import implements types.Importer.
func (i Imports) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	file, err := i.check(path, i[path])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file.Package.Types, nil
}

func (i Imports) check(path, text string) (*source.File, error) {
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, "m.go", text, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	pkg := &source.Package{ImportPath: path, Info: source.NewInfo()}
	file := &source.File{Package: pkg, Syntax: syntax, Tokens: positions.File(syntax.Pos()), Text: text}
	pkg.Files = []*source.File{file}
	pkg.Types, err = (&types.Config{Importer: i}).Check(path, positions, []*ast.File{syntax}, pkg.Info)
	return file, err
}
