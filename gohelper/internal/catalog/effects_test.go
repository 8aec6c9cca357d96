package catalog_test

import (
	"slices"
	"strings"
	"testing"

	"gomutants/internal/protocol"
)

var effectNames = map[protocol.Effect]string{
	protocol.Varies: "varies", protocol.ReadsWorld: "reads", protocol.WritesWorld: "writes", protocol.External: "external",
	protocol.Spawns: "spawns", protocol.Locates: "locates", protocol.NamesSource: "names-source", protocol.Starts: "starts",
	protocol.CountsAllocations: "counts-allocations",
}

func describe(function protocol.Function) string {
	var words []string
	for effect, name := range effectNames {
		if function.Effects&effect != 0 {
			words = append(words, name)
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

// effectsIn gives the files of one package, with no mutants.
func effectsIn(t *testing.T, files map[string]string) []protocol.File {
	request := newModule(t, "1.24", files).request()
	request.Rules = nil
	return answer(t, request)
}

func checkEffects(t *testing.T, file protocol.File) {
	found := map[int][]string{}
	for _, function := range file.Functions {
		found[function.Line] = append(found[function.Line], describe(function))
	}
	for index, line := range strings.Split(read(t, file.Path), "\n") {
		code, want, isMarked := strings.Cut(line, "// want")
		if got := strings.TrimSpace(strings.Join(found[index+1], " | ")); got != strings.TrimSpace(want) || isMarked != (found[index+1] != nil) {
			t.Errorf("%s has %q, want %q", code, got, want)
		}
	}
}

func TestEachFunctionHasTheEffectsThatItWants(t *testing.T) {
	files := effectsIn(t, map[string]string{
		"effects.go": read(t, "testdata/effects/effects.go"),
		"stub.s":     "",
		"a_test.go":  "package sample\nfunc broken() { undefined() } // want external reads starts varies writes\nfunc blank() { local := 1; _ = local } // want\n",
		"b_test.go":  "package sample_test\nvar own int\nfunc set() { own++; other() } // want\nfunc other() {} // want\n",
	})
	for _, file := range files {
		checkEffects(t, file)
	}
	if got := describe(protocol.Function{Effects: files[0].Effects}); got != "reads varies" {
		t.Errorf("the initialisers have %q", got)
	}
}

func TestAnotherModulesSourceMayDoAnything(t *testing.T) {
	request := newModule(t, "1.24", map[string]string{
		"a.go":       "package p\nimport \"" + modulePath + "/other\"\nfunc f() { other.F() } // want external reads starts varies writes\n",
		"other/a.go": "package other\nfunc F() {}\n",
	}).request()
	request.Packages[0].Source.Runtime = ""
	files := answer(t, request)
	checkEffects(t, files[len(files)-1])
}

func TestOnlyWhatOtherFunctionsCanDependOnIsInTheOutline(t *testing.T) {
	files := effectsIn(t, map[string]string{
		"a.go": "package p\nimport (\n_ \"errors\"\n. \"math\"\nu \"unicode\"\n\"strings\"\n)\n// A remark.\nconst c = Pi\n" +
			"func init() { println(1) }\ntype T int\nfunc (T) init() { println(2) }\n//go:noinline\nfunc TestF(u.RangeTable) {\n" +
			"_ = func() { strings.Clone(\"\"); strings.Clone(\"\") }\n}\n//line b.y:1\nfunc g()",
		"a.s":       "",
		"a_test.go": "package p\nimport \"testing\"\nfunc TestA(*testing.T) {}\nfunc TestMain(*testing.M) {}\nfunc (T) TestB() {}\nfunc helper() {}\n",
	})
	check := func(file protocol.File, spans []protocol.Span, want ...string) {
		t.Helper()
		text, got := read(t, file.Path), []string{}
		for _, span := range spans {
			got = append(got, text[span[0]:span[1]])
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	source, tests := files[0], files[1]
	check(source, source.Outline, `_ "errors"`, `. "math"`, "const c = Pi", "p", "func init() { println(1) }", "p", "type T int", "p",
		"func (T) init()", "p", "func TestF(u.RangeTable)", "p", `u "unicode"`, "func g()", "p",
		"//go:noinline\nfunc TestF(u.RangeTable) {\n", "//line b.y:1\nfunc g()")
	check(source, source.Functions[1].Text, "func (T) init() { println(2) }", "p")
	check(source, source.Functions[3].Text, "func TestF(u.RangeTable) {\n_ = func() { strings.Clone(\"\"); strings.Clone(\"\") }\n}", "p", `u "unicode"`, `"strings"`)
	check(tests, tests.Outline, "func TestMain(*testing.M)", "p", `"testing"`, "func (T) TestB()", "p", "func helper()", "p")
}
