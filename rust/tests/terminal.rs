//! What a run shows, in a log and on a terminal.

use crate::explain::assert_says;
use crate::support::{GO_MOD, Project, SUM, SUM_TEST, finish};

#[test]
fn of_many_survivors_the_most_useful_are_shown_and_what_moved_is_named() {
    let untested: String = (1..=20).map(|n| format!("func F{n}(a int) int {{ return a - {n} }}\n")).collect();
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST, ("many.go", &format!("package m\n\n{untested}"))]);
    let first = project.run("run").succeeded().stdout;
    assert_eq!(first.matches("  survived, uncovered  ").count(), 15);
    assert_eq!(first.matches("\n  F").count(), 15, "each function gets a turn:\n{first}");
    assert_says(
        &first,
        &[
            "15 most useful of 40. The other 25 are in 1 file:\n  many.go (25)\n",
            "Mutants   42: 2 killed, 40 survived\n",
        ],
    );
    let all = project.run("run -v").succeeded().stdout;
    assert_eq!(all.matches("  survived, uncovered  ").count(), 40);
    assert_says(
        &all,
        &[
            "`+` to `-`  TestSum in example.test/m failed at sum_test.go:7\n",
            "  4.7%       42        40  example.test/m\n",
            "2 from the cache",
            "Moved     nothing since run ",
        ],
    );

    let id = first.lines().find(|line| line.contains("uncovered  ")).unwrap().rsplit(' ').next().unwrap();
    project.write(".go-mutants.toml", &format!("[[mutation.expect]]\nid = \"{id}\"\nreason = \"known\"\n"));
    assert_says(&project.run(&format!("explain {id}")).succeeded().stdout, &["Accepted  known\n"]);
    project.write(SUM_TEST.0, &SUM_TEST.1.replace("Sum(2, 3) != 5", "Sum(5, 0) != 5"));
    let weaker = project.run("run").succeeded().stdout;
    assert_says(
        &weaker,
        &[
            "survived, uninfected  add-to-sub  ",
            "  new\n",
            "42: 1 killed, 40 survived, 1 accepted\n",
            "Moved     1 new survivor since",
        ],
    );
    assert!(!weaker.contains(id), "{weaker}");

    let shard = project.run("run -q --shard 1/2").succeeded().stdout;
    assert!(shard.starts_with("\nShard     1/2, which leaves ") && !shard.contains("not run"), "{shard}");
}

