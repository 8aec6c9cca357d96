//! Takes one mutant through the tests of one binary.
//!
//! 1. The tests that it infects run first, the cheapest first.
//! 2. What they show is a claim, since other tests may set up their state or notice what they leave.
//!    A pool confirms it, or else the whole suite runs with this mutant alone.
//! 3. A failure of the whole suite is checked against runs with no mutant, if chance or another
//!    process could have caused it.

use std::collections::VecDeque;
use std::rc::Rc;

use super::failure::{Checked, FailureCheck};
use super::plan::{self, Plan};
use super::proof::{self, ProofNeeded};
use super::{Claim, Finding, KillClaim, Knowledge, Mutants, RunRequest, Step, SurvivorClaim};
use crate::baseline::{Reach, TestId, TestSet};
use crate::record::Traits;
use crate::runner::{Ending, RunResult};
use crate::verdict::Outcome;

/// Each restart follows a discovery about the suite, of which there can be only so many.
const MOST_RESTARTS: usize = 20;
/// How often tests that fail by themselves get to pass.
const CHANCES: usize = 8;
/// The test that killed a mutant last time counts for this many kills of its neighbours.
const LAST_KILLER: u32 = 1000;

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
    pub last_killer: Option<TestId>,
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
    is_plan_complete: bool,
    /// The tests that passed with the mutant, and those of them in which it took effect.
    passed: TestSet,
    infected: TestSet,
    /// A failure among some of the tests, and the innermost one that had it.
    partial_failure: Option<(TestId, Rc<RunResult>)>,
    whole_pass: Option<Rc<RunResult>>,
    flaky_to_try: Vec<TestId>,
}

impl Judge {
    pub fn new(candidate: Candidate) -> Self {
        Self { candidate, ..Self::default() }
    }

    pub fn start(&mut self, known: &mut Knowledge) -> Step {
        *self = Self { restarts: self.restarts, ..Self::new(self.candidate) };
        let Some((guard, reach)) = self.candidate.guard.zip(self.reach(known)) else {
            return self.run_whole(None);
        };
        let promise = |test| match self.candidate.last_killer {
            Some(last) if known.baseline.tests.lineage(last).any(|outer| outer == test) => LAST_KILLER,
            _ => guard
                .function
                .and_then(|function| known.health.kills.get(&(function, test)))
                .copied()
                .unwrap_or(0),
        };
        let Plan { mut groups, is_complete } = plan::plan(known, reach, promise);
        // The whole suite will run anyway, so slow tests need not run twice.
        if !self.candidate.may_pool {
            groups.retain(|group| group.iter().all(|&test| known.baseline.tests[test].is_quick()));
        }
        (self.groups, self.is_plan_complete) = (groups.into(), is_complete);
        self.try_next_group()
    }

