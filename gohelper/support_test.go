package gomutants_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gomutants"
)

const fixture = "testdata/engine"

// TestMain puts the program under test on PATH. One that is installed may be of another version.
func TestMain(m *testing.M) {
	binary := os.Getenv("GOMUTANTS_BINARY")
	if binary == "" {
		fmt.Println("skipped: these tests need GOMUTANTS_BINARY, which `cargo test` sets when it runs them")
		return
	}
	os.Setenv("PATH", filepath.Dir(binary)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	// The fixture's tests leave notes there for these.
	os.Setenv("GO_MUTANTS_WRITABLE", os.TempDir())
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB, root string, options gomutants.OpenOptions) *gomutants.Workspace {
	workspace := must(gomutants.Open(t.Context(), root, options))
	t.Cleanup(func() { workspace.Close() })
	return workspace
}

// quickly has the fixture's mutants of one rule, and spares a run of its tests.
var quickly = gomutants.PrepareOptions{
	Operators: []string{"add-to-sub"},
	Jobs:      4,
	Verify:    gomutants.Command{Argv: []string{"go", "version"}},
}

// mutantIn gives the ID of the mutant of a declaration.
func mutantIn(session *gomutants.Session, declaration string) string {
	for _, mutant := range session.Catalog().Mutants {
		if mutant.Declaration == declaration {
			return mutant.ID
		}
	}
	panic(fmt.Sprintf("no mutant in %s among %+v", declaration, session.Catalog().Mutants))
}

func wantError(t *testing.T, err error, code, words string) {
	t.Helper()
	var coded *gomutants.Error
	if !errors.As(err, &coded) || coded.Code != code || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s and %q", err, code, words)
	}
}

// await has no limit but that of the test binary.
func await(condition func() bool) {
	for !condition() {
		time.Sleep(5 * time.Millisecond)
	}
}

// stay is a request whose test starts a child, and stays. The function waits for that child's ID.
func stay(session *gomutants.Session, file string) (gomutants.ExecRequest, func() int) {
	request := gomutants.ExecRequest{
		Mutant:  mutantIn(session, "Sum"),
		Args:    []string{"-test.run=TestStays"},
		Env:     []string{"NOTE=" + file},
		Timeout: time.Hour,
	}
	return request, func() int { return awaitID(file) }
}

func awaitID(file string) (id int) {
	await(func() bool {
		text, _ := os.ReadFile(file)
		id, _ = strconv.Atoi(string(text))
		return id != 0
	})
	return id
}

func isAlive(id int) bool {
	if runtime.GOOS == "linux" {
		// Unlike a signal, this tells a zombie from a living process.
		_, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", id))
		return err == nil
	}
	process, err := os.FindProcess(id)
	if err != nil {
		return false
	}
	defer process.Release()
	return runtime.GOOS == "windows" || process.Signal(syscall.Signal(0)) == nil
}

func isEmpty(directory string) bool {
	return len(must(os.ReadDir(directory))) == 0
}
