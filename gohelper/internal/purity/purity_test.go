package purity

import (
	"go/ast"
	"strings"
	"testing"

	"gomutants/internal/sourcetest"
)

const opening = `package m

import (
	"other"
	"strings"
)

type Point struct{ X int }

func (Point) String() string { global++; return "" }
func (Point) Error() string { global++; return "" }

type Doer interface{ Do() }

type Odd struct{}

func (Odd) String(int) { global++ }
func (Odd) Name() { global++ }
func String() { global++ }

var global = other.Trim() + len(strings.TrimSpace(""))

func double(n int) int { n *= 2; return n }
func twice(n int) int { return double(n) + double(n) }
func same[T any](value T) T { return value }
func count() { global++ }
func endless() { endless() }
func assembly()

func f(n int, p *Point, list []int, array [2]int, table map[int]int, channel chan int, callback func(), failure error) {
	{
`

var imports = sourcetest.Imports{
	"other":   "package other\nfunc Trim() int { return 0 }",
	"strings": "package strings\nfunc TrimSpace(string) string { return `` }\nfunc NewReader() {}",
}

func TestCodeOnlyComputesIfItChangesNothingDeclaredOutsideIt(t *testing.T) {
	computing := `_ = -n | a := 1; a = 2; a++; _ = a | for range list {} | for i := range array { _ = i } | for range table {} | for range 3 {} |
		_ = len(list) | _ = float64(n) | twice(n) | same(n) | strings.TrimSpace("") | _ = p.String() | _ = p.Error() | _ = failure.Error()`
	changing := `n = 1 | n++ | global = 1 | p.X = 1 | list[0]++ | _, n = 1, 2 | channel <- 1 | <-channel | go double(1) | select {} |
		for n = range list {} | for range channel {} | clear(table) | callback() | count() | endless() | assembly() | later() |
		other.Trim() | strings.NewReader() | String() | Odd{}.String(1) | Odd{}.Name() | Doer(nil).Do()`
	for cases, want := range map[string]bool{computing: true, changing: false} {
		for _, statements := range strings.Split(strings.Join(strings.Fields(cases), " "), " | ") {
			file := sourcetest.File(t, opening+statements+"\n}\n}\nfunc later() { count() }\n", imports)
			declarations := file.Syntax.Decls
			block := declarations[len(declarations)-2].(*ast.FuncDecl).Body.List[0]
			if got := new(Judge).OnlyComputes(file, block); got != want {
				t.Errorf("%s: got %v", statements, got)
			}
		}
	}
}
