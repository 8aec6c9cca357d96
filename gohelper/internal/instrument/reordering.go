package instrument

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"gomutants/internal/source"
)

// reordersMapEntries reports whether a guard would make a constant entry one that is computed. The
// compiler inserts constant entries first, which decides the winner if a computed key equals theirs.
func (g *guard) reordersMapEntries() bool {
	for site := g.extent; site.Expr() != nil; site = site.Parent {
		entry, ok := site.Node.(*ast.KeyValueExpr)
		if ok && g.IsConstant(entry.Key) && g.file.hasComputedKey(site.Parent.Node.(*ast.CompositeLit)) {
			return true
		}
	}
	return false
}

func (f *File) hasComputedKey(literal *ast.CompositeLit) bool {
	has, known := f.computedKeys[literal]
	if !known {
		has = slices.ContainsFunc(literal.Elts, func(element ast.Expr) bool {
			entry, ok := element.(*ast.KeyValueExpr)
			return ok && !f.IsConstant(entry.Key)
		})
		f.computedKeys[literal] = has
	}
	return has
}

// reordersInitialisers reports whether an edit may let a package-level variable be initialised sooner,
// by removing a mention of something that it waits for. A guard would keep the mention.
func (g *guard) reordersInitialisers() bool {
	if g.Function != nil {
		return false
	}
	for _, removed := range g.Removed() {
		for node := range ast.Preorder(removed) {
			name, _ := node.(*ast.Ident)
			switch used := g.Package.Info.Uses[name].(type) {
			case *types.Var, *types.Func:
				if used.Parent() == g.Package.Types.Scope() && initialisersWait(g.Package) {
					return true
				}
			}
		}
	}
	return false
}

// initialisersWait reports whether a package's initialisers call code, and run in another order than
// they are written.
var initialisersWait = source.PerPackage(func(pkg *source.Package) bool {
	order, places := pkg.Info.InitOrder, map[*types.Initializer][2]int{}
	// What is asked of it here is the same in any file of the package.
	calls, file := false, pkg.Files[0]
	for _, initialiser := range order {
		at := initialiser.Rhs.Pos()
		holder := slices.IndexFunc(pkg.Files, func(f *source.File) bool { return f.Syntax.FileStart <= at && at < f.Syntax.FileEnd })
		places[initialiser] = [2]int{holder, int(at)}
		ast.Inspect(initialiser.Rhs, func(node ast.Node) bool {
			calls = calls || file.IsCall(node)
			return !calls && !source.Is[*ast.FuncLit](node)
		})
	}
	return calls && !slices.IsSortedFunc(order, func(a, b *types.Initializer) int {
		return cmp.Or(cmp.Compare(places[a][0], places[b][0]), cmp.Compare(places[a][1], places[b][1]))
	})
})
