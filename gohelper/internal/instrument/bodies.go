package instrument

import (
	"go/ast"
	"go/token"
	"go/types"

	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// skipBody empties a block or a clause, or leaves a loop at once:
//
//	{ if !On(slot) { statements } }
//	case v: if On(slot) { break }; statements
func (g *guard) skipBody() []splice.Piece {
	leave := "if " + g.on() + " { break }"
	switch block, isBlock := g.Node.(*ast.BlockStmt); {
	case g.Change == rules.BreakFirst:
		return []splice.Piece{g.file.atStart(source.LoopBody(g.Node), leave)}
	case g.Change != rules.Empty:
		return nil
	case isBlock:
		return g.wrap(block, splice.Expression, "{ if !"+g.on()+" ", " }")
	}
	return []splice.Piece{g.afterColon(g.Node, leave)}
}

func (g *guard) afterColon(clause ast.Node, statement string) splice.Piece {
	colon, _ := source.Clause(clause)
	return splice.Insert(g.Offset(colon)+1, statement+";")
}

// leaveAtEnd ends a loop after one turn. Where going on has no effect but the next turn, a flag lets
// that turn record the infection.
func (g *guard) leaveAtEnd() []splice.Piece {
	if g.Change != rules.BreakLast {
		return nil
	}
	body := source.LoopBody(g.Node)
	end := g.Offset(body.Rbrace)
	if loop, ok := g.Node.(*ast.RangeStmt); !ok || loop.Tok == token.ASSIGN || !isCollection(g.TypeOf(loop.X)) {
		return []splice.Piece{splice.Insert(end, "; if "+g.on()+" { break };")}
	}
	flag, declaration := g.variable(" = 0 != 0")
	return []splice.Piece{
		declaration,
		g.file.atStart(body, "if "+flag+" { "+g.on()+" }"),
		splice.Insert(end, "; if "+g.onIfActive()+" { break }; "+flag+" = "+g.armed()+";"),
	}
}

func isCollection(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Chan, *types.Signature, *types.Interface:
		return false
	}
	return true
}

// variable declares one for the guard in the enclosing function, where no goto can jump over it.
func (g *guard) variable(typeOrValue string) (name string, declaration splice.Piece) {
	name = g.file.freeName()
	return name, g.file.atStart(source.Body(g.Function.Node), "var "+name+typeOrValue)
}
