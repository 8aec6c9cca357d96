//! Looks for a failed assertion to name for a mutant that hangs a slow test. It is detected either way.

use std::rc::Rc;

use super::partial::control_apart;
use super::{Judge, State, passes_in_part};
use crate::judge::detection::verdict;
use crate::judge::{Finding, Knowledge, Mutants, RunRequest, Step, plan};
use crate::runner::RunResult;
use crate::verdict::Outcome;

fn is_kill(failure: &RunResult) -> bool {
    !failure.passed() && verdict("", failure).outcome == Outcome::Killed
}

impl Judge {
    /// Takes a failure that is believed.
    pub(super) fn detected(&mut self, failure: Rc<RunResult>, known: &Knowledge) -> Step {
        let tests = &known.baseline.tests;
        let hung = known
            .baseline
            .failed_in(&failure)
            .filter(|&test| !tests[tests.outer(test)].is_quick() && !is_kill(&failure));
        let later =
            hung.zip(self.reach(known)).map(|(test, reach)| plan::quick_tests_after(test, known, reach));
        let Some(later) = later.filter(|later| !later.is_empty()) else {
            return Step::Done(Finding::Detected(failure));
        };
        self.state = State::SeekingWitness { hang: failure, witness: None };
        Step::Run(RunRequest::tentative("to look for a quick test that it fails", Mutants::Own, Some(later)))
    }

    pub(super) fn after_seeking_witness(
        &mut self,
        hang: Rc<RunResult>,
        witness: Option<Rc<RunResult>>,
        result: Rc<RunResult>,
        known: &Knowledge,
    ) -> Step {
        let is_its_doing = is_kill(&result) && !result.is_blameless(self.slot()) && result.refused.is_none();
        match (witness, known.baseline.failed_in(&result).filter(|_| is_its_doing)) {
            (Some(witness), _) if passes_in_part(&result, known) => Step::Done(Finding::Detected(witness)),
            (None, Some(failed)) => {
                self.state = State::SeekingWitness { hang, witness: Some(result) };
                Step::Run(control_apart(
                    "to see that this test needs no others",
                    [self.part_to_repeat(failed, known)].into(),
                ))
            }
            _ => Step::Done(Finding::Detected(hang)),
        }
    }
}
