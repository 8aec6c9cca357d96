package catalog_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gomutants/internal/catalog"
	"gomutants/internal/protocol"
	"gomutants/internal/rules"
)

var markedRule = regexp.MustCompile(`[a-z]+(-[a-z]+)+`)

// A file is asked for the rules that its marks name, in the order in which they first appear.
func TestEachLineHasTheCandidatesThatItWants(t *testing.T) {
	unused := rules.Names()
	for name, text := range readDirectory(t, "testdata/rules") {
		request := requestFor(t, text)
		request.Rules = nil
		for _, rule := range markedRule.FindAllString(text, -1) {
			if slices.Contains(rules.Names(), rule) && !slices.Contains(request.Rules, rule) {
				request.Rules = append(request.Rules, rule)
			}
		}
		file := answer(t, request)[0]
		found := map[int][]string{}
		for _, mutant := range file.Mutants {
			found[mutant.Line] = append(found[mutant.Line], mutant.Rule)
			unused = slices.DeleteFunc(unused, func(rule string) bool { return rule == mutant.Rule })
			if err := typeCheck(plainEdit(text, 0, mutant)); err != nil {
				t.Errorf("%s:%d: %s: %v", name, mutant.Line, mutant.Rule, err)
			}
		}
		for _, skip := range file.Skips {
			found[skip.Line] = append(found[skip.Line], skip.Rule+":"+skip.Reason)
		}
		for index, line := range strings.Split(text, "\n") {
			_, marks, _ := strings.Cut(line, "// want ")
			got, want := slices.Sorted(slices.Values(found[index+1])), slices.Sorted(strings.FieldsSeq(marks))
			if !slices.Equal(got, want) {
				t.Errorf("%s:%d: got %v, want %v", name, index+1, got, want)
			}
		}
	}
	if len(unused) > 0 {
		t.Errorf("no example of %v", unused)
	}
}

