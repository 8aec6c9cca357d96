//! Runs one process of the tests, contained, and says what happened. It draws no conclusions.

mod budget;
mod capacity;
mod launch;
mod pool;
mod result;
mod spec;
mod trees;

use std::rc::Rc;
use std::time::Duration;

use camino::Utf8PathBuf;
use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

use crate::catalog::Catalog;
use crate::error::{Code, Error, Result};
use crate::event::{Event, Events};
use crate::files;
use crate::instrument::Guards;
use crate::process::{Exit, Finished};
use crate::record::{Record, SlotRanges};
use crate::workspace::Workspace;
use budget::Watchdog;
pub use budget::{Budget, Cost, Overrun};
use capacity::Capacity;
use launch::Launcher;
pub use launch::job;
use pool::Pool;
pub use result::{Ending, RunResult};
pub use spec::{EditedFile, Extras, ProcessSpec, Program};
use trees::{TreeUse, Trees};

/// How many processes may be alive for each job, when all but one of them only wait.
const WORKERS_PER_JOB: usize = 16;
/// How often a process that ran alone runs again because other programs had the CPUs.
const MOST_CROWDED_RUNS: usize = 4;
/// With less free space than this, a test's failure is not believed.
const LEAST_FREE_SPACE: u64 = 4 << 20;

/// The right to run processes that use services outside themselves.
pub struct Turn {
    _beside_others: Option<OwnedRwLockReadGuard<()>>,
    alone: Option<OwnedRwLockWriteGuard<()>>,
}

/// What a process may do to ports, files outside its tree and databases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ServiceUse {
    None,
    /// It may use them while other processes do.
    Shared,
    Exclusive,
}

impl Turn {
    pub fn is_exclusive(&self) -> bool {
        self.alone.is_some()
    }
}

enum Stop {
    Over(Overrun),
    /// The machine is short of memory.
    Crowding,
}

pub struct Runner {
    workspace: Rc<Workspace>,
    all_ranges: SlotRanges,
    events: Events,
    trees: Trees,
    capacity: Capacity,
    workers: Pool<Record>,
    services: std::sync::Arc<RwLock<()>>,
    launcher: Launcher,
}

impl Runner {
    pub fn new(
        workspace: Rc<Workspace>,
        catalog: &Catalog,
        guards: Rc<Guards>,
        events: Events,
    ) -> Result<Self> {
        files::empty(workspace.slot.records())?;
        let mutated = catalog.sources.keys().map(|path| workspace.original(path));
        let sources = mutated.chain(guards.overlay.0.keys().cloned()).collect();
        Ok(Self {
            all_ranges: guards.all_ranges.clone(),
            events,
            trees: Trees::new(workspace.clone(), sources),
            capacity: Capacity::new(workspace.settings.jobs.get()),
            workers: Pool::new(Self::most_processes(&workspace)),
            services: Default::default(),
            launcher: Launcher::new(workspace.clone(), guards),
            workspace,
        })
    }

    pub fn most_processes(workspace: &Workspace) -> usize {
        match workspace.settings.jobs.get() {
            1 => 1,
            jobs => (jobs * WORKERS_PER_JOB).min(128).max(jobs),
        }
    }

    /// Gives a build a CPU, and runs it again if a test has damaged the shared tree meanwhile.
    pub async fn build<T, Work: Future<Output = Result<T>>>(&self, build: impl Fn() -> Work) -> Result<T> {
        let _cpu = self.capacity.share().await;
        self.trees.undisturbed(build).await
    }

    /// Whether code with guards ran in a process that could not find its record.
    pub fn lost_a_process(&self) -> bool {
        self.workspace.slot.records().join("lost").exists()
    }

    pub async fn turn(&self, wanted: ServiceUse) -> Turn {
        let (settings, services) = (&self.workspace.settings, self.services.clone());
        // A reset must not pull a database from under another test.
        let cannot_share = !settings.reset.is_empty() || settings.jobs.get() == 1;
        match wanted {
            ServiceUse::None if !self.workspace.command.serial => Turn { _beside_others: None, alone: None },
            ServiceUse::Shared if !self.workspace.command.serial && !cannot_share => {
                Turn { _beside_others: Some(services.read_owned().await), alone: None }
            }
            _ => Turn { _beside_others: None, alone: Some(services.write_owned().await) },
        }
    }

    /// Runs a process again until it has run undisturbed.
    pub async fn run(&self, spec: &ProcessSpec<'_>, turn: &Turn) -> Result<RunResult> {
        let extras = &spec.extras;
        let mut tree_use = spec.program.tree_use.get();
        if extras.is_private {
            tree_use = tree_use.max(TreeUse::Private);
        }
        if spec.edit.is_some() {
            let needs_both_trees = spec.program.reads_shared_tree.get();
            tree_use = tree_use.max(if needs_both_trees { TreeUse::Alone } else { TreeUse::Private });
        }
        let mut patience = 0..MOST_CROWDED_RUNS;
        loop {
            let (was_crowded, mut result, changes) = self.run_once(spec, tree_use).await?;
            if spec.edit.is_none() && !extras.is_private {
                spec.program.tree_use.update(|learnt| learnt.max(changes.needed));
            }
            if result.ending != Ending::Passed {
                self.check_free_space()?;
                if turn.is_exclusive() {
                    self.reset_services().await?;
                }
            }
            let may_have_read = spec.track_reads && !changes.opened_in_shared.is_empty();
            tree_use = match tree_use {
                TreeUse::Shared | TreeUse::Private if was_crowded => TreeUse::Alone,
                TreeUse::Alone
                    if was_crowded
                        && result.usage.cpu < result.usage.wall / 2
                        && patience.next().is_some() =>
                {
                    TreeUse::Alone
                }
                TreeUse::Shared if changes.void || may_have_read => TreeUse::Private,
                TreeUse::Private if changes.void || may_have_read => TreeUse::Alone,
                same if result.usage.suspended && result.ending != Ending::Passed => same,
                _ => {
                    spec.program.reads_shared_tree.update(|reads| reads || may_have_read);
                    result.ran_alone = turn.is_exclusive();
                    result.opened = &changes.opened | &changes.opened_in_shared;
                    return Ok(result);
                }
            };
        }
    }

