package load

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"slices"
	"strings"

	"gomutants/internal/parallel"
	"gomutants/internal/source"
)

// parseAll drops the files that cannot be parsed, and reports those that are not tests.
func parseAll(positions *token.FileSet, units []*unit) {
	var files []*source.File
	for _, u := range units {
		files = append(files, u.Files...)
		if u.cgoTypes != nil {
			files = append(files, u.cgoTypes)
		}
	}
	failures := make([]error, len(files))
	parallel.Each(files, func(index int, file *source.File) { failures[index] = parse(positions, file) })
	for index, file := range files {
		if failures[index] != nil && file.Role == source.Ordinary {
			file.Package.Errors = append(file.Package.Errors, messages(failures[index])...)
		}
	}
	for _, u := range units {
		u.Files = slices.DeleteFunc(u.Files, func(file *source.File) bool { return file.Syntax == nil })
	}
}

func parse(positions *token.FileSet, file *source.File) error {
	text, err := os.ReadFile(file.Path)
	if err != nil {
		return err
	}
	syntax, err := parser.ParseFile(positions, file.Path, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	file.Syntax, file.Tokens, file.Text = syntax, positions.File(syntax.FileStart), string(text)
	if strings.Contains(file.Text, "\r") {
		restoreCarriageReturns(file)
	}
	if !file.Mutate || file.IsGenerated() {
		condenseTables(syntax)
	}
	return nil
}

// restoreCarriageReturns undoes the scanner's cleaning of raw strings. A custom mutator's edit
// is worked out from the tree, whose literals must therefore be as the file has them.
func restoreCarriageReturns(file *source.File) {
	for node := range ast.Preorder(file.Syntax) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Value[0] == '`' {
			rest := file.Text[file.Offset(literal.Pos()):]
			literal.Value = rest[:strings.IndexByte(rest[1:], '`')+2]
		}
	}
}

func messages(err error) (all []string) {
	var list scanner.ErrorList
	if !errors.As(err, &list) {
		return []string{err.Error()}
	}
	for _, one := range list {
		all = append(all, one.Error())
	}
	return all
}
