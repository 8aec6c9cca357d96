//! Runs the whole suite with one mutant, and checks a failure against runs with none.

use std::rc::Rc;

use super::{Judge, MOST_RESTARTS, State};
use crate::baseline::TestId;
use crate::judge::detection::ran_out_of_memory;
use crate::judge::failure::{Checked, FailureCheck};
use crate::judge::proof::{self, ProofNeeded};
use crate::judge::{Claim, Finding, KillClaim, Knowledge, Mutants, RunRequest, Sharing, Step, plan};
use crate::runner::RunResult;

/// Where processes leave nothing behind, only the machine's load can have changed, which is the same for all.
fn control_of(test: TestId, known: &Knowledge) -> RunRequest {
    // Where processes take turns, a control and the run after it must have the same one.
    let can_share = known.baseline.is_contained && !known.health.runs_one_at_a_time;
    let sharing = if can_share { Sharing::UnderWay } else { Sharing::None };
    RunRequest {
        sharing,
        ..RunRequest::new("to see that its killer passes with no mutant", Mutants::None, Some([test].into()))
    }
}

impl Judge {
    /// Has the whole suite run with only this mutant. A control of its likely killer comes first, where
    /// that spares running the whole suite twice more.
    pub(super) fn confirm_alone(&mut self, known: &Knowledge) -> Step {
        match &self.partial_failure {
            Some((test, failure)) if self.proof_needed(failure, known) == ProofNeeded::Control => {
                let test = self.part_to_repeat(*test, known);
                self.state = State::ControlAheadOfWhole(test);
                Step::Run(control_of(test, known))
            }
            partial => self.run_whole(partial.as_ref().map(|(test, _)| self.part_to_repeat(*test, known))),
        }
    }

    /// The smallest test around one that is known to pass by itself, or else its top-level test.
    pub(super) fn part_to_repeat(&self, test: TestId, known: &Knowledge) -> TestId {
        let tests = &known.baseline.tests;
        tests.lineage(test).find(|test| known.health.pass_apart.contains(test)).unwrap_or(tests.outer(test))
    }

    pub(super) fn run_whole(&mut self, controlled: Option<TestId>) -> Step {
        self.state = State::Whole(controlled);
        let request = RunRequest::new("to run the whole suite with only this mutant", Mutants::Own, None);
        Step::Run(RunRequest { follows_at_once: controlled.is_some(), because: self.needs_whole, ..request })
    }

    /// Whether the mutant made a run fail in a test, or in one of its subtests.
    pub(super) fn failed_in(&self, test: TestId, result: &RunResult, known: &Knowledge) -> bool {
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
        let is_limit_in_doubt = !known.baseline.has_passed && ran_out_of_memory(failure);
        if !has_a_control || is_limit_in_doubt || failure.is_blameless(self.slot()) {
            return ProofNeeded::Control;
        }
        // No budget goes by the clock, so only what another process left could make a test run away.
        if failure.ran_away() && known.baseline.is_contained && !failure.met_a_shortage() {
            return ProofNeeded::None;
        }
        ProofNeeded::of(failure, proof::effects_in(failure, known.baseline))
    }

    pub(super) fn after_whole(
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
        // A partial run is stopped early, so it may have run away only in appearance.
        let first_ran_away = self.partial_failure.as_ref().is_some_and(|(_, first)| first.ran_away());
        let is_second_failure = controlled.is_some_and(|test| self.failed_in(test, &result, known))
            && (result.ran_away() || !first_ran_away);
        if is_second_failure || self.proof_needed(&result, known) == ProofNeeded::None {
            return self.detected(result, known);
        }
        match self.kill_claim(&result, known).filter(|_| !result.is_blameless(self.slot())) {
            Some(claim) => {
                self.state = State::InPool { in_order: Some(result) };
                Step::Confirm(Claim::Kill(KillClaim { has_failed_in_order: true, ..claim }))
            }
            None => self.check(result, known),
        }
    }

    /// The suite has failed in its own order, so the failing test by itself can show that this was no accident.
    pub(super) fn check(&mut self, failure: Rc<RunResult>, known: &mut Knowledge) -> Step {
        let is_worth_it = self.slot().is_some() && !plan::is_quick_suite(known.baseline);
        let test = known.baseline.failed_in(&failure).map(|test| self.part_to_repeat(test, known));
        match test.filter(|test| {
            is_worth_it && !known.health.fail_apart.contains(test) && !failure.is_blameless(self.slot())
        }) {
            Some(test) => {
                self.state = State::RepeatingApart { test, failure, has_passed: false };
                Step::Run(control_of(test, known))
            }
            None => self.check_in_full(failure, known),
        }
    }

    pub(super) fn check_in_full(&mut self, failure: Rc<RunResult>, known: &Knowledge) -> Step {
        let (effects, proof) =
            (proof::effects_in(&failure, known.baseline), self.proof_needed(&failure, known));
        let (check, request) = FailureCheck::begin(failure, self.slot(), effects, proof, known);
        self.state = State::Checking(check.into());
        Step::Run(request)
    }

    pub(super) fn after_check(&mut self, checked: Checked, known: &mut Knowledge) -> Step {
        match checked {
            Checked::Run(request) => Step::Run(request),
            Checked::Believed(failure) => self.detected(failure, known),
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
                known.health.flaky.insert(known.name_of_failure(&control));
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
}
