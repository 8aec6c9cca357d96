package catalog_test

import (
	"go/format"
	"slices"
	"strings"
	"testing"
)

const untidy = `package p
type T struct{}
func (*T) sum(a, b int) func() int {
	if ((a < 0XFF)) { println(a+b+b, []int{1,
		2}) ; a = 1E3 }
	for ; a > b ; { b = a * 2 }
	return func() (int) { b++; return b }
}
`

// identities returns the rule and identity of each mutant.
func identities(t *testing.T, text string, rules ...string) (all []string) {
	request := requestFor(t, text)
	if rules != nil {
		request.Rules = rules
	}
	for _, mutant := range answer(t, request)[0].Mutants {
		all = append(all, mutant.Rule+" "+mutant.Identity)
	}
	return all
}

// Users' ledgers and baselines hold IDs that are made from these.
func TestIdentitiesStayTheSameFromReleaseToRelease(t *testing.T) {
	const text = "package p; func f(a []int, c chan int) int { return len(a[1:]) + cap(c) }"
	want := []string{
		"return-zero-numeric f e880a2d898315fab39e687f16499db3d 6bb6e1d8715330176e8541facf1582ea 1/1",
		"add-to-sub f e880a2d898315fab39e687f16499db3d 00000000000000000000000000000000 1/1",
	}
	if got := identities(t, text, "add-to-sub", "return-zero-numeric"); !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestIdentitiesAreDistinct(t *testing.T) {
	all := identities(t, untidy+"func init() { println(1 + 1); println(1 + 1) }\nfunc init() { println(1 + 1) }")
	if distinct := slices.Compact(slices.Sorted(slices.Values(all))); len(distinct) != len(all) {
		t.Errorf("got %q", all)
	}
}

func TestWhichIdentitiesAnEditLoses(t *testing.T) {
	before := identities(t, untidy)
	check := func(edited string, wantLost ...string) {
		t.Helper()
		after := identities(t, edited)
		var lost []string
		for _, identity := range before {
			if !slices.Contains(after, identity) {
				lost = append(lost, strings.Fields(identity)[0])
			}
		}
		if !slices.Equal(lost, wantLost) {
			t.Errorf("lost %v, want %v, in\n%s", lost, wantLost, edited)
		}
	}
	replace := func(old, new string) string { return strings.Replace(untidy, old, new, 1) }
	formatted, err := format.Source([]byte(untidy))
	must(t, err)

	check(string(formatted))
	check(strings.ReplaceAll(untidy, "\n", " // comment\r\n\r\n"))
	check(replace("2})", "2,\n},\n)"))
	check(replace("type T", "var other = 1 + 2\ntype T"))
	check(replace("b++;", "b++; a--;"))
	check(replace("a * 2", "a * 3"), "delete-assignment", "mul-to-div")
	check(replace("0XFF", "0XFE"), "negate-condition", "lt-to-le")
	// With a twin beside it, nothing says which of the two is the one that was accepted.
	check(replace("b++;", "b++; b++;"), "delete-incdec", "incr-to-decr")
}

func TestABodyIsNamedByItsHeader(t *testing.T) {
	const text = "package p; func f(a int, c chan int) { if a < 1 { a++ }; switch a { default: a++ }; select { case <-c: default: a++ }; MORE }"
	before := identities(t, strings.Replace(text, "MORE", "", 1), "empty-if-body", "empty-case-body")
	after := identities(t, strings.Replace(text, "MORE", "if a > 1 { a++ }; switch -a { default: a++ }; select { case c <- a: default: a++ }", 1), "empty-if-body", "empty-case-body")
	if len(before) != 3 || !slices.Equal(before, after[:3]) {
		t.Errorf("%q became %q", before, after)
	}
}

func TestIdentityDoesNotDependOnOtherRules(t *testing.T) {
	const text = "package p; func f(p bool) bool { if p { return true }; return p }"
	alone := identities(t, text, "return-false")
	if together := identities(t, text); len(alone) != 2 || !slices.Contains(together, alone[1]) {
		t.Errorf("got %q alone and %q together", alone, together)
	}
}
