//! The snapshot is one true state of the tree, and the cache around it is private and stays usable.

use std::fs;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::{Finished, GO_MOD, Project, SUM, SUM_TEST, column, finish, private_cache};

const RUN: &str = "run --json --operator add-to-sub";

fn outcomes(report: &Value) -> Vec<&str> {
    column(&report["mutants"], "outcome")
}

/// Takes its case from a file and writes that back, as golden files are refreshed. If `$CALL` is set
/// and answers, it first waits for a byte from there.
const CASE_TEST: (&str, &str) = (
    "sum_test.go",
    r#"package m

import (
	"fmt"
	"net"
	"os"
	"testing"
)

func TestSum(t *testing.T) {
	if line, err := net.Dial("tcp", os.Getenv("CALL")); err == nil {
		line.Read(make([]byte, 1))
	}
	var a, b, want int
	text, _ := os.ReadFile("testdata/case.txt")
	fmt.Sscan(string(text), &a, &b, &want)
	os.WriteFile("testdata/case.txt", text, 0o644)
	if Sum(a, b) != want {
		t.Fatal("wrong sum")
	}
}
"#,
);
const CASE: &str = "testdata/case.txt";

/// A run whose first test process is waiting.
struct Paused {
    run: Child,
    line: TcpStream,
    address: String,
}

impl Paused {
    fn start(mut command: Command) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let run =
            command.env("CALL", &address).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { run, line: listener.accept().unwrap().0, address }
    }

    fn finish(mut self) -> Finished {
        self.line.write_all(b"!").unwrap();
        self.run.wait_with_output().unwrap().into()
    }
}

#[test]
fn data_that_is_edited_during_a_run_never_reaches_its_tests_or_the_cache() {
    let project = Project::new(&[GO_MOD, SUM, CASE_TEST, (CASE, "2 3 5")]);
    let paused = Paused::start(project.command(RUN));
    let address = paused.address.clone();
    project.write(CASE, "0 0 0");
    paused.finish().failed_with("GOM3004", "case.txt");
    project.write(CASE, "2 3 5");
    assert_eq!(outcomes(&finish(project.command(RUN).env("CALL", address)).document()), ["killed"]);
}

#[test]
fn a_directory_that_is_swapped_for_one_with_equal_times_is_copied_again() {
    let test = CASE_TEST.1.replace("os.WriteFile", "// os.WriteFile");
    let project =
        Project::new(&[GO_MOD, SUM, (CASE_TEST.0, &test), (CASE, "2 3 5"), ("../next/case.txt", "0 0 0")]);
    project.tool("touch -t 202001010000 testdata/case.txt ../next/case.txt");
    assert_eq!(outcomes(&project.json(RUN)), ["killed"]);
    project.tool("mv testdata ../previous");
    project.tool("mv ../next testdata");
    assert_eq!(outcomes(&project.json(RUN)), ["survived"]);
}

#[test]
fn files_that_come_and_go_stop_no_run() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    let journals: Vec<_> = (0..50).map(|number| project.top.join(format!("journal{number}"))).collect();
    let mut list = project.command("list").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while list.try_wait().unwrap().is_none() {
        journals.iter().for_each(|journal| fs::write(journal, "row").unwrap());
        journals.iter().for_each(|journal| fs::remove_file(journal).unwrap());
    }
    assert!(Finished::from(list.wait_with_output().unwrap()).succeeded().stdout.contains("add-to-sub"));
}

#[test]
fn the_users_empty_reports_directory_stays_in_the_snapshot() {
    let test = SUM_TEST.1.replace("\"testing\"", "(\"os\"; \"testing\")");
    let test = test.replace("if Sum", "if _, err := os.Stat(\"reports\"); err != nil || Sum");
    let project = Project::new(&[GO_MOD, SUM, (SUM_TEST.0, &test)]);
    fs::create_dir(project.top.join("reports")).unwrap();
    project.run(RUN).succeeded();
    assert!(project.top.join("reports/mutation").is_dir());
    assert_eq!(outcomes(&project.json(&format!("{RUN} --cache off"))), ["killed"]);
}

