package gomutants_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gomutants"
)

func digest(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}

// One session serves all the parts, since preparing one is what costs.
func TestSession(t *testing.T) {
	scratch := t.TempDir()
	workspace := open(t, fixture, gomutants.OpenOptions{TempDirectory: scratch, Env: append(os.Environ(), "FROM_OPEN=a")})
	options := quickly
	options.Profile = "all"
	session := must(workspace.Prepare(t.Context(), options))
	for _, part := range []struct {
		name string
		test func(*testing.T, *gomutants.Session)
	}{
		{"catalogue", testCatalogue}, {"changes", testChanges}, {"verdicts", testVerdicts}, {"clash", testClash},
		{"port", testPort}, {"outage", testOutage},
		{"refusals", testRefusals}, {"cancel", testCancel}, {"close", testClose},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(t, session) })
	}
	if !isEmpty(scratch) {
		t.Error("Close left scratch files")
	}
}

func testCatalogue(t *testing.T, session *gomutants.Session) {
	session.Catalog().Mutants[0].Rule = "a caller's scribble"
	catalog, source := session.Catalog(), string(must(os.ReadFile(fixture+"/m.go")))
	got := fmt.Sprint(catalog.ModulePath, catalog.TestPackages, catalog.GoVersion, " ", catalog.Profile)
	if want := "example.test/m[example.test/m example.test/m/other]1.24 all"; got != want || catalog.Toolchain != runtime.Version() {
		t.Errorf("got %s under %s, want %s", got, catalog.Toolchain, want)
	}
	var accepted []string
	for index, mutant := range catalog.Mutants {
		if mutant.Index != index || mutant.Rule != "add-to-sub" || mutant.SourceDigest != digest(source) ||
			source[mutant.StartByte:mutant.EndByte] != mutant.Original {
			t.Errorf("%+v does not fit its source", mutant)
		}
		if mutant.Accepted {
			accepted = append(accepted, mutant.Declaration)
		}
	}
	if !slices.Equal(accepted, []string{"Limit", "Sum", "Unchecked"}) || len(catalog.Rejections) != 1 ||
		catalog.Rejections[0].ID != mutantIn(session, "Size") || !strings.Contains(catalog.Rejections[0].Diagnostic, "array length") {
		t.Errorf("accepted %v, rejected %+v", accepted, catalog.Rejections)
	}
}

