package evaluation

import (
	"go/ast"
	"strings"
	"testing"

	"gomutants/internal/source"
	"gomutants/internal/sourcetest"
)

const (
	opening = `package m

import (
	"other"
	"reflect"
	"unsafe"
)

type Point struct {
	X    int
	Next *Point
}

type (
	Inner struct{ Point }
	Outer struct{ Inner }
	Linked struct{ *Point }
	Deep struct{ Linked }
)

func (*Point) Move() int { return 0 }
func (Point) Copy() int { return 0 }
func (Point) Pointer() uintptr { return 0 }
func call(...any) int { return 0 }
func generic[T any](T) {}

var (
	global int
	origin *Point
	all    []int
	_      = other.N
)

func f[T ~[]int](n, k int, u uint, x float64, ok bool, text string, p *Point, point Point, outer Outer, linked Linked,
	deep Deep, list []int, array [2]int, points [2]Point, table map[string]int, loose map[any]int, channel chan int, thing any,
	listed T, raw unsafe.Pointer, address uintptr, value reflect.Value, callback func() uintptr) (_, _ any) {
`
	closing = "\nreturn\n}\n"
)

var imports = sourcetest.Imports{
	"other": "package other\nvar N int",
	"reflect": "package reflect\ntype Value struct{}\nfunc (Value) Pointer() uintptr { return 0 }\n" +
		"func (Value) UnsafeAddr() uintptr { return 0 }\nfunc (Value) Size() uintptr { return 0 }",
}

// study finds the expression between « and » in some statements.
func study(t *testing.T, statements string) (*Facts, *source.Site) {
	t.Helper()
	before, rest, _ := strings.Cut(opening+statements+closing, "«")
	marked, after, _ := strings.Cut(rest, "»")
	sites := sourcetest.File(t, before+marked+after, imports).Sites()
	for _, site := range sites {
		if source.Is[ast.Expr](site.Node) && site.Offset(site.Node.Pos()) == len(before) && site.TextOf(site.Node) == marked {
			return Study(sites), site
		}
	}
	t.Fatalf("%s marks no expression", statements)
	return nil, nil
}

// check holds a question to each of the cases, which are separated by ` | `, in place of the @ of a frame.
func check(t *testing.T, frame, yes, no string, question func(*Facts, *source.Site) bool) {
	t.Helper()
	for cases, want := range map[string]bool{yes: true, no: false} {
		for _, one := range strings.Split(strings.Join(strings.Fields(cases), " "), " | ") {
			if got := question(study(t, strings.Replace(frame, "@", one, 1))); got != want {
				t.Errorf("%s: got %v", one, got)
			}
		}
	}
}

func canSpeculate(f *Facts, site *source.Site) bool { return f.CanSpeculate(site.Expr()) }

func TestAVariableIsPrivateUntilOthersCanWriteIt(t *testing.T) {
	check(t, "@; _ = «n»",
		`n = 1 | n++ | _ = -n | _ = func() int { return n } | _ = func() { k = n } | k = 1; _ = &k | _ = list[n:] | array[n] = 1 | _ = &array[n]`,
		`_ = &n | _ = &(n) | _ = func() { n = 1 } | _ = func() { n++ } | n = 1; _ = func() int { return n } |
		 _ = func() int { return n }; n = 1 | _ = func() { for n = range 3 {} } | _ = func() { n = 1 }; _ = n`, canSpeculate)
	check(t, "@; _ = «point.X»", `call(point) | loose[point] = 1 | point.Copy() | point.Next.Move() | _ = &point.Next.X`,
		`point.Move() | _ = &point.X | _ = func() { point.X++ }`, canSpeculate)
	check(t, "@; _ = «points[0].X == 0»", `_ = points[1]`, `_ = points[:]`, func(f *Facts, site *source.Site) bool {
		return f.isPrivate(site.Expr().(*ast.BinaryExpr).X.(*ast.SelectorExpr).X.(*ast.IndexExpr).X)
	})
	check(t, "@", `p.Move(); _ = «p» | _ = list[:1]; _ = «list» | _ = &list[0]; _ = «list»`,
		`_ = &points[0]; _ = «points» | points[0].Move(); _ = «points»`, canSpeculate)
}

