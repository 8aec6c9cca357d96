//! Puts many mutants to one binary through their guards, and has pools confirm what their own tests showed.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;
use tracing::debug;

use super::binary::{Form, Subject};
use super::probe::ProbedSuite;
use super::progress::Answer;
use super::reuse::{Entered, Recalled};
use super::revision::Revision;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::instrument::Effects;
use crate::judge::{
    self, Candidate, Claim, Finding, Judge, KillClaim, KillPool, Knowledge, PoolAnswer, RunRequest, Step,
    SurvivorClaim, SurvivorPools,
};
use crate::runner::{RunResult, Runner};
use crate::verdict::Survival;

/// The user's choice of whether verdicts are confirmed in pools, if they have made one.
pub fn forced_pooling() -> Option<bool> {
    match std::env::var("GO_MUTANTS_POOLS").as_deref() {
        Ok("always") => Some(true),
        Ok("never") => Some(false),
        _ => None,
    }
}

/// What became of a mutant in one binary.
pub enum Update {
    /// The tests that it infects have passed, and the rest have yet to.
    Provisional,
    Answered {
        answer: Answer,
        epoch: u32,
        is_from_cache: bool,
    },
}

/// One mutant and its judge.
struct Task {
    mutant: usize,
    /// The others that always behave as it does, and so get its answer.
    twins: Vec<usize>,
    slot: u32,
    judge: Judge,
    epoch: u32,
    spent: Duration,
    entered: Entered,
    /// What an earlier run found, which holds again if its claim is confirmed.
    recalled: Option<Answer>,
    /// Set once the tests that it infects have passed.
    survival_claim: Option<SurvivorClaim>,
}

impl Task {
    fn mutants(&self) -> impl Iterator<Item = usize> {
        [self.mutant].into_iter().chain(self.twins.iter().copied())
    }
}

pub struct Batch<'a> {
    pub revision: &'a Revision,
    pub probed: &'a ProbedSuite,
    /// Bounds the mutants under way in all batches, so that a probe or a pool never queues behind thousands.
    pub under_way: &'a Semaphore,
    pub update: &'a dyn Fn(usize, Update),
}

