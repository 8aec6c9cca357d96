//! Puts many mutants to one binary through their guards.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;

use super::binary::{Form, Subject};
use super::confirmation::forced_pooling;
use super::probe::ProbedSuite;
use super::progress::Answer;
use super::reuse::{Entered, Recalled};
use super::revision::Revision;
use crate::error::Result;
use crate::instrument::Effects;
use crate::judge::{self, Candidate, Claim, Finding, Judge, Knowledge, RunRequest, Step, SurvivorClaim};
use crate::runner::{RunResult, Runner};
use crate::verdict::Survival;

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
pub(super) struct Task {
    pub(super) mutant: usize,
    /// The others that always behave as it does, and so get its answer.
    twins: Vec<usize>,
    pub(super) slot: u32,
    pub(super) judge: Judge,
    /// That of the suite's health as its first run began.
    pub(super) epoch: u32,
    pub(super) runs: Runs,
    /// What an earlier run found, which holds again if its claim is confirmed.
    pub(super) recalled: Option<Answer>,
    /// Set once the tests that it infects have passed.
    survival_claim: Option<SurvivorClaim>,
}

/// What the runs with a mutant took, and what they entered.
#[derive(Default)]
pub(super) struct Runs {
    spent: Duration,
    pub(super) entered: Entered,
}

impl Task {
    pub(super) fn mutants(&self) -> impl Iterator<Item = usize> {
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
        let tasks =
            to_run.into_iter().map(|(mutant, recalled, twins)| self.task(mutant, twins, recalled, may_pool));
        let begun = stream::iter(self.group(tasks.collect()))
            .flat_map_unordered(Runner::most_processes(&self.revision.workspace), |group| {
                self.begin_all(group)
            });
        self.confirm_all(begun.try_filter_map(async |waiting| Ok(waiting))).await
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
                None => return Some((mutant, None)),
                Some(cache) => match cache.recall_confirmed() {
                    Some(answer) => (answer, true),
                    None => return Some((mutant, cache.recall_unconfirmed(guard))),
                },
            };
        (self.update)(mutant, Update::Answered { answer, epoch: suite.epoch(), is_from_cache });
        None
    }

    fn task(
        &self,
        mutant: usize,
        twins: Vec<usize>,
        recalled: Recalled,
        may_pool: bool,
    ) -> (Task, Option<Claim>) {
        let guard = self.revision.guard_of(mutant);
        let mut task = Task {
            mutant,
            twins,
            slot: guard.expect("it is reached").slot,
            judge: Judge::new(Candidate { guard, may_pool }),
            epoch: self.probed.suite.epoch(),
            runs: Runs::default(),
            recalled: None,
            survival_claim: None,
        };
        let Some((claim, answer, entered)) = recalled.filter(|_| may_pool) else { return (task, None) };
        (task.recalled, task.runs.entered) = (Some(answer), entered);
        if let Claim::Survival(claim) = &claim {
            task.survival_claim = Some(claim.clone());
        }
        (task, Some(claim))
    }

    /// Gives the task back if it waits for a pool.
    pub(super) async fn follow(
        &self,
        mut task: Task,
        first: impl FnOnce(&mut Judge, &mut Knowledge) -> Step,
    ) -> Result<Option<(Task, Claim)>> {
        let _place = self.under_way.acquire().await.expect("it is never closed");
        let suite = &self.probed.suite;
        let subject = Subject { mutant: Some(task.mutant), form: Form::Guards(Some(task.slot)), edits: &[] };
        let step = suite.consult(|known| first(&mut task.judge, known));
        let note = |request: &RunRequest, result: &RunResult| self.note_run(&mut task.runs, request, result);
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
                self.finish(&task, Answer::NeedsBuild(task.runs.spent.as_millis() as u64));
            }
            Step::Done(finding) => {
                self.finish(&task, Answer::new(self.revision, suite, finding, task.runs.spent))
            }
            Step::Run(_) => unreachable!("the suite makes every run"),
        }
        Ok(None)
    }

    pub(super) fn note_run(&self, runs: &mut Runs, request: &RunRequest, result: &RunResult) {
        runs.spent += result.usage.wall;
        if self.probed.cache.is_some() {
            runs.entered.add(request, result, &self.probed.suite.baseline);
        }
    }

    pub(super) fn finish(&self, task: &Task, answer: Answer) {
        let is_worth_keeping = answer.is_repeatable() && task.epoch == self.probed.suite.epoch();
        for mutant in task.mutants() {
            if let Some(cache) = self.probed.verdicts(self.revision, mutant).filter(|_| is_worth_keeping) {
                cache.keep(&answer, &task.runs.entered, task.survival_claim.as_ref());
            }
            (self.update)(
                mutant,
                Update::Answered { answer: answer.clone(), epoch: task.epoch, is_from_cache: false },
            );
        }
    }
}
