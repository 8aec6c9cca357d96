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
mod tests {
    use super::*;
    use crate::record::Hit;

    /// One function ran, which reads variable 1, hands over 2 and assigns 3.
    fn footprint(effects: u16, unknowable: &[u32], test: LoggedTest) -> Footprint {
        let facts = FunctionFacts { effects, reads: vec![1], writes: vec![2, 3], assigns: vec![3] };
        let test = LoggedTest { hits: vec![Hit::new(0, false)], ..test };
        Footprint::of(&test, |variable| unknowable.contains(variable), &[(0, facts)].into())
    }

    fn changing(changes: &[(u32, u64)]) -> Footprint {
        footprint(0, &[], LoggedTest { changed: changes.iter().copied().collect(), ..LoggedTest::default() })
    }

    fn changed(footprint: &Footprint) -> Vec<u32> {
        footprint.changes.keys().copied().collect()
    }

    #[test]
    fn a_possible_write_is_a_change_only_where_fingerprints_are_blind() {
        let plain = changing(&[]);
        assert!(plain.changes.is_empty() && plain.touches == [1, 2, 3, ANY_VARIABLE].into());
        assert_eq!(changed(&footprint(0, &[2], LoggedTest::default())), [HIDDEN, WORLD]);
        assert_eq!(changed(&footprint(0, &[3], LoggedTest::default())), [3, HIDDEN, WORLD]);
        let reader = footprint(0, &[1], LoggedTest::default());
        assert!(reader.changes.is_empty() && reader.touches.contains(&HIDDEN));
        let unmeasured = footprint(0, &[], LoggedTest { unmeasured: true, ..LoggedTest::default() });
        assert!(changed(&unmeasured) == [3, ANY_VARIABLE] && unmeasured.touches.contains(&HIDDEN));
        assert!(!unmeasured.touches.contains(&WORLD));
        assert_eq!(
            changed(&footprint(0, &[], LoggedTest { left_goroutines: 1, ..LoggedTest::default() })),
            [WORLD]
        );
    }

    #[test]
    fn hidden_state_may_follow_every_variable_that_changed() {
        let hidden = |a, b| changing(&[(5, a), (6, b)]).changes[&HIDDEN];
        let prints =
            BTreeSet::from([(1, 129), (1, 1), (3, 129), (3, 1), (129, 1)].map(|(a, b)| hidden(a, b)));
        assert!(prints.len() == 5 && !prints.contains(&UNKNOWN) && hidden(2, 256) != UNKNOWN);
        assert_eq!(hidden(1, UNKNOWN), UNKNOWN);
        assert!(changing(&[(5, 1)]).touches.contains(&5) && !changing(&[(5, 1)]).touches.contains(&HIDDEN));
    }

    #[test]
    fn only_variables_and_the_environment_are_seen_to_change() {
        let (reader, mut worst) = (footprint(2, &[], LoggedTest::default()), Footprint::default());
        worst.assume_the_worst();
        assert!(reader.depends_on(&worst) && !reader.depends_on_seen_change(&worst));
        assert!(reader.depends_on_seen_change(&changing(&[(ENVIRONMENT, 1)])));
        assert!(
            reader.depends_on_seen_change(&changing(&[(1, 1)])) && !reader.depends_on(&changing(&[(9, 1)]))
        );
        assert!(reader.shares_a_variable_with(&changing(&[])) && !reader.shares_a_variable_with(&worst));
    }

    #[test]
    fn what_two_runs_left_differently_is_unknown() {
        let (mut first, second) =
            (changing(&[(1, 1), (2, 1), (3, UNKNOWN)]), changing(&[(1, 1), (3, UNKNOWN), (4, 1)]));
        assert_eq!(first.differences(&second), [2, 3, 4, HIDDEN].into());
        first.merge(second);
        assert_eq!(
            first.changes,
            [(1, 1), (2, UNKNOWN), (3, UNKNOWN), (4, UNKNOWN), (HIDDEN, UNKNOWN)].into()
        );
    }
}
