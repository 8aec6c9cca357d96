//! Runs one process of the tests, contained, and says what happened. It draws no conclusions.

mod attempt;
mod budget;
mod capacity;
mod disk;
mod launch;
mod levels;
mod pool;
mod result;
mod spec;
mod trees;
mod tries;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::{Mutex, Notify, OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

use tracing::debug;

use crate::catalog::Catalog;
use crate::error::{Code, Error, Result};
use crate::event::Events;
use crate::files;
use crate::instrument::Guards;
use crate::isolation::Level;
use crate::process::Exit;
use crate::record::SlotRanges;
use crate::workspace::Workspace;
use attempt::{Attempt, Setting, Worker};
use budget::Watchdog;
pub use budget::{Budget, Cost, Overrun, TENTATIVE_CPU_FACTOR};
use capacity::Capacity;
use launch::Launcher;
pub use launch::job;
pub use levels::Needs;
use pool::Pool;
pub use result::{Ending, RunResult};
pub use spec::{EditedFile, Extras, ProcessSpec, Program};
use trees::{TreeUse, Trees};
pub use tries::TryResult;

/// How many processes may be alive for each job, when all but one of them only wait.
const WORKERS_PER_JOB: usize = 32;
/// How often a process that ran alone runs again because other programs had the CPUs.
const MOST_CROWDED_RUNS: usize = 4;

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

pub struct Runner {
    workspace: Rc<Workspace>,
    all_ranges: SlotRanges,
    events: Events,
    trees: Trees,
    capacity: Capacity,
    workers: Pool<Worker>,
    /// Held by a process whose temporary files or ports nothing keeps from the others.
    unisolated: Mutex<()>,
    /// Tells those that wait for a port that a process has ended.
    ended: Notify,
    /// How often `test.reset` has run.
    resets: Cell<u64>,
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
            unisolated: Mutex::default(),
            ended: Notify::new(),
            resets: Cell::new(0),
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
    async fn run_at(&self, spec: &ProcessSpec<'_>, level: Level, turn: &Turn) -> Result<RunResult> {
        let (extras, program, isolation) = (&spec.extras, spec.program, &self.workspace.isolation);
        let mut tree_use = program.tree_use.get();
        if extras.is_private {
            tree_use = tree_use.max(TreeUse::Private);
        }
        if !spec.edits.is_empty() {
            let needs_both_trees = program.reads_shared_tree.get();
            tree_use = tree_use.max(if needs_both_trees { TreeUse::Alone } else { TreeUse::Private });
        }
        let _unshared = if isolation.keeps_apart(level) { None } else { Some(self.unisolated.lock().await) };
        let (mut setting, mut patience) =
            (Setting { tree_use, level, ports: BTreeSet::new() }, 0..MOST_CROWDED_RUNS);
        loop {
            while isolation.is_claimed(&setting.ports) {
                // An owner that is cancelled gives no notice.
                let _ = tokio::time::timeout(Duration::from_millis(100), self.ended.notified()).await;
            }
            let Attempt { mut result, changes, observed, was_crowded, was_short_of_disk } =
                self.attempt(spec, &setting).await?;
            if spec.edits.is_empty() && !extras.is_private {
                program.tree_use.update(|learnt| learnt.max(changes.needed));
            }
            if !spec.has_mutant() {
                let needs = &mut *program.needs.borrow_mut();
                needs.writes.add(&observed.writes);
                needs.saw_guards |= observed.saw_guards;
                needs.shares_a_socket |= observed.shares_a_socket;
            }
            if result.ending != Ending::Passed && turn.is_exclusive() {
                self.reset_services().await?;
            }
            if let Some(server) = observed.outside {
                debug!(suite = &*program.name, %server, "the tests need the machine's network");
                setting.level = Level::Namespaces;
                let needed = &mut program.needs.borrow_mut().level;
                *needed = Some(setting.level).max(*needed);
                continue;
            }
            if !observed.contested.is_empty() {
                debug!(suite = &*program.name, ports = ?observed.contested, "a process must wait for its ports");
                setting.ports.extend(observed.contested);
                continue;
            }
            let may_have_read = spec.track_reads && !changes.opened_in_shared.is_empty();
            setting.tree_use = match setting.tree_use {
                TreeUse::Shared | TreeUse::Private if was_crowded || was_short_of_disk => TreeUse::Alone,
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
                    program.reads_shared_tree.update(|reads| reads || may_have_read);
                    result.ran_alone = turn.is_exclusive();
                    result.opened = &changes.opened | &changes.opened_in_shared;
                    return Ok(result);
                }
            };
        }
    }

    /// The flag that puts the guards into a build in the shared tree.
    pub fn overlay_flag(&self) -> Result<String> {
        self.launcher.guards_flag(0, &self.workspace.tree, None)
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
            Some(&self.workspace.slot.temporary),
        )?;
        let budget = Budget::unmeasured(false);
        let mut watchdog = Watchdog::new(&budget);
        let finished = job.supervise(|usage, sleeps_past| watchdog.review(usage, None, sleeps_past)).await?;
        self.resets.update(|resets| resets + 1);
        if finished.exit == Ok(Exit::Code(0)) {
            return Ok(());
        }
        let cause = format!("the reset command `{}` failed", settings.reset.join(" "));
        Err(Error::new(Code::ResetFailed, cause, "make it work in the root, or remove `test.reset`")
            .with_output(finished.output))
    }
}
