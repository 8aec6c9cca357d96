//! `run`, `verify` and `doctor` as a user meets them.

use std::fs;

use crate::support::{GO_MOD, Project, SUM, SUM_TEST, column, finish, parse_document, private_cache};

#[test]
fn no_arguments_print_the_help() {
    assert!(Project::new(&[]).run("").succeeded().stdout.contains("Usage: go-mutants"));
}

#[test]
fn the_help_the_manual_page_and_the_completions_know_the_commands() {
    let project = Project::new(&[]);
    let says = |line: &str, words: &[&str]| {
        let shown = project.run(line).succeeded().stdout;
        words.iter().for_each(|want| assert!(shown.contains(want), "want {want:?} in:\n{shown}"));
    };
    says("explain --help", &["Examples:", "go-mutants explain checkout.go:56"]);
    says("man", &[".TH go-mutants 1", ".SS \"go-mutants cache gc\"", r"\-\-no\-tui", ".SH \"EXIT STATUS\""]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        says(&format!("completions {shell}"), &["explain", "no-tui"]);
    }
    project.run("completions csh").failed_with("GOM1001", "possible values");
}

#[test]
fn the_demo_shows_a_survivor_of_each_kind_and_writes_only_its_report() {
    let project = Project::demo();
    let before = project.contents();
    let shown = project.run("run").succeeded().stdout;
    for want in [
        "discover  ",
        "execute   ",
        "\n  shipping\n    checkout.go:56:14  survived, uninfected  ge-to-gt  082311a029bf\n",
        "      - if subtotal >= freeShippingFrom {\n      + if subtotal > freeShippingFrom {\n",
        "`subtotal` never equalled `freeShippingFrom`",
        "survived, unasserted  div-to-mul",
        "survived, uncovered  sub-to-add",
        "Survivors 2 uncovered, 1 uninfected, 1 unasserted\n",
        "\nScore     8",
    ] {
        assert!(shown.contains(want), "want {want:?} in:\n{shown}");
    }
    let report =
        parse_document(&fs::read_to_string(project.top.join("reports/mutation/run-report.json")).unwrap());
    assert!(shown.contains(report["run_id"].as_str().unwrap()));
    assert!(fs::read_to_string(project.top.join("reports/mutation/.gitignore")).unwrap().ends_with("\n*\n"));
    fs::remove_dir_all(project.top.join("reports")).unwrap();
    assert!(project.contents() == before);
}

#[test]
fn one_mutant_runs_by_its_id_and_names_its_witness() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    let id = column(&project.json("list --json --operator add-to-sub")["mutants"], "display_id").concat();
    let report = project.json(&format!("run --json --cache off --mutant {id}"));
    let mutant = &report["mutants"][0];
    assert_eq!(report["summary"]["total"], 1);
    assert!(
        mutant["killed_by"]["test"] == "TestSum"
            && mutant["kill_reason"] == "assertion"
            && mutant["rebuilt"] == false
    );
    assert!(mutant["output_tail"].as_str().unwrap().contains("sum_test.go:7: wrong sum"));
    assert_eq!(
        report["test"]["tests"][mutant["infected_by"][0].as_u64().unwrap() as usize]["test"],
        "TestSum"
    );
}

#[test]
fn the_test_scope_says_whose_tests_count() {
    let outer = SUM_TEST.1.replace("package m", "package e2e\n\nimport . \"example.test/m\"");
    let idle = "package m\n\nimport \"testing\"\n\nfunc TestIdle(*testing.T) {}\n\nfunc TestLater(t *testing.T) { t.Skip() }\n\nfunc TestPart(t *testing.T) { t.Run(\"db\", func(t *testing.T) { t.Skip() }) }\n";
    let project = Project::new(&[GO_MOD, SUM, ("idle_test.go", idle), ("e2e/sum_test.go", &outer)]);
    assert_eq!(project.json("run --json .")["summary"]["killed"], 2);
    assert_eq!(project.json("run --json -- go test .")["summary"]["uncovered"], 2);
    project.write(".go-mutants.toml", "[test]\nscope = \"package\"\n");
    let shown = project.run("run -q").succeeded().stdout;
    assert!(shown.contains("2 uncovered") && shown.contains("Skipped   TestLater, TestPart/db ("), "{shown}");
}

#[test]
fn nothing_to_mutate_is_a_success_without_a_score() {
    let shown = Project::new(&[GO_MOD, ("empty.go", "package m\n")]).run("run").succeeded().stdout;
    assert!(shown.contains("none in scope") && shown.contains("N/A"), "{shown}");
}

