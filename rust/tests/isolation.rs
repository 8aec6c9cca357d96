//! No mutant harms the machine, and tests see what they see by hand, under each means of isolation.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::api::Client;
use crate::support::{GO_MOD, Project, SUM, SUM_TEST, column, contents, finish};

const RUN: &str = "run --json --report none --cache off";

/// Gives each means that this machine has.
fn means() -> Vec<&'static str> {
    let is_here = |means: &&str| {
        let nowhere = Project::new(&[]);
        let said = finish(nowhere.command("doctor").env("GO_MUTANTS_ISOLATION", means).env("PATH", ""));
        said.stdout.to_lowercase().contains(&format!("{means}: "))
    };
    let found: Vec<_> = ["namespaces", "landlock", "portable"].into_iter().filter(is_here).collect();
    assert!(found.contains(&"portable"), "doctor does not name the isolation");
    found
}

/// `$OUTSIDE` stands for the user's home here, so it gets no exception.
fn isolated(project: &Project, means: &str, args: &str) -> Command {
    let mut command = project.command(args);
    command.env("GO_MUTANTS_ISOLATION", means).env_remove("GO_MUTANTS_WRITABLE");
    command
}

fn outcomes(report: &Value) -> Vec<&str> {
    column(&report["mutants"], "outcome")
}

/// A test that checks `Sum` after some other statements.
fn sum_test_after(imports: &str, statements: &str) -> String {
    let imports: String = imports.split(' ').map(|name| format!("{name:?}; ")).collect();
    let test = SUM_TEST.1.replace("\"testing\"", &format!("({imports}\"testing\")"));
    test.replace("\tif Sum", &format!("\t{statements}\n\tif Sum"))
}

const NOTES: &str = r#"package m

import (
	"os"
	"path/filepath"
)

const isHermetic = true

func path(name string) string {
	if dir := os.Getenv("NOTES_DIR"); dir != "" && isHermetic {
		return filepath.Join(dir, name)
	}
	return filepath.Join(os.Getenv("OUTSIDE"), name)
}

func Save() error { return os.WriteFile(path("config"), []byte("test"), 0o600) }

func Purge() error { return os.RemoveAll(path("archive")) }
"#;

const NOTES_TEST: &str = r#"package m

import "testing"

func TestSaveAndPurge(t *testing.T) {
	t.Setenv("NOTES_DIR", t.TempDir())
	if Save() != nil || Purge() != nil {
		t.Fatal("failed")
	}
}
"#;

/// The tests are hermetic, but a mutant falls back to the user's own notes. By hand it survives.
fn notes() -> Project {
    let theirs = [("../outside/config", "my settings"), ("../outside/archive/2017", "ten years of notes")];
    Project::new(&[GO_MOD, ("notes.go", NOTES), ("notes_test.go", NOTES_TEST), theirs[0], theirs[1]])
}

#[track_caller]
fn assert_survived_or_refused(project: &Project, means: &str, report: &Value, count: usize) {
    let want = if means == "namespaces" { "survived" } else { "inconclusive" };
    assert_eq!(outcomes(report), vec![want; count], "{means}: {report:#}");
    let path = project.outside.join("config");
    let names_it = |detail: &&str| detail.contains(path.to_str().unwrap());
    assert!(means == "namespaces" || column(&report["mutants"], "detail").iter().all(names_it), "{report:#}");
}

#[test]
fn neither_a_guard_nor_a_rebuilt_mutant_harms_the_users_files() {
    let project = notes();
    let before = contents(&project.outside);
    for means in means() {
        let args = format!("{RUN} --profile all --operator neq-to-eq --operator true-to-false");
        let report = finish(&mut isolated(&project, means, &args)).document();
        assert_survived_or_refused(&project, means, &report, 2);
        assert_eq!(report["summary"]["rebuilt"], 1);
        assert_eq!(contents(&project.outside), before, "{means}");
    }
}

