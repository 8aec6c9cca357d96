//! What the tests of one binary do with no mutant active. It is plain data, and does not change once
//! the tests have been probed. What is learnt about them later is their [`Health`].

mod health;
#[cfg(test)]
pub mod sample;
mod tree;

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::Settings;
use crate::instrument::{Effects, FunctionEffects};
use crate::process::Usage;
use crate::record::{Hit, Log, LoggedTest, Status, TestKind};
use crate::runner::{Budget, Cost, RunResult};
pub use health::{Health, Trouble};
pub use tree::{Test, TestId, TestSet, TestTree};

/// Who reached a slot, each with whether they infected it.
#[derive(Debug, Default)]
pub struct Reach {
    pub tests: Vec<(TestId, bool)>,
    /// Code outside any test, such as an initialiser.
    pub outside: Option<bool>,
}

impl Reach {
    pub fn infecting(&self) -> impl Iterator<Item = TestId> {
        self.tests.iter().filter_map(|&(test, is_infected)| is_infected.then_some(test))
    }

    pub fn is_infected(&self) -> bool {
        self.outside == Some(true) || self.infecting().next().is_some()
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    pub tests: TestTree,
    /// The hits outside any test, and what their functions may do.
    pub outside: BTreeSet<Hit>,
    pub outside_effects: Effects,
    /// The slots that ran between or after the tests. A goroutine that is left running may enter them in any test.
    pub in_background: BTreeSet<u32>,
    /// The hits of a `TestMain` that runs tests of its own, in a binary that has no other.
    pub in_lone_test_main: BTreeSet<Hit>,
    /// False for tests that have yet to run with no mutant, as with the flags of a call of the API.
    pub has_passed: bool,
    /// Each test runs once, in the same order every time.
    pub is_ordered: bool,
    pub usage: Usage,
    /// How long the tests take together, and what a process costs beyond that.
    pub in_tests: Duration,
    pub startup: Duration,
    /// The part of that which comes before the first test or after the last, and so is paid for any choice of tests.
    pub launch: Duration,
    steps: u64,
    steps_at_startup: u64,
    /// Fingerprints see all that the package-level variables hold as the first test begins.
    sees_every_variable: bool,
    /// What the fingerprints after one test take.
    pub on_a_fingerprint: Duration,
    /// All that its processes leave behind goes with them, so none can disturb another but by taking the CPU.
    #[serde(skip)]
    pub is_contained: bool,
    #[serde(skip)]
    pub functions: Rc<FunctionEffects>,
    #[serde(skip)]
    reach: HashMap<u32, Reach>,
}

impl Baseline {
    /// For a program that is only known to pass.
    pub fn unobserved(usage: Usage) -> Self {
        Self {
            usage,
            startup: usage.wall,
            outside_effects: Effects::UNKNOWN,
            has_passed: true,
            ..Self::default()
        }
    }

    /// `unrecorded` is what the linked code that records nothing may do.
    pub fn unprobed(functions: Rc<FunctionEffects>, unrecorded: Effects) -> Self {
        Self { functions, outside_effects: unrecorded, ..Self::default() }
    }

    /// Adds a passing run in which every guard was watched.
    pub fn absorb(&mut self, result: &RunResult) {
        let (log, is_first) = (&result.log, !self.has_passed);
        self.tests.absorb(log, &self.functions);
        self.outside.extend(&log.outside);
        self.outside_effects |= Effects::of(log.outside.iter().copied(), &self.functions);
        self.in_background.extend(log.after_first_test.iter().map(|hit| hit.slot()));
        self.in_lone_test_main.extend(&log.in_lone_test_main);
        let mut usage = result.usage;
        let on_fingerprints = log.on_fingerprints.unwrap_or_default().min(usage.wall);
        // A goroutine that a test has left running works on while fingerprints are taken.
        let cpu_meanwhile =
            usage.cpu.mul_f64(on_fingerprints.div_duration_f64(usage.wall.max(Duration::from_nanos(1))));
        usage.cpu = usage.cpu.saturating_sub(cpu_meanwhile.max(on_fingerprints));
        for time in [&mut usage.wall, &mut usage.fair] {
            *time = time.saturating_sub(on_fingerprints);
        }
        let startup = usage.wall.saturating_sub(log.in_tests);
        if is_first {
            let runs = log.tests.iter().filter(|test| test.parent.is_none()).count();
            self.is_ordered =
                runs == self.tests.top_level().count() && !result.output.contains("-test.shuffle ");
            (self.usage, self.steps, self.has_passed) = (usage, log.steps, true);
            (self.in_tests, self.startup) = (log.in_tests, startup);
            self.sees_every_variable = log.variables_at_start.is_some();
            self.steps_at_startup = log.steps_at_startup;
            self.on_a_fingerprint = log.on_fingerprints.unwrap_or_default() / runs.max(1) as u32;
        }
        let launch = startup.min(usage.wall.saturating_sub(log.span));
        self.launch = if is_first { launch } else { self.launch.min(launch) };
        (self.in_tests, self.startup) = (self.in_tests.min(log.in_tests), self.startup.min(startup));
    }

    /// How long a process takes that runs all the tests.
    pub fn whole_run(&self) -> Duration {
        self.startup + self.in_tests
    }

