//! Runs one test binary in the way that a request asks, with or without its mutant.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use camino::Utf8Path;

use super::bench::{Bench, Target};
use crate::api::options::TEN_MINUTES;
use crate::api::results::{Artifact, Change};
use crate::error::Result;
use crate::instrument::Effects;
use crate::lab::{Budget, EditedFile, Extras, Ran, Trial, Turn};
use crate::probe::Suite;
use crate::process::{Environment, Usage};
use crate::record::{Arming, Orders};
use crate::snapshot::{Activity, Tree};

/// What one request has come to so far.
pub struct Case {
    pub mutant: usize,
    pub spent: Cell<Duration>,
    pub rebuilt: Cell<bool>,
    pub artifacts: RefCell<Vec<Artifact>>,
}

/// All that a mutant's run and its control have in common.
pub struct Terms {
    pub args: Vec<String>,
    pub environment: Environment,
    pub timeout: Duration,
    /// What the fuzzer found, to be put in the tree.
    pub inputs: Vec<EditedFile>,
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub binary: &'a Utf8Path,
    /// `None` for a binary without guards.
    pub arming: Option<Arming>,
    /// The mutant's edit, which is also made on disk.
    pub edit: Option<&'a EditedFile>,
}

#[derive(Clone, Copy)]
pub struct Trials<'a, 'r> {
    pub bench: &'a Bench<'a>,
    pub target: &'a Target<'a>,
    pub case: &'r Case,
    pub terms: &'r Terms,
}

impl Case {
    pub fn new(mutant: usize) -> Self {
        Self { mutant, spent: Cell::default(), rebuilt: Cell::default(), artifacts: RefCell::default() }
    }
}

impl Subject<'_> {
    /// The slot of a mutant that can act only through its guard.
    pub fn slot(&self) -> Option<u32> {
        match self {
            Self { arming: Some(Arming::Active(slot)), edit: None, .. } => Some(*slot),
            _ => None,
        }
    }

    fn is_mutant(&self) -> bool {
        self.edit.is_some() || self.slot().is_some()
    }
}

impl<'a> Trials<'a, '_> {
    /// Two tests on one fixed port would fail, or one would get its answers from the other's server. So once some
    /// arguments are seen to lead to such a port, their tests run with nothing beside them.
    pub async fn turn(&self, is_alone: bool) -> Turn<'a> {
        let lab = self.bench.lab;
        if is_alone || self.target.on_fixed_ports.borrow().contains(&self.terms.args) {
            return lab.exclusive_turn().await;
        }
        lab.turn(&self.target.program, true).await
    }

    /// A run that turns out to need a fixed port is made again. One without guards would not show it.
    pub async fn run_in_turn(&self, subject: Subject<'_>) -> Result<Ran> {
        loop {
            let turn = self.turn(subject.arming.is_none() && self.target.names_a_port).await;
            let ran = self.run(subject, &Usage::default(), &turn).await?;
            if !self.effects_seen(&ran).uses_a_fixed_port() {
                return Ok(ran);
            }
            self.target.on_fixed_ports.borrow_mut().insert(self.terms.args.clone());
            if turn.is_exclusive() {
                return Ok(ran);
            }
        }
    }

    /// What the functions that recorded their entry may do.
    pub fn effects_seen(&self, ran: &Ran) -> Effects {
        Effects::of(&ran.log.all_hits().collect::<Vec<_>>(), &self.bench.lab.guards.functions)
    }

    /// `usual` is what the tests use with no mutant, as far as that is known. It sets the memory limit.
    pub async fn run(&self, subject: Subject<'_>, usual: &Usage, turn: &Turn<'_>) -> Result<Ran> {
        self.run_and_inspect(subject, usual, turn, &|_, _| ()).await
    }

    /// `inspect` sees the tree before what the process wrote is undone.
    pub async fn run_and_inspect(
        &self,
        subject: Subject<'_>,
        usual: &Usage,
        turn: &Turn<'_>,
        inspect: &(dyn Fn(&Tree, &[Change]) + Sync),
    ) -> Result<Ran> {
        let (lab, writes, terms) = (self.bench.lab, self.bench.writes, self.terms);
        let is_mutant = subject.is_mutant();
        let budget = match is_mutant {
            true => Budget::new(&lab.workspace.settings, usual, Default::default(), Default::default()),
            false => Budget::unmeasured(false),
        };
        let mut flags = vec!["-test.failfast".to_owned()];
        // The deadline that such tests are given by default must not come before the request's.
        if terms.timeout > TEN_MINUTES && lab.guards.may_read_deadline.load(Ordering::Relaxed) {
            flags.push(format!("-test.timeout={}s", terms.timeout.as_secs().min(u32::MAX.into()) + 1));
        }
        let orders = |arming| Orders {
            arming,
            plan: None,
            turns: &[],
            observe: false,
            hasty: false,
            table: &lab.guards.table,
        };
        let trial = Trial {
            program: &self.target.program,
            mutant: is_mutant.then_some(self.case.mutant),
            argv: Suite::argv(lab, subject.binary, flags.into_iter().chain(terms.args.iter().cloned())),
            orders: subject.arming.map(orders),
            edit: subject.edit,
            budget: &budget.with_timeout(terms.timeout),
            track_reads: subject.slot().is_some(),
        };
        let planted: Vec<&Path> =
            terms.inputs.iter().chain(subject.edit).map(|file| file.path.as_ref()).collect();
        let on_writes =
            |tree: &Tree, activity: &Activity| inspect(tree, &writes.note(tree, activity, &planted));
        let extras = Extras {
            environment: terms.environment.clone(),
            files: &terms.inputs,
            is_private: !terms.inputs.is_empty(),
            on_writes: if is_mutant { Some(&on_writes) } else { None },
        };
        let ran = lab.run_with(&trial, &extras, turn).await?;
        if is_mutant {
            self.case.spent.update(|spent| spent + ran.usage.wall);
        }
        Ok(ran)
    }
}