impl Batch<'_> {
    /// The binary must reach each of the mutants.
    pub async fn judge(&self, mutants: &[usize]) -> Result<()> {
        let to_run = self.with_twins(mutants.iter().filter_map(|&mutant| self.answer_or_recall(mutant)));
        let may_pool = forced_pooling()
            .unwrap_or_else(|| judge::is_worth_pooling(&self.probed.suite.baseline, to_run.len()));
        let (width, survivors) = (Runner::most_processes(&self.revision.workspace), RefCell::new(Vec::new()));
        let begun = stream::iter(to_run)
            .map(|(mutant, recalled, twins)| self.begin(mutant, twins, recalled, may_pool))
            .buffer_unordered(width);
        let baseline = &self.probed.suite.baseline;
        let filling: RefCell<BTreeMap<_, (Vec<_>, Duration)>> = RefCell::default();
        let full = begun.try_filter_map(async |waiting| {
            Ok(match waiting {
                Some((task, Claim::Kill(claim))) => {
                    task.mutants()
                        .for_each(|mutant| self.revision.events.emit(Event::KillClaimed { mutant }));
                    let filling = &mut *filling.borrow_mut();
                    let (pool, repeated) = filling.entry(claim.pool(baseline)).or_default();
                    *repeated += claim.duration;
                    pool.push((task, claim));
                    let is_full = KillPool::is_full(pool.len(), *repeated, baseline);
                    is_full.then(|| filling.remove(&claim.pool(baseline))).flatten().map(|(pool, _)| pool)
                }
                Some((task, Claim::Survival(claim))) => {
                    task.mutants().for_each(|mutant| (self.update)(mutant, Update::Provisional));
                    survivors.borrow_mut().push((task, claim));
                    None
                }
                None => None,
            })
        });
        full.try_for_each_concurrent(None, |kills| self.confirm_kills(kills)).await?;
        let last_kills =
            try_join_all(filling.take().into_values().map(|(kills, _)| self.confirm_kills(kills)));
        tokio::try_join!(last_kills, self.confirm_survivors(survivors.take())).map(drop)
    }

    /// Keeps the first of each set of twins, and gives the others with it.
    fn with_twins(
        &self,
        mutants: impl Iterator<Item = (usize, Recalled)>,
    ) -> Vec<(usize, Recalled, Vec<usize>)> {
        let (mut firsts, mut places) = (Vec::new(), HashMap::new());
        for (mutant, recalled) in mutants {
            let place =
                *places.entry(self.revision.twin_of(mutant).unwrap_or(mutant)).or_insert(firsts.len());
            match firsts.get_mut(place) {
                Some((_, _, twins)) => Vec::push(twins, mutant),
                None => firsts.push((mutant, recalled, Vec::new())),
            }
        }
        firsts
    }

    /// Gives what is left of an earlier run for a mutant that needs some process.
    fn answer_or_recall(&self, mutant: usize) -> Option<(usize, Recalled)> {
        let (suite, guard) = (&self.probed.suite, self.revision.guard_of(mutant)?);
        let is_infected = suite.baseline.reach(guard.slot).is_some_and(|reach| reach.is_infected());
        let (answer, is_from_cache) =
            match self.probed.verdicts(self.revision, mutant).filter(|_| is_infected) {
                // The baseline ran the whole suite, and the mutant would have done just the same in it.
                _ if !is_infected => (Answer::Missed(Survival::Uninfected, 0), self.probed.is_from_cache),
                None => return Some((mutant, Recalled::default())),
                Some(cache) => match cache.recall_confirmed() {
                    Some(answer) => (answer, true),
                    None => return Some((mutant, cache.recall_unconfirmed(guard))),
                },
            };
        (self.update)(mutant, Update::Answered { answer, epoch: suite.epoch(), is_from_cache });
        None
    }

    async fn begin(
        &self,
        mutant: usize,
        twins: Vec<usize>,
        recalled: Recalled,
        may_pool: bool,
    ) -> Result<Option<(Task, Claim)>> {
        let (suite, guard) = (&self.probed.suite, self.revision.guard_of(mutant));
        let mut task = Task {
            mutant,
            twins,
            slot: guard.expect("it is reached").slot,
            judge: Judge::new(Candidate { guard, last_killer: recalled.last_killer, may_pool }),
            epoch: suite.epoch(),
            spent: Duration::ZERO,
            entered: Entered::default(),
            recalled: None,
            survival_claim: None,
        };
        if let Some((claim, answer, entered)) = recalled.claim.filter(|_| may_pool) {
            (task.recalled, task.entered) = (Some(answer), entered);
            if let Claim::Survival(claim) = &claim {
                task.survival_claim = Some(claim.clone());
            }
            return Ok(Some((task, claim)));
        }
        self.follow(task, |judge, known| judge.start(known)).await
    }

    /// Gives the task back if it waits for a pool.
    async fn follow(
        &self,
        mut task: Task,
        first: impl FnOnce(&mut Judge, &mut Knowledge) -> Step,
    ) -> Result<Option<(Task, Claim)>> {
        let _place = self.under_way.acquire().await.expect("it is never closed");
        let suite = &self.probed.suite;
        let subject = Subject { mutant: Some(task.mutant), form: Form::Guards(Some(task.slot)), edits: &[] };
        let step = suite.consult(|known| first(&mut task.judge, known));
        let is_kept = self.probed.cache.is_some();
        let note = |request: &RunRequest, result: &RunResult| {
            task.spent += result.usage.wall;
            if is_kept {
                task.entered.add(request, result, &suite.baseline);
            }
        };
        match suite.follow(&mut task.judge, step, subject, note).await? {
            Step::Confirm(claim) => {
                if let Claim::Survival(claim) = &claim {
                    task.survival_claim = Some(claim.clone());
                }
                return Ok(Some((task, claim)));
            }
            Step::Done(Finding::Detected(failure))
                if judge::effects_in(&failure, &suite.baseline).contains(Effects::COUNTS_ALLOCATIONS) =>
            {
                self.finish(&task, Answer::NeedsBuild(task.spent.as_millis() as u64));
            }
            Step::Done(finding) => self.finish(&task, Answer::new(self.revision, suite, finding, task.spent)),
            Step::Run(_) => unreachable!("the suite makes every run"),
        }
        Ok(None)
    }

    fn finish(&self, task: &Task, answer: Answer) {
        let is_worth_keeping = answer.is_repeatable() && task.epoch == self.probed.suite.epoch();
        for mutant in task.mutants() {
            if let Some(cache) = self.probed.verdicts(self.revision, mutant).filter(|_| is_worth_keeping) {
                cache.keep(&answer, &task.entered, task.survival_claim.as_ref());
            }
            (self.update)(
                mutant,
                Update::Answered { answer: answer.clone(), epoch: task.epoch, is_from_cache: false },
            );
        }
    }

    fn are_quicker_alone(&self, mutants: usize, rounds: u32) -> bool {
        let (workspace, baseline) = (&self.revision.workspace, &self.probed.suite.baseline);
        let (jobs, processes) = (workspace.settings.jobs.get(), Runner::most_processes(workspace));
        forced_pooling().is_none() && judge::are_quicker_alone(baseline, mutants, rounds, jobs, processes)
    }

    async fn confirm_kills(&self, waiting: Vec<(Task, KillClaim)>) -> Result<()> {
        let (suite, (tasks, claims)) = (&self.probed.suite, waiting.into_iter().unzip());
        let mut pool = KillPool::new(claims);
        while let Some(request) = pool.next_run(&suite.baseline) {
            pool.step(&*suite.run(&request, Subject::GUARDS, &mut None).await?, &suite.baseline);
            if self.are_quicker_alone(pool.open_claims(), 1) {
                break;
            }
        }
        self.after_pools(tasks, pool.into_answers()).await
    }

    async fn confirm_survivors(&self, waiting: Vec<(Task, SurvivorClaim)>) -> Result<()> {
        let (suite, (tasks, claims)) = (&self.probed.suite, waiting.into_iter().unzip());
        let pools = RefCell::new(SurvivorPools::new(claims, &suite.baseline));
        // Each needs two pools, and most likely some need a third.
        for rounds_left in [3, 2].into_iter().chain(std::iter::repeat(1)) {
            if self.are_quicker_alone(pools.borrow().open_claims(), rounds_left) {
                pools.borrow_mut().give_up();
            }
            let round = pools.borrow_mut().next_round();
            if round.is_empty() {
                break;
            }
            let run = async |(pool, request)| {
                let _place = self.under_way.acquire().await.expect("it is never closed");
                let result = suite.run(&request, Subject::GUARDS, &mut None).await?;
                pools.borrow_mut().step(pool, &result, &suite.baseline);
                Ok::<_, Error>(())
            };
            try_join_all(round.into_iter().map(run)).await?;
        }
        self.after_pools(tasks, pools.into_inner().into_answers()).await
    }

    async fn after_pools(&self, tasks: Vec<Task>, answers: Vec<PoolAnswer>) -> Result<()> {
        let resume = async |(mut task, confirmed): (Task, PoolAnswer)| {
            let (is_confirmed, why_not) = (confirmed.is_ok(), confirmed.as_ref().err().copied());
            debug!(
                suite = self.probed.suite.name(),
                mutant = task.mutant,
                is_confirmed,
                why_not,
                "a pool has answered"
            );
            task.entered.add_from_pool(confirmed.into_iter().flatten(), &self.probed.suite.baseline);
            match task.recalled.take() {
                Some(answer) if is_confirmed => self.finish(&task, answer),
                _ => drop(self.follow(task, |judge, known| judge.after_pool(why_not, known)).await?),
            }
            Ok(())
        };
        let width = Runner::most_processes(&self.revision.workspace);
        stream::iter(tasks.into_iter().zip(answers)).map(Ok).try_for_each_concurrent(width, &resume).await
    }
}
