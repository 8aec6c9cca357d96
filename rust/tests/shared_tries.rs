//! Many mutants meet their first tests in one process, and get the verdicts that processes of their own give.

use std::fs;

use serde_json::Value;

use crate::support::{Project, finish};

const FUNCTIONS: usize = 24;

const TEST_MAIN: &str = r#"package m

import ("os"; "testing"; "time")

func TestMain(m *testing.M) {
	starts, _ := os.OpenFile(os.Getenv("OUTSIDE")+"/starts", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	starts.WriteString(".")
	time.Sleep(50 * time.Millisecond)
	m.Run()
}
"#;

/// The ways in which a test fails if `GOT` is negative.
const CHECKS: [&str; 4] = [
    "if GOT < 0 { t.Error() }",
    "_ = make([]int, GOT)",
    "t.Run(\"row\", func(t *testing.T) { if GOT < 0 { t.Fatal() } })",
    "t.Parallel(); if GOT < 0 { t.Error() }",
];

#[test]
fn a_slow_start_is_paid_a_few_times_and_each_kill_has_its_own_witness() {
    let function = |n| format!("func F{n}(a int) int {{ return a + 1 }}\n");
    let test = |n: usize| {
        let check = CHECKS[n % CHECKS.len()].replace("GOT", &format!("F{n}(0)"));
        format!("func TestF{n}(t *testing.T) {{ {check} }}\n")
    };
    let project = Project::new(&[
        ("go.mod", "module shared.test\n\ngo 1.27\n"),
        ("m.go", &format!("package m\n{}", String::from_iter((0..FUNCTIONS).map(function)))),
        ("m_test.go", &format!("{TEST_MAIN}{}", String::from_iter((0..FUNCTIONS).map(test)))),
    ]);
    let run = |pools| {
        let starts = project.outside.join("starts");
        fs::write(&starts, "").unwrap();
        let mut command = project.command("run --json --report none --cache off --operator add-to-sub");
        let report = finish(command.env("GO_MUTANTS_POOLS", pools)).document();
        assert_eq!(report["summary"]["killed"], FUNCTIONS);
        let kill = |mutant: &Value| [mutant["killed_by"].clone(), mutant["kill_reason"].clone()];
        (
            Vec::from_iter(report["mutants"].as_array().unwrap().iter().map(kill)),
            fs::read(starts).unwrap().len(),
        )
    };
    let ((shared, starts), (alone, starts_alone)) = (run("always"), run("never"));
    assert_eq!(shared, alone);
    assert!(starts < FUNCTIONS / 2 && starts_alone > FUNCTIONS, "{starts} and {starts_alone} starts");
}
