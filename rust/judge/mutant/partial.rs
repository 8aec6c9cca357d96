//! Tries the tests that a mutant infects, and makes a claim of what they show.

use std::rc::Rc;
use std::time::Duration;

use super::{Judge, State, passes_in_part};
use crate::baseline::{Reach, TestId, TestSet};
use crate::judge::{Claim, KillClaim, Knowledge, Mutants, RunRequest, Sharing, Step, SurvivorClaim, plan};
use crate::runner::{Ending, RunResult, TENTATIVE_CPU_FACTOR};

pub(super) fn control_apart(why: &'static str, tests: TestSet) -> RunRequest {
    RunRequest {
        sharing: Sharing::Any,
        takes_fingerprints: true,
        ..RunRequest::new(why, Mutants::None, Some(tests))
    }
}

impl Judge {
    pub(super) fn try_next_group(&mut self, known: &Knowledge) -> Step {
        if let Some(tests) = self.groups.pop_front() {
            // Most mutants fail, and have no use for fingerprints. Where those cost more than a process, they wait for a pass.
            let is_cheap = known.baseline.on_a_fingerprint * (tests.len() as u32)
                < known.baseline.startup.max(known.baseline.tests.duration_of(&tests) / 4);
            let takes_fingerprints = self.may_claim_survival() && (self.has_passed_some || is_cheap);
            self.state = State::Trying(tests.clone());
            let request =
                RunRequest::tentative("to try the tests that it infects", Mutants::Own, Some(tests));
            return Step::Run(RunRequest { takes_fingerprints, ..request });
        }
        self.needs_whole_if(!self.took_effect_as_usual(known), "its tests take another way by themselves");
        match self.candidate.guard {
            Some(guard) if self.may_claim_survival() => {
                self.state = State::InPool { in_order: None };
                let (passed, infected) =
                    (std::mem::take(&mut self.passed), std::mem::take(&mut self.infected));
                Step::Confirm(Claim::Survival(SurvivorClaim { guard, passed, infected }))
            }
            _ => self.run_whole(None),
        }
    }

    fn may_claim_survival(&self) -> bool {
        self.needs_whole.is_none()
    }

    fn infects_outside(&self, known: &Knowledge) -> bool {
        self.slot().is_some_and(|slot| known.baseline.infects_outside(slot))
    }

    /// What its tests changed, and the state at their start if it can have changed that.
    fn states_in(&self, result: &RunResult, known: &Knowledge) -> Vec<u64> {
        let at_start = result.log.variables_at_start.filter(|_| self.infects_outside(known));
        at_start.into_iter().chain(result.log.states_left()).collect()
    }

    /// In a pool, what one mutant leaves could cancel what another does.
    pub(super) fn after_comparing_state(
        &mut self,
        states: &[u64],
        control: &RunResult,
        known: &Knowledge,
    ) -> Step {
        let leaves_the_same = passes_in_part(control, known) && self.states_in(control, known) == states;
        self.needs_whole_if(!leaves_the_same, "its tests leave other state with it");
        self.try_next_group(known)
    }

