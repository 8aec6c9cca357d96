//! Takes one mutant through the tests of one binary.
//!
//! 1. The tests that it infects run first, without the others.
//! 2. What they show is a claim, since other tests may set up their state or notice what they leave.
//!    A pool confirms it, or else the whole suite runs with this mutant alone.
//! 3. A failure of the whole suite is checked against runs with no mutant, if chance or another
//!    process could have caused it.

mod flaky;
mod partial;
#[cfg(test)]
mod tests;
mod whole;
mod witness;

use std::collections::VecDeque;
use std::rc::Rc;

use super::failure::{Checked, FailureCheck};
use super::plan::{self, Plan};
use super::{Finding, Knowledge, Mutants, RunRequest, Step, Tried, Try};
use crate::baseline::{Reach, TestId, TestSet};
use crate::runner::RunResult;

/// Each restart follows a discovery about the suite, of which there can be only so many.
const MOST_RESTARTS: usize = 20;

/// The slots of a mutant's guard and of the function around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guard {
    pub slot: u32,
    pub function: Option<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct Candidate {
    /// Set if the mutant can act only through its guard. Otherwise only the whole suite is run.
    pub guard: Option<Guard>,
    pub may_pool: bool,
}

/// What the latest request was for.
#[derive(Default)]
enum State {
    #[default]
    Idle,
    Trying(TestSet),
    /// These tests failed with the mutant, and have never been seen to pass without the others.
    TryingWithoutIt(TestSet, Rc<RunResult>),
    /// Some tests passed with the mutant and left these states. They run without it.
    ComparingFingerprints(Vec<u64>),
    /// The killer runs again after the earlier tests that may leave other state for it than a pool does.
    TryingAfterEarlier(TestSet),
    InPool {
        in_order: Option<Rc<RunResult>>,
    },
    /// The test that failed among a few runs with no mutant, just ahead of the whole suite.
    ControlAheadOfWhole(TestId),
    /// With the test that has just passed such a control.
    Whole(Option<TestId>),
    /// The test in which the whole suite failed runs by itself: first with no mutant, then with it.
    RepeatingApart {
        test: TestId,
        failure: Rc<RunResult>,
        has_passed: bool,
    },
    Checking(Box<FailureCheck>),
    /// It has hung a slow test, and the quick ones after that run. One that fails then runs with no mutant.
    SeekingWitness {
        hang: Rc<RunResult>,
        witness: Option<Rc<RunResult>>,
    },
    /// The trusted tests have passed, and this flaky one, or the unreliable binary, gets its chances.
    GivingChances {
        test: Option<TestId>,
        tries: usize,
    },
}

#[derive(Default)]
pub struct Judge {
    candidate: Candidate,
    state: State,
    restarts: usize,
    groups: VecDeque<TestSet>,
    /// Set once it is known that no pool can decide it, to the reason.
    needs_whole: Option<&'static str>,
    /// The chosen tests that passed although the mutant took effect, and the innermost ones in which it did.
    passed: TestSet,
    infected: TestSet,
    /// A failure among some of the tests, and the innermost one that had it.
    partial_failure: Option<(TestId, Rc<RunResult>)>,
    has_tried_earlier_tests: bool,
    /// Some tests have passed with it, so it may well survive.
    has_passed_some: bool,
    whole_pass: Option<Rc<RunResult>>,
    flaky_to_try: Vec<TestId>,
}

impl Judge {
    pub fn new(candidate: Candidate) -> Self {
        Self { candidate, ..Self::default() }
    }

    /// What it can try in a process that others share, before it starts.
    pub fn first_try(&self, known: &Knowledge) -> Option<Try> {
        let tests = plan::first_tests(known, self.reach(known).filter(|_| self.candidate.may_pool)?);
        Some(Try { slot: self.slot()?, tests }).filter(|first| !first.tests.is_empty())
    }

    pub fn start_after(&mut self, first: &Try, tried: Tried, known: &mut Knowledge) -> Step {
        self.make_plan(known);
        match tried {
            Tried::Failed(failure) => self.after_partial_failure(failure, known),
            Tried::Stopped(result) => self.after_group(first.tests.clone(), result, known),
            Tried::Passed | Tried::Unknown => {
                let is_all = self.groups.front().is_some_and(|group| group.is_subset(&first.tests));
                self.has_passed_some = matches!(tried, Tried::Passed) && is_all;
                if self.has_passed_some && self.needs_whole.is_some() {
                    self.groups.pop_front();
                }
                self.try_next_group(known)
            }
        }
    }

    pub fn start(&mut self, known: &mut Knowledge) -> Step {
        self.make_plan(known);
        self.try_next_group(known)
    }