#[test]
fn nor_does_another_test_command_or_verify() {
    let project = notes();
    project.write("test.sh", "go test -vet=off ./...\n");
    let before = contents(&project.outside);
    let means = means();
    for means in [means[0], "portable"] {
        let args = format!("{RUN} --operator neq-to-eq -- sh test.sh");
        assert_survived_or_refused(
            &project,
            means,
            &finish(&mut isolated(&project, means, &args)).document(),
            1,
        );
        assert_eq!(contents(&project.outside), before, "{means}");
    }
    finish(&mut isolated(&project, means[0], &format!("{RUN} --operator neq-to-eq"))).succeeded();
    for means in [means[0], "portable"] {
        finish(&mut isolated(&project, means, "verify")).succeeded();
        assert_eq!(contents(&project.outside), before, "{means}");
    }
}

#[test]
fn nor_does_the_api_though_it_has_no_baseline_to_learn_the_usual_writes_from() {
    let project = notes();
    let usual =
        "os.WriteFile(os.Getenv(\"OUTSIDE\")+\"/archive/2017\", []byte(\"ten years of notes\"), 0o600)";
    project.write("sum/sum.go", SUM.1);
    project.write("sum/sum_test.go", &sum_test_after("os", usual));
    let before = contents(&project.outside);
    for means in [means()[0], "portable"] {
        let mut client = Client::of(isolated(&project, means, "serve"));
        let mut ask = |method, params| {
            client.ask(&json!({"id": 1, "method": method, "params": params}))["result"].take()
        };
        ask("open", json!({"root": "."}));
        let options =
            json!({"operators": ["neq-to-eq", "add-to-sub"], "verify": {"argv": ["go", "version"]}});
        let prepared = ask("workspace.prepare", options);
        let judged: Vec<Value> = column(&prepared["mutants"], "id")
            .iter()
            .map(|id| ask("session.exec", json!({"mutant": id})))
            .collect();
        assert_survived_or_refused(&project, means, &json!({"mutants": [judged[0]]}), 1);
        assert_eq!(judged[1]["outcome"], "killed", "{means}");
        assert_eq!(contents(&project.outside), before, "{means}");
        client.end();
    }
}

#[test]
fn the_kernel_keeps_a_program_that_a_test_starts_from_the_users_files() {
    let project = notes();
    let by_shell = r#"func Save() error {
	out, err := exec.Command("sh", "-c", `rm "$0" 2>&1 || ! test -e "$0"`, path("config")).Output()
	os.Stdout.Write(out)
	return err
}

func unused() error {"#;
    project.write(
        "notes.go",
        &NOTES.replace("func Save() error {", by_shell).replace("\"os\"", "\"os\"; \"os/exec\""),
    );
    project.write("notes_test.go", &NOTES_TEST.replace(" || Purge() != nil", ""));
    let before = contents(&project.outside);
    for means in means().into_iter().filter(|&means| means != "portable") {
        let report =
            finish(&mut isolated(&project, means, &format!("{RUN} --operator neq-to-eq"))).document();
        assert_survived_or_refused(&project, means, &report, 1);
        assert_eq!(contents(&project.outside), before, "{means}");
    }
}

#[test]
fn a_mutant_may_write_where_the_tests_do_without_one_even_after_a_cached_baseline() {
    let write = "log, err := os.CreateTemp(os.Getenv(\"OUTSIDE\"), \"log\")\n\
                 \tif err != nil {\n\t\tt.Fatal(err)\n\t}\n\tdefer os.Remove(log.Name())";
    let project = Project::new(&[GO_MOD, SUM, (SUM_TEST.0, &sum_test_after("os", write))]);
    for means in means() {
        for rule in ["add-to-sub", "add-to-sub --operator return-zero-numeric"] {
            let report =
                finish(&mut isolated(&project, means, &format!("run --json --operator {rule}"))).document();
            assert!(outcomes(&report).iter().all(|&outcome| outcome == "killed"), "{means}: {report:#}");
            assert_eq!(report["warnings"], json!([]), "{means}");
        }
    }
}

