//! What a rerun may take from the cache, and what it must find out again.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{Finished, GO_MOD, Project, SUM, SUM_TEST, column, finish, private_cache};

/// A module with a cache of its own.
struct Cached {
    project: Project,
    cache: PathBuf,
}

impl Cached {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Project::new(&[&[GO_MOD], files].concat());
        Self { cache: private_cache(&project), project }
    }

    fn command(&self, args: &str) -> Command {
        let mut command =
            self.project.command(&format!("run --json --report none --operator add-to-sub {args}"));
        command.env("GO_MUTANTS_CACHE_DIR", &self.cache);
        command
    }

    fn run(&self, args: &str) -> Value {
        finish(&mut self.command(args)).document()
    }

    fn is_reopened_by(&self, name: &str, text: &str) -> bool {
        self.project.write(name, text);
        self.run("")["summary"]["cached"] == 0
    }

    fn outcomes(&self, args: &str) -> String {
        column(&self.run(args)["mutants"], "outcome").join(" ")
    }
}

fn test_file(imports: &str, body: &str) -> String {
    let imports: String = imports.split_whitespace().map(|path| format!("import \"{path}\"\n")).collect();
    format!("package m\n\nimport \"testing\"\n{imports}\nfunc TestIt(t *testing.T) {{\n{body}\n}}\n")
}

#[test]
fn a_narrow_run_does_not_hide_that_a_test_reads_other_sources() {
    let reads = r#"if text, _ := os.ReadFile("../b/" + name()); !strings.Contains(string(text), "a + b") { t.Fail() }"#;
    let lint = test_file("os strings", reads) + "func name() string { return \"sum.go\" }\n";
    let cached = Cached::new(&[SUM, SUM_TEST, ("b/sum.go", SUM.1), ("lint/x_test.go", &lint)]);
    assert_eq!([cached.outcomes("."), cached.outcomes("")], ["killed", "killed killed"]);
}

