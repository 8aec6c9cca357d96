package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"path"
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
			f.addHook(node)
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
		f.addSkipNote(site)
	case *ast.BranchStmt:
		if label := f.Package.Info.Uses[node.Label]; node.Tok == token.GOTO && (label == nil || label.Pos() < node.Pos()) {
			f.splices.Add(nil, splice.Insert(f.Offset(node.Pos()), f.call("Step")+";"))
		}
	}
}

func (f *File) addEntry(function *source.Site) {
	entry := f.recordEntry(function, source.Body(function.Node))
	f.entries[function] = entry.Slot
	f.effects.Describe(function.Node, entry)
}

// recordEntry takes a function with its body, or a block that is to count as one.
func (f *File) recordEntry(site *source.Site, body *ast.BlockStmt) *protocol.Function {
	slot := f.newSlot()
	f.functions = append(f.functions, protocol.Function{
		Slot:        slot,
		Declaration: site.Declaration,
		Line:        f.Position(f.Offset(site.Node.Pos())).Line,
		Start:       f.Offset(site.Node.Pos()),
		EndLine:     f.Position(f.Offset(body.Rbrace)).Line,
	})
	f.splices.Add(nil, f.atStart(body, f.call("Enter", mark(slot))))
	return &f.functions[len(f.functions)-1]
}

// trackVariables hands the test hook a pointer to each variable whose state it should follow.
func (f *File) trackVariables() (variables []protocol.Variable) {
	var calls []string
	for _, variable := range f.effects.Tracked(f.File) {
		variables = append(variables, protocol.Variable{Slot: f.newSlot(), Name: effects.Name(variable)})
		calls = append(calls, f.call("Track", mark(f.slots-1), "&"+variable.Name()))
	}
	if len(calls) > 0 {
		tracker := f.runtime + "tracker" + strings.TrimPrefix(path.Ext(variables[0].Name), ".")
		text := fmt.Sprintf("\ntype %[1]s struct{}; func (%[1]s) TrackForGoMutants() { %[2]s }; func init() { %[3]s }\n",
			tracker, strings.Join(calls, "; "), f.call("Register", tracker+"{}"))
		f.splices.Add(nil, splice.Insert(len(f.Text), text))
	}
	return variables
}
