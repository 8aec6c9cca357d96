package absence

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gomutants/internal/rules"
	"gomutants/internal/source"
	"gomutants/internal/sourcetest"
)

// Each line that ends in a comment must be explained with those words.
const program = `package m // a package clause

type Point struct { // ~Point~ is a type
	X, Y int // ~X, Y int~ declares a name
}

func pair() (int, error) { // the signature of ~pair~
	return 0, nil // ~nil~ is returned as ~error~, and is already the value
}

func both() (int, error) {
	return pair() // ~pair()~ gives all of ~(int, error)~ at once
}

func same[T any](value T) T {
	return value // ~value~ is returned as ~T~, a type parameter
}

func first(points []Point, thing any) (found Point) {
	var count int // ~count~ has type ~int~, and is given no value
	for _, point := range points { // no condition to edit; ~points~ has type ~[]Point~
		return point // ~point~ is returned as ~Point~, a struct
	}
	origin := Point{ // ~:=~ declares a variable
		X: count, // ~count~ has type ~int~, and no rule edits such a value
	}
	switch origin.X { // no operator to edit; ~origin.X~ has type ~int~
	case 1: // this case matches with no operator to edit; ~1~ has type ~int~
		panic("no") // ~panic~ is never deleted
	}
	switch kind := thing.(type) { // a type switch compares types, not values\n~:=~ declares a variable, so it cannot be deleted; ~thing~ has type ~any~
	case string: // this case names a type
		defer print(kind) // the statement ~defer print(kind)~
	}
	return // a bare ~return~
}

type Number interface{ int | uint } // ~|~ joins types here

func rest(a, b int, f func()) func() {
	a %= b // no rule edits ~%=~ here; ~a~ has type ~int~
	_ = a // ~_~ has no type
	print(a % b) // no rule edits ~%~ here; ~a~ has type ~int~
	print(^a) // no rule edits a unary ~^~ here; ~a~ has type ~int~
	f() // ~f~ has type ~func()~, and no rule edits such a value
	for { // this loop has no condition
		switch { // has its conditions in its cases
		default: // ~default~ has no condition
			break // no rule edits ~break~ here
		}
		return (f) // ~f~ is returned as ~func()~, and no rule has another value
	}
}
`

func TestEachLineIsExplainedByItsTypes(t *testing.T) {
	sites := sourcetest.File(t, program, nil).Sites()
	for index, line := range strings.Split(program, "\n") {
		var said string
		for _, note := range Explain(sites, nil, index+1) {
			said += note.Explanation + "\n"
		}
		_, want, _ := strings.Cut(line, "// ")
		if !strings.Contains(said, strings.NewReplacer("~", "`", `\n`, "\n").Replace(want)) || line == "" && said != "" {
			t.Errorf("%s\nis explained as\n%s", line, said)
		}
	}
}

func TestOnlyWhatHasNoCandidateIsExplainedAndOnlyOnce(t *testing.T) {
	sites := sourcetest.File(t, "package m\nfunc f(a int) func() {\na %= 2\nprint(a)\nprint(a, 2)\nreturn (func() {})\n}", nil).Sites()
	var candidates []*rules.Candidate
	for _, site := range sites {
		if source.Is[*ast.AssignStmt](site.Node) || source.Is[*ast.ExprStmt](site.Node) && start(site).Line == 4 {
			candidates = append(candidates, &rules.Candidate{Site: site})
		}
	}
	for line, want := range map[int][]string{3: nil, 4: nil, 5: {"`a`"}, 6: {"`func() {}`"}} {
		var got []string
		for _, note := range Explain(sites, candidates, line) {
			got = append(got, regexp.MustCompile("`.*?`").FindString(note.Explanation))
		}
		if !slices.Equal(got, want) {
			t.Errorf("line %d has %q, want %q", line, got, want)
		}
	}
}
