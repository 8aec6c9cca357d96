//! Believes a failure only if the same test passes without the mutant, run the same way.
//!
//! A session has no baseline, since each request brings its own flags. So the first failure under
//! some terms starts a control, which stands in for one. From there on the rules are those of a run.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use camino::Utf8PathBuf;
use tokio::sync::OnceCell;

use super::trial::{Subject, Trials};
use crate::error::Result;
use crate::execute::{self, Burden, Retrial, Retried};
use crate::instrument::Effects;
use crate::lab::{Ending, Ran, Turn};
use crate::probe::{Steadiness, Trouble};
use crate::process::{Environment, Usage};
use crate::record::{Arming, Status};
use crate::verdict::KillReason;

pub enum Answer {
    Passed(Rc<Ran>),
    Detected(Rc<Ran>),
    GuardsDead(Rc<Ran>),
    /// Holds a run with no mutant.
    NeverPasses(Rc<Ran>),
    Doubtful(String, Rc<Ran>),
}

/// The import path, whether there are guards, the terms, and the one test that must pass if not all.
/// Inputs are named for their content.
type Key = (String, bool, Vec<String>, Environment, Duration, Vec<Utf8PathBuf>, Option<String>);

/// What the tests use with no mutant, or how they failed.
type Control = std::result::Result<Usage, (Trouble, Rc<Ran>)>;

#[derive(Default)]
pub struct Controls(RefCell<HashMap<Key, Rc<OnceCell<Control>>>>);

/// Tests with no mutant.
#[derive(Clone, Copy)]
struct Unmutated<'a, 'r> {
    trials: Trials<'a, 'r>,
    subject: Subject<'r>,
    /// If this test passes, some other may fail by itself without harm.
    witness: Option<&'r str>,
}

/// One turn, in which tests that failed with the mutant run again.
struct Sitting<'a, 'r> {
    unmutated: Unmutated<'a, 'r>,
    mutant: Subject<'r>,
    is_external: bool,
    usual: Cell<Usage>,
    turn: Turn<'a>,
}

impl Controls {
    pub async fn put(&self, trials: Trials<'_, '_>, mutant: Subject<'_>) -> Result<Answer> {
        let first = Rc::new(trials.run_in_turn(mutant).await?);
        if are_guards_dead(trials, mutant, &first) {
            return Ok(Answer::GuardsDead(first));
        } else if first.passed() {
            return Ok(Answer::Passed(first));
        }
        let subject = match mutant.arming {
            Some(_) => Subject { arming: Some(Arming::Idle), edit: None, ..mutant },
            None => original(trials).await?,
        };
        let unmutated = Unmutated { trials, subject, witness: first.culprit() };
        let usual = match self.for_witness(unmutated).await? {
            Ok(usual) => usual,
            Err((trouble, ran)) => return Ok(objection(trouble, ran)),
        };
        // The first run's memory limit could not take the control into account, which may be old by now.
        let ran_out = execute::verdict("", &first).kill_reason == Some(KillReason::Memory);
        let effects = effects(trials, mutant, &first);
        if Burden::of(&first, effects) == Burden::None && !first.is_blameless(mutant.slot()) && !ran_out {
            return Ok(Answer::Detected(first.clone()));
        }

        let retried = {
            let (is_external, usual) = (effects.is_external(), usual.into());
            let sitting =
                Sitting { unmutated, mutant, is_external, usual, turn: trials.turn(is_external).await };
            match sitting.repeat(true).await? {
                Retried::Passed(pass) => sitting.weigh(pass).await?,
                settled => settled,
            }
        };
        Ok(match retried {
            Retried::Passed(ran) | Retried::Failed(ran) | Retried::Blameless(ran)
                if are_guards_dead(trials, mutant, &ran) =>
            {
                Answer::GuardsDead(ran.into())
            }
            Retried::Passed(ran) => Answer::Passed(ran.into()),
            Retried::Failed(ran) => {
                let control = self.for_witness(Unmutated { witness: ran.culprit(), ..unmutated }).await?;
                control
                    .map_or_else(|(trouble, ran)| objection(trouble, ran), |_| Answer::Detected(ran.into()))
            }
            Retried::Blameless(ran) => Answer::Doubtful(
                "the tests failed, though the mutant changed no value".to_owned(),
                ran.into(),
            ),
            Retried::Erratic(why, ran) => Answer::Doubtful(why, ran.into()),
            // They have passed before.
            Retried::Unsteady(_, ran) => {
                let (all, ran) = (Unmutated { witness: None, ..unmutated }, Rc::<Ran>::from(ran));
                let flaky = Rc::new(OnceCell::from(Err((Trouble::Flaky, ran.clone()))));
                self.0.borrow_mut().extend([all, unmutated].map(|tests| (tests.key(), flaky.clone())));
                objection(Trouble::Flaky, ran)
            }
        })
    }

