// Package load parses and type-checks the packages of a request.
package load

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"gomutants/internal/parallel"
	"gomutants/internal/protocol"
	"gomutants/internal/source"
)

// unit is a source package on its way through loading.
type unit struct {
	*source.Package
	request *protocol.Source
	order   int
	// cgoTypes declares what the package's files call C.name.
	cgoTypes *source.File
	checker  *types.Checker
	// checked is closed once other packages may import this one.
	checked chan struct{}
	// testing is set once test files are being checked, which may import any package.
	testing bool
}

type loader struct {
	positions *token.FileSet
	units     map[string]*unit
	exports   map[string]export
}

// Packages returns the source packages in the request's order. Errors in the code are part of the
// result.
func Packages(request protocol.Request, positions *token.FileSet) ([]*source.Package, error) {
	sizes := types.SizesFor("gc", request.GOARCH)
	if sizes == nil {
		return nil, fmt.Errorf("unknown GOARCH %q", request.GOARCH)
	}
	l := loader{positions: positions, units: map[string]*unit{}}
	var units []*unit
	var packages []*source.Package
	for _, listed := range request.Packages {
		if listed.Source != nil {
			u := newUnit(listed, sizes, request.Instrument)
			u.order, l.units[u.ImportPath] = len(units), u
			units, packages = append(units, u), append(packages, u.Package)
		}
	}

	// Reading export data adds to packages that were read before, so it ends before checking starts.
	exports := make(chan map[string]export)
	go func() { exports <- readExports(l.positions, request.Packages) }()
	parseAll(l.positions, units)
	l.exports = <-exports

	parallel.Each(units, func(_ int, u *unit) { l.check(u) })
	// Test files add to the scope of their package, which the tests of other packages read.
	for _, u := range units {
		l.checkTests(u)
	}
	return packages, nil
}

func newUnit(listed protocol.Package, sizes types.Sizes, withTests bool) *unit {
	u := &unit{request: listed.Source, checked: make(chan struct{}), Package: &source.Package{
		ImportPath: listed.ImportPath,
		Runtime:    listed.Source.Runtime,
		Types:      types.NewPackage(listed.ImportPath, ""),
		Sizes:      sizes,
		Info:       source.NewInfo(),
	}}
	add := func(files []protocol.SourceFile, role source.Role) {
		for _, file := range files {
			u.Files = append(u.Files, &source.File{SourceFile: file, Package: u.Package, Role: role})
		}
	}
	add(listed.Source.Files, source.Ordinary)
	if withTests && u.Runtime != "" {
		add(listed.Source.TestFiles, source.InternalTest)
		add(listed.Source.XTestFiles, source.ExternalTest)
	}
	if path := listed.Source.CgoTypes; path != "" {
		u.cgoTypes = &source.File{SourceFile: protocol.SourceFile{Path: path}, Package: u.Package}
	}
	return u
}

func (l *loader) check(u *unit) {
	defer close(u.checked)
	if len(u.Errors) > 0 {
		return
	}
	config := l.configFor(u)
	config.Error = func(err error) { u.Errors = append(u.Errors, err.Error()) }
	files := u.syntax(source.Ordinary)
	if u.cgoTypes != nil {
		// The only exported way, FakeImportC, leaves every expression that touches C without a type.
		usesCgo := reflect.ValueOf(config).Elem().FieldByName("go115UsesCgo")
		*(*bool)(usesCgo.Addr().UnsafePointer()) = true
		files = append(files, u.cgoTypes.Syntax)
	}
	u.checker = types.NewChecker(config, l.positions, u.Types, u.Info)
	_ = u.checker.Files(files) // config.Error has seen every error.
	config.Error = ignoreError
}

// checkTests ignores errors: the compiler reports those of the test packages that are built.
func (l *loader) checkTests(u *unit) {
	if len(u.Errors) > 0 {
		return
	}
	u.testing = true
	if files := u.syntax(source.InternalTest); len(files) > 0 {
		_ = u.checker.Files(files)
	}
	if files := u.syntax(source.ExternalTest); len(files) > 0 {
		_, _ = l.configFor(u).Check(u.ImportPath+"_test", l.positions, files, u.Info)
	}
}

func (l *loader) configFor(u *unit) *types.Config {
	return &types.Config{
		GoVersion:        u.request.GoVersion,
		Sizes:            u.Sizes,
		Importer:         importsOf{l, u},
		IgnoreFuncBodies: u.Runtime == "",
		Error:            ignoreError,
	}
}

// ignoreError makes the checker go on after an error, which it does not without a handler.
func ignoreError(error) {}

func (u *unit) syntax(role source.Role) (files []*ast.File) {
	for _, file := range u.Files {
		if file.Role == role {
			files = append(files, file.Syntax)
		}
	}
	return files
}
