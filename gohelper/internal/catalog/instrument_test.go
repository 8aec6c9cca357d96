package catalog_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gomutants/internal/protocol"
	"gomutants/internal/rules"
)

func TestInstrumentedPackagePassesItsTests(t *testing.T) {
	skipIfShort(t)
	files := readDirectory(t, "testdata/legacy")
	files["crlf.go"] = "\uFEFF// +build !nothing\r\n\r\npackage sample\r\n\r\nvar short = len(`a\r\nb`) + _gm\r\n"
	files["tagged.go"] = "//go:build !nothing\n\npackage sample // comment\n\nvar long = short * 2"
	files["empty.go"] = "package sample"
	files["external_test.go"] = "package sample_test\nimport . \"testing\"\nfunc FuzzNothing(f *F) { f.Fuzz(func(*T, int) {}) }"
	for name, wanted := range map[string]func(int) bool{
		"every guard": everyGuard,
		"some guards": func(guard int) bool { return guard%3 == 1 },
	} {
		t.Run(name, func(t *testing.T) {
			m := newModule(t, "1.12", files)
			arguments := []string{"test", "-vet=off", "-race"}
			if m.goCommand("env", "CGO_ENABLED") != "1\n" {
				arguments = arguments[:2]
			}
			request := m.request()
			request.Rules = rules.Names()
			request.Packages = slices.DeleteFunc(request.Packages, func(listed protocol.Package) bool { return listed.ImportPath == runtimePath })
			found := answer(t, request)
			for _, file := range found {
				for _, mutant := range file.Mutants {
					if (mutant.Guard == nil) != (mutant.Declaration == "Leaf") {
						t.Errorf("%s:%d: %s has guard %v", filepath.Base(file.Path), mutant.Line, mutant.Rule, mutant.Guard)
					}
				}
			}
			m.instrument(found, wanted)
			m.goCommand(arguments...)
		})
	}
}

func TestUnconditionalSplices(t *testing.T) {
	check := func(version, name, before, after string) {
		t.Helper()
		m := newModule(t, version, map[string]string{name: before})
		files := answer(t, m.request())
		m.instrument(files, func(int) bool { return false })
		if got := strings.ReplaceAll(read(t, files[0].Path), runtimePath, "R"); got != after {
			t.Errorf("got\n%s\nwant\n%s", got, after)
		}
	}
	check("1.24", "a.go", "package p", `package p; import _ "R"`)
	check("1.24", "a.go",
		"package p; func f() {goto b; a: for range 1 {}; b: goto a}",
		`package p; import _gm "R"; func f() {_gm.Enter(0);goto b; a: for range 1 {_gm.Step();}; b: _gm.Step();goto a}`)
	check("1.20", "a.go",
		"//go:build !a || b\npackage p; var _ = true",
		"//go:build go1.21 && (!a || b)\npackage p; import _gm \"R\"; var _ = true\nconst _ = _gm.Idle\n")
	check("1.20", "a.go",
		"// +build !a b\n\npackage p; func f() bool {return true}",
		"//go:build go1.21 && (!a || b)\n//line :1:1\n// +build !a b\n\npackage p; import _gm \"R\"; func f() bool {_gm.Enter(0);return true}")
	check("1.20", "a.go",
		"//go:build go1.22\npackage p; func f() bool {return true}",
		"//go:build go1.22\npackage p; import _gm \"R\"; func f() bool {_gm.Enter(0);return true}")
	check("1.20", "a.go",
		"package p // comment\r\n\r\nfunc f() bool {return true}",
		"//go:build go1.21\n//line :1:1\npackage p; import _gm \"R\" // comment\r\n\r\nfunc f() bool {_gm.Enter(0);return true}")
	check("1.20", "a.go",
		"//line a.y:1\npackage p\n\nfunc f() bool {return true}",
		"//go:build go1.21\n//line :1:1\n//line a.y:1\npackage p; import _gm \"R\"\n\nfunc f() bool {_gm.Enter(0);return true}")
	check("1.24", "a_test.go",
		`package p; import "testing"; func Test(*testing.T) {}; func Testify(t *testing.T) {}; func TestMain(m *testing.M) {undefined()}`,
		`package p; import _gm "R"; import _gmhook "R/hook"; import "testing"; func Test(_gmtest *testing.T) {defer _gmhook.Recover(_gmhook.Begin(_gmtest, 0));_gm.Enter(0);}; `+
			`func Testify(t *testing.T) {defer _gmhook.Recover(_gmhook.Begin(t, 1));_gm.Enter(1);}; func TestMain(m *testing.M) {_gmhook.Main();_gm.Enter(2);undefined()}`)
	check("1.24", "a_test.go",
		`package p; import "testing"; func helper(t *testing.T, n int) {t.Parallel(); _ = testing.AllocsPerRun(n, nil)}`,
		`package p; import _gm "R"; import _gmhook "R/hook"; import "testing"; func helper(t *testing.T, n int) {_gm.Enter(0);`+
			`_gmhook.Pause(t);t.Parallel();_gmhook.Resume(t); _ = _gm.EnterUnlessZero(1, testing.AllocsPerRun(n, nil))}`)
	check("1.24", "a.go",
		"package p; var a, _, b int",
		"package p; import _gm \"R\"; var a, _, b int\ntype _gmtrackera struct{}; func (_gmtrackera) VariablesForGoMutants() _gm.Pointers "+
			"{ return _gm.Pointers{&a, &b} }; func init() { _gm.Register(_gmtrackera{}) }\n")
}

