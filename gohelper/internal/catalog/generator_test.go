package catalog_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// productions says how to write an expression of each type. In a template, {type} is another such
// expression and {=} one of the same type. Templates bring no parentheses of their own, so operators
// group as they fall, and what then does not type-check is thrown away.
// Few leaves go through a nil pointer, since the compiler may delay that panic or drop it.
var productions = map[string]struct{ leaves, templates []string }{
	"int": {
		split("a | b | a | b | g | c | list[u%6] | root.value | list[0] | len(s) | 0 | 1 | 2 | three | 'a'"),
		append(integerTemplates, split("list[{int}] | table[{int}] | int({uint8}) | bump(&c) | min({=}, {=}) | max({=}, {=}) | huge>>98 | len(list[{int}:]) | cap(list[:{int}])")...),
	},
	"uint8":   {split("u | u | uint8(g) | 1 | 16 | 200 | three"), append(integerTemplates, "uint8({int})")},
	"uint64":  {split("w | w | 1 | 255 | 1<<63"), append(integerTemplates, "uint64({uint8})")},
	"T":       {split("t | t | T(g) | 1 | 5"), integerTemplates},
	"level":   {split("level(a) | high | 2 | level(g)"), integerTemplates},
	"float64": {split("x | x | gf | 0 | 1.5 | 2 | huge"), append(numberTemplates, "float64({float32})", "real({complex128})")},
	"float32": {split("y | y | 0.1 | 3"), numberTemplates},
	"complex128": {
		split("complex(x, 1) | complex(gf, x) | 2i | 1"), numberTemplates,
	},
	"string": {split(`s | gs | "" | "a"`), split("{=}+{=} | touch({=})")},
	"bool": {
		split("p | q | p | q | gb | root.ok | true | false | debug"),
		append(truthTemplates, split("check({=}) | errors.Is({error}, {error}) | strings.HasPrefix({string}, {string}) | {string} == {string} | bool({flag}) | flag({=}).isSet() | (f && {comparison}).isSet()")...),
	},
	"flag":  {split("f | f | yes | true"), truthTemplates},
	"error": {split("err | ge | n.err | nil"), split("touch[error]({=}) | failure({string}) | fmt.Errorf(`in %w`, {=})")},
	"*node": {split("n | root | n.next | nil"), split("touch[*node]({=}) | &node{value: {int}, ok: {bool}}")},
	"node":  {split("*root | node{}"), split("node{value: {int}, err: {error}, next: {*node}} | node{ok: {bool}, value: {int}} | touch({=})")},
	"[]int": {split("list | nil"), split("list[{int}:{int}] | []int{{int}, 2}")},
	"any":   {split("nil | n | err"), split("{int} | {bool} | {flag} | {float64} | {level}")},
	"comparison": {
		split("a < b | err != nil | n != nil | g >= a | n.err != nil"),
		split("{int} < {int} | {int} <= {int} | {uint8} > {uint8} | {T} >= {T} | {float64} <= {float64} | {float32} > {float32} | " +
			"{string} < {string} | {int} == {int} | {float64} != {float64} | {error} != nil | {uint64} > {uint64} | ({bool}) == p"),
	},
}

