package catalog_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// smallSuite stands for testify's, which the helper knows by its import path.
const smallSuite = `package suite
import "testing"
type Suite struct{ t *testing.T }
func Of(t *testing.T) *Suite { return &Suite{t} }
func (s *Suite) T() *testing.T { return s.t }
func (s *Suite) Run(name string, f func()) { s.t.Run(name, func(t *testing.T) { s.t = t; f() }) }
`

// orders fills in the record as the engine would.
const orders = `package guard
import "syscall"
func init() {
	stopping, _ := syscall.Getenv("STOPPING")
	Shared.Leader, Shared.Stopping = uint32(syscall.Getpid()), uint32(stopping[0]-'0')
}
`

func TestALoopEndsAtTheFirstFailureOnlyWhereThatIsSafe(t *testing.T) {
	skipIfShort(t)
	files := readDirectory(t, "testdata/failfast")
	files["testify/suite/suite.go"] = smallSuite
	m := newModule(t, "1.16", files)
	m.instrument(answer(t, m.request()), everyGuard)
	m.write("_gomutants/orders.go", orders)
	binary := filepath.Join(m.root, "sample.exe")
	m.goCommand("test", "-vet=off", "-c", "-o", binary, ".")
	const skipAfterFailure, stopAtFailure = "1", "2"
	check := func(test, stopping, want string) {
		command := exec.Command(binary, "-test.run=^"+test+"$")
		command.Dir, command.Env = m.root, append(os.Environ(), "STOPPING="+stopping)
		output, _ := command.CombinedOutput()
		if rows := strconv.Itoa(strings.Count(string(output), "[row]")); rows != want || command.ProcessState.ExitCode() > 1 {
			t.Errorf("%s ran %s rows:\n%s", test, rows, output)
		}
	}
	for _, test := range regexp.MustCompile(`func (Test\w+(\d))\(`).FindAllStringSubmatch(files["rows_test.go"], -1) {
		check(test[1], stopAtFailure, test[2])
	}
	check("TestOrdinaryPackage1", skipAfterFailure, "3")
	check("TestSuiteMethod1", skipAfterFailure, "3")
	if report := m.goCommand("build", "-json", "-gcflags=-m", "."); !strings.Contains(report, "inlining call to guard.StopIfFailed") {
		t.Error("StopIfFailed is not inlined")
	}
}

func TestOnlyAnInterfaceThatReportsFailuresIsAskedAboutThem(t *testing.T) {
	for parameter, want := range map[string]bool{
		"interface{ FailNow() }": true, "interface{ Error(...any) }": true,
		"error": false, "interface{ Logf(string, ...any) }": false, "T": false, "*T": false,
	} {
		text := "package p; func f[T interface{ Fail() }](t " + parameter + ") { for { _ = t } }"
		isAsked := false
		for _, splice := range answer(t, requestFor(t, text))[0].Splices {
			isAsked = isAsked || strings.Contains(splice.Text, "StopIfFailed(t)")
		}
		if isAsked != want {
			t.Errorf("%s: got %t", parameter, isAsked)
		}
	}
}

func TestATestIsAskedAfterEachRunOfChecksThatMoreWorkFollows(t *testing.T) {
	skipIfShort(t)
	const source = `package sample
import "testing"
func row(t *testing.T) int { t.Log("[row]"); return 0 }
func TestStopsBeforeMoreWork(t *testing.T) { t.Fail(); row(t); if row(t) == 0 { row(t) } }
func TestGoesOnWhileItPasses(t *testing.T) { row(t); _ = row(t) }
func TestStillDefers(t *testing.T) { t.Fail(); defer row(t); _ = row(t) }
func TestHelpersRunToTheirEnd(t *testing.T) { func(t *testing.T, _ int) int { t.Fail(); _ = row(t); return row(t) }(t, 0) }
`
	m := newModule(t, "1.16", map[string]string{"p.go": "package sample\nfunc F(a int) int { return a + 1 }\n", "p_test.go": source})
	m.instrument(answer(t, m.request()), everyGuard)
	m.write("_gomutants/orders.go", orders)
	binary := filepath.Join(m.root, "sample.exe")
	m.goCommand("test", "-vet=off", "-c", "-o", binary, ".")
	for test, want := range map[string]int{
		"TestStopsBeforeMoreWork": 1, "TestGoesOnWhileItPasses": 2, "TestStillDefers": 1, "TestHelpersRunToTheirEnd": 2,
	} {
		command := exec.Command(binary, "-test.v", "-test.run=^"+test+"$")
		command.Dir, command.Env = m.root, append(os.Environ(), "STOPPING=2")
		if output, _ := command.CombinedOutput(); strings.Count(string(output), "[row]") != want {
			t.Errorf("%s should run %d rows:\n%s", test, want, output)
		}
	}
}