    fn make_plan(&mut self, known: &Knowledge) {
        *self = Self { restarts: self.restarts, ..Self::new(self.candidate) };
        let Some((guard, reach)) =
            self.candidate.guard.zip(self.reach(known)).filter(|_| self.candidate.may_pool)
        else {
            return self.needs_whole_if(true, "there is no pool for it");
        };
        // One in a declaration always changes that variable. No fingerprint follows a goroutine that is left running.
        let is_beyond_fingerprints =
            guard.function.is_none() || known.baseline.in_background.contains(&guard.slot);
        if reach.outside == Some(true) && is_beyond_fingerprints {
            return self.needs_whole_if(true, "it takes effect outside the tests");
        }
        let Plan { groups, is_complete } = plan::plan(known, reach).unwrap_or_default();
        self.groups = groups.into();
        self.needs_whole_if(!is_complete, "little would be saved by leaving tests out");
    }

    pub fn step(&mut self, result: Rc<RunResult>, known: &mut Knowledge) -> Step {
        if let Some(path) =
            result.refused.as_ref().filter(|_| !matches!(self.state, State::SeekingWitness { .. }))
        {
            let why = format!("it was kept from changing {path}, which the tests leave alone without it");
            return Step::Done(Finding::Doubtful(why, result));
        }
        if result.passed() && result.log.stopped {
            known.health.must_run_to_the_end = true;
            return self.restart(result, known);
        }
        match std::mem::take(&mut self.state) {
            State::Trying(tests) => self.after_group(tests, result, known),
            State::TryingWithoutIt(tests, failure) => {
                self.after_group_without_it(tests, failure, &result, known)
            }
            State::ComparingFingerprints(states) => self.after_comparing_state(&states, &result, known),
            State::TryingAfterEarlier(tests) => self.after_earlier_tests(tests, result, known),
            State::ControlAheadOfWhole(test) => {
                self.run_whole(passes_in_part(&result, known).then_some(test))
            }
            State::Whole(controlled) => self.after_whole(result, controlled, known),
            State::RepeatingApart { test, failure, has_passed: false } if passes_in_part(&result, known) => {
                self.state = State::RepeatingApart { test, failure, has_passed: true };
                Step::Run(
                    RunRequest::new("to see the failure again", Mutants::Own, Some([test].into())).at_once(),
                )
            }
            State::RepeatingApart { test, failure, has_passed: true }
                if self.failed_in(test, &result, known) =>
            {
                self.detected(failure, known)
            }
            State::RepeatingApart { failure, .. } => self.check_in_full(failure, known),
            State::Checking(mut check) => match check.step(result, known) {
                Checked::Run(request) => {
                    self.state = State::Checking(check);
                    Step::Run(request)
                }
                checked => self.after_check(checked, known),
            },
            State::SeekingWitness { hang, witness } => {
                self.after_seeking_witness(hang, witness, result, known)
            }
            State::GivingChances { test, tries } => self.after_chance(test, tries, result, known),
            State::Idle | State::InPool { .. } => unreachable!("no run was asked for"),
        }
    }

    /// A judge that has not started takes a refusal too, for a claim from an earlier run.
    pub fn after_pool(&mut self, refusal: Option<&'static str>, known: &mut Knowledge) -> Step {
        (self.candidate.may_pool, self.needs_whole) = (false, refusal);
        let State::InPool { in_order } = std::mem::take(&mut self.state) else { return self.start(known) };
        let partial = self.partial_failure.as_ref().map(|(_, failure)| failure.clone());
        match (refusal.is_none(), in_order, partial) {
            (true, Some(failure), _) | (true, None, Some(failure)) => Step::Done(Finding::Detected(failure)),
            (true, None, None) => self.after_pass(None, known),
            (false, Some(failure), _) => self.check(failure, known),
            (false, None, _) => self.confirm_alone(known),
        }
    }

    fn needs_whole_if(&mut self, holds: bool, reason: &'static str) {
        self.needs_whole = self.needs_whole.or(holds.then_some(reason));
    }

    fn slot(&self) -> Option<u32> {
        self.candidate.guard.map(|guard| guard.slot)
    }

    fn reach<'a>(&self, known: &Knowledge<'a>) -> Option<&'a Reach> {
        known.baseline.reach(self.slot()?)
    }

    fn restart(&mut self, last: Rc<RunResult>, known: &mut Knowledge) -> Step {
        self.restarts += 1;
        if self.restarts > MOST_RESTARTS {
            return Step::Done(Finding::Doubtful("the tests gave no steady answer".to_owned(), last));
        }
        self.start(known)
    }
}

/// A run of some of the tests passes when they do, if `TestMain` is known to object to any such run.
fn passes_in_part(result: &RunResult, known: &Knowledge) -> bool {
    result.passed() || known.health.fails_on_partial_run && result.failed_after_its_tests()
}
