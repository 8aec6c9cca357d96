//! The only module that starts processes. Each runs as a tree, which ends whole when its leader
//! exits, when it is stopped, or when the future that awaits it is dropped.

mod output;
mod usage;

#[cfg(target_os = "linux")]
#[path = "linux.rs"]
mod census;
#[cfg(all(unix, not(target_os = "linux")))]
#[path = "macos.rs"]
mod census;
#[cfg(unix)]
mod leaders;
#[cfg(target_os = "linux")]
mod stuck;
#[cfg(target_os = "linux")]
mod vfork;

#[cfg(unix)]
#[path = "unix.rs"]
mod platform;
#[cfg(windows)]
#[path = "windows.rs"]
mod platform;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::process::{Command, Stdio};
use std::time::Duration;

use camino::Utf8Path;
use tokio::io::AsyncReadExt;

use crate::error::{Code, Error, Result};
use output::Output;
use platform::Tree;
#[cfg(unix)]
pub use platform::suspend;
pub use platform::{adopt_orphans, available_memory, end_strays};
use usage::Meter;
pub use usage::{Exit, SHORTEST_INTERVAL, Usage};
#[cfg(target_os = "linux")]
pub use vfork::{checked, in_child};

/// Changes to the environment that this process has. `None` unsets a variable, and later entries win.
pub type Environment = Vec<(OsString, Option<OsString>)>;

pub fn variable(name: &str, value: impl AsRef<OsStr>) -> (OsString, Option<OsString>) {
    (name.into(), Some(value.as_ref().to_owned()))
}

/// A variable of this process, after some changes.
pub fn value_after(changes: &Environment, name: &str) -> Option<OsString> {
    let is_named = |key: &OsString| if cfg!(windows) { key.eq_ignore_ascii_case(name) } else { key == name };
    let change = changes.iter().rfind(|(key, _)| is_named(key));
    change.map_or_else(|| std::env::var_os(name), |(_, value)| value.clone())
}

/// Says whether nothing can wake a tree within some time. That is costly to find out.
pub type SleepsPast<'a> = &'a dyn Fn(Duration) -> bool;

/// What a child does just before it becomes another program. Files that it opens belong to the parent.
type Preparation = Box<dyn FnMut() -> io::Result<()> + Send>;

/// A program to run.
pub struct Job {
    command: Command,
    preparation: Option<Preparation>,
    /// Names the tree in the environment of its members, so that those that leave it can be found.
    owner: String,
    may_start_daemons: bool,
    output_kept: usize,
    output_delay: Duration,
}

