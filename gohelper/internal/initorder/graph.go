// Package initorder says whether an edit changes the order in which package-level variables are
// initialised.
//
// Go repeatedly initialises the first variable that waits for no other. A variable waits for all that
// its initialiser mentions, directly or through functions and methods:
//
//	var child = register(parent())
//	var root = register(0)
//	func parent() int { return root }
//
// Here root is registered first. After an edit to "return 0", child is.
package initorder

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"gomutants/internal/source"
)

// node is a package-level variable, a function or a method.
type node struct {
	name     string
	mentions []mention
	// variable is nil for a function or a method.
	variable *variable
}

type mention struct {
	name   *ast.Ident
	target *node
}

type variable struct {
	// position is its place among the variables as they are declared.
	position int
	// calls and reads say whether its initialiser, as it is evaluated, runs code or uses a variable.
	calls, reads bool
	// computed is false for a constant or zero value, which is in place before any initialiser runs.
	computed bool
	// inMethod says that a method leads to it. A call through an interface can then use it without
	// waiting for it.
	inMethod bool
}

// Graph holds who mentions whom in a package. Test files are left out, since they come last and
// nothing else can mention them.
type Graph struct {
	variables []*node
	functions []*node
	// reached holds, for each variable, all that its initialiser leads to.
	reached []map[*node]bool
	// awaited holds the positions of the variables among those.
	awaited [][]int
	// owners gives the nodes whose code holds a mention. The variables of "var a, b = f()" share theirs.
	owners map[*ast.Ident][]*node
	// ranks gives each variable's place in the order of initialisation.
	ranks []int
	// late holds the variables that are initialised after one that is declared later.
	late []*node
}

// Of returns a package's graph.
var Of = source.PerPackage(func(pkg *source.Package) *Graph {
	b := builder{Graph: &Graph{owners: map[*ast.Ident][]*node{}}, nodes: map[types.Object]*node{}, code: map[*node]ast.Node{}}
	for _, file := range pkg.Files {
		if file.Role == source.Ordinary {
			b.declare(file)
		}
	}
	for owner, code := range b.code {
		b.link(owner, code, pkg.Info)
	}
	for reached := range reach(b.methods, nil) {
		if reached.variable != nil {
			reached.variable.inMethod = true
		}
	}
	b.sort()
	return b.Graph
})

type builder struct {
	*Graph
	nodes   map[types.Object]*node
	code    map[*node]ast.Node
	methods []*node
}

func (b *builder) declare(file *source.File) {
	for _, declaration := range file.Syntax.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			function := b.add(file, declaration.Name)
			b.code[function] = declaration
			b.functions = append(b.functions, function)
			if declaration.Recv != nil {
				b.methods = append(b.methods, function)
			}
		case *ast.GenDecl:
			for _, spec := range declaration.Specs {
				if declaration.Tok == token.VAR {
					b.declareVariables(file, spec.(*ast.ValueSpec))
				}
			}
		}
	}
}

func (b *builder) declareVariables(file *source.File, spec *ast.ValueSpec) {
	for index, name := range spec.Names {
		added := b.add(file, name)
		added.variable = &variable{position: len(b.variables)}
		b.variables = append(b.variables, added)
		if len(spec.Values) > 0 {
			value := spec.Values[min(index, len(spec.Values)-1)]
			b.code[added] = value
			added.variable.study(file, value)
		}
	}
}

func (b *builder) add(file *source.File, name *ast.Ident) *node {
	added := &node{name: name.Name}
	if object := file.Package.Info.Defs[name]; object != nil {
		b.nodes[object] = added
	}
	return added
}

func (v *variable) study(file *source.File, value ast.Expr) {
	v.computed = !file.IsConstant(value)
	ast.Inspect(value, func(part ast.Node) bool {
		switch part := part.(type) {
		case *ast.Ident:
			used, ok := file.Package.Info.Uses[part].(*types.Var)
			v.reads = v.reads || ok && !used.IsField()
		case *ast.UnaryExpr:
			v.calls = v.calls || part.Op == token.ARROW
		case *ast.CallExpr:
			v.calls = v.calls || file.IsCall(part)
		}
		return !source.Is[*ast.FuncLit](part)
	})
}

func (b *builder) link(owner *node, code ast.Node, info *types.Info) {
	for part := range ast.Preorder(code) {
		name, _ := part.(*ast.Ident)
		used := info.Uses[name]
		if function, ok := used.(*types.Func); ok {
			used = function.Origin()
		}
		if target := b.nodes[used]; target != nil {
			owner.mentions = append(owner.mentions, mention{name, target})
			b.owners[name] = append(b.owners[name], owner)
		}
	}
}

// reach returns all that some nodes lead to without the removed mentions.
func reach(from []*node, removed map[*ast.Ident]bool) map[*node]bool {
	reached := map[*node]bool{}
	for pending := slices.Clone(from); len(pending) > 0; {
		last := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, mention := range last.mentions {
			if !removed[mention.name] && !reached[mention.target] {
				reached[mention.target] = true
				pending = append(pending, mention.target)
			}
		}
	}
	return reached
}