func testChanges(t *testing.T, session *gomutants.Session) {
	if changes := must(session.Changes()); len(changes) != 0 {
		t.Errorf("before any test: %v", changes)
	}
	for range 2 {
		request := gomutants.ExecRequest{Mutant: mutantIn(session, "Sum"), Args: []string{"-test.run=TestWrites"}}
		if result := must(session.Exec(t.Context(), request)); result.Outcome != gomutants.OutcomeSurvived {
			t.Errorf("got %+v", result)
		}
	}
	want := []gomutants.Change{
		{Kind: gomutants.ChangeModified, Path: "data.txt", BeforeSHA256: digest("frozen\n"), AfterSHA256: digest("changed")},
		{Kind: gomutants.ChangeAdded, Path: "new/deep/file", AfterSHA256: digest("")},
		{Kind: gomutants.ChangeRemoved, Path: "other/other_test.go", BeforeSHA256: digest(string(must(os.ReadFile(fixture + "/other/other_test.go"))))},
	}
	if got := must(session.Changes()); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func testVerdicts(t *testing.T, session *gomutants.Session) {
	const fuzz = "-test.run=^$ -test.fuzztime=50x -test.fuzzminimizetime=1x -test.parallel=1 -test.fuzz="
	for _, c := range []struct{ declaration, pkg, args, want string }{
		{"Sum", "", "-test.run=TestSum", "killed example.test/m.TestSum assertion"},
		{"Sum", ".", "-test.run TestEnvironment", "killed example.test/m.TestEnvironment assertion"},
		{"Unchecked", "example.test/m", "-test.run=TestSum", "survived"},
		{"Limit", "", "-test.run=TestSum", "killed example.test/m.TestSum assertion rebuilt"},
		{"Limit", "", "-test.run=TestHangs", "survived rebuilt"},
		{"Size", "", "-test.run=TestSum", "not-run it does not compile"},
		{"Sum", "", "-test.run=TestNothing", "not-run no test that was asked for started"},
		{"Sum", "", "-test.list=.", "not-run no test that was asked for started"},
		{"Sum", "", "-test.run=TestUnrelated", "survived"},
		{"Sum", "", "-test.run=TestRed", "inconclusive TestRed fails with no mutant too"},
		{"Sum", "", "-test.run=TestSum|TestRed", "killed example.test/m.TestSum assertion"},
		{"Sum", "", "-no-such-flag", "inconclusive flag provided but not defined: -no-such-flag; a test binary's own flags start with `-test.`"},
		{"Unchecked", "", "-test.run=TestFlaky", "inconclusive TestFlaky is flaky"},
		{"Sum", "", "-test.run=TestHatesGuards", "killed example.test/m.TestHatesGuards assertion rebuilt"},
		{"Unchecked", "", "-test.run=TestReadsSource", "killed example.test/m.TestReadsSource assertion"},
		{"Sum", "", "-test.run=TestHangs", "timed-out example.test/m.TestHangs it ran for over 500.0ms"},
		{"Unchecked", "", fuzz + "FuzzHarmless", "survived rebuilt"},
		{"Unchecked", "", fuzz + "FuzzNothing", "not-run no test that was asked for started rebuilt"},
		{"Unchecked", "", fuzz + "FuzzSeed", "killed example.test/m.FuzzSeed assertion rebuilt"},
		{"Unchecked", "", fuzz + "FuzzBroken", "inconclusive FuzzBroken fails with no mutant too rebuilt artifact"},
	} {
		request := gomutants.ExecRequest{
			Mutant:  mutantIn(session, c.declaration)[:10],
			Package: c.pkg,
			Args:    strings.Fields(c.args),
			Env:     []string{"FROM_EXEC=b", "NOTE=" + filepath.Join(t.TempDir(), "note")},
		}
		if strings.HasPrefix(c.want, "timed-out") {
			request.Timeout = 500 * time.Millisecond
		}
		result := must(session.Exec(t.Context(), request))
		words := []string{string(result.Outcome), result.KilledBy, result.KillReason, result.Detail}
		if result.Rebuilt {
			words = append(words, "rebuilt")
		}
		for _, artifact := range result.Artifacts {
			if artifact.SHA256 == digest(string(artifact.Data)) {
				words = append(words, "artifact")
			}
		}
		if got := strings.Join(strings.Fields(strings.Join(words, " ")), " "); got != c.want {
			t.Errorf("%s with %s:\n got %s\nwant %s\n%s", c.declaration, c.args, got, c.want, result.OutputTail)
		}
	}
}

func testClash(t *testing.T, session *gomutants.Session) {
	request := gomutants.ExecRequest{
		Mutant: mutantIn(session, "Unchecked"),
		Args:   []string{"-test.run=TestClashes"},
		Env:    []string{"NOTE=" + filepath.Join(t.TempDir(), "port")},
	}
	results := make(chan gomutants.MutantResult, 3)
	for range cap(results) {
		go func() { results <- must(session.Exec(t.Context(), request)) }()
	}
	for range cap(results) {
		if result := <-results; result.Outcome != gomutants.OutcomeSurvived {
			t.Errorf("got %+v", result)
		}
	}
}

func testPort(t *testing.T, session *gomutants.Session) {
	outcomes := map[string]gomutants.Outcome{"Sum": gomutants.OutcomeKilled, "Unchecked": gomutants.OutcomeSurvived}
	note, done := filepath.Join(t.TempDir(), "id"), make(chan bool)
	ask := func(declaration string) {
		request := gomutants.ExecRequest{Mutant: mutantIn(session, declaration), Args: []string{"-test.run=TestServer"}, Env: []string{"NOTE=" + note}}
		if result := must(session.Exec(t.Context(), request)); result.Outcome != outcomes[declaration] {
			t.Errorf("%s: got %+v", declaration, result)
		}
		done <- true
	}
	// The survivor has the port by the time that the other mutant's test wants it.
	go ask("Unchecked")
	awaitID(note)
	go ask("Sum")
	<-done
	<-done
}

func testOutage(t *testing.T, session *gomutants.Session) {
	note := t.TempDir()
	request := gomutants.ExecRequest{Mutant: mutantIn(session, "Sum"), Args: []string{"-test.run=TestOutage"}, Env: []string{"NOTE=" + note}}
	after := func(troubles ...string) gomutants.Outcome {
		for _, trouble := range troubles {
			os.WriteFile(filepath.Join(note, trouble), nil, 0o666)
		}
		return must(session.Exec(t.Context(), request)).Outcome
	}
	// The first call leaves a control that passed, which the outage then outdates.
	if first, second := after("clash"), after("clash", "down"); first != gomutants.OutcomeSurvived || second != gomutants.OutcomeInconclusive {
		t.Errorf("got %s and %s", first, second)
	}
}

func testRefusals(t *testing.T, session *gomutants.Session) {
	id := mutantIn(session, "Sum")
	for words, request := range map[string]gomutants.ExecRequest{
		"names no mutant":           {},
		"no mutant has":             {Mutant: "z"},
		"matches no package":        {Mutant: id, Package: "./nowhere"},
		"negative":                  {Mutant: id, Timeout: -1},
		"-test.timeout is reserved": {Mutant: id, Args: []string{"-test.timeout=1s"}},
		"ACTIVE is reserved":        {Mutant: id, Env: []string{"GO_MUTANTS_ACTIVE=1"}},
		"GOFLAGS cannot change":     {Mutant: id, Env: []string{"GOFLAGS=-tags=late"}},
	} {
		_, err := session.Exec(t.Context(), request)
		wantError(t, err, "GOM6501", words)
	}
}

func testCancel(t *testing.T, session *gomutants.Session) {
	request, awaitChild := stay(session, filepath.Join(t.TempDir(), "id"))
	ctx, cancel := context.WithCancel(t.Context())
	child := make(chan int, 1)
	go func() {
		child <- awaitChild()
		cancel()
	}()
	if _, err := session.Exec(ctx, request); !errors.Is(err, context.Canceled) || isAlive(<-child) {
		t.Errorf("got %v, or the test's child outlived the call", err)
	}
}

func testClose(t *testing.T, session *gomutants.Session) {
	note := filepath.Join(t.TempDir(), "id")
	request, awaitChild := stay(session, note)
	results, closed := make(chan gomutants.MutantResult), make(chan error)
	go func() { results <- must(session.Exec(t.Context(), request)) }()
	awaitChild()
	go func() { closed <- session.Close() }()
	await(func() bool {
		_, err := session.Changes()
		return errors.Is(err, gomutants.ErrClosed)
	})
	os.Remove(note)
	if result := <-results; result.Outcome != gomutants.OutcomeSurvived {
		t.Errorf("the call in flight gave %+v", result)
	}
	if err := errors.Join(<-closed, session.Close()); err != nil {
		t.Error(err)
	}
}
