//! Runs one process of the tests, contained, and says what happened. It draws no conclusions.

mod budget;
mod capacity;
mod launch;
mod pool;
mod ran;
mod trees;
mod trial;

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use camino::Utf8PathBuf;
use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::catalog::Catalog;
use crate::error::{Code, Error, Result, Warning};
use crate::event::{Emit, Event};
use crate::files;
use crate::instrument::Guards;
use crate::process::{Exit, Finished};
use crate::record::Record;
use crate::workspace::Workspace;
pub use budget::{Budget, Cost, Overrun};
use budget::{Progress, Watchdog};
use capacity::Capacity;
use launch::Launcher;
pub use launch::job;
use pool::Pool;
pub use ran::{Ending, Ran};
use trees::Isolation;
pub use trees::Trees;
pub use trial::{EditedFile, Extras, Program, Trial};

/// How many processes may be alive for each job, when all but one of them only wait.
const WORKERS_PER_JOB: usize = 16;
/// How often a process that ran alone runs again because other programs had the CPUs.
const MOST_CROWDED_RUNS: usize = 4;
/// With less free space than this, a test's failure is not believed.
const LEAST_FREE_SPACE: u64 = 4 << 20;

/// The right to run processes that use services outside themselves.
pub struct Turn<'a> {
    _beside_others: Option<RwLockReadGuard<'a, ()>>,
    alone: Option<RwLockWriteGuard<'a, ()>>,
}

impl Turn<'_> {
    pub fn is_exclusive(&self) -> bool {
        self.alone.is_some()
    }
}

enum Stop {
    Over(Overrun),
    /// The machine is short of memory.
    Crowding,
}

pub struct Lab<'a> {
    pub workspace: &'a Workspace,
    pub catalog: &'a Catalog,
    pub guards: &'a Guards<'a>,
    pub emit: Emit<'a>,
    pub trees: Trees<'a>,
    /// By import path, how many earlier packages have a test binary of the same name.
    pub namesakes: OnceLock<HashMap<String, usize>>,
    capacity: Capacity,
    workers: Pool<Record>,
    services: RwLock<()>,
    launcher: Launcher<'a>,
}

impl<'a> Lab<'a> {
    pub fn new(
        workspace: &'a Workspace,
        catalog: &'a Catalog,
        guards: &'a Guards<'a>,
        emit: Emit<'a>,
    ) -> Result<Self> {
        files::create_directory(workspace.slot.records())?;
        let mutated = catalog.sources.keys().map(|path| workspace.original(path));
        let sources = mutated.chain(guards.overlay.0.keys().cloned()).collect();
        Ok(Self {
            workspace,
            catalog,
            guards,
            emit,
            trees: Trees::new(workspace, sources),
            namesakes: OnceLock::new(),
            capacity: Capacity::new(workspace.settings.jobs.get()),
            workers: Pool::new(Self::most_processes(workspace)),
            services: RwLock::new(()),
            launcher: Launcher::new(workspace, guards),
        })
    }

    pub fn most_processes(workspace: &Workspace) -> usize {
        match workspace.settings.jobs.get() {
            1 => 1,
            jobs => (jobs * WORKERS_PER_JOB).min(128).max(jobs),
        }
    }

    /// Holds a CPU until the result is dropped.
    pub async fn cpu_for_a_build(&self) -> impl Sized {
        self.capacity.share().await
    }

    pub fn warn(&self, code: Code, message: impl Into<String>, fix: impl Into<String>) {
        (self.emit)(Event::Warned(Warning::new(code, message, fix)));
    }

    pub fn edited_file(&self, mutant: usize) -> EditedFile {
        let mutant = &self.catalog.mutants[mutant];
        EditedFile {
            path: self.workspace.original(&mutant.path),
            text: mutant.apply(&self.catalog.sources[&mutant.path]),
        }
    }

    /// Whether code with guards ran in a process that could not find its record.
    pub fn lost_a_process(&self) -> bool {
        self.workspace.slot.records().join("lost").exists()
    }

