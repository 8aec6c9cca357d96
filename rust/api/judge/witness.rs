//! Believes a failure only if the same test passes without the mutant, run the same way.
//!
//! A session has no baseline, since each request brings its own flags. So the first failure under
//! some terms starts a control, which later ones share. Where [`Burden`] asks for more, the test
//! must fail again, and with nothing beside it if it uses files, ports or a database.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use camino::Utf8PathBuf;
use tokio::sync::OnceCell;

use super::trial::{Subject, Trials};
use crate::error::Result;
use crate::execute::{self, Burden};
use crate::instrument::Effects;
use crate::lab::{Ending, Ran, Turn};
use crate::process::{Environment, Usage};
use crate::record::{Arming, Status};
use crate::verdict::KillReason;

/// Tests that depend on chance run with no mutant for about this long, up to so many times.
const SEARCH_FOR_FLAKINESS: (Duration, u32) = (Duration::from_secs(1), 16);
/// What it takes to put a failure down to something else, once the mutant has also passed.
const MORE_PASSES: usize = 2;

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

impl Control {
    fn add(&mut self, ran: Ran) {
        if ran.passed() {
            self.usage = Some(ran.usage);
        } else if self.failures.iter().all(|known| known.culprit() != ran.culprit()) {
            self.failures.push(ran.into());
        }
    }

    /// Why a failure with the mutant shows nothing. Some later test may fail by itself without harm.
    fn objection(&self, suspect: &Ran) -> Option<Answer> {
        let clears = |control: &Ran, name: &str| {
            let logged = control.log.tests.iter().rfind(|test| test.name == name);
            logged.is_some_and(|test| test.status == Status::Passed)
                && !control.failed_tests().contains(&name)
        };
        let control =
            self.failures.iter().find(|ran| !suspect.culprit().is_some_and(|name| clears(ran, name)))?;
        let flaky = format!("{} is flaky", control.culprit().unwrap_or("the test binary"));
        Some(match self.usage {
            Some(_) => Answer::Doubtful(flaky, control.clone()),
            None => Answer::NeverPasses(control.clone()),
        })
    }
}

impl Controls {
    pub async fn put(&self, trials: Trials<'_, '_>, mutant: Subject<'_>) -> Result<Answer> {
        let first = trials.run(mutant, &Usage::default(), &trials.turn(false).await).await?;
        if let Some(settled) = without_a_failure(trials, mutant, &first) {
            return Ok(settled(first.into()));
        }
        let unmutated = match mutant.arming {
            Some(_) => Subject { arming: Some(Arming::Idle), edit: None, ..mutant },
            None => original(trials).await?,
        };
        let shared = self.cell(trials, unmutated);
        let control = shared.get_or_try_init(|| establish(trials, unmutated)).await?;
        if let Some(objection) = control.borrow().objection(&first) {
            return Ok(objection);
        }
        let is_blameless = |ran: &Ran| ran.is_blameless(mutant.slot());
        // The first run's memory limit could not take the control into account, which may be old by now.
        let ran_out = execute::verdict("", &first).kill_reason == Some(KillReason::Memory);
        let effects = effects(trials, mutant, &first);
        if Burden::of(&first, effects) == Burden::None && !is_blameless(&first) && !ran_out {
            return Ok(Answer::Detected(first.into()));
        }

        let is_external = effects.is_external();
        let turn = trials.turn(is_external).await;
        let fresh = run_cleared(trials, unmutated, is_external, &turn).await?;
        control.borrow_mut().add(fresh);
        if let Some(objection) = control.borrow().objection(&first) {
            return Ok(objection);
        }
        let (usual, mut passes) = (control.borrow().usage.unwrap_or_default(), 0);
        loop {
            let again = trials.run(mutant, &usual, &turn).await?;
            let why = match without_a_failure(trials, mutant, &again) {
                Some(_) if again.passed() && passes < MORE_PASSES => {
                    passes += 1;
                    continue;
                }
                Some(settled) => return Ok(settled(again.into())),
                None if passes > 0 => "the tests pass with it at times, and fail at others",
                None if is_blameless(&again) => "the tests failed, though the mutant changed no value",
                None => {
                    return Ok(control.borrow().objection(&again).unwrap_or(Answer::Detected(again.into())));
                }
            };
            return Ok(Answer::Doubtful(why.to_owned(), again.into()));
        }
    }

    /// Whether the tests pass with neither guards nor a mutant.
    pub async fn passes_plain(&self, trials: Trials<'_, '_>) -> Result<bool> {
        let unmutated = original(trials).await?;
        let shared = self.cell(trials, unmutated);
        let control = shared.get_or_try_init(|| establish(trials, unmutated)).await?;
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

async fn original<'a>(trials: Trials<'a, '_>) -> Result<Subject<'a>> {
    Ok(Subject { binary: trials.bench.original(trials.target).await?, arming: None, edit: None })
}

/// The answer for a run that holds no failure to examine.
fn without_a_failure(trials: Trials, subject: Subject, ran: &Ran) -> Option<fn(Rc<Ran>) -> Answer> {
    if subject.arming.is_some() && trials.target.is_hooked && !ran.live {
        Some(Answer::GuardsDead)
    } else {
        ran.passed().then_some(Answer::Passed)
    }
}

async fn establish(trials: Trials<'_, '_>, unmutated: Subject<'_>) -> Result<RefCell<Control>> {
    let first = trials.run(unmutated, &Usage::default(), &trials.turn(false).await).await?;
    let mut control = Control::default();
    let effects = effects(trials, unmutated, &first);
    let is_external = effects.is_external();
    let (time, most) = SEARCH_FOR_FLAKINESS;
    let repeats = match effects.is_deterministic() {
        true => 0,
        false => (time.div_duration_f32(first.usage.wall) as u32).min(most),
    };
    // Another process may have been what made it fail.
    let may_be_innocent = is_external && !first.passed();
    if !may_be_innocent {
        control.add(first);
    }
    if repeats > 0 || may_be_innocent {
        let turn = trials.turn(is_external).await;
        control.add(run_cleared(trials, unmutated, is_external, &turn).await?);
        for _ in 1..repeats {
            control.add(trials.run(unmutated, &Usage::default(), &turn).await?);
        }
    }
    Ok(control.into())
}

/// A mutant may have left something outside the tree, which a run of the tests often clears up.
async fn run_cleared(
    trials: Trials<'_, '_>,
    unmutated: Subject<'_>,
    is_external: bool,
    turn: &Turn<'_>,
) -> Result<Ran> {
    let ran = trials.run(unmutated, &Usage::default(), turn).await?;
    if is_external && ran.ending == Ending::Failed {
        return trials.run(unmutated, &Usage::default(), turn).await;
    }
    Ok(ran)
}

/// What the functions that ran may do.
fn effects(trials: Trials, subject: Subject, ran: &Ran) -> Effects {
    if subject.arming.is_none() || trials.target.is_opaque || ran.met_a_shortage() {
        return Effects::ALL;
    }
    let effects = Effects::of(&ran.log.all_hits().collect::<Vec<_>>(), &trials.bench.lab.guards.functions);
    let is_in_order =
        ran.log.tests.iter().all(|test| !test.parallel) && !ran.output.contains("-test.shuffle ");
    if is_in_order { effects } else { effects.varying() }
}