#[test]
fn a_source_of_nul_bytes_is_a_build_error() {
    let project = Project::new(&[GO_MOD, (SUM.0, &"\0".repeat(200)), SUM_TEST]);
    project.run("run --strict").failed_with("GOM4001", "sum.go: unexpected NUL");
}

#[test]
fn a_variable_that_holds_the_root_leads_to_the_snapshot() {
    let test = r#"package m

import (
	"os"
	"os/exec"
	"testing"
)

func TestProgram(t *testing.T) {
	root := os.Getenv("PROJECT_ROOT")
	build := exec.Command("go", "build", "-o", "bin/sum", "./cmd/sum")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if out, _ := exec.Command(root + "/bin/sum").CombinedOutput(); string(out) != "5\n" {
		t.Fatalf("%q", out)
	}
}
"#;
    let main = "package main\n\nimport \"example.test/m\"\n\nfunc main() { println(m.Sum(2, 3)) }\n";
    let project = Project::new(&[GO_MOD, SUM, (SUM_TEST.0, test), ("cmd/sum/main.go", main)]);
    let report = finish(project.command(RUN).env("PROJECT_ROOT", &project.top)).document();
    assert_eq!(outcomes(&report), ["killed"]);
    assert!(!project.top.join("bin").exists());
}

#[test]
fn an_exported_goroot_gives_way_to_the_toolchain_that_the_module_selects() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    // Like an older go command, this hands over to the selected one and drops its own GOROOT.
    let (real, launcher) = (project.tool("go env GOROOT"), project.outside.join("go"));
    fs::write(&launcher, format!("#!/bin/sh\nunset GOROOT\nexec '{}/bin/go' \"$@\"\n", real.trim())).unwrap();
    fs::set_permissions(&launcher, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", project.outside.display(), std::env::var("PATH").unwrap());
    let report = finish(project.command(RUN).env("PATH", path).env("GOROOT", &project.outside)).document();
    assert_eq!(outcomes(&report), ["killed"]);
}

#[test]
fn every_folder_of_the_cache_is_private_even_if_it_was_not() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    let cache = private_cache(&project);
    let folders = ["helper", "history", "outcomes", "work"].map(|name| cache.join(name));
    let modes_after = |args| {
        finish(project.command(args).env("GO_MUTANTS_CACHE_DIR", &cache)).succeeded();
        folders.each_ref().map(|folder| folder.metadata().unwrap().permissions().mode() & 0o777)
    };
    assert_eq!(modes_after(RUN), [0o700; 4]);
    folders.iter().for_each(|folder| fs::set_permissions(folder, fs::Permissions::from_mode(0o755)).unwrap());
    assert_eq!(modes_after("list"), [0o700; 4]);
}

#[test]
fn collecting_garbage_spares_all_that_a_running_run_uses() {
    let test = CASE_TEST.1.replace("os.WriteFile", "// os.WriteFile");
    let project = Project::new(&[GO_MOD, SUM, (CASE_TEST.0, &test), (CASE, "2 3 5")]);
    let cache = private_cache(&project);
    let command = |args| {
        let mut command = project.command(args);
        command.env("GO_MUTANTS_CACHE_DIR", &cache);
        command
    };
    let kept_by_gc = || {
        finish(&mut command("cache gc --days 0")).succeeded();
        let is_marked = |entry: fs::DirEntry| entry.path().join("go-mutants-root").exists();
        ["helper", "outcomes", "work"]
            .map(|name| fs::read_dir(cache.join(name)).unwrap().flatten().any(is_marked))
    };
    let paused = Paused::start(command(RUN));
    assert_eq!(kept_by_gc(), [true; 3]);
    assert_eq!(outcomes(&paused.finish().document()), ["killed"]);
    assert_eq!(kept_by_gc(), [false; 3]);
}
