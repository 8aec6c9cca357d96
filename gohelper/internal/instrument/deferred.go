package instrument

import (
	"go/ast"
	"go/token"
	"go/version"

	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// callLiteralAtOnce hastens the call of a function literal, which cannot be copied:
//
//	{ f := func() {...}; if On(slot) { f(arguments) } else { defer f(arguments) } }
func (g *guard) callLiteralAtOnce() []splice.Piece {
	keyword, call := source.Postponed(g.Node)
	if g.Change != rules.Hasten || !source.Is[*ast.FuncLit](ast.Unparen(call.Fun)) {
		return nil
	}
	name, arguments := g.file.freeName(), g.copyBetween(call.Lparen, call.End())
	if arguments == "" {
		return nil
	}
	return append(g.wrap(g.Node, splice.Operands, "", " } }"),
		splice.Replace(g.ReplaceToken(g.Node.Pos(), keyword, "{ "+name+" :=")),
		splice.Insert(g.Offset(call.Fun.End()), "; if "+g.on()+" { "+name+arguments+" } else { "+keyword.String()+" "+name))
}

// recoverAhead neutralises a recover that gives a new variable its value. No function literal may come
// between it and the deferred function, so it moves before its statement:
//
//	if !IsActive(slot) { v = recover() }; if r := v; r != nil {
func (g *guard) recoverAhead() []splice.Piece {
	if g.Change != rules.Neutralise {
		return nil
	}
	statement := statementThatStartsWith(g.Site)
	if statement == nil || source.Is[*ast.LabeledStmt](statement.Parent.Node) {
		return nil
	}
	value, declaration := g.variable(" interface{}")
	differs := g.isActive() + " || " + value + " != nil"
	// Before Go 1.21, a panic with nil is stopped although recover returns nil.
	if version.Compare(g.Package.Types.GoVersion(), "go1.21") < 0 {
		differs = ""
	}
	ahead := "if !" + g.isActive() + " { " + value + " = recover() }; _ = " + g.onIf(differs) + "; "
	return append(g.wrap(statement.Node, splice.Operands, ahead, ""), declaration, splice.Replace(g.Replace(g.Node, value)))
}

// statementThatStartsWith returns the listed statement that evaluates nothing before a value, and that
// declares variables with it or switches on its type. Otherwise it returns nil.
func statementThatStartsWith(value *source.Site) *source.Site {
	for site := value; ; site = site.Parent {
		var isFirst bool
		switch parent := site.Parent.Node.(type) {
		case *ast.ParenExpr, *ast.TypeAssertExpr, *ast.DeclStmt:
			isFirst = true
		case *ast.ExprStmt:
			isFirst = source.Is[*ast.TypeSwitchStmt](site.Parent.Parent.Node)
		case *ast.AssignStmt:
			isFirst = parent.Tok == token.DEFINE && len(parent.Rhs) == 1
		case *ast.ValueSpec:
			isFirst = len(parent.Values) == 1
		case *ast.GenDecl:
			isFirst = len(parent.Specs) == 1
		case *ast.IfStmt:
			isFirst = site.Node == parent.Init
		case *ast.SwitchStmt:
			isFirst = site.Node == parent.Init
		case *ast.TypeSwitchStmt:
			isFirst = site.Node == parent.Init || parent.Init == nil
		}
		if !isFirst {
			return nil
		}
		if source.Is[ast.Stmt](site.Parent.Node) && site.Parent.IsListed() {
			return site.Parent
		}
	}
}
