package filter

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// entry is one of the user's `skip_calls`.
type entry struct {
	text string
	// function matches the end of a function's full name, and owner that of a package's or a type's.
	function, owner *regexp.Regexp
}

func parseEntry(text string) entry {
	// Go's tools write a method as (*zap.Logger).Info or as zap.(*Logger).Info.
	name := strings.NewReplacer("(*", "", "(", "", ")", "", "/...", "*").Replace(strings.TrimSpace(text))
	glob := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimPrefix(name, "./")), `\*`, ".*")
	if strings.HasSuffix(text, "/...") {
		glob = strings.TrimSuffix(glob, ".*") + "[./].*"
	}
	e := entry{text: text, function: regexp.MustCompile(`(^|[./])` + glob + `$`)}
	if !strings.Contains(name, "*") {
		e.owner = regexp.MustCompile(`(^|/)` + glob + `$`)
	}
	return e
}

// listed finds the edits within the calls that the user named.
type listed struct {
	entries []entry
	// explanations holds the answer for each call so far.
	explanations map[*ast.CallExpr]string
}

func listedIn(texts []string) listed {
	l := listed{explanations: map[*ast.CallExpr]string{}}
	for _, text := range texts {
		l.entries = append(l.entries, parseEntry(text))
	}
	return l
}

func (l listed) holds(c *rules.Candidate) string {
	calls := []*ast.CallExpr{callStatement(c.Site)}
	for part := range enclosing(c.Site) {
		call, _ := part.Parent.Node.(*ast.CallExpr)
		calls = append(calls, call)
	}
	for _, call := range calls {
		if call == nil {
			continue
		}
		if _, known := l.explanations[call]; !known {
			l.explanations[call] = l.explain(c.File, call)
		}
		if explanation := l.explanations[call]; explanation != "" {
			return explanation
		}
	}
	return ""
}

func (l listed) explain(file *source.File, call *ast.CallExpr) string {
	if file.Facts(call.Fun).IsType() {
		return ""
	}
	functions, owners := namesOf(file, call)
	for _, e := range l.entries {
		if slices.ContainsFunc(functions, e.function.MatchString) || e.owner != nil && slices.ContainsFunc(owners, e.owner.MatchString) {
			return fmt.Sprintf("%s matches `%s` in `skip_calls`", file.Quote(call.Fun), e.text)
		}
	}
	return ""
}

// namesOf returns the ways to name what a call calls, and the packages and types that it belongs to.
func namesOf(file *source.File, call *ast.CallExpr) (functions, owners []string) {
	callee := file.Called(call)
	if callee == nil {
		return nil, nil
	}
	if pkg := callee.Pkg(); pkg != nil && file.Local(call.Fun) == nil {
		owners = []string{pkg.Path(), pkg.Name()}
	}
	// A method belongs to the type that declares it, and to the one through which it is called.
	var receivers []types.Type
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && file.Package.Info.Selections[selector] != nil {
		receivers = append(receivers, file.TypeOf(selector.X))
	}
	if method, ok := callee.(*types.Func); ok && method.Signature().Recv() != nil {
		receivers = append(receivers, method.Signature().Recv().Type())
	}
	for _, receiver := range receivers {
		if named, ok := types.Unalias(source.Pointee(receiver)).(*types.Named); ok && named.Obj().Pkg() != nil {
			pkg, name := named.Obj().Pkg(), named.Obj().Name()
			owners = append(owners, pkg.Path()+"."+name, pkg.Name()+"."+name)
		}
	}
	functions = []string{written(call.Fun)}
	for _, owner := range owners {
		functions = append(functions, owner+"."+callee.Name())
	}
	return functions, owners
}

// written gives s.log.Info as it stands, and logger().Info as _.Info.
func written(function ast.Expr) string {
	switch function := ast.Unparen(function).(type) {
	case *ast.Ident:
		return function.Name
	case *ast.SelectorExpr:
		return written(function.X) + "." + function.Sel.Name
	}
	return "_"
}
