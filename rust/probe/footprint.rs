//! The state that a test shares with other tests.
//!
//! Whatever outlives a test hangs from a package-level variable or lies in the world outside the
//! module. The helper says which of those each function mentions, the record says which functions
//! ran, and the hook's fingerprints say which variables really changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::instrument::{Effects, FunctionFacts};
use crate::record::{ENVIRONMENT, LoggedTest, UNKNOWN};

/// Stands for the environment, files, goroutines left running and other modules' variables.
const WORLD: u32 = u32::MAX;
/// Stands for every variable, for a test whose changes could not be measured.
const ANY_VARIABLE: u32 = u32::MAX - 1;
/// Stands for whatever closures and channels hold, which may share memory with any variable.
const HIDDEN: u32 = u32::MAX - 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Footprint {
    pub effects: Effects,
    /// The variables that it may depend on, by slot.
    pub touches: BTreeSet<u32>,
    /// The variables that it may have left changed, with their new fingerprints.
    pub changes: BTreeMap<u32, u64>,
    pub left_goroutines: u32,
}

impl Footprint {
    pub fn of(
        test: &LoggedTest,
        is_unknowable: impl Fn(&u32) -> bool,
        functions: &HashMap<u32, FunctionFacts>,
    ) -> Self {
        let mut effects = Effects::of(&test.hits, functions);
        let (mut touches, mut changes) = (BTreeSet::new(), test.changed.clone());
        for function in test.hits.iter().filter_map(|hit| functions.get(&hit.slot())) {
            touches.extend(function.reads.iter().chain(&function.writes));
            if function.writes.iter().any(&is_unknowable) {
                // What cannot be seen may be an open file or a connection.
                effects = effects.writing_world();
                changes.insert(HIDDEN, UNKNOWN);
            }
            // Where fingerprints are blind, an assignment is taken for a change that was seen.
            for variable in function.assigns.iter().filter(|&one| test.unmeasured || is_unknowable(one)) {
                changes.insert(*variable, UNKNOWN);
            }
        }
        let prints = test.changed.values().copied();
        if let Some(print) =
            prints.reduce(|a, b| if a.min(b) == UNKNOWN { UNKNOWN } else { (a.rotate_left(7) ^ b) | 1 })
        {
            changes.entry(HIDDEN).or_insert(print);
        }
        if test.unmeasured {
            changes.insert(ANY_VARIABLE, UNKNOWN);
        }
        if test.unmeasured || touches.iter().any(is_unknowable) {
            touches.insert(HIDDEN);
        }
        if test.parallel {
            effects = effects.varying();
        }
        if effects.writes_world() || test.left_goroutines > 0 {
            changes.insert(WORLD, UNKNOWN);
        }
        if effects.mentions_world() {
            touches.extend([WORLD, ENVIRONMENT]);
        }
        touches.extend(changes.keys().filter(|&&variable| variable != HIDDEN));
        touches.extend((!touches.is_empty()).then_some(ANY_VARIABLE));
        Self { effects, touches, changes, left_goroutines: test.left_goroutines }
    }

    /// For a test that may have run code of which nothing is recorded.
    pub fn assume_the_worst(&mut self) {
        self.effects = Effects::ALL;
        self.touches.extend([WORLD, ENVIRONMENT, ANY_VARIABLE]);
        self.changes.insert(WORLD, UNKNOWN);
    }

    /// Adds what another run of the same test did.
    pub fn merge(&mut self, other: Self) {
        for variable in self.differences(&other) {
            self.changes.insert(variable, UNKNOWN);
        }
        self.effects = self.effects.and(other.effects);
        self.touches.extend(other.touches);
        self.left_goroutines = self.left_goroutines.max(other.left_goroutines);
    }

    pub fn depends_on(&self, earlier: &Self) -> bool {
        earlier.changes.keys().any(|variable| self.touches.contains(variable))
    }

    /// As [`Self::depends_on`], for changes that a fingerprint showed rather than ones that are assumed.
    pub fn depends_on_seen_change(&self, earlier: &Self) -> bool {
        earlier.changes.range(..=ENVIRONMENT).any(|(variable, _)| self.touches.contains(variable))
    }

    pub fn shares_a_variable_with(&self, other: &Self) -> bool {
        self.touches.range(..ENVIRONMENT).any(|variable| other.touches.contains(variable))
    }

    /// The variables that two runs of one test cannot be shown to have left the same.
    pub fn differences(&self, other: &Self) -> BTreeSet<u32> {
        let differs = |variable: &&u32| {
            let ours = self.changes.get(variable);
            ours != other.changes.get(variable) || ours == Some(&UNKNOWN)
        };
        self.changes.keys().chain(other.changes.keys()).filter(differs).copied().collect()
    }
}

#[cfg(test)]
mod agreement {
    use super::Effects;

    #[test]
    fn the_bits_are_those_of_the_helper() {
        let source = crate::gohelper::text_of("internal/protocol/protocol.go");
        let block = source.split_once("type Effect int\n").unwrap().1.split_once("const (").unwrap().1;
        let lines = block.lines().map(str::trim).take_while(|line| *line != ")");
        let names = lines.filter_map(|line| line.split_whitespace().next()).filter(|word| *word != "//");
        let theirs: Vec<_> = names.enumerate().map(|(bit, name)| (name, 1u8 << bit)).collect();
        let ours = [
            ("Varies", Effects::VARIES),
            ("ReadsWorld", Effects::READS_WORLD),
            ("WritesWorld", Effects::WRITES_WORLD),
            ("External", Effects::EXTERNAL),
            ("Spawns", Effects::SPAWNS),
            ("Locates", Effects::LOCATES),
            ("NamesSource", Effects::NAMES_SOURCE),
            ("Starts", Effects::STARTS),
        ];
        assert_eq!(theirs, ours);
    }
}
