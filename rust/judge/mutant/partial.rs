//! Tries the tests that a mutant infects, and makes a claim of what they show.

use std::rc::Rc;

use super::{Judge, State, passes_in_part};
use crate::baseline::{Reach, TestId, TestSet};
use crate::judge::{Claim, KillClaim, Knowledge, Mutants, RunRequest, Step, SurvivorClaim};
use crate::record::Traits;
use crate::runner::{Ending, RunResult};

impl Judge {
    pub(super) fn try_next_group(&mut self) -> Step {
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

    pub(super) fn after_group(
        &mut self,
        tests: TestSet,
        result: Rc<RunResult>,
        known: &mut Knowledge,
    ) -> Step {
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

    pub(super) fn after_group_without_it(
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

    pub(super) fn kill_claim(&self, failure: &RunResult, known: &Knowledge) -> Option<KillClaim> {
        // A repeat can recover from a panic, but not from a fatal error or from being stopped.
        let can_be_repeated = failure.ending == Ending::Failed && !failure.output.contains("fatal error: ");
        if !self.candidate.may_pool || !can_be_repeated {
            return None;
        }
        KillClaim::new(self.slot()?, known.baseline.failed_in(failure)?, known)
    }
}
