package twins

import (
	"go/ast"
	"go/constant"
	"go/token"

	"gomutants/internal/source"
)

// widen says the same change of the next node out, or returns nil if that would not be exact.
func (f *Finder) widen(c *change) *change {
	switch parent := c.Parent.Node.(type) {
	case *ast.ParenExpr:
		return &change{c.Parent, c.kind, c.value}
	case *ast.UnaryExpr:
		if parent.Op == token.NOT && c.kind == fixed {
			return &change{c.Parent, fixed, constant.UnaryOp(token.NOT, c.value, 0)}
		}
		if parent.Op == token.NOT {
			return &change{Site: c.Parent, kind: negated}
		}
	case *ast.BinaryExpr:
		return f.widenOperand(c, parent)
	case *ast.KeyValueExpr:
		// A zero in an interface is not the interface's zero.
		if field := c.Field(parent); field != nil && c.givesZero() && !source.Boxes(c.Type(), field.Type()) {
			return &change{Site: c.Parent, kind: removed}
		}
	case *ast.CompositeLit:
		if c.kind == removed && len(parent.Elts) == 1 {
			return &change{Site: c.Parent, kind: emptied}
		}
	case *ast.IfStmt:
		return f.widenPartOfIf(c, parent)
	case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
		if c.kind == removed && c.IsListed() && len(source.Statements(parent)) == 1 {
			return &change{Site: c.Parent, kind: emptied}
		}
	}
	return nil
}

func (f *Finder) widenOperand(c *change, operation *ast.BinaryExpr) *change {
	isLeft := c.Node == operation.X
	switch operation.Op {
	case token.LAND, token.LOR:
		decides := c.kind == fixed && constant.BoolVal(c.value) == (operation.Op == token.LOR)
		if decides && (isLeft || f.order().CanSpeculate(operation.X)) {
			return &change{c.Parent, fixed, c.value}
		}
	case token.EQL, token.NEQ:
		// An interface may equal neither truth value.
		if c.negates() && source.KindsOf(c.TypeOf(operation.X))|source.KindsOf(c.TypeOf(operation.Y)) == source.Bool {
			return &change{Site: c.Parent, kind: negated}
		}
	case token.ADD, token.SUB:
		// Integers wrap around, so the order of additions makes no difference. Floats round.
		if c.OperandKinds(operation) != source.Integer {
			return nil
		}
		if increase := c.increase(); increase != nil {
			if !isLeft {
				increase = constant.UnaryOp(operation.Op, increase, 0)
			}
			return &change{c.Parent, increased, increase}
		}
	}
	return nil
}

func (f *Finder) widenPartOfIf(c *change, branch *ast.IfStmt) *change {
	switch {
	case branch.Else != nil:
	case c.kind == emptied && f.order().CanSpeculate(branch.Cond):
		return &change{c.Parent.Down(branch.Cond), fixed, constant.MakeBool(false)}
	case c.givesZero() && c.Node == branch.Cond && branch.Init == nil:
		return &change{Site: c.Parent, kind: removed}
	}
	return nil
}

// negates also holds where a constant truth value becomes the other one.
func (c *change) negates() bool {
	old := c.Facts(c.Node).Value
	return c.kind == negated || c.kind == fixed && old != nil && old.Kind() == constant.Bool && constant.Compare(old, token.NEQ, c.value)
}

// increase returns how much is added to an integer, or nil.
func (c *change) increase() constant.Value {
	if old := c.Facts(c.Node).Value; c.kind == fixed && old != nil {
		return constant.BinaryOp(c.value, token.SUB, old)
	}
	if c.kind == increased {
		return c.value
	}
	return nil
}

func (c *change) givesZero() bool {
	if c.kind == fixed {
		return source.IsZeroValue(c.value)
	}
	return c.kind == emptied && source.KindsOf(c.Type()) == source.Aggregate
}
