package instrument

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// addFailFast lets a table test end at its first wrong row, where t.Error would go on through all.
func (f *File) addFailFast(loop *source.Site, body *ast.BlockStmt) {
	if f.Role == source.Ordinary || loop.Function == nil {
		return
	}
	var signature *ast.FuncType
	switch function := loop.Function.Node.(type) {
	case *ast.FuncDecl:
		signature = function.Type
	case *ast.FuncLit:
		signature = function.Type
	}
	scope := f.Package.Info.Scopes[body]
	for _, parameter := range signature.Params.List {
		if scope == nil || len(parameter.Names) == 0 || types.TypeString(f.TypeOf(parameter.Type), nil) != "*testing.T" {
			continue
		}
		name := parameter.Names[0]
		if _, meaning := scope.LookupParent(name.Name, body.Lbrace+1); meaning != nil && meaning == f.Package.Info.Defs[name] {
			f.splices.Add(nil, f.atStart(body, f.hookName()+".StopIfFailed("+name.Name+")"))
			f.usesHook = true
			return
		}
	}
}

// addSkipNote reports a subtest that skips itself, which its parent cannot tell.
func (f *File) addSkipNote(statement *source.Site) {
	call, _ := statement.Node.(*ast.ExprStmt).X.(*ast.CallExpr)
	if f.Role == source.Ordinary || call == nil || !source.Is[*ast.BlockStmt](statement.Parent.Node) {
		return
	}
	method, _ := f.Referent(call.Fun).(*types.Func)
	selector, _ := call.Fun.(*ast.SelectorExpr)
	if method == nil || selector == nil || !slices.Contains([]string{"Skip", "Skipf", "SkipNow"}, method.Name()) {
		return
	}
	// The receiver is written twice, so it must be a name or a testify suite's accessor.
	receiver := f.TextOf(selector.X)
	isPlain := !strings.ContainsAny(strings.TrimSuffix(receiver, ".T()"), "([<\n")
	if isPlain && slices.Contains([]string{"*testing.T", "testing.TB"}, types.TypeString(f.TypeOf(selector.X), nil)) {
		f.splices.Add(nil, splice.Insert(f.Offset(call.Pos()), f.hookName()+".NoteSkip("+receiver+");"))
		f.usesHook = true
	}
}

func (f *File) hookName() string { return f.runtime + "hook" }

func (f *File) addHook(function *ast.FuncDecl) {
	if f.Role == source.Ordinary || !isTest(function, "Test", "T") && !isTest(function, "Fuzz", "F") {
		return
	}
	parameter, name := function.Type.Params.List[0], f.runtime+"test"
	switch {
	case len(parameter.Names) == 0:
		f.splices.Add(nil, splice.Insert(f.Offset(parameter.Pos()), name+" "))
	case parameter.Names[0].Name == "_":
		f.splices.Add(nil, splice.Replace(f.Replace(parameter.Names[0], name)))
	default:
		name = parameter.Names[0].Name
	}
	f.splices.Add(nil, f.atStart(function.Body, f.hookName()+".Begin("+name+")"))
	f.usesHook = true
}

// isTest goes by spelling, as the go command does.
func isTest(function *ast.FuncDecl, prefix, parameterType string) bool {
	rest, ok := strings.CutPrefix(function.Name.Name, prefix)
	if next, _ := utf8.DecodeRuneInString(rest); !ok || unicode.IsLower(next) || function.Recv != nil || function.Type.Params.NumFields() != 1 {
		return false
	}
	pointer, ok := function.Type.Params.List[0].Type.(*ast.StarExpr)
	if !ok {
		return false
	}
	name := source.LastName(pointer.X)
	return name != nil && name.Name == parameterType
}
