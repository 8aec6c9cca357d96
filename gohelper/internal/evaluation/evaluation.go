// Package evaluation says when an expression can be evaluated sooner than it would be, or once more,
// without the program noticing.
package evaluation

import (
	"go/ast"
	"go/token"
	"go/types"

	"gomutants/internal/source"
)

// Facts is what is known about the expressions of one file.
type Facts struct {
	*source.File
	// shared holds the local variables that a call or another goroutine might write.
	shared map[*types.Var]bool
	// calls holds, for each function, where those calls in it start that might write anything.
	calls map[*source.Site][]token.Pos
	// delicate remembers the answers of isDelicate, which a long chain would ask again and again.
	delicate map[ast.Expr]bool
}

// Study takes all the sites of a file.
func Study(sites []*source.Site) *Facts {
	f := &Facts{
		File:     sites[0].File,
		shared:   map[*types.Var]bool{},
		calls:    map[*source.Site][]token.Pos{},
		delicate: map[ast.Expr]bool{},
	}
	captured, reassigned := map[*types.Var]bool{}, map[*types.Var]bool{}
	for _, site := range sites {
		if f.mayWrite(site.Node) {
			f.calls[site.Function] = append(f.calls[site.Function], site.Node.Pos())
		}
		if !source.Is[*ast.Ident](site.Node) || site.Function == nil {
			continue
		}
		variable := f.Local(site.Expr())
		if variable == nil {
			continue
		}
		part := outermostPart(site)
		captured[variable] = captured[variable] || variable.Pos() < site.Function.Node.Pos()
		reassigned[variable] = reassigned[variable] || isWritten(part)
		if isAddressed(part) || captured[variable] && reassigned[variable] {
			f.shared[variable] = true
		}
	}
	return f
}

// outermostPart extends a variable to the field or array element of it that is meant.
func outermostPart(site *source.Site) *source.Site {
	for {
		site = site.WithParentheses()
		if source.KindsOf(site.Type())&source.Aggregate == 0 {
			return site
		}
		switch parent := site.Parent.Node.(type) {
		case *ast.SelectorExpr:
			if _, isField := site.Referent(parent).(*types.Var); !isField {
				return site
			}
		case *ast.IndexExpr:
			if parent.X != site.Node {
				return site
			}
		default:
			return site
		}
		site = site.Parent
	}
}

func isWritten(part *source.Site) bool {
	switch parent := part.Parent.Node.(type) {
	case *ast.AssignStmt:
		return part.Node.Pos() < parent.TokPos
	case *ast.IncDecStmt:
		return true
	}
	return part.IsAssigned()
}

func isAddressed(part *source.Site) bool {
	switch parent := part.Parent.Node.(type) {
	case *ast.UnaryExpr:
		return parent.Op == token.AND
	case *ast.SliceExpr:
		return parent.X == part.Node && source.KindsOf(part.Type())&source.Aggregate != 0
	case *ast.SelectorExpr:
		method, ok := part.Referent(parent).(*types.Func)
		return ok && source.IsPointer(method.Signature().Recv().Type()) && !source.IsPointer(part.Type())
	}
	return false
}

// isPrivate reports whether an expression names a variable that only its own function can change.
func (f *Facts) isPrivate(expr ast.Expr) bool {
	variable := f.Local(expr)
	return variable != nil && !f.shared[variable]
}

func (f *Facts) mayWrite(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.UnaryExpr:
		return node.Op == token.ARROW
	case *ast.CallExpr:
		return f.IsCall(node) || f.Builtin(node) == "append" || f.Builtin(node) == "copy" || f.Builtin(node) == "recover"
	}
	return false
}

// mayPanic is about the operator itself, and not its operands.
func (f *Facts) mayPanic(operation *ast.BinaryExpr) bool {
	switch {
	case source.IsDivision(operation.Op):
		return !f.IsConstant(operation.Y) && f.OperandKinds(operation)&source.Integer != 0
	case source.IsShift(operation.Op):
		count, ok := f.TypeOf(operation.Y).Underlying().(*types.Basic)
		return !f.IsConstant(operation.Y) && (!ok || count.Info()&types.IsUnsigned == 0)
	case operation.Op == token.EQL || operation.Op == token.NEQ:
		withNil := f.Facts(operation.X).IsNil() || f.Facts(operation.Y).IsNil()
		return !withNil && !(comparesSafely(f.TypeOf(operation.X)) && comparesSafely(f.TypeOf(operation.Y)))
	}
	return false
}

// comparesSafely is false for a type that may hold an interface, whose value may not be comparable.
func comparesSafely(t types.Type) bool {
	return source.IsPointer(t) || source.KindsOf(t).Within(source.Scalar)
}
