package instrument

import (
	"go/ast"
	"go/types"
	"slices"

	"gomutants/internal/source"
)

// addFailFast lets a table test end at its first wrong row, where t.Error would go on through all. The
// hook finds out at run time whether a variable holds a test that has failed.
func (f *File) addFailFast(loop *source.Site, body *ast.BlockStmt) {
	scope := f.Package.Info.Scopes[body]
	if loop.Function == nil || scope == nil {
		return
	}
	for _, reporter := range f.reportersOf(loop.Function) {
		if _, meaning := scope.LookupParent(reporter.Name(), body.Lbrace+1); meaning != reporter {
			continue
		}
		if f.isSuitePointer(reporter.Type()) {
			f.splices.Add(nil, f.atStart(body, f.callHook("StopIfSuiteFailed", reporter.Name())))
		} else {
			f.splices.Add(nil, f.atStart(body, f.call("StopIfFailed", reporter.Name())))
		}
	}
}

// reportersOf returns the local variables through which a function may report a failure. It mentions each
// already and nothing else writes them, so one more read captures nothing new and is no data race.
func (f *File) reportersOf(function *source.Site) []*types.Var {
	reporters, known := f.reporters[function]
	if known {
		return reporters
	}
	seen := map[*types.Var]bool{nil: true}
	for node := range ast.Preorder(source.Body(function.Node)) {
		name, _ := node.(*ast.Ident)
		if name == nil || seen[f.Local(name)] {
			continue
		}
		variable := f.Local(name)
		seen[variable] = true
		mayReport := isT(variable.Type()) || reportsFailures(variable.Type()) || f.isSuitePointer(variable.Type())
		if mayReport && f.isCalledByOwner(function, variable) && f.order().CanSpeculate(name) {
			reporters = append(reporters, variable)
		}
	}
	f.reporters[function] = reporters
	return reporters
}

// failingMethods are those of a *testing.T.
var failingMethods = []string{"Error", "Errorf", "Fail", "FailNow", "Fatal", "Fatalf"}

// reportsFailures is true of testing.TB, and of the smaller interfaces that helpers declare in its place.
func reportsFailures(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	if !ok || source.IsTypeParameter(t) {
		return false
	}
	for method := range methods.Methods() {
		// The Error of an error has a result.
		if slices.Contains(failingMethods, method.Name()) && method.Signature().Results().Len() == 0 {
			return true
		}
	}
	return false
}

// isSuitePointer is false outside test files, which cannot call the hook.
func (f *File) isSuitePointer(t types.Type) bool {
	return f.Role != source.Ordinary && source.IsPointer(t) && isSuite(t)
}

// isCalledByOwner reports whether each closure between a variable and a function is one that the code around
// it calls in its ordinary course. One that is deferred may be cleaning up, and one that is handed to other
// code may be called under a lock, so neither may be cut short.
func (f *File) isCalledByOwner(function *source.Site, variable *types.Var) bool {
	for ; variable.Pos() < function.Node.Pos(); function = function.Function {
		switch parent := function.Parent.Node.(type) {
		case *ast.AssignStmt:
			if slices.ContainsFunc(parent.Lhs, func(target ast.Expr) bool { return !isLocalName(f.File, target) }) {
				return false
			}
		case *ast.CallExpr:
			_, postponed := source.Postponed(function.Parent.Parent.Node)
			if postponed != nil || parent.Fun != function.Node && f.suiteOf(function) == "" {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func isLocalName(file *source.File, target ast.Expr) bool {
	name, ok := target.(*ast.Ident)
	return ok && (file.Package.Info.Defs[name] != nil || file.Local(name) != nil)
}
