//! Deals with tests that fail at times by themselves: one pass is enough, and a failure shows nothing.

use std::rc::Rc;

use super::{Judge, State};
use crate::baseline::TestId;
use crate::judge::{Finding, Knowledge, Mutants, RunRequest, Step};
use crate::runner::RunResult;

/// How often such a test gets to pass.
const CHANCES: usize = 8;

impl Judge {
    /// Only a test of the baseline can be left out of the next run.
    pub(super) fn after_flaky_failure(&mut self, failure: Rc<RunResult>, known: &mut Knowledge) -> Step {
        if known.baseline.has_passed {
            return self.restart(failure, known);
        }
        let test = known.name_of_failure(&failure);
        Step::Done(Finding::Doubtful(format!("{test} is flaky"), failure))
    }

    /// Every trusted test has passed. A flaky one that the mutant may affect must pass once too.
    pub(super) fn after_pass(&mut self, whole: Option<Rc<RunResult>>, known: &mut Knowledge) -> Step {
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
    pub(super) fn give_a_chance(&mut self, test: Option<TestId>, tries: usize) -> Step {
        self.state = State::GivingChances { test, tries: tries + 1 };
        let tests = test.filter(|_| tries < CHANCES / 2).map(|test| [test].into());
        let request = RunRequest::new("to give a flaky test a chance to pass", Mutants::Own, tests);
        Step::Run(RunRequest { with_flaky: test, ..request })
    }

    pub(super) fn after_chance(
        &mut self,
        test: Option<TestId>,
        tries: usize,
        result: Rc<RunResult>,
        known: &mut Knowledge,
    ) -> Step {
        match (result.passed(), test) {
            (true, Some(_)) => self.try_next_flaky_test(),
            (true, None) => self.after_pass(Some(result), known),
            (false, _) if tries < CHANCES => self.give_a_chance(test, tries),
            (false, _) => {
                let why = format!("only {}, which is flaky, fails with it", known.name_of_failure(&result));
                Step::Done(Finding::Doubtful(why, result))
            }
        }
    }
}
