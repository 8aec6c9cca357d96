package sample

// A mark lists the effects of the functions that start on its line, and what they do to variables that
// can change: r reads, w may write, a assigns. A bar parts one function from the next.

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

func init() { atStart = 1; late = list } // want a:late w:late w:list

func readsCount() int     { return count } // want r:count
func assigns()            { count = 1 } // want a:count w:count
func increments()         { use(total); total++ } // want a:total w:total
func swaps()              { _, (count) = 1, 2 } // want a:count w:count
func readsOnTheRight()    { local := count; _ = local } // want r:count
func readsWhatNeverMoves() { use(fixed, atStart, pattern.MatchString(""), moment, plain.size(), number) } // want
func readsFreshValues()   { use(constantList[0], constantMap["a"].n, made[0], *created, pointed.n, converted[0], len(nothing), cap(nothing), nothing == nil) } // want
func readsSharedValues()  { use(alias[0], len(keyed), *addressed, first[0], again[0], word[0]) } // want r:addressed r:again r:alias r:first r:keyed r:word
func setsAnElement()      { list[count] = 1 } // want a:list r:count w:list
func setsAnEntry()        { table["a"] = 1 } // want a:table w:table
func setsAField()         { linked.next.n = 1 } // want a:linked w:linked
func slices()             { use(grid[:count]) } // want r:count w:grid
func handsOver()          { use(handed) } // want w:handed
func takesAnAddress()     { use(&cursor) } // want w:cursor
func negates()            { use(-count) } // want r:count
func callsThroughAPointer() { moved.grow() } // want w:moved
func copiesAPointer()     { use(linked.size()) } // want w:linked
func locks()              { lock.Lock() } // want w:lock
func usesRawMemory()      { use(raw) } // want w:raw

func rangesOverNumbers() { for _, n := range list { use(n) } } // want r:list
func rangesOverIndexes() { for i := range boxes { use(i) } } // want r:boxes
func rangesOverBoxes()   { for _, b := range boxes { use(b) } } // want w:boxes
func rangesInto()        { for cursor = range 3 {} } // want a:cursor w:cursor
func rangesOverAMap()    { for k, v := range table { use(k, v) } } // want r:table varies
func rangesOverKeys()    { for k := range ofBoxes { use(k) } } // want r:ofBoxes varies
func rangesOverValues()  { for _, v := range ofBoxes { use(v) } } // want varies w:ofBoxes
func rangesOverPointers() { for k := range byBox { use(k) } } // want varies w:byBox
func drains()            { for range feed {} } // want w:feed
func rangesOverAny[M ~map[int]int](m M) { for range m {} } // want varies

func spawns()      { go use() } // want spawns varies
func selects()     { select {} } // want varies
func nests()       { use(func() { count++ }, total) } // want r:total | a:count w:count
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

func callsAClock()      { use(later()) } // want varies w:later
func usesAnOldTime()    { use(began) } // want varies
func usesAnOldSetting() { use(home, len(forest.children)) } // want r:forest
func usesAHeldFunction() { use(len(lookUps)) } // want r:lookUps reads
func usesAHeldInterface() { use(len(byAnything)) } // want reads
func callsAnEarlierClock() { use(earliest()) } // want varies w:earliest
func usesAnOldKey()       { use(len(byName)) } // want

var _ = func() { inLiteral = 1 } // want a:inLiteral w:inLiteral

func takesTheSecond()  { _, second = pair() } // want a:second w:second
func readsAConversion() { use(asList[0]) } // want r:asList
func copiesArrays()    { use(numbers, pointers) } // want w:pointers
func looksUp()         { v, ok := table["a"]; use(v, ok) } // want r:table

func locatesOnFailure(p bool) { if p { use(runtime.Caller(0)) } else { time.Now() } } // want varies | locates
func locatesInAHeader()       { { if _, _, _, ok := runtime.Caller(0); ok {} } } // want locates
func handsOverALocator(p bool) { if p { use(runtime.Caller) } } // want locates
