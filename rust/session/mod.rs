//! Owns all that a run has in hand, and takes the judge's requests to the runner. Dropping one of
//! these futures ends its processes and removes its scratch files.

mod batch;
mod binary;
mod blind_spots;
mod confirmation;
mod dispatch;
mod first_tries;
mod location;
mod orders;
mod places;
mod probe;
mod progress;
mod queues;
mod rebuild;
mod reuse;
mod revision;
mod sample;
mod schedule;
mod spending;
mod suite;
mod suite_index;
mod text_pools;
mod verify;

use std::rc::Rc;

use tokio::time::Instant;

use crate::cache::{Exposure, Inputs, Store};
use crate::config::{CacheMode, Settings};
use crate::discover::Purpose;
use crate::error::{Code, Result, Warning};
use crate::event::{Event, Events, Phase};
use crate::workspace::{WhenBusy, Workspace};
pub(crate) use binary::{Form, Subject, TestBinary};
pub(crate) use location::verdict_of;
pub(crate) use rebuild::dependents;
use reuse::Replay;
pub(crate) use revision::Revision;
use schedule::Depth;
pub(crate) use suite::{CallOptions, Suite};
pub(crate) use verify::{Truth, verify};

/// One root, frozen as it was when the session was opened or last refreshed.
pub struct Session {
    workspace: Rc<Workspace>,
    events: Events,
}

impl Session {
    /// Waits for any other run on the root, whose tests may share ports or a database with this one's.
    pub async fn open(settings: Settings, events: Events) -> Result<Self> {
        let announce = || events.emit(Event::Entered(Phase::Wait));
        Self::open_or(settings, WhenBusy::Wait(&announce), events.clone()).await
    }

    async fn open_or(settings: Settings, when_busy: WhenBusy<'_>, events: Events) -> Result<Self> {
        events.emit(Event::Entered(Phase::Snapshot));
        let workspace = Workspace::open(settings, when_busy).await?;
        workspace.warnings.iter().for_each(|warning| events.warn(warning.clone()));
        Ok(Self { workspace: workspace.into(), events })
    }

    /// Takes the tree as it is now. What was found about earlier revisions is reused through the cache.
    pub async fn refresh(self) -> Result<Self> {
        let Self { workspace, events } = self;
        let settings = workspace.settings.clone();
        drop(workspace);
        Self::open(settings, events).await
    }

    /// Finds the mutants, and runs no test.
    pub async fn list(settings: Settings, events: Events) -> Result<()> {
        let Self { workspace, events } = Self::open_or(settings, WhenBusy::TakeAnother, events).await?;
        revision::catalogue(&workspace, &Inputs::read(&workspace), Purpose::Listing, &events).await.map(drop)
    }

    /// Finds the mutants and judges them, or a sample of them if the settings have a budget.
    pub async fn run(&mut self) -> Result<()> {
        let deadline = self.workspace.settings.budget.and_then(|budget| Instant::now().checked_add(budget.0));
        let depth = deadline.map_or(Depth::Verdicts, Depth::Sample);
        self.protected(async |session| session.examine(depth).await).await
    }

    /// Finds the mutants and the tests that reach them, and judges only those that none does.
    pub async fn dry_run(&mut self) -> Result<()> {
        self.protected(async |session| session.examine(Depth::Reach).await).await
    }

    /// Starts `work` again with the guards in `os` if some tests turn out not to work in namespaces.
    async fn protected(&mut self, work: impl AsyncFn(&Self) -> Result<()>) -> Result<()> {
        match (work(self).await, Rc::get_mut(&mut self.workspace)) {
            (Err(error), Some(workspace)) if error.code == Code::WeakIsolation => {
                workspace.guard_writes()?;
                work(self).await
            }
            (result, _) => result,
        }
    }

    async fn examine(&self, depth: Depth) -> Result<()> {
        let inputs = Rc::new(Inputs::read(&self.workspace));
        let Some(store) = self.open_store().map(Rc::new) else {
            return self.judge(inputs, None, depth, self.events.clone()).await.map(drop);
        };
        let replay = Replay::new(store.clone(), inputs.clone(), &self.workspace.settings);
        if depth != Depth::Reach && replay.play(&self.events) {
            return Ok(());
        }
        let exposure =
            self.judge(inputs, Some(store.clone()), depth, replay.recording(self.events.clone())).await?;
        if let Some(exposure) = exposure.filter(|_| depth != Depth::Reach) {
            replay.keep(exposure == Exposure::Everything);
        }
        store.warning().into_iter().for_each(|warning| self.events.warn(warning));
        Ok(())
    }

    fn open_store(&self) -> Option<Store> {
        match (self.workspace.settings.cache, &self.workspace.command.other) {
            (CacheMode::Off, _) => None,
            (CacheMode::Auto, Some(argv)) => {
                let message =
                    format!("verdicts are not cached, since `{}` could depend on anything", argv.join(" "));
                let fix = "if it depends only on the module's files and the environment, pass `--cache on`";
                self.events.warn(Warning::new(Code::CacheOff, message, fix));
                None
            }
            _ => Some(Store::open(&self.workspace.settings)),
        }
    }

    /// Gives what the tests may have read, unless another run with the same inputs could find otherwise.
    async fn judge(
        &self,
        inputs: Rc<Inputs>,
        store: Option<Rc<Store>>,
        depth: Depth,
        events: Events,
    ) -> Result<Option<Exposure>> {
        let (catalog, discovery) =
            revision::catalogue(&self.workspace, &inputs, Purpose::Running, &events).await?;
        if catalog.mutants.is_empty() {
            return Ok(Some(Exposure::Nothing));
        }
        let mut revision = Revision::new(self.workspace.clone(), catalog, discovery, events)?;
        if let Some(store) = store {
            revision.use_cache(store, inputs)?;
        }
        schedule::judge_all(&revision, depth).await
    }
}
