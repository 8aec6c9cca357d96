//! `--changed`, `--changed-tests` and `--since`, against real repositories.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::{GO_MOD, Project, SUM, SUM_TEST, column, finish};

/// A function on each of the lines from 3 on, each with mutants.
fn source(package: &str, bodies: &[&str]) -> String {
    let functions =
        bodies.iter().map(|body| format!("func F{}(a, b int) int {{ return {body} }}\n", &body[4..]));
    format!("package {package}\n\n{}", functions.collect::<String>())
}

fn test_of(package: &str, imports: &str, body: &str) -> String {
    format!(
        "package {package}\n\nimport (\n\t\"testing\"\n\t{imports}\n)\n\nfunc TestIt(t *testing.T) {{ {body} }}\n"
    )
}

/// Such as "a.go:3 a.go:5".
fn lines(document: &Value) -> String {
    let place = |mutant: &Value| format!("{}:{}", mutant["path"].as_str().unwrap(), mutant["line"]);
    Vec::from_iter(BTreeSet::from_iter(document["mutants"].as_array().unwrap().iter().map(place))).join(" ")
}

fn listed(project: &Project, flags: &str) -> String {
    lines(&project.json(&format!("list --json {flags}")))
}

fn tools(project: &Project, lines: &[&str]) {
    lines.iter().for_each(|line| drop(project.tool(line)));
}

const FIVE: [&str; 5] = ["a + 1", "a + 2", "a + 3", "a + 4", "a + 5"];

/// `main` has moved on since `topic`, which is checked out, left it. Only `topic` changed a.go:4.
fn branch_behind_its_base() -> Project {
    let project = Project::new(&[GO_MOD, ("a.go", &source("m", &FIVE))]);
    project.tool("git init -qb main");
    project.commit_all();
    project.tool("git branch topic");
    project.write("a.go", &source("m", &["a + 1", "a + 2", "a + 3", "a + 4", "b + 5"]));
    tools(&project, &["git commit -qam main", "git checkout -q topic"]);
    project.write("a.go", &source("m", &["a + 1", "b + 2", "a + 3", "a + 4", "a + 5"]));
    project.tool("git commit -qam topic");
    project
}

#[test]
fn changed_lines_are_the_same_whatever_git_is_set_to_and_wherever_the_module_lies() {
    let moved = |package, last| source(package, &["a + 6", "a + 7", "a + 8", "a + 9", last]);
    let long = |limit| {
        format!(
            "package m\n\nfunc Long(a int) {{\n\tif a > 0 &&\n\t\ta < {limit} {{\n\t\tprintln(a + 1)\n\t}}\n}}\n"
        )
    };
    let mut project = Project::new(&[
        ("svc/api/go.mod", GO_MOD.1),
        ("svc/api/a.go", &source("m", &FIVE)),
        ("svc/api/long.go", &long(5)),
        ("svc/api/crlf.go", &source("m", &["a + 20", "a + 21"])),
        ("svc/api/assumed.go", &source("m", &["a + 30", "a + 31"])),
        ("svc/api/sub/old.go", &moved("sub", "a + 10")),
        ("svc/api/same/old.go", &source("same", &FIVE)),
        ("svc/other/a.go", &source("other", &["a + 40"])),
        (".gitignore", "ignored.go\n"),
        (".gitattributes", "*.go -diff\n"),
    ]);
    project.commit_all();
    // Three edits in one hunk, and a line that only moves down.
    project.write("svc/api/a.go", &source("m", &["a + 1", "b + 2", "b + 50", "b + 3", "a + 4"]));
    project.write("svc/api/long.go", &long(6));
    project.write("svc/api/crlf.go", &source("m", &["a + 20", "b + 21"]).replace('\n', "\r\n"));
    project.write("svc/api/assumed.go", &source("m", &["b + 30", "a + 31"]));
    project.write("svc/api/ignored.go", &source("m", &["a + 60"]));
    project.write("svc/api/sub/né w.go", &moved("sub", "b + 10"));
    fs::remove_file(project.top.join("svc/api/sub/old.go")).unwrap();
    project.write("svc/api/fresh/fresh.go", "package fresh\n\nvar On = true");
    project.write("svc/other/a.go", &source("other", &["b + 40"]));
    tools(
        &project,
        &[
            "git mv svc/api/same/old.go svc/api/same/new.go",
            "git update-index --assume-unchanged svc/api/assumed.go",
        ],
    );
    for setting in [
        "color.ui always",
        "diff.noprefix false",
        "diff.mnemonicPrefix true",
        "diff.external false",
        "diff.relative true",
        "diff.renames false",
        "diff.renameLimit 1",
        "diff.context 9",
        "diff.interHunkContext 9",
        "core.splitIndex true",
        "core.ignoreStat true",
        "status.showUntrackedFiles no",
    ] {
        project.tool(&format!("git config {setting}"));
    }
    project.tool("git update-index --split-index");
    project.directory = project.top.join("svc/api/sub");
    let before = project.contents();
    let mut as_a_hook = project.command("list --json --changed=HEAD");
    as_a_hook.envs([
        ("GIT_DIR", ".git"),
        ("GIT_INDEX_FILE", ".git/index"),
        ("GIT_DIFF_OPTS", "-u7"),
        ("GIT_LITERAL_PATHSPECS", "1"),
    ]);
    let document = finish(&mut as_a_hook).document();
    let want =
        "a.go:4 a.go:5 a.go:6 assumed.go:3 crlf.go:4 fresh/fresh.go:3 long.go:4 long.go:5 sub/né w.go:7";
    assert_eq!(lines(&document), want);
    assert!(project.contents() == before, "the repository was written to");
    // Of line 4, only what reaches into the edited line.
    let mutants = document["mutants"].as_array().unwrap().iter();
    let mut from_above = mutants.filter(|mutant| mutant["path"] == "long.go" && mutant["line"] == 4);
    assert!(from_above.all(|mutant| mutant["original"].as_str().unwrap().contains('\n')));

    tools(
        &project,
        &["git update-index --no-assume-unchanged svc/api/assumed.go", "git add -A", "git commit -qm next"],
    );
    assert_eq!(listed(&project, "--changed=HEAD~"), want);
}