    /// Whether the tests pass with neither guards nor a mutant.
    pub async fn passes_plain(&self, trials: Trials<'_, '_>) -> Result<bool> {
        Ok(self.of(Unmutated { trials, subject: original(trials).await?, witness: None }).await?.is_ok())
    }

    /// Where all the tests pass, one control serves every witness.
    async fn for_witness(&self, unmutated: Unmutated<'_, '_>) -> Result<Control> {
        match self.of(Unmutated { witness: None, ..unmutated }).await? {
            Err((_, ran)) if unmutated.is_cleared_by(&ran) => self.of(unmutated).await,
            control => Ok(control),
        }
    }

    async fn of(&self, unmutated: Unmutated<'_, '_>) -> Result<Control> {
        let cell = self.0.borrow_mut().entry(unmutated.key()).or_default().clone();
        cell.get_or_try_init(|| unmutated.establish()).await.cloned()
    }
}

impl Unmutated<'_, '_> {
    fn key(self) -> Key {
        let terms = self.trials.terms;
        (
            self.trials.target.package.import_path.clone(),
            self.subject.arming.is_some(),
            terms.args.clone(),
            terms.environment.clone(),
            terms.timeout,
            terms.inputs.iter().map(|input| input.path.clone()).collect(),
            self.witness.map(str::to_owned),
        )
    }

    fn is_cleared_by(self, ran: &Ran) -> bool {
        self.witness.is_some_and(|name| {
            let logged = ran.log.tests.iter().rfind(|test| test.name == name);
            logged.is_some_and(|test| test.status == Status::Passed) && !ran.failed_tests().contains(&name)
        })
    }

    async fn establish(self) -> Result<Control> {
        let first = self.trials.run_in_turn(self.subject).await?;
        let (effects, usual) = (effects(self.trials, self.subject, &first), Cell::new(first.usage));
        let passes =
            if effects.is_deterministic() { 1 } else { Steadiness::passes_worth_seeking(first.usage.wall) };
        let (is_external, turn) = (effects.is_external(), self.trials.turn(effects.is_external()).await);
        // Another process may have been what made it fail.
        let first = Some(first).filter(|first| first.passed() || !is_external);
        Ok(match self.check(first, passes, is_external, &usual, &turn).await? {
            Steadiness::Steady { .. } => Ok(usual.get()),
            Steadiness::Unsteady(trouble, ran) => Err((trouble, ran.into())),
        })
    }

    /// `known` counts as the first run. `usual` is set to what the latest pass used.
    async fn check(
        self,
        mut known: Option<Ran>,
        passes: u32,
        is_external: bool,
        usual: &Cell<Usage>,
        turn: &Turn<'_>,
    ) -> Result<Steadiness> {
        let run = async || {
            let mut ran = match known.take() {
                Some(ran) => ran,
                None => self.trials.run(self.subject, &Usage::default(), turn).await?,
            };
            if ran.passed() || self.is_cleared_by(&ran) {
                ran.ending = Ending::Passed;
                usual.set(ran.usage);
            }
            Ok(ran)
        };
        Steadiness::check(passes, is_external, turn.is_exclusive(), run).await
    }
}

impl Retrial for Sitting<'_, '_> {
    async fn control(&self, passes: u32) -> Result<Steadiness> {
        self.unmutated.check(None, passes, self.is_external, &self.usual, &self.turn).await
    }

    async fn run_mutant(&self) -> Result<Ran> {
        self.unmutated.trials.run(self.mutant, &self.usual.get(), &self.turn).await
    }

    fn slot(&self) -> Option<u32> {
        self.mutant.slot()
    }
}

/// Why a failure with the mutant shows nothing.
fn objection(trouble: Trouble, control: Rc<Ran>) -> Answer {
    match trouble {
        Trouble::NeverPasses => Answer::NeverPasses(control),
        _ => {
            Answer::Doubtful(format!("{} is flaky", control.culprit().unwrap_or("the test binary")), control)
        }
    }
}

async fn original<'a>(trials: Trials<'a, '_>) -> Result<Subject<'a>> {
    Ok(Subject { binary: trials.bench.original(trials.target).await?, arming: None, edit: None })
}

fn are_guards_dead(trials: Trials, subject: Subject, ran: &Ran) -> bool {
    subject.arming.is_some() && trials.target.is_hooked && !ran.live
}

/// What the functions that ran may do.
fn effects(trials: Trials, subject: Subject, ran: &Ran) -> Effects {
    if subject.arming.is_none() || trials.target.is_opaque || ran.met_a_shortage() {
        return Effects::ALL;
    }
    let effects = trials.effects_seen(ran);
    let is_in_order =
        ran.log.tests.iter().all(|test| !test.parallel) && !ran.output.contains("-test.shuffle ");
    if is_in_order { effects } else { effects.varying() }
}
