package gomutants

import (
	"context"
	"strings"
	"time"
)

// Outcome is what became of a mutant.
type Outcome string

const (
	// OutcomeKilled means that a test passes without the mutant and fails with it.
	OutcomeKilled Outcome = "killed"
	// OutcomeSurvived means that tests ran with the mutant and passed.
	OutcomeSurvived Outcome = "survived"
	// OutcomeTimedOut means that a test ends in time without the mutant and not with it.
	OutcomeTimedOut Outcome = "timed-out"
	// OutcomeInconclusive means that the tests fail without the mutant too, or give no steady answer.
	OutcomeInconclusive Outcome = "inconclusive"
	// OutcomeErrored means that the machine, not the mutant, kept the tests from running.
	OutcomeErrored Outcome = "errored"
	// OutcomeNotRun means that no test which was asked for started, or that the mutant does not compile.
	OutcomeNotRun Outcome = "not-run"
)

// ExecRequest puts one mutant to some tests.
type ExecRequest struct {
	// Mutant is an ID, or a prefix that only one has.
	Mutant string `json:"mutant"`
	// Package is an import path or a Go pattern. The default is every test package that can notice the mutant.
	Package string `json:"package,omitempty"`
	// Args go to the test binary, such as "-test.run=^TestParse$". -test.timeout is reserved.
	Args []string `json:"args,omitempty"`
	// Env holds "NAME=value" entries on top of the workspace's.
	Env []string `json:"env,omitempty"`
	// Timeout holds for each test process. Time spent waiting for a CPU does not count.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
}

// MutantResult is the answer to an ExecRequest.
type MutantResult struct {
	ID        string  `json:"id"`
	DisplayID string  `json:"display_id"`
	Outcome   Outcome `json:"outcome"`
	// KilledBy names the test that failed or timed out, as in "example.com/m.TestSum". It is the import
	// path alone if the failure lay outside any test.
	KilledBy string `json:"killed_by"`
	// Subtest is the part of that test which failed, if known: a subtest or suite method by its full
	// name, such as "TestCalc/TestSum", or a Ginkgo spec by its full text.
	Subtest string `json:"subtest"`
	// Location is the path:line of the assertion that failed, if known.
	Location string `json:"location"`
	// KillReason is "assertion", "panic", "exit", "memory" or "race" for a kill.
	KillReason string `json:"kill_reason"`
	// Detail says which limit it exceeded, or why there is no verdict.
	Detail string `json:"detail"`
	// Rebuilt is set if it needed a build of its own.
	Rebuilt bool `json:"rebuilt"`
	// Duration is the time that test processes ran with the mutant.
	Duration time.Duration `json:"duration_ns"`
	// OutputTail is part of what the deciding process printed: from its first failure on, or the end.
	OutputTail string     `json:"output_tail"`
	Artifacts  []Artifact `json:"artifacts"`
}

// Artifact is an input that the fuzzer wrote, in the format of testdata/fuzz.
type Artifact struct {
	// Path is where `go test` would look for it.
	Path string `json:"path"`
	// SHA256 is of the whole file, in hexadecimal.
	SHA256 string `json:"sha256"`
	// Data is the first MiB at most, and Truncated is set if there was more.
	Data      []byte `json:"data"`
	Truncated bool   `json:"truncated"`
}

// ChangeKind is what happened to a file.
type ChangeKind string

// The kinds of Change.
const (
	ChangeAdded    ChangeKind = "added"
	ChangeRemoved  ChangeKind = "removed"
	ChangeModified ChangeKind = "modified"
)

// Change is a file that differs from the frozen one. The digest of a file that is absent is empty.
type Change struct {
	Kind         ChangeKind `json:"kind"`
	Path         string     `json:"path"`
	BeforeSHA256 string     `json:"before_sha256"`
	AfterSHA256  string     `json:"after_sha256"`
}

// Session is a workspace whose test binaries are built.
type Session struct {
	client  *client
	catalog Catalog
}

// Catalog gives a copy, which the caller may change.
func (s *Session) Catalog() Catalog {
	return s.catalog.clone()
}

// Exec runs one mutant. Any number of calls may be in flight.
func (s *Session) Exec(ctx context.Context, request ExecRequest) (MutantResult, error) {
	var wire struct {
		MutantResult
		Witness struct{ Package, Test, Subtest, Location string } `json:"killed_by"`
	}
	err := s.client.call(ctx, "session.exec", request, &wire)
	wire.KilledBy = strings.TrimSuffix(wire.Witness.Package+"."+wire.Witness.Test, ".")
	wire.Subtest, wire.Location = wire.Witness.Subtest, wire.Witness.Location
	return wire.MutantResult, err
}

// Changes gives what tests wrote into the snapshot while they ran with a mutant, in order of path. Each
// test process starts from the frozen files, so a path shows what the last one to change it left.
func (s *Session) Changes() ([]Change, error) {
	var changes []Change
	err := s.client.call(context.Background(), "session.changes", nil, &changes)
	return changes, err
}

// Close is the same as [Workspace.Close], since a workspace has no use once its session is closed.
func (s *Session) Close() error {
	return s.client.close()
}
