package custom

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"gomutants/internal/protocol"
	"gomutants/internal/recheck"
	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/splice"
)

// Check returns the type checker's objection to a candidate with its fixups. Without one, it returns
// the candidate as a guard should see it, or nil if only a build of its own can judge it.
func Check(positions *token.FileSet, c *rules.Candidate, fixups []protocol.Edit) (guardable *rules.Candidate, folded *recheck.Folded, err error) {
	declaration := checkableAround(c)
	if declaration == nil {
		return nil, nil, nil
	}
	edited, err := edit(positions, c, declaration, fixups)
	if err == nil {
		err = edited.check()
	}
	if err != nil || source.AddedLines(c.Text, c.Edit) != 0 || edited.mayDoMore() {
		return nil, nil, err
	}
	guardable, folded = edited.guardable()
	return guardable, folded, nil
}

// checkableAround returns the function or variable that holds an edit in its body or its value. Any
// other edit may change what the rest of the program means.
func checkableAround(c *rules.Candidate) *source.Site {
	if c.UsesCgo() {
		return nil
	}
	for site := c.Site; site.Parent != nil; site = site.Parent {
		switch parent := site.Parent.Node.(type) {
		case *ast.FuncDecl:
			if site.Node == parent.Body {
				return site.Parent
			}
		case *ast.ValueSpec:
			if site.Function == nil && site.Context == source.RunTime && slices.Contains(parent.Values, site.Expr()) {
				return site.Parent
			}
		}
	}
	return nil
}

// edited is a declaration with an edit made.
type edited struct {
	*rules.Candidate
	edits []protocol.Edit
	// shift turns an offset in the file that lies before all edits into a position in tree.
	shift     int
	positions *token.FileSet
	tree      *ast.File
	info      *types.Info
	// blanked holds the imports that fixups take out of use.
	blanked []protocol.Edit
}

func edit(positions *token.FileSet, c *rules.Candidate, declaration *source.Site, fixups []protocol.Edit) (*edited, error) {
	start, end := c.Offset(declaration.Node.Pos()), c.Offset(declaration.Node.End())
	e := &edited{Candidate: c, edits: []protocol.Edit{c.Edit}, positions: positions}
	for _, fixup := range fixups {
		if start <= fixup.Start && fixup.End <= end {
			e.edits = append(e.edits, fixup)
		} else {
			e.blanked = append(e.blanked, fixup)
		}
	}
	slices.SortStableFunc(e.edits, func(a, b protocol.Edit) int { return a.Start - b.Start })
	header := "package " + c.Syntax.Name.Name + ";"
	for _, spec := range c.Syntax.Imports {
		header += "import " + c.TextOf(spec) + ";"
	}
	if source.Is[*ast.ValueSpec](declaration.Node) {
		header += "var "
	}
	var err error
	e.tree, err = parser.ParseFile(e.positions, c.Path, header+splice.Apply(c.Text[start:end], start, e.edits...), parser.SkipObjectResolution)
	if list := (scanner.ErrorList{}); errors.As(err, &list) {
		return nil, errors.New(list[0].Msg)
	}
	e.shift = int(e.tree.FileStart) + len(header) - start
	return e, err
}

// checking guards the packages, to whose scopes the checker adds.
var checking sync.Mutex

// check adds the declaration to its package under the name _, which declares nothing. That costs
// only the declaration's own size.
func (e *edited) check() (objection error) {
	for _, declaration := range e.tree.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			declaration.Name.Name = "_"
		case *ast.GenDecl:
			if variable, ok := declaration.Specs[0].(*ast.ValueSpec); ok {
				for _, name := range variable.Names {
					name.Name = "_"
				}
			}
		}
	}
	checking.Lock()
	defer checking.Unlock()
	e.tree.GoVersion = e.Syntax.GoVersion
	e.info = &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
	config := &types.Config{GoVersion: e.Package.Types.GoVersion(), Sizes: e.Package.Sizes, Importer: importsOf{e.File}}
	config.Error = func(err error) {
		if found := err.(types.Error); objection == nil && !e.isAboutImportUsedElsewhere(found) {
			objection = errors.New(found.Msg)
		}
	}
	_ = types.NewChecker(config, e.positions, e.Package.Types, e.info).Files([]*ast.File{e.tree}) // config.Error has seen every error.
	return objection
}

// isAboutImportUsedElsewhere is false for an import that only the replaced text used, and that no
// fixup has made blank.
func (e *edited) isAboutImportUsedElsewhere(objection types.Error) bool {
	index := slices.IndexFunc(e.tree.Imports, func(spec *ast.ImportSpec) bool { return spec.Pos() <= objection.Pos && objection.Pos < spec.End() })
	if index < 0 {
		return false
	}
	spec := e.Syntax.Imports[index]
	name := e.Package.Info.PkgNameOf(spec)
	isBlanked := slices.ContainsFunc(e.blanked, func(fixup protocol.Edit) bool { return fixup.Start == e.Offset(spec.Pos()) })
	if isBlanked || name.Name() == "." || name.Name() == "_" || !mentions(scan(e.Text[e.Edit.Start:e.Edit.End], 0), name.Name()) {
		return true
	}
	for node := range ast.Preorder(e.Syntax) {
		if use, ok := node.(*ast.Ident); ok && e.Referent(use) == name && !e.Edit.Covers(e.Offset(use.Pos())) {
			return true
		}
	}
	return false
}

// importsOf gives the packages that a file has imported already.
type importsOf struct{ *source.File }

func (i importsOf) Import(path string) (*types.Package, error) {
	for _, spec := range i.Syntax.Imports {
		if name := i.Package.Info.PkgNameOf(spec); name != nil && strings.Trim(spec.Path.Value, "\"`") == path {
			return name.Imported(), nil
		}
	}
	return nil, errors.New("the file does not import it")
}
