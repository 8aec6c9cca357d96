//! Tries the tests that a mutant infects, and makes a claim of what they show.

use std::rc::Rc;

use super::{Judge, State, passes_in_part};
use crate::baseline::{Reach, TestId, TestSet};
use crate::judge::{Claim, KillClaim, Knowledge, Mutants, RunRequest, Step, SurvivorClaim};
use crate::record::{Status, Traits};
use crate::runner::{Ending, RunResult};

fn control_apart(why: &'static str, tests: TestSet) -> RunRequest {
    RunRequest {
        is_reusable: true,
        takes_fingerprints: true,
        ..RunRequest::new(why, Mutants::None, Some(tests))
    }
}

impl Judge {
    pub(super) fn try_next_group(&mut self, known: &Knowledge) -> Step {
        if let Some(tests) = self.groups.pop_front() {
            self.state = State::Trying(tests.clone());
            let request = RunRequest::new("to try the tests that it infects", Mutants::Own, Some(tests));
            return Step::Run(RunRequest { takes_fingerprints: self.may_claim_survival(), ..request });
        }
        match self.candidate.guard {
            Some(guard) if self.may_claim_survival() && self.took_effect_as_usual(known) => {
                self.state = State::InPool { in_order: None };
                let (passed, infected) =
                    (std::mem::take(&mut self.passed), std::mem::take(&mut self.infected));
                Step::Confirm(Claim::Survival(SurvivorClaim { guard, passed, infected }))
            }
            _ => self.run_whole(None),
        }
    }

    fn may_claim_survival(&self) -> bool {
        self.candidate.may_pool && self.is_plan_complete
    }

    /// In a pool, what one mutant leaves could cancel what another does.
    pub(super) fn after_comparing_state(
        &mut self,
        states: &[u64],
        control: &RunResult,
        known: &Knowledge,
    ) -> Step {
        self.is_plan_complete &= passes_in_part(control, known) && control.log.states_left() == states;
        self.try_next_group(known)
    }

    /// A test that takes another way without the rest of the suite shows nothing by passing. A parallel
    /// test may have been credited with the infections of another.
    fn took_effect_as_usual(&self, known: &Knowledge) -> bool {
        let tests = &known.baseline.tests;
        let infected: TestSet = self.infected.iter().map(|&test| tests.outer(test)).collect();
        self.trusted_infecting(known).all(|test| {
            infected.contains(&tests.outer(test)) || tests.lineage(test).any(|test| tests[test].is_parallel())
        })
    }

    fn trusted_infecting<'a>(&self, known: &'a Knowledge) -> impl Iterator<Item = TestId> + use<'a> {
        let (tests, flaky) = (&known.baseline.tests, &known.health.flaky);
        self.reach(known)
            .into_iter()
            .flat_map(Reach::infecting)
            .filter(|&test| !flaky.contains(&tests[tests.outer(test)].name))
    }

    pub(super) fn after_group(
        &mut self,
        tests: TestSet,
        result: Rc<RunResult>,
        known: &mut Knowledge,
    ) -> Step {
        if passes_in_part(&result, known) {
            let tree = &known.baseline.tests;
            let skipped = result.log.tests.iter().filter(|test| test.status == Status::Skipped);
            self.is_plan_complete &=
                skipped.filter_map(|test| tree.named(&test.name)).all(|test| tree[test].skipped);
            let infected =
                known.baseline.infected_in(&result.log, self.slot().expect("only a guard has groups"));
            let with_effect = tree.running_with(infected.iter().copied());
            self.passed.extend(tests.iter().filter(|&&test| with_effect[test]));
            self.infected.extend(infected);
            known.health.pass_apart.extend(&tests);
            let usually_changes_state =
                |&test: &TestId| tree[tree.outer(test)].traits.contains(Traits::CHANGES_STATE);
            let states = result.log.states_left();
            if !self.may_claim_survival() || states.is_empty() && !tests.iter().any(usually_changes_state) {
                return self.try_next_group(known);
            }
            self.state = State::ComparingFingerprints(states);
            return Step::Run(control_apart(
                "to see whether the mutant changed what these tests leave",
                tests,
            ));
        }
        let failed = known.baseline.failed_in(&result);
        let tree = &known.baseline.tests;
        // A failure in a parent's own code lies in none of the chosen subtests.
        let chosen = failed.and_then(|failed| tree.lineage(failed).find(|test| tests.contains(test)));
        if chosen.is_some_and(|test| known.health.pass_apart.contains(&test)) {
            return self.after_partial_failure(result, known);
        }
        let tests = chosen.map_or(tests, |test| [test].into());
        self.state = State::TryingWithoutIt(tests.clone(), result);
        Step::Run(control_apart("to see that these tests need no others", tests))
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
        let forerunners = self.infected_before(test, &failure, known);
        self.partial_failure = Some((test, failure.clone()));
        match (self.kill_claim(&failure, known), forerunners) {
            (Some(claim), None) => self.claim_kill(claim),
            (Some(claim), Some(tests))
                if !tests.iter().any(|test| known.health.fail_apart.contains(test)) =>
            {
                self.state = State::TryingAfterEarlier(claim);
                Step::Run(RunRequest::new(
                    "to try its killer after the earlier tests that it infects",
                    Mutants::Own,
                    Some(tests),
                ))
            }
            _ => self.confirm_alone(known),
        }
    }

    fn claim_kill(&mut self, claim: KillClaim) -> Step {
        self.state = State::InPool { in_order: None };
        Step::Confirm(Claim::Kill(claim))
    }

    pub(super) fn after_earlier_tests(
        &mut self,
        claim: KillClaim,
        result: Rc<RunResult>,
        known: &mut Knowledge,
    ) -> Step {
        if self.failed_in(claim.test, &result, known) { self.claim_kill(claim) } else { self.run_whole(None) }
    }

    /// A pool runs the earlier tests with no mutant. By hand they have it, and may leave other state for the
    /// killer. Gives those that it infects, with the killer, unless they all ran before this failure.
    fn infected_before(&self, failed: TestId, failure: &RunResult, known: &Knowledge) -> Option<TestSet> {
        let tests = &known.baseline.tests;
        let killer = tests.outer(failed);
        let may_come_first = |test: TestId| {
            let outer = tests.outer(test);
            let is_after_all_serial = tests[killer].is_parallel() && !tests[outer].is_parallel();
            outer < killer && !tests[outer].is_parallel() || is_after_all_serial
        };
        let earlier: TestSet = self.trusted_infecting(known).filter(|&test| may_come_first(test)).collect();
        let ran: TestSet = failure.log.tests.iter().filter_map(|test| tests.named(&test.name)).collect();
        (!earlier.is_subset(&ran))
            .then(|| earlier.into_iter().map(|test| tests.outer(test)).chain([killer]).collect())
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
