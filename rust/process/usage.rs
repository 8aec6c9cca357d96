//! Turns samples of a tree into measures that machine load and suspension do not inflate.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tokio::time::Instant;

/// How a tree's leader ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    /// The kernel's out-of-memory killer and an operator both use this signal; a Go crash never does.
    pub const KILLED: Self = Self::Signal(9);
}

/// One look at a tree.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub cpu: Duration,
    pub memory: u64,
    /// Some thread is running, or waits for a CPU or the disk.
    pub runnable: bool,
}

/// What a tree has used so far.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    pub wall: Duration,
    pub cpu: Duration,
    /// Time in which it did not want a CPU.
    pub idle: Duration,
    /// The wall time that it would have taken on a machine with nothing else to do.
    pub fair: Duration,
    /// How long it has now been idle without a break.
    pub idle_streak: Duration,
    pub memory: u64,
    pub peak_memory: u64,
    /// The most bytes that its files took. Only its caller knows where those are, and fills this in.
    pub peak_disk: u64,
    /// The engine or the whole machine stood still, so the tests' own clocks jumped.
    pub suspended: bool,
}

pub struct Meter {
    started: Instant,
    sampled: Instant,
    /// Unlike `Instant`, this clock runs on while a laptop sleeps.
    sampled_by_calendar: SystemTime,
    usage: Usage,
}

/// These two bound the time between samples.
pub const SHORTEST_INTERVAL: Duration = Duration::from_millis(20);
const LONGEST_INTERVAL: Duration = Duration::from_millis(40);
const SUSPENSION: Duration = Duration::from_secs(2);

impl Meter {
    pub fn start() -> Self {
        let now = Instant::now();
        Self { started: now, sampled: now, sampled_by_calendar: SystemTime::now(), usage: Usage::default() }
    }

    /// Most test processes are gone before their first sample.
    pub fn next_sample(&self) -> Instant {
        self.sampled + (self.usage.wall / 8).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL)
    }

    pub fn add(&mut self, sample: Sample) -> &Usage {
        let interval = self.advance().min(4 * LONGEST_INTERVAL);
        self.usage.add(sample, interval);
        &self.usage
    }

    pub fn finish(mut self, leader_cpu: Duration) -> Usage {
        let interval = self.advance();
        self.usage.fair += leader_cpu.saturating_sub(self.usage.cpu).min(interval);
        self.usage.cpu = self.usage.cpu.max(leader_cpu);
        self.usage
    }

    fn advance(&mut self) -> Duration {
        let interval = self.sampled.elapsed();
        self.usage.suspended |= self.sampled_by_calendar.elapsed().is_ok_and(|gap| gap > SUSPENSION);
        (self.sampled, self.sampled_by_calendar) = (Instant::now(), SystemTime::now());
        self.usage.wall = self.sampled - self.started;
        interval
    }
}

impl Usage {
    fn add(&mut self, sample: Sample, interval: Duration) {
        let worked = sample.cpu.saturating_sub(self.cpu).min(interval);
        let idle = if sample.runnable { Duration::ZERO } else { interval - worked };
        self.idle += idle;
        self.fair += idle + worked;
        self.idle_streak = if idle > interval / 2 { self.idle_streak + idle } else { Duration::ZERO };
        self.cpu = self.cpu.max(sample.cpu);
        self.memory = sample.memory;
        self.peak_memory = self.peak_memory.max(sample.memory);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Duration = Duration::from_millis(40);

    #[test]
    fn waiting_for_a_cpu_counts_against_no_budget() {
        let mut usage = Usage::default();
        usage.add(Sample { runnable: true, ..Sample::default() }, TICK);
        assert_eq!((usage.idle, usage.fair), (Duration::ZERO, Duration::ZERO));
    }

    #[test]
    fn work_ends_an_idle_streak() {
        let mut usage = Usage::default();
        usage.add(Sample::default(), TICK);
        assert_eq!(usage.idle_streak, TICK);
        usage.add(Sample { cpu: TICK, ..Sample::default() }, TICK);
        assert_eq!((usage.idle, usage.idle_streak, usage.fair), (TICK, Duration::ZERO, 2 * TICK));
    }
}