    pub async fn turn(&self, program: &Program, uses_services: bool) -> Turn<'_> {
        if self.workspace.command.serial || (uses_services && program.is_serial()) {
            return self.exclusive_turn().await;
        }
        Turn {
            _beside_others: if uses_services { Some(self.services.read().await) } else { None },
            alone: None,
        }
    }

    pub async fn exclusive_turn(&self) -> Turn<'_> {
        Turn { _beside_others: None, alone: Some(self.services.write().await) }
    }

    /// Runs a trial again until it has run undisturbed.
    pub async fn run(&self, trial: &Trial<'_>, turn: &Turn<'_>) -> Result<Ran> {
        self.run_with(trial, &Extras::default(), turn).await
    }

    pub async fn run_with(&self, trial: &Trial<'_>, extras: &Extras<'_>, turn: &Turn<'_>) -> Result<Ran> {
        let mut isolation = *trial.program.isolation.lock().unwrap();
        if extras.is_private {
            isolation = isolation.max(Isolation::Private);
        }
        if trial.edit.is_some() {
            let needs_both_trees = trial.program.reads_shared_tree.load(Ordering::Relaxed);
            isolation = isolation.max(if needs_both_trees { Isolation::Alone } else { Isolation::Private });
        }
        let mut patience = 0..MOST_CROWDED_RUNS;
        loop {
            let (was_crowded, mut ran, aftermath) = self.run_once(trial, extras, isolation).await?;
            if trial.edit.is_none() && !extras.is_private {
                let mut learnt = trial.program.isolation.lock().unwrap();
                *learnt = aftermath.needed.max(*learnt);
            }
            if ran.ending != Ending::Passed {
                self.check_free_space()?;
                if turn.is_exclusive() {
                    self.reset_services().await?;
                }
            }
            let may_have_read = trial.track_reads && !aftermath.opened_in_shared.is_empty();
            isolation = match isolation {
                Isolation::Shared | Isolation::Private if was_crowded => Isolation::Alone,
                Isolation::Alone
                    if was_crowded && ran.usage.cpu < ran.usage.wall / 2 && patience.next().is_some() =>
                {
                    Isolation::Alone
                }
                Isolation::Shared if aftermath.void || may_have_read => Isolation::Private,
                Isolation::Private if aftermath.void || may_have_read => Isolation::Alone,
                same if ran.usage.suspended && ran.ending != Ending::Passed => same,
                _ => {
                    trial.program.reads_shared_tree.fetch_or(may_have_read, Ordering::Relaxed);
                    ran.opened = &aftermath.opened | &aftermath.opened_in_shared;
                    return Ok(ran);
                }
            };
        }
    }

    /// Says first whether it ended as it did for want of memory or CPU that other processes had.
    async fn run_once(
        &self,
        trial: &Trial<'_>,
        extras: &Extras<'_>,
        isolation: Isolation,
    ) -> Result<(bool, Ran, trees::Aftermath)> {
        let mut share = self.capacity.share().await;
        let mut stay = self.trees.enter(isolation).await?;
        let mut worker = self.workers.lease().await;
        let number = worker.number;
        let temporary = self.workspace.slot.temporary.join(number.to_string());
        let record = match &mut worker.item {
            Some(record) => record,
            unmade => {
                files::create_directory(&temporary)?;
                unmade.insert(Record::create(
                    self.workspace.slot.records().join(number.to_string()),
                    &self.guards.table,
                )?)
            }
        };
        if let Some(edit) = trial.edit {
            files::replace(stay.tree.locate(&edit.path), &edit.text)?;
            if isolation == Isolation::Alone {
                files::replace(self.workspace.tree.locate(&edit.path), &edit.text)?;
            }
        }
        for file in extras.files {
            files::replace(stay.tree.locate(&file.path), &file.text)?;
        }
        let job = launch::job(self.workspace, &trial.argv, &stay.tree, &trial.program.directory, &temporary)?
            .may_start_daemons(trial.program.may_start_programs)
            .env(&extras.environment)
            .env(&self.launcher.variables(trial, &stay, number, &record.path)?);
        if let Some(orders) = &trial.orders {
            record.reset(orders, trial.budget.max_stack_mib);
        }

        (self.emit)(Event::StartedTestProcess {
            worker: number,
            suite: trial.program.name.clone(),
            mutant: trial.mutant,
        });
        let mut watchdog = Watchdog::new(trial.budget);
        let Finished { exit, output, usage } = job
            .supervise(|usage, sleeps_past| {
                record.count_steps();
                let progress = trial.orders.map(|_| Progress {
                    test: record.current_test(),
                    steps: record.steps(),
                    is_waiting: record.is_waiting_for_a_turn(),
                });
                let crowding = share.is_crowding(usage).then_some(Stop::Crowding);
                watchdog.review(usage, progress, sleeps_past).map(Stop::Over).or(crowding)
            })
            .await?;
        (self.emit)(Event::EndedTestProcess { worker: number });
        files::empty(&temporary)?;
        let ending = match exit {
            Ok(Exit::Code(0)) => Ending::Passed,
            Ok(_) => Ending::Failed,
            Err(Stop::Over(overrun)) => Ending::Stopped(overrun),
            Err(Stop::Crowding) => Ending::Stopped(Overrun::Memory(self.capacity.memory_limit())),
        };
        let ran = Ran {
            ending,
            output,
            usage,
            log: trial.orders.map(|_| record.read()).unwrap_or_default(),
            live: record.guards_were_live(),
            opened: Default::default(),
        };
        if let Some(on_writes) = extras.on_writes {
            self.trees.show_writes(&mut stay, on_writes);
        }
        let was_crowded = matches!(exit, Err(Stop::Crowding) | Ok(Exit::KILLED))
            || (ending == Ending::Failed && watchdog.was_held_back(&usage));
        Ok((was_crowded, ran, self.trees.leave(stay)))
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
        let stay = self.trees.enter(Isolation::Private).await?;
        let job = launch::job(
            self.workspace,
            &settings.reset,
            &stay.tree,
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
