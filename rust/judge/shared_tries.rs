//! Looks for the killers of many mutants in one process.
//!
//! Most mutants fail one of the first tests that they infect, in less time than a process takes to start.
//! So mutants take turns in one process. No test there meets two of them, and none has run a mutant's code before its
//! turn in a way that the mutant would change. A test that fails runs again with no mutant, to show that nothing
//! left by the others was the cause:
//!
//! ```text
//! TestA(1) TestA(none)   TestB(2) TestD(2) TestD(none)   TestC(3)   TestE(4) TestE(none) ...
//! ```
//!
//! Such a failure is only a claim, for a pool to confirm. A pass is no evidence of survival.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use fixedbitset::FixedBitSet;

use super::{Knowledge, Mutants, RunRequest};
use crate::baseline::{Baseline, Reach, TestSet};
use crate::record::{MOST_TRIED_TESTS, Status};
use crate::runner::{Ending, RunResult, TryResult};

const LARGEST_GROUP: usize = 64;
/// No try has more tests, so the record holds those of any group.
pub const LONGEST_TRY: usize = MOST_TRIED_TESTS / LARGEST_GROUP;

/// Some tests to run with the mutant in a slot.
#[derive(Clone, Debug, PartialEq)]
pub struct Try {
    pub slot: u32,
    pub tests: TestSet,
}

#[derive(Clone, Default)]
pub enum Tried {
    /// The failing test then passed with no mutant.
    Failed(Rc<RunResult>),
    Stopped(Rc<RunResult>),
    Passed,
    #[default]
    Unknown,
}

