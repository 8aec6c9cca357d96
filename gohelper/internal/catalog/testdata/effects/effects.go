package sample

// A mark lists the effects of the functions that start on its line. A bar parts one function from the next.

import (
	"bytes"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"
	"unsafe"
)

type box struct {
	n    int
	next *box
}

func (b *box) grow()   {} // want
func (b box) size() int { return 0 } // want

type flat struct{ n, m int }

func (f *flat) grow()   {} // want
func (f flat) size() int { return 0 } // want

type tree struct{ children []tree }

const script = "main.go"
const limit = 3

var (
	count, total int
	fixed        = 5
	atStart      int
	list         = []int{1, 2}
	table        = map[string]int{"a": 1}
	constantList = []int{1, 2}
	constantMap  = map[string]flat{"a": {n: 1}}
	made         = make([]int, 3)
	created      = new(int)
	pointed      = &flat{n: 1}
	converted    = []byte("a")
	nothing      = []*box{nil}
	boxes        = []*box{{n: 1}}
	byBox        = map[*box]int{}
	ofBoxes      = map[int]*box{}
	linked       box
	plain, moved flat
	grid         [2]int
	alias        = list
	keyed        = map[*box]int{&linked: 1}
	addressed    = &count
	handed       = []int{1}
	cursor       int
	feed         = make(chan int)
	raw          = unsafe.Pointer(&total)
	first, again = pair()
	number, word = 1, list
	pattern      = regexp.MustCompile("a")
	moment       time.Time
	lock         sync.Mutex
	earliest     = later
	now          = time.Now
	later        = now
	began        = time.Now().Unix()
	home         = os.Getenv("HOME")
	lookUps      = map[string][]struct{ f func(string) string }{"a": {{os.Getenv}}}
	byAnything   = map[any]int{os.Getenv("A"): 1}
	forest       = grown(os.Getenv("A"))
	late         []int
	byName       = map[string]int{os.Getenv("A"): 1}
	asList       = []int(list)
	_            = list
	numbers      [2]int
	pointers     [2]*int
	inLiteral    int
	second       []int
)

func pair() ([]int, []int) { return nil, nil } // want
func grown(string) tree    { return tree{} } // want
func inAssembly()
func use(...any) {} // want

func init() { atStart = 1; late = list } // want

func readsCount() int     { return count } // want
func assigns()            { count = 1 } // want
func increments()         { use(total); total++ } // want
func swaps()              { _, (count) = 1, 2 } // want
func readsOnTheRight()    { local := count; _ = local } // want
func readsWhatNeverMoves() { use(fixed, atStart, pattern.MatchString(""), moment, plain.size(), number) } // want
func readsFreshValues()   { use(constantList[0], constantMap["a"].n, made[0], *created, pointed.n, converted[0], len(nothing), cap(nothing), nothing == nil) } // want
func readsSharedValues()  { use(alias[0], len(keyed), *addressed, first[0], again[0], word[0]) } // want
func setsAnElement()      { list[count] = 1 } // want
func setsAnEntry()        { table["a"] = 1 } // want
func setsAField()         { linked.next.n = 1 } // want
func slices()             { use(grid[:count]) } // want
func handsOver()          { use(handed) } // want
func takesAnAddress()     { use(&cursor) } // want
func negates()            { use(-count) } // want
func callsThroughAPointer() { moved.grow() } // want
func copiesAPointer()     { use(linked.size()) } // want
func locks()              { lock.Lock() } // want
func usesRawMemory()      { use(raw) } // want

func rangesOverNumbers() { for _, n := range list { use(n) } } // want
func rangesOverIndexes() { for i := range boxes { use(i) } } // want
func rangesOverBoxes()   { for _, b := range boxes { use(b) } } // want
func rangesInto()        { for cursor = range 3 {} } // want
func rangesOverAMap()    { for k, v := range table { use(k, v) } } // want varies
func rangesOverKeys()    { for k := range ofBoxes { use(k) } } // want varies
func rangesOverValues()  { for _, v := range ofBoxes { use(v) } } // want varies
func rangesOverPointers() { for k := range byBox { use(k) } } // want varies
func drains()            { for range feed {} } // want
func rangesOverAny[M ~map[int]int](m M) { for range m {} } // want varies

func spawns()      { go use() } // want spawns varies
func selects()     { select {} } // want varies
func nests()       { use(func() { count++ }, total) } // want |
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

var _ = func() { inLiteral = 1 } // want

func takesTheSecond()  { _, second = pair() } // want
func readsAConversion() { use(asList[0]) } // want
func copiesArrays()    { use(numbers, pointers) } // want
func looksUp()         { v, ok := table["a"]; use(v, ok) } // want

func locatesOnFailure(p bool) { if p { use(runtime.Caller(0)) } else { time.Now() } } // want varies | locates
func locatesInAHeader()       { { if _, _, _, ok := runtime.Caller(0); ok {} } } // want locates
func handsOverALocator(p bool) { if p { use(runtime.Caller) } } // want locates
