package instrument

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"gomutants/internal/protocol"
	"gomutants/internal/purity"
	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// copyLimit bounds the bytes that one guard copies, so that a file grows linearly with its mutants.
const copyLimit = 2048

// branchToCopy runs an edited copy of something around the edit in the place of the original. That
// is the text edit itself, so it is right for any mutant, but it is the largest form:
//
//	(On(slot) && (copy) || !IsActive(slot) && (original))
//	if On(slot) { copy } else { original }
//	func() T { if On(slot) { return copy }; return original }()
func (g *guard) branchToCopy() []splice.Piece {
	var values []*source.Site
	site := g.extent
	for g.Edit.Start < g.Offset(site.Node.Pos()) || g.Offset(site.Node.End()) < g.Edit.End {
		site = site.Parent
	}
	for ; site.Expr() != nil && lengthAfter(site.Node.Pos(), site.Node.End(), g.Edit) <= copyLimit; site = site.Parent {
		if g.Retypes || !g.isSelfContained(site) {
			continue
		}
		if source.KindsOf(site.Type()) == source.Bool {
			if pieces := g.branchInCondition(site); pieces != nil {
				return pieces
			}
		}
		values = append(values, site)
	}
	if pieces := g.branchInStatement(site); pieces != nil {
		return pieces
	}
	// A function literal comes last: it adds a stack frame, and renumbers the literals after it.
	for _, value := range values {
		if pieces := g.branchInLiteral(value); pieces != nil {
			return pieces
		}
	}
	return nil
}

// isSelfContained reports whether an expression is one value that need be neither constant nor
// addressable, and that can be computed on the spot.
func (g *guard) isSelfContained(site *source.Site) bool {
	switch parent := site.WithParentheses().Parent.Node.(type) {
	case *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt:
		return false
	case *ast.UnaryExpr:
		if parent.Op == token.AND {
			return false
		}
	}
	switch node := site.Node.(type) {
	case *ast.BinaryExpr, *ast.CallExpr:
	case *ast.KeyValueExpr:
		return false
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			return false
		}
	case *ast.CompositeLit:
		if node.Type == nil {
			return false
		}
	default:
		// Any other may be a variable or have a second, optional result, unless the edit is all of it.
		if site != g.extent {
			return false
		}
	}
	// The new expression may read memory where the old one did not.
	if (g.Change == rules.Rewrite || g.Change == rules.Equate) && g.order.PrecedesCall(site) {
		return false
	}
	return g.Facts(site.Node).IsValue() && !site.IsAssigned() && !site.IsElementIndex() && g.order.CanHasten(site)
}

func (g *guard) branchInCondition(site *source.Site) []splice.Piece {
	edited := g.copyOf(site.Node, g.Edit)
	if _, result := site.Return(); edited == "" || g.Change == rules.Replace && result != nil {
		return nil
	}
	active, inactive := typedAs(site.Type(), g.onIf(g.differenceBefore(site))), typedAs(site.Type(), "!"+g.isActive())
	return g.wrap(site.Node, splice.Expression, "("+active+" && ("+edited+") || "+inactive+" && (", "))")
}

func (g *guard) branchInStatement(site *source.Site) []splice.Piece {
	// For an edit in its header, a compound statement is too much to copy.
	if g.Change == rules.Delete || !canEnclose(site) || !isSimple(site.Node) && (site != g.Site || declaresLabel(site.Node)) {
		return nil
	}
	edited := g.copyOf(site.Node, g.Edit)
	if edited == "" || g.Change == rules.Rewrite && declares(edited) {
		return nil
	}
	return g.wrapStatement(site, "if "+g.onIf(g.differenceBefore(site))+" { "+edited+" } else { ", " }")
}

// declares reports whether statements would add a name to their block, or are no statements at all.
func declares(statements string) bool {
	function, err := parser.ParseExpr("func() { " + statements + " }")
	literal, ok := function.(*ast.FuncLit)
	return err != nil || !ok || slices.ContainsFunc(literal.Body.List, source.Declares)
}

func (g *guard) branchInLiteral(site *source.Site) []splice.Piece {
	t := site.Type()
	if _, result := site.Return(); result != nil && g.Change == rules.Replace {
		t = result
	}
	edited, spelling := g.copyOf(site.Node, g.Edit), g.Spell(t)
	if edited == "" || spelling == "" || g.recovers(site.Node) {
		return nil
	}
	before := "func() " + spelling + " { if " + g.onIf(g.differenceBefore(site)) + " { return " + edited + " }; return "
	return g.wrap(site.Node, splice.Expression, before, " }()")
}

func (g *guard) copyOf(node ast.Node, edits ...protocol.Edit) string {
	return g.copyBetween(node.Pos(), node.End(), edits...)
}

func lengthAfter(start, end token.Pos, edits ...protocol.Edit) int {
	length := int(end - start)
	for _, edit := range edits {
		length += len(edit.Text) - (edit.End - edit.Start)
	}
	return length
}

// copyBetween returns code on one line, with edits made and without other guards. It returns "" if
// that is too long, moves a call to another line, or holds a function literal or a branch whose copy
// would run without its entry being recorded.
func (g *guard) copyBetween(start, end token.Pos, edits ...protocol.Edit) string {
	if lengthAfter(start, end, edits...) > copyLimit {
		return ""
	}
	for branch := range g.file.effects.BranchesOf(g.File) {
		if start <= branch.Pos() && branch.Pos() < end {
			return ""
		}
	}
	text := splice.Apply(g.Text[g.Offset(start):g.Offset(end)], g.Offset(start), edits...)
	if !strings.Contains(text, "\n") && !strings.Contains(text, "func") && !strings.Contains(text, "/*") {
		return text
	}
	if g.callsOnLaterLine(start, end, edits) {
		return ""
	}
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	var words []string
	for {
		switch _, kind, word := tokens.Scan(); {
		case kind == token.EOF:
			return strings.TrimSuffix(strings.Join(words, " "), " ;")
		case kind == token.FUNC:
			return ""
		case kind == token.STRING && word[0] == '`':
			words = append(words, strconv.Quote(word[1:len(word)-1]))
		case kind.IsLiteral():
			words = append(words, word)
		default:
			words = append(words, kind.String())
		}
	}
}

// callsOnLaterLine reports whether edited code has a call that could ask for its own line, as a logger
// does, below its first line.
func (g *guard) callsOnLaterLine(start, end token.Pos, edits []protocol.Edit) (found bool) {
	firstLine, _, _ := strings.Cut(g.Text[g.Offset(start):g.Offset(end)], "\n")
	around := g.Site
	for around.Parent != nil && (start < around.Node.Pos() || around.Node.End() < end) {
		around = around.Parent
	}
	ast.Inspect(around.Node, func(node ast.Node) bool {
		if found || node == nil || node.End() <= start || end <= node.Pos() {
			return false
		}
		call, ok := node.(*ast.CallExpr)
		if !ok || call.Lparen < start+token.Pos(len(firstLine)) || end <= call.Lparen {
			return true
		}
		isRemoved := slices.ContainsFunc(edits, func(edit protocol.Edit) bool {
			return edit.Start <= g.Offset(call.Pos()) && g.Offset(call.End()) <= edit.End && !strings.Contains(edit.Text, g.TextOf(call))
		})
		function, _ := g.File.Called(call).(*types.Func)
		found = !isRemoved && g.IsCall(call) && (function == nil || !purity.IsStandard(function))
		return true
	})
	return found
}