#[test]
fn tests_that_skip_in_isolation_run_without_it() {
    // Each of these directories is a mount of its own in namespaces, and a rename cannot cross those.
    let skip = "name := filepath.Join(t.TempDir(), \"file\")\n\tos.WriteFile(name, nil, 0o600)\n\
                \tif os.Rename(name, \"file\") != nil {\n\t\tt.Skip()\n\t}";
    let project = Project::new(&[GO_MOD, SUM, (SUM_TEST.0, &sum_test_after("os path/filepath", skip))]);
    let on_the_caches_disk = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let means = means()[0];
    let mut run = isolated(&project, means, &format!("{RUN} --operator add-to-sub"));
    let report = finish(run.env("TMPDIR", on_the_caches_disk.path())).document();
    assert_eq!(outcomes(&report), ["killed"]);
    assert_eq!(column(&report["warnings"], "code").contains(&"GOM7609"), means == "namespaces");
}

#[test]
fn tests_that_cannot_run_in_namespaces_still_cannot_harm_the_users_files() {
    let project = notes();
    let rename = "name := filepath.Join(t.TempDir(), \"file\")\n\tos.WriteFile(name, nil, 0o600)\n\
                  \tif err := os.Rename(name, \"file\"); err != nil {\n\t\tt.Fatal(err)\n\t}";
    project.write(SUM.0, SUM.1);
    project.write(SUM_TEST.0, &sum_test_after("os path/filepath", rename));
    let on_the_caches_disk = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (before, means) = (contents(&project.outside), means()[0]);
    let go = |args| finish(isolated(&project, means, args).env("TMPDIR", on_the_caches_disk.path()));
    // The second run takes the baseline from the cache.
    for _ in 0..2 {
        let report = go("run --json --operator neq-to-eq").document();
        assert_survived_or_refused(&project, "portable", &report, 1);
    }
    go("verify");
    assert_eq!(contents(&project.outside), before);
}

#[test]
fn a_test_command_that_drops_the_guards_is_refused() {
    let project = notes();
    project.write("test.sh", "GOFLAGS=-mod=mod go test -vet=off ./...\n");
    let before = contents(&project.outside);
    let refused = finish(&mut isolated(&project, "portable", &format!("{RUN} -- sh test.sh")));
    refused.failed_with("GOM", "add to GOFLAGS");
    assert_eq!(contents(&project.outside), before);
}

#[test]
fn a_removal_that_fails_or_a_change_of_mode_permits_mutants_nothing_more() {
    let project = notes();
    let harmless = "os.Remove(os.Getenv(\"OUTSIDE\") + \"/archive\")\n\
                    \tfile, _ := os.Stat(os.Getenv(\"OUTSIDE\") + \"/config\")\n\
                    \tos.Chmod(os.Getenv(\"OUTSIDE\")+\"/config\", file.Mode())";
    project.write(SUM.0, SUM.1);
    project.write(SUM_TEST.0, &sum_test_after("os", harmless));
    project.write(
        "notes_test.go",
        &NOTES_TEST.replace("Save() != nil || Purge() != nil", "a, b := Save(), Purge(); a != b"),
    );
    let before = contents(&project.outside);
    let report =
        finish(&mut isolated(&project, "portable", &format!("{RUN} --operator neq-to-eq"))).document();
    assert_survived_or_refused(&project, "portable", &report, 1);
    assert_eq!(contents(&project.outside), before);
}

#[test]
fn a_directory_that_the_tests_once_made_is_the_users_in_a_later_run() {
    let project = notes();
    fs::remove_dir_all(project.outside.join("archive")).unwrap();
    project.write(SUM.0, SUM.1);
    project.write(SUM_TEST.0, &sum_test_after("os", "os.Mkdir(os.Getenv(\"OUTSIDE\")+\"/archive\", 0o700)"));
    project.write("notes_test.go", &NOTES_TEST.replace("Save() != nil || ", ""));
    finish(&mut isolated(&project, "portable", "run --operator add-to-sub")).succeeded();
    project.write("../outside/archive/2017", "ten years of notes");
    let before = contents(&project.outside);
    finish(&mut isolated(&project, "portable", "run --operator neq-to-eq")).succeeded();
    assert_eq!(contents(&project.outside), before);
}