    pub fn step(&mut self, result: Rc<RunResult>, known: &mut Knowledge) -> Step {
        if result.passed() && result.log.stopped {
            known.health.must_run_to_the_end = true;
            return self.restart(result, known);
        }
        match std::mem::take(&mut self.state) {
            State::Trying(tests) => self.after_group(tests, result, known),
            State::TryingWithoutIt(tests, failure) => {
                self.after_group_without_it(tests, failure, &result, known)
            }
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
                Step::Done(Finding::Detected(failure))
            }
            State::RepeatingApart { failure, .. } => self.check_in_full(failure, known),
            State::Checking(mut check) => match check.step(result, known) {
                Checked::Run(request) => {
                    self.state = State::Checking(check);
                    Step::Run(request)
                }
                checked => self.after_check(checked, known),
            },
            State::GivingChances { test: Some(_), .. } if result.passed() => self.try_next_flaky_test(),
            State::GivingChances { .. } if result.passed() => self.after_pass(Some(result), known),
            State::GivingChances { test, tries } if tries < CHANCES => self.give_a_chance(test, tries),
            State::GivingChances { .. } => {
                let test = known.failing_test(&result).unwrap_or_else(|| "the test binary".to_owned());
                Step::Done(Finding::Doubtful(format!("only {test}, which is flaky, fails with it"), result))
            }
            State::Idle | State::InPool { .. } => unreachable!("no run was asked for"),
        }
    }

    /// A judge that has not started takes a refusal too, for a claim from an earlier run.
    pub fn after_pool(&mut self, is_confirmed: bool, known: &mut Knowledge) -> Step {
        self.candidate.may_pool = false;
        let State::InPool { in_order } = std::mem::take(&mut self.state) else { return self.start(known) };
        let partial = self.partial_failure.as_ref().map(|(_, failure)| failure.clone());
        match (is_confirmed, in_order, partial) {
            (true, Some(failure), _) | (true, None, Some(failure)) => Step::Done(Finding::Detected(failure)),
            (true, None, None) => self.after_pass(None, known),
            (false, Some(failure), _) => self.check(failure, known),
            (false, None, _) => self.confirm_alone(known),
        }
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

    fn try_next_group(&mut self) -> Step {
        if let Some(tests) = self.groups.pop_front() {
            self.state = State::Trying(tests.clone());
            return Step::Run(RunRequest::new("to try the tests that it infects", Mutants::Own, Some(tests)));
        }
        match self.candidate.guard {
            Some(guard) if self.candidate.may_pool && self.is_plan_complete => {
                self.state = State::InPool { in_order: None };
                let (passed, infected) =
                    (std::mem::take(&mut self.passed), std::mem::take(&mut self.infected));
                Step::Confirm(Claim::Survival(SurvivorClaim { guard, passed, infected }))
            }
            _ => self.run_whole(None),
        }
    }

    fn after_group(&mut self, tests: TestSet, result: Rc<RunResult>, known: &mut Knowledge) -> Step {
        if passes_in_part(&result, known) {
            self.infected.extend(
                self.slot().into_iter().flat_map(|slot| known.baseline.infected_in(&result.log, slot)),
            );
            known.health.pass_apart.extend(&tests);
            self.passed.extend(tests);
            return self.try_next_group();
        }
        let failed = known.baseline.failed_in(&result);
        let tree = &known.baseline.tests;
        // A failure in a parent's own code lies in none of the chosen subtests.
        let chosen = failed.and_then(|failed| tree.lineage(failed).find(|test| tests.contains(test)));
        self.passed.extend(tests.iter().filter(|&&test| Some(test) < chosen));
        if chosen.is_some_and(|test| known.health.pass_apart.contains(&test)) {
            return self.after_partial_failure(result, known);
        }
        let tests = chosen.map_or(tests, |test| [test].into());
        let request =
            RunRequest::new("to see that these tests need no others", Mutants::None, Some(tests.clone()));
        self.state = State::TryingWithoutIt(tests, result);
        Step::Run(RunRequest { is_reusable: true, ..request })
    }

    fn after_group_without_it(
        &mut self,
        tests: TestSet,
        failure: Rc<RunResult>,
        control: &RunResult,
        known: &mut Knowledge,
    ) -> Step {
        known.health.fails_on_partial_run |= control.failed_after_its_tests();
        if !passes_in_part(control, known) {
            known.health.fail_apart.extend(tests);
        } else if !passes_in_part(&failure, known) {
            known.health.pass_apart.extend(tests);
            return self.after_partial_failure(failure, known);
        }
        self.start(known)
    }

    fn after_partial_failure(&mut self, failure: Rc<RunResult>, known: &mut Knowledge) -> Step {
        let Some(test) = known.baseline.failed_in(&failure).filter(|_| !failure.is_blameless(self.slot()))
        else {
            return self.run_whole(None);
        };
        if let Some(function) = self.candidate.guard.and_then(|guard| guard.function) {
            known
                .baseline
                .tests
                .lineage(test)
                .for_each(|test| *known.health.kills.entry((function, test)).or_default() += 1);
        }
        let claim = self
            .kill_claim(&failure, known)
            .filter(|claim| !self.left_out_an_infected_writer(claim.test, known));
        self.partial_failure = Some((test, failure));
        match claim {
            Some(claim) => {
                self.state = State::InPool { in_order: None };
                Step::Confirm(Claim::Kill(claim))
            }
            None => self.confirm_alone(known),
        }
    }

    /// A pool runs the earlier tests with no mutant. By hand they have it, and may leave other state for the killer.
    fn left_out_an_infected_writer(&self, killer: TestId, known: &Knowledge) -> bool {
        let tests = &known.baseline.tests;
        let has_run = |test| tests.lineage(test).any(|test| self.passed.contains(&test));
        let may_come_first = |outer: TestId| {
            outer < killer || outer > killer && (tests[killer].is_parallel() || !known.baseline.is_ordered)
        };
        let mut left_out =
            self.reach(known).into_iter().flat_map(Reach::infecting).filter(|&test| !has_run(test));
        left_out.any(|test| {
            let outer = tests.outer(test);
            may_come_first(outer) && tests[outer].traits.contains(Traits::CHANGES_STATE)
        })
    }

    fn kill_claim(&self, failure: &RunResult, known: &Knowledge) -> Option<KillClaim> {
        // A repeat can recover from a panic, but not from a fatal error or from being stopped.
        let can_be_repeated = failure.ending == Ending::Failed && !failure.output.contains("fatal error: ");
        if !self.candidate.may_pool || !can_be_repeated {
            return None;
        }
        KillClaim::new(self.slot()?, known.baseline.failed_in(failure)?, known)
    }

    /// Has the whole suite run with only this mutant. A control of its likely killer comes first, where
    /// that spares running the whole suite twice more.
    fn confirm_alone(&mut self, known: &Knowledge) -> Step {
        match &self.partial_failure {
            Some((test, failure)) if self.proof_needed(failure, known) == ProofNeeded::Control => {
                let test = self.part_to_repeat(*test, known);
                self.state = State::ControlAheadOfWhole(test);
                Step::Run(RunRequest::new(
                    "to see that its killer passes with no mutant",
                    Mutants::None,
                    Some([test].into()),
                ))
            }
            partial => self.run_whole(partial.as_ref().map(|(test, _)| self.part_to_repeat(*test, known))),
        }
    }

    /// The smallest test around one that is known to pass by itself, or else its top-level test.
    fn part_to_repeat(&self, test: TestId, known: &Knowledge) -> TestId {
        let tests = &known.baseline.tests;
        tests.lineage(test).find(|test| known.health.pass_apart.contains(test)).unwrap_or(tests.outer(test))
    }

    fn run_whole(&mut self, controlled: Option<TestId>) -> Step {
        self.state = State::Whole(controlled);
        let request = RunRequest::new("to run the whole suite with only this mutant", Mutants::Own, None);
        Step::Run(RunRequest { follows_at_once: controlled.is_some(), ..request })
    }

    /// Whether the mutant made a run fail in a test, or in one of its subtests.
    fn failed_in(&self, test: TestId, result: &RunResult, known: &Knowledge) -> bool {
        let failed = known
            .baseline
            .failed_in(result)
            .filter(|_| !result.passed() && !result.is_blameless(self.slot()));
        failed.is_some_and(|failed| known.baseline.tests.lineage(failed).any(|outer| outer == test))
    }

    fn proof_needed(&self, failure: &RunResult, known: &Knowledge) -> ProofNeeded {
        let has_a_control =
            known.baseline.has_passed || known.health.witnesses.contains(&known.failing_test(failure));
        // With no baseline, the limit on memory could not take the tests' own needs into account.
        let is_limit_in_doubt = !known.baseline.has_passed && super::detection::ran_out_of_memory(failure);
        if !has_a_control || is_limit_in_doubt || failure.is_blameless(self.slot()) {
            return ProofNeeded::Control;
        }
        ProofNeeded::of(failure, proof::effects_in(failure, known.baseline))
    }

    fn after_whole(
        &mut self,
        result: Rc<RunResult>,
        controlled: Option<TestId>,
        known: &mut Knowledge,
    ) -> Step {
        if result.passed() {
            return self.after_pass(Some(result), known);
        }
        let test = known.failing_test(&result);
        if test.as_ref().is_some_and(|test| known.health.flaky.contains(test)) {
            return self.after_flaky_failure(result, known);
        }
        if known.health.is_unreliable && known.baseline.failed_in(&result).is_none() {
            return self.give_a_chance(None, 1);
        }
        let is_second_failure = controlled.is_some_and(|test| self.failed_in(test, &result, known));
        if is_second_failure || self.proof_needed(&result, known) == ProofNeeded::None {
            return self.detected(result);
        }
        match self.kill_claim(&result, known).filter(|_| !result.is_blameless(self.slot())) {
            Some(claim) => {
                self.state = State::InPool { in_order: Some(result) };
                Step::Confirm(Claim::Kill(claim))
            }
            None => self.check(result, known),
        }
    }

    /// A quick test's failure is the better witness of a mutant that also hangs an earlier test.
    fn detected(&self, failure: Rc<RunResult>) -> Step {
        let is_kill = |failure: &RunResult| super::verdict("", failure).outcome == Outcome::Killed;
        let partial = self.partial_failure.as_ref().map(|(_, partial)| partial);
        Step::Done(Finding::Detected(
            partial.filter(|partial| !is_kill(&failure) && is_kill(partial)).cloned().unwrap_or(failure),
        ))
    }

    /// The suite has failed in its own order, so the failing test by itself can show that this was no accident.
    fn check(&mut self, failure: Rc<RunResult>, known: &mut Knowledge) -> Step {
        let is_worth_it = self.slot().is_some() && !plan::is_quick_suite(known.baseline);
        let test = known.baseline.failed_in(&failure).map(|test| self.part_to_repeat(test, known));
        match test.filter(|test| {
            is_worth_it && !known.health.fail_apart.contains(test) && !failure.is_blameless(self.slot())
        }) {
            Some(test) => {
                self.state = State::RepeatingApart { test, failure, has_passed: false };
                Step::Run(RunRequest::new(
                    "to see that its killer passes with no mutant",
                    Mutants::None,
                    Some([test].into()),
                ))
            }
            None => self.check_in_full(failure, known),
        }
    }

    fn check_in_full(&mut self, failure: Rc<RunResult>, known: &Knowledge) -> Step {
        let (effects, proof) =
            (proof::effects_in(&failure, known.baseline), self.proof_needed(&failure, known));
        let (check, request) = FailureCheck::begin(failure, self.slot(), effects, proof, known);
        self.state = State::Checking(check.into());
        Step::Run(request)
    }

    fn after_check(&mut self, checked: Checked, known: &mut Knowledge) -> Step {
        match checked {
            Checked::Run(request) => Step::Run(request),
            Checked::Believed(failure) => self.detected(failure),
            Checked::Passed(pass) => self.after_pass(Some(pass), known),
            Checked::Erratic(why, failure) => Step::Done(Finding::Doubtful(why, failure)),
            Checked::FailedElsewhere(failure) if self.restarts < MOST_RESTARTS => {
                self.restarts += 1;
                self.after_whole(failure, None, known)
            }
            Checked::FailedElsewhere(failure) => self.restart(failure, known),
            Checked::Blameless(failure) if !known.baseline.has_passed => Step::Done(Finding::Doubtful(
                "the tests failed, though the mutant changed no value".to_owned(),
                failure,
            )),
            Checked::Blameless(failure) => {
                known.distrust(
                    &failure,
                    proof::effects_in(&failure, known.baseline).is_external() && !failure.ran_alone,
                );
                self.restart(failure, known)
            }
            Checked::DisturbedByOthers(control) => {
                known.distrust(&control, true);
                self.restart(control, known)
            }
            Checked::Flaky(control) if !known.baseline.has_passed => {
                known
                    .health
                    .flaky
                    .insert(known.failing_test(&control).unwrap_or_else(|| "the test binary".to_owned()));
                self.after_flaky_failure(control, known)
            }
            Checked::Flaky(control) => {
                known.distrust(&control, false);
                self.restart(control, known)
            }
            Checked::NeverPasses(control) => {
                known.health.note_no_longer_passes();
                Step::Done(Finding::NeverPasses(control))
            }
        }
    }

    /// Only a test of the baseline can be left out of the next run.
    fn after_flaky_failure(&mut self, failure: Rc<RunResult>, known: &mut Knowledge) -> Step {
        if known.baseline.has_passed {
            return self.restart(failure, known);
        }
        let test = known.failing_test(&failure).unwrap_or_else(|| "the test binary".to_owned());
        Step::Done(Finding::Doubtful(format!("{test} is flaky"), failure))
    }

    /// Every trusted test has passed. A flaky one that the mutant may affect must pass once too.
    fn after_pass(&mut self, whole: Option<Rc<RunResult>>, known: &mut Knowledge) -> Step {
        let (tests, reach) = (&known.baseline.tests, self.reach(known));
        let may_affect = |&flaky: &TestId| {
            reach.is_none_or(|reach| {
                reach.outside == Some(true) || reach.infecting().any(|test| tests.outer(test) == flaky)
            })
        };
        self.flaky_to_try =
            known.health.flaky.iter().filter_map(|name| tests.named(name)).filter(may_affect).collect();
        self.whole_pass = whole;
        self.try_next_flaky_test()
    }

    fn try_next_flaky_test(&mut self) -> Step {
        match self.flaky_to_try.pop() {
            Some(test) => self.give_a_chance(Some(test), 0),
            None => Step::Done(Finding::Missed(self.whole_pass.take())),
        }
    }

    /// A flaky test runs by itself at first, which is cheap, and then after the others, which it may need.
    fn give_a_chance(&mut self, test: Option<TestId>, tries: usize) -> Step {
        self.state = State::GivingChances { test, tries: tries + 1 };
        let tests = test.filter(|_| tries < CHANCES / 2).map(|test| [test].into());
        let request = RunRequest::new("to give a flaky test a chance to pass", Mutants::Own, tests);
        Step::Run(RunRequest { with_flaky: test, ..request })
    }
}

/// A run of some of the tests passes when they do, if `TestMain` is known to object to any such run.
fn passes_in_part(result: &RunResult, known: &Knowledge) -> bool {
    result.passed() || known.health.fails_on_partial_run && result.failed_after_its_tests()
}