    /// Says first whether it ended as it did for want of memory or CPU that other processes had.
    async fn run_once(
        &self,
        spec: &ProcessSpec<'_>,
        tree_use: TreeUse,
    ) -> Result<(bool, RunResult, trees::TreeChanges)> {
        let extras = &spec.extras;
        let mut share = self.capacity.share().await;
        let mut lease = self.trees.enter(tree_use).await?;
        let mut worker = self.workers.lease().await;
        let number = worker.number;
        let temporary = self.workspace.slot.temporary.join(number.to_string());
        let record = match &mut worker.item {
            Some(record) => record,
            unmade => {
                files::create_directory(&temporary)?;
                unmade.insert(Record::create(
                    self.workspace.slot.records().join(number.to_string()),
                    &self.all_ranges,
                )?)
            }
        };
        if let Some(edit) = spec.edit {
            files::replace(lease.tree.locate(&edit.path), &edit.text)?;
            if tree_use == TreeUse::Alone {
                files::replace(self.workspace.tree.locate(&edit.path), &edit.text)?;
            }
        }
        for file in extras.files {
            files::replace(lease.tree.locate(&file.path), &file.text)?;
        }
        let job = launch::job(&self.workspace, &spec.argv, &lease.tree, &spec.program.directory, &temporary)?
            .may_start_daemons(spec.program.may_start_programs)
            .waiting_for_output(if spec.program.is_command {
                Duration::ZERO
            } else {
                self.workspace.command.output_delay()
            })
            .env(&extras.environment)
            .env(&self.launcher.variables(spec, &lease, number, &record.path)?);
        if let Some(orders) = &spec.orders {
            record.reset(orders, spec.budget.max_stack_mib);
        }

        self.events.emit(Event::StartedTestProcess {
            worker: number,
            suite: spec.program.name.clone(),
            mutant: spec.mutant,
        });
        let mut watchdog = Watchdog::new(spec.budget);
        let Finished { exit, output, usage, output_stayed_open } = job
            .supervise(|usage, sleeps_past| {
                let progress = spec.orders.as_ref().map(|_| record.progress());
                let crowding = share.is_crowding(usage).then_some(Stop::Crowding);
                watchdog.review(usage, progress, sleeps_past).map(Stop::Over).or(crowding)
            })
            .await?;
        self.events.emit(Event::EndedTestProcess { worker: number });
        files::empty(&temporary)?;
        let ending = match exit {
            Ok(Exit::Code(0)) if !output_stayed_open => Ending::Passed,
            Ok(_) => Ending::Failed,
            Err(Stop::Over(overrun)) => Ending::Stopped(overrun),
            Err(Stop::Crowding) => Ending::Stopped(Overrun::Memory(self.capacity.memory_limit())),
        };
        let result = RunResult {
            ending,
            output,
            usage,
            log: spec.orders.as_ref().map(|_| record.read()).unwrap_or_default(),
            guards_were_live: record.guards_were_live(),
            ..RunResult::default()
        };
        if let Some(on_writes) = extras.on_writes {
            self.trees.show_writes(&mut lease, on_writes);
        }
        let was_crowded = matches!(exit, Err(Stop::Crowding) | Ok(Exit::KILLED))
            || (ending == Ending::Failed && watchdog.was_held_back(&usage));
        Ok((was_crowded, result, self.trees.leave(lease)))
    }

    /// The flag that puts the guards into a build in the shared tree.
    pub fn overlay_flag(&self) -> Result<String> {
        self.launcher.guards_flag(0, &self.workspace.tree, None)
    }

    fn check_free_space(&self) -> Result<()> {
        let slot = &self.workspace.slot;
        let is_full =
            |path: &&Utf8PathBuf| fs4::available_space(path).is_ok_and(|free| free < LEAST_FREE_SPACE);
        [&slot.directory, &slot.temporary]
            .into_iter()
            .find(is_full)
            .map_or(Ok(()), |path| Err(Error::disk_full(path)))
    }

    /// Runs `test.reset`, if there is one. Nothing that uses the services may be running.
    pub async fn reset_services(&self) -> Result<()> {
        let settings = &self.workspace.settings;
        if settings.reset.is_empty() {
            return Ok(());
        }
        let lease = self.trees.enter(TreeUse::Private).await?;
        let job = launch::job(
            &self.workspace,
            &settings.reset,
            &lease.tree,
            &settings.root.directory,
            &self.workspace.slot.temporary,
        )?;
        let budget = Budget::unmeasured(false);
        let mut watchdog = Watchdog::new(&budget);
        let finished = job.supervise(|usage, sleeps_past| watchdog.review(usage, None, sleeps_past)).await?;
        if finished.exit == Ok(Exit::Code(0)) {
            return Ok(());
        }
        let cause = format!("the reset command `{}` failed", settings.reset.join(" "));
        Err(Error::new(Code::ResetFailed, cause, "make it work in the root, or remove `test.reset`")
            .with_output(finished.output))
    }
}