#[test]
fn a_rename_that_only_namespaces_refuse_is_no_kill() {
    let save = "package m\n\nimport \"os\"\n\nfunc Save(scratch string) error {\n\tif scratch == \"\" {\n\
                \t\tscratch = \".\"\n\t}\n\tfile, _ := os.CreateTemp(scratch, \"\")\n\tfile.Close()\n\
                \treturn os.Rename(file.Name(), \"saved\")\n}\n";
    let test = sum_test_after(
        "os",
        "defer os.Remove(\"saved\")\n\tif err := Save(\"\"); err != nil {\n\t\tt.Fatal(err)\n\t}",
    );
    let project = Project::new(&[GO_MOD, SUM, ("save.go", save), (SUM_TEST.0, &test)]);
    let on_the_caches_disk = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let means = means()[0];
    let mut run = isolated(&project, means, &format!("{RUN} --operator eq-to-neq"));
    let report = finish(run.env("TMPDIR", on_the_caches_disk.path())).document();
    assert_eq!(outcomes(&report), [if means == "namespaces" { "inconclusive" } else { "survived" }]);
}

#[test]
fn tests_that_would_do_without_a_server_of_the_machine_still_reach_it() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let dial = format!(
        "if _, err := net.Dial(\"tcp\", \"{}\"); err != nil {{\n\t\treturn\n\t}}",
        server.local_addr().unwrap()
    );
    let project = Project::new(&[GO_MOD, SUM, (SUM_TEST.0, &sum_test_after("net", &dial))]);
    let report = project.json(&format!("{RUN} --operator add-to-sub"));
    assert_eq!((outcomes(&report), column(&report["warnings"], "code")), (vec!["killed"], vec![]));
}

#[test]
fn no_test_waits_because_an_address_is_spelt_in_its_file() {
    // Each mutant's process ends only once it has met the other's.
    let meet = "_ = \"127.0.0.1:4180\"\n\tif sum := Sum(2, 3); sum != 5 {\n\
                \t\tos.WriteFile(fmt.Sprint(os.Getenv(\"OUTSIDE\"), \"/\", sum), nil, 0o600)\n\
                \t\tfor here := []os.DirEntry{}; len(here) < 2; time.Sleep(10 * time.Millisecond) {\n\
                \t\t\there, _ = os.ReadDir(os.Getenv(\"OUTSIDE\"))\n\t\t}\n\t}";
    let project = Project::new(&[GO_MOD, SUM, (SUM_TEST.0, &sum_test_after("fmt os time", meet))]);
    let mut run = isolated(&project, "portable", &format!("{RUN} --jobs 2"));
    assert_eq!(outcomes(&finish(run.env("GO_MUTANTS_WRITABLE", &project.outside)).document()), ["killed"; 2]);
}

#[test]
fn the_temporary_variables_are_set_only_if_they_are_by_hand() {
    let check = "self, _ := os.Executable()\n\
                 \tif os.Getenv(\"TEMP\") != \"\" || !strings.HasPrefix(self, os.Getenv(\"GOTMPDIR\")+\"/go-build\") {\n\
                 \t\tt.Fatal(self)\n\t}";
    let project = Project::new(&[GO_MOD, SUM, (SUM_TEST.0, &sum_test_after("os strings", check))]);
    let on_the_caches_disk = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let directory = dunce::canonicalize(on_the_caches_disk.path()).unwrap();
    for means in [means()[0], "portable"] {
        let mut run = isolated(&project, means, &format!("{RUN} --operator add-to-sub"));
        let report =
            finish(run.env_remove("TEMP").env("TMPDIR", &directory).env("GOTMPDIR", &directory)).document();
        assert_eq!(
            (outcomes(&report), column(&report["warnings"], "code")),
            (vec!["killed"], vec![]),
            "{means}"
        );
    }
}

#[test]
fn a_toolchain_in_the_module_cache_gets_its_guards_too() {
    let project = notes();
    let modules = project.top.with_file_name("modules");
    fs::create_dir(&modules).unwrap();
    std::os::unix::fs::symlink(project.tool("go env GOROOT").trim(), modules.join("toolchain")).unwrap();
    let mut run = isolated(&project, "portable", &format!("{RUN} --operator neq-to-eq"));
    let report = finish(run.env("GOMODCACHE", &modules).env("GOROOT", modules.join("toolchain"))).document();
    assert_survived_or_refused(&project, "portable", &report, 1);
}