/// Groups the tries so that none comes after a test that its mutant infects, or after one that changes the same state
/// as its own do. Gives their places, and keeps their order as far as it can.
pub fn group_tries(tries: &[Option<&Try>], baseline: &Baseline) -> Vec<Vec<usize>> {
    let tests = &baseline.tests;
    // What a try uses is top-level tests, and pieces of state, which are numbered after the tests.
    let used_by = |one: &Try| {
        let tops = one.tests.iter().map(|&test| tests.top_of(test));
        let changed = tops.clone().fold(0, |changed, test| changed | tests[test].state_changed);
        let pieces = (0..u64::BITS as usize).filter(move |piece| changed >> piece & 1 != 0);
        Vec::from_iter(tops.chain(pieces.map(|piece| tests.len() + piece)))
    };
    let infecting = |one: &Try| baseline.reach(one.slot).into_iter().flat_map(Reach::infecting);
    let mut widest_first =
        Vec::from_iter(tries.iter().enumerate().filter_map(|(place, one)| Some((place, (*one)?))));
    widest_first.sort_by_cached_key(|(_, one)| Reverse(infecting(one).count()));

    let mut users = vec![FixedBitSet::new(); tests.len() + u64::BITS as usize];
    let (mut groups, mut full) = (Vec::<Vec<usize>>::new(), FixedBitSet::new());
    for (place, one) in widest_first {
        let (used, mut taken) = (used_by(one), full.clone());
        taken.grow(groups.len());
        let infected = infecting(one).map(|test| tests.top_of(test));
        used.iter().copied().chain(infected).for_each(|one| taken.union_with(&users[one]));
        let group = taken.zeroes().next().unwrap_or(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(place);
        used.into_iter().for_each(|one| users[one].grow_and_insert(group));
        if groups[group].len() == LARGEST_GROUP {
            full.grow_and_insert(group);
        }
    }
    groups.extend((0..tries.len()).filter(|&place| tries[place].is_none()).map(|place| vec![place]));
    groups.sort_by_key(|group| group[0]);
    groups
}

/// One group of tries. If a process ends early, another makes those that it did not begin.
pub struct SharedTries {
    open: VecDeque<Try>,
    /// By slot.
    answers: HashMap<u32, Tried>,
}

impl SharedTries {
    pub fn new(tries: Vec<Try>) -> Self {
        Self { open: tries.into(), answers: HashMap::new() }
    }

    /// A single try is left to its mutant's own process, which needs no control and goes on to further tests.
    pub fn next_run(&self) -> Option<RunRequest> {
        (self.open.len() > 1).then(|| {
            let tests = self.open.iter().flat_map(|one| &one.tests).copied().collect();
            let tries = Mutants::EachAlone(self.open.iter().cloned().collect());
            RunRequest::tentative("to try the first tests of many mutants", tries, Some(tests))
        })
    }

    pub fn step(&mut self, ending: Ending, results: Vec<TryResult>, known: &mut Knowledge) {
        if results.is_empty() {
            self.open.clear();
        }
        if results.iter().all(|one| one.is_finished) && results.iter().any(|one| !one.result.passed()) {
            known.health.note_exit_after_a_failure(ending);
        }
        let mut results = results.into_iter().peekable();
        while let Some(own) = results.next() {
            let Some(ended) = self.open.pop_front().filter(|one| Some(one.slot) == own.slot) else {
                return self.open.clear();
            };
            let control = results.next_if(|next| next.slot.is_none());
            self.answers.insert(ended.slot, read(own, control, known));
        }
    }

    pub fn answer(&self, slot: u32) -> Tried {
        self.answers.get(&slot).cloned().unwrap_or_default()
    }
}

fn read(own: TryResult, control: Option<TryResult>, known: &mut Knowledge) -> Tried {
    let TryResult { slot, result, is_finished, has_all_output } = own;
    if result.refused.is_some() || result.log.truncated || result.is_blameless(slot) {
        return Tried::Unknown;
    }
    match (result.ending, control) {
        (Ending::Passed, _) if is_finished => Tried::Passed,
        (Ending::Stopped(_), _) if has_all_output => Tried::Stopped(result.into()),
        (Ending::Failed, Some(control)) => {
            let (failed, tests) = (result.failing_test(), &control.result.log.tests);
            let has_passed = control.is_finished
                && control.result.passed()
                && tests.iter().any(|test| Some(&*test.name) == failed && test.status == Status::Passed);
            if !has_passed {
                known
                    .health
                    .fail_in_shared_tries
                    .extend(failed.and_then(|name| known.baseline.tests.named(name)));
            }
            let counts = known.health.fails_with_a_test && !known.health.must_run_to_the_end;
            if has_passed && has_all_output && counts { Tried::Failed(result.into()) } else { Tried::Unknown }
        }
        _ => Tried::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::baseline::Health;
    use crate::baseline::sample::{MUTANT, from_run, run, timed_run};

    fn try_of(tests: &[usize]) -> Try {
        Try { slot: MUTANT, tests: tests.iter().copied().collect() }
    }

    #[test]
    fn tries_share_a_process_unless_they_have_a_test_or_some_state_in_common() {
        let mut probe = timed_run(&[("A", 1), ("A/x", 1), ("B", 1), ("C", 1), ("D", 1)], &[]);
        (probe.log.tests[3].state_changed, probe.log.tests[4].state_changed) = (0b01, 0b11);
        let tries = [Some(try_of(&[0])), None, Some(try_of(&[1])), Some(try_of(&[2, 3])), Some(try_of(&[4]))];
        assert_eq!(
            group_tries(&tries.each_ref().map(Option::as_ref), &from_run(probe)),
            [vec![0, 3], vec![1], vec![2, 4]]
        );
    }

    #[test]
    fn a_try_comes_before_those_whose_tests_its_mutant_infects() {
        let baseline = from_run(timed_run(&[("A", 1), ("B", 1)], &["A", "B"]));
        let (wide, narrow) = (try_of(&[0]), Try { slot: MUTANT + 1, tests: [1].into() });
        assert_eq!(group_tries(&[Some(&narrow), Some(&wide)], &baseline), [[1, 0]]);
        assert_eq!(group_tries(&[Some(&try_of(&[1])), Some(&wide)], &baseline), [[0], [1]]);
    }

    fn ended(slot: Option<u32>, ending: Ending) -> TryResult {
        TryResult { slot, result: run(ending, &["A"], &["A"]), is_finished: true, has_all_output: true }
    }

    /// Whether the first of three tries counts as failed, and how many are left.
    fn after(exit: Ending, results: Vec<TryResult>) -> (bool, usize) {
        let (baseline, health) = (&from_run(timed_run(&[("A", 1)], &["A"])), &mut Health::default());
        let mut tries = SharedTries::new(vec![try_of(&[0]); 3]);
        tries.step(exit, results, &mut Knowledge { baseline, health });
        let left = tries.open.len();
        (matches!(tries.answer(MUTANT), Tried::Failed(_)), left)
    }

    #[test]
    fn a_failure_counts_only_with_a_control_that_passes_and_a_process_that_fails() {
        let failure = || ended(Some(MUTANT), Ending::Failed);
        assert_eq!(after(Ending::Failed, vec![failure(), ended(None, Ending::Passed)]), (true, 2));
        assert_eq!(after(Ending::Failed, vec![failure(), ended(None, Ending::Failed)]), (false, 2));
        assert_eq!(after(Ending::Failed, vec![failure()]), (false, 2));
        assert_eq!(after(Ending::Passed, vec![failure(), ended(None, Ending::Passed)]), (false, 2));
    }

    #[test]
    fn a_process_that_begins_no_try_is_not_started_again() {
        assert_eq!(after(Ending::Failed, Vec::new()), (false, 0));
    }
}
