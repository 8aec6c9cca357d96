//! The tests of one binary, with their subtests and specs.

use std::collections::{BTreeSet, HashMap};
use std::ops::Index;
use std::time::Duration;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use crate::instrument::{Effects, FunctionEffects};
use crate::record::{Hit, Log, NameHash, Status, TestKind};

/// A position in a [`TestTree`]. Tests are numbered as they began, so a parent comes before its subtests.
pub type TestId = usize;

/// Some tests, each with all its subtests.
pub type TestSet = BTreeSet<TestId>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub kind: TestKind,
    pub parent: Option<TestId>,
    pub subtests: Vec<TestId>,
    /// The slot of its function.
    pub function: Option<u32>,
    /// Where a spec is declared, as `file:line`.
    pub location: Option<String>,
    pub skipped: bool,
    pub is_parallel: bool,
    /// A bit for each piece of shared state that it changes.
    pub state_changed: u64,
    /// These three leave out its subtests. The hits are sorted.
    pub own_duration: Duration,
    own_steps: u64,
    pub hits: Vec<Hit>,
    /// Two runs with no mutant entered different functions, in it or in a subtest.
    pub varies: bool,
    /// These three take in its subtests.
    pub duration: Duration,
    pub steps: u64,
    pub effects: Effects,
}

impl Test {
    /// Such a test is run without asking whether it is the best one to try.
    pub fn is_quick(&self) -> bool {
        self.duration < Duration::from_millis(20)
    }

    /// It leaves a variable, the environment or a directory other than it found it.
    pub fn changes_state(&self) -> bool {
        self.state_changed != 0
    }

    /// No fingerprints could be taken, as under `-race`.
    pub fn may_change_anything(&self) -> bool {
        self.state_changed == u64::MAX
    }

