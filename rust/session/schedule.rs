//! Overlaps building, probing and judging. A package's own tests kill most of its mutants, so those
//! start as soon as that package is probed. The rest wait until all are, unless no other package's
//! tests could notice them.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;
use tracing::debug;

use super::batch::{Batch, Update};
use super::probe::{ProbedSuite, Prober};
use super::progress::MutantProgress;
use super::rebuild::Rebuilder;
use super::revision::Revision;
use super::suite_index::SuiteIndex;
use crate::cache::Exposure;
use crate::error::Result;
use crate::event::{Event, Phase};
use crate::runner::Runner;
use crate::verdict::{Judgement, Survival};

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Reach,
    Verdicts,
}

struct Schedule<'a> {
    depth: Depth,
    revision: &'a Revision,
    prober: Prober<'a>,
    under_way: Semaphore,
    /// By place in the catalogue.
    progress: Vec<RefCell<MutantProgress>>,
}

/// Gives what the tests may have read, if every probe would find the same again.
pub async fn judge_all(revision: &Revision, depth: Depth) -> Result<Option<Exposure>> {
    let (prober, under_way) =
        (Prober::new(revision), Semaphore::new(Runner::most_processes(&revision.workspace)));
    let progress =
        (0..revision.catalog.mutants.len()).map(|mutant| unstarted(revision, mutant).into()).collect();
    let schedule = Schedule { depth, revision, prober, under_way, progress };
    revision.runner.reset_services().await?;
    let (suites, are_all_there) = match &revision.workspace.command.other {
        Some(_) => (vec![schedule.prober.command().await?], true),
        None => schedule.probe_and_judge_own().await?,
    };
    revision.events.emit(Event::Entered(Phase::Execute));
    let concluded = schedule.conclude(&suites).await;
    suites.iter().for_each(|probed| probed.store_what_was_learnt(revision));
    let exposure = suites.iter().map(ProbedSuite::whole_exposure).max().unwrap_or(Exposure::Nothing);
    concluded.map(|()| (are_all_there && suites.iter().all(ProbedSuite::is_repeatable)).then_some(exposure))
}

/// The ledger's mutants are measured on every run.
fn unstarted(revision: &Revision, mutant: usize) -> MutantProgress {
    MutantProgress::new(!revision.workspace.settings.is_in_ledger(&revision.catalog.mutants[mutant].id))
}

