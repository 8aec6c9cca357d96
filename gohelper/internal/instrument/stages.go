package instrument

import (
	"go/ast"
	"go/types"

	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// addStageStops lets a test that has failed its checks end there, before it goes on to more work. A run of
// checks gets one stop after it, since one after each would make large test files slow to compile.
func (f *File) addStageStops(function *source.Site) {
	if f.Role == source.Ordinary || !f.takesATest(function.Node) {
		return
	}
	body := source.Body(function.Node)
	for _, t := range f.reportersOf(function) {
		if !isT(t.Type()) || t.Pos() < function.Node.Pos() || t.Pos() > body.Lbrace {
			continue
		}
		mayHaveFailed := false
		for _, statement := range body.List {
			namesTest, calls := f.describe(statement, t)
			_, isExpression := statement.(*ast.ExprStmt)
			_, isDeferred := statement.(*ast.DeferStmt)
			// A statement that is only a call is another check, or else most likely cleans up.
			if mayHaveFailed && calls && !isExpression && !isDeferred {
				f.splices.Add(nil, splice.Insert(f.Offset(statement.Pos()), f.call("StopIfFailed", t.Name())+";"))
				mayHaveFailed = false
			}
			mayHaveFailed = mayHaveFailed || namesTest
		}
	}
}

func (f *File) describe(statement ast.Stmt, t *types.Var) (namesTest, calls bool) {
	for node := range ast.Preorder(statement) {
		name, isName := node.(*ast.Ident)
		_, isCall := node.(*ast.CallExpr)
		namesTest, calls = namesTest || isName && f.Local(name) == t, calls || isCall
	}
	return namesTest, calls
}
