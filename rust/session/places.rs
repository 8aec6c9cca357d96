//! How many mutants may be under way at once. CPUs go to whoever asked first, so a build or a probe waits for
//! every mutant that has a place. No survivor is known until the last probe has ended, so until then there are few.

use std::cell::Cell;

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::runner::Runner;
use crate::workspace::Workspace;

/// The compiler can use all the CPUs of a small machine, and only some of a large one's.
const JOBS_PER_PLACE_WHILE_BUILDING: usize = 4;

#[derive(Clone, Copy)]
pub enum Stage {
    Building,
    Probing,
    Judging,
}

pub struct Places {
    under_way: Semaphore,
    /// Keeps mutants that need a build from filling the queue for `under_way`.
    builds: Semaphore,
    opened: Cell<usize>,
    jobs: usize,
    most: usize,
}

impl Places {
    pub fn new(workspace: &Workspace) -> Self {
        let (jobs, most) = (workspace.settings.jobs.get(), Runner::most_processes(workspace));
        let places =
            Self { under_way: Semaphore::new(0), builds: Semaphore::new(most), opened: 0.into(), jobs, most };
        places.enter(Stage::Building);
        places
    }

    /// No place is ever taken back.
    pub fn enter(&self, stage: Stage) {
        let wanted = match stage {
            Stage::Building => self.jobs / JOBS_PER_PLACE_WHILE_BUILDING,
            Stage::Probing => self.jobs,
            Stage::Judging => self.most,
        };
        self.under_way.add_permits(wanted.saturating_sub(self.opened.get()));
        self.opened.update(|opened| opened.max(wanted));
    }

    pub fn is_any_open(&self) -> bool {
        self.opened.get() > 0
    }

    pub fn under_way(&self) -> &Semaphore {
        &self.under_way
    }

    pub async fn turn_to_build(&self) -> SemaphorePermit<'_> {
        self.builds.acquire().await.expect("it is never closed")
    }
}