impl Schedule<'_> {
    /// Also says whether every suite that was needed could be probed.
    async fn probe_and_judge_own(&self) -> Result<(Vec<ProbedSuite>, bool)> {
        let (revision, settings) = (self.revision, &self.revision.workspace.settings);
        let mut by_package: HashMap<&str, Vec<usize>> = HashMap::new();
        for mutant in self.open().into_iter().filter(|_| self.depth == Depth::Verdicts) {
            by_package.entry(&revision.catalog.mutants[mutant].package).or_default().push(mutant);
        }
        let (packages, bystanders) = self.prober.packages();
        let sole_judges =
            revision.discovery.scope.sole_judges(&[&packages[..], &bystanders].concat(), settings);
        let judge_own = async |probed: &ProbedSuite| {
            let suite = &probed.suite;
            let Some(mutants) = by_package.get(suite.name()) else { return Ok(()) };
            revision.events.emit(Event::Entered(Phase::Execute));
            let index = SuiteIndex::new(revision, std::slice::from_ref(probed));
            // A program that loses its record at any time puts earlier survivals in doubt.
            let has_last_word = sole_judges.contains(suite.name())
                && !suite.binary.program.may_start_programs
                && suite.ran_a_test();
            if has_last_word {
                self.settle(mutants, &index).await
            } else {
                self.try_guards(mutants, &index).await
            }
        };
        let mut suites = self.prober.probe(packages, false, judge_own).await?;
        self.prober.check_that_a_test_ran(&suites)?;
        // Bystanders can only kill what is left, but every shard must list the same tests.
        if !bystanders.is_empty() && self.depth == Depth::Verdicts && settings.narrowing.shard.is_none() {
            self.try_guards(&self.open(), &SuiteIndex::new(revision, &suites)).await?;
            self.reopen_stale(&suites);
            if self.open().is_empty() {
                return Ok((suites, true));
            }
        }
        let expected = suites.len() + bystanders.len();
        suites.extend(self.prober.probe(bystanders, true, async |_| Ok(())).await?);
        let are_all_there = suites.len() == expected;
        Ok((suites, are_all_there))
    }

    /// Judges what is left, and again whatever rests on a suite that has since been distrusted.
    async fn conclude(&self, suites: &[ProbedSuite]) -> Result<()> {
        let index = SuiteIndex::new(self.revision, suites);
        let rebuilder = Rebuilder::new(self.revision, &index);
        loop {
            self.reopen_stale(suites);
            let mut open = self.open();
            open.retain(|&mutant| {
                self.depth == Depth::Verdicts
                    || index.reaching(mutant).is_empty() && !rebuilder.is_needed(mutant)
            });
            if open.is_empty() {
                return Ok(());
            }
            self.settle(&open, &index).await?;
        }
    }

    /// Takes mutants through all that is left, so that each ends in a judgement.
    async fn settle(&self, mutants: &[usize], index: &SuiteIndex<'_>) -> Result<()> {
        let rebuilder = Rebuilder::new(self.revision, index);
        let finish_all = async |mutants: Vec<usize>| {
            let finish = async |mutant: usize| self.finish(mutant, &rebuilder, index).await;
            let open = mutants.into_iter().filter(|&mutant| !self.progress[mutant].borrow().is_judged);
            stream::iter(open)
                .map(Ok)
                .try_for_each_concurrent(Runner::most_processes(&self.revision.workspace), &finish)
                .await
        };
        let (reached, unreached): (Vec<usize>, _) =
            mutants.iter().partition(|&&mutant| self.next_suite(mutant, index).is_some());
        let finish_reached = async {
            self.try_guards(&reached, index).await?;
            finish_all(reached.clone()).await
        };
        tokio::try_join!(finish_all(unreached), finish_reached).map(drop)
    }

    /// For a mutant whose guard every suite has missed.
    async fn finish(&self, mutant: usize, rebuilder: &Rebuilder<'_>, index: &SuiteIndex<'_>) -> Result<()> {
        let judgement = match rebuilder.judge(mutant, &self.progress[mutant], &self.under_way).await? {
            Some(judgement) => judgement,
            None => {
                let progress = &mut *self.progress[mutant].borrow_mut();
                // That nothing reaches it is known from the probes alone.
                progress.is_from_cache &=
                    index.is_cached && (progress.has_asked_any() || index.is_from_cache);
                Ok(progress.undetected(self.revision.workspace.command.other.is_none()))
            }
        };
        self.announce(mutant, judgement);
        Ok(())
    }

    fn next_suite<'s>(&self, mutant: usize, index: &SuiteIndex<'s>) -> Option<&'s ProbedSuite> {
        let progress = self.progress[mutant].borrow();
        index
            .reaching(mutant)
            .into_iter()
            .find(|probed| !progress.is_judged && !progress.has_asked(&probed.suite))
    }

    /// Puts each mutant's guard to the suites that reach it, one after another, until one detects it.
    async fn try_guards(&self, mutants: &[usize], index: &SuiteIndex<'_>) -> Result<()> {
        loop {
            let mut batches: BTreeMap<&str, (&ProbedSuite, Vec<usize>)> = BTreeMap::new();
            for &mutant in mutants {
                if let Some(probed) = self.next_suite(mutant, index) {
                    batches.entry(probed.suite.name()).or_insert((probed, Vec::new())).1.push(mutant);
                }
            }
            if batches.is_empty() {
                return Ok(());
            }
            let judge = async |(probed, mutants): (&ProbedSuite, Vec<usize>)| {
                let update = |mutant, update| self.update(mutant, probed, update);
                Batch { revision: self.revision, probed, under_way: &self.under_way, update: &update }
                    .judge(&mutants)
                    .await
            };
            try_join_all(batches.into_values().map(judge)).await?;
        }
    }

    fn update(&self, mutant: usize, probed: &ProbedSuite, update: Update) {
        let (judgement, survival) = match update {
            Update::Provisional => (None, Survival::Unasserted),
            Update::Answered { answer, epoch, is_from_cache } => {
                let progress = &mut *self.progress[mutant].borrow_mut();
                (progress.add(Some((&probed.suite, epoch)), answer, is_from_cache), progress.survival)
            }
        };
        match judgement {
            Some(judgement) => self.announce(mutant, judgement),
            None => self.revision.events.emit(Event::Withstood { mutant, survival: Some(survival) }),
        }
    }

    fn announce(&self, mutant: usize, judgement: Judgement) {
        let progress = &mut *self.progress[mutant].borrow_mut();
        let (edit, cached) = (&self.revision.catalog.mutants[mutant], progress.is_from_cache);
        let verdict = judgement.as_ref().ok();
        debug!(
            mutant,
            id = edit.display_id,
            at = format!("{}:{}", edit.path, edit.line),
            outcome = ?verdict.map(|verdict| verdict.outcome),
            survival = ?verdict.and_then(|verdict| verdict.survival),
            killed_by = ?verdict.and_then(|verdict| verdict.killed_by.as_ref()),
            detail = verdict.and_then(|verdict| verdict.detail.as_ref()),
            cached,
            "reached a verdict"
        );
        progress.is_judged = true;
        self.revision.events.emit(Event::Judged { mutant, judgement, cached });
    }

    fn reopen_stale(&self, suites: &[ProbedSuite]) {
        let epochs = suites.iter().map(|probed| (probed.suite.name(), probed.suite.epoch())).collect();
        for (mutant, progress) in self.progress.iter().enumerate() {
            if progress.borrow().is_stale(&epochs) {
                debug!(mutant, "must be judged again, since its tests have been found less reliable");
                progress.replace(unstarted(self.revision, mutant));
            }
        }
    }

    /// The mutants that this run has yet to judge.
    fn open(&self) -> Vec<usize> {
        let (mutants, narrowing) =
            (&self.revision.catalog.mutants, &self.revision.workspace.settings.narrowing);
        (0..mutants.len())
            .filter(|&mutant| {
                !self.progress[mutant].borrow().is_judged && narrowing.is_in_shard(&mutants[mutant].id)
            })
            .collect()
    }
}