    /// A test that takes another way without the rest of the suite shows nothing by passing. A parallel
    /// test may have been credited with the infections of another.
    fn took_effect_as_usual(&self, known: &Knowledge) -> bool {
        let tests = &known.baseline.tests;
        let infected: TestSet = self.infected.iter().map(|&test| tests.outer(test)).collect();
        self.trusted_infecting(known).all(|test| {
            infected.contains(&tests.outer(test)) || tests.lineage(test).any(|test| tests[test].is_parallel)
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
            return self.after_group_passed(tests, &result, known);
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

    fn after_group_passed(&mut self, tests: TestSet, result: &RunResult, known: &mut Knowledge) -> Step {
        let is_first_pass = !std::mem::replace(&mut self.has_passed_some, true);
        if is_first_pass && self.may_claim_survival() && result.log.on_fingerprints.is_none() {
            self.groups.push_front(tests);
            return self.try_next_group(known);
        }
        let tree = &known.baseline.tests;
        let has_unseen_start = self.infects_outside(known) && result.log.variables_at_start.is_none();
        self.needs_whole_if(has_unseen_start, "fingerprints do not see what its initialiser left");
        let skips_more = known.baseline.skips_more_in(&result.log);
        self.needs_whole_if(skips_more, "its tests skip themselves without the others");
        let infected = known.baseline.infected_in(&result.log, self.slot().expect("only a guard has groups"));
        let with_effect = tree.running_with(infected.iter().copied());
        let is_everywhere = self.infects_outside(known);
        self.passed.extend(tests.iter().filter(|&&test| is_everywhere || with_effect[test]));
        self.infected.extend(infected);
        known.health.pass_apart.extend(&tests);
        let usually_changes_state = |&test: &TestId| tree[tree.outer(test)].changes_state();
        let states = self.states_in(result, known);
        if !self.may_claim_survival() || states.is_empty() && !tests.iter().any(usually_changes_state) {
            return self.try_next_group(known);
        }
        self.state = State::ComparingFingerprints(states);
        // A slow test that changes nothing adds nothing to the comparison.
        let matters = |test: &TestId| tree[*test].is_quick() || usually_changes_state(test);
        let tests = Some(TestSet::from_iter(tests.iter().copied().filter(matters)))
            .filter(|some| !some.is_empty())
            .unwrap_or(tests);
        Step::Run(control_apart("to see whether the mutant changed what these tests leave", tests))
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

    pub(super) fn after_partial_failure(&mut self, failure: Rc<RunResult>, known: &mut Knowledge) -> Step {
        let Some(test) = known.baseline.failed_in(&failure).filter(|_| !failure.is_blameless(self.slot()))
        else {
            return self.run_whole(None);
        };
        self.partial_failure = Some((test, failure.clone()));
        let (tests, earlier) = (&known.baseline.tests, self.needed_before(test, &failure, known));
        let saves_time = |earlier: &TestSet| {
            let is_cheaper = plan::is_far_less(tests.duration_of(earlier), tests.duration_until(test));
            is_cheaper
                && !self.has_tried_earlier_tests
                && !earlier.iter().any(|test| known.health.fail_apart.contains(test))
        };
        match (self.kill_claim(&failure, known), earlier) {
            (Some(claim), None) => {
                self.state = State::InPool { in_order: None };
                Step::Confirm(Claim::Kill(claim))
            }
            (Some(_), Some(earlier)) if saves_time(&earlier) => {
                self.state = State::TryingAfterEarlier(earlier.clone());
                let why = "to try its killer after the earlier tests that matter";
                Step::Run(RunRequest::tentative(why, Mutants::Own, Some(earlier)))
            }
            (claim, _) => {
                let unrepeatable = Some("its failure cannot be repeated in a pool");
                self.needs_whole =
                    claim.map_or(unrepeatable, |_| Some("most earlier tests matter to its killer"));
                self.confirm_alone(known)
            }
        }
    }

    pub(super) fn after_earlier_tests(
        &mut self,
        tests: TestSet,
        result: Rc<RunResult>,
        known: &mut Knowledge,
    ) -> Step {
        if passes_in_part(&result, known) {
            self.needs_whole = Some("the earlier tests make its killer pass");
            return self.run_whole(None);
        }
        self.has_tried_earlier_tests = true;
        self.after_group(tests, result, known)
    }

    /// A pool may show the killer other state than it finds by hand: the earlier tests run there with no mutant,
    /// and each repeat finds what the last one changed. So the killer must also fail after the earlier tests that
    /// the mutant infects, and those that change what it does itself. Gives those with the killer, unless
    /// they all ran before this failure.
    fn needed_before(&self, failed: TestId, failure: &RunResult, known: &Knowledge) -> Option<TestSet> {
        let tests = &known.baseline.tests;
        let killer = tests.outer(failed);
        let may_come_first = |test: TestId| {
            let outer = tests.outer(test);
            let is_after_all_serial = tests[killer].is_parallel && !tests[outer].is_parallel;
            outer < killer && !tests[outer].is_parallel || is_after_all_serial
        };
        // A parallel test changes state before it pauses too. So do the killer's own subtests before the failure.
        let is_last = tests.lineage(failed).any(|test| tests[test].is_parallel);
        let may_change_first =
            |&test: &TestId| test < failed || may_come_first(test) || is_last && tests.outer(test) == killer;
        let change_the_same = tests.changing_the_same_as(killer).flat_map(|test| tests.subtree(test));
        let infecting = self.trusted_infecting(known).filter(|&test| may_come_first(test));
        let earlier: TestSet = infecting.chain(change_the_same.filter(may_change_first)).collect();
        let ran: TestSet = failure.log.tests.iter().filter_map(|test| tests.named(&test.name)).collect();
        (!earlier.is_subset(&ran))
            .then(|| earlier.into_iter().map(|test| tests.outer(test)).chain([killer]).collect())
    }

    pub(super) fn kill_claim(&self, failure: &RunResult, known: &Knowledge) -> Option<KillClaim> {
        // A repeat can recover from a panic in the test's own goroutine, which names the test as failed. It cannot
        // recover from one elsewhere, from an exit, from a fatal error or from being stopped.
        let can_be_repeated = failure.ending == Ending::Failed
            && !failure.failed_tests().is_empty()
            && !failure.output.contains("fatal error: ");
        if !self.candidate.may_pool || !can_be_repeated {
            return None;
        }
        let claim = KillClaim::new(self.slot()?, known.baseline.failed_in(failure)?, known)?;
        // A pool would take it for a runaway, and have to start again.
        if failure.usage.cpu > TENTATIVE_CPU_FACTOR * known.baseline.usage.cpu + Duration::from_secs(1) {
            return None;
        }
        // A test may fail only at a deadline of its own, and the repeats in one pool wait in turn.
        let waited = failure.usage.idle.saturating_sub(known.baseline.usage.idle);
        Some(KillClaim { duration: claim.duration + waited, ..claim })
    }
}
