package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gomutants/internal/protocol"
)

func TestNoiseIsSkippedAndItsLookAlikesAreNot(t *testing.T) {
	for name, text := range readDirectory(t, "testdata/skips") {
		request := requestFor(t, text)
		request.SkipNoise, request.Constants = true, true
		request.Rules = slices.Concat(request.Rules, []string{"integer-plus-one", "integer-minus-one", "neg-to-pos"})
		file, found := answer(t, request)[0], map[int][]string{}
		for _, mutant := range file.Mutants {
			found[mutant.Line] = append(found[mutant.Line], mutant.Rule)
		}
		for _, skip := range file.Skips {
			found[skip.Line] = append(found[skip.Line], skip.Rule+":"+skip.Reason)
		}
		for index, line := range strings.Split(text, "\n") {
			_, marks, _ := strings.Cut(line, "// want ")
			for mark := range strings.FieldsSeq(marks) {
				if !slices.Contains(found[index+1], mark) {
					t.Errorf("%s:%d: no %s in %v", name, index+1, mark, found[index+1])
				}
			}
		}
	}
}

func TestSkipCallsTakesEachSpelling(t *testing.T) {
	m := newModule(t, "1.24", map[string]string{
		"tools/go-meter/meter.go": `package meter
			type Gauge struct{}
			func (*Gauge) Set(int) {}
			func Count[T any](T) {}
			func Time(func() int) {}`,
		"use.go": `package sample
			import m "example.test/sample/tools/go-meter"
			type server struct{ gauge *m.Gauge; report func(int) }
			func f(s server, a int) {
				s.gauge.Set(a + 5)
				m.Count[int](a + 6)
				s.report(a + 7)
				m.Time(func() int { return a + 8 })
			}`,
	})
	request := m.request()
	request.Rules = []string{"add-to-sub"}
	const path = modulePath + "/tools/go-meter"
	for want, entries := range map[string][]string{
		"[5]": {
			"Set", "Set()", "*.Set", "gauge.Set", "s.gauge.Set", "Gauge.Set", "Gauge.*", "meter.Gauge", "meter.Gauge.Set", path + ".Gauge.Set",
			"(*" + path + ".Gauge).Set", path + ".(*Gauge).Set", "(*meter.Gauge).S*",
		},
		"[6]":   {"meter.Count", "meter.Cou*", path + ".Count", "tools/go-meter.Count"},
		"[7]":   {"report", "server.report", "s.report"},
		"[5 6]": {"meter", "meter.*", path, path + ".*", modulePath + "/tools/...", "./tools/go-meter"},
		"[]":    {"et", "eter.Count", "meter.Cou", "Gauge", "*.Gauge", "other.Set", "meter.Time", modulePath + "/tool/..."},
	} {
		for _, entry := range entries {
			request.SkipCalls = []string{entry}
			if got := skippedLines(answer(t, request)[1]); got != want {
				t.Errorf("%s skips %s, want %s", entry, got, want)
			}
		}
	}
}

func skippedLines(file protocol.File) string {
	var lines []int
	for _, skip := range file.Skips {
		lines = append(lines, skip.Line)
	}
	return fmt.Sprint(slices.Compact(lines))
}

// commented has a place for a comment on each line, above the code or after it.
const commented = `<1>
package p
<3>
func f(a int) int {
	<5>
	if a+1 > 2 { <6>
		a += a + 1
		<8>
	}
	_ = []int{
		<11>
		a + 1, a + 2,
		a + 3,
	}
	return a + 1 <15>
}

var v = 1 + 2
<19>`

func withComment(t *testing.T, line int, comment string, resave func(string) string) protocol.File {
	text := strings.Replace(commented, fmt.Sprintf("<%d>", line), comment, 1)
	for place := range 20 {
		text = strings.Replace(text, fmt.Sprintf("<%d>", place), "", 1)
	}
	request := requestFor(t, resave(text))
	request.Rules = []string{"add-to-sub", "gt-to-ge"}
	request.Groups = map[string][]string{"add-to-sub": {"add-to-sub"}, "BOUNDARY": {"gt-to-ge"}, "expression/comparison": {"gt-to-ge"}}
	return answer(t, request)[0]
}