/// All that a trusted tool printed.
pub struct Captured {
    pub success: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// The end of a supervised tree.
pub struct Finished<Reason> {
    /// How it exited, or why it was stopped.
    pub exit: std::result::Result<Exit, Reason>,
    /// Standard output and error together, with the middle cut out of a flood.
    pub output: String,
    pub usage: Usage,
    /// Its leader succeeded, but a child still held its output after the delay that it was given.
    pub output_stayed_open: bool,
}

impl Job {
    pub fn new(program: impl AsRef<OsStr>, directory: &Utf8Path) -> Self {
        let mut command = Command::new(program);
        command.current_dir(directory).env("PWD", directory).stdin(Stdio::null());
        let (output_kept, output_delay) = (output::KEPT, Duration::ZERO);
        Self {
            command,
            preparation: None,
            owner: String::new(),
            may_start_daemons: false,
            output_kept,
            output_delay,
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, changes: &[(OsString, Option<OsString>)]) -> Self {
        for (name, value) in changes {
            match value {
                Some(value) => self.command.env(name, value),
                None => self.command.env_remove(name),
            };
        }
        self
    }

    pub fn stdin(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    /// For a job that is supervised, whose program is named by its path, and that reads no input.
    #[cfg(target_os = "linux")]
    pub fn prepared_by(mut self, preparation: Preparation) -> Self {
        self.preparation = Some(preparation);
        self
    }

    /// Lets [`end_strays`] find what is left of the tree, even from another process.
    pub fn owned_by(mut self, owner: &Utf8Path) -> Self {
        self.owner = owner.to_string();
        self
    }

    /// Looks for members that left the process group even after a clean exit, which costs a scan.
    pub fn may_start_daemons(mut self, may: bool) -> Self {
        self.may_start_daemons = may;
        self
    }

    /// Keeps at least so many bytes at each end of a flood.
    pub fn keeping(mut self, bytes: usize) -> Self {
        self.output_kept = self.output_kept.max(bytes);
        self
    }

    /// After a leader that succeeds, lets its children live for so long while they hold its output.
    pub fn waiting_for_output(mut self, delay: Duration) -> Self {
        self.output_delay = delay;
        self
    }

    /// Runs a tool to its end.
    pub async fn capture(self) -> Result<Captured> {
        let program = self.command.get_program().to_owned();
        self.try_capture().await.map_err(|error| cannot_run(&program, &error))
    }

    async fn try_capture(mut self) -> io::Result<Captured> {
        let (mut out, out_writer) = platform::pipe()?;
        let (mut err, err_writer) = platform::pipe()?;
        self.command.stdout(out_writer).stderr(err_writer);
        let mut tree = Tree::spawn(self.command, &self.owner, self.may_start_daemons)?;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let finish = async {
            let (exit, _) = tree.wait_for_leader().await?;
            tree.end_the_rest().await;
            Ok(exit)
        };
        let (exit, ..) =
            tokio::try_join!(finish, out.read_to_end(&mut stdout), err.read_to_end(&mut stderr))?;
        let stderr = String::from_utf8_lossy(&stderr).into_owned();
        Ok(Captured { success: exit == Exit::Code(0), stdout, stderr })
    }

    /// Runs code that may misbehave. `review` sees its usage a few dozen times a second, and stops
    /// it by giving a reason.
    pub async fn supervise<Reason>(
        self,
        review: impl FnMut(&Usage, SleepsPast) -> Option<Reason>,
    ) -> Result<Finished<Reason>> {
        let program = self.command.get_program().to_owned();
        self.try_supervise(review).await.map_err(|error| cannot_run(&program, &error))
    }

    async fn try_supervise<Reason>(
        mut self,
        mut review: impl FnMut(&Usage, SleepsPast) -> Option<Reason>,
    ) -> io::Result<Finished<Reason>> {
        let (reader, writer) = platform::pipe()?;
        let mut meter = Meter::start();
        let mut tree = match self.preparation {
            #[cfg(target_os = "linux")]
            Some(prepare) => {
                let start = |command: &mut Command| vfork::spawn(command, writer, prepare);
                Tree::start(self.command, &self.owner, self.may_start_daemons, start)?
            }
            _ => {
                self.command.stdout(writer.try_clone()?).stderr(writer);
                Tree::spawn(self.command, &self.owner, self.may_start_daemons)?
            }
        };
        let mut output = Output::new(reader, self.output_kept);
        let (mut reason, mut ended, mut output_stayed_open) = (None, None, false);
        let mut delay = std::pin::pin!(futures_util::future::OptionFuture::from(None));
        let (exit, leader_cpu) = loop {
            match ended {
                Some(ended @ (exit, _))
                    if exit != Exit::Code(0) || reason.is_some() || output.is_closed() =>
                {
                    break ended;
                }
                Some(ended) if output_stayed_open || self.output_delay.is_zero() => break ended,
                _ => {}
            }
            tokio::select! {
                biased;
                leader = tree.wait_for_leader(), if ended.is_none() => {
                    ended = Some(leader?);
                    delay.set(Some(tokio::time::sleep(self.output_delay)).into());
                }
                Some(()) = &mut delay, if ended.is_some() => output_stayed_open = true,
                () = tokio::time::sleep_until(meter.next_sample()), if reason.is_none() => {
                    reason = review(meter.add(tree.sample()), &|limit| tree.sleeps_past(limit));
                    if reason.is_some() {
                        tree.kill();
                    }
                }
                () = async { if ended.is_some() { output.read_some().await } else { output.read_later().await } } => {}
            }
        };
        tree.end_the_rest().await;
        let usage = meter.finish(leader_cpu);
        // A descendant that could not be found may hold the pipe open for ever.
        let _ = tokio::time::timeout(Duration::from_millis(100), output.read_to_end()).await;
        let mut output = output.into_text();
        if output_stayed_open {
            output += &format!(
                "a child still held the output {:.0?} after the tests had ended\n",
                self.output_delay
            );
        }
        Ok(Finished { exit: reason.map_or(Ok(exit), Err), output, usage, output_stayed_open })
    }
}

fn cannot_run(program: &OsStr, error: &io::Error) -> Error {
    Error::new(
        Code::Spawn,
        format!("cannot run {}: {error}", program.display()),
        "check that the program exists and is built for this machine, and the limits that `ulimit -a` shows",
    )
}
