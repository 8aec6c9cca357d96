//! Finds and measures the members of a tree through /proc, as proc(5) describes it.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::os::unix::fs::DirEntryExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use camino::Utf8Path;
use rustix::process::{Pid, WaitOptions, getpid, set_child_subreaper, waitpid};

use super::leaders::{LEADERS, MARKER};
use super::stuck;
use super::usage::Sample;

/// What a test pays these for depends on the build cache, not on the mutant.
const TOOLCHAIN: [&str; 9] = ["go", "compile", "link", "asm", "cgo", "vet", "cc1", "cc1plus", "ld"];

struct Process {
    id: i32,
    name: String,
    state: char,
    parent: i32,
    group: i32,
    cpu_ticks: u64,
    /// With the ID, this names a process even after the ID has been used again.
    started: u64,
    resident_pages: u64,
}

static ADOPTS: AtomicBool = AtomicBool::new(false);

/// Makes this process the parent of whatever its descendants leave, so that a daemon cannot hide by
/// clearing its environment. Only for a program that starts all its children through this module.
pub fn adopt_orphans() {
    ADOPTS.store(set_child_subreaper(Some(getpid())).is_ok(), Ordering::Relaxed);
}

impl Process {
    fn is_adopted(&self) -> bool {
        ADOPTS.load(Ordering::Relaxed)
            && self.parent == std::process::id() as i32
            && !LEADERS.lock().unwrap().contains(&self.id)
    }
}

fn read_stat(path: impl AsRef<std::path::Path>) -> Option<Process> {
    let bytes = fs::read(path).ok()?;
    let line = String::from_utf8_lossy(&bytes);
    let (head, tail) = line.rsplit_once(") ")?;
    let (id, name) = head.split_once(" (")?;
    let fields: Vec<&str> = tail.split(' ').collect();
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    Some(Process {
        id: id.parse().ok()?,
        name: name.to_owned(),
        state: tail.chars().next()?,
        parent: field(4)? as i32,
        group: field(5)? as i32,
        cpu_ticks: field(14)? + field(15)?,
        started: field(22)?,
        resident_pages: field(24)?,
    })
}

/// Each process's ID and the inode of its directory, which changes when an ID is used again.
fn process_ids() -> impl Iterator<Item = (i32, u64)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.ino())))
}

/// The living processes that started no earlier than this one, oldest first.
fn younger_processes(is_wanted: impl Fn(i32) -> bool) -> Vec<Process> {
    static OWN_START: LazyLock<u64> = LazyLock::new(|| read_stat("/proc/self/stat").map_or(0, |p| p.started));
    static ELDERS: Mutex<BTreeSet<(i32, u64)>> = Mutex::new(BTreeSet::new());
    let mut elders = ELDERS.lock().unwrap();
    let mut younger = Vec::new();
    for key in process_ids() {
        if !is_wanted(key.0) || elders.contains(&key) {
            continue;
        }
        match read_stat(format!("/proc/{}/stat", key.0)) {
            Some(process) if process.started < *OWN_START => drop(elders.insert(key)),
            Some(process) if process.state != 'Z' => younger.push(process),
            Some(zombie) if zombie.is_adopted() => {
                let _ = waitpid(Pid::from_raw(zombie.id), WaitOptions::NOHANG);
            }
            _ => {}
        }
    }
    younger.sort_by_key(|process| (process.started, process.id));
    younger
}

fn marker_of(id: i32) -> Option<String> {
    let environment = fs::read(format!("/proc/{id}/environ")).ok()?;
    let value = |entry| <[u8]>::strip_prefix(entry, MARKER.as_bytes())?.strip_prefix(b"=");
    Some(String::from_utf8_lossy(environment.split(|&byte| byte == 0).find_map(value)?).into_owned())
}

pub struct Census {
    leader: i32,
    marker: String,
    /// The CPU ticks of each member ever seen, by ID and start time.
    seen: HashMap<(i32, u64), u64>,
    /// The members at the last search, and how many samples have been taken.
    known: Vec<(i32, u64)>,
    samples: u32,
    /// The tree's only known process, if it was idle at the last sample.
    sleeper: Option<i32>,
}

impl Census {
    pub fn new(leader: i32, marker: String) -> Self {
        Self { leader, marker, seen: HashMap::new(), known: Vec::new(), samples: 0, sleeper: None }
    }

