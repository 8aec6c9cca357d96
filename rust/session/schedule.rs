//! Overlaps building, probing and judging. A package's own tests kill most of its mutants, so those
//! start as soon as that package is probed. Other suites are asked, and survivors announced, once all are
//! probed, or at once if no other package's tests could notice the mutant.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::mpsc::unbounded_channel;
use tokio::sync::watch;
use tokio::time::Instant;
use tracing::debug;

use super::dispatch::{Answered, Work};
use super::places::{Places, Stage};
use super::probe::{ProbedSuite, Prober, Probing};
use super::progress::MutantProgress;
use super::rebuild::Rebuilder;
use super::revision::Revision;
use super::spending;
use super::suite_index::SuiteIndex;
use crate::baseline::Reach;
use crate::cache::Exposure;
use crate::error::Result;
use crate::event::{Event, Phase};
use crate::verdict::Judgement;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Reach,
    Verdicts,
    /// As many verdicts as there is time for until then.
    Sample(Instant),
}

pub struct Schedule<'a> {
    depth: Depth,
    pub revision: &'a Revision,
    prober: Prober<'a>,
    pub places: Places,
    /// By place in the catalogue.
    pub progress: Vec<RefCell<MutantProgress>>,
    /// How many verdicts have been announced.
    pub announced: watch::Sender<usize>,
}

/// Gives what the tests may have read, if all mutants were judged and every probe would find the same again.
pub async fn judge_all(revision: &Revision, depth: Depth) -> Result<Option<Exposure>> {
    let (prober, places) = (Prober::new(revision), Places::new(&revision.workspace));
    let progress =
        (0..revision.catalog.mutants.len()).map(|mutant| unstarted(revision, mutant).into()).collect();
    let schedule = Schedule { depth, revision, prober, places, progress, announced: Default::default() };
    revision.runner.reset_services().await?;
    let (suites, are_all_there) = match &revision.workspace.command.other {
        Some(_) => (vec![schedule.prober.command().await?.into()], true),
        None => schedule.probe_and_judge().await?,
    };
    let concluded = schedule.conclude(&suites).await;
    suites.iter().for_each(|probed| probed.store_what_was_learnt(revision));
    let exposure = suites.iter().map(|probed| probed.whole_exposure()).max().unwrap_or(Exposure::Nothing);
    let is_repeatable = are_all_there && suites.iter().all(|probed| probed.is_repeatable());
    concluded.map(|()| (is_repeatable && schedule.open().is_empty()).then_some(exposure))
}

/// The ledger's mutants are measured on every run.
fn unstarted(revision: &Revision, mutant: usize) -> MutantProgress {
    MutantProgress::new(!revision.workspace.settings.is_in_ledger(&revision.catalog.mutants[mutant].id))
}

