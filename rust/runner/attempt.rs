//! Starts one process in a worker's sandbox, holds it to its budgets, and reads what it left.

use std::collections::BTreeSet;
use std::time::Duration;

use super::budget::{Overrun, Watchdog};
use super::disk::DiskGauge;
use super::trees::{TreeChanges, TreeUse};
use super::{Ending, ProcessSpec, RunResult, Runner, launch};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::files;
use crate::isolation::{Conditions, Level, Observed, Sandbox};
use crate::process::{Exit, Finished, Usage};
use crate::record::Record;

/// A process that will have to run again gets this long to fail and clean up by itself.
const GRACE: Duration = Duration::from_millis(250);

pub struct Worker {
    record: Record,
    sandbox: Sandbox,
    /// How many resets there had been at its last process.
    resets: u64,
}

/// What a process is given, which an earlier attempt may have shown it to need.
pub struct Setting {
    pub tree_use: TreeUse,
    pub level: Level,
    pub ports: BTreeSet<u16>,
}

#[derive(Default)]
pub struct Attempt {
    pub result: RunResult,
    pub changes: TreeChanges,
    pub observed: Observed,
    /// It ended as it did for want of memory or CPU that other processes had.
    pub was_crowded: bool,
    pub was_short_of_disk: bool,
}

enum Stop {
    Over(Overrun),
    /// The machine is short of memory.
    Crowding,
    /// It needs another network, or a port that is taken.
    Void,
}

