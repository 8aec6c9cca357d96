package filter

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"gomutants/internal/purity"
	"gomutants/internal/rules"
	"gomutants/internal/source"
)

// outputs are the functions and Logger methods that write to a log and then return.
var outputs = map[string][]string{
	"log": {"Print", "Printf", "Println", "Output"},
	"log/slog": {
		"Debug", "Info", "Warn", "Error", "Log", "LogAttrs", "DebugContext", "InfoContext", "WarnContext", "ErrorContext",
	},
}

// growers are the packages whose Grow reserves room.
var growers = []string{"bytes", "slices", "strings"}

// noise finds the edits that change nothing but what a log says or how much memory is reserved.
type noise struct {
	judge purity.Judge
}

func (n *noise) onlyLogs(c *rules.Candidate) string {
	isOutput := func(call *ast.CallExpr) bool {
		function, ok := c.File.Called(call).(*types.Func)
		return ok && function.Pkg() != nil && slices.Contains(outputs[function.Pkg().Path()], function.Name())
	}
	if call := n.changedOnly(c, isOutput, func(call *ast.CallExpr, _ ast.Node) bool { return isOutput(call) }); call != nil {
		return fmt.Sprintf("%s only writes to a log", c.Quote(call.Fun))
	}
	return ""
}

func (n *noise) onlyReserves(c *rules.Candidate) string {
	isGrow := func(call *ast.CallExpr) bool {
		function, ok := c.File.Called(call).(*types.Func)
		return ok && function.Name() == "Grow" && function.Pkg() != nil && slices.Contains(growers, function.Pkg().Path())
	}
	isHint := func(call *ast.CallExpr, part ast.Node) bool {
		if len(call.Args) == 0 || part != call.Args[len(call.Args)-1] {
			return false
		}
		// The second argument for a slice is its length, and a channel's buffer decides what blocks.
		_, isMap := c.TypeOf(call).Underlying().(*types.Map)
		return isGrow(call) || c.Builtin(call) == "make" && (len(call.Args) == 3 || len(call.Args) == 2 && isMap)
	}
	if call := n.changedOnly(c, isGrow, isHint); call != nil && !looksAtRoom(c, call) {
		return fmt.Sprintf("%s only says how much room to reserve", c.Quote(call.Args[len(call.Args)-1]))
	}
	return ""
}

// changedOnly returns a call that an edit changes without changing anything else: either whole, as
// a statement, or in the value of one part.
func (n *noise) changedOnly(c *rules.Candidate, whole func(*ast.CallExpr) bool, inPart func(*ast.CallExpr, ast.Node) bool) *ast.CallExpr {
	hasEffects := func(code ast.Expr) bool { return !n.judge.OnlyComputes(c.File, code) }
	if call := callStatement(c.Site); call != nil && whole(call) && !hasEffects(call.Fun) && !slices.ContainsFunc(call.Args, hasEffects) {
		return call
	}
	for part := range enclosing(c.Site) {
		call, ok := part.Parent.Node.(*ast.CallExpr)
		if !ok || !inPart(call, part.Node) {
			continue
		}
		if c.Change != rules.Swap && c.Change != rules.Negate && hasEffects(c.Expr()) {
			return nil
		}
		// On its way there, the value must not be passed to code that does more, decide if that runs, or
		// pick an element that may not be there.
		for site := c.Site; site != part.Parent; site = site.Parent {
			switch node := site.Node.(type) {
			case *ast.CallExpr:
				if !n.judge.CalleeOnlyComputes(c.File, node) {
					return nil
				}
			case *ast.UnaryExpr:
				if node.Op == token.ARROW {
					return nil
				}
			case *ast.IndexExpr, *ast.SliceExpr:
				return nil
			case *ast.BinaryExpr:
				if source.IsConnective(node.Op) && hasEffects(node.Y) {
					return nil
				}
			}
		}
		return call
	}
	return nil
}

// enclosing yields an expression and those around it, up to the nearest statement.
func enclosing(site *source.Site) func(func(*source.Site) bool) {
	return func(yield func(*source.Site) bool) {
		for ; site.Expr() != nil && yield(site); site = site.Parent {
		}
	}
}

// callStatement returns the call that is all of a statement or of a block, or nil.
func callStatement(site *source.Site) *ast.CallExpr {
	node := site.Node
	if source.Is[*ast.CallExpr](node) {
		node = site.Parent.Node
	}
	if block, ok := node.(*ast.BlockStmt); ok && len(block.List) == 1 && source.Is[*ast.IfStmt](site.Parent.Node) {
		node = block.List[0]
	}
	switch statement := node.(type) {
	case *ast.ExprStmt:
		call, _ := ast.Unparen(statement.X).(*ast.CallExpr)
		return call
	case *ast.DeferStmt:
		return statement.Call
	}
	return nil
}