func TestCommentsCoverTheirLinesHoweverTheFileIsSaved(t *testing.T) {
	fromWindows := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	check := func(line int, comment, lines, reason string) {
		t.Helper()
		for _, resave := range []func(string) string{strings.Clone, fromWindows} {
			file := withComment(t, line, comment, resave)
			if got := skippedLines(file); got != lines || len(file.Problems) > 0 {
				t.Errorf("%s on line %d skips %s, want %s; %v", comment, line, got, lines, file.Problems)
			} else if len(file.Skips) > 0 && (file.Skips[0].Reason != "ignored" || !strings.HasSuffix(file.Skips[0].Explanation, reason)) {
				t.Errorf("%s gives %+v", comment, file.Skips[0])
			}
		}
	}
	check(1, "//go-mutants:ignore -- why", "[6 7 12 13 15 18]", "why")
	check(3, "// go-mutants:ignore -- as gofmt writes it", "[6 7 12 13 15]", "as gofmt writes it")
	check(5, "//go-mutants:ignore add-to-sub -- a -- b", "[6 7]", "a -- b")
	check(5, "//go-mutants:ignore [BOUNDARY] -- why", "[6]", "why")
	check(6, "//go-mutants:ignore add-to-sub, BOUNDARY -- why", "[6]", "why")
	check(11, "/* go-mutants:ignore -- why */", "[12]", "why")
	check(15, "//nolint:all //go-mutants:ignore -- why", "[15]", "why")
	check(15, "//go-mutants:ignore BOUNDARY -- why", "[]", "")
	check(3, "//\t//go-mutants:ignore -- an example", "[]", "")
	check(3, "// go-mutants: a tool", "[]", "")
	check(3, "// Write //go-mutants:ignore -- why", "[]", "")
	check(15, "// a remark on go-mutants: none", "[]", "")

	check(15, "// gomutants:disable", "[15]", "on line 15 gives no reason")
	check(5, "// gomutants:disable-next-line BOUNDARY,add-to-sub reason=\"a b\"", "[6]", "a b")
	check(8, "// gomutants:disable-next-line *", "[]", "")
	check(3, "// gomutants:disable-func BOUNDARY reason=`why`", "[6]", "why")
	check(19, `// gomutants:disable-regexp ^\s*a\s.*,$ reason="why"`, "[12 13]", "why")
	check(3, "// mutator-disable-func", "[6 7 12 13 15]", "no reason")
	check(5, "// mutator-disable-next-line add-to-sub, expression/comparison", "[6]", "no reason")
	check(8, `// mutator-disable-regexp return|var *`, "[15 18]", "no reason")
}

func TestCommentsThatCannotBeFollowedAreProblemsAndIgnoreNothing(t *testing.T) {
	check := func(line int, comment string, kind protocol.ProblemKind, words string) {
		t.Helper()
		file := withComment(t, line, comment, strings.Clone)
		if len(file.Skips) > 0 || len(file.Problems) != 1 {
			t.Fatalf("%s gives %+v and %+v", comment, file.Skips, file.Problems)
		}
		if problem := file.Problems[0]; problem.Kind != kind || problem.Line != line || !strings.Contains(problem.Cause, words) ||
			problem.Fix == "" || read(t, file.Path)[problem.Start:problem.End] != comment {
			t.Errorf("%s gives %+v", comment, problem)
		}
	}
	check(5, "//go-mutants:ignore", protocol.Comment, "no reason")
	check(5, "//go-mutants:ignore it is fine", protocol.Comment, "no reason")
	check(5, "//go-mutants:ignore add-to-sum -- why", protocol.Comment, "`add-to-sum`")
	check(5, "//go-mutants:ignor -- why", protocol.Comment, "no ignore comment")
	check(5, "// go-mutants: ignore -- why", protocol.Comment, "no ignore comment")
	check(8, "//go-mutants:ignore -- why", protocol.Comment, "nothing to mutate")
	check(19, "//go-mutants:ignore -- why", protocol.Comment, "nothing to mutate")

	check(5, "//gomutants:ignore -- why", protocol.ForeignComment, "no ignore comment")
	check(5, "// gomutants:disable", protocol.ForeignComment, "no code on its line")
	check(5, "// gomutants:disable-next-line NONE", protocol.ForeignComment, "`NONE`")
	check(5, "// mutator-disable-func", protocol.ForeignComment, "no function")
	check(5, "// mutator-disable-regexp if a", protocol.ForeignComment, "ignores nothing")
	check(5, "// mutator-disable-regexp", protocol.ForeignComment, "no pattern")
	check(5, "// mutator-disable-regexp a( *", protocol.ForeignComment, "missing closing )")
	check(19, "// mutator-disable-next-line *", protocol.ForeignComment, "nothing to mutate")
}

func TestIgnoringEitherOfTwoEqualEditsIgnoresTheMutant(t *testing.T) {
	request := requestFor(t, "package p\nfunc f() bool { return true } //go-mutants:ignore return-false -- why\n")
	request.Rules, request.Groups = []string{"true-to-false", "return-false"}, map[string][]string{"return-false": {"return-false"}}
	if file := answer(t, request)[0]; len(file.Mutants) != 0 || len(file.Skips) != 1 {
		t.Errorf("got %+v", file)
	}
}

func TestACommentCoversTheBodyThatOpensOnItsLineButNoImport(t *testing.T) {
	request := requestFor(t, "package p\nfunc f(p bool) {\nswitch {\ncase p: //go-mutants:ignore -- why\nprintln()\n}\n}\n")
	request.Rules = []string{"empty-case-body"}
	if file := answer(t, request)[0]; len(file.Mutants) != 0 || len(file.Skips) != 1 {
		t.Errorf("got %+v", file)
	}
	request = requestFor(t, "package p\n//go-mutants:ignore -- why\nimport _ \"errors\"\n//go-mutants:ignore -- why\nvar ()\n")
	if file := answer(t, request)[0]; len(file.Problems) != 1 || file.Problems[0].Line != 2 {
		t.Errorf("got %+v", file.Problems)
	}
}