impl Runner {
    pub(super) async fn attempt(&self, spec: &ProcessSpec<'_>, setting: &Setting) -> Result<Attempt> {
        let (workspace, extras, level) = (&*self.workspace, &spec.extras, setting.level);
        let mut share = self.capacity.share().await;
        let mut lease = self.trees.enter(setting.tree_use).await?;
        let mut worker = self.workers.lease().await;
        let number = worker.number;
        let Worker { record, sandbox, resets } = self.ready(&mut worker.item, number)?;
        // A reset may have changed files, and a caller of the API may name new ones in its variables.
        if std::mem::replace(resets, self.resets.get()) != *resets || !extras.environment.is_empty() {
            sandbox.refresh();
        }
        for edit in spec.edits {
            files::replace(lease.tree.locate(&edit.path), &edit.text)?;
            if setting.tree_use == TreeUse::Alone {
                files::replace(workspace.tree.locate(&edit.path), &edit.text)?;
            }
        }
        for file in extras.files {
            files::replace(lease.tree.locate(&file.path), &file.text)?;
        }
        let mut argv = spec.argv.clone();
        if !spec.program.is_command {
            let binary = &mut argv[workspace.command.launcher.len()];
            *binary = sandbox.place_binary(level, binary.as_ref())?.into_string();
        }
        let output_delay =
            if spec.program.is_command { Duration::ZERO } else { workspace.command.output_delay() };
        let job =
            launch::job(workspace, &argv, &lease.tree, &spec.program.directory, sandbox.temporary(level))?
                .may_start_daemons(spec.program.may_start_programs)
                .waiting_for_output(output_delay)
                .env(&extras.environment)
                .env(&self.launcher.variables(spec, &lease, number, &record.path)?);
        let (job, occupied) = {
            let (needs, has_mutant) = (spec.program.needs.borrow(), spec.has_mutant());
            // In a network of its own there is nothing to see once the tests are known to need no other.
            let is_known = level == Level::OwnNetwork && (has_mutant || needs.is_settled);
            let (usual, watches_sockets) = (&needs.writes, spec.program.may_use_sockets && !is_known);
            let conditions = Conditions { level, has_mutant, watches_sockets, usual, ports: &setting.ports };
            sandbox.admit(&workspace.isolation, job, &conditions)?
        };
        if !setting.ports.is_empty() && occupied.is_void() {
            return Ok(Attempt { observed: occupied.finish(None), ..Attempt::default() });
        }
        if let Some(orders) = &spec.orders {
            record.reset(orders, spec.budget.max_stack_mib);
        }

        let (suite, mutant) = (spec.program.name.clone(), spec.mutant);
        self.events.emit(Event::StartedTestProcess { worker: number, suite, mutant });
        let mut places = vec![workspace.slot.directory.as_path()];
        places.extend((!level.has_namespaces()).then_some(workspace.slot.temporary.as_path()));
        let (mut watchdog, mut disk) = (
            Watchdog::new(spec.budget).tentative(spec.is_tentative),
            DiskGauge::new(places, spec.budget.usual_disk),
        );
        let mut void_since = None;
        let Finished { exit, output, usage, output_stayed_open } = job
            .supervise(|usage, sleeps_past| {
                let progress = spec.orders.as_ref().map(|_| record.progress());
                let with_files = Usage { memory: usage.memory + occupied.size_in_memory(), ..*usage };
                let crowding = share.is_crowding(&with_files).then_some(Stop::Crowding);
                void_since = void_since.or_else(|| occupied.is_void().then_some(usage.wall));
                let void = void_since.filter(|&since| usage.wall > since + GRACE).map(|_| Stop::Void);
                let flood = disk.review(|| occupied.size() + self.trees.size_of_writes(&mut lease));
                let overrun =
                    flood.map(Overrun::Disk).or_else(|| watchdog.review(usage, progress, sleeps_past));
                record.count_steps(watchdog.wants_steps);
                overrun.map(Stop::Over).or(crowding).or(void)
            })
            .await?;
        self.events.emit(Event::EndedTestProcess { worker: number });
        let ending = match exit {
            Ok(Exit::Code(0)) if !output_stayed_open => Ending::Passed,
            Ok(_) | Err(Stop::Void) => Ending::Failed,
            Err(Stop::Over(overrun)) => Ending::Stopped(overrun),
            Err(Stop::Crowding) => Ending::Stopped(Overrun::Memory(self.capacity.memory_limit())),
        };
        let has_failed = ending != Ending::Passed;
        let was_short_of_disk = has_failed && disk.was_short_of_room(&output);
        let observed = occupied.finish(has_failed.then_some(&output));
        self.ended.notify_waiters();
        if was_short_of_disk && setting.tree_use == TreeUse::Alone {
            disk.full_place().map_or(Ok(()), |place| Err(Error::disk_full(place)))?;
        }
        let result = RunResult {
            ending,
            output,
            usage: Usage { peak_disk: disk.peak, ..usage },
            log: spec.orders.as_ref().map(|_| record.read()).unwrap_or_default(),
            guards_were_live: record.guards_were_live(),
            refused: observed.refused.clone().filter(|_| spec.has_mutant()),
            ..RunResult::default()
        };
        if let Some(on_writes) = extras.on_writes {
            self.trees.show_writes(&mut lease, on_writes);
        }
        let was_crowded = matches!(exit, Err(Stop::Crowding) | Ok(Exit::KILLED))
            || (ending == Ending::Failed && watchdog.was_held_back(&usage));
        Ok(Attempt { result, changes: self.trees.leave(lease), observed, was_crowded, was_short_of_disk })
    }

    fn ready<'a>(&self, worker: &'a mut Option<Worker>, number: usize) -> Result<&'a mut Worker> {
        // A mutant that deletes all of the home directory gets as far as the records.
        if let Some(ready) = worker.take().filter(|worker| worker.record.path.exists()) {
            return Ok(worker.insert(ready));
        }
        let records = self.workspace.slot.records();
        files::create_directory(&records)?;
        let record = Record::create(records.join(number.to_string()), &self.all_ranges)?;
        let sandbox = Sandbox::new(&self.workspace.isolation, number)?;
        Ok(worker.insert(Worker { record, sandbox, resets: self.resets.get() }))
    }
}
