//! When a mutant has run for too long. No budget is in plain wall time, so load cannot exhaust one.

use std::collections::HashMap;
use std::ops::Add;
use std::time::Duration;

use bytesize::ByteSize;

use crate::config::Settings;
use crate::process::{SHORTEST_INTERVAL, SleepsPast, Usage};
use crate::record::{NameHash, Progress};

const STEP_FACTOR: u64 = 1000;
/// A test that runs few loops still gets a million steps.
const LEAST_STEPS: u64 = 1000;
/// A test whose loops turn no more often than usual is only slower, and most likely ends. One whose
/// loops turn this many times as often gets far less time.
const SPIN_FACTOR: u64 = 10;
/// A test whose loops spin is stopped once it has taken this many times its usual CPU time, if not before.
const TINY_FACTOR: u32 = 1000;
/// A library's loops are not counted, so a mutant that runs more often than this is taken to be in one.
const USUAL_FIRINGS: u64 = 1_000_000;
/// No use of the CPU is too much until a test has taken this many times as long as usual.
const OVERDUE_FACTOR: f32 = 1.5;
const IDLE_FACTOR: u32 = 5;
const LEAST_IDLE: Duration = Duration::from_secs(10);
const MEMORY_FACTOR: u64 = 4;
const LEAST_MEMORY: u64 = 1 << 30;
/// Go's own limit is 1 GB, which endless recursion takes seconds to fill.
const LEAST_STACK: u64 = 64 << 20;
/// What `go test` allows a package by default.
const UNMUTATED_TIME: Duration = Duration::from_secs(600);

/// The CPU time that a test may use.
#[derive(Clone, Copy)]
struct CpuLimits {
    /// Times its usual time.
    factor: u32,
    least: Duration,
    least_when_spinning: Duration,
    /// A test that usually takes next to no time is that much sooner known to spin.
    least_when_spinning_if_tiny: Duration,
    /// Stands in for the others once its loops are past their budget.
    past_its_steps: Duration,
}

const FOR_A_VERDICT: CpuLimits = CpuLimits {
    factor: 20,
    least: Duration::from_secs(10),
    least_when_spinning: Duration::from_secs(1),
    least_when_spinning_if_tiny: Duration::from_millis(250),
    past_its_steps: Duration::from_millis(250),
};

pub const TENTATIVE_CPU_FACTOR: u32 = 4;
/// For a run that another will follow if it is stopped. That one has the full budget.
const TENTATIVE: CpuLimits = CpuLimits {
    factor: TENTATIVE_CPU_FACTOR,
    least: Duration::from_millis(300),
    least_when_spinning: Duration::from_millis(50),
    least_when_spinning_if_tiny: Duration::from_millis(50),
    past_its_steps: Duration::ZERO,
};

/// What a stretch of the tests takes with no mutant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub cpu: Duration,
    /// Leaves out what is allowed for the start-up.
    pub own_cpu: Duration,
    pub idle: Duration,
    pub steps: u64,
}