func TestOnlyWhatReadsNothingSharedAndCannotPanicIsSpeculated(t *testing.T) {
	check(t, "call(«@»)",
		`1 | nil | (n) | -n | n + k | n / 2 | x / x | n << 2 | n << u | n == k | p == p | thing == nil | nil == thing | text < text |
		 outer.X | len(list) | len(text) | cap(list) | min(n, k) | float64(n) | ok && n > 0`,
		`global | (global) | -global | global + n | n + global | other.N | n / k | n % k | n << k | thing == thing | n == thing | thing != n |
		 point == point | p.X | len(table) | len(all) | min(n, global) | call() | <-channel | list[0] | []byte(text) | any(n) | append(list, 1)`,
		canSpeculate)
}

func TestWhatIsNewlyMadeFromInertPartsIsInert(t *testing.T) {
	check(t, "call(«@»)",
		`n | -n | call | (call) | func() { call() } | Point{X: n} | &Point{n, nil} | map[any]int{1: n} | []int{}`,
		`global | &n | &p.X | Point{X: global} | &Point{global, nil} | map[any]int{thing: n} | []int{n, call()}`,
		func(f *Facts, site *source.Site) bool { return f.IsInert(site.Expr()) })
	check(t, "var _ func(any) = «@»", `func(any) {}`, `generic`, func(f *Facts, site *source.Site) bool { return f.IsInert(site.Expr()) })
}

func TestARepeatNamesEachWayToPanicInOrder(t *testing.T) {
	const never = "never"
	for expression, want := range map[string]string{
		"global + other.N": "", "nil": "", "(-n)": "", "table[text]": "", "array[1]": "", "outer.X": "", "len(table)": "",
		"*p": "p", "p.Next.X": "p p.Next", "list[n]": "list[n]", "array[n]": "array[n]", "text[p.X]": "p text[p.X]",
		"p.X + origin.X": "p origin", "origin.X > 0 && p.X > list[n]": "origin p list[n]", "len(list[:][:])": never,
		"ok && origin.X > 0": never, "ok || list[global] > 0": never, "ok && all[0] > 0": never,
		"<-channel": never, "&n": never, "-call()": never, "(call())": never, "*new(int)": never, "n / k": never, "call() + n": never, "n + call()": never,
		"point.Copy": never, "new(Point).X": never, "linked.X": never, "deep.X": never, "loose[thing]": never, "listed[0]": never,
		"list[call()]": never, "[]int{1}[0]": never, "len(channel)": never, "len(listed)": never, "min(n, call())": never, "call(n)": never,
	} {
		f, site := study(t, "call(«"+expression+"»)")
		risks, ok := f.CanRepeat(site.Expr())
		var got []string
		for _, risk := range risks {
			if got = append(got, f.TextOf(risk.Operand)); risk.Index != nil {
				got[len(got)-1] += "[" + f.TextOf(risk.Index) + "]"
			}
		}
		if !ok {
			got = []string{never}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", expression, got, want)
		}
	}
}

func TestACallAtTheEndOfARangeIsOutsideIt(t *testing.T) {
	f, site := study(t, "_ = «call()»")
	if start := site.Node.Pos(); f.CallsBetween(site, start-1, start) || !f.CallsBetween(site, start, start+1) {
		t.Error("the range is not half open")
	}
}

func TestAReadOfSharedMemoryIsNotHastenedPastALaterCall(t *testing.T) {
	canHasten := func(f *Facts, site *source.Site) bool { return f.CanHasten(site) }
	check(t, "@",
		`return «n + 1», call() | return call(), «global + 1» | return «global + 1», len(list) | return «global + 1», -n |
		 return call(«global + 1»), call() | return «global > 1» && ok, call() | _ = «global + 1»; call() |
		 if «global > 1» { call() } | return «call() + 1», call() | return «<-channel + 1», call() | return «p == nil», call() | return «cap(channel)», call() |
		 return «global + 1», func() { call() }`,
		`return «global + 1», call() | return «global + 1», <-channel | return «global + 1», append(list, 1) |
		 return «global + 1», copy(list, list) | return «global + 1», recover() | n, k = «global + 1», call() |
		 var a, b = «global + 1», call(); _, _ = a, b | call(«global + 1», call()) | _ = «global + 1» + call() | _ = -(«global + 1») + call() |
		 []chan int{}[«global + 1»] <- call() | return «p.X», call() | return «len(table)», call() | return «cap(channel) + global», call() |
		 _ = («global + 1»)+call()`, canHasten)
	check(t, "_ = «@»",
		`address + 1 | uintptr(n) + 1 | int(uintptr(raw)) + 1 | value.Size() + 1 | point.Pointer() + 1 | callback() + 1`,
		`uintptr(raw) + 1 | 1 + (uintptr(raw)) | uintptr(uintptr(raw)) + 1 | value.Pointer() + 1 | value.UnsafeAddr() + 1`, canHasten)
}
