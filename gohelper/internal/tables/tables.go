// Package tables finds the package-level variables that only some functions can read.
//
// An edit to such a variable's data runs in every test binary that links its package. But it can matter
// only to those that enter one of these functions. Names are compared as text, which errs towards too many.
package tables

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"gomutants/internal/source"
)

// Index holds the names of each package's tables.
type Index map[*source.Package]map[string]bool

// Find takes every package that is checked from source.
func Find(packages []*source.Package) Index {
	var withLinknames []string
	for _, pkg := range packages {
		for _, file := range pkg.Files {
			if strings.Contains(file.Text, "//go:linkname") {
				withLinknames = append(withLinknames, file.Text)
			}
		}
	}
	index := Index{}
	for _, pkg := range packages {
		index[pkg] = map[string]bool{}
		if slices.ContainsFunc(pkg.Files, hasUnseenCode) {
			continue
		}
		for name, count := range mentionsOutsideFunctions(pkg) {
			mayBeLinked := slices.ContainsFunc(withLinknames, func(text string) bool { return strings.Contains(text, name) })
			index[pkg][name] = count == 1 && !token.IsExported(name) && !mayBeLinked
		}
	}
	return index
}

// hasUnseenCode is true of a file whose functions record nothing, or that declares one written in assembly.
func hasUnseenCode(file *source.File) bool {
	return file.Verbatim || slices.ContainsFunc(file.Syntax.Decls, func(declaration ast.Decl) bool {
		function, ok := declaration.(*ast.FuncDecl)
		return ok && function.Body == nil
	})
}

// mentionsOutsideFunctions counts those of each variable, its declaration among them.
func mentionsOutsideFunctions(pkg *source.Package) map[string]int {
	all, ofVariables := map[string]int{}, map[string]int{}
	for _, file := range pkg.Files {
		ast.Inspect(file.Syntax, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.Ident:
				all[node.Name]++
			case *ast.ValueSpec:
				ofVariables[node.Names[0].Name] = 0
			}
			return source.Body(node) == nil
		})
	}
	for name := range ofVariables {
		ofVariables[name] = all[name]
	}
	return ofVariables
}

// Holding returns the table whose data holds a site, or "" if an edit there could have any other effect.
func (index Index) Holding(site *source.Site) string {
	if site.Function != nil || site.Constant == nil || site.Context != source.RunTime {
		return ""
	}
	for above := site.Constant.Parent; ; above = above.Parent {
		switch node := above.Node.(type) {
		case *ast.CompositeLit, *ast.KeyValueExpr, *ast.ParenExpr:
		case *ast.UnaryExpr:
			if node.Op != token.AND {
				return ""
			}
		case *ast.ValueSpec:
			if name := node.Names[0].Name; len(node.Names) == 1 && index[site.Package][name] {
				return name
			}
			return ""
		default:
			return ""
		}
	}
}

// NamedIn returns the tables that a function mentions, itself or in a closure.
func (index Index) NamedIn(function *source.Site) (names []string) {
	for node := range ast.Preorder(function.Node) {
		if name, ok := node.(*ast.Ident); ok && index[function.Package][name.Name] && !slices.Contains(names, name.Name) {
			names = append(names, name.Name)
		}
	}
	return names
}
