package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"gomutants/internal/evaluation"
	"gomutants/internal/protocol"
	"gomutants/internal/recheck"
	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// A form is one way to write a guard. It returns nil for a mutant that it cannot express.
type form func(*guard) []splice.Piece

// forms go from the small and exact to the general.
var forms = []form{
	(*guard).pickConstant,
	(*guard).flip,
	(*guard).forceTruth,
	(*guard).callOperator,
	(*guard).negateValue,
	(*guard).steerChain,
	(*guard).negateStep,
	(*guard).skipStatement,
	(*guard).zeroResult,
	(*guard).zeroField,
	(*guard).chooseArgument,
	(*guard).nudgeBound,
	(*guard).ignoreResult,
	(*guard).forceOK,
	(*guard).skipBody,
	(*guard).leaveAtEnd,
	(*guard).missCase,
	(*guard).selectWithout,
	(*guard).callLiteralAtOnce,
	(*guard).recoverAhead,
	(*guard).editTogether,
	(*guard).branchToCopy,
	(*guard).zeroAnyField,
}

// guard is a mutant for which a form is sought.
type guard struct {
	*rules.Candidate
	file  *File
	order *evaluation.Facts
	// folded is set for an edit within a constant expression.
	folded *recheck.Folded
	// extent is the smallest node that the edit changes as a whole.
	extent *source.Site
	slot   string
}

// Guard adds a guard for a mutant, or returns nil if the mutant needs a build of its own.
func (f *File) Guard(candidate *rules.Candidate, folded *recheck.Folded) *protocol.Guard {
	g := &guard{Candidate: candidate, file: f, order: f.order(), folded: folded, extent: candidate.Extent(), slot: mark(f.slots)}
	if folded != nil {
		g.extent = folded.Root
	}
	if !g.mayRunCode() || g.reordersMapEntries() || g.reordersInitialisers() || g.movesCall() {
		return nil
	}
	for _, form := range forms {
		if pieces := form(g); pieces != nil {
			added := &protocol.Guard{Index: f.guards, Slot: f.newSlot()}
			f.guards++
			f.splices.Add(&added.Index, pieces...)
			return added
		}
	}
	return nil
}

// mayRunCode is false where a call would not compile, or would make the program evaluate what it
// otherwise only takes the type of.
func (g *guard) mayRunCode() bool {
	if g.Context != source.RunTime || g.extent.Constant != nil && g.extent.Constant != g.extent.WithParentheses() {
		return false
	}
	for site := g.extent; site.Parent != nil; site = site.Parent {
		switch parent := site.Parent.Node.(type) {
		case *ast.RangeStmt:
			if site.Node == parent.X && parent.Value == nil && source.ArrayOf(site.Type()) != nil {
				return false
			}
		case *ast.FuncDecl:
			return !mustNotGrowStack(parent)
		}
	}
	return true
}

func mustNotGrowStack(function *ast.FuncDecl) bool {
	return function.Doc != nil && slices.ContainsFunc(function.Doc.List, func(comment *ast.Comment) bool {
		return comment.Text == "//go:nosplit"
	})
}

func (g *guard) wrap(node ast.Node, layer splice.Layer, before, after string) []splice.Piece {
	return splice.Wrap(g.Offset(node.Pos()), g.Offset(node.End()), layer, before, after)
}

// open writes the start of a call of the runtime, up to the argument after the slot.
func (g *guard) open(function string) string {
	return g.openWith(function, g.slot)
}

func (g *guard) openWith(function, first string) string {
	return g.file.runtime + "." + function + "(" + first + ", "
}

// instantiate adds a type argument to a function's name if its operand has no type of its own. It
// returns "" if the type cannot be written.
func (g *guard) instantiate(function string, untyped bool, t types.Type) string {
	if !untyped {
		return function
	}
	if spelling := g.Spell(t); spelling != "" {
		return function + "[" + spelling + "]"
	}
	return ""
}

// claim reports whether this is the first guard to replace an operator.
func (g *guard) claim(operator token.Pos) bool {
	taken := g.file.claimed[operator]
	g.file.claimed[operator] = true
	return !taken
}

// asUntyped is appended to a bool to let it stand for a value of the type. It does without the name
// true, which may be shadowed.
func asUntyped(t types.Type) string {
	if source.IsPlainBool(t) {
		return ""
	}
	return " == (0 == 0)"
}
