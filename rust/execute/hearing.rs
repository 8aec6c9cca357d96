//! Puts one mutant to one suite, and believes a failure only once it has a witness: a test that
//! passes without the mutant, run the same way.
//!
//! How much that takes depends on what the test did in the baseline. A deterministic one is its own
//! control. One that depends on chance must fail again. One that uses files, ports or a database
//! must pass without the mutant and then fail again.

use std::sync::Mutex;
use std::time::Duration;

use super::plan;
use super::precedent::Trace;
use crate::error::{Code, Result};
use crate::lab::{Ending, Lab, Overrun, Ran, Turn};
use crate::probe::{Alone, Effects, Steadiness, Subject, Suite, TestSet};
use crate::record::Arming;

/// A failure that took longer than this may be a test's own deadline passing on a busy machine.
const PROMPT: Duration = Duration::from_millis(100);
/// How often tests that fail by themselves get to pass.
const CHANCES: usize = 8;

pub enum Answer {
    Passed(Box<Ran>),
    Detected(Box<Ran>),
    /// These tests alone cannot tell; more of the suite may.
    Unclear,
    Doubtful(String),
    /// Something was learnt about the suite that changes how it is run.
    Restart,
}

pub struct Hearing<'a> {
    pub lab: &'a Lab<'a>,
    pub suite: &'a Suite<'a>,
    /// The mutant's place in the catalogue.
    pub number: usize,
    pub mutant: Subject<'a>,
    pub spent: Mutex<Duration>,
    pub trace: Mutex<Trace>,
}

impl<'a> Hearing<'a> {
    pub fn new(lab: &'a Lab<'a>, suite: &'a Suite<'a>, number: usize, mutant: Subject<'a>) -> Self {
        Self { lab, suite, number, mutant, spent: Mutex::default(), trace: Mutex::default() }
    }

    pub async fn try_tests(&self, set: &TestSet, observe: bool) -> Result<Answer> {
        let ran = self.run_mutant(set, observe, &self.suite.turn(self.lab, set).await).await?;
        if ran.passed() { Ok(Answer::Passed(ran.into())) } else { self.cross_examine(set, ran).await }
    }

    /// For tests whose failure means nothing: one pass is enough, and nothing else is.
    pub async fn try_flaky_tests(&self, set: &TestSet) -> Result<Answer> {
        let mut culprit = None;
        for _ in 0..CHANCES {
            let ran = self.run_mutant(set, false, &self.suite.turn(self.lab, set).await).await?;
            if ran.passed() {
                return Ok(Answer::Passed(ran.into()));
            }
            culprit = ran.culprit().map(str::to_owned);
        }
        Ok(Answer::Doubtful(format!(
            "only {}, which is flaky, fails with it",
            culprit.as_ref().unwrap_or(&self.suite.name)
        )))
    }

    async fn run_mutant(&self, set: &TestSet, observe: bool, turn: &Turn<'_>) -> Result<Ran> {
        let ran = self.suite.run(self.lab, Some(self.number), self.mutant, set, observe, turn).await?;
        *self.spent.lock().unwrap() += ran.usage.wall;
        if let Some(slot) = self.slot().filter(|_| self.suite.shelf.is_some()) {
            self.trace.lock().unwrap().add(self.lab, self.suite, slot, &ran, observe);
        }
        Ok(ran)
    }