#[test]
fn the_base_is_where_the_branch_left_its_upstream_or_the_pull_requests_target() {
    let mut project = branch_behind_its_base();
    project.run("list --changed").failed_with("GOM2009", "no upstream");
    project.run("list --changed=nowhere").failed_with("GOM2009", "`nowhere`");
    project.run("list --changed=--all").failed_with("GOM2009", "`--all`");
    project.run("list --changed=").failed_with("GOM2009", "names no base");
    tools(&project, &["git branch -qu main", "git update-ref refs/remotes/origin/release topic"]);
    project.run("list --changed=release").failed_with("GOM2009", "--changed=origin/release");
    let document = project.json("list --json --changed");
    assert_eq!(lines(&document), "a.go:4");
    assert_eq!(document["selection"]["changed"]["base"], "main");
    assert_eq!(document["selection"]["changed"]["commit"], project.tool("git rev-parse main~").trim());

    let topic = project.tool("git rev-parse topic");
    project.write("../event.json", &format!(r#"{{"merge_group": {{"base_sha": "{}"}}}}"#, topic.trim()));
    for variables in [
        &[("GITHUB_BASE_REF", "release")][..],
        &[("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""), ("CI_MERGE_REQUEST_DIFF_BASE_SHA", topic.trim())],
        &[("GITHUB_EVENT_NAME", "merge_group"), ("GITHUB_EVENT_PATH", "../event.json")],
    ] {
        let document =
            finish(project.command("list --json --changed").envs(variables.iter().copied())).document();
        assert_eq!(document["selection"]["changed"]["commit"], topic.trim(), "{variables:?}");
    }

    project.tool("git worktree add -q --detach ../linked topic");
    project.write("../linked/b.go", &source("m", &["a + 6"]));
    project.directory = project.top.with_file_name("linked");
    assert_eq!(listed(&project, "--changed=main"), "a.go:4 b.go:3");
}

#[test]
fn a_shallow_clone_is_used_only_where_its_history_settles_the_base() {
    let mut project = branch_behind_its_base();
    let clone = |project: &mut Project, name: &str, flags: &str| {
        project.tool(&format!("git clone -q --no-local {flags} . ../{name}"));
        project.directory = project.top.with_file_name(name);
    };
    clone(&mut project, "tips", "--depth=1 --no-single-branch");
    for flags in ["--changed=origin/main", "--changed=HEAD~", "--since 2001-01-01"] {
        project.run(&format!("list {flags}")).failed_with("GOM2010", "fetch-depth: 0");
    }
    // What actions/checkout makes of a pull request with `fetch-depth: 2`.
    tools(&project, &["git checkout -qb trial main", "git merge -q --no-edit topic"]);
    clone(&mut project, "trial", "--depth=2");
    let head = project.tool("git rev-parse HEAD");
    let github =
        [("GITHUB_BASE_REF", "main"), ("GITHUB_REF", "refs/pull/1/merge"), ("GITHUB_SHA", head.trim())];
    assert_eq!(lines(&finish(project.command("list --json --changed").envs(github)).document()), "a.go:4");

    // The first commit is in this clone, but the later one that both sides share is cut off from HEAD.
    tools(
        &project,
        &[
            "git checkout -qb far main",
            "git commit -q --allow-empty -m 1",
            "git commit -q --allow-empty -m 2",
        ],
    );
    tools(&project, &["git checkout -qb joined topic", "git merge -q --no-edit far"]);
    clone(&mut project, "cut", "--depth=3 --no-single-branch");
    project.tool("git -C ../cut update-ref refs/heads/base origin/main");
    fs::write(project.directory.join(".git/shallow"), project.tool("git rev-parse far~")).unwrap();
    project.run("list --changed=base").failed_with("GOM2010", "shallow clone");
}

#[test]
fn since_goes_by_the_times_of_first_parents() {
    let project = Project::new(&[GO_MOD, ("a.go", &source("m", &FIVE))]);
    project.run("list --since 2020-01-01").failed_with("GOM2008", "no repository");
    let at = |day: &str, line: &str| {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test"])
            .args(line.split(' '))
            .current_dir(&project.top);
        finish(git.env("GIT_COMMITTER_DATE", format!("2020-01-{day}T12:00:00Z"))).succeeded();
    };
    tools(&project, &["git init -qb main", "git add -A"]);
    project.run("list --since 2020-01-01").failed_with("GOM2009", "no commit yet");
    at("05", "commit -qm first");
    project.tool("git checkout -qb side");
    project.write("a.go", &source("m", &["b + 1", "a + 2", "a + 3", "a + 4", "a + 5"]));
    at("10", "commit -qam side");
    project.tool("git checkout -q main");
    at("20", "merge -q --no-ff --no-edit side");
    assert_eq!(listed(&project, "--since 2020-01-15"), "a.go:3");
    assert_eq!(listed(&project, "--since 24h"), "");
    project.run("list --since 2020-01-01").failed_with("GOM2009", "no commit is older");
    project.run("list --since soon").failed_with("GOM1002", "`soon` is not a time");
}

#[test]
fn changed_tests_bring_in_what_they_linked() {
    let import = |package: &str| format!("_ \"example.test/m/{package}\"");
    let project = Project::new(&[
        GO_MOD,
        ("edited/x_test.go", &test_of("edited", &import("below"), "")),
        ("gone/x_test.go", &test_of("gone", &import("orphan"), "")),
        ("golden/x_test.go", &test_of("golden", "", "")),
        ("golden/testdata/deep/want.txt", "1"),
        (
            "embeds/x_test.go",
            "package embeds\n\nimport _ \"embed\"\n\n//go:embed cases/a.txt\nvar a string\n",
        ),
        ("embeds/cases/a.txt", "1"),
        ("embeds/cases/b.txt", "\0"),
        ("group/shares/x_test.go", &test_of("shares", "", "")),
        (
            "check/check.go",
            "package check\n\nimport \"testing\"\nimport _ \"example.test/m/checked\"\n\nvar T *testing.T\n",
        ),
        ("helped/x_test.go", &test_of("helped", &import("check"), "")),
        ("e2e/x_test.go", &test_of("e2e", "_ \"os/exec\"", "")),
        ("tool/x.go", &(source("main", &["a + 1"]) + "func main() {}\n")),
        ("apart/x_test.go", &test_of("apart", &import("edited"), "")),
    ]);
    for package in ["edited", "below", "orphan", "golden", "embeds", "checked", "helped", "apart"] {
        project.write(&format!("{package}/x.go"), &source(package, &["a + 1"]));
    }
    project.write("group/shares/x.go", &source("shares", &["a + 1"]));
    project.commit_all();
    project.write("edited/x_test.go", &test_of("edited", "", "t.Skip()"));
    project.write("golden/testdata/deep/want.txt", "2");
    project.write("embeds/cases/b.txt", "\0\0");
    project.write("group/testdata/empty", "");
    project.write("apart/README.md", "No test reads this.");
    project.write("check/check.go", "package check\n\nimport \"testing\"\n\nvar B *testing.B\n");
    tools(&project, &["git rm -rq gone e2e"]);
    assert_eq!(listed(&project, "--changed=HEAD"), "");
    assert_eq!(
        listed(&project, "--changed=HEAD --changed-tests"),
        "below/x.go:3 checked/x.go:3 edited/x.go:3 embeds/x.go:3 golden/x.go:3 group/shares/x.go:3 \
         helped/x.go:3 orphan/x.go:3 tool/x.go:3"
    );
    project.write(".go-mutants.toml", "version = 1\n[test]\nscope = \"package\"\n");
    assert_eq!(
        listed(&project, "--changed=HEAD --changed-tests"),
        "edited/x.go:3 embeds/x.go:3 golden/x.go:3 group/shares/x.go:3 helped/x.go:3"
    );
}

#[test]
fn only_tests_that_can_notice_a_change_run_and_only_those_that_link_it_can_fail_it() {
    let reads_source =
        "if text, _ := os.ReadFile(\"../sum.go\"); !strings.Contains(string(text), \"a * 2\") { t.Fail() }";
    let project = Project::new(&[
        GO_MOD,
        SUM,
        SUM_TEST,
        ("red/x_test.go", &test_of("red", "", "t.Fatal()")),
        ("broken/x.go", "package broken\n\nfunc {\n"),
        ("redos/x_test.go", &test_of("redos", "_ \"os\"", "t.Fatal()")),
        ("brokenos/x_test.go", &test_of("brokenos", "_ \"os\"", "undefined()")),
        ("syntaxos/x_test.go", &test_of("syntaxos", "_ \"os\"", "{")),
        ("lint/x_test.go", &test_of("lint", "\"os\"\n\t\"strings\"", reads_source)),
    ]);
    project.commit_all();
    project.write("README.md", "No Go file has changed.\n");
    project.write(".go/pkg/mod/example.test/x@v1.0.0/x.go", "package x\n");
    project.write(".cache/work/copy.go", "package x\n");
    let mut idle = project.command("run --changed=HEAD --strict --json");
    let idle = finish(idle.env("GO_MUTANTS_CACHE_DIR", ".cache"));
    assert!(idle.stderr.contains("none in scope"), "{idle:?}");
    assert_eq!(idle.document()["workspace"]["modules"][0], "example.test/m");
    assert!(!project.top.join(".cache/helper").exists());
    fs::remove_dir_all(project.top.join(".cache")).unwrap();

    project.write(SUM.0, &format!("{}\nfunc Twice(a int) int {{ return a * 2 }}\n", SUM.1));
    let report = project.json("run --changed=HEAD --json --operator integer-arithmetic");
    assert_eq!(lines(&report), "sum.go:7");
    assert_eq!(report["mutants"][0]["killed_by"]["package"], "example.test/m/lint");
    assert_eq!(column(&report["test"]["tests"], "package"), ["example.test/m", "example.test/m/lint"]);
    assert_eq!(column(&report["warnings"], "code"), ["GOM7608"; 3]);
    let warned = column(&report["warnings"], "message").join("\n");
    for words in ["m/brokenos do not compile", "m/syntaxos do not compile", "m/redos fail"] {
        assert!(warned.contains(words), "{warned}");
    }

    let verified = project.run("verify").succeeded();
    assert!(verified.stdout.contains("1 of 1 verdicts agree") && verified.stderr.contains("m/red fail"));
    project.run("run --changed HEAD").failed_with("GOM2", "--changed=");

    project.write("red/x_test.go", &test_of("red", "_ \"example.test/m\"", "t.Fatal()"));
    project.run("run --changed=HEAD --operator integer-arithmetic").failed_with("GOM4002", "m/red");
}

#[test]
fn a_test_file_that_becomes_source_is_all_new() {
    let project = Project::new(&[GO_MOD, ("a.go", "package m\n"), ("b_test.go", &source("m", &["a + 1"]))]);
    project.commit_all();
    project.tool("git mv b_test.go b.go");
    assert!(listed(&project, "--changed=HEAD").contains("b.go"));
}
