//! Believes a failure only if the same test passes without the mutant, run the same way.
//!
//! A session has no baseline, since each request brings its own flags. So the first failure under
//! some terms starts a control, which stands in for one. From there on the rules are those of a run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use camino::Utf8PathBuf;
use tokio::sync::OnceCell;

use super::trial::{Subject, Trials};
use crate::error::Result;
use crate::execute::{self, Burden, Retrial, Retried};
use crate::instrument::Effects;
use crate::lab::{Ran, Turn};
use crate::probe::Steadiness;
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

/// The import path, whether there are guards, and the terms. Inputs are named for their content.
type Key = (String, bool, Vec<String>, Environment, Duration, Vec<Utf8PathBuf>);

#[derive(Default)]
pub struct Controls(RefCell<HashMap<Key, Rc<OnceCell<RefCell<Control>>>>>);

/// What the tests did with no mutant.
#[derive(Default)]
struct Control {
    /// Of a pass, if there was one.
    usage: Option<Usage>,
    failures: Vec<Rc<Ran>>,
}

/// One turn, in which tests run with no mutant and, if they failed with one, again with that.
struct Sitting<'a, 'r> {
    trials: Trials<'a, 'r>,
    unmutated: Subject<'r>,
    /// If this test passes, some other may fail by itself without harm.
    witness: Option<&'r str>,
    is_external: bool,
    turn: Turn<'a>,
    seen: RefCell<Control>,
}

impl Control {
    fn add_failure(&mut self, ran: Rc<Ran>) {
        if self
            .failures
            .iter()
            .all(|known| known.failed_tests() != ran.failed_tests() || known.culprit() != ran.culprit())
        {
            self.failures.push(ran);
        }
    }

    /// Why a failure with the mutant shows nothing.
    fn objection(&self, suspect: &Ran) -> Option<Answer> {
        Some(self.objection_from(self.failures.iter().find(|ran| !clears(ran, suspect.culprit()))?))
    }

    fn objection_from(&self, control: &Rc<Ran>) -> Answer {
        let flaky = format!("{} is flaky", control.culprit().unwrap_or("the test binary"));
        match self.usage {
            Some(_) => Answer::Doubtful(flaky, control.clone()),
            None => Answer::NeverPasses(control.clone()),
        }
    }
}

fn clears(control: &Ran, witness: Option<&str>) -> bool {
    witness.is_some_and(|name| {
        let logged = control.log.tests.iter().rfind(|test| test.name == name);
        logged.is_some_and(|test| test.status == Status::Passed) && !control.failed_tests().contains(&name)
    })
}

impl Controls {
    pub async fn put(&self, trials: Trials<'_, '_>, mutant: Subject<'_>) -> Result<Answer> {
        let first = Rc::new(trials.run_in_turn(mutant).await?);
        if are_guards_dead(trials, mutant, &first) {
            return Ok(Answer::GuardsDead(first));
        } else if first.passed() {
            return Ok(Answer::Passed(first));
        }
        let unmutated = match mutant.arming {
            Some(_) => Subject { arming: Some(Arming::Idle), edit: None, ..mutant },
            None => original(trials).await?,
        };
        let shared = self.cell(trials, unmutated);
        let control = shared.get_or_try_init(|| establish(trials, unmutated, first.culprit())).await?;
        if let Some(objection) = control.borrow().objection(&first) {
            return Ok(objection);
        }
        // The first run's memory limit could not take the control into account, which may be old by now.
        let ran_out = execute::verdict("", &first).kill_reason == Some(KillReason::Memory);
        let effects = effects(trials, mutant, &first);
        if Burden::of(&first, effects) == Burden::None && !first.is_blameless(mutant.slot()) && !ran_out {
            return Ok(Answer::Detected(first.clone()));
        }

        let sitting = Sitting::begin(trials, unmutated, first.culprit(), effects).await;
        sitting.seen.borrow_mut().usage = control.borrow().usage;
        let retried = match (&sitting, mutant).repeat(true).await? {
            Retried::Passed(pass) => (&sitting, mutant).weigh(pass).await?,
            settled => settled,
        };
        Ok(match retried {
            Retried::Passed(ran) | Retried::Failed(ran) | Retried::Blameless(ran)
                if are_guards_dead(trials, mutant, &ran) =>
            {
                Answer::GuardsDead(ran.into())
            }
            Retried::Passed(ran) => Answer::Passed(ran.into()),
            // It may have failed in another test this time.
            Retried::Failed(ran) => {
                let objection =
                    [control, &sitting.seen].into_iter().find_map(|seen| seen.borrow().objection(&ran));
                objection.unwrap_or_else(|| Answer::Detected(ran.into()))
            }
            Retried::Blameless(ran) => Answer::Doubtful(
                "the tests failed, though the mutant changed no value".to_owned(),
                ran.into(),
            ),
            Retried::Erratic(why, ran) => Answer::Doubtful(why, ran.into()),
            Retried::Unsteady(_, ran) => {
                let ran = Rc::<Ran>::from(ran);
                control.borrow_mut().add_failure(ran.clone());
                control.borrow().objection_from(&ran)
            }
        })
    }

