package catalog_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gomutants/internal/rules"
)

var (
	seed      = flag.Uint64("seed", 1, "seed of the generated functions")
	functions = flag.Int("functions", 200, "number of generated functions")
)

// imports are those that subjects may use, as world.go does.
const imports = `import ("context"; "errors"; "fmt"; "strings")
var _, _, _, _ = context.TODO, errors.Is, fmt.Errorf, strings.HasPrefix
`

// subject is a function whose guards are compared with their plain edits.
type subject struct {
	results, body string
	generic       bool
	// exact matches the rules whose every infection shows in the outcome, so that no other may be recorded.
	exact string
	// only matches the rules to try, where others would end the program.
	only string
}

func (s subject) declare(name string) string {
	if s.generic {
		name += "[T integer]"
	}
	return "func " + name + "(a, b int, u uint8, w uint64, t T, x float64, y float32, p, q bool, f flag, s string, err error, n *node) (" +
		s.results + ") {\n" + s.body + "\n}\n"
}

func (s subject) value(name string) string {
	if s.generic {
		return name + "[level]"
	}
	return name
}

func TestGuardsBehaveAsPlainEditsInGeneratedCode(t *testing.T) {
	skipIfShort(t)
	world := read(t, "testdata/property/world.go")
	generator := generator{random: rand.New(rand.NewPCG(*seed, 0))}
	var subjects []subject
	for len(subjects) < *functions {
		if next := generator.function(); typeCheck(world+next.declare("candidate")) == nil {
			subjects = append(subjects, next)
		}
	}
	if mutants, unguarded := compareWithPlainEdits(t, subjects); len(unguarded)*100 > mutants*3 {
		t.Errorf("%d of %d mutants have no guard:\n%s", len(unguarded), mutants, strings.Join(unguarded, "\n"))
	}
}

func TestGuardsBehaveAsPlainEditsInAwkwardCode(t *testing.T) {
	skipIfShort(t)
	exact := func(results, value string) subject {
		return subject{results: results, body: "return " + value, exact: `^(\w+-to-\w+|return-.*|nil-error-branch)$`}
	}
	subjects := []subject{
		exact("bool", "a < b"), exact("bool", "x >= 1"), exact("bool", `s <= "a"`), exact("bool", "p && q"), exact("bool", "p || q"),
		exact("int", "a + b"), exact("int", "a * 3"), exact("uint8", "u &^ 3"), exact("uint64", "w << u"), exact("int", "a | b*1"),
		exact("int", "n.value"), exact("int", "list[a]"), exact("int", "table[a]"), exact("int", "2 * 1"), exact("float64", "x"),
		exact("int", "len(table)"), exact("string", "s"), exact("error", "err"), exact("*node", "n"), exact("bool", "true"), exact("bool", "err != nil"),
		{body: "g = a", exact: "."}, {body: "g += a", exact: "."}, {body: "g /= a", exact: "."}, {body: "g <<= a&7", exact: "shr"}, {body: "gs += s", exact: "."},
		{results: "bool", body: `return a < 2 == (s == "a")`, exact: "integer|compared"},
		{results: "int", body: "return min(a, b)", exact: "min"},
		{results: "bool", body: `return strings.HasPrefix(s, "a")`, exact: "prefix"},
		{results: "node", body: "return node{value: a, ok: p}", exact: "field"},
		{results: "node", body: "v := node{value: a}; return v", exact: "struct"},
		{results: "bool", body: "v, ok := table[a]; _ = v; return ok", exact: "^ok"},
		{results: "bool", body: "return errors.Is(err, ge)", exact: "errors"},
		{body: "for range u%3 + 1 { g++ }", exact: "once"},
		{body: "switch a { case 1, 2: g++; case 0: g-- }", exact: "case-value|switch"},
		{body: `switch err { case nil, failure("failed"): g++ }`},
		{body: `switch err { case failure("failed"): g++ }`, exact: "switch"},
		{body: "for v := range func(yield func(int) bool) { if yield(1) { yield(2) } } { if v == a { break } }", exact: "yield"},

		{results: "int, int", body: "return g + 1, touch(a)"},
		{results: "bool, int", body: "p, b = g < a, touch(a); return p, b"},
		{results: "int, int", body: "return a * b, touch(a)"},
		{results: "flag", body: "return true && true && true || f"},
		{results: "func(), error", body: "return func() { g++ }, err"},
		{results: "any", body: "return n"},
		{results: "any", body: "return !f"},
		{results: "string", body: "return touch(`a\nb`) + // comment\ngs"},
		{results: "string, int", body: "return `a\nb`, a"},
		{results: "uint64", body: "return 1<<u - 1"},
		{results: "bool", body: "return 1<<u > u && x < huge"},
		{results: "int", body: "return a<<2.0 + a>>(1<<u)"},
		{results: "int", body: "c := a; return c*2 + bump(&c)"},
		{results: "int", body: "pointer := &a; return b**pointer+-b"},
		{results: "int", body: "true, nil, int, len := 1, 2, 3, 4; return list[a] + true + nil + int + len*2"},
		{results: "int", body: "again: a++; var _ = turn(); if a < 3 { goto again }; return a"},
		{results: "int", body: "switch v := any(a).(type) { case int: return v; default: }; return 1"},
		{results: "int", body: "c := make(chan int, 1+1); select { case c <- a + b: g++; default: }; select { case v := <-c: g = v; default: }; return g"},
		{body: "select { case v, ok := <-ready(p): note(v, ok); default: g++ }", exact: "select-default"},
		{body: "select { case v, ok := <-ready(true): note(v, ok) }", exact: "^ok"},
		{body: `gs = ""; gs += touch(s)`},
		{body: "var never chan int; select { case <-ready(p): func() { g++ }(); case <-never: g-- }"},
		{body: "mutex.Lock(); defer mutex.Unlock(); note(lockState()); group.Wait()", only: "lock|wait|defer"},
		{results: "int", body: "for i, v := range list[1+1:] { g = i; a = v }; return a"},
		{body: "defer func() { if gb = recover() != nil; gb { g++ } }(); check(p)"},
		{body: "defer func() { if r := recover(); r != nil { note(r) } }(); check(p)", exact: "recover"},
		{body: "defer func(v int) { switch r := recover().(type) { case string: note(r, v) } }(g); g++; check(p)"},
		{body: "defer func() { var r = recover(); r = recover(); recover(); note(r) }(); check(p)"},
		{body: "defer mutex.Unlock(); mutex.Lock(); note(lockState())", only: "lock"},
		{body: "mutex.Lock(); if p { mutex.Unlock(); return }; note(lockState()); mutex.Unlock()", only: "lock"},
		{results: "[]int, map[int]int, func()", body: "c := list; return c, table, func() {}"},
		{results: "[]int", body: "return list[three-2 : len(list)-1 : three+1]"},
		{body: "outer: for i := range 3 { for range 2 { if i == a { continue outer }; if p { break outer }; g++ }; g *= 2 }"},
		{body: "switch s { case \"\": g++; fallthrough; case \"a\": g *= 2; default: g = 5 }"},
		{body: "ctx := context.WithValue(context.TODO(), 1, a); inspect(ctx); v := inspect(touch(ctx)); note(v)"},
	}
	if _, unguarded := compareWithPlainEdits(t, subjects); len(unguarded) > 0 {
		t.Errorf("no guard for:\n%s", strings.Join(unguarded, "\n"))
	}
}

