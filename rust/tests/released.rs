//! What version 0.1.0 wrote and promised, kept in `testdata/released`. Those files never change.

mod api;
mod schemas;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use go_mutants::report::documents::RunReport;
use serde_json::{Value, json};

use crate::support::{Project, column, copy, holds, parse_document, repository, shared_cache};

pub fn released(name: &str) -> PathBuf {
    repository().join("testdata/released").join(name)
}

fn text(name: &str) -> String {
    fs::read_to_string(released(name)).unwrap()
}

fn module(name: &str) -> Project {
    let project = Project::new(&[]);
    copy(&released(name), &project.top);
    project
}

#[test]
fn a_run_report_is_read_whole_and_converts_to_every_format() {
    let (stored, project) = (parse_document(&text("run-report.json")), Project::new(&[]));
    let read = RunReport::read(released("run-report.json").as_path().try_into().unwrap()).unwrap();
    assert!(holds(&json!(read), &stored), "{:#}", json!(read));

    project.write("old.json", &text("run-report.json"));
    project.run("report validate old.json").succeeded();
    for format in ["json", "html", "markdown", "sarif", "junit", "gitlab", "outcomes"] {
        let converted = project.run(&format!("report convert old.json --format {format}")).succeeded().stdout;
        assert!(converted.contains("price/price.go"), "{format}: {converted}");
    }
}

#[test]
fn a_catalogue_is_still_what_list_gives() {
    let (stored, listed) =
        (parse_document(&text("catalog.json")), module("module").json("list --json --profile balanced"));
    for part in ["selection", "mutants", "skips"] {
        assert!(holds(&listed[part], &stored[part]), "{:#}", listed[part]);
    }
}

#[test]
fn a_history_a_ledger_and_floors_still_count() {
    let (project, stored) = (module("module"), parse_document(&text("run-report.json")));
    let root = blake3::hash(project.top.to_str().unwrap().as_bytes()).to_hex();
    copy(&released("history"), &shared_cache().join("history").join(&root[..12]));
    let says = |args: &str, words: &[&str]| {
        let shown = project.run(args).succeeded().stdout;
        assert!(words.iter().all(|words| shown.contains(words)), "{args}: {shown}");
    };
    let run_id = stored["run_id"].as_str().unwrap();
    says("report list", &[run_id, "completed"]);
    assert_eq!(project.json("report latest --json"), stored);
    says("explain price/price.go:4", &[run_id, "no order has exactly 100 items", "TestTotal"]);
    says("floors", &[run_id, "example.test/shop/price", "100"]);
    if stored["workspace"]["platform"] == project.json("list --json")["workspace"]["platform"] {
        says("run --report none --profile balanced", &[&format!("nothing since run {run_id}")]);
    }

    project.write("old.json", &text("run-report.json"));
    let now = project.json("run --json --report none --profile balanced");
    assert_eq!(column(&now["expectations"], "state"), ["accepted"]);
    for part in ["/expectations", "/gates/packages", "/gates/yardstick", "/summary/score_percent"] {
        assert!(holds(now.pointer(part).unwrap(), stored.pointer(part).unwrap()), "{part} of {now:#}");
    }
    project.run("run --report none --profile balanced --strict --baseline old.json").succeeded();
}

#[test]
fn every_mutant_of_every_rule_keeps_its_id() {
    let project = module("rules");
    let line = |mutant: &Value| {
        let [id, rule] = ["id", "rule"].map(|field| mutant[field].as_str().unwrap());
        format!("{id} {}:{} {rule}", mutant["line"], mutant["column"])
    };
    let mut now = HashSet::new();
    // No profile has the last three.
    for rules in
        ["--profile all", "--operator gremlins-only --operator delete-wait --operator complement-to-address"]
    {
        now.extend(
            project.json(&format!("list --json --race {rules}"))["mutants"]
                .as_array()
                .unwrap()
                .iter()
                .map(line),
        );
    }
    let ids = text("rules/ids.txt");
    assert_eq!(ids.lines().filter(|line| !now.contains(*line)).collect::<Vec<_>>(), [""; 0]);
}
