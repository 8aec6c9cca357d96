package source

import (
	"go/ast"
	"go/types"
)

// Lookup returns what a name would mean if it were written at the site.
func (s *Site) Lookup(name string) types.Object {
	_, object := s.scope.LookupParent(name, s.Node.Pos())
	return object
}

// Shadows reports whether a predeclared name means something else at the site.
func (s *Site) Shadows(name string) bool {
	predeclared := types.Universe.Lookup(name)
	return predeclared != nil && s.Lookup(name) != predeclared
}

// Local returns the variable that an expression names, unless it is a field or package-level.
func (f *File) Local(expr ast.Expr) *types.Var {
	name, ok := ast.Unparen(expr).(*ast.Ident)
	if !ok {
		return nil
	}
	variable, ok := f.Package.Info.Uses[name].(*types.Var)
	if !ok || variable.IsField() || variable.Parent() == variable.Pkg().Scope() {
		return nil
	}
	return variable
}

// Builtin returns the name of the built-in function that is called, or "".
func (f *File) Builtin(call *ast.CallExpr) string {
	if builtin, ok := f.Referent(call.Fun).(*types.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// LastName returns a name, or the name that a selector ends in, and nil for any other expression.
func LastName(expr ast.Expr) *ast.Ident {
	if selector, ok := ast.Unparen(expr).(*ast.SelectorExpr); ok {
		return selector.Sel
	}
	name, _ := ast.Unparen(expr).(*ast.Ident)
	return name
}

// Referent returns what a name or a selector refers to, and nil for any other expression.
func (f *File) Referent(expr ast.Expr) types.Object { return f.Package.Info.Uses[LastName(expr)] }

// IsCall is false for conversions and built-in functions.
func (f *File) IsCall(node ast.Node) bool {
	call, ok := node.(*ast.CallExpr)
	return ok && !f.Facts(call.Fun).IsType() && f.Builtin(call) == ""
}

// Called returns the function, method or variable that a call names, or nil.
func (f *File) Called(call *ast.CallExpr) types.Object {
	var generic ast.Expr
	switch function := ast.Unparen(call.Fun).(type) {
	case *ast.IndexExpr:
		generic = function.X
	case *ast.IndexListExpr:
		generic = function.X
	}
	if function, ok := f.Referent(generic).(*types.Func); ok {
		return function
	}
	return f.Referent(call.Fun)
}

// Callee returns the full name of the function or method that is called, such as "errors.Is" or
// "(*sync.Mutex).Lock", or "".
func (f *File) Callee(call *ast.CallExpr) string {
	if function, ok := f.Referent(call.Fun).(*types.Func); ok {
		return function.FullName()
	}
	return ""
}

// Sibling returns what a selector would refer to if it had another name, or nil.
func (f *File) Sibling(selector *ast.SelectorExpr, name string) types.Object {
	if imported, ok := f.Referent(selector.X).(*types.PkgName); ok {
		return imported.Imported().Scope().Lookup(name)
	}
	object, _, _ := types.LookupFieldOrMethod(f.TypeOf(selector.X), f.Facts(selector.X).Addressable(), f.Package.Types, name)
	return object
}
