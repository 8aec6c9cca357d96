package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"

	"gomutants/internal/effects"
	"gomutants/internal/protocol"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

func (f *File) addProbes(site *source.Site) {
	switch node := site.Node.(type) {
	case *ast.FuncDecl:
		if node.Body != nil {
			f.addEntry(site)
		}
	case *ast.FuncLit:
		f.addEntry(site)
	case *ast.BlockStmt:
		if effects, ok := f.effects.BranchesOf(f.File)[node]; ok {
			f.recordEntry(site, node).Effects = effects
		}
	case *ast.ForStmt:
		f.splices.Add(nil, f.atStart(node.Body, f.call("Step")))
		f.addFailFast(site, node.Body)
	case *ast.RangeStmt:
		f.splices.Add(nil, f.atStart(node.Body, f.call("Step")))
		f.addFailFast(site, node.Body)
	case *ast.ExprStmt:
		f.addPauseMarks(site)
	case *ast.CallExpr:
		f.addSpecHook(node)
		f.addAllocationProbe(site, node)
	case *ast.BranchStmt:
		if label := f.Package.Info.Uses[node.Label]; node.Tok == token.GOTO && (label == nil || label.Pos() < node.Pos()) {
			f.splices.Add(nil, splice.Insert(f.Offset(node.Pos()), f.call("Step")+";"))
		}
	}
}

func (f *File) addEntry(function *source.Site) {
	// The hook comes first, or a test's own function would count for whatever ran before that test.
	f.entries[function] = f.slots
	f.addHook(function)
	entry := f.recordEntry(function, source.Body(function.Node))
	entry.Effects = f.effects.OfFunction(function.Node)
	if function.Function == nil {
		entry.Tables = f.tables.NamedIn(function)
	}
	f.addStageStops(function)
}

// recordEntry takes a function with its body, or a block that is to count as one.
func (f *File) recordEntry(site *source.Site, body *ast.BlockStmt) *protocol.Function {
	function := f.newFunction(site)
	f.splices.Add(nil, f.atStart(body, f.call("Enter", mark(function.Slot))))
	return function
}

// addAllocationProbe records a count of allocations that is not zero. A guard holds all the code that its
// edit does, so where guards allocate nothing, nor does the edit.
func (f *File) addAllocationProbe(site *source.Site, call *ast.CallExpr) {
	called := f.Called(call)
	if called == nil || called.Pkg() == nil || called.Pkg().Path() != "testing" || called.Name() != "AllocsPerRun" {
		return
	}
	function := f.newFunction(site)
	function.Effects = protocol.CountsAllocations
	before := f.runtime + ".EnterUnlessZero(" + mark(function.Slot) + ", "
	f.splices.Add(nil, splice.Wrap(f.Offset(call.Pos()), f.Offset(call.End()), splice.Operands, before, ")")...)
}

func (f *File) newFunction(site *source.Site) *protocol.Function {
	f.functions = append(f.functions, protocol.Function{
		Slot:        f.newSlot(),
		Declaration: site.Declaration,
		Line:        f.Position(f.Offset(site.Node.Pos())).Line,
		Start:       f.Offset(site.Node.Pos()),
		EndLine:     f.Position(f.Offset(site.Node.End() - 1)).Line,
	})
	return &f.functions[len(f.functions)-1]
}

// trackVariables hands the test hook a pointer to each package-level variable.
func (f *File) trackVariables() {
	names := effects.VariableNames(f.File)
	if len(names) == 0 {
		return
	}
	tracker := f.runtime + "tracker" + names[0]
	text := fmt.Sprintf("\ntype %[1]s struct{}; func (%[1]s) VariablesForGoMutants() %[2]s.Pointers { return %[2]s.Pointers{&%[3]s} }; func init() { %[4]s }\n",
		tracker, f.runtime, strings.Join(names, ", &"), f.call("Register", tracker+"{}"))
	f.splices.Add(nil, splice.Insert(len(f.Text), text))
	f.tracksVariables = true
}
