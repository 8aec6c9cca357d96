//! A tree is a process group, plus whatever the census finds to have left it.

use std::io::{self, PipeWriter};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};
use tokio::net::unix::pipe::Receiver;
use tokio::signal::unix::{SignalKind, signal};

use super::census::{self, Census};
pub use super::census::{adopt_orphans, available_memory};
use super::leaders::{LEADERS, MARKER};
use super::usage::{Exit, Sample};

pub fn pipe() -> io::Result<(Receiver, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    Ok((Receiver::from_owned_fd(reader.into())?, writer))
}

pub struct Tree {
    leader: i32,
    child_ended: tokio::signal::unix::Signal,
    census: Census,
    may_start_daemons: bool,
    needs_census: bool,
    reaped: bool,
    is_gone: bool,
}

impl Tree {
    pub fn spawn(command: Command, owner: &str, may_start_daemons: bool) -> io::Result<Self> {
        // `reap` waits by ID rather than through the handle, to learn the CPU time.
        Self::start(command, owner, may_start_daemons, |command| {
            Ok(command.process_group(0).spawn()?.id() as i32)
        })
    }

    /// `spawn` gives the ID of a child that leads a new group.
    pub fn start(
        mut command: Command,
        owner: &str,
        may_start_daemons: bool,
        spawn: impl FnOnce(&mut Command) -> io::Result<i32>,
    ) -> io::Result<Self> {
        static SPAWNED: AtomicU64 = AtomicU64::new(0);
        let marker = format!("{owner}#{}-{}", std::process::id(), SPAWNED.fetch_add(1, Ordering::Relaxed));
        let child_ended = signal(SignalKind::child())?;
        let leader = spawn(command.env(MARKER, &marker))?;
        LEADERS.lock().unwrap().insert(leader);
        let census = Census::new(leader, marker);
        Ok(Self {
            leader,
            child_ended,
            census,
            may_start_daemons,
            needs_census: may_start_daemons,
            reaped: false,
            is_gone: false,
        })
    }

    /// Gives the CPU time of the leader and what it awaited too.
    pub async fn wait_for_leader(&mut self) -> io::Result<(Exit, Duration)> {
        loop {
            self.child_ended.recv().await;
            if let Some(ended) = self.reap(libc::WNOHANG)? {
                return Ok(ended);
            }
        }
    }

    /// For a tree whose leader has ended.
    pub async fn end_the_rest(&mut self) {
        self.kill_the_rest();
    }

    fn kill_the_rest(&mut self) {
        LEADERS.lock().unwrap().remove(&self.leader);
        if signal_group(self.leader, Signal::KILL) || self.needs_census {
            kill_until_gone(|| self.census.members());
        }
        self.is_gone = true;
    }

    pub fn sample(&mut self) -> Sample {
        self.needs_census = true;
        self.census.sample(self.may_start_daemons)
    }

    /// Whether nothing can wake the tree, as it was last sampled, within `limit`.
    pub fn sleeps_past(&self, limit: Duration) -> bool {
        self.census.sleeps_past(limit)
    }

    pub fn kill(&mut self) {
        // The census comes first, while parents still tell whose the children are.
        let members = self.census.members();
        signal_group(self.leader, Signal::KILL);
        kill_all(&members);
        self.needs_census = true;
    }

    fn reap(&mut self, flags: libc::c_int) -> io::Result<Option<(Exit, Duration)>> {
        let mut status = 0;
        // SAFETY: rusage is plain data, and both pointers are valid for the call.
        let (reaped, used) = unsafe {
            let mut used: libc::rusage = std::mem::zeroed();
            (libc::wait4(self.leader, &mut status, flags, &mut used), used)
        };
        match reaped {
            0 => return Ok(None),
            -1 => return Err(io::Error::last_os_error()),
            _ => self.reaped = true,
        }
        let status = ExitStatus::from_raw(status);
        let exit = status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or(0)), Exit::Code);
        let time = |t: libc::timeval| Duration::new(t.tv_sec as u64, t.tv_usec as u32 * 1000);
        Ok(Some((exit, time(used.ru_utime) + time(used.ru_stime))))
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if !self.reaped {
            self.kill();
            let _ = self.reap(0);
        }
        if !self.is_gone {
            self.kill_the_rest();
        }
    }
}

/// Says whether the group had a member.
fn signal_group(leader: i32, signal: Signal) -> bool {
    Pid::from_raw(leader).is_some_and(|group| kill_process_group(group, signal).is_ok())
}

fn kill_all(processes: &[i32]) {
    for process in processes.iter().filter_map(|&id| Pid::from_raw(id)) {
        let _ = kill_process(process, Signal::KILL);
    }
}

/// A dying process still holds its ports and files, and may have started another.
fn kill_until_gone(mut find: impl FnMut() -> Vec<i32>) {
    let deadline = Instant::now() + Duration::from_secs(1);
    loop {
        let left = find();
        if left.is_empty() || Instant::now() > deadline {
            return;
        }
        kill_all(&left);
        std::thread::sleep(Duration::from_micros(500));
    }
}

/// Ends every process that a job of this owner left, or that runs a program from one of `places`.
pub fn end_strays(owner: &Utf8Path, places: &[&Utf8Path]) {
    kill_until_gone(|| census::strays(&format!("{owner}#"), places));
}

/// Does what Ctrl-Z would if the trees were in the terminal's group. Returns once continued.
pub fn suspend() {
    let leaders = LEADERS.lock().unwrap().clone();
    for &leader in &leaders {
        signal_group(leader, Signal::STOP);
    }
    let _ = kill_process(getpid(), Signal::STOP);
    for &leader in &leaders {
        signal_group(leader, Signal::CONT);
    }
}
