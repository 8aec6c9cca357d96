package filter

import (
	"go/ast"
	"go/types"
	"slices"

	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// looksAtRoom reports whether the room that a call reserves is part of the logic, as a queue's bound is.
func looksAtRoom(c *rules.Candidate, call *ast.CallExpr) bool {
	var holders []ast.Expr
	if method, ok := call.Fun.(*ast.SelectorExpr); ok {
		holders = append(holders, method.X)
	}
	for site := range enclosing(c.Site) {
		if site.Node != call {
			continue
		}
		switch around := site.WithParentheses().Parent.Node.(type) {
		case *ast.SliceExpr:
			return true
		case *ast.AssignStmt:
			holders = append(holders, around.Lhs...)
		case *ast.KeyValueExpr:
			holders = append(holders, around.Key)
		case *ast.ValueSpec:
			for _, name := range around.Names {
				holders = append(holders, name)
			}
		}
	}
	return slices.ContainsFunc(holders, func(holder ast.Expr) bool { return measuredIn(c.Package)[variableOf(c.Package, holder)] })
}

// measuredIn returns the variables and fields whose capacity a package asks for.
var measuredIn = source.PerPackage(func(pkg *source.Package) map[types.Object]bool {
	measured := map[types.Object]bool{}
	for _, file := range pkg.Files {
		// Whether tests are loaded depends on the command, and a skip must not.
		if file.Role != source.Ordinary {
			continue
		}
		for node := range ast.Preorder(file.Syntax) {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				continue
			}
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && slices.Contains([]string{"Cap", "Available", "AvailableBuffer"}, method.Sel.Name) {
				measured[variableOf(pkg, method.X)] = true
			} else if builtin, ok := file.Called(call).(*types.Builtin); ok && builtin.Name() == "cap" {
				measured[variableOf(pkg, call.Args[0])] = true
			}
		}
	}
	delete(measured, nil)
	return measured
})

// variableOf returns the variable or field that an expression names, or nil.
func variableOf(pkg *source.Package, expr ast.Expr) types.Object {
	if variable, ok := pkg.Info.ObjectOf(source.LastName(expr)).(*types.Var); ok {
		return variable.Origin()
	}
	return nil
}
