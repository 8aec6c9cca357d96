//! `run --budget` judges a fair sample, and nothing takes that for a whole run.

use std::time::Duration;

use go_mutants::config::Settings;
use go_mutants::config::values::Timeout;
use go_mutants::event::{Event, Events};
use go_mutants::report::documents::Status;
use go_mutants::report::state::RunState;
use go_mutants::session::Session;
use go_mutants::verdict::Outcome;
use serde_json::{Value, json};

use crate::explain::assert_says;
use crate::support::{GO_MOD, Project, column, holds, shared_cache};

const RUN: &str = "run --report none --operator add-to-sub";
/// It is over before the tests are built.
const NO_TIME: &str = "--budget 1ms";

/// Of 50 functions with a mutant each, 10 are uncovered, 10 unasserted and 30 killed. With the mutant of
/// function number `hangs`, the test never ends.
fn project(hangs: Option<usize>) -> Project {
    let functions: String =
        (0..50).map(|n| format!("func F{n}(a, b int) int {{ return a + b }}\n")).collect();
    let call = |n| match n {
        _ if Some(n) == hangs => format!("\tif F{n}(2, 3) != 5 {{ time.Sleep(time.Hour) }}\n"),
        ..30 => format!("\tif F{n}(2, 3) != 5 {{ t.Fatal() }}\n"),
        _ => format!("\tF{n}(2, 3)\n"),
    };
    let calls: String = (0..40).map(call).collect();
    let test = format!(
        "package m\n\nimport \"testing\"\nimport \"time\"\n\nvar _ = time.Hour\n\nfunc TestAll(t *testing.T) {{\n{calls}}}\n"
    );
    Project::new(&[GO_MOD, ("m.go", &format!("package m\n\n{functions}")), ("m_test.go", &test)])
}

#[test]
fn a_budget_in_which_all_fits_changes_nothing() {
    let project = project(None);
    let results = |flags: &str| {
        let mut report = project.json(&format!("{RUN} --json --cache off --minimum-score 60 {flags}"));
        for mutant in report["mutants"].as_array_mut().unwrap() {
            (mutant["duration_ms"], mutant["output_tail"]) = (Value::Null, Value::Null);
        }
        ["summary", "packages", "mutants", "gates"].map(|field| report[field].take())
    };
    let with_budget = results("--budget 1h");
    assert_eq!(with_budget[0]["score_percent"], 60.0);
    assert_eq!(with_budget, results(""));
}

/// The clock is moved to the deadline once all but the mutant that hangs are judged.
#[tokio::test]
async fn verdicts_after_a_mutant_that_is_not_judged_in_time_do_not_count() {
    const BUDGET: Duration = Duration::from_secs(3600);
    let mut listed = project(None).json("list --json --operator add-to-sub")["mutants"].take();
    listed.as_array_mut().unwrap().sort_by_key(|mutant| mutant["id"].to_string());
    let numbers = column(&listed, "declaration").into_iter().map(|name| name[1..].parse().unwrap());
    let order: Vec<usize> = numbers.filter(|&number| number < 40).collect();
    // The first round has eight mutants, and this one ends the second or a later one.
    let project = project(order.last().copied());

    let mut settings = Settings::load(project.top.to_str().unwrap().as_ref()).unwrap();
    settings.cache_directory = shared_cache().try_into().unwrap();
    settings.operators = vec!["add-to-sub".parse().unwrap()];
    settings.jobs = 2.try_into().unwrap();
    (settings.budget, settings.timeout) = (Some(Timeout(BUDGET)), Some(Timeout(2 * BUDGET)));
    let (sender, mut told) = tokio::sync::mpsc::unbounded_channel();
    let events = Events::new(move |event| drop(sender.send(event)));
    let mut session = Session::open(settings.clone(), events).await.unwrap();
    let mut state = RunState::starting_now();
    let end_the_time = async {
        let mut answered = std::collections::HashSet::new();
        while answered.len() < 49 {
            let event = told.recv().await.unwrap();
            if let Event::Judged { mutant, .. }
            | Event::KillClaimed { mutant }
            | Event::Withstood { mutant, .. } = event
            {
                answered.insert(mutant);
            }
            state.apply(event);
        }
        tokio::time::pause();
        tokio::time::advance(BUDGET).await;
        tokio::time::resume();
    };
    tokio::join!(session.run(), end_the_time).0.unwrap();
    std::iter::from_fn(|| told.try_recv().ok()).for_each(|event| _ = state.apply(event));

    let mut report = state.into_report(&settings, Status::Completed);
    report.mutants.sort_by(|a, b| a.mutant.id.cmp(&b.mutant.id));
    let population = Vec::from_iter(report.mutants.iter().filter(|judged| judged.in_population));
    let drawn = population.iter().take_while(|judged| !judged.is_left_out()).count();
    assert_eq!((population.len(), report.summary.uncovered), (40, 10));
    assert!((8..40).contains(&drawn), "{drawn}");
    assert_eq!(report.summary.not_run, 40 - drawn);
    let killed = order[..drawn].iter().filter(|&&number| number < 30).count();
    assert_eq!(population.iter().filter(|judged| judged.verdict.outcome == Outcome::Killed).count(), killed);
    let (score, [low, high]) =
        (report.summary.score_percent.unwrap(), report.summary.score_interval.unwrap());
    assert!((score - 80.0 * killed as f64 / drawn as f64).abs() < 1e-9, "{score}");
    assert!(low < score && high <= 80.0, "{low} to {high}");
}