func TestMutantsNameTheFunctionThatMustBeEntered(t *testing.T) {
	file := answer(t, requestFor(t, "package p\nvar a = true\ntype T[E any] struct{}\nfunc (*T[E]) m() {\nvar _ = func() { println() }\nprintln()\n}"))[0]
	var got []string
	for _, mutant := range file.Mutants {
		where := mutant.Declaration
		for _, function := range file.Functions {
			if mutant.Function != nil && *mutant.Function == function.Slot {
				where += fmt.Sprintf(" %d-%d", function.Line, function.EndLine)
			}
		}
		got = append(got, where)
	}
	if want := []string{"a", "(*T).m 5-5", "(*T).m 4-7"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFilesGetOnlyWhatTheyAllow(t *testing.T) {
	for _, allowed := range []protocol.SourceFile{{Mutate: true, Verbatim: true}, {}} {
		request := requestFor(t, "package p; func f() bool { return true }")
		listed := &request.Packages[0].Source.Files[0]
		listed.Mutate, listed.Verbatim = allowed.Mutate, allowed.Verbatim
		file := answer(t, request)[0]
		if (len(file.Mutants) > 0) != allowed.Mutate || (len(file.Splices) == 0) != allowed.Verbatim ||
			allowed.Mutate && (file.Mutants[0].Guard != nil || file.Mutants[0].Function != nil) {
			t.Errorf("%+v: got %+v", allowed, file)
		}
	}
}

func TestSplicesGrowLinearlyWithNesting(t *testing.T) {
	skipIfShort(t)
	size := func(terms int) (bytes int) {
		text := "package p; func f(a int, p bool) { println(a" + strings.Repeat(" + a | a", terms) + ", p" + strings.Repeat(" && p || !p", terms) + ") }"
		for _, splice := range answer(t, requestFor(t, text))[0].Splices {
			bytes += len(splice.Text)
		}
		return bytes
	}
	if small, large := size(300), size(1200); large > small*5 {
		t.Errorf("%d bytes became %d", small, large)
	}
}

func TestIdleGuardsAreInlined(t *testing.T) {
	skipIfShort(t)
	m := newModule(t, "1.24", map[string]string{"file.go": read(t, "testdata/rules/rules.go"), "idioms.go": read(t, "testdata/rules/idioms.go")})
	request := m.request()
	request.Rules = rules.Names()
	m.instrument(answer(t, request), everyGuard)
	report := m.goCommand("build", "-json", "-gcflags=-m", ".")
	whenArmed := []string{"Observe", "HasBits", "MayEqual", "MayWrap"}
	text := read(t, filepath.Join(m.root, "file.go")) + read(t, filepath.Join(m.root, "idioms.go"))
	for _, call := range regexp.MustCompile(`_gm\.(\w+)[\[(]`).FindAllStringSubmatch(text, -1) {
		if name := call[1]; !slices.Contains(whenArmed, name) && !regexp.MustCompile(`inlining call to guard\.`+name+`\b`).MatchString(report) {
			t.Errorf("%s is not inlined", name)
		}
	}
}
