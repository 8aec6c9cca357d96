package sample

// A mark lists the effects of the functions that start on its line. A bar parts one function from the next.

import (
	"bytes"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"
)

type tree struct{ children []tree }

const script = "main.go"
const limit = 3

var (
	count        int
	list         = []int{1, 2}
	table        = map[string]int{"a": 1}
	first, again = pair()
	earliest     = later
	now          = time.Now
	later        = now
	began        = time.Now().Unix()
	home         = os.Getenv("HOME")
	kind         = reflect.TypeOf(os.Getenv("A"))
	pattern      = regexp.MustCompile(os.Getenv("A"))
	lookUps      = map[string][]struct{ f func(string) string }{"a": {{os.Getenv}}}
	byAnything   = map[any]int{os.Getenv("A"): 1}
	forest       = grown(os.Getenv("A"))
	byName       = map[string]int{os.Getenv("A"): 1}
	_            = list
	clocks       [2]func() time.Time
	place        int
	second       func() time.Time
	holder       = &struct{ clock func() time.Time }{}
)

func pair() ([]int, []int) { return nil, nil } // want
func grown(string) tree    { return tree{} } // want
func inAssembly()
func use(...any) {} // want

func usesPlainData()      { count++; use(first, again, table["a"]) } // want
func rangesOverNumbers() { for _, n := range list { use(n) } } // want
func rangesOverAMap()    { for k, v := range table { use(k, v) } } // want varies
func rangesOverAny[M ~map[int]int](m M) { for range m {} } // want varies

func spawns()      { go use() } // want spawns varies
func selects()     { select {} } // want varies
func nests()       { use(func() { count++ }, count) } // want |
func isPure()      { use(strings.ToUpper("a"), bytes.Buffer{}, "a.gox", limit, 'o') } // want
func tellsTime()   { use(time.Now()) } // want varies
func readsEnv()    { use(os.Getenv("A")) } // want reads
func readsArgs()   { use(os.Args[0]) } // want reads
func setsEnv()     { os.Setenv("A", "") } // want reads writes
func removes()     { os.Remove("a") } // want external reads varies writes
func starts()      { use(exec.Command) } // want external reads starts varies writes
func locates()     { runtime.Caller(0) } // want locates
func callsAsm()    { inAssembly() } // want reads starts varies writes
func namesAFile()  { use("a.go") } // want names-source
func namesAScript() { use(script) } // want names-source

func ownsItsFlags(set *flag.FlagSet) { set.Parse(nil) } // want
func setsAFlag()                     { flag.Set("a", "") } // want reads writes
func closes(file *os.File)           { file.Close() } // want reads
func makesAClient()                  { use(http.Client{}) } // want external reads varies writes
func redirects()                     { bytes.ErrTooLarge = nil } // want reads writes
func dependsOnTheRedirection()       { use(bytes.ToUpper(nil)) } // want reads

func callsAClock()      { use(later()) } // want varies
func usesAnOldTime()    { use(began) } // want varies
func usesAnOldSetting() { use(home, len(forest.children)) } // want
func usesAHeldFunction() { use(len(lookUps)) } // want reads
func usesAHeldInterface() { use(len(byAnything)) } // want reads
func callsAnEarlierClock() { use(earliest()) } // want varies
func usesAnOldKey()       { use(len(byName)) } // want
func usesFrozenValues()   { use(kind, pattern) } // want

func storesInAnElement() { clocks[place] = time.Now } // want varies
func usesTheElement()    { use(clocks) } // want varies
func usesTheIndex()      { use(place) } // want
func storesInAField()    { (*holder).clock = time.Now } // want varies
func usesTheField()      { use(holder) } // want varies
func storesTheSecond()   { count, second = 1, time.Now } // want varies
func usesTheSecond()     { use(second) } // want varies
func storesAPair()       { first, again = pair() } // want
func setsAForeignField(pool *sync.Pool) { pool.New = nil } // want

var _ = func() { os.Setenv("A", "") } // want reads writes

func locatesOnFailure(p bool) { if p { use(runtime.Caller(0)) } else { time.Now() } } // want varies | locates
func locatesInAHeader()       { { if _, _, _, ok := runtime.Caller(0); ok {} } } // want locates
func handsOverALocator(p bool) { if p { use(runtime.Caller) } } // want locates