impl Schedule<'_> {
    /// Also says whether every suite that was needed could be probed.
    async fn probe_and_judge(&self) -> Result<(Vec<Rc<ProbedSuite>>, bool)> {
        let (revision, settings) = (self.revision, &self.revision.workspace.settings);
        let mut by_package: HashMap<&str, Vec<usize>> = HashMap::new();
        for mutant in self.open().into_iter().filter(|_| self.depth == Depth::Verdicts) {
            by_package.entry(&revision.catalog.mutants[mutant].package).or_default().push(mutant);
        }
        let (packages, bystanders) = self.prober.packages();
        let sole_judges =
            revision.discovery.scope.sole_judges(&[&packages[..], &bystanders].concat(), settings);
        let has_last_word = |ProbedSuite { suite, .. }: &ProbedSuite| {
            sole_judges.contains(suite.name())
                && !suite.binary.program.may_start_programs
                && suite.ran_a_test()
        };
        // Bystanders can only kill what is left, but every shard must list the same tests.
        let may_spare_bystanders =
            !bystanders.is_empty() && self.depth == Depth::Verdicts && settings.narrowing.shard.is_none();
        let probe_bystanders = async |suites: &mut Vec<_>| {
            let probed = self.prober.probe(bystanders.clone(), true, |_| ()).await?;
            suites.extend(probed.iter().cloned());
            Result::Ok(probed.len() == bystanders.len())
        };

        let mut work = Work { has_every_suite: !may_spare_bystanders, ..Work::of(Vec::new()) };
        let (answered, (ready, mut probed)) = (work.channel.0.clone(), unbounded_channel());
        let judge_own = async |probed: Rc<ProbedSuite>| match by_package.get(probed.suite.name()) {
            Some(mutants) => self.judge_own(&probed, mutants, has_last_word(&probed), &answered).await,
            None => Ok(()),
        };
        let own = stream::poll_fn(|context| probed.poll_recv(context)).map(Ok);
        let others = async {
            let tell = move |news| match news {
                Probing::AllBuilt => self.places.enter(Stage::Probing),
                Probing::Ready(probed) => {
                    self.tell_workload(&probed);
                    ready.send(probed).expect("the receiver lasts as long")
                }
            };
            let mut suites = self.prober.probe(packages, false, tell).await?;
            self.prober.check_that_a_test_ran(&suites)?;
            let are_all_there = may_spare_bystanders || probe_bystanders(&mut suites).await?;
            let mut unclaimed = by_package.clone();
            for probed in &suites {
                let own = unclaimed.remove(probed.suite.name()).filter(|_| !has_last_word(probed));
                work.begun.extend(own.into_iter().flatten());
            }
            work.ready.extend(unclaimed.into_values().flatten());
            let index = SuiteIndex::new(revision, &suites);
            self.begin_judging(&index);
            self.dispatch(work, &index).await?;
            Ok((suites, are_all_there))
        };
        let ((), (mut suites, mut are_all_there)) =
            tokio::try_join!(own.try_for_each_concurrent(None, &judge_own), others)?;
        self.reopen_stale(&suites);
        if may_spare_bystanders && !self.open().is_empty() {
            are_all_there = probe_bystanders(&mut suites).await?;
        }
        Ok((suites, are_all_there))
    }

    /// Unless the suite has the last word, each of the mutants is then sent to `answered`.
    async fn judge_own(
        &self,
        probed: &Rc<ProbedSuite>,
        mutants: &[usize],
        has_last_word: bool,
        answered: &Answered,
    ) -> Result<()> {
        if self.places.is_any_open() {
            self.revision.events.emit(Event::Entered(Phase::Execute));
        }
        let index = SuiteIndex::new(self.revision, std::slice::from_ref(probed));
        if has_last_word {
            return self.dispatch(Work::of(mutants.to_vec()), &index).await;
        }
        let (reached, unreached): (_, Vec<usize>) =
            mutants.iter().partition(|&&mutant| !index.reaching(mutant).is_empty());
        unreached.into_iter().for_each(|mutant| answered.send(mutant).expect("the dispatcher waits for it"));
        self.ask(probed, reached, answered).await
    }

    fn tell_workload(&self, probed: &ProbedSuite) {
        let (suite, mutants) = (&probed.suite, self.prober.infected_by(probed));
        let (whole_run, duration) =
            (spending::cost(suite, &suite.baseline.usage, false), suite.baseline.usage.fair);
        self.revision.events.emit(Event::MustRun {
            suite: suite.name().into(),
            mutants,
            whole_run,
            duration,
        });
    }

    fn begin_judging(&self, index: &SuiteIndex<'_>) {
        self.places.enter(Stage::Judging);
        let (rebuilder, mut mutants) = (Rebuilder::new(self.revision, index), self.open());
        mutants.retain(|&mutant| self.needs_a_build(mutant, &rebuilder));
        self.revision.events.emit(Event::Entered(Phase::Execute));
        self.revision.events.emit(Event::MustBuild { mutants });
    }

    /// Judges what is left, as far as the depth asks.
    async fn conclude(&self, suites: &[Rc<ProbedSuite>]) -> Result<()> {
        let (index, mut open) = (SuiteIndex::new(self.revision, suites), self.open());
        let rebuilder = Rebuilder::new(self.revision, &index);
        self.begin_judging(&index);
        match self.depth {
            Depth::Verdicts => {}
            Depth::Reach => {
                open.retain(|&mutant| index.reaching(mutant).is_empty() && !rebuilder.is_needed(mutant));
            }
            Depth::Sample(deadline) => {
                let needs_a_process = |&mutant: &usize| {
                    index.reaching(mutant).iter().any(|probed| self.infects(probed, mutant))
                        || self.needs_its_edit(mutant, &rebuilder, &index)
                };
                let (population, known) = open.into_iter().partition(needs_a_process);
                self.dispatch(Work::of(known), &index).await?;
                return self.judge_a_sample(population, deadline, suites, &index).await;
            }
        }
        self.settle(open, suites, &index).await
    }

    /// Judges some mutants, and again whatever rests on a suite that has since been distrusted.
    pub async fn settle(
        &self,
        mut mutants: Vec<usize>,
        suites: &[Rc<ProbedSuite>],
        index: &SuiteIndex<'_>,
    ) -> Result<()> {
        loop {
            mutants.extend(self.reopen_stale(suites));
            if mutants.is_empty() {
                return Ok(());
            }
            self.dispatch(Work::of(std::mem::take(&mut mutants)), index).await?;
        }
    }

    pub fn infects(&self, probed: &ProbedSuite, mutant: usize) -> bool {
        let reach = self.revision.guards.slot(mutant).and_then(|slot| probed.suite.baseline.reach(slot));
        reach.is_some_and(Reach::is_infected)
    }

    fn needs_a_build(&self, mutant: usize, rebuilder: &Rebuilder<'_>) -> bool {
        self.revision.guards.may_not_compile(mutant) || rebuilder.is_needed(mutant)
    }

    /// Whether the compiler or some test must see the plain edit if the guard is missed.
    pub fn needs_its_edit(&self, mutant: usize, rebuilder: &Rebuilder<'_>, index: &SuiteIndex<'_>) -> bool {
        let path = &self.revision.catalog.mutants[mutant].path;
        let reads_it = |probed: &&ProbedSuite| probed.suite.blind_spots.read_sources.contains(path);
        self.needs_a_build(mutant, rebuilder) || index.beyond_guards(mutant, &[]).iter().any(reads_it)
    }

    /// An ID is a hash, so this order is the same on every run and says nothing of a mutant's cost or verdict.
    /// The first mutants are then a fair guide to the rest.
    pub fn shuffle(&self, mutants: &mut [usize]) {
        mutants.sort_by_key(|&mutant| &self.revision.catalog.mutants[mutant].id);
    }

    pub fn announce(&self, mutant: usize, judgement: Judgement) {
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
        self.announced.send_modify(|count| *count += 1);
        self.revision.events.emit(Event::Judged { mutant, judgement, cached });
    }

    /// Takes back the verdicts that what has been learnt since puts in doubt, and gives their mutants.
    pub fn reopen_stale(&self, suites: &[Rc<ProbedSuite>]) -> Vec<usize> {
        let epochs = suites.iter().map(|probed| (probed.suite.name(), probed.suite.epoch())).collect();
        let lost_a_process = self.revision.runner.lost_a_process();
        let reopen = |&mutant: &usize| {
            let progress = &mut *self.progress[mutant].borrow_mut();
            if progress.is_judged && progress.is_stale(&epochs) {
                debug!(mutant, "must be judged again, since its tests have been found less reliable");
                *progress = unstarted(self.revision, mutant);
                return true;
            }
            // Its guard's answers stand, but a program that ran without guards may notice its plain edit.
            let may_need_a_build = lost_a_process && std::mem::take(&mut progress.assumes_no_lost_process);
            progress.is_judged &= !may_need_a_build;
            may_need_a_build
        };
        (0..self.progress.len()).filter(reopen).collect()
    }

    /// Drops all that is known of a mutant, which no batch may hold.
    pub fn forget(&self, mutant: usize) {
        self.progress[mutant].replace(unstarted(self.revision, mutant));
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
