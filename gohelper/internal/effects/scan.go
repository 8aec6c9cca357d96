package effects

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"gomutants/internal/protocol"
	"gomutants/internal/source"
)

// scan reads one file.
type scan struct {
	*source.File
	program      *Program
	functions    map[ast.Node]*body
	branches     Branches
	assignments  []assignment
	initialisers []*body
	// altered are other modules' packages with a variable that is assigned to, such as time.Local.
	altered []*types.Package
}

func (s *scan) file() {
	for _, spec := range variableSpecs(s.File) {
		values := make([]*body, len(spec.Values))
		for index, value := range spec.Values {
			values[index] = s.read(value)
		}
		s.initialisers = append(s.initialisers, values...)
		for index, name := range spec.Names {
			if variable, ok := s.Package.Info.Defs[name].(*types.Var); ok && len(values) > 0 {
				s.assignments = append(s.assignments, assignment{variable, values[min(index, len(values)-1)]})
			}
		}
	}
	for _, declaration := range s.Syntax.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			s.functions[function] = s.read(function.Body)
		}
	}
}

func (s *scan) read(root ast.Node) *body {
	b := &body{}
	var path []ast.Node
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case nil:
			path = path[:len(path)-1]
			return true
		case *ast.FuncLit:
			if s.functions[node] == nil {
				s.functions[node] = s.read(node.Body)
			}
			return false
		case *ast.GoStmt:
			b.effects |= protocol.Varies | protocol.Spawns
		case *ast.SelectStmt:
			b.effects |= protocol.Varies
		case *ast.RangeStmt:
			if t := s.TypeOf(node.X); source.IsTypeParameter(t) || is[*types.Map](t.Underlying()) {
				b.effects |= protocol.Varies
			}
		case *ast.CompositeLit:
			// Code that calls the value's methods may never name them.
			if named, ok := types.Unalias(s.TypeOf(node)).(*types.Named); ok && s.isForeign(named.Obj()) {
				b.effects |= effectsOfForeign(named.Obj().Pkg().Path(), named.Obj().Name(), "")
			}
		case *ast.Ident:
			s.mention(b, node, path)
		}
		b.effects |= s.effectsOfText(node)
		path = append(path, node)
		return true
	})
	return b
}

// effectsOfText says what a string literal or a named string constant gives away.
func (s *scan) effectsOfText(node ast.Node) protocol.Effect {
	var text string
	if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		text = literal.Value[1 : len(literal.Value)-1]
	}
	name, _ := node.(*ast.Ident)
	if named, ok := s.Package.Info.Uses[name].(*types.Const); ok && named.Val().Kind() == constant.String {
		text = constant.StringVal(named.Val())
	}
	if strings.HasSuffix(text, ".go") {
		return protocol.NamesSource
	}
	return nothing
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func (s *scan) isForeign(object types.Object) bool {
	if object.Pkg() == nil || s.program.own[object.Pkg()] {
		return false
	}
	return object.Pkg().Path() != s.Package.ImportPath+"_test"
}

func (s *scan) mention(b *body, name *ast.Ident, path []ast.Node) {
	object, used := s.Package.Info.Uses[name]
	if !used {
		// Only a type error in a test file leaves a name that is neither used nor declared.
		if _, declared := s.Package.Info.Defs[name]; !declared && name.Name != "_" && s.Role != source.Ordinary {
			b.effects |= anything
		}
		return
	}
	if isC(object) {
		b.effects |= anything
		return
	}
	switch object := object.(type) {
	case *types.Func:
		if s.isForeign(object) {
			effects := effectsOfForeign(object.Pkg().Path(), receiverName(object), object.Name())
			var branch *ast.BlockStmt
			if effects&protocol.Locates != 0 {
				branch = branchThatCalls(name, path)
			}
			if branch != nil {
				s.branches[branch] |= effects
			} else {
				b.effects |= effects
			}
			b.foreign = append(b.foreign, object.Pkg())
		} else if s.program.bodiless[object.Origin()] {
			b.effects |= anything &^ protocol.External
		}
	case *types.Var:
		if object.Pkg() == nil || object.Parent() != object.Pkg().Scope() {
			return
		}
		value := assignedValue(name, path)
		if s.isForeign(object) {
			b.effects |= effectsOfForeign(object.Pkg().Path(), "", object.Name())
			b.foreign = append(b.foreign, object.Pkg())
			if value != nil {
				b.effects |= protocol.WritesWorld
				s.altered = append(s.altered, object.Pkg())
			}
			return
		}
		b.variables = append(b.variables, object)
		if value != nil {
			s.assignments = append(s.assignments, assignment{object, s.read(value)})
		}
	}
}

// branchThatCalls returns the innermost branch of an if in which a function is called, or nil.
func branchThatCalls(function *ast.Ident, path []ast.Node) *ast.BlockStmt {
	isCalled := slices.ContainsFunc(path, func(node ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		return ok && source.LastName(call.Fun) == function
	})
	var branch *ast.BlockStmt
	for index, node := range path {
		if block, ok := node.(*ast.BlockStmt); ok && isCalled && index > 0 && is[*ast.IfStmt](path[index-1]) {
			branch = block
		}
	}
	return branch
}

func receiverName(function *types.Func) string {
	if receiver := function.Signature().Recv(); receiver != nil {
		if named, ok := types.Unalias(source.Pointee(receiver.Type())).(*types.Named); ok {
			return named.Obj().Name()
		}
	}
	return ""
}

// assignedValue follows a variable out through fields, elements and dereferences. If the result stands
// left of an equals sign, it returns what stands to the right.
func assignedValue(name *ast.Ident, path []ast.Node) ast.Expr {
	var part ast.Expr = name
	for _, parent := range slices.Backward(path) {
		switch parent := parent.(type) {
		case *ast.ParenExpr, *ast.StarExpr, *ast.SelectorExpr:
			part = parent.(ast.Expr)
			continue
		case *ast.IndexExpr:
			if parent.X == part {
				part = parent
				continue
			}
		case *ast.AssignStmt:
			if index := slices.Index(parent.Lhs, part); index >= 0 {
				return parent.Rhs[min(index, len(parent.Rhs)-1)]
			}
		}
		break
	}
	return nil
}
