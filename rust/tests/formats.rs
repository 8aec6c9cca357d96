//! The report formats and their directory. `.ci/test-browser` holds them to others' schemas and viewers.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{GO_MOD, Project, SUM, SUM_TEST, column, finish, parse_document, repository};

const EVERY_FORMAT: &str = "run,json,html,markdown,sarif,junit,gitlab,outcomes";

struct Awkward {
    report: Value,
    stdout: String,
    job_summary: String,
}

/// One run under GitHub Actions of `testdata/awkward`, which lies below its repository's top.
static AWKWARD: LazyLock<Awkward> = LazyLock::new(|| {
    let mut project = Project::new(&[]);
    for name in ["go.mod", "party.go", "party_test.go", "ring/ring.go", "ring/ring_test.go"] {
        let text = fs::read_to_string(repository().join("testdata/awkward").join(name)).unwrap();
        project.write(&format!("my services/api/{}", name.replace("party.go", "a,b%.go")), &text);
    }
    project.commit_all();
    project.directory = project.top.join("my services/api");
    let summary = project.outside.join("summary.md");
    fs::write(&summary, "An earlier command's text.").unwrap();
    let mut command = project.command("run --minimum-score 99");
    let ran = finish(command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", &summary));
    assert_eq!(ran.code, Some(1), "{ran:#?}");
    assert_eq!(
        names(&project, "my services/api/reports/mutation"),
        ".gitignore mutation.html mutation.json run-report.json"
    );
    assert_eq!(project.tool("git status --porcelain"), "");
    let report = fs::read_to_string(project.directory.join("reports/mutation/run-report.json")).unwrap();
    Awkward {
        report: parse_document(&report),
        stdout: ran.stdout,
        job_summary: fs::read_to_string(summary).unwrap(),
    }
});

fn names(project: &Project, directory: &str) -> String {
    let entries = fs::read_dir(project.top.join(directory)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names.join(" ")
}

/// A directory that is no module, with a report in it.
fn holding(report: &Value) -> Project {
    Project::new(&[("report.json", &report.to_string())])
}

fn convert(report: &Value, format: &str) -> String {
    holding(report).run(&format!("report convert report.json --format {format}")).succeeded().stdout
}

fn convert_json(report: &Value, format: &str) -> Value {
    serde_json::from_str(&convert(report, format)).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The report with only copies of the `>=` after the emoji, each changed by one of `changes`.
fn with_copies(changes: impl IntoIterator<Item = Value>) -> Value {
    let mut report = AWKWARD.report.clone();
    let model = list(&report["mutants"]).iter().find(|mutant| mutant["rule"] == "ge-to-gt").unwrap().clone();
    let copy = |(number, change): (usize, Value)| {
        let mut mutant = model.clone();
        mutant["display_id"] = format!("{number:012x}").into();
        mutant["id"] = format!("{number:012x}{:052}", 0).into();
        change.as_object().unwrap().iter().for_each(|(key, value)| mutant[key] = value.clone());
        mutant
    };
    report["mutants"] = changes.into_iter().enumerate().map(copy).collect();
    report
}

#[test]
fn a_killer_is_shown_with_its_subtest_and_line_as_text() {
    let killed_by = json!({"package": "m", "test": "TestA", "subtest": "TestA/</script>\u{1b}", "location": "a_test.go:9"});
    let report = with_copies([
        json!({"outcome": "killed", "survival": null, "diagnosis": null, "killed_by": killed_by}),
    ]);
    assert_eq!(
        convert_json(&report, "json")["files"]["a,b%.go"]["mutants"][0]["statusReason"],
        "killed: TestA/</script>\u{1b} in m failed at a_test.go:9."
    );
    assert!(convert(&report, "html").contains(r"TestA/\u003c/script>\u001b in m failed at a_test.go:9."));
}

#[test]
fn a_survivor_is_placed_from_the_repositorys_top_in_each_formats_columns() {
    let report = with_copies([json!({})]);
    assert_eq!((&report["mutants"][0]["line"], &report["mutants"][0]["column"]), (&json!(8), &json!(40)));
    let span = |column: usize| json!({"start": {"line": 8, "column": column}, "end": {"line": 8, "column": column + 2}});
    assert_eq!(convert_json(&report, "json")["files"]["a,b%.go"]["mutants"][0]["location"], span(35));
    assert_eq!(convert_json(&report, "outcomes")["outcomes"][1]["scenario"]["Mutant"]["span"], span(33));
    let sarif = &convert_json(&report, "sarif")["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(sarif["artifactLocation"]["uri"], "my%20services/api/a%2Cb%25.go");
    assert_eq!(sarif["region"], json!({"startLine": 8, "startColumn": 35, "endLine": 8, "endColumn": 37}));
    assert_eq!(
        convert_json(&report, "gitlab")[0]["location"],
        json!({"path": "my services/api/a,b%.go", "lines": {"begin": 8, "end": 8}})
    );
    let annotation =
        "\n::warning file=my services/api/a%2Cb%25.go,line=8,endLine=8,col=35,endColumn=37,title=";
    assert!(AWKWARD.stdout.contains(annotation), "{}", AWKWARD.stdout);
}

#[test]
fn github_gets_ten_annotations_the_failed_gate_and_a_summary() {
    let commands =
        AWKWARD.stdout.lines().filter_map(|line| line.trim_start().strip_prefix("::")?.split(' ').next());
    assert_eq!(commands.collect::<Vec<_>>(), [vec!["warning"; 10], vec!["notice", "error"]].concat());
    let summary = &AWKWARD.job_summary;
    assert_eq!(*summary, format!("An earlier command's text.\n{}", convert(&AWKWARD.report, "markdown")));
    assert!(
        summary.contains("**Failed, GOM6004:**") && summary.contains("\n| `example.test/awkward/ring` |"),
        "{summary}"
    );
    assert_eq!(summary.matches("\n**survived, ").count(), AWKWARD.report["summary"]["survived"]);
}

#[test]
fn each_outcome_has_its_name_in_each_format_and_an_accepted_survivor_is_no_finding() {
    let outcomes = ["killed", "timed-out", "inconclusive", "errored", "not-run"];
    let others = outcomes.map(|outcome| json!({"outcome": outcome, "survival": null, "diagnosis": null}));
    let survivors =
        [json!({"survival": "uncovered"}), json!({"accepted": "equivalent"}), json!({"diagnostic": "no"})];
    let mut report = with_copies(others.into_iter().chain(survivors));
    report["rejected"] = json!([report["mutants"].as_array_mut().unwrap().pop()]);

    assert_eq!(
        column(&convert_json(&report, "json")["files"]["a,b%.go"]["mutants"], "status"),
        ["Killed", "Timeout", "Ignored", "RuntimeError", "Ignored", "Survived", "Ignored", "CompileError"]
    );
    assert_eq!(
        column(&convert_json(&report, "outcomes")["outcomes"], "summary"),
        ["Success", "CaughtMutant", "Timeout", "Failure", "Failure", "MissedMutant", "Success", "Unviable"]
    );
    assert_eq!(list(&convert_json(&report, "sarif")["runs"][0]["results"]).len(), 1);
    assert_eq!(column(&convert_json(&report, "gitlab"), "fingerprint"), [&report["mutants"][5]["id"]]);
    let junit = convert(&report, "junit");
    assert_eq!(
        ["<testcase ", "<failure ", "<error ", "<skipped "].map(|tag| junit.matches(tag).count()),
        [8, 1, 2, 3]
    );
    assert_eq!(convert(&report, "markdown").matches("\n**survived").count(), 1);

    report["status"] = "failed".into();
    let stryker = convert(&report, "json");
    assert!(
        !stryker.contains("\"Killed\"") && !stryker.contains("\"Survived\""),
        "a failed run has no score"
    );
    assert!(convert(&report, "junit").contains("the run did not complete"));
}

#[test]
fn the_shards_junit_files_hold_each_mutant_once() {
    let mut report = AWKWARD.report.clone();
    let both = [1, 2].map(|index| {
        report["shard"] = json!({"index": index, "total": 2});
        convert(&report, "junit")
    });
    let both = both.concat();
    assert!(
        column(&report["mutants"], "display_id").iter().all(|id| both.matches(id).count() == 1),
        "{both}"
    );
}

#[test]
fn source_names_and_output_stay_text_in_every_format() {
    let text = "</script><!--|`\x1b[31m\u{9b}\u{ffff}##[error]x\n::error::y";
    let path = format!("{text}.go");
    let survivor = json!({"path": path, "package": text, "declaration": text, "diagnosis": text});
    let errored =
        json!({"path": path, "outcome": "errored", "survival": null, "detail": text, "output_tail": text});
    let mut report = with_copies([survivor, errored]);
    report["sources"][&path] = report["sources"]["a,b%.go"].clone();
    for format in EVERY_FORMAT.split(',').skip(1) {
        let written = convert(&report, format);
        assert!(written.contains("[31m"), "{format} lost the text");
        assert!(!written.contains(['\x1b', '\u{9b}']) && !written.contains("##["), "{format}: {written}");
        assert!(!written.lines().any(|line| line.trim_start().starts_with("::")), "{format}: {written}");
    }
    let page = convert(&report, "html");
    assert_eq!(page.matches("</script").count(), 3, "the index, one file's details and the script");
    assert!(!convert(&report, "junit").contains('\u{ffff}'));
    assert_eq!(convert_json(&report, "json")["files"][&path]["source"], report["sources"][&path]);
}

#[test]
fn a_summary_too_large_for_github_says_what_it_leaves_out() {
    let summary = convert(&with_copies(vec![json!({"diagnosis": "long ".repeat(2000)}); 150]), "markdown");
    let shown = summary.matches("\n**survived").count();
    assert!(summary.len() <= 1 << 20 && shown > 90, "{} bytes, {shown} shown", summary.len());
    assert!(summary.ends_with(&format!(
        "</details>\n\nThe page and the run report have {} more mutants.\n",
        150 - shown
    )));
}

#[test]
fn a_new_run_replaces_every_report_of_the_last_and_nothing_else() {
    let project = holding(&AWKWARD.report);
    let publish = |formats: &str| {
        project.run(&format!("report convert report.json --directory out --format {formats}"))
    };
    let read = |name: &str| fs::read_to_string(project.top.join("out").join(name)).unwrap();
    let next_run = |mut report: Value, id: &str| {
        report["run_id"] = id.into();
        project.write("report.json", &report.to_string());
    };
    project.write("out/notes.txt", "mine");
    assert_eq!(publish(EVERY_FORMAT).succeeded().stdout.lines().count(), 8);
    publish("html").succeeded();
    assert_eq!(read(".gitignore").lines().count(), 9, "the same run's other reports stay");

    next_run(with_copies([]), "second");
    publish("gitlab,junit").succeeded();
    assert_eq!(names(&project, "out"), ".gitignore codequality.json junit.xml notes.txt");

    project.write("out/junit.xml", "<testsuites name=\"another tool\"/>");
    next_run(with_copies([]), "third");
    publish("json,junit").failed_with("GOM3001", "junit.xml was not written by go-mutants");
    assert_eq!(names(&project, "out"), ".gitignore codequality.json junit.xml notes.txt");
    publish("json").succeeded();
    assert_eq!(names(&project, "out"), ".gitignore junit.xml mutation.json notes.txt");
    assert!(read("junit.xml").contains("another tool"));
    assert_eq!(read(".gitignore"), "/mutation.json\n/.gitignore\n");

    project.write("out/.gitignore", "*.log\n");
    publish("html").succeeded();
    assert_eq!(read(".gitignore"), "*.log\n");
}

#[test]
fn convert_takes_a_modules_thresholds_and_refuses_what_would_lose_data() {
    let project = holding(&AWKWARD.report);
    let convert = |rest: &str| project.run(&format!("report convert report.json --format {rest}"));
    assert_eq!(convert("json").stdout.matches(r#""thresholds":{"high":80,"low":60}"#).count(), 1);
    for (name, text) in [GO_MOD, SUM, SUM_TEST, (".go-mutants.toml", "[report]\nhigh = 95\nlow = 90\n")] {
        project.write(name, text);
    }
    convert("json --output new/stryker.json").succeeded();
    assert!(
        fs::read_to_string(project.top.join("new/stryker.json")).unwrap().contains(r#"{"high":95,"low":90}"#)
    );
    convert("html --output ./report.json").failed_with("GOM1001", "would replace the run report");
    convert("html,json").failed_with("GOM1001", "--directory");
    project.run("report convert new/stryker.json --format html").failed_with("GOM5002", "not a run report");
}