impl Cost {
    /// What each test is allowed on top of its own cost, given that of the start-up. A mutant may move the work
    /// of an initialiser into a test, which does not multiply it.
    pub fn moved_into_a_test(self) -> Self {
        Self { steps: self.steps * SPIN_FACTOR / STEP_FACTOR, own_cpu: Duration::ZERO, ..self }
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cpu: self.cpu + other.cpu,
            own_cpu: self.own_cpu + other.own_cpu,
            idle: self.idle + other.idle,
            steps: self.steps + other.steps,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overrun {
    Steps,
    Cpu(Duration),
    Idle(Duration),
    /// Nothing could have woken it within its budget.
    Stuck,
    Timeout(Duration),
    Memory(u64),
    Disk(u64),
}

impl Overrun {
    pub fn describe(self) -> String {
        match self {
            Self::Steps => format!("its loops ran over {STEP_FACTOR} times as long"),
            Self::Cpu(limit) => format!("it used over {limit:.1?} of CPU time"),
            Self::Idle(limit) => format!("it was blocked for over {limit:.1?}"),
            Self::Stuck => "it blocked, and nothing could wake it".to_owned(),
            Self::Timeout(limit) => format!("it ran for over {limit:.1?}"),
            Self::Memory(limit) => format!("it used over {} of memory", ByteSize(limit)),
            Self::Disk(limit) => format!("it wrote over {} to files", ByteSize(limit)),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Budget {
    /// Each top-level test and spec gets a budget of its own, so a slow one does not shelter a quick one.
    by_test: HashMap<NameHash, Cost>,
    /// What is spent outside those: start-up, tear-down and parallel tests.
    common: Cost,
    /// For a process that does not tell which test it is in.
    whole: Cost,
    /// Stands in for the step, CPU and idle budgets.
    timeout: Option<Duration>,
    /// Raises the factors for CPU and idle time.
    least_factor: u32,
    memory: u64,
    pub max_stack_mib: u32,
    /// The most that the tests write with no mutant, if they are to be limited by that.
    pub(super) usual_disk: Option<u64>,
}

impl Budget {
    /// For tests whose cost is not known yet.
    pub fn unmeasured(has_own_timeout: bool) -> Self {
        let timeout = if has_own_timeout { Duration::MAX } else { UNMUTATED_TIME };
        Self { timeout: Some(timeout), memory: u64::MAX, ..Self::default() }
    }

    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    pub fn new(
        settings: &Settings,
        baseline: &Usage,
        common: Cost,
        by_test: HashMap<NameHash, Cost>,
    ) -> Self {
        let scaled = MEMORY_FACTOR * baseline.peak_memory;
        let stack = Some(scaled.max(LEAST_STACK))
            .filter(|&stack| stack < LEAST_MEMORY / 2 && settings.memory.is_none());
        Self {
            by_test,
            common,
            whole: Cost { cpu: baseline.cpu, own_cpu: baseline.cpu, idle: baseline.idle, steps: 0 },
            timeout: settings.timeout.map(|timeout| timeout.0),
            least_factor: settings.least_time_factor,
            memory: settings.memory.map_or(scaled.max(LEAST_MEMORY), |memory| memory.0),
            max_stack_mib: (stack.unwrap_or(0) >> 20) as u32,
            usual_disk: Some(baseline.peak_disk),
        }
    }
}

/// Holds one process to a budget.
pub struct Watchdog<'a> {
    budget: &'a Budget,
    limits: CpuLimits,
    /// How many tests had begun at the last review.
    begun: u32,
    /// What had been spent when the last of those was first seen.
    before: Cost,
    firings_before: u64,
    /// Its loops went past their budget, and only too little CPU time kept it from being stopped.
    is_spinning: bool,
    /// The wall time at which the test that is running was first seen.
    since: Duration,
    /// That test is about to take longer than usual, so its steps matter from now on.
    pub wants_steps: bool,
}

impl<'a> Watchdog<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        let (begun, before, firings_before, is_spinning, since, wants_steps) = Default::default();
        Self { budget, limits: FOR_A_VERDICT, begun, before, firings_before, is_spinning, since, wants_steps }
    }

    pub fn tentative(self, is_tentative: bool) -> Self {
        Self { limits: if is_tentative { TENTATIVE } else { FOR_A_VERDICT }, ..self }
    }

    /// Whether a deadline of the test's own may have come first only because the machine was busy.
    pub fn was_held_back(&self, usage: &Usage) -> bool {
        self.is_spinning && usage.wall > usage.fair + FOR_A_VERDICT.past_its_steps
    }

    pub fn review(
        &mut self,
        usage: &Usage,
        progress: Option<Progress>,
        sleeps_past: SleepsPast,
    ) -> Option<Overrun> {
        let (budget, limits) = (self.budget, self.limits);
        let Progress { test, begun, steps, firings } = progress.unwrap_or_default();
        if begun != self.begun {
            (self.begun, self.before) =
                (begun, Cost { cpu: usage.cpu, idle: usage.idle, steps, ..Cost::default() });
            (self.since, self.firings_before) = (usage.wall, firings);
        }
        let expected = match progress {
            Some(_) => budget.by_test.get(&test).copied().unwrap_or(budget.common),
            None => budget.whole,
        };
        self.wants_steps = usage.wall - self.since + SHORTEST_INTERVAL > expected.cpu + expected.idle;
        let (cpu, idle) = (usage.cpu - self.before.cpu, usage.idle - self.before.idle);
        let steps = steps.saturating_sub(self.before.steps);
        let turns = steps.max(firings.saturating_sub(self.firings_before).saturating_sub(USUAL_FIRINGS));
        let least_cpu = if turns <= SPIN_FACTOR.saturating_mul(expected.steps) {
            limits.least
        } else if turns <= LEAST_STEPS {
            limits.least_when_spinning
        } else {
            (expected.own_cpu * TINY_FACTOR)
                .clamp(limits.least_when_spinning_if_tiny, limits.least_when_spinning)
        };
        let cpu_limit = (expected.cpu * limits.factor.max(budget.least_factor)).max(least_cpu);
        let idle_limit = (expected.idle * IDLE_FACTOR.max(budget.least_factor)).max(LEAST_IDLE);
        let step_limit = STEP_FACTOR.saturating_mul(expected.steps.max(LEAST_STEPS));
        // A loop that polls without its pause turns far more often, and still ends when it did before.
        let is_overdue = cpu + idle > (expected.cpu + expected.idle).mul_f32(OVERDUE_FACTOR);
        self.is_spinning |= steps > step_limit && budget.timeout.is_none();
        // A listener may be waiting for another process to call, as it would have in the baseline.
        let has_waited = usage.idle_streak > Duration::from_millis(50) + expected.idle * IDLE_FACTOR;
        let is_stuck_for = |limit| has_waited && sleeps_past(limit);
        match budget.timeout {
            _ if usage.memory > budget.memory => Some(Overrun::Memory(budget.memory)),
            Some(limit) if usage.fair > limit => Some(Overrun::Timeout(limit)),
            Some(limit) => (budget.memory != u64::MAX && is_stuck_for(limit)).then_some(Overrun::Stuck),
            None if is_overdue && steps > step_limit && cpu > limits.past_its_steps => Some(Overrun::Steps),
            None if is_overdue && cpu > cpu_limit => Some(Overrun::Cpu(cpu_limit)),
            None if idle > idle_limit => Some(Overrun::Idle(idle_limit)),
            None => is_stuck_for(idle_limit).then_some(Overrun::Stuck),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn name(test: u32) -> NameHash {
        NameHash::of(&test.to_string())
    }

    fn in_test(test: u32, steps: u64) -> Option<Progress> {
        Some(Progress { test: name(test), begun: test + 1, steps, firings: 0 })
    }

    #[test]
    fn a_loop_that_spins_in_place_of_sleeping_may_take_as_long_as_before() {
        let spinning = |seconds| review(Usage { cpu: seconds * SECOND, ..Usage::default() }, 1, u64::MAX);
        assert_eq!([5, 7].map(spinning), [None, Some(Overrun::Steps)]);
    }

    fn review(usage: Usage, test: u32, steps: u64) -> Option<Overrun> {
        let by_test = [
            (name(0), Cost { steps: 10_000, own_cpu: SECOND / 1000, ..Cost::default() }),
            (name(1), Cost { cpu: SECOND, idle: 3 * SECOND, ..Cost::default() }),
        ];
        let budget = Budget { by_test: by_test.into(), memory: 1 << 30, ..Budget::default() };
        let mut watchdog = Watchdog::new(&budget);
        watchdog.review(&Usage::default(), in_test(test, 0), &|_| false);
        watchdog.review(&usage, in_test(test, steps), &|_| false)
    }

    #[test]
    fn a_loop_is_endless_only_past_both_its_steps_and_a_quarter_second() {
        let busy = |milliseconds| Usage { cpu: Duration::from_millis(milliseconds), ..Usage::default() };
        assert_eq!(review(busy(260), 0, 10_000_001), Some(Overrun::Steps));
        assert_eq!(review(busy(250), 0, 10_000_001), None);
        assert_eq!(review(busy(260), 0, 10_000_000), None);
    }

    #[test]
    fn a_tentative_run_is_stopped_long_before_its_budget_is_spent() {
        let budget = Budget { memory: u64::MAX, ..Budget::default() };
        let review = |is_tentative, steps| {
            let usage = Usage { cpu: SECOND / 10, ..Usage::default() };
            let progress = Some(Progress { steps, ..Progress::default() });
            Watchdog::new(&budget).tentative(is_tentative).review(&usage, progress, &|_| false)
        };
        assert_eq!([1, 1 << 30].map(|steps| review(false, steps)), [None, None]);
        assert_eq!([0, 1 << 30].map(|steps| review(true, steps)), [None, Some(Overrun::Steps)]);
        assert_eq!(review(true, 1), Some(Overrun::Cpu(SECOND / 20)));
    }

    #[test]
    fn a_slow_test_does_not_shelter_a_quick_one() {
        let usage = Usage { cpu: 11 * SECOND, idle: 12 * SECOND, ..Usage::default() };
        assert_eq!(review(usage, 0, 0), Some(Overrun::Cpu(10 * SECOND)));
        assert_eq!(review(usage, 1, 0), None);
    }

    #[test]
    fn a_test_that_is_only_slower_gets_longer_than_one_that_spins() {
        let usage = Usage { cpu: 2 * SECOND, ..Usage::default() };
        assert_eq!(review(usage, 0, 100_000), None);
        assert_eq!(review(usage, 0, 100_001), Some(Overrun::Cpu(SECOND)));
    }

    #[test]
    fn a_tiny_test_that_turns_a_thousand_loops_gets_a_thousand_times_its_time() {
        let limit = |microseconds, steps| {
            let common = Cost { own_cpu: Duration::from_micros(microseconds), ..Cost::default() };
            let (budget, usage) =
                (Budget { common, ..Budget::default() }, Usage { cpu: 2 * SECOND, ..Usage::default() });
            Watchdog::new(&budget).review(&usage, Some(Progress { steps, ..Progress::default() }), &|_| false)
        };
        let limits = [limit(10, 1001), limit(500, 1001), limit(5000, 1001), limit(10, 1000)];
        assert_eq!(limits, [SECOND / 4, SECOND / 2, SECOND, SECOND].map(|limit| Some(Overrun::Cpu(limit))));
    }

    #[test]
    fn a_mutant_that_a_library_calls_without_end_spins_too() {
        let (budget, usage) = (Budget::default(), Usage { cpu: 2 * SECOND, ..Usage::default() });
        let review = |firings| {
            Watchdog::new(&budget)
                .review(&usage, Some(Progress { firings, ..Progress::default() }), &|_| false)
        };
        assert_eq!([USUAL_FIRINGS, USUAL_FIRINGS + 1].map(review), [None, Some(Overrun::Cpu(SECOND))]);
    }

    #[test]
    fn a_spinner_is_held_back_only_if_it_waited_for_a_cpu() {
        let budget = Budget { memory: u64::MAX, ..Budget::default() };
        let held_back = |steps, fair| {
            let (mut watchdog, usage) =
                (Watchdog::new(&budget), Usage { wall: SECOND, fair, ..Usage::default() });
            watchdog.review(&usage, Some(Progress { steps, ..Progress::default() }), &|_| false);
            watchdog.was_held_back(&usage)
        };
        assert!(held_back(1 << 30, SECOND / 10) && !held_back(1 << 30, SECOND) && !held_back(1, SECOND / 10));
    }

    #[test]
    fn each_test_is_charged_only_from_its_own_start() {
        let budget = Budget::default();
        let mut watchdog = Watchdog::new(&budget);
        let mut after = |test, seconds| {
            let usage = Usage { cpu: seconds * SECOND, idle: seconds * SECOND, ..Usage::default() };
            watchdog.review(&usage, in_test(test, 0), &|_| false)
        };
        assert_eq!([after(0, 20), after(0, 30), after(0, 31)], [None, None, Some(Overrun::Cpu(10 * SECOND))]);
    }

    #[test]
    fn a_timeout_stands_in_for_all_but_memory() {
        let review = |budget: &Budget, fair, memory| {
            let usage = Usage {
                fair,
                cpu: 900 * SECOND,
                idle: SECOND,
                idle_streak: SECOND,
                memory,
                ..Usage::default()
            };
            Watchdog::new(budget).review(&usage, None, &|_| memory == 1)
        };
        let unmeasured = Budget::unmeasured(false);
        assert_eq!(review(&unmeasured, UNMUTATED_TIME, 1), None);
        assert_eq!(review(&unmeasured, UNMUTATED_TIME + SECOND, 0), Some(Overrun::Timeout(UNMUTATED_TIME)));
        assert_eq!(review(&Budget::unmeasured(true), UNMUTATED_TIME + SECOND, 0), None);
        let limited = Budget { memory: 5, ..unmeasured }.with_timeout(SECOND);
        assert_eq!(review(&limited, 2 * SECOND, 5), Some(Overrun::Timeout(SECOND)));
        assert_eq!(review(&limited, SECOND, 6), Some(Overrun::Memory(5)));
        assert_eq!([review(&limited, SECOND, 1), review(&limited, SECOND, 2)], [Some(Overrun::Stuck), None]);
    }

    #[test]
    fn the_least_limits_are_those_of_the_manual() {
        assert_eq!(Overrun::Memory(LEAST_MEMORY).describe(), "it used over 1.0 GiB of memory");
        assert_eq!(ByteSize(LEAST_STACK), ByteSize::mib(64));
    }

    #[test]
    fn a_process_is_stuck_only_after_five_times_its_usual_wait() {
        let budget = Budget { whole: Cost { idle: SECOND, ..Cost::default() }, ..Budget::default() };
        let after = |idle| {
            Watchdog::new(&budget).review(
                &Usage { idle, idle_streak: idle, ..Usage::default() },
                None,
                &|_| true,
            )
        };
        assert_eq!([5050, 5051].map(Duration::from_millis).map(after), [None, Some(Overrun::Stuck)]);
    }

    #[test]
    fn wall_time_alone_exceeds_nothing() {
        assert_eq!(review(Usage { wall: 1000 * SECOND, ..Usage::default() }, 0, 0), None);
    }

    #[test]
    fn a_sleeper_ends_early_only_if_its_timer_is_past_the_budget() {
        let (budget, usage) =
            (Budget::default(), Usage { idle: SECOND, idle_streak: SECOND, ..Usage::default() });
        let asleep = |seconds| Watchdog::new(&budget).review(&usage, None, &|limit| seconds * SECOND > limit);
        assert_eq!(asleep(11), Some(Overrun::Stuck));
        assert_eq!(asleep(9), None);
    }
}