#[test]
fn verify_agrees_with_a_run_until_the_tests_change() {
    let test = SUM_TEST
        .1
        .replace("import", "import \"os\"\nimport")
        .replace("!= 5", "!= 5 && os.Getenv(\"LAX\") == \"\"");
    let project = Project::new(&[GO_MOD, SUM, (SUM_TEST.0, &test)]);
    project.run("verify").failed_with("GOM5001", "go-mutants run");
    project.run("run --report none").succeeded();
    assert!(project.run("verify").succeeded().stdout.contains("2 of 2 verdicts agree"));

    let weakened = finish(project.command("verify --sample 1").env("LAX", "1"));
    assert_eq!(weakened.code, Some(1));
    assert!(
        weakened.stdout.contains("reported as detected, but by hand it is a survivor\n0 of 1"),
        "{weakened:?}"
    );

    project.write(SUM_TEST.0, SUM_TEST.1);
    project.run("verify").failed_with("GOM3004", "a test, its data or other code has changed");
    project.write(SUM.0, &SUM.1.replace("a + b", "b + a"));
    project.run("verify").failed_with("GOM3004", "sum.go has changed");
}

#[test]
fn verify_takes_a_narrowed_run_for_unchanged() {
    let embedding = format!(
        "{}\n//go:embed note.txt\nvar note string\n",
        SUM.1.replace("\nfunc", "\nimport _ \"embed\"\n\nfunc")
    );
    let project =
        Project::new(&[GO_MOD, SUM, SUM_TEST, ("_hidden/sum.go", &embedding), ("_hidden/note.txt", "")]);
    project.commit_all();
    project.write(SUM.0, &SUM.1.replace("a + b", "b + a"));
    for narrowing in ["./_hidden", "--changed=HEAD"] {
        project.run(&format!("run --report none --operator add-to-sub {narrowing}")).succeeded();
        assert!(project.run("verify").succeeded().stdout.contains("1 of 1 verdicts agree"));
    }
}

#[test]
fn verify_does_not_hold_the_whole_suite_to_the_timeout_of_one_process() {
    let idle = "package m\n\nimport \"testing\"\n\nfunc TestIdle(*testing.T) { Sum(2, 3) }\n";
    let slow = "package slow\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestSlow(*testing.T) { time.Sleep(1500 * time.Millisecond) }\n";
    let project =
        Project::new(&[GO_MOD, SUM, (SUM_TEST.0, idle), ("a/a_test.go", slow), ("b/b_test.go", slow)]);
    project.run("run --report none --operator add-to-sub --timeout 2500ms -- go test -p=1 ./...").succeeded();
    assert!(project.run("verify").succeeded().stdout.contains("1 of 1 verdicts agree"));
}

#[test]
fn verify_runs_only_the_mutants_packages_if_only_their_tests_count() {
    let red = "package red\n\nimport \"testing\"\n\nfunc TestRed(t *testing.T) { t.Fail() }\n";
    let scope = (".go-mutants.toml", "[test]\nscope = \"package\"\n");
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST, scope, ("red/red_test.go", red)]);
    project.run("run --report none --operator add-to-sub .").succeeded();
    assert!(project.run("verify").succeeded().stdout.contains("1 of 1 verdicts agree"));
}

#[test]
fn doctor_passes_a_sound_module_and_names_what_is_wrong_with_another() {
    let project = Project::new(&[GO_MOD, SUM]);
    let report = project.json("doctor --json");
    assert_eq!(
        column(&report["checks"], "name"),
        ["toolchain", "module", "git", "cache", "platform", "configuration", "isolation", "canary"]
    );
    assert_eq!(column(&report["checks"], "status"), ["ok"; 8]);

    project.write(".go-mutants.toml", "verison = 1\n");
    let unwell = finish(project.command("doctor").env("GOFLAGS", "-run=Nothing"));
    unwell.failed_with("GOM5003", "a check failed");
    assert!(
        unwell.stdout.contains("did you mean `version`?") && unwell.stdout.contains("canary         failed"),
        "{unwell:?}"
    );
}

#[test]
fn doctor_stores_no_verdict_that_could_answer_for_its_next_canary() {
    let project = Project::new(&[GO_MOD, SUM]);
    let cache = private_cache(&project);
    finish(project.command("doctor").env("GO_MUTANTS_CACHE_DIR", &cache)).succeeded();
    assert!(cache.join("canary").exists() && !cache.join("outcomes").exists());
}