    pub fn name_hash(&self) -> NameHash {
        NameHash::of(&self.name)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TestTree {
    tests: Vec<Test>,
    by_name: HashMap<NameHash, TestId>,
}

impl Index<TestId> for TestTree {
    type Output = Test;

    fn index(&self, test: TestId) -> &Test {
        &self.tests[test]
    }
}

impl TestTree {
    /// Adds a passing run. A test has the hits of all runs, and the time of its quickest.
    pub fn absorb(&mut self, log: &Log, functions: &FunctionEffects) {
        let known = self.tests.len();
        let mut in_this_run: HashMap<TestId, (Duration, u64, Vec<Hit>)> = HashMap::new();
        for logged in &log.tests {
            let parent = logged.parent.and_then(|parent| self.named(&log.tests[parent].name));
            let id = self.named(&logged.name).unwrap_or_else(|| {
                let (name, kind, skipped) =
                    (logged.name.clone(), logged.kind, logged.status == Status::Skipped);
                let (function, location) = (logged.function, logged.location.clone());
                self.add(Test { name, kind, parent, function, location, skipped, ..Test::default() })
            });
            self.tests[id].is_parallel |= logged.is_parallel;
            if known == 0 {
                self.tests[id].state_changed |=
                    log.on_fingerprints.map_or(u64::MAX, |_| logged.state_changed);
            }
            let (duration, steps, hits) = in_this_run.entry(id).or_default();
            (*duration, *steps) = (*duration + logged.duration, *steps + logged.steps);
            hits.extend(&logged.hits);
        }
        let entered = |hits: &[Hit]| -> BTreeSet<Hit> {
            hits.iter().copied().filter(|hit| functions.contains_key(&hit.slot())).collect()
        };
        for (id, (duration, steps, hits)) in in_this_run {
            let (test, is_new) = (&mut self.tests[id], id >= known);
            test.own_duration = if is_new { duration } else { test.own_duration.min(duration) };
            test.own_steps = test.own_steps.max(steps);
            test.varies |= known > 0 && hits != test.hits && entered(&hits) != entered(&test.hits);
            test.hits.extend(hits);
            test.hits.sort();
            test.hits.dedup();
        }
        self.sum_up(functions);
    }

    fn add(&mut self, test: Test) -> TestId {
        let id = self.tests.len();
        self.by_name.insert(test.name_hash(), id);
        test.parent.inspect(|&parent| self.tests[parent].subtests.push(id));
        self.tests.push(test);
        id
    }

    fn sum_up(&mut self, functions: &FunctionEffects) {
        for id in (0..self.tests.len()).rev() {
            let (earlier, later) = self.tests.split_at_mut(id + 1);
            let test = &mut earlier[id];
            (test.duration, test.steps) = (test.own_duration, test.own_steps);
            test.effects = Effects::of(test.hits.iter().copied(), functions);
            if test.is_parallel {
                test.effects |= Effects::VARIES;
            }
            for subtest in test.subtests.iter().map(|&subtest| &later[subtest - id - 1]) {
                test.duration += subtest.duration;
                test.steps += subtest.steps;
                test.effects |= subtest.effects;
                test.varies |= subtest.varies;
            }
        }
    }

    pub fn len(&self) -> usize {
        self.tests.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (TestId, &Test)> + Clone {
        self.tests.iter().enumerate()
    }

    pub fn top_level(&self) -> impl Iterator<Item = (TestId, &Test)> + Clone {
        self.iter().filter(|(_, test)| test.parent.is_none())
    }

    pub fn named(&self, name: &str) -> Option<TestId> {
        self.by_name.get(&NameHash::of(name)).copied()
    }

    /// The test itself, then its parent, and so on.
    pub fn lineage(&self, test: TestId) -> impl Iterator<Item = TestId> {
        std::iter::successors(Some(test), |&test| self.tests[test].parent)
    }

    pub fn top_of(&self, test: TestId) -> TestId {
        self.lineage(test).last().unwrap_or(test)
    }

    /// The spec or top-level test that holds a test. Those are what can be repeated, and called flaky.
    pub fn outer(&self, test: TestId) -> TestId {
        self.lineage(test).find(|&test| self.tests[test].kind != TestKind::Subtest).unwrap_or(test)
    }

    /// Whether it is the test that starts Ginkgo.
    pub fn runs_specs(&self, test: TestId) -> bool {
        self.tests[test].subtests.iter().any(|&subtest| self.tests[subtest].kind == TestKind::Spec)
    }

    /// The test and all below it.
    pub fn subtree(&self, test: TestId) -> Vec<TestId> {
        let (mut found, mut next) = (vec![test], 0);
        while let Some(&test) = found.get(next) {
            found.extend(&self.tests[test].subtests);
            next += 1;
        }
        found
    }

    /// The slots of the functions that a test and its subtests entered.
    pub fn functions_of(&self, test: TestId, functions: &FunctionEffects) -> BTreeSet<u32> {
        let hits = self.subtree(test).into_iter().flat_map(|test| &self.tests[test].hits);
        hits.map(|hit| hit.slot()).filter(|slot| functions.contains_key(slot)).collect()
    }

    /// Every test that runs when these are chosen: they, their subtests and their parents.
    pub fn running_with(&self, chosen: impl IntoIterator<Item = TestId>) -> FixedBitSet {
        let mut running = FixedBitSet::with_capacity(self.tests.len());
        for test in chosen {
            running.extend(self.lineage(test).chain(self.subtree(test)));
        }
        running
    }

    /// The subtests and specs to leave out so that only these run of their top-level tests.
    pub fn siblings_of(&self, chosen: &TestSet) -> Vec<TestId> {
        let running = self.running_with(chosen.iter().copied());
        let parents: TestSet = chosen.iter().flat_map(|&test| self.lineage(test).skip(1)).collect();
        let subtests = parents.into_iter().flat_map(|parent| &self.tests[parent].subtests);
        subtests.copied().filter(|&subtest| !running[subtest]).collect()
    }

    /// The tests that change some of the shared state that this one changes.
    pub fn changing_the_same_as(&self, test: TestId) -> impl Iterator<Item = TestId> {
        let changed = self.tests[test].state_changed;
        let candidates = self.iter().take_while(move |_| changed != 0);
        candidates.filter(move |(_, other)| other.state_changed & changed != 0).map(|(other, _)| other)
    }

    /// How long the suite takes up to the end of the spec or top-level test that holds a test.
    pub fn duration_until(&self, test: TestId) -> Duration {
        let outer = self.outer(test);
        self.tests[..outer].iter().map(|test| test.own_duration).sum::<Duration>()
            + self.tests[outer].duration
    }

    /// How long these take, with the set-up in their parents.
    pub fn duration_of(&self, chosen: &TestSet) -> Duration {
        self.running_with(chosen.iter().copied()).ones().map(|test| self.tests[test].own_duration).sum()
    }
}

#[cfg(test)]
mod tests {
    use crate::baseline::sample::{MUTANT, baseline};

    use super::*;

    #[test]
    fn a_subtest_runs_with_its_parents_and_without_its_siblings() {
        let tree = baseline(&[("A", 1), ("A/x", 2), ("A/x/deep", 4), ("A/y", 8), ("B", 16)], &[]).tests;
        let chosen = TestSet::from([tree.named("A/x").unwrap()]);
        assert_eq!(tree.siblings_of(&chosen), [tree.named("A/y").unwrap()]);
        assert_eq!(tree.duration_of(&chosen), Duration::from_millis(7));
        assert_eq!(tree[tree.named("A").unwrap()].duration, Duration::from_millis(15));
        assert_eq!(tree.outer(tree.named("A/x/deep").unwrap()), tree.named("A").unwrap());
    }

    #[test]
    fn reach_and_infection_belong_to_the_subtest_that_had_them() {
        let baseline = baseline(&[("A", 1), ("A/x", 1), ("A/y", 1)], &["A/y"]);
        assert_eq!(baseline.reach(MUTANT).unwrap().tests, [(2, true)]);
    }
}
