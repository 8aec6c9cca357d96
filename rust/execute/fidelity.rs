//! How far a failure among some of the tests stands for one in the whole suite. No process is involved.

use std::collections::{BTreeSet, HashMap};

use super::plan::{lacks_setup, may_precede, with_seen_setup};
use crate::instrument::FunctionFacts;
use crate::probe::{Baseline, Footprint, TestSet};
use crate::record::{Hit, Log, LoggedTest};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fidelity {
    /// No test that was left out may set up state that the run used.
    pub has_all_setup: bool,
    /// None was seen to change state that the failing test used.
    pub has_seen_setup: bool,
    /// None could have undone what the mutant made an earlier test leave for the failing one.
    pub is_undisturbed: bool,
}

/// A run of `set` with the mutant in `slot`, in which `culprit` failed.
pub struct Failure<'a> {
    pub baseline: &'a Baseline,
    pub functions: &'a HashMap<u32, FunctionFacts>,
    pub set: &'a TestSet,
    pub slot: u32,
    pub log: &'a Log,
    pub culprit: usize,
}

impl Fidelity {
    pub fn all(holds: bool) -> Self {
        Self { has_all_setup: holds, has_seen_setup: holds, is_undisturbed: holds }
    }

    pub fn is_whole(self) -> bool {
        self.has_all_setup && self.is_undisturbed
    }
}

impl Failure<'_> {
    /// Flaky tests are in no set, so only `trusted` ones can be missed.
    pub fn fidelity(&self, trusted: &TestSet) -> Fidelity {
        let Self { baseline, set, culprit, .. } = *self;
        let used = self.used_by(|test| test == culprit);
        let before = || (0..baseline.tests.len()).filter(|&test| may_precede(baseline, test, culprit));
        let seen = before().filter(|&test| used.depends_on_seen_change(&baseline.tests[test].footprint));
        let seen = with_seen_setup(baseline, seen.collect());
        Fidelity {
            has_all_setup: baseline.ordered && !lacks_setup(baseline, set, culprit, &self.used_by(|_| true)),
            has_seen_setup: seen.intersection(trusted).all(|test| set.contains(test)),
            is_undisturbed: before()
                .filter(|test| !set.contains(test))
                .all(|test| !self.could_undo(test, &used)),
        }
    }

    fn ran(&self) -> impl Iterator<Item = (usize, &LoggedTest)> {
        self.log.tests.iter().filter_map(|logged| Some((self.baseline.position(logged.index)?, logged)))
    }

    /// The mutant may have led the tests into functions that they never enter without it.
    fn used_by(&self, counts: impl Fn(usize) -> bool) -> Footprint {
        let counted = || self.ran().filter(|&(test, _)| counts(test));
        let hits = counted().flat_map(|(_, logged)| &logged.hits).chain(&self.log.ambient);
        let mut used = self.baseline.footprint_beyond_ambient(hits.copied(), self.log, self.functions);
        used.touches.extend(counted().flat_map(|(test, _)| &self.baseline.tests[test].footprint.touches));
        used
    }

    /// A reset changes nothing while there is nothing to reset, so no fingerprint gives it away.
    fn could_undo(&self, left_out: usize, used: &Footprint) -> bool {
        let infection = Hit::new(self.slot, true);
        let earlier = self
            .ran()
            .filter(|&(test, _)| test != self.culprit && may_precede(self.baseline, test, left_out));
        let mut infected = earlier.map(|(_, logged)| &logged.hits).chain([&self.log.ambient]);
        let shared: BTreeSet<u32> = &self.baseline.tests[left_out].footprint.touches & &used.touches;
        let writes_shared = |hit: &Hit| {
            self.functions
                .get(&hit.slot())
                .is_some_and(|facts| facts.writes.iter().any(|one| shared.contains(one)))
        };
        let may_write_shared = |hits: &Vec<Hit>| hits.iter().any(writes_shared);
        !shared.is_empty()
            && may_write_shared(&self.baseline.tests[left_out].hits)
            && infected.any(|hits| hits.binary_search(&infection).is_ok() && may_write_shared(hits))
    }
}

#[cfg(test)]
mod tests {
    use super::super::plan::tests::{READER, SLOT, VARIABLE, log_of, suite};
    use super::*;

    const WRITER: u32 = 12;

    fn fidelity(baseline: &Baseline, set: &[usize], log: &Log) -> Fidelity {
        let functions = &HashMap::from([
            (READER, FunctionFacts { reads: vec![VARIABLE], ..FunctionFacts::default() }),
            (WRITER, FunctionFacts { writes: vec![VARIABLE], ..FunctionFacts::default() }),
        ]);
        let (culprit, set) = (*set.last().unwrap(), &set.iter().copied().collect());
        Failure { baseline, functions, set, slot: SLOT, log, culprit }.fidelity(&baseline.everything())
    }

    #[test]
    fn a_mutant_that_leads_a_test_to_state_from_an_omitted_one_lacks_its_setup() {
        let baseline = suite(&[(1, 'w'), (1, '-'), (1, 'w')]);
        let usual = log_of(1, &[Hit::new(SLOT, true)], &[]);
        let astray = log_of(1, &[Hit::new(READER, false), Hit::new(SLOT, true)], &[]);
        assert_eq!(fidelity(&baseline, &[1], &usual), Fidelity::all(true));
        assert_eq!(
            fidelity(&baseline, &[1], &astray),
            Fidelity { is_undisturbed: true, ..Fidelity::all(false) }
        );
        assert_eq!(fidelity(&baseline, &[0, 1], &astray), Fidelity::all(true));
    }

    #[test]
    fn what_the_failing_test_does_not_use_or_wrote_itself_cannot_be_undone() {
        let writing = [Hit::new(WRITER, false), Hit::new(SLOT, true)];
        let mut baseline = suite(&[(1, 'r'), (1, 'r'), (1, '-'), (1, 'r')]);
        baseline.tests[1].hits = vec![Hit::new(WRITER, false)];
        let mut log = log_of(0, &writing, &[]);
        log.tests.extend(log_of(2, &writing[1..], &[]).tests);
        assert!(fidelity(&baseline, &[0, 2], &log).is_undisturbed);
        assert!(fidelity(&baseline, &[3], &log_of(3, &writing, &[])).is_undisturbed);
        let mut log = log_of(2, &writing, &[]);
        log.tests.extend(log_of(3, &writing, &[]).tests);
        assert!(fidelity(&baseline, &[2, 3], &log).is_undisturbed);
    }

    #[test]
    fn only_a_writer_between_an_infected_writer_and_the_failure_can_undo_anything() {
        let is_undisturbed = |first: u32, middle: u32, is_infected: bool, set: &[usize]| {
            let mut baseline = suite(&[(1, 'r'), (1, 'r'), (1, 'r')]);
            baseline.tests[1].hits = vec![Hit::new(middle, false)];
            let mut hits = [Hit::new(first, false), Hit::new(SLOT, is_infected)];
            hits.sort();
            let mut log = log_of(0, &hits, &[]);
            log.tests.extend(log_of(2, &[Hit::new(WRITER, false), Hit::new(SLOT, true)], &[]).tests);
            fidelity(&baseline, set, &log).is_whole()
        };
        assert!(!is_undisturbed(WRITER, WRITER, true, &[0, 2]));
        assert!(is_undisturbed(WRITER, WRITER, true, &[0, 1, 2]));
        assert!(is_undisturbed(WRITER, WRITER, false, &[0, 2]));
        assert!(is_undisturbed(READER, WRITER, true, &[0, 2]));
        assert!(is_undisturbed(WRITER, READER, true, &[0, 2]));
    }
}
