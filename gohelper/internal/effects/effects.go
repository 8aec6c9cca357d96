// Package effects says what ties each function to the world outside the module.
//
// It looks at one body at a time and follows no calls, because the engine learns at run time which
// functions a test entered. No test is left out on its word. The engine uses it to choose how often a
// failure is repeated, and what a cached verdict depends on.
package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"strings"

	"gomutants/internal/parallel"
	"gomutants/internal/protocol"
	"gomutants/internal/source"
)

// body is what one function, or one expression, mentions outside nested function literals.
type body struct {
	effects protocol.Effect
	// variables holds the package-level variables of the module that it names.
	variables []*types.Var
	// foreign holds the packages of other modules whose functions or variables it names.
	foreign []*types.Package
}

// assignment is a value that is stored in a package-level variable, or in something that it holds.
type assignment struct {
	variable *types.Var
	value    *body
}

// Branches are the blocks that ask for line numbers, with what those calls do. Any edit can change line
// numbers, and most code asks for them only to report a failure, so it pays to know whether it did.
type Branches map[*ast.BlockStmt]protocol.Effect

// Program holds the findings for all the module's packages.
type Program struct {
	own          map[*types.Package]bool
	bodiless     map[types.Object]bool
	functions    map[ast.Node]*body
	initialisers map[*source.File][]*body
	branches     map[*source.File]Branches
	// inherited is what using a variable's value may do, as with `var now = time.Now`.
	inherited map[*types.Var]protocol.Effect
	altered   map[*types.Package]bool
}

// Analyse needs every package at once, since any of them may write another's variables.
func Analyse(packages []*source.Package) *Program {
	p := &Program{
		own: map[*types.Package]bool{}, bodiless: map[types.Object]bool{}, functions: map[ast.Node]*body{},
		inherited: map[*types.Var]protocol.Effect{}, altered: map[*types.Package]bool{},
		initialisers: map[*source.File][]*body{}, branches: map[*source.File]Branches{},
	}
	var scans []*scan
	for _, pkg := range packages {
		if pkg.Runtime == "" || len(pkg.Errors) > 0 {
			continue
		}
		for _, file := range pkg.Files {
			p.noteDeclarations(file)
			scans = append(scans, &scan{File: file, program: p, functions: map[ast.Node]*body{}, branches: Branches{}})
		}
	}
	parallel.Each(scans, func(_ int, s *scan) { s.file() })
	var assignments []assignment
	for _, s := range scans {
		maps.Copy(p.functions, s.functions)
		p.initialisers[s.File], p.branches[s.File] = s.initialisers, s.branches
		assignments = append(assignments, s.assignments...)
		for _, pkg := range s.altered {
			p.altered[pkg] = true
		}
	}
	p.inherit(assignments)
	return p
}

func (p *Program) noteDeclarations(file *source.File) {
	p.own[file.Package.Types] = true
	for _, declaration := range file.Syntax.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body == nil {
			p.bodiless[file.Package.Info.Defs[function.Name]] = true
		}
	}
}

// inherit passes effects from values to the variables that hold them, and on to copies of those.
func (p *Program) inherit(assignments []assignment) {
	for changed := true; changed; {
		changed = false
		for _, a := range assignments {
			effects := p.effectsOf(a.value)
			if !holdsBehaviour(a.variable.Type()) {
				// Plain data did its reading and writing when it was made.
				effects &= protocol.Varies | protocol.NamesSource
			}
			if effects&^p.inherited[a.variable] != 0 {
				p.inherited[a.variable] |= effects
				changed = true
			}
		}
	}
}

func (p *Program) effectsOf(b *body) protocol.Effect {
	effects := b.effects
	for _, variable := range b.variables {
		effects |= p.inherited[variable]
	}
	for _, pkg := range b.foreign {
		if p.altered[pkg] {
			effects |= protocol.ReadsWorld
		}
	}
	return effects
}

// OfFunction takes a function declaration or literal.
func (p *Program) OfFunction(node ast.Node) protocol.Effect { return p.effectsOf(p.functions[node]) }

// BranchesOf returns the blocks whose effects are not among their function's.
func (p *Program) BranchesOf(file *source.File) Branches { return p.branches[file] }

// OfInitialisers returns what a file may do outside any function, as the program starts.
func (p *Program) OfInitialisers(file *source.File) (effects protocol.Effect) {
	for _, value := range p.initialisers[file] {
		effects |= p.effectsOf(value)
	}
	return effects
}

// VariableNames lists the package-level variables that a file declares.
func VariableNames(file *source.File) (names []string) {
	for _, spec := range variableSpecs(file) {
		for _, name := range spec.Names {
			if name.Name != "_" {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

func variableSpecs(file *source.File) (specs []*ast.ValueSpec) {
	for _, declaration := range file.Syntax.Decls {
		if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.VAR {
			for _, spec := range group.Specs {
				specs = append(specs, spec.(*ast.ValueSpec))
			}
		}
	}
	return specs
}

// isC recognises the names that cgo gives to C's functions and variables.
func isC(object types.Object) bool {
	return strings.HasPrefix(object.Name(), "_Cfunc_") || strings.HasPrefix(object.Name(), "_C2func_") || strings.HasPrefix(object.Name(), "_Cvar_")
}