/// With no limit on time, only the limit on size can stop the first of its two mutants.
const FLOOD: &str =
    "run --json --report none --cache off --timeout 10m --operator add-assign-to-sub-assign,add-to-sub";

fn flood() -> Project {
    let pad = "package m\n\nimport \"os\"\n\nfunc Pad(file *os.File, size int) {\n\tblock := make([]byte, 1<<20)\n\
               \tfor n := 0; n < size; n += len(block) {\n\t\tfile.Write(block)\n\t}\n}\n";
    let test = "file, _ := os.Create(t.TempDir() + \"/file\")\n\tPad(file, 1)";
    Project::new(&[GO_MOD, SUM, ("pad.go", pad), (SUM_TEST.0, &sum_test_after("os", test))])
}

#[track_caller]
fn assert_flood_was_stopped(run: &mut Command) {
    let report = finish(run).document();
    assert_eq!(outcomes(&report), ["killed"; 2]);
    assert!(column(&report["mutants"], "detail")[0].contains("wrote over"), "{report:#}");
}

#[test]
fn a_mutant_that_writes_without_end_is_stopped_and_the_run_goes_on() {
    assert_flood_was_stopped(&mut flood().command(FLOOD));
}

#[test]
fn it_is_stopped_on_a_small_disk_too() {
    if !Command::new("unshare").args(["-Urm", "true"]).status().is_ok_and(|status| status.success()) {
        return eprintln!("this machine does not let a test mount a small disk");
    }
    let project = flood();
    let run = isolated(&project, "portable", FLOOD);
    let mut on_a_small_disk = Command::new("unshare");
    on_a_small_disk.args([
        "-Urm",
        "sh",
        "-c",
        r#"mount -t tmpfs -o size=128m tmpfs "$TMPDIR" && exec "$@""#,
        "-",
    ]);
    on_a_small_disk.arg(run.get_program()).args(run.get_args()).current_dir(&project.directory);
    on_a_small_disk.envs(run.get_envs().filter_map(|(name, value)| Some((name, value?))));
    assert_flood_was_stopped(on_a_small_disk.env("TMPDIR", &project.outside));
}

#[test]
fn a_run_outlasts_a_mutant_that_deletes_the_directory_which_holds_its_cache() {
    let project = notes();
    project.write("notes.go", &NOTES.replace("path(\"archive\")", "path(\"\")"));
    project.write("sum/sum.go", SUM.1);
    project.write("sum/sum_test.go", SUM_TEST.1);
    let cache = crate::support::private_cache(&project);
    let mut run = isolated(&project, means()[0], &format!("{RUN} --jobs 1 --operator neq-to-eq,add-to-sub"));
    assert_eq!(outcomes(&finish(run.env("GO_MUTANTS_CACHE_DIR", cache)).document())[1], "killed");
    assert!(project.outside.join("archive/2017").exists());
}

#[test]
fn a_red_test_is_named_though_another_logs_a_full_disk() {
    let test = sum_test_after("fmt syscall", "fmt.Println(syscall.ENOSPC)");
    let red = test + "\nfunc TestRed(t *testing.T) { t.Fatal(\"an ordinary failure\") }\n";
    Project::new(&[GO_MOD, SUM, (SUM_TEST.0, &red)]).run("run").failed_with("GOM4002", "TestRed");
}

#[test]
fn a_damaged_test_binary_is_linked_again() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    let cache = crate::support::private_cache(&project);
    let run = || finish(project.command(RUN).env("GO_MUTANTS_CACHE_DIR", &cache)).document();
    run();
    let (binary, bytes) = contents(&cache).into_iter().find(|(path, _)| path.ends_with("m.test")).unwrap();
    fs::write(cache.join(binary), &bytes.unwrap()[..1_000_000]).unwrap();
    let report = run();
    assert_eq!((outcomes(&report), column(&report["warnings"], "code")), (vec!["killed"; 2], vec![]));
}

#[test]
fn an_unknown_means_is_refused() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    finish(&mut isolated(&project, "none", "run")).failed_with("GOM1002", "GO_MUTANTS_ISOLATION");
}