    /// Call once all runs are in.
    pub fn index_reach(&mut self) {
        for hit in &self.outside {
            let outside = &mut self.reach.entry(hit.slot()).or_default().outside;
            *outside = Some(hit.is_infected()).max(*outside);
        }
        for (id, test) in self.tests.iter() {
            for hit in &test.hits {
                let tests = &mut self.reach.entry(hit.slot()).or_default().tests;
                // Infected hits sort after the others.
                tests.pop_if(|last| last.0 == id);
                tests.push((id, hit.is_infected()));
            }
        }
    }

    /// For a mutant that changes only data which nothing reads.
    pub fn discount_infection_outside(&mut self, slot: u32) {
        self.reach.entry(slot).and_modify(|reach| reach.outside = reach.outside.map(|_| false));
    }

    pub fn reach(&self, slot: u32) -> Option<&Reach> {
        self.reach.get(&slot)
    }

    /// Whether a mutant changes a value outside the tests, as in an initialiser.
    pub fn infects_outside(&self, slot: u32) -> bool {
        self.reach(slot).is_some_and(|reach| reach.outside == Some(true))
    }

    /// Whether fingerprints see all that the initialisers leave for the tests.
    pub fn has_a_visible_start(&self) -> bool {
        self.sees_every_variable && (self.outside_effects - Effects::VARIES).is_empty()
    }

    /// Whether a process that runs only these tests saves so much that it is worth one for each survivor.
    pub fn is_small_part(&self, chosen: &TestSet) -> bool {
        self.startup + self.tests.duration_of(chosen) < self.whole_run() / 4
    }

    pub fn all_reach(&self) -> impl Iterator<Item = (u32, &Reach)> {
        self.reach.iter().map(|(&slot, reach)| (slot, reach))
    }

    /// What a run entered that no test does with no mutant.
    pub fn unusual_hits(&self, log: &Log) -> impl Iterator<Item = Hit> {
        log.all_hits().filter(|hit| self.reach(hit.slot()).is_none())
    }

    /// Whether a test skipped itself that usually runs.
    pub fn skips_more_in(&self, log: &Log) -> bool {
        let skipped = log.tests.iter().filter(|test| test.status == Status::Skipped);
        skipped.filter_map(|test| self.tests.named(&test.name)).any(|test| !self.tests[test].skipped)
    }

    /// The tests in which a mutant took effect during some run.
    pub fn infected_in(&self, log: &Log, slot: u32) -> TestSet {
        let infected = log.tests.iter().filter(|test| test.hits.binary_search(&Hit::new(slot, true)).is_ok());
        let known = |test: &LoggedTest| {
            let mut lineage = std::iter::successors(Some(test), |test| Some(&log.tests[test.parent?]));
            lineage.find_map(|test| self.tests.named(&test.name))
        };
        infected.filter_map(known).collect()
    }

    /// The innermost test that the baseline knows in which a run failed.
    pub fn failed_in(&self, result: &RunResult) -> Option<TestId> {
        [result.innermost_failure()?, result.failing_test()?]
            .into_iter()
            .find_map(|name| self.tests.named(name))
    }

    /// What a process may do that runs these tests, or all for `None`.
    pub fn effects(&self, chosen: Option<&TestSet>) -> Effects {
        let tops: Vec<TestId> = match chosen {
            Some(chosen) => chosen.iter().map(|&test| self.tests.top_of(test)).collect(),
            None => self.tests.top_level().map(|(test, _)| test).collect(),
        };
        tops.into_iter().map(|test| self.tests[test].effects).chain([self.outside_effects]).collect()
    }

    /// Whether a process that runs these tests can leave anything for another. It must then get to clean up after a failure.
    pub fn may_leave_something(&self, chosen: Option<&TestSet>) -> bool {
        !self.is_contained && self.effects(chosen).is_external()
    }

    pub fn has_specs(&self) -> bool {
        self.tests.iter().any(|(_, test)| test.kind == TestKind::Spec)
    }

    pub fn budget(&self, settings: &Settings) -> Budget {
        // Only the whole process's times are known, so a test may have had all of its idle time, and
        // all the CPU time that it spent on further cores.
        let beyond_one_core = self.usage.cpu.saturating_sub(self.usage.wall.saturating_sub(self.usage.idle));
        let cpus = std::thread::available_parallelism().map_or(1, |cpus| cpus.get() as u32);
        let cost = |duration: Duration, steps| {
            let cpu = self.usage.cpu.min(duration * cpus).min(duration + beyond_one_core);
            Cost { cpu, own_cpu: cpu, idle: self.usage.idle.min(duration), steps }
        };
        let outer = self
            .tests
            .iter()
            .filter(|&(id, test)| test.kind != TestKind::Subtest && !self.tests.runs_specs(id));
        let apart: Vec<&Test> = outer.map(|(_, test)| test).filter(|test| !test.is_parallel).collect();
        // Parallel tests run at the same time as each other, so they share a budget, with all set-up and tear-down.
        let all: Duration = self.tests.top_level().map(|(_, test)| test.duration).sum();
        let common = cost(
            self.startup + all.saturating_sub(apart.iter().map(|test| test.duration).sum()),
            self.steps.saturating_sub(apart.iter().map(|test| test.steps).sum()),
        );
        let extra = cost(self.startup, self.steps_at_startup).moved_into_a_test();
        let by_test = apart
            .into_iter()
            .map(|test| (test.name_hash(), cost(test.duration, test.steps) + extra))
            .collect();
        Budget::new(settings, &self.usage, common, by_test)
    }
}