func TestPlainEditsCompileAndKeepTheirLines(t *testing.T) {
	// check takes declarations in which a rule has one mutant.
	check := func(rule, before, after string) {
		t.Helper()
		text := "package p\n" + before + "\n"
		request := requestFor(t, text)
		request.Rules = []string{rule}
		mutants := answer(t, request)[0].Mutants
		if len(mutants) != 1 {
			t.Fatalf("%d mutants in %s", len(mutants), before)
		}
		if !slices.IsSortedFunc(mutants[0].Fixups, func(a, b protocol.Edit) int { return a.Start - b.Start }) {
			t.Errorf("the fixups of %s are out of order", before)
		}
		edited := plainEdit(text, 0, mutants[0])
		if err := typeCheck(edited); err != nil || edited != "package p\n"+after+"\n" {
			t.Errorf("got %q (%v), want %q", edited, err, after)
		}
	}
	check("add-to-sub", "func f(a int) { _ = a+-a }", "func f(a int) { _ = a- -a }")
	check("mul-to-div", "func f(a *int) { _ = 2**a }", "func f(a *int) { _ = 2/ *a }")
	check("le-to-lt", "func f(a int) { _ = a<=-a }", "func f(a int) { _ = a< -a }")
	check("bor-to-band", "func f(a int) { _ = a|^a }", "func f(a int) { _ = a& ^a }")
	check("remove-negation", "func f(p bool) bool { return!p }", "func f(p bool) bool { return p }")
	check("return-zero-numeric", "func f(a int) int { return-a }", "func f(a int) int { return 0 }")
	check("negate-condition", "func f(p bool) { if p || p {} }", "func f(p bool) { if !(p || p) {} }")

	check("delete-call-statement", "func f() { println(\n1,\n) }", "func f() { \n\n }")
	check("delete-incdec", "func f(a int) { goto l; l: a++ }", "func f(a int) { goto l; l: {} }")
	check("return-empty-string", "func f() (string, int) { return `\n`, 1 }", "func f() (string, int) { return \"\", 1\n }")

	check("return-zero-numeric", "func f() int { a, b := 1, 2; return a + b }", "func f() int { a, b := 1, 2; _ = a; _ = b; return 0 }")
	check("return-zero-numeric", "func f() int { var a int; a = 1; return a }", "func f() int { var a int; _ = a; a = 1; return 0 }")
	check("return-zero-numeric", "func f() int { a := 1; println(a); return a }", "func f() int { a := 1; println(a); return 0 }")
	check("nil-error-branch", "func f(e error) { if err := e; err != nil {} }", "func f(e error) { if err := e; false { _ = err;} }")
	check("delete-call-statement", "func f() { for i := range 3 {println(i)} }", "func f() { for i := range 3 { _ = i;} }")
	check("delete-call-statement", "func f(a any) { switch v := a.(type) { case int: println(v) } }", "func f(a any) { switch v := a.(type) { case int: _ = v;  } }")
	check("delete-call-statement", "func f(c chan int) { select { case v := <-c: println(v) } }", "func f(c chan int) { select { case v := <-c: _ = v;  } }")
	check("delete-call-statement", "func f(p bool) { for i := 0; p; {println(i)} }", "func f(p bool) { for i := 0; p; { _ = i;} }")
	check("return-zero-numeric", "func f() int { a := 1; b := 2; c := 3; d := 4; return d + c + b + a }",
		"func f() int { a := 1; _ = a; b := 2; _ = b; c := 3; _ = c; d := 4; _ = d; return 0 }")
	check("return-zero-numeric", `import . "math"; var x struct{ y float64 }; func f() float64 { return x.y + Pi }`,
		`import _ "math"; var x struct{ y float64 }; func f() float64 { return 0 }`)
	check("return-nil", `import . "os"; func f() func() string { return Stdin.Name }`, `import _ "os"; func f() func() string { return nil }`)
	check("return-zero-numeric", "import \"math\"; func f() float64 { return math.\nPi }", "import _ \"math\"; func f() float64 { return 0\n }")
	check("return-nil", "func f() func() { return func() { a := 1; _ = a } }", "func f() func() { return nil }")
	check("return-zero-numeric", `import "math"; func f() float64 { return math.Pi }`, `import _ "math"; func f() float64 { return 0 }`)
	check("return-zero-numeric", `import m "math"; func f() float64 { return m.Pi }`, `import _ "math"; func f() float64 { return 0 }`)
	check("return-zero-numeric", `import . "math"; func f() float64 { return Pi }`, `import _ "math"; func f() float64 { return 0 }`)

	check("condition-to-true", "func f(p bool) { if p &&\np {} }", "func f(p bool) { if \ntrue {} }")
	check("and-operand-to-true", "func f(p bool) bool { return (p ||\np) && true }", "func f(p bool) bool { return true && true\n }")
	check("drop-label", "func f() { l: for { for { break l } } }", "func f() {  for { for { break } } }")
	check("empty-if-body", "func f(p bool) { if p { goto l }; l: }", "func f(p bool) { if p {  };  }")
	check("remove-switch-case", "func f() { switch a := 1; 2 { case 1: _ = a\ndefault: } }", "func f() { switch a := 1; 2 { \ndefault: _ = a; } }")
	check("drop-case-value", "func f(a int) { switch a { case a,\n1: } }", "func f(a int) { switch a { case a:\n } }")
	check("drop-field", "var _ = struct{ a, b int }{a: 1 /* , */, b: 0}", "var _ = struct{ a, b int }{b: 0}")
	check("integer-plus-one", "var _ = 0x0F", "var _ = 0x10")
	check("integer-minus-one", "var _ = 0700", "var _ = 0677")
	check("integer-minus-one", "func f(a int) { _ = a-0 }", "func f(a int) { _ = a- -1 }")
	check("float-minus-one", "var _ = 0.1", "var _ = -0.9")
	check("float-plus-one", "var _ = 1e3", "var _ = 1001.0")
	check("wrap-verb-to-value", `import "fmt"; var _ = fmt.Errorf("%%w %[1]w", nil)`, `import "fmt"; var _ = fmt.Errorf("%%w %[1]v", nil)`)
	check("errors-is-to-eq", `import "errors"; func f(e error) { _ = !errors.Is(e, e) }`, `import _ "errors"; func f(e error) { _ = !(e == e) }`)
}

