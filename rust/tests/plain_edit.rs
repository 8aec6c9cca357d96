//! The definition of a verdict: make the reported edit in a fresh copy, and run `go test -vet=off`.
//!
//! The engine is checked against this, so nothing here may use the engine's code.

use std::fs;
use std::io::{Read, Seek};
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::archive::Archive;
use crate::support::Project;

/// Without it, a mutant that allocates for ever would take the machine down.
const MEMORY_CAP_KIB: u64 = 2 << 20;
/// A mutant may print for ever. The go command reports a failed build long before this.
const OUTPUT_READ: u64 = 4 << 20;

/// What the tests do after an edit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Truth {
    Passes,
    Fails,
    DoesNotCompile,
}

pub struct PlainEditor<'a> {
    archive: &'a Archive<'a>,
    /// Every copy is made at this one path, so that Go's build cache hits.
    project: &'a mut Project,
    timeout_seconds: u64,
}

impl<'a> PlainEditor<'a> {
    /// Runs the unedited tests, which must pass, to learn how long to wait for one that hangs.
    pub fn new(archive: &'a Archive<'a>, project: &'a mut Project) -> Self {
        archive.unpack(project);
        let mut editor = Self { archive, project, timeout_seconds: 600 };
        let (truth, output) = editor.test();
        assert_eq!(truth, Truth::Passes, "with no edit:\n{output}\n{}", archive.text);
        let package_time = Regex::new(r"(?m)^ok .*\t(\d+)\.\d+s").unwrap();
        let slowest = package_time.captures_iter(&output).map(|found| found[1].parse::<u64>().unwrap()).max();
        editor.timeout_seconds = 10 + 5 * slowest.unwrap_or(0);
        editor
    }

    /// `mutant` is an entry of a catalogue or a run report.
    pub fn judge(&mut self, mutant: &Value) -> Truth {
        self.archive.unpack(self.project);
        let file = self.project.directory.join(mutant["path"].as_str().unwrap());
        fs::write(&file, edited(fs::read_to_string(&file).unwrap(), mutant)).unwrap();
        self.test().0
    }

    fn test(&self) -> (Truth, String) {
        let argv = self.argv();
        let mut log = tempfile::tempfile().unwrap();
        let mut command = capped(&argv);
        self.project.prepare(&mut command);
        // A file that one edit leaves there must not decide the next.
        let temporary = tempfile::tempdir().unwrap();
        command.envs(["TMPDIR", "TMP"].map(|name| (name, temporary.path()))).envs(self.archive.environment());
        let passed = succeeds(command.stdout(log.try_clone().unwrap()).stderr(log.try_clone().unwrap()));
        let mut output = Vec::new();
        log.rewind().unwrap();
        log.take(OUTPUT_READ).read_to_end(&mut output).unwrap();
        let output = String::from_utf8_lossy(&output).into_owned();
        let build_failed = match argv[1].as_str() {
            "test" => output.contains("[build failed]") || output.contains("[setup failed]"),
            _ => output.starts_with("# "),
        };
        let truth = match (passed, build_failed) {
            (true, _) => Truth::Passes,
            (false, true) => Truth::DoesNotCompile,
            (false, false) => Truth::Fails,
        };
        (truth, output)
    }

    fn argv(&self) -> Vec<String> {
        let line = self.archive.test_command().unwrap_or_else(|| format!("go test {}", self.all_packages()));
        let has_race = self.archive.setting("args").is_some_and(|args| args.contains("--race"));
        let race = if has_race { "-race" } else { "" };
        // The archive's own flags come later, so they win.
        let go_test = format!("go test -vet=off -count=1 -timeout={}s {race} ", self.timeout_seconds);
        line.replacen("go test ", &go_test, 1).split_whitespace().map(str::to_owned).collect()
    }

    /// In the directory of a go.work file, `./...` does not reach into the modules.
    fn all_packages(&self) -> String {
        let has = |name| self.project.directory.join(name).exists();
        if has("go.work") { self.project.tool("go list -m -f {{.Path}}/...") } else { "./...".to_owned() }
    }
}

fn edited(mut source: String, mutant: &Value) -> String {
    let offset = |edit: &Value, end: &str| edit[end].as_u64().unwrap() as usize;
    let span = |edit: &Value| (offset(edit, "start_byte"), offset(edit, "end_byte"));
    let (start, end) = span(mutant);
    assert_eq!(mutant["original"], source[start..end], "{mutant:#}");
    let mut edits: Vec<&Value> = mutant["fixups"].as_array().unwrap().iter().chain([mutant]).collect();
    edits.sort_by_key(|edit| span(edit));
    for edit in edits.into_iter().rev() {
        let (start, end) = span(edit);
        source.replace_range(start..end, edit["replacement"].as_str().unwrap());
    }
    source
}

fn capped(argv: &[String]) -> Command {
    // The race detector maps far more memory than it uses.
    let can_cap = cfg!(target_os = "linux") && !argv.iter().any(|word| word == "-race");
    let mut command = Command::new(if can_cap { "sh" } else { &argv[0] });
    if can_cap {
        command.args(["-c", &format!("ulimit -d {MEMORY_CAP_KIB} && exec \"$0\" \"$@\""), &argv[0]]);
    }
    command.args(&argv[1..]);
    command
}

/// Also ends the processes that the tests left running.
#[cfg(unix)]
fn succeeds(command: &mut Command) -> bool {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

    let mut child = command.process_group(0).spawn().unwrap();
    let group = Pid::from_child(&child);
    // Until the child is reaped, no other process can be given its number.
    waitid(WaitId::Pid(group), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT).unwrap();
    let _ = kill_process_group(group, Signal::KILL);
    child.wait().unwrap().success()
}

#[cfg(not(unix))]
fn succeeds(command: &mut Command) -> bool {
    command.status().unwrap().success()
}
