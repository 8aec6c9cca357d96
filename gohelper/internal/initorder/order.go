package initorder

import (
	"go/ast"
	"slices"
)

func (g *Graph) sort() {
	for _, each := range g.variables {
		reached := reach([]*node{each}, nil)
		g.reached, g.awaited = append(g.reached, reached), append(g.awaited, positions(reached))
	}
	g.ranks = ranks(g.awaited)
	for position, each := range g.variables {
		if slices.Min(g.ranks[position:]) < g.ranks[position] {
			g.late = append(g.late, each)
		}
	}
}

// positions returns those of the variables among some nodes.
func positions(nodes map[*node]bool) (found []int) {
	for each := range nodes {
		if each.variable != nil {
			found = append(found, each.variable.position)
		}
	}
	return found
}

// ranks takes what each variable waits for, and returns each one's turn, counted from 1.
func ranks(awaited [][]int) []int {
	turns := make([]int, len(awaited))
	isPending := func(position int) bool { return turns[position] == 0 }
	for turn := range awaited {
		for position, others := range awaited {
			if isPending(position) && !slices.ContainsFunc(others, isPending) {
				turns[position] = turn + 1
				break
			}
		}
	}
	return turns
}

// RemovalMatters reports whether, without some code, two initialisers swap places of which one could
// notice the other.
func (g *Graph) RemovalMatters(code []ast.Node) bool {
	removed, edited := map[*ast.Ident]bool{}, []*node{}
	for _, part := range code {
		for inner := range ast.Preorder(part) {
			if name, _ := inner.(*ast.Ident); g.owners[name] != nil {
				removed[name], edited = true, append(edited, g.owners[name]...)
			}
		}
	}
	// A variable that already goes before all later ones gains nothing by waiting for less.
	var awaited [][]int
	for _, each := range g.late {
		if !g.leadsTo(each, edited) {
			continue
		}
		position := each.variable.position
		if rest := positions(reach([]*node{each}, removed)); len(rest) < len(g.awaited[position]) {
			if awaited == nil {
				awaited = slices.Clone(g.awaited)
			}
			awaited[position] = rest
		}
	}
	return awaited != nil && g.differsFrom(ranks(awaited))
}

// RenamingMatters reports whether an initialiser leads to a call, and either the function that it names
// or one with the new name leads to a variable. A guard would mention both.
func (g *Graph) RenamingMatters(called *ast.Ident, newName string) bool {
	if !slices.ContainsFunc(g.variables, func(each *node) bool { return g.leadsTo(each, g.owners[called]) }) {
		return false
	}
	twins := slices.DeleteFunc(slices.Clone(g.functions), func(each *node) bool {
		return each.name != called.Name && each.name != newName
	})
	return len(positions(reach(twins, nil))) > 0
}

func (g *Graph) leadsTo(from *node, targets []*node) bool {
	return slices.ContainsFunc(targets, func(target *node) bool {
		return target == from || g.reached[from.variable.position][target]
	})
}

func (g *Graph) differsFrom(ranks []int) bool {
	for a, first := range g.variables {
		for b, second := range g.variables {
			swapped := g.ranks[a] < g.ranks[b] != (ranks[a] < ranks[b])
			if swapped && first.variable.calls && second.variable.mindsCalls() {
				return true
			}
		}
	}
	return false
}

// mindsCalls reports whether it can matter which of its initialiser and a call elsewhere comes first.
func (v *variable) mindsCalls() bool { return v.calls || v.reads || v.computed && v.inMethod }
