//! Gathers a batch's claims into pools, runs those, and hands each answer back to its judge.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::try_join_all;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use tracing::debug;

use super::batch::{Batch, Task, Update};
use super::binary::Subject;
use crate::baseline::TestId;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::judge::{self, Claim, KillClaim, KillPool, PoolAnswer, SurvivorClaim, SurvivorPools};
use crate::runner::Runner;

/// The user's choice of whether verdicts are confirmed in pools, if they have made one.
pub fn forced_pooling() -> Option<bool> {
    match std::env::var("GO_MUTANTS_POOLS").as_deref() {
        Ok("always") => Some(true),
        Ok("never") => Some(false),
        _ => None,
    }
}

type Kills = Vec<(Task, KillClaim)>;

/// Claims that are confirmed together.
enum Group {
    Kills(Kills),
    Survivors(Vec<(Task, SurvivorClaim)>),
}

#[derive(Default)]
struct Waiting {
    /// By [`KillClaim::pool`], each with how long its repeats take.
    kills: BTreeMap<Option<TestId>, (Kills, Duration)>,
    survivors: Vec<(Task, SurvivorClaim)>,
}

impl Batch<'_> {
    /// A pool of kills starts once it is full, and all others once the last claim is in.
    pub(super) async fn confirm_all(&self, claims: impl Stream<Item = Result<(Task, Claim)>>) -> Result<()> {
        let waiting = RefCell::new(Waiting::default());
        let full =
            claims.try_filter_map(async |(task, claim)| Ok(self.add(&mut waiting.borrow_mut(), task, claim)));
        let rest = stream::once(async {
            let Waiting { kills, survivors } = waiting.take();
            let kills = kills
                .into_values()
                .flat_map(|(kills, repeated)| self.split(kills, repeated))
                .map(Group::Kills);
            stream::iter(kills.chain([Group::Survivors(survivors)]).map(Ok))
        });
        let confirm = async |group| match group {
            Group::Kills(kills) => self.confirm_kills(kills).await,
            Group::Survivors(survivors) => self.confirm_survivors(survivors).await,
        };
        full.chain(rest.flatten()).try_for_each_concurrent(None, &confirm).await
    }

    /// Gives the pool that the claim has filled, if any.
    fn add(&self, waiting: &mut Waiting, task: Task, claim: Claim) -> Option<Group> {
        match claim {
            Claim::Kill(claim) => {
                task.mutants().for_each(|mutant| self.revision.events.emit(Event::KillClaimed { mutant }));
                let baseline = &self.probed.suite.baseline;
                let (pool, repeated) = waiting.kills.entry(claim.pool(baseline)).or_default();
                *repeated += claim.duration;
                pool.push((task, claim));
                let key = KillPool::is_full(pool.len(), *repeated, baseline).then(|| claim.pool(baseline))?;
                waiting.kills.remove(&key).map(|(pool, _)| Group::Kills(pool))
            }
            Claim::Survival(claim) => {
                task.mutants().for_each(|mutant| (self.update)(mutant, Update::Provisional));
                waiting.survivors.push((task, claim));
                None
            }
        }
    }

    /// Little else is left to run beside the last pools, so they share the CPUs where that is worth the further runs of the suite.
    fn split(&self, mut kills: Kills, repeated: Duration) -> Vec<Kills> {
        let worth = repeated.div_duration_f32(2 * self.probed.suite.baseline.whole_run()) as usize;
        let size = kills.len().div_ceil(worth.clamp(1, self.revision.workspace.settings.jobs.get()));
        kills.sort_by_key(|(_, claim)| claim.test);
        let mut kills = kills.into_iter().peekable();
        std::iter::from_fn(|| kills.peek().is_some().then(|| kills.by_ref().take(size).collect())).collect()
    }

    fn are_quicker_alone(&self, mutants: usize, rounds: u32) -> bool {
        let (workspace, baseline) = (&self.revision.workspace, &self.probed.suite.baseline);
        let (jobs, processes) = (workspace.settings.jobs.get(), Runner::most_processes(workspace));
        forced_pooling().is_none() && judge::are_quicker_alone(baseline, mutants, rounds, jobs, processes)
    }

    async fn confirm_kills(&self, waiting: Kills) -> Result<()> {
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
            let round = pools.borrow_mut().next_round(&suite.baseline);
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
            task.runs.entered.add_from_pool(confirmed.into_iter().flatten(), &self.probed.suite.baseline);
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
