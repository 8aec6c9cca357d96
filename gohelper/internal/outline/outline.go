// Package outline divides a file's text into the parts on which cached verdicts depend: each
// function, which matters only to runs that enter it, and the rest, which matters to all.
package outline

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gomutants/internal/protocol"
	"gomutants/internal/source"
)

// Describe fills in the outline of a file, and the text of each of its functions.
func Describe(file *source.File, result *protocol.File) {
	imports := map[types.Object]protocol.Span{}
	for _, spec := range file.Syntax.Imports {
		imports[file.Package.Info.PkgNameOf(spec)] = span(file, spec)
		if spec.Name != nil && (spec.Name.Name == "_" || spec.Name.Name == ".") {
			result.Outline = append(result.Outline, span(file, spec))
		}
	}
	// A name means what its import says, so the text of a node includes the imports that it uses.
	textOf := func(node ast.Node) []protocol.Span {
		spans := []protocol.Span{span(file, node), span(file, file.Syntax.Name)}
		ast.Inspect(node, func(node ast.Node) bool {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				name, _ := selector.X.(*ast.Ident)
				if spec, ok := imports[file.Package.Info.Uses[name]]; ok && !slices.Contains(spans, spec) {
					spans = append(spans, spec)
				}
			}
			return true
		})
		return spans
	}
	functions := result.Functions
	for _, declaration := range file.Syntax.Decls {
		if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.IMPORT {
			continue
		}
		text := textOf(declaration)
		for len(functions) > 0 && functions[0].Start < text[0][1] {
			functions[0].Text, functions = text, functions[1:]
		}
		switch function, _ := declaration.(*ast.FuncDecl); {
		// The order of init functions matters, and only their bodies tell them apart.
		case function == nil || function.Body == nil || function.Recv == nil && function.Name.Name == "init":
			result.Outline = append(result.Outline, text...)
		case !standsAlone(file, function):
			result.Outline = append(result.Outline, textOf(function.Type)...)
		}
	}
	result.Outline = append(result.Outline, directives(file)...)
}

// standsAlone reports whether only the go command knows of a function, so that adding one changes no other.
func standsAlone(file *source.File, function *ast.FuncDecl) bool {
	name := function.Name.Name
	isNamed := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return file.Role != source.Ordinary && function.Recv == nil && name != "TestMain" &&
		slices.ContainsFunc([]string{"Test", "Benchmark", "Fuzz", "Example"}, isNamed)
}

// directives returns the comments that a compiler reads.
func directives(file *source.File) (spans []protocol.Span) {
	if file.UsesCgo() {
		return []protocol.Span{{0, len(file.Text)}}
	}
	for _, group := range file.Syntax.Comments {
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "//go:") || strings.HasPrefix(comment.Text[2:], "line ") {
				// What a directive means depends on the line below it.
				start := file.Offset(comment.Pos())
				end := file.Offset(group.End())
				below := strings.SplitAfterN(file.Text[end:], "\n", 3)
				spans = append(spans, protocol.Span{start, end + len(strings.Join(below[:min(2, len(below))], ""))})
			}
		}
	}
	return spans
}

func span(file *source.File, node ast.Node) protocol.Span {
	return protocol.Span{file.Offset(node.Pos()), file.Offset(node.End())}
}
