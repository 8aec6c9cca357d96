package rules

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"strings"
	"unicode"
	"unicode/utf8"

	"gomutants/internal/protocol"
	"gomutants/internal/source"
)

// Change says what an edit does to its node. Later steps go by this and never by the rule's name.
type Change int

const (
	// Swap puts Candidate.Operator in the place of the node's operator.
	Swap Change = iota
	// Negate gives a boolean expression the opposite value, and evaluates the same operands.
	Negate
	// Replace puts Candidate.Literal in the place of an expression.
	Replace
	// Delete removes a statement.
	Delete
	// Rewrite is any other edit within an expression or a statement.
	Rewrite
	// Revalue gives a constant the value of Candidate.Literal.
	Revalue
	// Nudge adds 1 to an integer or takes 1 from it, by Candidate.Operator.
	Nudge
	// Rename calls another function of the same type.
	Rename
	// Equate turns a call of errors.Is into a comparison of its arguments.
	Equate
	// Ignore makes a call and takes its result as true.
	Ignore
	// Neutralise puts nil in the place of a call of recover.
	Neutralise
	// Omit removes a keyed field from a struct literal.
	Omit
	// Force gives Candidate.Literal to the ok of a comma-ok assignment, after it.
	Force
	// Hasten makes a plain call of a go or a defer statement.
	Hasten
	// Empty removes the statements of a block or a clause.
	Empty
	// BreakFirst and BreakLast add a break at either end of a loop's body.
	BreakFirst
	BreakLast
	// Unmatch removes a value from a case of a switch, or the case that has only one.
	Unmatch
	// Unselect removes a clause of a select.
	Unselect
	// Together makes the edits of Candidate.Parts.
	Together
)

// Part is an edit within a listed statement.
type Part struct {
	Statement ast.Stmt
	Edit      protocol.Edit
}

// Candidate is an edit of one node.
type Candidate struct {
	*source.Site
	Rule     string
	Edit     protocol.Edit
	Change   Change
	Operator token.Token
	Literal  string
	// Subject is the type that decides whether the edit makes sense, and Needs the kinds for which it
	// does. Subject is nil if any type will do.
	Subject types.Type
	Needs   source.Kinds
	// Sameness is as in protocol.Mutant.
	Sameness string
	// Retypes says that an edited expression may have another type.
	Retypes bool
	// Dropped holds the code that an edit other than a Replace or a Delete takes out of use.
	Dropped []ast.Node
	// Flaw is the compiler's objection, where the rule can tell.
	Flaw  string
	Parts []Part
}

// Removed returns the code whose mentions of variables, imports and labels no longer count as uses.
func (c *Candidate) Removed() []ast.Node {
	if c.Change == Replace || c.Change == Delete {
		return []ast.Node{c.Node}
	}
	return c.Dropped
}

// Regrouped returns the expression within which a new operator of another precedence takes other
// operands than the old one had, or nil if it takes the same.
func (c *Candidate) Regrouped() *source.Site {
	operation, ok := c.Node.(*ast.BinaryExpr)
	if !ok || c.Change != Swap || c.Operator.Precedence() == operation.Op.Precedence() {
		return nil
	}
	level := c.Operator.Precedence()
	var root *source.Site
	if source.Precedence(operation.X) < level || source.Precedence(operation.Y) <= level {
		root = c.Site
	}
	// A looser operator gives up its right side to a tighter one after it, and its left side to an
	// equal one before it.
	for inner := c.Site; ; inner = inner.Parent {
		outer, ok := inner.Parent.Node.(*ast.BinaryExpr)
		if !ok || outer.Op.Precedence() < level || outer.Op.Precedence() == level && outer.X == inner.Node {
			return root
		}
		root = inner.Parent
	}
}

// Extent returns the smallest node whose meaning the edit changes as a whole.
func (c *Candidate) Extent() *source.Site { return cmp.Or(c.Regrouped(), c.Site) }

// LostLines returns how many more line breaks the edit removes than it adds.
func (c *Candidate) LostLines() int {
	return max(0, -source.AddedLines(c.Text, c.Edit))
}

// keepLines leaves the code below where it was, for tests that check line numbers. A line break could
// end a return statement, so there that is left to a fixup.
func (c *Candidate) keepLines() {
	if lines := c.LostLines(); lines > 0 && !source.Is[*ast.ReturnStmt](c.Statement().Node) {
		c.Edit.Text = strings.Repeat("\n", lines) + c.Edit.Text
	}
}

// separateTokens keeps the new text from merging with its neighbours, as in a--b or x/*p.
func (c *Candidate) separateTokens() {
	before, after, text := c.Text[:c.Edit.Start], c.Text[c.Edit.End:], c.Edit.Text
	if text != "" && merges(text, after) {
		c.Edit.Text += " "
	}
	if text == "" {
		text = after
	}
	if merges(before, text) {
		c.Edit.Text = " " + c.Edit.Text
	}
}

func merges(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	switch string([]rune{last, first}) {
	case "++", "--", "/*", "//", "<-", "<<", "&&", "&^":
		return true
	}
	return isInWord(last) && isInWord(first)
}

func isInWord(character rune) bool {
	return character == '_' || unicode.IsLetter(character) || unicode.IsDigit(character)
}
