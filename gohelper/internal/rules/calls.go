package rules

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gomutants/internal/source"
)

// usedCall returns the call at a site if its result is used, and else nil.
func usedCall(site *source.Site) *ast.CallExpr {
	call, ok := site.Node.(*ast.CallExpr)
	if !ok {
		return nil
	}
	switch site.WithParentheses().Parent.Node.(type) {
	case *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt:
		return nil
	}
	return call
}

// callTwin calls the function or method that is declared beside the called one, with the same signature
// and the opposite name. Either name may start in lower case.
func callTwin(from, to string) finder {
	inLowerCase := func(name string) string { return strings.ToLower(name[:1]) + name[1:] }
	twins := map[string]string{from: to, inLowerCase(from): inLowerCase(to)}
	return func(site *source.Site) *Candidate {
		call := usedCall(site)
		if call == nil {
			return nil
		}
		name := source.LastName(call.Fun)
		if name == nil || twins[name.Name] == "" || !hasTwin(site, call, twins[name.Name]) {
			return nil
		}
		twin := twins[name.Name]
		candidate := &Candidate{
			Site: site, Change: Rename, Edit: site.Replace(name, twin),
			Sameness: site.Quote(call) + " always had the same value with `" + twin + "`",
		}
		if site.Builtin(call) != "" {
			candidate.Literal = twin
		}
		return candidate
	}
}

func hasTwin(site *source.Site, call *ast.CallExpr, name string) bool {
	if site.Builtin(call) != "" {
		return len(call.Args) > 1
	}
	called, ok := site.Referent(call.Fun).(*types.Func)
	if !ok {
		return false
	}
	twin := site.Lookup(name)
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		twin = site.Sibling(selector, name)
	}
	_, isFunction := twin.(*types.Func)
	return isFunction && twin.Pkg() == called.Pkg() && types.Identical(twin.Type(), called.Type())
}

// compareErrors turns errors.Is into ==, which does not see through wrapping.
func compareErrors(site *source.Site) *Candidate {
	call := usedCall(site)
	if call == nil || site.Callee(call) != "errors.Is" || len(call.Args) != 2 {
		return nil
	}
	failure, target := call.Args[0], call.Args[1]
	// With nil, errors.Is is == already.
	if !source.IsError(site.TypeOf(failure)) || site.Facts(target).IsNil() || !types.Comparable(site.TypeOf(target)) {
		return nil
	}
	text := site.TextOf(failure) + " == " + site.TextOf(target)
	// In a statement's header, the brace of a composite literal would start the body.
	if source.Is[*ast.UnaryExpr](site.Parent.Node) || source.Precedence(site.Parent.Node) == token.EQL.Precedence() || strings.Contains(text, "{") {
		text = "(" + text + ")"
	}
	return &Candidate{
		Site: site, Change: Equate, Edit: site.Replace(call, text), Dropped: []ast.Node{call.Fun},
		Sameness: site.Quote(failure) + " never wrapped another error",
	}
}

// ignoreYield makes an iterator go on after its loop has ended.
func ignoreYield(site *source.Site) *Candidate {
	call := usedCall(site)
	if call == nil || !isYield(site, site.Local(call.Fun)) {
		return nil
	}
	return &Candidate{
		Site: site, Change: Ignore, Literal: "true", Edit: site.Replace(call, "("+site.TextOf(call)+" || true)"),
		Sameness: "no loop over this iterator ended early",
	}
}

// isYield reports whether a variable is the parameter of an enclosing function that range could call.
func isYield(site *source.Site, variable *types.Var) bool {
	if variable == nil {
		return false
	}
	yield, ok := variable.Type().Underlying().(*types.Signature)
	if !ok || yield.Params().Len() > 2 || yield.Results().Len() != 1 || !types.Identical(yield.Results().At(0).Type(), types.Typ[types.Bool]) {
		return false
	}
	for ; site.Function != nil; site = site.Function {
		if iterator := site.Signature(); iterator.Params().Len() == 1 && iterator.Params().At(0) == variable {
			return iterator.Results().Len() == 0
		}
	}
	return false
}

// replaceContext passes context.Background(), or nil, in the place of a context.
func replaceContext(withNil bool) finder {
	return func(site *source.Site) *Candidate {
		if site.Expr() == nil || !source.Is[*ast.CallExpr](site.Parent.Node) || !isContext(site.Type()) {
			return nil
		}
		if !site.Facts(site.Node).IsValue() || !isContext(site.Destination()) || isInferred(site) {
			return nil
		}
		literal := "nil"
		if !withNil {
			qualifier, isImported := strings.CutSuffix(site.Spell(types.Unalias(site.Type())), ".Context")
			call, _ := ast.Unparen(site.Expr()).(*ast.CallExpr)
			if !isImported || call != nil && slices.Contains([]string{"context.Background", "context.TODO"}, site.Callee(call)) {
				return nil
			}
			literal = qualifier + ".Background()"
		}
		return &Candidate{
			Site: site, Change: Replace, Literal: literal, Edit: site.Replace(site.Node, literal),
			Sameness: site.Quote(site.Node) + " was always `" + literal + "`",
		}
	}
}

func isContext(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == "Context" && named.Obj().Pkg().Path() == "context"
}
