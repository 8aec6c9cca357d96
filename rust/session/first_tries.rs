//! Begins a batch's mutants, in groups that share a process for their first tests.

use futures_util::stream::{FuturesUnordered, LocalBoxStream};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::batch::{Batch, Task};
use super::binary::Subject;
use super::spending;
use crate::error::Result;
use crate::event::Event;
use crate::judge::{self, Claim, SharedTries, Tried, Try};

/// How a mutant begins.
pub(super) enum Start {
    /// With a claim from an earlier run.
    Claimed(Claim),
    Shared(Try),
    Alone,
}

type Group = Vec<(Task, Start)>;

impl Start {
    fn first_try(&self) -> Option<&Try> {
        if let Self::Shared(first) = self { Some(first) } else { None }
    }
}

impl Batch<'_> {
    /// Each task comes with its claim from an earlier run, if it has one.
    pub(super) fn group(&self, tasks: Vec<(Task, Option<Claim>)>) -> Vec<Group> {
        let suite = &self.probed.suite;
        let with_start = |(task, claim): (Task, Option<Claim>)| {
            let first_try = || suite.consult(|known| task.judge.first_try(known)).map(Start::Shared);
            let start = claim.map(Start::Claimed).or_else(first_try).unwrap_or(Start::Alone);
            (task, start)
        };
        let all: Group = tasks.into_iter().map(with_start).collect();
        let groups = judge::group_tries(
            &Vec::from_iter(all.iter().map(|(_, start)| start.first_try())),
            &suite.baseline,
        );
        let mut all: Vec<_> = all.into_iter().map(Some).collect();
        groups
            .into_iter()
            .map(|group| group.into_iter().filter_map(|place| all[place].take()).collect())
            .collect()
    }

    /// Gives back each task that waits for a pool.
    pub(super) fn begin_all(&self, mut group: Group) -> LocalBoxStream<'_, Result<Option<(Task, Claim)>>> {
        let begun = async move {
            group.iter_mut().for_each(|(task, start)| self.bring_up_to_date(task, start));
            let tries = self.make_tries(&mut group).await?;
            let begin_one = |(task, start): (Task, Start)| self.begin(tries.answer(task.slot), task, start);
            Result::Ok(FuturesUnordered::from_iter(group.into_iter().map(begin_one)))
        };
        stream::once(begun).try_flatten().boxed_local()
    }

    async fn begin(&self, tried: Tried, task: Task, start: Start) -> Result<Option<(Task, Claim)>> {
        match start {
            Start::Claimed(claim) => Ok(Some((task, claim))),
            Start::Shared(first) => {
                self.follow(task, |judge, known| judge.start_after(&first, tried, known)).await
            }
            Start::Alone => self.follow(task, |judge, known| judge.start(known)).await,
        }
    }

    /// Much may have been learnt about the tests since the groups were made.
    fn bring_up_to_date(&self, task: &mut Task, start: &mut Start) {
        let suite = &self.probed.suite;
        task.epoch = suite.epoch();
        if let Start::Shared(first) = start {
            let now = suite.consult(|known| task.judge.first_try(known));
            *start = now.filter(|now| now.tests.is_subset(&first.tests)).map_or(Start::Alone, Start::Shared);
        }
    }

    async fn make_tries(&self, group: &mut Group) -> Result<SharedTries> {
        let suite = &self.probed.suite;
        let mut tries =
            SharedTries::new(group.iter().filter_map(|(_, start)| start.first_try().cloned()).collect());
        while let Some(request) = tries.next_run() {
            let _place = self.under_way.acquire().await.expect("it is never closed");
            let mut process = suite.run_process(&request, Subject::GUARDS, &mut None).await?;
            let results = process.take_tries();
            for one in &results {
                let task = group.iter_mut().map(|(task, _)| task).find(|task| Some(task.slot) == one.slot);
                let subject = Subject { mutant: task.as_ref().map(|task| task.mutant), ..Subject::GUARDS };
                self.revision.events.emit(Event::Spent(spending::of(suite, &request, subject, &one.result)));
                task.into_iter().for_each(|task| self.note_run(&mut task.runs, &request, &one.result));
            }
            suite.consult(|known| tries.step(process.ending, results, known));
        }
        Ok(tries)
    }
}