var (
	numberTemplates = split("{=} + {=} | {=} - {=} | {=} * {=} | {=} / {=} | {=}+-{=} | ({=}) | -({=}) | +({=}) | touch({=})")
	// A | in a template is written as ¦.
	integerTemplates = append(split("{=} % {=} | {=} & {=} | {=} ¦ {=} | {=} ^ {=} | {=} &^ {=} | {=} << u | {=} >> 2 | "+
		"{=} << ({int}) | 1 << ({uint8})"), numberTemplates...)
	truthTemplates = split("{=} && {=} | {=} ¦¦ {=} | {=} && {=} ¦¦ {=} | {=} ¦¦\n{=} && {=} | !({=}) | touch({=}) | {comparison} | {comparison}")

	statementTemplates = split(`note({any}, {any}) | note({int}, {T}) | a = {int} | g = {int} | gb = {bool} | n = {*node} | ge = {error} | ` +
		`f = {flag} | x = {float64} | a, g = {int}, {int} | list[{int}] = {int} | table[{int}] = {int} | n.value = {int} | ` +
		`g += {int} | table[{int}] -= {int} | gf += {float64} | y -= {float32} | t += {T} | u -= {uint8} | w <<= uint8({uint8}) | a /= {int} | ` +
		`g *= {int} | x *= {float64} | g %= {int} | u &= {uint8} | w ¦= {uint64} | t ^= {T} | g &^= {int} | g >>= {uint8} | gs += {string} | ` +
		`g++ | u-- | t++ | gf-- | table[{int}]++ | list[{int}]-- | defer note({int}, {bool}) | ` +
		`{ a := {int}; note(a) } | { v, z := {int}, {uint64}; note(v); note(z) } | { var v flag = {flag}; note(v) } | ` +
		`note([]int{1 + 1: {int}, {int}}, map[int]bool{2 * 2: {bool}, 1: true}) | ` +
		`if {bool} { {statement} } | if {flag} { {statement} } else if g = {int}; {bool} { {statement} } | ` +
		`if err := touch[error]({error}); err != nil { {statement} } | if {bool} { {return} } | ` +
		`for i := 0; i < {int}; i++ { var _ = turn(); {statement} } | for note({int}); {bool}; g += {int} { var _ = turn() } | ` +
		`for range 3 { if {bool} { break }; switch { case {bool}: continue }; {statement} } | ` +
		`switch { case {bool}: {statement}; case {bool}, p: {statement} } | switch a--; {int} { case 1 + 2: {statement}; case 4 / 2, -1: } | ` +
		`{ v, ok := table[{int}]; note(v, ok) } | if _, ok := any({any}).(int); !ok && {bool} { {statement} } | { v := {node}; note(v) } | ` +
		`if {bool} { {statement} } else { {statement} } | switch {int} { case 0, 1: {statement}; case three: {statement}; default: {statement} } | ` +
		`switch {error} { case ge: {statement}; case nil: {statement} } | for _, v := range {[]int} { note(v); {statement} } | ` +
		`defer func(v int) { note(v); {simple} }({int}) | ` +
		`func() { defer func() { note(recover() != nil) }(); {simple} }() | func() { c = {int} }()`)
	simpleTemplates = split("g = {int} | gb = {bool} | note({float64})")
	resultTypes     = split("int | uint8 | uint64 | T | level | float64 | float32 | complex128 | string | bool | bool | flag | error | *node | node | []int | any")

	hole = regexp.MustCompile(`\{(=|(\*|\[\])?[a-zA-Z]+[0-9]*)\}`)
)

func split(alternatives string) []string {
	return strings.Split(strings.ReplaceAll(strings.ReplaceAll(alternatives, " | ", "\x00"), "¦", "|"), "\x00")
}

// generator writes random functions over the declarations of testdata/property/world.go.
type generator struct {
	random  *rand.Rand
	results []string
}

func (g *generator) choose(options []string) string { return options[g.random.IntN(len(options))] }

func (g *generator) function() subject {
	g.results = nil
	for range 1 + g.random.IntN(2) {
		g.results = append(g.results, g.choose(resultTypes))
	}
	return subject{
		generic: g.random.IntN(4) == 0,
		results: strings.Join(g.results, ", "),
		body:    "c := b; _ = c\n" + g.write("statement", 3) + "\n" + g.write("return", 3),
	}
}

func (g *generator) write(kind string, depth int) string {
	var template string
	switch {
	case kind == "return":
		template = "return {" + strings.Join(g.results, "}, {") + "}"
	case kind == "simple" || kind == "statement" && depth <= 1:
		template = g.choose(simpleTemplates)
	case kind == "statement":
		template = g.choose(statementTemplates)
	case depth <= 0 || g.random.IntN(5) == 0:
		template = g.choose(productions[kind].leaves)
	default:
		template = g.choose(productions[kind].templates)
	}
	return hole.ReplaceAllStringFunc(template, func(found string) string {
		return g.write(strings.Replace(found[1:len(found)-1], "=", kind, 1), depth-1)
	})
}
