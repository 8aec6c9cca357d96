//! Puts one mutant to one suite, and believes a failure only once it has a witness: a test that
//! passes without the mutant, run the same way.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::evidence::{Step, Suspect};
use super::plan;
use super::retrial::{Retrial, Retried};
use super::trace::Trace;
use crate::error::{Code, Result};
use crate::lab::{Lab, Ran, Turn};
use crate::probe::{Alone, Steadiness, Subject, Suite, TestSet, Trouble};
use crate::record::Arming;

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
        let ran = self.run_mutant(set, observe, &self.turn(set).await).await?;
        if ran.passed() { Ok(Answer::Passed(ran.into())) } else { self.cross_examine(set, ran).await }
    }

    /// For tests whose failure means nothing: one pass is enough, and nothing else is.
    pub async fn try_flaky_tests(&self, set: &TestSet) -> Result<Answer> {
        let mut culprit = None;
        for _ in 0..CHANCES {
            let ran = self.run_mutant(set, false, &self.turn(set).await).await?;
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

    async fn turn(&self, set: &TestSet) -> Turn<'a> {
        self.suite.turn(self.lab, self.mutant, set).await
    }

    async fn run_mutant(&self, set: &TestSet, observe: bool, turn: &Turn<'_>) -> Result<Ran> {
        let ran = self.suite.run(self.lab, Some(self.number), self.mutant, set, observe, turn).await?;
        *self.spent.lock().unwrap() += ran.usage.wall;
        if let Some(slot) = self.slot().filter(|_| self.suite.shelf.is_some()) {
            let (baseline, functions) = (&self.suite.baseline, &self.lab.guards.functions);
            self.trace.lock().unwrap().add(baseline, functions, slot, &ran, observe);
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

    async fn cross_examine(&self, set: &TestSet, ran: Ran) -> Result<Answer> {
        let (suite, baseline) = (self.suite, &self.suite.baseline);
        let (culprit, trusted) = (ran.culprit().and_then(|name| baseline.named(name)), &suite.trusted());
        match culprit {
            None if suite.is_unreliable() => return self.try_flaky_tests(set).await,
            Some(test) if !trusted.contains(&test) => return Ok(Answer::Restart),
            _ => {}
        }
        let (functions, slot, is_entangled) = (&self.lab.guards.functions, self.slot(), suite.is_entangled());
        let evidence =
            Suspect { baseline, functions, trusted, is_entangled, set, slot, ran: &ran, culprit }.evidence();
        if evidence.is_conclusive() {
            return Ok(Answer::Detected(ran.into()));
        }
        if let Some(test) = culprit.filter(|_| evidence.may_stand_alone()) {
            let repeat = match evidence.step_alone(suite.alone(self.lab, test).await?) {
                Step::Believe => return Ok(Answer::Detected(ran.into())),
                Step::Repeat(needs_control) => Some(needs_control),
                Step::RepeatIfAlike(needs_control) => {
                    self.is_alike_after_seen_setup(test).await?.then_some(needs_control)
                }
                Step::Nothing => None,
            };
            if let Some(needs_control) = repeat {
                let alone = TestSet::from([test]);
                match self.repeat(&alone, needs_control).await? {
                    Answer::Passed(pass) if *set == alone => return self.weigh(set, *pass).await,
                    Answer::Passed(_) | Answer::Unclear => {}
                    settled => return Ok(settled),
                }
            }
        }
        if !evidence.fidelity.is_whole() && !suite.trusted().is_subset(set) {
            return Ok(Answer::Unclear);
        }
        match self.repeat(set, evidence.needs_control()).await? {
            Answer::Passed(pass) => self.weigh(set, *pass).await,
            Answer::Unclear => {
                // These tests fail with no mutant, although they seemed to need none of the others.
                suite.mark_entangled();
                Ok(Answer::Restart)
            }
            settled => Ok(settled),
        }
    }

    async fn is_alike_after_seen_setup(&self, test: usize) -> Result<bool> {
        let tests = &plan::with_seen_setup(&self.suite.baseline, [test].into()) & &self.suite.trusted();
        Ok(tests.len() > 1 && self.suite.among(self.lab, test, tests).await? == Alone::Alike)
    }

    async fn repeat(&self, set: &TestSet, needs_control: bool) -> Result<Answer> {
        let sitting = self.sit(set, needs_control).await?;
        let retried = sitting.repeat(needs_control).await?;
        sitting.conclude(retried).await
    }

    async fn weigh(&self, set: &TestSet, pass: Ran) -> Result<Answer> {
        let sitting = self.sit(set, true).await?;
        let retried = sitting.weigh(pass).await?;
        sitting.conclude(retried).await
    }

    async fn sit<'s>(&'s self, set: &'s TestSet, needs_control: bool) -> Result<Sitting<'s, 'a>> {
        let failed_by = Instant::now();
        // A control may need a build, which must not hold up those that wait for a turn.
        if needs_control {
            self.control().await?;
        }
        Ok(Sitting { hearing: self, set, failed_by, turn: self.turn(set).await })
    }
}

/// One turn, in which tests that failed with the mutant run again.
struct Sitting<'s, 'a> {
    hearing: &'s Hearing<'a>,
    set: &'s TestSet,
    failed_by: Instant,
    turn: Turn<'a>,
}

impl Retrial for Sitting<'_, '_> {
    async fn control(&self, passes: u32) -> Result<Steadiness> {
        let Self { hearing: Hearing { lab, suite, .. }, set, failed_by, turn } = self;
        match self.hearing.control().await? {
            Subject::Guarded { .. } if passes == 1 && !turn.is_exclusive() => {
                suite.check_steady_since(lab, set, *failed_by, turn).await
            }
            control => suite.check_steady(lab, control, set, passes, turn).await,
        }
    }

    async fn run_mutant(&self) -> Result<Ran> {
        self.hearing.run_mutant(self.set, false, &self.turn).await
    }

    fn slot(&self) -> Option<u32> {
        self.hearing.slot()
    }
}

impl Sitting<'_, '_> {
    async fn conclude(self, retried: Retried) -> Result<Answer> {
        let Hearing { lab, suite, .. } = self.hearing;
        Ok(match retried {
            Retried::Failed(ran) => Answer::Detected(ran.into()),
            Retried::Passed(ran) => Answer::Passed(ran.into()),
            Retried::Erratic(why, _) => Answer::Doubtful(why),
            Retried::Blameless(ran) => {
                let is_external = suite.baseline.effects(self.set).is_external();
                suite.distrust(lab, ran.culprit(), is_external && !self.turn.is_exclusive());
                Answer::Restart
            }
            Retried::Unsteady(trouble, ran) => self.explain(trouble, &ran).await?,
        })
    }

    /// Finds out why tests failed with no mutant.
    async fn explain(self, mut trouble: Trouble, failure: &Ran) -> Result<Answer> {
        let (Hearing { lab, suite, .. }, set) = (self.hearing, self.set);
        drop(self.turn);
        if trouble == Trouble::Unsheltered {
            let (control, turn) = (self.hearing.control().await?, lab.exclusive_turn().await);
            match suite.check_steady(lab, control, set, 1, &turn).await? {
                Steadiness::Unsteady(by_themselves, _) => trouble = by_themselves,
                Steadiness::Steady { .. } => {
                    suite.distrust(lab, failure.culprit(), true);
                    return Ok(Answer::Restart);
                }
            }
        }
        Ok(match trouble {
            Trouble::Flaky => Answer::Restart,
            _ if !suite.trusted().is_subset(set) => Answer::Unclear,
            _ => {
                let message = format!("the tests of {} no longer pass with no mutant active", suite.name);
                lab.warn(
                    Code::StateLeftBehind,
                    &message,
                    "clear up what a failed test leaves, in `TestMain` or with `test.reset`",
                );
                Answer::Doubtful(message)
            }
        })
    }
}