// compareWithPlainEdits builds one program that holds the instrumented functions, the originals and
// a copy for each plain edit, and has testdata/property/judge.go run them all. A guard is also compared with
// the plain edit of its mutant's twin.
func compareWithPlainEdits(t *testing.T, subjects []subject) (mutants int, unguarded []string) {
	text, list := "package subject\n"+imports, "var Functions = []any{"
	var starts []int
	for index, subject := range subjects {
		name := "f" + strconv.Itoa(index)
		starts = append(starts, len(text))
		text, list = text+subject.declare(name), list+subject.value(name)+", "
	}
	starts = append(starts, len(text))
	text += list + "}\n"
	world := read(t, "testdata/property/world.go")
	m := newModule(t, "1.24", map[string]string{"guarded/subjects.go": text, "guarded/world.go": world})
	request := m.request()
	// Equal edits stay apart, so that each rule's guard is tried.
	request.Rules, request.AsGremlins = rules.Names(), true
	files := answer(t, request)[:1]
	m.instrument(files, everyGuard)

	var variants, table strings.Builder
	var descriptions []string
	function, lastTwins := 0, map[int]int{}
	for index, mutant := range files[0].Mutants {
		for starts[function+1] <= mutant.Start {
			function++
		}
		original, name := text[starts[function]:starts[function+1]], "m"+strconv.Itoa(index)
		edited := plainEdit(original, starts[function], mutant)
		variants.WriteString(strings.Replace(edited, mutant.Declaration, name, 1))
		description := fmt.Sprintf("%s at column %d turns\n%sinto\n%s", mutant.Rule, mutant.Column, original, edited)
		descriptions = append(descriptions, description)
		slot := -1
		if mutant.Guard != nil {
			slot = mutant.Guard.Slot
		} else {
			unguarded = append(unguarded, description)
		}
		if !regexp.MustCompile(subjects[function].only).MatchString(mutant.Rule) {
			slot = -1
		}
		exact := subjects[function].exact
		fmt.Fprintf(&table, "{%d, %d, %t, %s},\n", slot, function, exact != "" && regexp.MustCompile(exact).MatchString(mutant.Rule), subjects[function].value(name))
		if twin, ok := lastTwins[mutant.Twins]; ok && mutant.Twins != 0 {
			fmt.Fprintf(&table, "{%d, %d, false, %s},\n", slot, function, subjects[function].value("m"+strconv.Itoa(twin)))
			descriptions = append(descriptions, description+"and is no twin of "+files[0].Mutants[twin].Rule)
		}
		lastTwins[mutant.Twins] = index
	}
	m.write("plain/world.go", world)
	m.write("plain/subjects.go", text+variants.String()+
		"type Mutant struct { Slot, Function int; Exact bool; Edited any }\nvar Mutants = []Mutant{\n"+table.String()+"}\n")
	m.write("judge.go", read(t, "testdata/property/judge.go"))

	for line := range strings.Lines(m.goCommand("run", ".")) {
		number, complaint, _ := strings.Cut(line, " ")
		index, err := strconv.Atoi(number)
		must(t, err)
		t.Errorf("%s%s", complaint, descriptions[index])
	}
	mutants = len(files[0].Mutants)
	t.Logf("%d mutants, %d without a guard, %d twins, %d skips", mutants, len(unguarded), len(descriptions)-mutants, len(files[0].Skips))
	return mutants, unguarded
}
