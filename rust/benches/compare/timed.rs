//! Whole-process time and memory of one command.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use go_mutants::report::documents::RunReport;

pub struct Timed {
    pub seconds: f64,
    pub success: bool,
    /// Of the process itself, without its children. Only Linux tells.
    peak_memory: Option<u64>,
    /// Likewise.
    pub own_cpu: Option<Duration>,
    pub stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Timed {
    pub fn run(command: &mut Command) -> Self {
        let [out, err] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        command.stdin(Stdio::null()).stdout(out.try_clone().unwrap()).stderr(err.try_clone().unwrap());
        let started = Instant::now();
        let mut child = command.spawn().unwrap();
        let (id, (sender, ended)) = (child.id(), channel());
        std::thread::spawn(move || {
            let own_cpu = cpu_at_exit(id);
            sender.send((child.wait().unwrap(), started.elapsed(), own_cpu))
        });
        let mut peak_memory = None;
        let (status, elapsed, own_cpu) = loop {
            match ended.recv_timeout(Duration::from_millis(50)) {
                Err(RecvTimeoutError::Timeout) => peak_memory = peak_memory.max(high_water_mark(id)),
                result => break result.unwrap(),
            }
        };
        let [stdout, stderr] = [out, err].map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
            bytes
        });
        let seconds = elapsed.as_secs_f64();
        Self { seconds, success: status.success(), peak_memory, own_cpu, stdout, stderr }
    }

    pub fn report(&self) -> RunReport {
        serde_json::from_slice(&self.stdout).expect("go-mutants writes a run report")
    }

    pub fn peak_megabytes(&self) -> String {
        self.peak_memory.map_or_else(|| "-".to_owned(), |bytes| (bytes >> 20).to_string())
    }

    pub fn succeeded(self) -> Self {
        assert!(self.success, "{}", String::from_utf8_lossy(&[self.stdout, self.stderr].concat()));
        self
    }
}

/// Waits without reaping, since only /proc keeps a process's time apart from its children's.
#[cfg(target_os = "linux")]
fn cpu_at_exit(id: u32) -> Option<Duration> {
    use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
    waitid(WaitId::Pid(Pid::from_raw(id as i32)?), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT).ok()?;
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let user_and_system = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
    let ticks: u64 = user_and_system.map(|field| field.parse::<u64>().ok()).sum::<Option<_>>()?;
    Some(Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()))
}

#[cfg(not(target_os = "linux"))]
fn cpu_at_exit(_: u32) -> Option<Duration> {
    None
}

fn high_water_mark(id: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kilobytes.parse::<u64>().ok()? * 1024)
}

pub fn median<T>(mut runs: Vec<T>, time: impl Fn(&T) -> f64) -> T {
    runs.sort_by(|a, b| time(a).total_cmp(&time(b)));
    runs.swap_remove(runs.len() / 2)
}

/// The median of three runs, or the only run of something slow.
pub fn median_of_quick_by<T>(mut run: impl FnMut() -> T, seconds: impl Fn(&T) -> f64) -> T {
    let mut runs = vec![run()];
    if seconds(&runs[0]) < 10.0 {
        runs.extend([run(), run()]);
    }
    median(runs, seconds)
}

pub fn median_of_quick(run: impl FnMut() -> Timed) -> Timed {
    median_of_quick_by(run, |timed| timed.seconds)
}
