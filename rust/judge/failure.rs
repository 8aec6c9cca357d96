//! Finds out whether a failure of the whole suite was the mutant's doing: the tests must pass without
//! it, and fail with it again.

use std::rc::Rc;

use super::controls::{Controls, Steadiness};
use super::proof::ProofNeeded;
use super::{Knowledge, Mutants, RunRequest};
use crate::instrument::Effects;
use crate::runner::RunResult;

/// How often a mutant runs again after it has both failed and passed.
const MORE_RUNS: usize = 4;

pub enum Checked {
    Run(RunRequest),
    Believed(Rc<RunResult>),
    Passed(Rc<RunResult>),
    /// It failed again, but in a test that the control did not vouch for.
    FailedElsewhere(Rc<RunResult>),
    /// Why neither the passes nor the failures can be believed, and one of the latter.
    Erratic(String, Rc<RunResult>),
    /// The tests failed twice, though the mutant changed no value.
    Blameless(Rc<RunResult>),
    /// The rest hold a failure with no mutant.
    Flaky(Rc<RunResult>),
    DisturbedByOthers(Rc<RunResult>),
    NeverPasses(Rc<RunResult>),
}

enum Stage {
    /// `pass` is set once the mutant has also passed.
    Control {
        controls: Controls,
        pass: Option<Rc<RunResult>>,
    },
    /// After this control failed beside other processes.
    ControlAlone {
        controls: Controls,
        failed_control: Rc<RunResult>,
    },
    Repeat {
        needs_clearing: bool,
    },
    /// A run with no mutant clears up what this failure left.
    Clearing(Rc<RunResult>),
    MoreRuns {
        pass: Rc<RunResult>,
        failures: Vec<Rc<RunResult>>,
        runs: usize,
    },
}

pub struct FailureCheck {
    failure: Rc<RunResult>,
    /// Set if the mutant can act only through the guard in this slot.
    slot: Option<u32>,
    is_external: bool,
    is_exclusive: bool,
    last_control: Option<Rc<RunResult>>,
    stage: Stage,
}

impl FailureCheck {
    pub fn begin(
        failure: Rc<RunResult>,
        slot: Option<u32>,
        effects: Effects,
        proof: ProofNeeded,
        known: &Knowledge,
    ) -> (Self, RunRequest) {
        // With no baseline, the first control must find flakiness too. Nor is any verdict taken back
        // when processes turn out to disturb each other, so they get no chance to.
        let is_first =
            !known.baseline.has_passed && !known.health.witnesses.contains(&known.failing_test(&failure));
        let (is_external, seeks_flakiness) = (effects.is_external(), is_first && !effects.is_deterministic());
        let passes = if seeks_flakiness { Controls::passes_worth_seeking(failure.usage.wall) } else { 1 };
        let stage = match proof {
            ProofNeeded::Control => {
                Stage::Control { controls: Controls::new(passes, is_external), pass: None }
            }
            _ => Stage::Repeat { needs_clearing: false },
        };
        let is_exclusive = is_external && !known.baseline.has_passed;
        let check = Self { failure, slot, is_external, is_exclusive, last_control: None, stage };
        let request = check.request();
        (check, request)
    }

    fn request(&self) -> RunRequest {
        let (why, mutants) = match self.stage {
            Stage::Control { .. } => ("to see that the suite passes with no mutant", Mutants::None),
            Stage::ControlAlone { .. } => ("to see whether it passes with nothing beside it", Mutants::None),
            Stage::Repeat { .. } => ("to see the failure again", Mutants::Own),
            Stage::Clearing(_) => ("to clear up what the failure left", Mutants::None),
            Stage::MoreRuns { .. } => {
                ("to see how often it fails, having both failed and passed", Mutants::Own)
            }
        };
        RunRequest { is_exclusive: self.is_exclusive, ..RunRequest::new(why, mutants, None).at_once() }
    }

