package twins_test

import (
	"slices"
	"strings"
	"testing"

	"gomutants/internal/recheck"
	"gomutants/internal/rules"
	"gomutants/internal/sourcetest"
	"gomutants/internal/twins"
)

const declarations = `package m
type pair struct { a, b int; ok bool; boxed any; inner *pair; cell cell }
type cell struct { n int }
type code int
func (code) Error() string { return "" }
var g, list, table = 0, []int{}, map[int]int{}
var failed error
func call() bool { return g > g }
`

// groupsIn returns the rules of each group of twins in the last declaration, among the rules named.
func groupsIn(t *testing.T, text, names string) string {
	t.Helper()
	enabled, err := rules.Select(strings.Fields(names))
	if err != nil {
		t.Fatal(err)
	}
	file := sourcetest.File(t, text, nil)
	sites, last := file.Sites(), file.Syntax.Decls[len(file.Syntax.Decls)-1]
	finder, checker := twins.NewFinder(sites), recheck.Checker{}
	var added []string
	for _, candidate := range enabled.Find(sites) {
		if folded, err := checker.Check(candidate); err == nil && candidate.Node.Pos() >= last.Pos() {
			finder.Add(candidate, folded)
			added = append(added, candidate.Rule)
		}
	}
	for _, name := range strings.Fields(names) {
		if !slices.Contains(added, name) {
			t.Errorf("%s makes no edit in %s", name, file.TextOf(last))
		}
	}
	members := map[int][]string{}
	for index, group := range finder.Groups() {
		members[group] = append(members[group], added[index])
	}
	var groups []string
	for group, names := range members {
		if group != 0 {
			groups = append(groups, strings.Join(slices.Sorted(slices.Values(names)), " "))
		}
	}
	slices.Sort(groups)
	return strings.Join(groups, ", ")
}

func function(results, body string) string {
	return declarations + "func f[T int | float64](a, b int, x float64, t T, s string, p, q bool, v any, err error) (" + results + ") {\n" + body + "\n}"
}

