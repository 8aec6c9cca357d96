package catalog_test

import (
	"strings"
	"testing"

	"gomutants/internal/rules"
)

// checkGuarded looks at the mutants of a rule on the line that ends in "// here".
func checkGuarded(t *testing.T, rule, text string, want bool) {
	t.Helper()
	text = "package p\n" + text
	line := strings.Count(text[:strings.Index(text, "// here")], "\n") + 1
	request := newModule(t, "1.24", map[string]string{"p.go": text}).request()
	request.Rules = rules.Names()
	found := false
	for _, mutant := range answer(t, request)[0].Mutants {
		if mutant.Rule == rule && mutant.Line == line {
			if found = true; (mutant.Guard != nil) != want {
				t.Errorf("guarded is %v for %s in\n%s", !want, rule, text)
			}
		}
	}
	if !found {
		t.Errorf("no %s in\n%s", rule, text)
	}
}

func TestOnlyEditsThatReorderInitialisersLoseTheirGuards(t *testing.T) {
	const (
		shared = "func next(int) int { panic(0) }\ntype T[E any] struct{}\n"
		f      = "func f() int { return b } // here\n"
	)
	for name, c := range map[string]struct {
		text    string
		guarded bool
	}{
		"through a function":           {"var a = next(f())\nvar b = next(0)\n" + f, false},
		"through two":                  {"var a = g()\nvar b = next(0)\nfunc g() int { return f() }\n" + f, false},
		"through a generic method":     {"var a = T[int]{}.m()\nvar b = next(0)\nfunc (T[E]) m() int { return b } // here", false},
		"in a literal":                 {"var b0 = 0\nvar a = func() int { return b }() // here\nvar b = next(0)", false},
		"a blank variable":             {"var _ = f()\nvar b = next(0)\n" + f, false},
		"past a third initialiser":     {"var a = f()\nvar c = next(0)\nvar b int\n" + f, false},
		"past a reader":                {"var n int\nvar a = f()\nvar b = n\n" + f, false},
		"what an interface can reach":  {"var a = f()\nvar b = len([]int{})\nfunc (T[E]) m() { _ = b }\n" + f, false},
		"already in order":             {"var b = next(0)\nvar a = next(f())\n" + f, true},
		"no initialiser leads to it":   {"var a = next(b)\nvar b = next(0)\n" + f, true},
		"another mention stays":        {"var a = next(f() + b)\nvar b = next(0)\n" + f, true},
		"it waits for a later one too": {"var a = next(f() + c)\nvar b = next(0)\nvar c = next(0)\n" + f, true},
		"a table of functions":         {"var a = []func() int{f}\nvar b = next(0)\n" + f, true},
		"past plain data":              {"var a = f()\nvar b = len([]int{})\n" + f, true},
	} {
		t.Run(name, func(t *testing.T) { checkGuarded(t, "return-zero-numeric", shared+c.text, c.guarded) })
	}
}

func TestCallingATwinThatWaitsForAVariableGetsNoGuard(t *testing.T) {
	const twins = "func Min(a, b int) int { return a }\nfunc Max(a, b int) int { return limit }\n"
	const call = "func f(n int) int { return Min(n, 2) } // here\n"
	checkGuarded(t, "min-to-max", "var a = f(1)\nvar limit = 3\n"+twins+call, false)
	checkGuarded(t, "min-to-max", "var limit = 3\n"+twins+call, true)
}

func TestEditsThatMoveACallToAnotherLineGetNoGuard(t *testing.T) {
	const shared = "import \"errors\"\nvar _ = errors.New\nfunc at() error { return nil }\n"
	const returned = "func f() ([]int, error) {\nreturn []int{ // here\n1,\n}, "
	checkGuarded(t, "return-nil", shared+returned+"at()\n}", false)
	checkGuarded(t, "return-nil", shared+returned+"nil\n}", true)
	checkGuarded(t, "errors-is-to-eq", shared+"func f(e error) {\nprintln(errors.Is(at(), // here\ne))\n}", false)
	checkGuarded(t, "negate-condition", shared+"func f(p bool) {\nif p && // here\nat() == nil {\nprintln()\n}\n}", true)
}
