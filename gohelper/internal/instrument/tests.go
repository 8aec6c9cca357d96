package instrument

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gomutants/internal/source"
	"gomutants/internal/splice"
)

const ginkgoPath = "github.com/onsi/ginkgo/v2"

func (f *File) hookName() string { return f.runtime + "hook" }

// callHook writes a call of a function of the hook.
func (f *File) callHook(function string, arguments ...string) string {
	f.usesHook = true
	return fmt.Sprintf("%s.%s(%s)", f.hookName(), function, strings.Join(arguments, ", "))
}

func isT(t types.Type) bool {
	return t != nil && types.Unalias(source.Pointee(t)).String() == "testing.T" && source.IsPointer(t)
}

func signatureOf(function ast.Node) *ast.FuncType {
	if declaration, ok := function.(*ast.FuncDecl); ok {
		return declaration.Type
	}
	return function.(*ast.FuncLit).Type
}

// addPauseMarks tells the hook when a parallel test waits, and when it goes on.
func (f *File) addPauseMarks(statement *source.Site) {
	call, _ := statement.Node.(*ast.ExprStmt).X.(*ast.CallExpr)
	if f.Role == source.Ordinary || call == nil || !statement.IsListed() {
		return
	}
	selector, _ := call.Fun.(*ast.SelectorExpr)
	if selector == nil || selector.Sel.Name != "Parallel" || !isT(f.TypeOf(selector.X)) {
		return
	}
	// The receiver is written three times, so it must be a name or a testify suite's accessor.
	if t := f.TextOf(selector.X); !strings.ContainsAny(strings.TrimSuffix(t, ".T()"), "([<\n") {
		f.splices.Add(nil, splice.Wrap(f.Offset(call.Pos()), f.Offset(call.End()), splice.Statement, f.callHook("Pause", t)+";", ";"+f.callHook("Resume", t))...)
	}
}

// addHook marks the start of a function that may be a test, a subtest, or a part of a testify suite.
// The hook finds out at run time which of them really are.
func (f *File) addHook(function *source.Site) {
	if f.Role == source.Ordinary {
		return
	}
	place, statement := mark(f.entries[function]), ""
	declaration, _ := function.Node.(*ast.FuncDecl)
	switch suite := f.suiteOf(function); {
	case f.takesATest(function.Node):
		statement = "defer " + f.callHook("Recover", f.callHook("Begin", f.nameFirstParameter(function.Node), place))
	case declaration != nil && declaration.Name.Name == "TestMain" && declaration.Recv == nil:
		statement = f.callHook("Main")
	case suite == "":
		return
	case declaration == nil || strings.HasPrefix(declaration.Name.Name, "Test"):
		statement = f.callHook("Begin", suite+".T()", place)
	case declaration.Name.Name == "SetupTest":
		statement = f.callHook("BeginSetUp", suite+".T()")
	case declaration.Name.Name == "TearDownTest" || declaration.Name.Name == "AfterTest":
		statement = "if " + f.callHook("SkipsTearDown", suite+".T()") + " { return }"
	default:
		return
	}
	f.splices.Add(nil, f.atStart(source.Body(function.Node), statement))
}

// takesATest reports whether package testing could call a function: as a test, a subtest, a fuzz
// target or the function that such a target gives to Fuzz.
func (f *File) takesATest(function ast.Node) bool {
	signature := signatureOf(function)
	declaration, isDeclared := function.(*ast.FuncDecl)
	if isDeclared && (isTest(declaration, "Test", "T") || isTest(declaration, "Fuzz", "F")) {
		return true
	}
	count := signature.Params.NumFields()
	return signature.Results == nil && (count == 1 || count > 1 && !isDeclared) && isT(f.TypeOf(signature.Params.List[0].Type))
}

// nameFirstParameter gives it a name if it has none.
func (f *File) nameFirstParameter(function ast.Node) string {
	parameters, name := signatureOf(function).Params.List, f.runtime+"test"
	switch first := parameters[0]; {
	case len(first.Names) == 0:
		f.splices.Add(nil, splice.Insert(f.Offset(first.Pos()), name+" "))
		for _, other := range parameters[1:] {
			f.splices.Add(nil, splice.Insert(f.Offset(other.Pos()), "_ "))
		}
	case first.Names[0].Name == "_":
		f.splices.Add(nil, splice.Replace(f.Replace(first.Names[0], name)))
	default:
		return first.Names[0].Name
	}
	return name
}

// suiteOf gives the name of the testify suite that a function belongs to: a method's receiver, or the s
// of s.Run("name", func() {...}). It returns "" for any other function.
func (f *File) suiteOf(function *source.Site) string {
	var name *ast.Ident
	if method, ok := function.Node.(*ast.FuncDecl); ok && method.Recv != nil && len(method.Recv.List[0].Names) > 0 {
		name = method.Recv.List[0].Names[0]
	} else if call, ok := function.Parent.Node.(*ast.CallExpr); ok && signatureOf(function.Node).Params.NumFields() == 0 {
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok && selector.Sel.Name == "Run" {
			name, _ = selector.X.(*ast.Ident)
		}
	}
	suite, ok := f.Package.Info.ObjectOf(name).(*types.Var)
	if !ok || name.Name == "_" || signatureOf(function.Node).Results != nil || !isSuite(suite.Type()) {
		return ""
	}
	return name.Name
}

// isSuite reports whether a variable of a type has the method T of a testify suite.
func isSuite(t types.Type) bool {
	found, _, _ := types.LookupFieldOrMethod(t, true, nil, "T")
	accessor, ok := found.(*types.Func)
	return ok && accessor.Pkg() != nil && strings.HasSuffix(accessor.Pkg().Path(), "testify/suite")
}

// specHook tells the hook of each Ginkgo spec. At the top level it runs before the spec's own set-up,
// and what it defers runs after the spec's own tear-down.
const specHook = `
var _ = GINKGO.BeforeEach(func() {
	report := GINKGO.CurrentSpecReport()
	if !HOOK.BeginSpec(report.FullText(), report.LeafNodeLocation.String()) {
		GINKGO.Skip("")
	}
	GINKGO.DeferCleanup(func() {
		report := GINKGO.CurrentSpecReport()
		if HOOK.EndSpec(report.Failed(), report.State.String() == "skipped", report.Failure.Location.String()) {
			GINKGO.Fail("")
		}
	})
})
`

// addSpecHook goes in the file that runs a Ginkgo suite.
func (f *File) addSpecHook(call *ast.CallExpr) {
	called := f.Called(call)
	if f.Role == source.Ordinary || f.usesGinkgo || called == nil || called.Name() != "RunSpecs" || called.Pkg() == nil {
		return
	}
	if slices.Contains([]string{ginkgoPath, ginkgoPath + "/dsl/core"}, called.Pkg().Path()) {
		f.usesHook, f.usesGinkgo = true, true
		text := strings.NewReplacer("GINKGO", f.ginkgoName(), "HOOK", f.hookName()).Replace(specHook)
		f.splices.Add(nil, splice.Insert(len(f.Text), text))
	}
}

func (f *File) ginkgoName() string { return f.runtime + "ginkgo" }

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
