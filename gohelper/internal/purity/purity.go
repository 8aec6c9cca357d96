// Package purity tells code that only computes a value from code that may do more.
package purity

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gomutants/internal/source"
)

// standard gives, for packages of the standard library, how the names of such functions start.
var standard = map[string][]string{
	"math": {""}, "math/bits": {""}, "unicode": {""}, "path": {""}, "errors": {"New", "Is", "Join", "Unwrap"},
	"fmt":          {"Sprint", "Errorf"},
	"strconv":      {"Itoa", "Format", "Quote"},
	"encoding/hex": {"EncodeToString"},
	"strings":      {"Contains", "Count", "Cut", "Equal", "Fields", "Has", "Index", "Join", "LastIndex", "Len", "Repeat", "Replace", "Split", "To", "Trim"},
	"time": {
		"Add", "Day", "Format", "Hour", "Micro", "Milli", "Minute", "Month", "Nano", "Now", "Round", "Second", "Since", "Sub",
		"Truncate", "UTC", "Unix", "Until", "Year",
	},
	"log/slog": {"Any", "Bool", "Default", "Duration", "Float64", "Group", "Int", "String", "Time", "Uint64", "With"},
}

// IsStandard reports whether a function is one of the standard library's that change nothing.
func IsStandard(function *types.Func) bool {
	return function.Pkg() != nil && slices.ContainsFunc(standard[function.Pkg().Path()], func(prefix string) bool {
		return strings.HasPrefix(function.Name(), prefix)
	})
}

// Judge remembers what it found about the functions of one package.
type Judge struct {
	// pure is false for a function while it is being judged, which ends recursion.
	pure map[*types.Func]bool
}

// OnlyComputes reports whether running some code changes nothing but its own local variables.
func (j *Judge) OnlyComputes(file *source.File, code ast.Node) bool {
	isOutside := func(target ast.Expr) bool {
		name, ok := target.(*ast.Ident)
		used := file.Referent(target)
		return !ok || used != nil && (file.Local(name) == nil || used.Pos() < code.Pos() && !source.Is[*ast.FuncDecl](code))
	}
	for node := range ast.Preorder(code) {
		var changes bool
		switch node := node.(type) {
		case *ast.SendStmt, *ast.GoStmt, *ast.SelectStmt:
			changes = true
		case *ast.UnaryExpr:
			changes = node.Op == token.ARROW
		case *ast.RangeStmt:
			switch file.TypeOf(node.X).Underlying().(type) {
			case *types.Basic, *types.Slice, *types.Array, *types.Map:
				changes = node.Tok == token.ASSIGN
			default:
				changes = true
			}
		case *ast.AssignStmt:
			changes = slices.ContainsFunc(node.Lhs, isOutside)
		case *ast.IncDecStmt:
			changes = isOutside(node.X)
		case *ast.CallExpr:
			changes = !j.CalleeOnlyComputes(file, node)
		}
		if changes {
			return false
		}
	}
	return true
}

// CalleeOnlyComputes is about what is called, and not about the arguments.
func (j *Judge) CalleeOnlyComputes(file *source.File, call *ast.CallExpr) bool {
	switch callee := file.Called(call).(type) {
	case *types.Builtin:
		return slices.Contains([]string{"len", "cap", "min", "max", "real", "imag", "complex", "make", "new"}, callee.Name())
	case *types.Func:
		return IsStandard(callee) || describesItself(callee) || callee.Pkg() == file.Package.Types && j.isPure(file.Package, callee.Origin())
	}
	return file.Facts(call.Fun).IsType()
}

// describesItself is true of the methods that fmt would call in any case.
func describesItself(function *types.Func) bool {
	signature := function.Signature()
	return signature.Recv() != nil && signature.Params().Len() == 0 && (function.Name() == "String" || function.Name() == "Error")
}

func (j *Judge) isPure(pkg *source.Package, function *types.Func) bool {
	if pure, known := j.pure[function]; known {
		return pure
	}
	if j.pure == nil {
		j.pure = map[*types.Func]bool{}
	}
	j.pure[function] = false
	for _, file := range pkg.Files {
		declarations := file.Syntax.Decls
		index, _ := slices.BinarySearchFunc(declarations, function.Pos(), func(d ast.Decl, pos token.Pos) int { return int(d.End() - pos) })
		if index == len(declarations) {
			continue
		}
		if found, ok := declarations[index].(*ast.FuncDecl); ok && found.Name.Pos() == function.Pos() {
			j.pure[function] = found.Body != nil && j.OnlyComputes(file, found)
		}
	}
	return j.pure[function]
}
