//! Subtests, methods of testify suites and Ginkgo specs are tests of their own.

use std::fs;

use serde_json::Value;

use crate::support::{Project, column, finish};

const GO_MOD: &str = "module example.test/m\n\ngo 1.24\n\nrequire (\n\tgithub.com/onsi/ginkgo/v2 v2.23.4\n\
                      \tgithub.com/onsi/gomega v1.37.0\n\tgithub.com/stretchr/testify v1.10.0\n)\n";

/// `Sum` fails an assertion and `Second` panics. `Slow` leaves a mark each time that its test runs.
const SOURCE: &str = r#"package m

import (
	"os"
	"time"
)

func Sum(a, b int) int { return a + b }

func Second(list []int, at int) int { return list[at+1] }

func Slow() {
	marks, _ := os.OpenFile(os.Getenv("OUTSIDE")+"/marks", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	marks.WriteString(".")
	time.Sleep(200 * time.Millisecond)
}
"#;

const PLAIN: &str = r#"package m

import ("flag"; "testing")
func TestReplacesTheFlags(*testing.T) { flag.CommandLine = new(flag.FlagSet) }
func TestAll(t *testing.T) {
	t.Run("slow", func(t *testing.T) { Slow() })
	t.Run("two numbers", func(t *testing.T) {
		t.Parallel()
		t.Log("this line is not the failure")
		if Sum(2, 3) != 5 {
			t.Error("wrong sum")
		}
	})
	t.Run("second", func(t *testing.T) { Second([]int{1, 2}, 0) })
}
"#;

const TESTIFY: &str = r#"package m

import (
	"testing"

	"github.com/stretchr/testify/suite"
)

type All struct {
	suite.Suite
	list []int
}

func (s *All) SetupTest()    { s.list = []int{1, 2} }
func (s *All) TearDownTest() { s.list[0], s.list = 0, nil }
func (s *All) TestASlow()    { Slow() }
func (s *All) TestSum()      { s.Run("two numbers", func() { s.Equal(5, Sum(2, 3)) }) }
func (s *All) TestSecond()   { Second(s.list, 0) }

func TestAll(t *testing.T) { suite.Run(t, new(All)) }
"#;

const GINKGO: &str = r#"package m

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("all", func() {
	It("is slow", func() { Slow() })
	It("sums (two numbers)", func() {
		Expect(Sum(2, 3)).To(Equal(5))
	})
	It("has a second", func() { Second([]int{1, 2}, 0) })
})

func TestAll(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "all")
}
"#;

/// Gives the subtest and location of each kill.
fn killers(tests: &str) -> Vec<String> {
    let project = Project::new(&[("go.mod", GO_MOD), ("m.go", SOURCE), ("m_test.go", tests)]);
    project.tool("go mod tidy");
    let mut command = project.command("run --json --report none --cache off --operator add-to-sub");
    // What other programs add to the temporary directory meanwhile would pass for the slow test's doing.
    let temporary = tempfile::tempdir().unwrap();
    command.env("TMPDIR", temporary.path());
    let finished = finish(command.env("GO_MUTANTS_POOLS", "always").env("GO_MUTANTS_LOG", "debug"));
    let log = finished.stderr.clone();
    let report = finished.document();
    assert_eq!(column(&report["mutants"], "outcome"), ["killed"; 2]);
    assert_eq!(log.matches("is_confirmed=true").count(), 2, "{log}");
    assert_eq!(log.matches("reached a verdict").count(), 2);
    assert_eq!(log.matches("ran a process").count(), report["timing"]["test_processes"]);
    assert!(report["timing"]["needed_work_us"].as_u64() > Some(0));
    let slow_runs = fs::read(project.outside.join("marks")).unwrap().len();
    let whole_runs = log.matches("to probe the tests").count();
    // The pool repeats a top-level test with all its subtests, and a spec by itself.
    assert!(slow_runs > 0 && slow_runs <= whole_runs + 6, "the slow sibling ran {slow_runs} times\n{log}");
    assert!(!log.contains(r#"tests=Some(["TestAll"])"#), "{log}");
    assert!(report["test"]["tests"][0]["location"].as_str().unwrap().starts_with("m_test.go:"));
    let describe = |mutant: &Value| {
        assert_eq!(mutant["killed_by"]["test"], "TestAll");
        ["subtest", "location"]
            .map(|field| mutant["killed_by"][field].as_str().unwrap_or("null"))
            .join(" at ")
    };
    report["mutants"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_kill_names_its_subtest_which_ran_without_its_siblings() {
    assert_eq!(killers(PLAIN), ["TestAll/two_numbers at m_test.go:11", "TestAll/second at m_test.go:14"]);
}

#[test]
fn a_kill_names_its_method_of_a_testify_suite() {
    assert_eq!(
        killers(TESTIFY),
        ["TestAll/TestSum/two_numbers at m_test.go:17", "TestAll/TestSecond at m_test.go:18"]
    );
}

#[test]
fn a_kill_names_its_ginkgo_spec() {
    assert_eq!(
        killers(GINKGO),
        ["all sums (two numbers) at m_test.go:13", "all has a second at m_test.go:15"]
    );
}

#[test]
fn twins_share_their_runs() {
    let source = "package m\n\nfunc Sign(n int) int {\n\tif n == 0 {\n\t\treturn 0\n\t}\n\treturn 1\n}\n";
    let test =
        "package m\nimport \"testing\"\nfunc TestSign(t *testing.T) { if Sign(0) != 0 { t.Fail() } }\n";
    let project = Project::new(&[crate::support::GO_MOD, ("m.go", source), ("m_test.go", test)]);
    let mut command =
        project.command("run --json --report none --cache off --operator eq-to-neq,negate-condition");
    let finished = finish(command.env("GO_MUTANTS_LOG", "debug"));
    assert_eq!(finished.stderr.matches("with only this mutant").count(), 1, "{}", finished.stderr);
    assert_eq!(column(&finished.document()["mutants"], "outcome"), ["killed"; 2]);
}
