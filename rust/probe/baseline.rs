//! What a package's tests do with no mutant active.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::footprint::Footprint;
use crate::cache::digest;
use crate::config::Settings;
use crate::instrument::{Effects, FunctionFacts};
use crate::lab::{Budget, Cost, Ran};
use crate::process::Usage;
use crate::record::{Hit, Log, LoggedTest, Status};

/// Positions in [`Baseline::tests`].
pub type TestSet = BTreeSet<usize>;

/// A test that takes less is run without asking whether it is the best one to try.
const QUICK: Duration = Duration::from_millis(20);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Test {
    pub index: u32,
    pub name: String,
    pub skipped: bool,
    pub parallel: bool,
    pub duration: Duration,
    pub steps: u64,
    /// Sorted.
    pub hits: Vec<Hit>,
    pub footprint: Footprint,
}

impl Test {
    pub fn is_quick(&self) -> bool {
        self.duration < QUICK
    }

    pub fn name_digest(&self) -> u64 {
        digest::short(digest::of_bytes(&self.name))
    }
}

/// Who reached a slot, each with whether they infected it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reach {
    pub tests: Vec<(usize, bool)>,
    /// Code outside any test, which runs in every process.
    pub ambient: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// In the order of the suite.
    pub tests: Vec<Test>,
    pub skipped_subtests: BTreeSet<String>,
    pub ambient: Vec<Hit>,
    pub ambient_effects: Effects,
    /// Each test runs once, in the same order every time.
    pub ordered: bool,
    pub usage: Usage,
    /// What a process costs beyond its tests.
    pub startup: Duration,
    /// What observing costs for a process, and for each test.
    observation: (Duration, Duration),
    /// Some linked functions record nothing.
    opaque: bool,
    /// The variables whose state cannot be seen in full.
    unknowable: BTreeSet<u32>,
    steps: u64,
    positions: HashMap<u32, usize>,
    by_name: HashMap<u64, usize>,
    #[serde(skip)]
    reach: HashMap<u32, Reach>,
}

impl Baseline {
    /// For a program that is only known to pass.
    pub fn unobserved(usage: Usage) -> Self {
        Self { usage, startup: usage.wall, ambient_effects: Effects::ALL, ..Self::default() }
    }

    pub fn new(ran: &Ran, opaque: bool, functions: &HashMap<u32, FunctionFacts>) -> Self {
        let log = &ran.log;
        let serial: Duration = log.tests.iter().filter(|test| !test.parallel).map(|test| test.duration).sum();
        let parallel =
            log.tests.iter().filter(|test| test.parallel).map(|test| test.duration).max().unwrap_or_default();
        let (first_look, observing) = (
            log.fingerprinting.first().copied().unwrap_or_default(),
            log.fingerprinting.iter().sum::<Duration>(),
        );
        let mut baseline = Self {
            ordered: log.tests.is_sorted_by(|a, b| a.index < b.index),
            usage: ran.usage,
            startup: ran.usage.wall.saturating_sub(serial + parallel + observing),
            observation: (first_look, (observing - first_look) / log.tests.len().max(1) as u32),
            ambient_effects: if opaque { Effects::ALL } else { Effects::default() },
            opaque,
            steps: log.steps,
            ..Self::default()
        };
        baseline.absorb(log, functions);
        baseline
    }

    /// Adds another passing run of the suite.
    pub fn absorb(&mut self, log: &Log, functions: &HashMap<u32, FunctionFacts>) {
        self.skipped_subtests.extend(log.skipped_subtests.iter().cloned());
        self.unknowable.extend(&log.unknowable);
        self.ambient = merged(&self.ambient, &log.ambient);
        self.ambient_effects = self.ambient_effects.and(Effects::of(&log.ambient, functions));
        for logged in &log.tests {
            let footprint = self.footprint(logged, log, functions);
            if let Some(&position) = self.positions.get(&logged.index) {
                let test = &mut self.tests[position];
                test.hits = merged(&test.hits, &logged.hits);
                test.duration = test.duration.min(logged.duration);
                test.steps = test.steps.max(logged.steps);
                test.footprint.merge(footprint);
                continue;
            }
            let LoggedTest { index, parallel, duration, steps, .. } = *logged;
            let (name, hits, skipped) =
                (logged.name.clone(), logged.hits.clone(), logged.status == Status::Skipped);
            self.add(Test { index, name, skipped, parallel, duration, steps, hits, footprint });
        }
    }

    pub fn add(&mut self, test: Test) {
        self.positions.insert(test.index, self.tests.len());
        self.by_name.entry(test.name_digest()).or_insert(self.tests.len());
        self.tests.push(test);
    }