    fn search(&self) -> Vec<Process> {
        let leaders = LEADERS.lock().unwrap().clone();
        let younger = younger_processes(|id| id == self.leader || !leaders.contains(&id));
        // An orphan that bears no sign of its tree cannot belong to one that started after it.
        let is_unclaimed = |orphan: &Process| {
            let living = leaders.iter().filter_map(|id| read_stat(format!("/proc/{id}/stat")));
            orphan.is_adopted()
                && living.filter(|leader| leader.state != 'Z').all(|leader| orphan.started < leader.started)
        };
        let mut members: Vec<Process> = Vec::new();
        for process in younger {
            let belongs = process.group == self.leader
                || self.seen.contains_key(&(process.id, process.started))
                || members.iter().any(|member| member.id == process.parent)
                || (!leaders.contains(&process.group)
                    && marker_of(process.id)
                        .map_or_else(|| is_unclaimed(&process), |marker| marker == self.marker));
            if belongs {
                members.push(process);
            }
        }
        members
    }

    fn note(&mut self, members: &[Process]) {
        self.known = members.iter().map(|process| (process.id, process.started)).collect();
        for process in members {
            let ticks = if TOOLCHAIN.contains(&process.name.as_str()) { 0 } else { process.cpu_ticks };
            self.seen.insert((process.id, process.started), ticks);
        }
    }

    pub fn members(&mut self) -> Vec<i32> {
        let members = self.search();
        self.note(&members);
        members.iter().map(|process| process.id).collect()
    }

    /// A search reads all of /proc, so most samples look only at the members that are known. A tree that is
    /// likely to start programs is searched whenever those seem idle.
    pub fn sample(&mut self, may_start_programs: bool) -> Sample {
        const SAMPLES_PER_SEARCH: u32 = 8;
        self.samples += 1;
        let read = |id: i32| read_stat(format!("/proc/{id}/stat")).filter(|process| process.state != 'Z');
        let others = self.known.iter().filter(|known| known.0 != self.leader);
        let others =
            others.filter_map(|&(id, started)| read(id).filter(|process| process.started == started));
        let mut members: Vec<Process> = read(self.leader).into_iter().chain(others).collect();
        let mut runnable = members.iter().any(has_runnable_thread);
        if self.samples.is_multiple_of(SAMPLES_PER_SEARCH) || may_start_programs && !runnable {
            members = self.search();
            runnable = members.iter().any(has_runnable_thread);
        }
        self.note(&members);
        let charged = members.iter().filter(|process| !TOOLCHAIN.contains(&process.name.as_str()));
        let pages: u64 = charged.map(|process| process.resident_pages).sum();
        let ticks: u64 = self.seen.values().sum();
        self.sleeper = members.first().filter(|_| members.len() == 1 && !runnable).map(|only| only.id);
        Sample {
            cpu: Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()),
            memory: pages * rustix::param::page_size() as u64,
            runnable,
        }
    }

    pub fn sleeps_past(&self, limit: Duration) -> bool {
        self.sleeper.is_some_and(|id| stuck::sleeps_past(id, limit) && self.search().len() == 1)
    }
}

fn has_runnable_thread(process: &Process) -> bool {
    let runnable = |thread: &Process| matches!(thread.state, 'R' | 'D');
    let threads = || fs::read_dir(format!("/proc/{}/task", process.id)).into_iter().flatten().flatten();
    runnable(process)
        || threads().filter_map(|task| read_stat(task.path().join("stat"))).any(|t| runnable(&t))
}

pub fn strays(marker_prefix: &str, places: &[&Utf8Path]) -> Vec<i32> {
    let is_stray = |&id: &i32| {
        let program = fs::read_link(format!("/proc/{id}/exe"));
        // An unreadable program is a zombie's, a kernel thread's or another user's.
        program.is_ok_and(|program| {
            places.iter().any(|place| program.starts_with(place))
                || marker_of(id).is_some_and(|marker| marker.starts_with(marker_prefix))
        })
    };
    let orphans = younger_processes(|_| true).into_iter().filter(Process::is_adopted).map(|orphan| orphan.id);
    process_ids()
        .map(|(id, _)| id)
        .filter(|&id| id != std::process::id() as i32)
        .filter(is_stray)
        .chain(orphans)
        .collect()
}

/// The memory that new processes may use, within a container's limit if there is one.
pub fn available_memory() -> Option<u64> {
    let info = fs::read_to_string("/proc/meminfo").ok()?;
    let line = info.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    let machine = line.split_whitespace().next()?.parse::<u64>().ok()? * 1024;
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits = limits.iter().filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok());
    limits.chain([machine]).min()
}
