//! Puts one mutant to one suite, and believes a failure only once it has a witness: a test that
//! passes without the mutant, run the same way.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::burden::Burden;
use super::fidelity::{Failure, Fidelity};
use super::plan;
use super::precedent::Trace;
use crate::error::{Code, Result};
use crate::instrument::Effects;
use crate::lab::{Lab, Ran, Turn};
use crate::probe::{Alone, Steadiness, Subject, Suite, TestSet};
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

    fn fidelity(&self, set: &TestSet, ran: &Ran, culprit: Option<usize>) -> Fidelity {
        let (baseline, functions) = (&self.suite.baseline, &self.lab.guards.functions);
        let fidelity = match (self.slot(), culprit) {
            _ if set.len() == baseline.tests.len() => return Fidelity::all(true),
            (Some(slot), Some(culprit)) => Failure { baseline, functions, set, slot, log: &ran.log, culprit }
                .fidelity(&self.suite.trusted()),
            (slot, _) => Fidelity::all(slot.is_some() && ran.log.tests.is_empty()),
        };
        Fidelity { has_all_setup: fidelity.has_all_setup && !self.suite.is_entangled(), ..fidelity }
    }

    /// What the tests that can have had a part in a failure may do.
    fn effects_behind(&self, set: &TestSet, ran: &Ran, culprit: Option<usize>) -> Effects {
        let baseline = &self.suite.baseline;
        let mut involved = match culprit {
            Some(test) => plan::with_setup(baseline, [test].into()),
            None if ran.culprit().is_some() => return Effects::ALL,
            None => set.clone(),
        };
        involved.extend(set.iter().filter(|&&test| baseline.tests[test].footprint.left_goroutines > 0));
        baseline.effects_in_a_shared_world(&involved)
    }

    async fn cross_examine(&self, set: &TestSet, ran: Ran) -> Result<Answer> {
        let suite = self.suite;
        let culprit = ran.culprit().and_then(|name| suite.baseline.named(name));
        if culprit.is_none() && suite.is_unreliable() {
            return self.try_flaky_tests(set).await;
        }
        if culprit.is_some_and(|test| suite.flaky().contains(&test)) {
            return Ok(Answer::Restart);
        }
        let (is_whole, is_blameless) =
            (set.len() == suite.baseline.tests.len(), ran.is_blameless(self.slot()));
        let (fidelity, burden) =
            (self.fidelity(set, &ran, culprit), Burden::of(&ran, self.effects_behind(set, &ran, culprit)));
        let is_plain = fidelity.is_whole() && burden == Burden::None && !is_blameless;
        if is_plain && (is_whole || culprit.is_none()) {
            return Ok(Answer::Detected(ran.into()));
        }

        // The culprit alone is the cheapest control, and the cheapest thing to run again.
        let may_stand_alone = self.slot().is_some() && !is_blameless && fidelity.has_seen_setup;
        if let Some(test) = culprit.filter(|_| may_stand_alone) {
            let (alone, by_itself) = (TestSet::from([test]), suite.alone(self.lab, test).await?);
            let own_burden = match by_itself {
                Alone::Fails => None,
                _ if is_plain => return Ok(Answer::Detected(ran.into())),
                // A test that needs none of the others is not touched by what they may do.
                Alone::Alike => Some(Burden::of(&ran, suite.baseline.effects_in_a_shared_world(&alone))),
                Alone::Passes if fidelity.has_all_setup || self.is_alike_after_seen_setup(test).await? => {
                    Some(burden)
                }
                Alone::Passes => None,
            };
            let is_its_own = *set == alone || (ran.ran_away() && fidelity.is_undisturbed);
            match own_burden {
                Some(Burden::None) if by_itself == Alone::Alike && is_its_own => {
                    return Ok(Answer::Detected(ran.into()));
                }
                Some(burden) => match self.repeat(&alone, burden == Burden::Control).await? {
                    Answer::Passed(pass) if *set == alone => return self.weigh(set, *pass).await,
                    Answer::Passed(_) | Answer::Unclear => {}
                    settled => return Ok(settled),
                },
                None => {}
            }
        }
        if !fidelity.is_whole() && !suite.trusted().is_subset(set) {
            return Ok(Answer::Unclear);
        }
        match self.repeat(set, burden == Burden::Control || is_blameless || !is_whole).await? {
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

    /// Runs the mutant again. Where tests run one at a time, nothing comes between it and its control.
    async fn repeat(&self, set: &TestSet, needs_control: bool) -> Result<Answer> {
        let (lab, suite, failed_by) = (self.lab, self.suite, Instant::now());
        let control = if needs_control { Some(self.control().await?) } else { None };
        let turn = self.turn(set).await;
        let mut leaves_state = false;
        if let Some(control) = control {
            let steadiness = match control {
                Subject::Guarded { .. } if !turn.is_exclusive() => {
                    suite.check_steady_since(lab, set, failed_by, &turn).await?
                }
                _ => suite.check_steady(lab, control, set, 1, &turn).await?,
            };
            match steadiness {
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
        if again.is_blameless(self.slot()) {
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
        let turn = self.turn(set).await;
        let controls = (Duration::from_secs(1).div_duration_f32(pass.usage.wall) as u32).clamp(2, 12);
        match self.suite.check_steady(self.lab, control, set, controls, &turn).await? {
            Steadiness::Steady { .. } => {}
            unsteady => return self.explain(control, set, unsteady, turn).await,
        }
        let mut failures = Vec::new();
        for _ in 0..MORE_RUNS {
            failures.extend(
                Some(self.run_mutant(set, false, &turn).await?)
                    .filter(|ran| !ran.passed() && !ran.is_blameless(self.slot())),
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