    pub fn footprint(
        &self,
        test: &LoggedTest,
        log: &Log,
        functions: &HashMap<u32, FunctionFacts>,
    ) -> Footprint {
        let mut footprint = Footprint::of(
            test,
            |variable| self.unknowable.contains(variable) || log.unknowable.contains(variable),
            functions,
        );
        if self.opaque {
            footprint.assume_the_worst();
        }
        footprint
    }

    /// Of the functions among `hits`, apart from those that every process runs.
    pub fn footprint_beyond_ambient(
        &self,
        hits: impl Iterator<Item = Hit>,
        log: &Log,
        functions: &HashMap<u32, FunctionFacts>,
    ) -> Footprint {
        let hits = hits.filter(|hit| self.ambient.binary_search(hit).is_err()).collect();
        self.footprint(&LoggedTest { hits, ..LoggedTest::default() }, log, functions)
    }

    /// Replaces what parallel tests were credited with together by what each did alone. A hit that
    /// none had alone stays with all that may have had it.
    pub fn separate(&mut self, alone: &[Log], functions: &HashMap<u32, FunctionFacts>) {
        let alone = || alone.iter().filter(|log| log.tests.len() == 1).map(|log| (&log.tests[0], log));
        let explained: BTreeSet<Hit> = alone().flat_map(|(test, _)| &test.hits).copied().collect();
        for (logged, log) in alone() {
            let Some(position) = self.position(logged.index) else { continue };
            let unexplained: Vec<Hit> =
                self.tests[position].hits.iter().filter(|hit| !explained.contains(hit)).copied().collect();
            let logged = LoggedTest { hits: merged(&logged.hits, &unexplained), ..logged.clone() };
            let footprint = self.footprint(&logged, log, functions);
            // Without its set-up it may have taken another way than it does in the suite.
            let needs_setup =
                self.tests.iter().any(|other| !other.parallel && footprint.depends_on(&other.footprint));
            let test = &mut self.tests[position];
            if needs_setup {
                test.hits = merged(&test.hits, &logged.hits);
            } else {
                (test.hits, test.duration, test.steps, test.footprint) =
                    (logged.hits, logged.duration, logged.steps, footprint);
            }
        }
    }

    /// Whether a test reached and infected in another run exactly what it does in the suite.
    pub fn is_alike_in(&self, log: &Log, test: usize) -> bool {
        let test = &self.tests[test];
        log.tests.iter().any(|logged| logged.index == test.index && logged.hits == test.hits)
    }

    /// Call once all runs are in.
    pub fn index_reach(&mut self) {
        for hit in &self.ambient {
            let ambient = &mut self.reach.entry(hit.slot()).or_default().ambient;
            *ambient = Some(hit.is_infected()).max(*ambient);
        }
        for (position, test) in self.tests.iter().enumerate() {
            for hit in &test.hits {
                let tests = &mut self.reach.entry(hit.slot()).or_default().tests;
                // Infected hits sort after the others.
                tests.pop_if(|last| last.0 == position);
                tests.push((position, hit.is_infected()));
            }
        }
    }

    pub fn reach(&self, slot: u32) -> Option<&Reach> {
        self.reach.get(&slot)
    }

    pub fn all_reach(&self) -> impl Iterator<Item = (&u32, &Reach)> {
        self.reach.iter()
    }

    pub fn position(&self, index: u32) -> Option<usize> {
        self.positions.get(&index).copied()
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        self.with_name_digest(digest::short(digest::of_bytes(name)))
    }

    pub fn with_name_digest(&self, name: u64) -> Option<usize> {
        self.by_name.get(&name).copied()
    }

    pub fn everything(&self) -> TestSet {
        (0..self.tests.len()).collect()
    }

    pub fn duration(&self, set: &TestSet) -> Duration {
        set.iter().map(|&test| self.tests[test].duration).sum()
    }

    pub fn observing(&self, tests: usize) -> Duration {
        self.observation.0 + self.observation.1 * tests as u32
    }

    /// What a process that runs these tests may do.
    pub fn effects(&self, set: &TestSet) -> Effects {
        set.iter().fold(self.ambient_effects, |all, &test| all.and(self.tests[test].footprint.effects))
    }

    /// As [`Self::effects`]. Tests that only read the world are still at the mercy of any in the suite that
    /// can leave something there, in another process or under another mutant.
    pub fn effects_in_a_shared_world(&self, set: &TestSet) -> Effects {
        let effects = self.effects(set);
        if !effects.reads_world() {
            return effects;
        }
        let others = self.tests.iter().map(|test| test.footprint.effects);
        others.filter(|other| other.is_external()).fold(effects, Effects::and)
    }