    async fn control(&self) -> Result<Subject<'_>> {
        Ok(match self.mutant {
            Subject::Guarded { .. } => Subject::Guarded { arming: Arming::Idle, edit: None },
            Subject::Plain { .. } => {
                Subject::Plain { binary: self.suite.original(self.lab).await?, edit: None }
            }
            Subject::Command { .. } => Subject::Command { edit: None },
        })
    }

    /// The slot of a mutant that can act only through its guard.
    fn slot(&self) -> Option<u32> {
        match self.mutant {
            Subject::Guarded { arming: Arming::Active(slot), edit: None } => Some(slot),
            _ => None,
        }
    }

    /// A mutant that changed no value caused no failure.
    fn is_blameless(&self, ran: &Ran) -> bool {
        self.slot().is_some_and(|slot| !ran.log.is_infected(slot))
    }

    async fn cross_examine(&self, set: &TestSet, ran: Ran) -> Result<Answer> {
        let (suite, baseline) = (self.suite, &self.suite.baseline);
        let culprit = ran.culprit().and_then(|name| baseline.named(name));
        if culprit.is_none() && suite.is_unreliable() {
            return self.try_flaky_tests(set).await;
        }
        if culprit.is_some_and(|test| suite.flaky().contains(&test)) {
            return Ok(Answer::Restart);
        }
        let is_whole = set.len() == baseline.tests.len();
        let is_faithful = is_whole
            || match (self.slot(), culprit) {
                _ if suite.is_entangled() => false,
                (Some(_), Some(test)) => {
                    plan::is_faithful(baseline, set, test, &ran.log, &self.lab.guards.functions)
                }
                (Some(_), None) => ran.log.tests.is_empty(),
                (None, _) => false,
            };
        let mut involved =
            culprit.map_or_else(|| set.clone(), |test| plan::with_setup(baseline, [test].into()));
        involved.extend(set.iter().filter(|&&test| baseline.tests[test].footprint.left_goroutines > 0));
        let is_unprobed = culprit.is_none() && ran.culprit().is_some();
        let effects = if is_unprobed { Effects::ALL } else { baseline.effects(&involved) };
        let is_shortage = ran.met_a_shortage();
        let is_runaway =
            matches!(ran.ending, Ending::Stopped(Overrun::Steps | Overrun::Cpu(_) | Overrun::Memory(_)));
        let only_waited = matches!(ran.ending, Ending::Stopped(Overrun::Idle(_) | Overrun::Timeout(_)));
        let would_repeat_with = |effects: Effects| {
            !is_shortage
                && if is_runaway {
                    !effects.is_external()
                } else {
                    effects.is_deterministic() && !only_waited
                }
        };
        let needs_control_with =
            |effects: Effects| effects.is_external() || is_shortage || ran.usage.wall > PROMPT;
        let (would_repeat, needs_control) = (would_repeat_with(effects), needs_control_with(effects));
        let is_blameless = self.is_blameless(&ran);
        if is_faithful && would_repeat && !is_blameless && (is_whole || culprit.is_none()) {
            return Ok(Answer::Detected(ran.into()));
        }

        // The culprit alone is the cheapest control, and the cheapest thing to run again.
        if let Some(test) = culprit.filter(|_| self.slot().is_some() && !is_blameless) {
            let (alone, by_itself) = (TestSet::from([test]), suite.alone(self.lab, test).await?);
            if is_faithful && would_repeat && by_itself != Alone::Fails {
                return Ok(Answer::Detected(ran.into()));
            }
            // A test can run the same code on other values, so likeness settles only what was not seen.
            let seen_setup = &plan::with_seen_setup(baseline, alone.clone()) & &suite.trusted();
            let stands_for_the_suite = match by_itself {
                _ if !seen_setup.is_subset(set) => false,
                Alone::Alike => true,
                Alone::Passes if is_faithful => true,
                Alone::Passes => {
                    seen_setup != alone && suite.is_alike_after(self.lab, test, seen_setup).await?
                }
                Alone::Fails => false,
            };
            if stands_for_the_suite {
                // A test that needs none of the others is not touched by what they may do.
                let effects = if by_itself == Alone::Alike { baseline.effects(&alone) } else { effects };
                if by_itself == Alone::Alike && would_repeat_with(effects) && (is_runaway || *set == alone) {
                    return Ok(Answer::Detected(ran.into()));
                }
                match self.repeat(&alone, needs_control_with(effects)).await? {
                    Answer::Passed(pass) if *set == alone => return self.weigh(set, *pass).await,
                    Answer::Passed(_) | Answer::Unclear => {}
                    settled => return Ok(settled),
                }
            }
        }
        if !is_faithful && !suite.trusted().is_subset(set) {
            return Ok(Answer::Unclear);
        }
        match self.repeat(set, needs_control || is_blameless || !is_whole).await? {
            Answer::Passed(pass) => self.weigh(set, *pass).await,
            Answer::Unclear => {
                // These tests fail with no mutant, although they seemed to need none of the others.
                suite.mark_entangled();
                Ok(Answer::Restart)
            }
            settled => Ok(settled),
        }
    }

    /// Runs the mutant again. Where tests run one at a time, nothing comes between it and its control.
    async fn repeat(&self, set: &TestSet, needs_control: bool) -> Result<Answer> {
        let (lab, suite) = (self.lab, self.suite);
        let control = if needs_control { Some(self.control().await?) } else { None };
        let turn = suite.turn(lab, set).await;
        let mut leaves_state = false;
        if let Some(control) = control {
            match suite.check_steady(lab, control, set, 1, &turn).await? {
                Steadiness::Steady { needed_clearing } => leaves_state = needed_clearing,
                unsteady => return self.explain(control, set, unsteady, turn).await,
            }
        }
        let again = self.run_mutant(set, false, &turn).await?;
        if again.passed() {
            return Ok(Answer::Passed(again.into()));
        }
        if let Some(control) = control.filter(|_| leaves_state) {
            suite.check_steady(lab, control, set, 1, &turn).await?;
        }
        if self.is_blameless(&again) {
            suite.distrust(
                lab,
                again.culprit(),
                suite.baseline.effects(set).is_external() && !turn.is_exclusive(),
            );
            return Ok(Answer::Restart);
        }
        Ok(Answer::Detected(again.into()))
    }

    /// The tests failed and then passed. Finds out whether that is their own habit or the mutant's.
    async fn weigh(&self, set: &TestSet, pass: Ran) -> Result<Answer> {
        const MORE_RUNS: usize = 4;
        let control = self.control().await?;
        let turn = self.suite.turn(self.lab, set).await;
        let controls = (Duration::from_secs(1).div_duration_f32(pass.usage.wall) as u32).clamp(2, 12);
        match self.suite.check_steady(self.lab, control, set, controls, &turn).await? {
            Steadiness::Steady { .. } => {}
            unsteady => return self.explain(control, set, unsteady, turn).await,
        }
        let mut failures = Vec::new();
        for _ in 0..MORE_RUNS {
            failures.extend(
                Some(self.run_mutant(set, false, &turn).await?)
                    .filter(|ran| !ran.passed() && !self.is_blameless(ran)),
            );
        }
        Ok(match failures.len() {
            0 => Answer::Passed(pass.into()),
            count if count + 1 >= MORE_RUNS => Answer::Detected(failures.swap_remove(0).into()),
            count => Answer::Doubtful(format!(
                "the tests failed with it in {} of {} runs",
                count + 1,
                MORE_RUNS + 2
            )),
        })
    }

    /// Finds out why tests failed with no mutant.
    async fn explain(
        &self,
        control: Subject<'_>,
        set: &TestSet,
        mut steadiness: Steadiness,
        turn: Turn<'_>,
    ) -> Result<Answer> {
        drop(turn);
        if let Steadiness::Unsheltered(culprit) = steadiness {
            let turn = self.lab.exclusive_turn().await;
            steadiness = self.suite.check_steady(self.lab, control, set, 1, &turn).await?;
            if matches!(steadiness, Steadiness::Steady { .. }) {
                self.suite.distrust(self.lab, culprit.as_deref(), true);
            }
        }
        Ok(match steadiness {
            Steadiness::Steady { .. } | Steadiness::Distrusted => Answer::Restart,
            _ if !self.suite.trusted().is_subset(set) => Answer::Unclear,
            _ => {
                let message =
                    format!("the tests of {} no longer pass with no mutant active", self.suite.name);
                self.lab.warn(
                    Code::StateLeftBehind,
                    &message,
                    "clear up what a failed test leaves, in `TestMain` or with `test.reset`",
                );
                Answer::Doubtful(message)
            }
        })
    }
}
