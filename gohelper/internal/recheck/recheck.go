// Package recheck type-checks the edits that may not compile, and works out the values of edited
// constant expressions.
//
// Checking the enclosing function again for each edit would take quadratic time. Instead the edited
// expression and the one construct around it are rebuilt in a package of their own.
package recheck

import (
	"errors"
	"go/ast"
	"go/constant"
	"go/token"

	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// Folded is the constant expression that holds an edit, and its value after the edit.
type Folded struct {
	Root  *source.Site
	Value constant.Value
}

// UsesIota reports whether Value may not be the only one: the lines below `1 << iota` repeat it with others.
func (f *Folded) UsesIota() bool {
	for node := range ast.Preorder(f.Root.Node) {
		if name, ok := node.(*ast.Ident); ok && name.Name == "iota" {
			return true
		}
	}
	return false
}

// Checker checks the edits of one file.
type Checker struct {
	// taken holds the constant cases or keys of each switch and composite literal seen so far.
	taken map[ast.Node]map[string]bool
}

// Check returns the type checker's objection to an edit. It returns a Folded for an edit
// within a constant expression.
func (c *Checker) Check(candidate *rules.Candidate) (*Folded, error) {
	if candidate.Flaw != "" {
		return nil, errors.New(candidate.Flaw)
	}
	if assignment, ok := candidate.Node.(*ast.AssignStmt); ok && mayNotAssign(candidate, assignment) {
		return nil, newScratch(candidate).assign(assignment)
	}
	root := affected(candidate)
	if root == nil {
		return nil, nil
	}
	value, err := newScratch(candidate).evaluate(root)
	if err != nil || !root.IsConstant(root.Node) {
		return nil, err
	}
	folded := &Folded{root, value}
	return folded, c.checkUnique(folded)
}

// affected returns the expression to check again, or nil for an edit that is sure to compile.
func affected(candidate *rules.Candidate) *source.Site {
	switch candidate.Change {
	case rules.Swap, rules.Negate, rules.Revalue, rules.Rename:
	default:
		return nil
	}
	root := candidate.Extent()
	// All operands of && and || have one type, so any grouping of them compiles.
	regroupsNumbers := candidate.Regrouped() != nil && !source.IsConnective(candidate.Operator)
	if !root.IsConstant(root.Node) && !regroupsNumbers && !dividesByZero(candidate) {
		return nil
	}
	for root.IsConstant(root.Node) && root.IsConstant(root.Parent.Node) && !measuresType(root.Parent) {
		root = root.Parent
	}
	return root
}

// mayNotAssign is true of a division by a constant, and of a shift count that becomes the value.
func mayNotAssign(candidate *rules.Candidate, assignment *ast.AssignStmt) bool {
	value := assignment.Rhs[0]
	if candidate.Operator == token.ASSIGN {
		isShift := assignment.Tok == token.SHL_ASSIGN || assignment.Tok == token.SHR_ASSIGN
		return isShift && (candidate.IsConstant(value) || !candidate.TakesTypeFromContext(value))
	}
	return candidate.Operator == token.QUO_ASSIGN && candidate.IsZero(value)
}

func dividesByZero(candidate *rules.Candidate) bool {
	operation, ok := candidate.Node.(*ast.BinaryExpr)
	return ok && candidate.Operator == token.QUO && candidate.IsZero(operation.Y)
}

// measuresType is true of unsafe.Sizeof and its like, whose value does not depend on their operand's.
func measuresType(site *source.Site) bool {
	call, ok := site.Node.(*ast.CallExpr)
	return ok && token.IsExported(site.Builtin(call))
}