    /// Those in `set` that use a fixed port. If a test that leaves its server running is not among them, any
    /// other may start that server in its place.
    pub fn on_fixed_ports(&self, set: &TestSet) -> TestSet {
        let footprint = |test: usize| &self.tests[test].footprint;
        let leaves_a_server =
            |test| footprint(test).effects.uses_a_fixed_port() && footprint(test).left_goroutines > 0;
        let lacks_a_server = (0..self.tests.len()).any(|test| leaves_a_server(test) && !set.contains(&test));
        let may_listen =
            |effects: Effects| effects.uses_a_fixed_port() || lacks_a_server && effects.is_external();
        set.iter().copied().filter(|&test| may_listen(footprint(test).effects)).collect()
    }

    /// Whether `TestMain` or an initialiser may hold a fixed port, and so for as long as its process lives.
    pub fn may_serve_from_its_start(&self) -> bool {
        let ambient = self.ambient_effects;
        let has_clients = || self.tests.iter().any(|test| test.footprint.effects.uses_a_fixed_port());
        ambient.spawns() && (ambient.uses_a_fixed_port() || ambient.is_external() && has_clients())
    }

    /// As the test binary numbers them, ascending.
    pub fn indexes(&self, set: &TestSet) -> Vec<u32> {
        let mut indexes: Vec<u32> = set.iter().map(|&test| self.tests[test].index).collect();
        indexes.sort_unstable();
        indexes
    }

    /// How long the tests take that reach a slot.
    pub fn duration_reaching(&self, slot: u32) -> Duration {
        let reaching = self.reach(slot).into_iter().flat_map(|reach| &reach.tests);
        reaching.map(|&(test, _)| self.tests[test].duration).sum()
    }

    pub fn budget(&self, settings: &Settings) -> Budget {
        // Only the whole process's times are known, so a test may have had all of its idle time, and
        // all the CPU time that it spent on further cores.
        let beyond_one_core = self.usage.cpu.saturating_sub(self.usage.wall.saturating_sub(self.usage.idle));
        let cpus = std::thread::available_parallelism().map_or(1, |cpus| cpus.get() as u32);
        let cost = |duration: Duration, steps| Cost {
            cpu: self.usage.cpu.min(duration * cpus).min(duration + beyond_one_core),
            idle: self.usage.idle.min(duration),
            steps,
        };
        let (parallel, serial): (Vec<&Test>, Vec<&Test>) = self.tests.iter().partition(|test| test.parallel);
        let common = cost(
            self.startup + parallel.iter().map(|test| test.duration).sum::<Duration>(),
            self.steps.saturating_sub(serial.iter().map(|test| test.steps).sum()),
        );
        // Repeats of one test look like one long test.
        let duration = |test: &Test| if self.ordered { test.duration } else { self.usage.wall };
        let by_test = serial.into_iter().map(|test| (test.index, cost(duration(test), test.steps))).collect();
        Budget::new(settings, &self.usage, common, by_test)
    }
}

fn merged(a: &[Hit], b: &[Hit]) -> Vec<Hit> {
    let mut hits = [a, b].concat();
    hits.sort();
    hits.dedup();
    hits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_outside_the_tests_takes_a_goroutine_and_a_port_that_it_or_a_test_names() {
        let may_serve = |(ambient, test)| {
            let mut baseline = Baseline { ambient_effects: Effects(ambient), ..Baseline::default() };
            baseline.add(Test {
                footprint: Footprint { effects: Effects(test), ..Footprint::default() },
                ..Test::default()
            });
            baseline.may_serve_from_its_start()
        };
        assert_eq!([(256 | 16 | 8, 0), (16 | 8, 256 | 8)].map(may_serve), [true; 2]);
        assert_eq!([(256 | 8, 256 | 8), (16 | 8, 8), (16, 256 | 8)].map(may_serve), [false; 3]);
    }

    #[test]
    fn without_the_test_that_leaves_a_server_any_client_may_start_it() {
        let taking_turns = |left_goroutines, set: &[usize]| {
            let mut baseline = Baseline::default();
            for (effects, left_goroutines) in [(256 | 8, left_goroutines), (8, 1), (256, 1)] {
                let footprint =
                    Footprint { effects: Effects(effects), left_goroutines, ..Footprint::default() };
                baseline.add(Test { footprint, ..Test::default() });
            }
            Vec::from_iter(baseline.on_fixed_ports(&set.iter().copied().collect()))
        };
        assert_eq!([taking_turns(1, &[0, 1, 2]), taking_turns(1, &[1, 2])], [[0], [1]]);
        assert!(taking_turns(0, &[1, 2]).is_empty());
    }
}
