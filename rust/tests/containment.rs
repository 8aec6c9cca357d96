//! Signals, leftovers and runs that overlap. Tests wait for a process to say that it got somewhere.

use std::fs;
use std::io::Read;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{
    Finished, GO_MOD, Project, SUM, SUM_TEST, column, contents, finish, parse_document, shared_cache,
};

/// With a wrong sum, the test starts a daemon that connects to `$CALL` and holds the line.
const DAEMON_TEST: &str = r#"package m

import (
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestSum(t *testing.T) {
	if os.Getenv("DAEMON") != "" {
		line, _ := net.Dial("unix", os.Getenv("CALL"))
		os.Stdout.WriteString("!")
		time.Sleep(time.Hour)
		line.Close()
	}
	if Sum(2, 3) == 5 {
		return
	}
	daemon := exec.Command(os.Args[0])
	daemon.Env, daemon.SysProcAttr = []string{"DAEMON=1", "CALL=" + os.Getenv("CALL")}, &syscall.SysProcAttr{Setsid: true}
	ready, _ := daemon.StdoutPipe()
	daemon.Start()
	ready.Read(make([]byte, 1))
	if os.Getenv("STAY") != "" {
		time.Sleep(time.Hour)
	}
}
"#;

struct Haunted {
    project: Project,
    listener: UnixListener,
}

impl Haunted {
    fn new() -> Self {
        let project = Project::new(&[GO_MOD, SUM, (SUM_TEST.0, DAEMON_TEST)]);
        Self { listener: UnixListener::bind(project.top.with_file_name("socket")).unwrap(), project }
    }

    /// Starts a run, and gives it with the daemon's line once a mutant has started one.
    fn start(&self, stay: &str) -> (Child, UnixStream) {
        let mut command =
            self.project.command("run --json --report none --timeout 10m --operator add-to-sub");
        command
            .env("CALL", self.listener.local_addr().unwrap().as_pathname().unwrap())
            .env("STAY", stay)
            .env("TMPDIR", &self.project.outside);
        let run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        (run, self.listener.accept().unwrap().0)
    }

    fn assert_nothing_left(&self, mut line: UnixStream) {
        line.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
        assert_eq!(line.read(&mut [0]).expect("the daemon is still alive"), 0);
        assert_eq!(fs::read_dir(&self.project.outside).unwrap().count(), 0, "temporary files are left");
    }
}

#[test]
fn a_daemon_ends_with_the_test_that_started_it() {
    let haunted = Haunted::new();
    let (run, line) = haunted.start("");
    assert_eq!(
        column(&Finished::from(run.wait_with_output().unwrap()).document()["mutants"], "outcome"),
        ["survived"]
    );
    haunted.assert_nothing_left(line);
}

#[test]
fn a_signal_gives_a_partial_report_and_leaves_nothing() {
    let haunted = Haunted::new();
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let (run, line) = haunted.start("yes");
        kill_process(Pid::from_child(&run), signal).unwrap();
        let ended = Finished::from(run.wait_with_output().unwrap());
        let report = parse_document(&ended.stdout);
        assert_eq!((ended.code, report["status"].as_str()), (Some(code), Some("interrupted")));
        assert_eq!(column(&report["mutants"], "not_run_reason"), ["interrupted"]);
        haunted.assert_nothing_left(line);
    }
}

#[test]
fn a_second_signal_or_a_kill_ends_at_once_and_the_next_run_cleans_up() {
    let haunted = Haunted::new();
    // While the run is stopped, both signals wait for it.
    for signals in [&[Signal::KILL][..], &[Signal::STOP, Signal::INT, Signal::TERM, Signal::CONT]] {
        let (run, line) = haunted.start("yes");
        signals.iter().for_each(|&signal| kill_process(Pid::from_child(&run), signal).unwrap());
        let ended = Finished::from(run.wait_with_output().unwrap());
        assert!(ended.stdout.is_empty() && matches!(ended.code, None | Some(130 | 143)), "{ended:?}");
        haunted.project.run("list").succeeded();
        haunted.assert_nothing_left(line);
    }
}

#[test]
fn two_runs_at_once_both_finish_with_the_same_verdicts() {
    let project = Project::demo();
    let runs = [(); 2].map(|()| {
        project.command("run --json").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    let [first, second] = runs.map(|run| Finished::from(run.wait_with_output().unwrap()).document());
    assert_eq!(column(&first["mutants"], "outcome"), column(&second["mutants"], "outcome"));
    assert_eq!(first["summary"]["survived"], 4);
}

#[test]
fn a_repeated_run_compiles_nothing_and_its_snapshot_does_not_grow() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST, ("size.go", "package m\n\nconst Size = 2 * 4\n")]);
    let slot = || -> PathBuf {
        let is_ours = |slot: &PathBuf| {
            fs::read_to_string(slot.join("go-mutants-root")).is_ok_and(|root| Path::new(&root) == project.top)
        };
        fs::read_dir(shared_cache().join("work"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .find(is_ours)
            .unwrap()
    };
    // The go command runs each tool through this script, which notes what is compiled.
    let (script, log) = (project.outside.join("note"), project.outside.join("log"));
    fs::write(
        &script,
        format!("case \"$*\" in *compile*-pack*) echo \"$*\" >>{log:?};; esac\nexec \"$@\"\n"),
    )
    .unwrap();
    let run = || {
        fs::write(&log, "").unwrap();
        let report = finish(
            project
                .command(
                    "run --json --report none --profile all --operator integer-arithmetic -j1 -- go test ./... -toolexec",
                )
                .arg(format!("sh {}", script.display())),
        )
        .document();
        assert_eq!(report["summary"]["rebuilt"], 1);
        (fs::read_to_string(&log).unwrap(), contents(&slot()).into_keys().collect::<Vec<_>>())
    };
    let ((first_compiled, first_files), (compiled, files)) = (run(), run());
    assert!(first_compiled.contains("example.test/m"));
    assert_eq!((compiled.as_str(), files), ("", first_files));
}

#[test]
fn p_1_never_lets_two_test_processes_overlap() {
    let test = "import (\n\t\"os\"\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestAlone(t *testing.T) {\n\tSum(1, 2)\n\
                \tif os.Mkdir(os.Getenv(\"OUTSIDE\")+\"/busy\", 0o700) != nil {\n\t\tos.Mkdir(os.Getenv(\"OUTSIDE\")+\"/clash\", 0o700)\n\t}\n\
                \ttime.Sleep(50 * time.Millisecond)\n\tos.Remove(os.Getenv(\"OUTSIDE\") + \"/busy\")\n}\n";
    let test = format!("package m\n\n{test}");
    let project =
        Project::new(&[GO_MOD, SUM, (SUM_TEST.0, &test), ("two/sum.go", SUM.1), ("two/sum_test.go", &test)]);
    assert_eq!(project.json("run --json --jobs 4 -- go test -p 1 ./...")["summary"]["survived"], 4);
    assert!(!project.outside.join("clash").exists());
    project.run("run --jobs 4").succeeded();
    assert!(project.outside.join("clash").exists());
}
