package twins

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gomutants/internal/recheck"
	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// change is all that an edit does, said of one node.
type change struct {
	*source.Site
	kind  kind
	value constant.Value
}

type kind int

const (
	// negated is evaluated as before, and gives the opposite.
	negated kind = iota
	// fixed gives the value, and does nothing else.
	fixed
	// increased is an integer that is evaluated as before, and has the value added to it.
	increased
	// emptied is a block or a clause with no statements, or a composite literal with no elements.
	emptied
	// removed is a statement that does nothing, or a keyed field that is left out.
	removed
)

var literals = map[string]constant.Value{
	"true": constant.MakeBool(true), "false": constant.MakeBool(false), "0": constant.MakeInt64(0), `""`: constant.MakeString(""),
}

// describe returns nil for an edit that is of none of the kinds.
func (f *Finder) describe(c *rules.Candidate, folded *recheck.Folded) *change {
	// Equal values of other types differ in an interface, and a call on another line shows in runtime.Caller.
	if c.Retypes || source.AddedLines(c.Text, c.Edit) != 0 {
		return nil
	}
	if folded != nil {
		if folded.UsesIota() {
			return nil
		}
		return &change{folded.Root, fixed, folded.Value}
	}
	switch c.Change {
	case rules.Negate:
		return &change{Site: c.Site, kind: negated}
	case rules.Swap:
		return describeComparison(c)
	case rules.Nudge:
		return &change{c.Site, increased, constant.UnaryOp(c.Operator, constant.MakeInt64(1), 0)}
	case rules.Replace:
		if value := literals[c.Literal]; value != nil {
			return &change{c.Site, fixed, value}
		}
		if strings.HasSuffix(c.Literal, "{}") {
			return &change{Site: c.Site, kind: emptied}
		}
	case rules.Force:
		// An ok that is declared here and mentioned once is as good as replaced there.
		variable, _ := c.Package.Info.Defs[c.OK(c.Node)].(*types.Var)
		if mentions := f.mentions()[variable]; len(mentions) == 1 {
			return &change{mentions[0], fixed, literals[c.Literal]}
		}
	case rules.Delete, rules.Omit:
		return &change{Site: c.Site, kind: removed}
	case rules.Empty:
		return &change{Site: c.Site, kind: emptied}
	case rules.Unmatch:
		if source.Is[*ast.CaseClause](c.Node) && hasOnlyDistinctCases(c.Parent.Parent) {
			return &change{Site: c.Site, kind: emptied}
		}
	}
	return nil
}

// boundarySteps gives, for each old and new operator, what could be added to the right operand instead.
var boundarySteps = map[[2]token.Token]int64{
	{token.LSS, token.LEQ}: 1, {token.LEQ, token.LSS}: -1, {token.GTR, token.GEQ}: -1, {token.GEQ, token.GTR}: 1,
}

func describeComparison(c *rules.Candidate) *change {
	comparison, ok := c.Node.(*ast.BinaryExpr)
	if !ok {
		return nil
	}
	kinds := c.OperandKinds(comparison)
	// NaN is unequal to all, but neither less nor greater.
	if source.AreOpposites(comparison.Op, c.Operator) && (isEquality(c.Operator) || kinds&source.Float == 0) {
		return &change{Site: c.Site, kind: negated}
	}
	// Only a constant can be stepped, since a variable might overflow.
	bound, step := comparison.Y, boundarySteps[[2]token.Token{comparison.Op, c.Operator}]
	if !c.IsConstant(bound) {
		bound, step = comparison.X, -step
	}
	if step == 0 || kinds != source.Integer || !c.IsConstant(bound) {
		return nil
	}
	return &change{c.Down(bound), fixed, constant.BinaryOp(c.Facts(bound).Value, token.ADD, constant.MakeInt64(step))}
}

func isEquality(operator token.Token) bool { return operator == token.EQL || operator == token.NEQ }

// hasOnlyDistinctCases reports whether a value that loses its case in a switch runs nothing instead. The
// compiler lets no constant integer or string repeat.
func hasOnlyDistinctCases(choice *source.Site) bool {
	statement := choice.Node.(*ast.SwitchStmt)
	mayMatch := func(clause ast.Stmt) bool {
		values := clause.(*ast.CaseClause).List
		return values == nil || slices.ContainsFunc(values, func(value ast.Expr) bool { return !choice.IsConstant(value) })
	}
	return source.KindsOf(choice.TypeOf(statement.Tag)).Within(source.Integer|source.String) && !slices.ContainsFunc(statement.Body.List, mayMatch)
}