#[test]
fn an_edit_to_a_go_file_that_a_test_only_opens_reopens_its_verdicts() {
    let listing = r#"found, _ := filepath.Glob("api/*")
        text, _ := os.ReadFile(found[0])
        if Sum(2, 3) != 5 && strings.Contains(string(text), "strict") { t.Fail() }"#;
    let at_start =
        test_file("go/parser go/token", r#"if Sum(2, 3) != 5 && found["strict"] != nil { t.Fail() }"#)
            + r#"var found, _ = parser.ParseDir(token.NewFileSet(), "api", nil, 0)"#;
    for tests in [test_file("os path/filepath strings", listing), at_start] {
        let cached = Cached::new(&[SUM, ("x_test.go", &tests)]);
        let with_package = |name| {
            cached.project.write("api/api.go", &format!("package {name}\n"));
            cached.outcomes(".")
        };
        assert_eq!(["lax", "strict"].map(with_package), ["survived", "killed"]);
    }
}

#[cfg(unix)]
#[test]
fn a_test_that_skipped_itself_for_want_of_a_program_is_asked_again() {
    let (look, check) =
        (r#"_, err := exec.LookPath(os.Getenv("OUTSIDE") + "/tool")"#, "if Sum(2, 3) != 5 { t.Fail() }");
    let in_subtest =
        format!("t.Run(\"x\", func(t *testing.T) {{\n{look}\nif err != nil {{ t.Skip() }}\n{check}\n}})");
    let at_start = test_file("os os/exec", &format!("if !found {{ t.Skip() }}\n{check}"))
        + &format!(
            "var found bool\nfunc init() {{\n{look}\nfound = err == nil\n}}\nfunc TestOther(*testing.T) {{}}\n"
        );
    for tests in [test_file("os os/exec", &in_subtest), at_start] {
        let cached = Cached::new(&[SUM, ("x_test.go", &tests)]);
        assert_eq!(cached.outcomes(""), "survived");
        std::os::unix::fs::symlink("/bin/sh", cached.project.outside.join("tool")).unwrap();
        assert_eq!(cached.outcomes(""), "killed");
    }
}

#[test]
fn a_setting_in_the_go_command_s_own_file_starts_afresh() {
    let cached = Cached::new(&[SUM, SUM_TEST]);
    let reused_with = |flags| {
        let settings = cached.project.outside.join("env");
        std::fs::write(&settings, format!("CGO_CFLAGS={flags}\n")).unwrap();
        finish(cached.command("").env("GOENV", settings)).document()["summary"]["cached"].clone()
    };
    assert_eq!(["-DN=1", "-DN=1", "-DN=2"].map(reused_with), [0, 1, 0]);
}

#[test]
fn line_numbers_matter_only_to_tests_that_got_as_far_as_asking() {
    let cached = Cached::new(&[SUM, SUM_TEST]);
    let reopened_by_edits = |condition: &str| {
        let asks = format!("func init() {{ if testing.Testing() == {condition} {{ debug.Stack() }} }}\n");
        cached.project.write("where_test.go", &(test_file("runtime/debug", "") + &asks));
        [1, 2].map(|n| {
            cached.is_reopened_by("other.go", &format!("package m\n\nfunc other() int {{ return {n} }}\n"))
        })
    };
    assert_eq!(["false", "true"].map(reopened_by_edits), [[true, false], [true, true]]);
}

#[test]
fn a_file_that_no_test_reads_matters_only_where_assembly_could_include_it() {
    let cached = Cached::new(&[SUM, SUM_TEST]);
    let edits = [
        ("inc/a.h", "// 1\n"),
        ("inc/a.h", "// 2\n"),
        ("a.s", "#include \"inc/a.h\"\n"),
        ("inc/a.h", "// 3\n"),
    ];
    assert_eq!(edits.map(|(name, text)| cached.is_reopened_by(name, text)), [true, false, true, true]);
}

#[test]
fn a_verdict_from_a_build_of_its_own_holds_until_any_linked_code_changes() {
    let (source, tests) = ("package m\n\nconst N = 2 + 1\n", test_file("", "if N != 3 { t.Fail() }"));
    let cached = Cached::new(&[("n.go", source), ("x_test.go", &tests)]);
    let reused_after = |(name, text)| {
        cached.project.write(name, text);
        cached.run("--profile all")["mutants"][0]["cached"].clone()
    };
    let edits = [
        ("a.txt", "1"),
        (".go-mutants.toml", "# This rules out a replay.\n"),
        ("a.go", "package m\n\nfunc f() {}\n"),
    ];
    assert_eq!(edits.map(reused_after), [false, true, false]);
}

#[test]
fn an_inconclusive_verdict_is_not_reused() {
    // Only with the mutant, it fails in every third run.
    let body = r#"if Sum(2, 3) == 5 { return }
        note := os.Getenv("OUTSIDE") + "/runs"
        runs, _ := os.ReadFile(note)
        os.WriteFile(note, append(runs, '.'), 0o666)
        if len(runs)%3 == 0 { t.Fail() }"#;
    let cached = Cached::new(&[SUM, ("x_test.go", &test_file("os", body))]);
    for _ in 0..2 {
        let mutant = &cached.run("")["mutants"][0];
        assert!(mutant["outcome"] == "inconclusive" && mutant["cached"] == false, "{mutant:#}");
    }
}

#[test]
fn an_accepted_survivor_is_judged_on_every_run() {
    let cached = Cached::new(&[SUM, ("x_test.go", &test_file("", "Sum(2, 3)"))]);
    let id = cached.run("")["mutants"][0]["id"].clone();
    assert_eq!(cached.run("")["summary"]["cached"], 1);
    cached
        .project
        .write(".go-mutants.toml", &format!("version = 1\n[[mutation.expect]]\nid = {id}\nreason = 'r'\n"));
    assert_eq!([(); 2].map(|()| cached.run("")["mutants"][0]["cached"].clone()), [false, false]);
}

#[test]
fn two_checkouts_can_fill_one_cache_at_once() {
    let first = Cached::new(&[SUM, SUM_TEST]);
    let lax = test_file("", "Sum(2, 3)");
    let second =
        Cached { project: Project::new(&[GO_MOD, SUM, (SUM_TEST.0, &lax)]), cache: first.cache.clone() };
    for reused in [0, 1] {
        let runs = [&first, &second]
            .map(|cached| cached.command("").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
        let found =
            runs.map(|run| Finished::from(run.wait_with_output().unwrap()).document()["summary"].clone());
        assert_eq!([&found[0]["killed"], &found[1]["survived"]], [1, 1]);
        assert_eq!(found.map(|summary| summary["cached"].clone()), [reused; 2]);
    }
}

#[cfg(unix)]
#[test]
fn a_run_that_was_killed_goes_on_from_its_last_verdict() {
    let source = format!("{}\nfunc Next(a int) int {{ return a + 1 }}\n", SUM.1);
    // Each mutant's process leaves a mark, and the one that comes second ends go-mutants.
    let body = r#"if Sum(2, 3) == 5 && Next(1) == 2 { return }
        mark := os.Getenv("OUTSIDE") + "/" + os.Getenv("GO_MUTANTS_ACTIVE") + ".mark"
        if os.Mkdir(mark, 0o777) == nil {
            if marks, _ := filepath.Glob(os.Getenv("OUTSIDE") + "/*.mark"); len(marks) == 2 {
                syscall.Kill(os.Getppid(), syscall.SIGKILL)
            }
        }
        t.Fail()"#;
    let cached =
        Cached::new(&[(SUM.0, &source), ("x_test.go", &test_file("os path/filepath syscall", body))]);
    assert_eq!(finish(&mut cached.command("-j1")).code, None);
    let summary = &cached.run("-j1")["summary"];
    assert_eq!([&summary["killed"], &summary["cached"]], [2, 1]);
}
