//! Answers a run that is like an earlier one in every input, without starting a process.

use std::cell::RefCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::cache::digest::{self, Digest};
use crate::cache::{Inputs, Store};
use crate::catalog::Mutant;
use crate::config::Settings;
use crate::error::Warning;
use crate::event::{Event, Events, Found, ProbedPackage};
use crate::paths;
use crate::verdict::{Judgement, Outcome};

const KIND: &str = "run";

/// What the engine said in a run.
#[derive(Default, Serialize, Deserialize)]
struct Transcript {
    /// Set if tests may have asked git.
    repository: Option<Digest>,
    found: Found,
    probed: Vec<ProbedPackage>,
    judgements: Vec<Option<Judgement>>,
    warnings: Vec<Warning>,
}

pub struct Replay {
    store: Rc<Store>,
    inputs: Rc<Inputs>,
    settings: Settings,
    key: Digest,
    transcript: Rc<RefCell<Transcript>>,
}

impl Replay {
    pub fn new(store: Rc<Store>, inputs: Rc<Inputs>, settings: &Settings) -> Self {
        let texts = |globs: &[_]| globs.iter().map(ToString::to_string).collect::<Vec<_>>();
        let selection = (
            (
                &settings.packages,
                (!settings.packages.is_empty())
                    .then(|| paths::relative(&settings.start, &settings.root.directory)),
            ),
            (settings.profile, settings.operator_names(), settings.as_gremlins, settings.scope),
            (texts(&settings.include), texts(&settings.exclude), &settings.mutants),
            (
                &settings.skip_calls,
                &settings.mutators,
                settings.ledger.iter().map(|row| &row.id).collect::<Vec<_>>(),
            ),
            (settings.tier, format!("{:?}", settings.narrowing)),
        );
        let key = digest::of(&(inputs.setup, inputs.environment, &inputs.files, selection));
        Self { store, inputs, settings: settings.clone(), key, transcript: Rc::default() }
    }

    /// Says whether there was such a run.
    pub fn play(&self, events: &Events) -> bool {
        let emit = |event| events.emit(event);
        let holds = |past: &Transcript| past.repository.is_none_or(|then| then == self.inputs.repository);
        let Some(past) = self.store.load(&self.store.directory, KIND, self.key).filter(holds) else {
            return false;
        };
        emit(Event::Catalogued(past.found));
        past.warnings.into_iter().map(Event::Warned).for_each(emit);
        past.probed.into_iter().map(Event::Probed).for_each(emit);
        for (mutant, judgement) in past.judgements.into_iter().enumerate() {
            judgement
                .into_iter()
                .for_each(|judgement| emit(Event::Judged { mutant, judgement, cached: true }));
        }
        true
    }

    /// Takes down each event on its way.
    pub fn recording(&self, events: Events) -> Events {
        let transcript = self.transcript.clone();
        Events::new(move |event| {
            Self::record(&mut transcript.borrow_mut(), &event);
            events.emit(event);
        })
    }

    fn record(transcript: &mut Transcript, event: &Event) {
        match event {
            Event::Catalogued(found) => {
                (transcript.judgements, transcript.found) =
                    (vec![None; found.catalog.mutants.len()], found.clone());
            }
            Event::Probed(package) => transcript.probed.push(package.clone()),
            Event::Judged { mutant, judgement, .. } => {
                transcript.judgements[*mutant] = Some(judgement.clone())
            }
            Event::Warned(warning) => transcript.warnings.push(warning.clone()),
            _ => {}
        }
    }

    /// For a completed run. Nothing is kept if a mutant is one that each run must judge anew.
    pub fn keep(&self, may_have_asked_git: bool) {
        let mut transcript = self.transcript.borrow_mut();
        transcript.repository = may_have_asked_git.then_some(self.inputs.repository);
        let is_open = |(mutant, judgement): (&Mutant, &Option<Judgement>)| match judgement {
            Some(Ok(verdict)) if matches!(verdict.outcome, Outcome::Inconclusive | Outcome::Errored) => true,
            judged => judged.is_some() && self.settings.is_in_ledger(&mutant.id),
        };
        // A custom mutator's source may lie outside the snapshot.
        if self.settings.mutators.is_empty()
            && !transcript.found.catalog.mutants.iter().zip(&transcript.judgements).any(is_open)
        {
            self.store.save(&self.store.directory, KIND, self.key, &*transcript);
        }
    }
}