#[test]
fn with_no_time_for_a_sample_only_what_the_probes_settle_is_known() {
    let project = project(None);
    let run = project.run(&format!("{RUN} --json {NO_TIME}"));
    let words = ["Sample    none of the 40 mutants that must be run", "N/A (95% interval 0.0% to 80.0%)"];
    assert_says(&run.stderr, &words);
    project.write("sample.json", &run.stdout);
    let report = run.document();
    let known = json!({"uncovered": 10, "not_run": 40, "score_percent": null, "score_interval": [0.0, 80.0]});
    assert!(holds(&report["summary"], &known), "{}", report["summary"]);
    let reasons = column(&report["mutants"], "not_run_reason");
    assert_eq!(reasons.iter().filter(|&&reason| reason == "out-of-budget").count(), 40);

    project.run("report validate sample.json").succeeded();
    let markdown = project.run("report convert sample.json --format markdown").succeeded().stdout;
    assert_says(&markdown, &["This run judged a sample", "0.0% to 80.0%"]);
    let id = report["mutants"][0]["display_id"].as_str().unwrap();
    assert_says(&project.run(&format!("explain {id}")).succeeded().stdout, &["left it out of the sample"]);
}

#[test]
fn a_gate_that_the_interval_does_not_decide_fails_and_says_so() {
    let project = project(None);
    let fails = |flags: &str, words: &[&str]| {
        let run = project.run(&format!("run --report none --cache off {NO_TIME} {flags}"));
        assert_eq!(run.code, Some(1), "{run:?}");
        assert_says(&(run.stdout + &run.stderr), words);
    };
    let only_rule = "mutation.operators = ['add-to-sub']\n";
    project.write(".go-mutants.toml", only_rule);
    fails("--minimum-score 50", &["GOM6009", "from 0.0% to 80.0%", "(the sample does not decide it)"]);
    fails("--minimum-score 90", &["GOM6004", "below the minimum of 90%"]);
    project.write("whole.json", &project.run("run --report none --json").succeeded().stdout);
    fails("--baseline whole.json", &["GOM6008", "leaves out 30 mutants"]);
    let floor = "[[policy.floor]]\npackage = 'example.test/m'\nefficacy = 50\n";
    project.write(".go-mutants.toml", &format!("{only_rule}{floor}"));
    fails("", &["GOM6010", "does not decide its floor of 50%"]);
}

#[test]
fn a_sample_is_never_taken_for_a_whole_run() {
    let project = project(None);
    project.write(".go-mutants.toml", "mutation.operators = ['add-to-sub']\n");
    let sample = project.run(&format!("run --report none --json {NO_TIME}")).succeeded().stdout;
    project.run("floors --raise").failed_with("GOM5001", "no package has been measured");
    assert_says(&project.run("report list").succeeded().stdout, &["a sample"]);

    let again = project.json(&format!("run --report none --json {NO_TIME}"));
    assert!(again["summary"]["score_interval"].is_array());
    let whole = project.run("run --report none").succeeded().stdout;
    assert!(whole.contains("50: 30 killed, 20 survived\n") && !whole.contains("Moved"), "{whole}");

    project.write("sample.json", &sample);
    project.run("run --baseline sample.json").failed_with("GOM5002", "a run without `--budget`");
    project.run("report merge sample.json").failed_with("GOM5004", "not the report of a shard");
    project.run("run --budget 1m --shard 1/2").failed_with("GOM1001", "--shard");
    project.run("run --budget 0s").failed_with("GOM1001", "such as 30s");
}