#[test]
fn source_names_and_test_output_stay_text() {
    const HOSTILE: &str = "</script>|\x1b[2J\x1b]0;title\x07\u{9b}31m\u{202e}##[error]x";
    let source = format!(
        "package m\n\nfunc Sum(a, b int) int {{\n\treturn a + b // {HOSTILE}\n}}\n\nfunc Text() string {{\n\treturn `\n::error::{HOSTILE}\n`\n}}\n"
    );
    let test = SUM_TEST.1.replace(
        "t.Fatal(\"wrong sum\")",
        &format!("t.Fail(); println(`\n::error::{HOSTILE}` + \"\\r::error::y\")"),
    );
    let name = if cfg!(windows) { "a`b.go" } else { "a`|\x1b[2J\n::error::b.go" };
    let project = Project::new(&[GO_MOD, (name, &source), (SUM_TEST.0, &test)]);
    let lines = [
        &["run", "-v", "--explain"][..],
        &["list", "--explain"],
        &["explain", name],
        &["explain", &format!("{name}:4:11")],
        &["explain", &format!("{name}:8")],
        &["explain", &format!("{name}:9")],
    ];
    let mut all = String::new();
    for arguments in lines {
        // With colours on, nothing strips escape codes on the way out.
        let shown =
            finish(project.command("").args(arguments).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"))
                .succeeded();
        all += &(shown.stdout + &shown.stderr);
    }
    let plain = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap().replace_all(&all, "");
    assert!(
        plain != all && !plain.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'),
        "{plain:?}"
    );
    assert!(
        !plain.contains("##[") && !plain.lines().any(|line| line.trim_start().starts_with("::")),
        "{plain}"
    );
    assert_says(
        &plain,
        &[
            r"a + b // </script>|\u{1b}[2J\u{1b}]0;title\u{7}",
            r"| ::error::</script>|\u{1b}[2J",
            r"\r::error::y",
        ],
    );
}

#[cfg(unix)]
mod on_a_terminal {
    use std::fs::File;
    use std::io::Read;
    use std::os::fd::{FromRawFd, OwnedFd};
    use std::process::Child;
    use std::ptr::null_mut;

    use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

    use super::*;

    const TAKE: &str = "\x1b[?1049h";
    const GIVE_BACK: &str = "\x1b[?25h\x1b[?1049l";

    /// Its mutant survives, but not before a file appears.
    const WAITING_TEST: &str = "package m\n\nimport (\n\t\"os\"\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestSum(t *testing.T) {\n\tfor Sum(2, 3) != 5 {\n\t\tif _, err := os.Stat(os.Getenv(\"OUTSIDE\") + \"/go\"); err == nil {\n\t\t\treturn\n\t\t}\n\t\ttime.Sleep(20 * time.Millisecond)\n\t}\n}\n";

    struct Session {
        project: Project,
        run: Child,
        terminal: File,
        shown: Vec<u8>,
    }

    impl Session {
        fn start(flags: &str, variables: &[(&str, &str)]) -> Self {
            let (mut ours, mut theirs) = (0, 0);
            // SAFETY: openpty fills in two new descriptors, which nothing else owns.
            let (terminal, theirs) = unsafe {
                assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()), 0);
                // Other tests' processes must not hold the terminal open.
                [ours, theirs].iter().for_each(|&end| _ = libc::fcntl(end, libc::F_SETFD, libc::FD_CLOEXEC));
                (File::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
            };
            let project = Project::new(&[GO_MOD, SUM, (SUM_TEST.0, WAITING_TEST)]);
            let mut command = project.command(&format!(
                "run --report none --timeout 2m --cache off --operator add-to-sub {flags}"
            ));
            command.env_remove("NO_COLOR").env("TERM", "xterm").envs(variables.iter().copied());
            let run = command.stdout(theirs.try_clone().unwrap()).stderr(theirs).spawn().unwrap();
            Self { project, run, terminal, shown: Vec::new() }
        }

        /// Says whether there may be more.
        fn read(&mut self) -> bool {
            let mut bytes = [0; 4096];
            let length = self.terminal.read(&mut bytes).unwrap_or(0);
            self.shown.extend(&bytes[..length]);
            length > 0
        }

        fn text(&self) -> String {
            String::from_utf8_lossy(&self.shown).into_owned()
        }

        #[track_caller]
        fn wait_for(&mut self, words: &str, times: usize) {
            while self.text().matches(words).count() < times {
                assert!(self.read(), "want {words:?} in {:?}", self.text());
            }
        }

        fn signal(&self, signal: Signal) {
            kill_process(Pid::from_child(&self.run), signal).unwrap();
        }

        fn end(mut self) -> (Option<i32>, String) {
            std::fs::write(self.project.outside.join("go"), "").unwrap();
            while self.read() {}
            (self.run.wait().unwrap().code(), self.text())
        }
    }

    impl Drop for Session {
        fn drop(&mut self) {
            let _ = (self.run.kill(), self.run.wait());
        }
    }

    fn without(pattern: &str, text: &str) -> String {
        regex::Regex::new(pattern).unwrap().replace_all(text, "").into_owned()
    }

    #[test]
    fn the_dashboard_yields_to_a_suspension_and_leaves_what_a_log_gets() {
        let (mut drawn, mut logged) = (Session::start("", &[]), Session::start("", &[("CI", "true")]));
        drawn.wait_for("sum.go:4:11", 1);
        drawn.signal(Signal::TSTP);
        drawn.wait_for(GIVE_BACK, 1);
        waitpid(Some(Pid::from_child(&drawn.run)), WaitOptions::UNTRACED).unwrap();
        drawn.signal(Signal::CONT);
        drawn.wait_for(TAKE, 2);
        let (code, drawn) = drawn.end();
        logged.wait_for("execute, 0 of 1", 1);
        let logged = logged.end().1;
        assert!(code == Some(0) && !logged.contains(TAKE), "{logged:?}");
        let (frames, heartbeats, run) =
            (r"(?s)\x1b\[\?1049h.*?\x1b\[\?1049l", r".* \d+:\d\d [a-z]+.*\n", r"\d{8}T.*");
        let left = without(run, &without(frames, &drawn));
        assert_eq!(left, without(run, &without(heartbeats, &logged)));
        assert_says(&left, &["type-checking", "survived, unasserted"]);
    }

    #[test]
    fn two_signals_at_once_still_give_the_screen_back() {
        let mut session = Session::start("", &[]);
        session.wait_for("sum.go:4:11", 1);
        // While the run is stopped, both signals wait for it.
        [Signal::STOP, Signal::INT, Signal::TERM, Signal::CONT]
            .into_iter()
            .for_each(|signal| session.signal(signal));
        let (code, shown) = session.end();
        assert!(matches!(code, Some(130 | 143)) && shown.ends_with(GIVE_BACK), "{code:?} {shown:?}");
    }

    #[test]
    fn without_the_dashboard_a_spinner_shows_the_progress() {
        let mut session = Session::start("--no-tui", &[]);
        session.wait_for("0:03 ", 1);
        assert!(!session.end().1.contains(TAKE));
    }
}