// Each case gives the rules to try, and says whether their edits are one group of twins.
func TestTwinsAreExactlyAlike(t *testing.T) {
	for _, c := range []struct {
		results, body, rules string
		areTwins             bool
	}{
		{"", "if a == b {}", "eq-to-neq negate-condition", true},
		{"", "if x != x {}", "negate-condition neq-to-eq", true},
		{"", "for call() != p {}", "negate-loop-condition neq-to-eq", true},
		{"", "if (!(a == b)) {}", "eq-to-neq negate-condition remove-negation", true},
		{"", "if p && a == b {}", "eq-to-neq negate-condition", false},
		{"", "if a < b {}", "lt-to-ge negate-condition", true},
		{"", `if s >= "a" {}`, "ge-to-lt negate-condition", true},
		{"", "if x < 1 {}", "lt-to-ge negate-condition", false},
		{"", "if 1 < t {}", "lt-to-ge negate-condition", false},
		{"", "if a < b {}", "lt-to-le negate-condition", false},
		{"", "_ = p == true", "eq-to-neq true-to-false", true},
		{"", "_ = !p != q", "neq-to-eq remove-negation", true},
		{"", "_ = v == true", "eq-to-neq true-to-false", false},
		{"", "_ = !p == v", "eq-to-neq remove-negation", false},
		{"", "_ = p == (1 < 2)", "eq-to-neq lt-to-le", false},
		{"", "_ = p == (err != nil)", "eq-to-neq nil-error-branch", false},
		{"", "const on = 1 < 2; if !on {}", "negate-condition remove-negation", true},

		{"bool", "return (true)", "return-false true-to-false", true},
		{"bool", "return !false", "false-to-true remove-negation return-false", true},
		{"int", "return 3 % 2 - 2 + 1 + 6", "rem-to-mul return-zero-numeric", false},
		{"int", "return 2 + 2", "add-to-sub return-zero-numeric", true},
		{"", "const c = 2 * 2 + 2", "add-to-sub mul-to-div", false},
		{"", "const c = 4 * 2 - 3 + 3", "add-to-sub mul-to-div", true},
		{"", "const (c = iota + 3 - iota*1; d)", "add-to-sub integer-plus-one", false},
		{"", "const (_ = 6 - iota*2 + 2*iota; _)", "add-to-sub sub-to-add", false},

		{"", "if err != nil && call() {}", "nil-error-branch condition-to-false", true},
		{"", "if p && err != nil {}", "condition-to-false nil-error-branch", true},
		{"", "if call() && err != nil {}", "condition-to-false nil-error-branch", false},
		{"", "if err != nil || p {}", "condition-to-false nil-error-branch", false},
		{"", "if !(err != nil) || call() {}", "condition-to-true nil-error-branch", true},
		{"", "_, ok := table[a]; if !ok {}", "condition-to-true ok-to-false", true},
		{"bool", "_, ok := table[a]; return ok", "ok-to-true return-true", true},
		{"bool", "_, ok := table[a]; println(ok); return ok", "ok-to-true return-true", false},
		{"bool", "_, ok := table[a]; if a > b { return ok }; println(ok); panic(0)", "ok-to-true return-true", false},
		{"ok bool", "_, ok = table[a]; if ok {}; return", "condition-to-true ok-to-true", false},

		{"", "_ = a < 5", "integer-plus-one lt-to-le", true},
		{"", "_ = a <= (5)", "integer-minus-one le-to-lt", true},
		{"", "_ = len(s) > 0", "gt-to-ge integer-minus-one", true},
		{"", "_ = a >= 5", "ge-to-gt integer-plus-one", true},
		{"", "_ = 5 < a", "integer-minus-one lt-to-le", true},
		{"", "_ = 5 < a", "integer-plus-one lt-to-le", false},
		{"", "_ = x < 5", "integer-plus-one lt-to-le", false},
		{"", "_ = a < b-1", "integer-minus-one lt-to-le", false},
		{"", "_ = s[a+1:]", "integer-plus-one slice-low-plus-one", true},
		{"", "_ = s[:(a-1)+b]", "integer-plus-one slice-high-minus-one", true},
		{"", "_ = s[:1-a]", "integer-minus-one slice-high-minus-one", true},
		{"", "_ = s[:a-1]", "integer-minus-one slice-high-minus-one", false},
		{"", "_ = s[a*1:]", "integer-plus-one slice-low-plus-one", false},
		{"", "_ = 1 + x + 1", "integer-plus-one", false},
		{"", "_ = 1 + t + 1", "integer-plus-one", false},
		{"", "_ = 1.5 + x + 1.5", "float-plus-one", false},

		{"", "if err != nil { g++ }", "empty-if-body nil-error-branch", true},
		{"", "if call(); p { g++ }", "condition-to-false delete-incdec", true},
		{"", "if p { g++; g = a }", "condition-to-false delete-incdec", false},
		{"", "if call() { g++ }", "condition-to-false empty-if-body", false},
		{"", "if list[a] > 0 { g++ }", "condition-to-false empty-if-body", false},
		{"", "if failed != nil { g++ }", "empty-if-body nil-error-branch", false},
		{"", "if p { g++ } else { g-- }", "condition-to-false empty-if-body", false},
		{"", "if p { g++ }", "condition-to-true empty-if-body", false},
		{"", "switch { default: if err != nil { g++ } }", "empty-case-body nil-error-branch", true},
		{"", "switch { default: if g++; err != nil {} }", "empty-case-body nil-error-branch", false},
		{"", "var c chan int; select { case a = <-c: g++ }", "delete-assignment empty-case-body", false},
		{"", "switch a { case 1: g++; case 2, 3: }", "empty-case-body remove-switch-case", true},
		{"", "switch a { case 1: g++; case b: }", "empty-case-body remove-switch-case", false},
		{"", "switch a { case 1: g++; default: break }", "empty-case-body remove-switch-case", false},
		{"", "switch err { case code(1): g++ }", "empty-case-body remove-switch-case", false},

		{"pair", "return pair{a: a}", "drop-field return-zero-struct", true},
		{"pair", "return pair{a: a, b: 0}", "drop-field return-zero-struct", false},
		{"pair", "return pair{cell: cell{n: 1}}", "integer-minus-one return-zero-struct", true},
		{"pair", "return pair{inner: &pair{a: 1}}", "integer-minus-one return-zero-struct", false},
		{"", "_ = pair{ok: true}", "drop-field true-to-false", true},
		{"", "_ = pair{a: 2}", "drop-field integer-minus-one", false},
		{"", "_ = pair{boxed: true}", "drop-field true-to-false", false},
		{"map[int]int", "return map[int]int{a: 1}", "integer-minus-one return-empty-map", false},

		{"", "_ = a - b", "minus-to-plus sub-to-add", true},
		{"bool", "return !(\ncall() == p)", "eq-to-neq remove-negation", true},
		{"bool", "return !\n(call() == p)", "eq-to-neq remove-negation", false},
	} {
		want := ""
		if c.areTwins {
			want = strings.Join(slices.Sorted(strings.FieldsSeq(c.rules)), " ")
		}
		if got := groupsIn(t, function(c.results, c.body), c.rules); got != want {
			t.Errorf("%s: got %q, want %q", c.body, got, want)
		}
	}
}

func TestEachGroupHasItsOwnNumber(t *testing.T) {
	got := groupsIn(t, function("", "if a == b { if !p {} }"), "eq-to-neq negate-condition remove-negation")
	if want := "eq-to-neq negate-condition, negate-condition remove-negation"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAnEditThatReordersInitialisersHasNoTwin(t *testing.T) {
	const program = "package m\nvar n int\nfunc next() int { n++; return n }\nvar %s\nfunc f(p bool) (r int) { if p { r = early }; return }"
	for variables, want := range map[string]string{
		"early, late = next(), f(false)+next()": "condition-to-false empty-if-body",
		"late, early = f(false)+next(), next()": "",
	} {
		if got := groupsIn(t, strings.Replace(program, "%s", variables, 1), "condition-to-false empty-if-body"); got != want {
			t.Errorf("%s: got %q, want %q", variables, got, want)
		}
	}
}