func TestSkipsExplainThemselves(t *testing.T) {
	for text, want := range map[string]string{
		"package p; func f(name string) { var _ = name + `!` }":          "1:47 string-concatenation: `+` joins strings here: `name` is a string",
		"package p; func f[T int | string](a T) { var _ = a + a }":       "1:52 type-param: `-` does not suit every type that `T` may stand for",
		"package p; func f(a int) { var _ = a * 0 }":                     "1:38 does-not-compile: invalid operation: division by zero",
		"// generated by x; DO NOT EDIT\npackage p; var _ = !true":       "1:1 generated: the file says that it is generated and must not be edited",
		"// Code generated by x. DO NOT EDIT.\npackage p; var _ = !true": "1:1 generated: the file says that it is generated and must not be edited",
	} {
		file := answer(t, requestFor(t, text))[0]
		if len(file.Skips) != 1 || len(file.Mutants) != 0 {
			t.Fatalf("%s: got %+v", text, file)
		}
		skip := file.Skips[0]
		if got := fmt.Sprintf("%d:%d %s: %s", skip.Line, skip.Column, skip.Reason, skip.Explanation); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestConstantDeclarationsAreMutatedOnRequestWithoutGuards(t *testing.T) {
	request := requestFor(t, "package p; const a, b uint = 3 + 2, 2 + 3; var _ [a * 2]int")
	request.Constants = true
	file := answer(t, request)[0]
	guarded := slices.ContainsFunc(file.Mutants, func(mutant protocol.Mutant) bool { return mutant.Guard != nil })
	if len(file.Mutants) != 2 || guarded || len(file.Skips) != 1 || file.Skips[0].Reason != "does-not-compile" {
		t.Errorf("got %+v", file)
	}
}

func TestPositionsArePhysicalBytes(t *testing.T) {
	text := "\uFEFFpackage p\r\n//line other.y:70\r\nfunc é() string { return `a\r\nb` }\r\n"
	mutant := answer(t, requestFor(t, text))[0].Mutants[0]
	if got := text[mutant.Start:mutant.End]; got != "`a\r\nb`" || mutant.Line != 3 || mutant.Column != 27 {
		t.Errorf("got %q at %d:%d", got, mutant.Line, mutant.Column)
	}
}

func TestErrorsInCodeAreResults(t *testing.T) {
	for text, want := range map[string]string{
		"package p; func {":      "file.go:1:17: expected",
		"package p; var _ = nix": "file.go:1:20: undefined: nix",
	} {
		results, err := catalog.Answer(requestFor(t, text))
		must(t, err)
		if result := results[0]; len(result.Files) > 0 || !strings.Contains(strings.Join(result.Errors, "\n"), want) {
			t.Errorf("got %+v, want an error with %q", result, want)
		}
	}
}

func TestBadRequestsAreErrors(t *testing.T) {
	for want, spoil := range map[string]func(*protocol.Request){
		`unknown rule "add-to-mul"`: func(request *protocol.Request) { request.Rules = []string{"add-to-mul"} },
		`unknown GOARCH "z80"`:      func(request *protocol.Request) { request.GOARCH = "z80" },
		"has schema 0":              func(request *protocol.Request) { request.Schema = 0 },
	} {
		request := requestFor(t, "package p")
		spoil(&request)
		if _, err := catalog.Answer(request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnEditThatLeavesNowhereToUseAVariableIsSkipped(t *testing.T) {
	request := requestFor(t, "package p; func f() { switch a := 1; 2 { case 1: _ = a } }")
	request.Rules = []string{"remove-switch-case"}
	if file := answer(t, request)[0]; len(file.Skips) != 1 || file.Skips[0].Explanation != "declared and not used: a" {
		t.Errorf("got %+v and %+v", file.Mutants, file.Skips)
	}
}
