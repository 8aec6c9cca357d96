//! Moves each mutant on as soon as a suite has answered: to the next suite that reaches it, and after the last
//! to its plain edit, if that is needed, and to its verdict.

use std::collections::BTreeMap;

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::batch::{Batch, Update};
use super::probe::ProbedSuite;
use super::queues::Queues;
use super::rebuild::Rebuilder;
use super::schedule::Schedule;
use super::suite_index::SuiteIndex;
use crate::error::Result;
use crate::event::Event;
use crate::verdict::Survival;

/// Each mutant that a batch has answered for is sent here, once.
pub type Answered = UnboundedSender<usize>;

/// Some mutants to dispatch.
pub struct Work {
    pub ready: Vec<usize>,
    /// Those whose own package's batch was started elsewhere.
    pub begun: Vec<usize>,
    pub channel: (Answered, UnboundedReceiver<usize>),
    /// If not, those that all the suites miss stay open.
    pub has_every_suite: bool,
}

impl Work {
    pub fn of(ready: Vec<usize>) -> Self {
        Self { ready, begun: Vec::new(), channel: unbounded_channel(), has_every_suite: true }
    }
}

impl Schedule<'_> {
    pub async fn dispatch(&self, work: Work, index: &SuiteIndex<'_>) -> Result<()> {
        let Work { mut ready, begun, channel: (answered, mut arrivals), has_every_suite } = work;
        let rebuilder = Rebuilder::new(self.revision, index);
        let (mut queues, mut running) = (Queues::default(), FuturesUnordered::new());
        for mutant in begun {
            queues.enter_batch(mutant, self.later_suites(mutant, None, index));
        }
        loop {
            let mut at_once: BTreeMap<(&str, bool), Vec<usize>> = BTreeMap::new();
            ready.extend(std::iter::from_fn(|| arrivals.try_recv().ok()));
            self.shuffle(&mut ready);
            for mutant in ready.drain(..) {
                queues.leave_batch(mutant);
                let Some(&probed) = self.unasked(mutant, index).first() else {
                    if has_every_suite && !self.progress[mutant].borrow().is_judged {
                        running.push(self.finish(mutant, &rebuilder, index).left_future());
                    }
                    continue;
                };
                match (probed.suite.name(), self.infects(probed, mutant)) {
                    (suite, true) if !index.is_own(mutant, probed) => queues.push(suite, mutant),
                    key => at_once.entry(key).or_default().push(mutant),
                }
            }
            loop {
                let (suite, mutants) = match at_once.pop_first() {
                    Some(((suite, true), own)) => (suite, [own, queues.take(suite)].concat()),
                    Some(((suite, false), uninfected)) => (suite, uninfected),
                    None => match queues.take_ready() {
                        Some(batch) => batch,
                        None => break,
                    },
                };
                for &mutant in &mutants {
                    queues.enter_batch(mutant, self.later_suites(mutant, Some(suite), index));
                }
                running.push(self.ask(index.named(suite), mutants, &answered).right_future());
            }
            // Verdicts that need no process come by the thousand, and none of them moves another mutant.
            while ready.is_empty() {
                tokio::select! {
                    Some(ended) = running.next() => ended?,
                    Some(mutant) = arrivals.recv(), if queues.awaits_an_answer() => ready.push(mutant),
                    else => return Ok(()),
                }
            }
        }
    }

    /// The suites that reach an open mutant and have yet to answer, in the order in which they are asked.
    fn unasked<'s>(&self, mutant: usize, index: &SuiteIndex<'s>) -> Vec<&'s ProbedSuite> {
        let (progress, mut suites) = (self.progress[mutant].borrow(), index.reaching(mutant));
        suites.retain(|probed| !progress.is_judged && !progress.has_asked(&probed.suite));
        suites
    }

    /// The other packages' suites that must run for a mutant after `current`.
    fn later_suites<'s>(&self, mutant: usize, current: Option<&str>, index: &SuiteIndex<'s>) -> Vec<&'s str> {
        let suites = self.unasked(mutant, index).into_iter();
        let foreign = suites.filter(|probed| !index.is_own(mutant, probed) && self.infects(probed, mutant));
        foreign.map(|probed| probed.suite.name()).filter(|&suite| Some(suite) != current).collect()
    }

    /// The suite must reach each of the mutants.
    pub async fn ask(
        &self,
        probed: &ProbedSuite,
        mut mutants: Vec<usize>,
        answered: &Answered,
    ) -> Result<()> {
        self.shuffle(&mut mutants);
        let (revision, suite) = (self.revision, probed.suite.name().into());
        revision.events.emit(Event::Asked { suite, mutants: mutants.clone() });
        let update = |mutant: usize, update| {
            let (survival, awaits_pool) = match update {
                Update::Provisional => (Survival::Unasserted, true),
                Update::Answered { answer, epoch, is_from_cache } => {
                    answered.send(mutant).expect("the dispatcher outlasts the batch");
                    let from = Some((&probed.suite, epoch));
                    let judgement = self.progress[mutant].borrow_mut().add(from, answer, is_from_cache);
                    if let Some(judgement) = judgement {
                        return self.announce(mutant, judgement);
                    }
                    (self.progress[mutant].borrow().survival, false)
                }
            };
            revision.events.emit(Event::Withstood { mutant, survival: Some(survival), awaits_pool });
        };
        Batch { revision, probed, under_way: self.places.under_way(), update: &update }.judge(&mutants).await
    }

    /// For a mutant whose guard every suite has missed.
    async fn finish(&self, mutant: usize, rebuilder: &Rebuilder<'_>, index: &SuiteIndex<'_>) -> Result<()> {
        let _turn = match self.needs_its_edit(mutant, rebuilder, index) {
            true => Some(self.places.turn_to_build().await),
            false => None,
        };
        let (progress, had_lost_a_process) = (&self.progress[mutant], self.revision.runner.lost_a_process());
        let judgement = match rebuilder.judge(mutant, progress, self.places.under_way()).await? {
            Some(judgement) => judgement,
            None => {
                let progress = &mut *progress.borrow_mut();
                // That nothing reaches it is known from the probes alone.
                progress.is_from_cache &=
                    index.is_cached && (progress.has_asked_any() || index.is_from_cache);
                progress.assumes_no_lost_process = !had_lost_a_process;
                Ok(progress.undetected(self.revision.workspace.command.other.is_none()))
            }
        };
        self.announce(mutant, judgement);
        Ok(())
    }
}
