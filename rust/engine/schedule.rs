//! Overlaps building, probing and executing. A package's own tests kill most of its mutants, so
//! those start as soon as that package is probed; the rest wait until all are, unless no other
//! package's tests could notice them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;

use super::probing::{Cache, Prober};
use crate::cache::Exposure;
use crate::error::Result;
use crate::event::{Event, Phase};
use crate::execute::{Case, Killers, Panel};
use crate::lab::Lab;
use crate::probe::Suite;
use crate::verdict::Judgement;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Reach,
    Verdicts,
}

struct Schedule<'a> {
    depth: Depth,
    lab: &'a Lab<'a>,
    prober: Prober<'a>,
    killers: Killers,
    /// Bounds the mutants under way, so that a probe never queues behind thousands.
    under_way: Semaphore,
    /// Each case that has begun, and whether it has a judgement.
    cases: Mutex<HashMap<usize, (Case, bool)>>,
}

/// Gives what the tests may have read, if every probe would find the same again.
pub async fn judge_all<'a>(lab: &'a Lab<'a>, cache: Cache<'a>, depth: Depth) -> Result<Option<Exposure>> {
    let (prober, under_way) = (Prober::new(lab, cache), Semaphore::new(Lab::most_processes(lab.workspace)));
    let schedule =
        Schedule { depth, lab, prober, killers: Killers::default(), under_way, cases: Mutex::default() };
    lab.reset_services().await?;
    let (suites, are_all_there) = match &lab.workspace.command.other {
        Some(argv) => (vec![schedule.prober.command(argv).await?], true),
        None => schedule.probe_and_hear_own().await?,
    };
    (lab.emit)(Event::Entered(Phase::Execute));
    let concluded = schedule.conclude(&suites).await;
    // Running mutants may have taught more about these than their probes did.
    suites
        .iter()
        .filter(|suite| suite.epoch() > 0 || suite.has_lost_a_process(lab))
        .for_each(|suite| suite.store(lab));
    let exposure = suites.iter().map(Suite::whole_exposure).max().unwrap_or(Exposure::Nothing);
    concluded.map(|()| (are_all_there && suites.iter().all(Suite::is_repeatable)).then_some(exposure))
}

/// So that no long case is left running alone at the end.
fn longest_first<'s>(lab: &Lab, mutants: &mut [usize], suites: impl Fn(usize) -> Vec<&'s Suite<'s>>) {
    mutants.sort_by_cached_key(|&mutant| {
        let in_suite =
            |suite: &Suite| lab.guards.slot(mutant).map(|slot| suite.baseline.duration_reaching(slot));
        Reverse(suites(mutant).into_iter().filter_map(in_suite).sum::<Duration>())
    });
}

impl<'a> Schedule<'a> {
    /// Also says whether every suite that was needed could be probed.
    async fn probe_and_hear_own(&self) -> Result<(Vec<Suite<'a>>, bool)> {
        let lab = self.lab;
        let mut by_package: HashMap<&str, Vec<usize>> = HashMap::new();
        for mutant in self.open().into_iter().filter(|_| self.depth == Depth::Verdicts) {
            by_package.entry(&lab.catalog.mutants[mutant].package).or_default().push(mutant);
        }
        let (packages, bystanders) = self.prober.packages();
        let all = [&packages[..], &bystanders].concat();
        let sole_judges = lab.guards.discovery.scope.sole_judges(&all, &lab.workspace.settings);
        let hear_own = async |suite: &Suite<'a>| {
            let mutants = by_package.get(suite.name.as_str()).cloned().unwrap_or_default();
            // A program that loses its record at any time puts earlier survivals in doubt.
            let has_last_word = sole_judges.contains(suite.name.as_str())
                && !suite.program.may_start_programs
                && suite.ran_a_test();
            self.hear_own(suite, mutants, has_last_word).await
        };
        let mut suites = self.prober.probe(packages, false, hear_own).await?;
        self.prober.check_that_a_test_ran(&suites)?;
        // Bystanders can only kill what is left, but every shard must list the same tests.
        if !bystanders.is_empty()
            && self.depth == Depth::Verdicts
            && lab.workspace.settings.narrowing.shard.is_none()
        {
            let panel = Panel::new(lab, &suites, None);
            self.each(self.open(), async |case| case.hear_reaching(lab, &panel, &self.killers).await).await?;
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

    async fn hear_own(&self, suite: &Suite<'a>, mut mutants: Vec<usize>, has_last_word: bool) -> Result<()> {
        let lab = self.lab;
        longest_first(lab, &mut mutants, |_| vec![suite]);
        let panel =
            has_last_word.then(|| Panel::new(lab, std::slice::from_ref(suite), self.prober.shelf(None)));
        self.each(mutants, async |case| {
            (lab.emit)(Event::Entered(Phase::Execute));
            match &panel {
                Some(panel) => case.conclude(lab, panel, &self.killers).await.map(Some),
                None => case.hear_guarded(lab, suite, &self.killers).await,
            }
        })
        .await
    }

    /// Judges what is left, and again whatever rests on a suite that has since been distrusted.
    async fn conclude(&self, suites: &[Suite<'a>]) -> Result<()> {
        let (lab, panel) = (self.lab, Panel::new(self.lab, suites, self.prober.shelf(None)));
        loop {
            self.reopen_stale(suites);
            let mut open = self.open();
            open.retain(|&mutant| {
                self.depth == Depth::Verdicts || Case::new(lab, mutant).is_uncovered(lab, &panel)
            });
            if open.is_empty() {
                return Ok(());
            }
            longest_first(lab, &mut open, |mutant| panel.reaching(mutant));
            self.each(open, async |case| case.conclude(lab, &panel, &self.killers).await.map(Some)).await?;
        }
    }

    fn reopen_stale(&self, suites: &[Suite]) {
        let epochs = suites.iter().map(|suite| (suite.name.as_str(), suite.epoch())).collect();
        self.cases.lock().unwrap().retain(|_, (case, _)| !case.is_stale(&epochs));
    }

    /// The mutants that this run has yet to judge.
    fn open(&self) -> Vec<usize> {
        let (cases, narrowing) = (self.cases.lock().unwrap(), &self.lab.workspace.settings.narrowing);
        let mutants = self.lab.catalog.mutants.iter().enumerate();
        let open = mutants.filter(|(index, mutant)| {
            cases.get(index).is_none_or(|(_, judged)| !judged) && narrowing.is_in_shard(&mutant.id)
        });
        open.map(|(index, _)| index).collect()
    }

    async fn each(
        &self,
        mutants: Vec<usize>,
        judge: impl AsyncFn(&mut Case) -> Result<Option<Judgement>>,
    ) -> Result<()> {
        let one = async |mutant| {
            let _place = self.under_way.acquire().await.expect("it is never closed");
            let begun = self.cases.lock().unwrap().remove(&mutant);
            let mut case = begun.map_or_else(|| Case::new(self.lab, mutant), |(case, _)| case);
            let judgement = judge(&mut case).await?;
            let (cached, survival) = (case.is_from_cache, Some(case.survival));
            self.cases.lock().unwrap().insert(mutant, (case, judgement.is_some()));
            (self.lab.emit)(judgement.map_or(Event::Withstood { mutant, survival }, |judgement| {
                Event::Judged { mutant, judgement, cached }
            }));
            Ok(())
        };
        stream::iter(mutants)
            .map(Ok)
            .try_for_each_concurrent(Lab::most_processes(self.lab.workspace), &one)
            .await
    }
}