    fn go_on(&mut self, stage: Stage) -> Checked {
        self.stage = stage;
        Checked::Run(self.request())
    }

    pub fn step(&mut self, result: Rc<RunResult>, known: &mut Knowledge) -> Checked {
        // With no baseline some other test may be red, which does this one's evidence no harm.
        let control_passed = result.passed()
            || !known.baseline.has_passed && result.shows_a_pass_of(self.failure.failing_test());
        match &mut self.stage {
            Stage::Control { controls, pass } => {
                let Some(steadiness) = controls.add(result.clone(), control_passed) else {
                    return Checked::Run(self.request());
                };
                let pass = pass.take();
                self.after_controls(steadiness, pass, result, known)
            }
            Stage::ControlAlone { controls, failed_control } => match controls.add(result, control_passed) {
                None => Checked::Run(self.request()),
                Some(Steadiness::Steady { .. }) => Checked::DisturbedByOthers(failed_control.clone()),
                Some(Steadiness::NeverPasses(control)) => Checked::NeverPasses(control),
                Some(Steadiness::Flaky(control) | Steadiness::FailedBesideOthers(control)) => {
                    Checked::Flaky(control)
                }
            },
            Stage::Repeat { .. } if result.passed() => {
                let controls =
                    Controls::new(Controls::passes_worth_seeking(result.usage.wall), self.is_external);
                self.go_on(Stage::Control { controls, pass: Some(result) })
            }
            Stage::Repeat { needs_clearing: true } => self.go_on(Stage::Clearing(result)),
            Stage::Repeat { .. } => self.after_second_failure(result),
            Stage::Clearing(failure) => {
                let failure = failure.clone();
                self.after_second_failure(failure)
            }
            Stage::MoreRuns { pass, failures, runs } => {
                *runs += 1;
                failures.extend(
                    Some(result).filter(|result| !result.passed() && !result.is_blameless(self.slot)),
                );
                let (failed, in_all) = (failures.len() + 1, MORE_RUNS + 2);
                match failures.first().cloned() {
                    _ if *runs < MORE_RUNS => Checked::Run(self.request()),
                    None => Checked::Passed(pass.clone()),
                    Some(failure) if failed >= MORE_RUNS => self.after_second_failure(failure),
                    Some(failure) => Checked::Erratic(
                        format!("the tests failed with it in {failed} of {in_all} runs"),
                        failure,
                    ),
                }
            }
        }
    }

    fn after_controls(
        &mut self,
        steadiness: Steadiness,
        pass: Option<Rc<RunResult>>,
        last: Rc<RunResult>,
        known: &mut Knowledge,
    ) -> Checked {
        match steadiness {
            Steadiness::Steady { needed_clearing } => {
                if !known.baseline.has_passed {
                    known.health.witnesses.insert(known.failing_test(&self.failure));
                    known.health.usage = last.usage;
                }
                self.last_control = Some(last);
                self.go_on(match pass {
                    Some(pass) => Stage::MoreRuns { pass, failures: Vec::new(), runs: 0 },
                    None => Stage::Repeat { needs_clearing: needed_clearing },
                })
            }
            Steadiness::FailedBesideOthers(failed_control) => {
                self.is_exclusive = true;
                self.go_on(Stage::ControlAlone { controls: Controls::new(1, true), failed_control })
            }
            Steadiness::Flaky(control) => Checked::Flaky(control),
            Steadiness::NeverPasses(control) => Checked::NeverPasses(control),
        }
    }

    fn after_second_failure(&self, failure: Rc<RunResult>) -> Checked {
        let is_vouched_for = match &self.last_control {
            Some(control) => control.shows_a_pass_of(failure.failing_test()),
            None => failure.failing_test() == self.failure.failing_test(),
        };
        if failure.is_blameless(self.slot) {
            Checked::Blameless(failure)
        } else if is_vouched_for {
            Checked::Believed(failure)
        } else {
            Checked::FailedElsewhere(failure)
        }
    }
}
