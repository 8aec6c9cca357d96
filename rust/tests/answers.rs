//! Verdicts come as soon as they are settled, and a slow run says why it was.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use go_mutants::config::Settings;
use go_mutants::config::values::Timeout;
use go_mutants::event::{Event, Events};
use go_mutants::session::Session;
use go_mutants::verdict::{Outcome, Survival};
use serde_json::json;
use tokio::sync::Notify;

use crate::explain::assert_says;
use crate::support::{GO_MOD, Project, SUM, holds, shared_cache};

/// A test file. `head` is the package's name, and any imports besides `testing`.
fn test_file(head: &str, body: &str) -> String {
    format!("package {head}\nimport \"testing\"\n\nfunc TestIt(t *testing.T) {{\n{body}\n}}\n")
}

/// The mutant of `Hangs` never gets a verdict: the test drops the run once the other four have theirs.
#[tokio::test]
async fn no_verdict_waits_for_a_mutant_that_it_does_not_depend_on() {
    let function = |name: &str| format!("func {name}(a, b int) int {{ return a + b }}\n");
    let source = |package: &str, names: &[&str]| {
        format!("package {package}\n\n{}", names.iter().copied().map(function).collect::<String>())
    };
    let hang = "Uninfected(1, 0)\nif Hangs(2, 3) != 5 { time.Sleep(time.Hour) }";
    let uses_both = "app\nimport \"example.test/m/lib\"\nimport _ \"example.test/m/stuck\"";
    let project = Project::new(&[
        GO_MOD,
        ("stuck/stuck.go", &source("stuck", &["Hangs", "Uninfected", "Uncovered"])),
        ("stuck/stuck_test.go", &test_file("stuck\nimport \"time\"", hang)),
        ("lib/lib.go", &source("lib", &["KilledByApp", "Unasserted"])),
        ("lib/lib_test.go", &test_file("lib", "KilledByApp(2, 3)\nUnasserted(2, 3)")),
        ("app/app_test.go", &test_file(uses_both, "if lib.KilledByApp(2, 3) != 5 { t.Fail() }")),
    ]);
    let mut settings = Settings::load(project.top.to_str().unwrap().as_ref()).unwrap();
    settings.cache_directory = shared_cache().try_into().unwrap();
    settings.operators = vec!["add-to-sub".parse().unwrap()];
    settings.jobs = 2.try_into().unwrap();
    settings.timeout = Some(Timeout(Duration::from_secs(120)));

    let (verdicts, four) = (Rc::new(RefCell::new(Vec::new())), Rc::new(Notify::new()));
    let (told, has_four, names) = (verdicts.clone(), four.clone(), RefCell::new(Vec::new()));
    let events = Events::new(move |event| match event {
        Event::Catalogued(found) => {
            names.borrow_mut().extend(found.catalog.mutants.iter().map(|mutant| mutant.declaration.clone()));
        }
        Event::Judged { mutant, judgement: Ok(verdict), .. } => {
            told.borrow_mut().push((names.borrow()[mutant].clone(), verdict.outcome, verdict.survival));
            if told.borrow().len() == 4 {
                has_four.notify_one();
            }
        }
        _ => {}
    });
    let mut session = Session::open(settings, events).await.unwrap();
    tokio::select! {
        ended = session.run() => panic!("the run ended first, with {ended:?} and {verdicts:?}"),
        () = four.notified() => {}
    }
    let mut verdicts = verdicts.take();
    verdicts.sort_by(|a, b| a.0.cmp(&b.0));
    let expected = [
        ("KilledByApp", Outcome::Killed, None),
        ("Unasserted", Outcome::Survived, Some(Survival::Unasserted)),
        ("Uncovered", Outcome::Survived, Some(Survival::Uncovered)),
        ("Uninfected", Outcome::Survived, Some(Survival::Uninfected)),
    ];
    assert_eq!(verdicts, expected.map(|(name, outcome, survival)| (name.to_owned(), outcome, survival)));
}

/// The mutants are all in one function, so no pool can spare any of them a second of sleep.
#[test]
fn a_slow_run_names_the_test_that_set_its_pace() {
    let source = format!("package m\n\nfunc Many(a int) int {{ return a{} }}\n", " + a".repeat(26));
    let sleeper = test_file("m\nimport \"time\"", "Many(1)\ntime.Sleep(time.Second)");
    let sleeper = sleeper + "\nfunc TestQuick(t *testing.T) { Many(0) }\n";
    let project = Project::new(&[GO_MOD, ("m.go", &source), ("m_test.go", &sleeper)]);
    let run = project.run("run --json --jobs 1 --report none --cache off --operator add-to-sub");
    let words = [
        "Slow      TestIt in example.test/m took ",
        "% of the time: it sleeps for ",
        ", and it infects 26 survivors\n",
        "fix: give it a fake clock or shorter waits; or add `-skip '^TestIt$'` to the test command",
    ];
    assert_says(&run.stderr, &words);
    let slow_tests = &run.document()["timing"]["slow_tests"];
    assert!(holds(slow_tests, &json!([{"test": "TestIt", "sleeps": true}])), "{slow_tests}");

    let one = project.json("run --json --jobs 1 --report none --operator return-zero-numeric");
    assert_eq!((&one["summary"]["total"], &one["timing"]["slow_tests"]), (&json!(1), &json!([])));
}

/// Only the mutant of `Sum` starts the program, by when that of `Uncovered` has been announced.
#[test]
fn an_early_survivor_is_judged_again_once_a_program_has_run_without_its_record() {
    let body = "if Sum(2, 3) != 5 {
        child := exec.Command(os.Args[0], \"-test.run=none\")
        child.Env = []string{\"GO_MUTANTS_RECORD=nowhere\"}
        child.Run()
    }";
    let project = Project::new(&[
        GO_MOD,
        SUM,
        ("uncovered.go", "package m\n\nfunc Uncovered(a, b int) int { return a + b }\n"),
        ("m_test.go", &test_file("m\nimport \"os\"\nimport \"os/exec\"", body)),
    ]);
    let mutants = &project.json("run --json --report none --cache off --operator add-to-sub")["mutants"];
    let rebuilt = json!({"outcome": "survived", "rebuilt": true});
    assert!(holds(mutants, &json!([rebuilt, rebuilt])), "{mutants}");
}