    /// Whether the tests pass with neither guards nor a mutant.
    pub async fn passes_plain(&self, trials: Trials<'_, '_>) -> Result<bool> {
        let unmutated = original(trials).await?;
        let shared = self.cell(trials, unmutated);
        let control = shared.get_or_try_init(|| establish(trials, unmutated, None)).await?;
        Ok(control.borrow().failures.is_empty())
    }

    fn cell(&self, trials: Trials, unmutated: Subject) -> Rc<OnceCell<RefCell<Control>>> {
        let terms = trials.terms;
        let key = (
            trials.target.package.import_path.clone(),
            unmutated.arming.is_some(),
            terms.args.clone(),
            terms.environment.clone(),
            terms.timeout,
            terms.inputs.iter().map(|input| input.path.clone()).collect(),
        );
        self.0.borrow_mut().entry(key).or_default().clone()
    }
}

async fn establish(
    trials: Trials<'_, '_>,
    unmutated: Subject<'_>,
    witness: Option<&str>,
) -> Result<RefCell<Control>> {
    let first = trials.run_in_turn(unmutated).await?;
    let effects = effects(trials, unmutated, &first);
    let passes =
        if effects.is_deterministic() { 1 } else { Steadiness::passes_worth_seeking(first.usage.wall) };
    let sitting = Sitting::begin(trials, unmutated, witness, effects).await;
    // Other processes may have made it fail, or have left something since it passed.
    let known = Some(first).filter(|_| !sitting.is_external);
    if let Steadiness::Unsteady(_, ran) = sitting.check(known, passes).await? {
        sitting.seen.borrow_mut().add_failure(ran.into());
    }
    Ok(sitting.seen)
}

impl<'a, 'r> Sitting<'a, 'r> {
    async fn begin(
        trials: Trials<'a, 'r>,
        unmutated: Subject<'r>,
        witness: Option<&'r str>,
        effects: Effects,
    ) -> Self {
        let is_external = effects.is_external();
        let turn = trials.turn(is_external).await;
        Self { trials, unmutated, witness, is_external, turn, seen: RefCell::default() }
    }

    /// `known` counts as the first run.
    async fn check(&self, mut known: Option<Ran>, passes: u32) -> Result<Steadiness> {
        let mut may_be_clearing = self.is_external && passes > 1;
        let run = async || {
            let ran = match known.take() {
                Some(ran) => ran,
                None => self.trials.run(self.unmutated, &Usage::default(), &self.turn).await?,
            };
            match std::mem::take(&mut may_be_clearing) {
                _ if ran.passed() => self.seen.borrow_mut().usage = Some(ran.usage),
                _ if !clears(&ran, self.witness) => return Ok(Some(ran)),
                true => {}
                false => self.seen.borrow_mut().add_failure(ran.into()),
            }
            Ok(None)
        };
        Steadiness::check(passes, self.is_external, self.turn.is_exclusive(), run).await
    }
}

impl Retrial for (&Sitting<'_, '_>, Subject<'_>) {
    async fn control(&self, passes: u32) -> Result<Steadiness> {
        self.0.check(None, passes).await
    }

    async fn run_mutant(&self) -> Result<Ran> {
        let (sitting, mutant) = *self;
        let usual = sitting.seen.borrow().usage.unwrap_or_default();
        sitting.trials.run(mutant, &usual, &sitting.turn).await
    }

    fn slot(&self) -> Option<u32> {
        self.1.slot()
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
