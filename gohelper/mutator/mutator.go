// Package mutator lets a Go package add rules to go-mutants. The package calls [Register] from an
// init function, and is named in `mutation.mutators`.
package mutator

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A Mutator is called for each node of each file that is mutated, parents first, and never
// concurrently. It returns the mutations of that node, and changes nothing itself.
type Mutator func(pkg *types.Package, info *types.Info, node ast.Node) []Mutation

// A Mutation is one edit of a node, or of anything in its top-level declaration.
type Mutation struct {
	// Position is where an error about this mutation points. It defaults to the node's. The mutant
	// itself is reported where its text changes.
	Position token.Pos
	// Change edits the syntax tree in place.
	Change func()
	// Reset undoes Change.
	Reset func()
}

// A Registration is a mutator and the name of its rule.
type Registration struct {
	Name    string
	Mutator Mutator
}

var registered []Registration

// Register adds a rule. go-mutants refuses to run if the name is taken, starts with -, holds --, or
// holds anything but letters, digits and the characters - _ . / :
func Register(name string, mutator Mutator) {
	registered = append(registered, Registration{name, mutator})
}

// Registered returns what [Register] was given, in order.
func Registered() []Registration { return slices.Clone(registered) }
