//! What the commands make of a survivor whose run ended before all its tests had run.

use std::fs;

use go_mutants::report::documents::{RunReport, Status, to_json};
use go_mutants::verdict::{Outcome, Survival, Verdict};

use crate::support::{GO_MOD, Project, SUM, SUM_TEST, parse_document};

const RUN: &str = "run --report none --operator add-to-sub";

/// Judges the one mutant, which is killed, and rewrites that run in the history as if it had been
/// interrupted before the test that kills. Also saves it as `cut.json`, and gives the mutant's ID.
fn interrupt_a_run(project: &Project) -> String {
    project.run(RUN).succeeded();
    let shown = project.run("report latest").succeeded().stdout;
    let path =
        shown.lines().find_map(|line| line.strip_prefix("Report")?.trim().strip_suffix(" (run)")).unwrap();
    let mut report = RunReport::read(path.into()).unwrap();
    report.status = Status::Interrupted;
    report.mutants[0].provisional = true;
    report.mutants[0].verdict =
        Verdict { outcome: Outcome::Survived, survival: Some(Survival::Unasserted), ..Verdict::default() };
    report.count();
    let json = String::from_utf8(to_json(&report)).unwrap();
    parse_document(&json);
    fs::write(path, &json).unwrap();
    let entry = std::path::Path::new(path).with_extension("entry");
    fs::write(&entry, fs::read_to_string(&entry).unwrap().replace("completed", "interrupted")).unwrap();
    project.write("cut.json", &json);
    report.mutants.remove(0).mutant.display_id
}

#[test]
fn it_is_marked_wherever_it_is_shown() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    let id = interrupt_a_run(&project);
    let label = "survived, unasserted (provisional)";
    let convert = |format: &str| format!("report convert cut.json --format {format}");
    for (args, words) in [
        ("report latest".to_owned(), label),
        ("report latest".to_owned(), "0 killed, 1 survived (1 provisional)"),
        (
            "report latest".to_owned(),
            "0.0% of the 1 mutant judged before the interrupt, counting 1 provisional",
        ),
        (format!("explain {id}"), label),
        ("explain sum.go".to_owned(), label),
        (convert("markdown"), label),
        (convert("json"), label),
        (convert("junit"), label),
        (convert("gitlab"), label),
        (convert("sarif"), label),
        (convert("sarif"), r#""provisional":true"#),
        (convert("outcomes"), r#""provisional":true"#),
        (convert("html"), r#""provisional":true"#),
    ] {
        let shown = project.run(&args).succeeded().stdout;
        assert!(shown.contains(words), "{args}: {shown}");
    }
}

#[test]
fn no_decision_rests_on_it() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    let id = interrupt_a_run(&project);
    project.run("verify").failed_with("GOM5001", "no verdict to check");
    project.run("floors --raise");
    let accepted = project.run(&format!("accept {id} --reason guess"));
    assert!(accepted.code == Some(2) && accepted.stderr.contains("killed"), "{accepted:?}");
    assert!(!project.top.join(".go-mutants.toml").exists());

    project.write(SUM_TEST.0, &SUM_TEST.1.replace("!= 5", "> 5"));
    let gated = project.run(&format!("{RUN} --strict --baseline cut.json"));
    assert_eq!(gated.code, Some(1), "{gated:?}");
}

#[test]
fn an_earlier_settled_verdict_outranks_it() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    project.run(RUN).succeeded();
    let id = interrupt_a_run(&project);
    let latest = project.run("report latest").succeeded().stdout;
    assert!(latest.contains("nothing since run"), "{latest}");
    let explained = project.run(&format!("explain {id}")).succeeded().stdout;
    assert!(explained.contains("by TestSum") && !explained.contains("provisional"), "{explained}");
}
