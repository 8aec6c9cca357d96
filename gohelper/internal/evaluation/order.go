package evaluation

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"gomutants/internal/source"
)

// CanHasten reports whether an expression may become the argument of a call, or an operand of && or
// ||. The compiler runs a statement's calls first and reads its variables afterwards, so in
// `return p.pos+1, p.next()` a function in the place of + would see another p.pos.
func (f *Facts) CanHasten(site *source.Site) bool {
	return !f.hidesPointer(site.Expr()) && !(f.PrecedesCall(site) && f.isDelicate(site.Expr()))
}

// PrecedesCall reports whether a call stands after an expression and may yet run before it is finished.
func (f *Facts) PrecedesCall(site *source.Site) bool {
	return f.CallsBetween(site, site.Node.End(), f.neededBy(site))
}

// CallsBetween reports whether a call that might write something starts in a part of the site's function.
func (f *Facts) CallsBetween(site *source.Site, start, end token.Pos) bool {
	calls := f.calls[site.Function]
	next, _ := slices.BinarySearch(calls, start)
	return next < len(calls) && calls[next] < end
}

// neededBy returns the end of the innermost construct that cannot run without the site's value.
func (f *Facts) neededBy(site *source.Site) token.Pos {
	for ; ; site = site.Parent {
		switch parent := site.Parent.Node.(type) {
		case *ast.AssignStmt, *ast.ReturnStmt, *ast.SendStmt, *ast.ValueSpec:
			return parent.End()
		case *ast.BinaryExpr:
			if source.IsConnective(parent.Op) {
				return site.Node.End()
			}
		case ast.Expr:
			if f.IsCall(parent) {
				return parent.End()
			}
		default:
			return site.Node.End()
		}
	}
}

// isDelicate reports whether it matters if an expression is finished before a later call or after it:
// outside its own calls, it reads shared memory or may panic.
func (f *Facts) isDelicate(expr ast.Expr) bool {
	delicate, known := f.delicate[expr]
	if !known {
		delicate = f.findDelicate(expr)
		f.delicate[expr] = delicate
	}
	return delicate
}

func (f *Facts) findDelicate(expr ast.Expr) bool {
	if facts := f.Facts(expr); facts.Value != nil || facts.IsNil() || f.IsCall(expr) {
		return false
	}
	switch expr := expr.(type) {
	case *ast.ParenExpr:
		return f.isDelicate(expr.X)
	case *ast.UnaryExpr:
		return expr.Op != token.ARROW && f.isDelicate(expr.X)
	case *ast.BinaryExpr:
		return f.mayPanic(expr) || f.isDelicate(expr.Y) || f.isDelicate(expr.X)
	case *ast.SelectorExpr:
		selection := f.Package.Info.Selections[expr]
		return selection == nil || selection.Indirect() || f.isDelicate(expr.X)
	case *ast.CallExpr:
		return !f.isHarmless(expr) || slices.ContainsFunc(expr.Args, f.isDelicate) || f.measuresShared(expr)
	}
	return !f.isPrivate(expr)
}

// isHarmless is true of the conversions and built-in functions that neither write nor panic.
func (f *Facts) isHarmless(call *ast.CallExpr) bool {
	switch f.Builtin(call) {
	case "len", "cap", "min", "max", "real", "imag", "complex":
		return true
	}
	return f.Facts(call.Fun).IsType() && (source.KindsOf(f.TypeOf(call)) | source.KindsOf(f.TypeOf(call.Args[0]))).Within(source.Scalar)
}

// measuresShared is true of the length of a map or channel, which changes though the variable does not.
func (f *Facts) measuresShared(call *ast.CallExpr) bool {
	switch f.TypeOf(call.Args[0]).Underlying().(type) {
	case *types.Basic, *types.Slice:
		return false
	}
	return f.Builtin(call) == "len"
}

// hidesPointer is true of arithmetic on a converted unsafe.Pointer. Passed to a function, it is a mere
// number to the garbage collector and to escape analysis.
func (f *Facts) hidesPointer(expr ast.Expr) bool {
	if !isBasic(f.TypeOf(expr), types.Uintptr) {
		return false
	}
	switch expr := ast.Unparen(expr).(type) {
	case *ast.BinaryExpr:
		return f.hidesPointer(expr.Y) || f.hidesPointer(expr.X)
	case *ast.CallExpr:
		if f.Facts(expr.Fun).IsType() {
			return isBasic(f.TypeOf(expr.Args[0]), types.UnsafePointer) || f.hidesPointer(expr.Args[0])
		}
		method, ok := f.Referent(expr.Fun).(*types.Func)
		return ok && method.Pkg() != nil && method.Pkg().Path() == "reflect" && (method.Name() == "Pointer" || method.Name() == "UnsafeAddr")
	}
	return false
}

func isBasic(t types.Type, kind types.BasicKind) bool { return t.Underlying() == types.Typ[kind] }
