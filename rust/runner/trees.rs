//! Decides where each process runs, so that no process sees what another did to the snapshot.
//!
//! Most tests only read their tree, so all share one, which is watched. Whatever overlapped a
//! change to it is void, and runs again in a private copy. What damages the shared tree even from
//! there, as a path from `runtime.Caller` can, runs with nothing beside it.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use camino::Utf8PathBuf;
use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::pool::{Lease, Pool};
use crate::error::Result;
use crate::files;
use crate::snapshot::{Activity, Entry, Manifest, Tree, Watch};
use crate::workspace::Workspace;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum TreeUse {
    #[default]
    Shared,
    Private,
    /// A private tree, and no other process of this run.
    Alone,
}

pub struct Trees {
    workspace: Rc<Workspace>,
    /// The files that hold mutants or probes.
    sources: Vec<Utf8PathBuf>,
    /// Read by whatever runs beside others; written to repair the shared tree or to run alone.
    gate: RwLock<()>,
    shared: Mutex<Watch>,
    /// For each source that was opened in the shared tree, when that was last seen.
    opens: Mutex<HashMap<PathBuf, Instant>>,
    private: Pool<Watch>,
    /// Held while each private tree is copied, which goes on even if whoever asked for it has gone.
    copying: Arc<[Mutex<()>]>,
}

pub type OnWrites<'a> = &'a dyn Fn(&Tree, &Activity);

/// The right to use a tree until [`Trees::leave`].
pub struct TreeLease<'a> {
    pub tree: Tree,
    /// 0 for the shared tree.
    pub number: usize,
    private: Option<Lease<'a, Watch>>,
    since: Instant,
    _beside_others: Option<RwLockReadGuard<'a, ()>>,
    alone: Option<RwLockWriteGuard<'a, ()>>,
}

#[derive(Default)]
pub struct TreeChanges {
    /// The shared tree changed meanwhile, and perhaps not by this process.
    pub void: bool,
    /// What this process needs so as not to disturb others.
    pub needed: TreeUse,
    /// The sources that were opened in the shared tree meanwhile, by this process if it ran alone.
    pub opened_in_shared: BTreeSet<PathBuf>,
    /// The sources that it opened in its private tree.
    pub opened: BTreeSet<PathBuf>,
}

/// A process that waits keeps its tree, so more trees keep the CPUs busier. Each is a copy.
fn trees_per_job(manifest: &Manifest) -> usize {
    const FILES_PER_JOB: usize = 8_000;
    const BYTES_PER_JOB: u64 = 256 << 20;
    let size = |(_, entry): (_, &Entry)| if let Entry::File { stamp, .. } = entry { stamp.length } else { 0 };
    let bytes: u64 = manifest.iter().map(size).sum();
    (FILES_PER_JOB / manifest.iter().count().max(1)).min((BYTES_PER_JOB / bytes.max(1)) as usize).clamp(2, 16)
}

impl Trees {
    pub fn new(workspace: Rc<Workspace>, sources: Vec<Utf8PathBuf>) -> Self {
        let shared = Mutex::new(Watch::new(workspace.tree.clone(), &sources));
        let count = workspace.settings.jobs.get() * trees_per_job(workspace.tree.manifest());
        let (private, copying) = (Pool::new(count), (0..count).map(|_| Mutex::default()).collect());
        Self { workspace, sources, gate: RwLock::new(()), shared, opens: Mutex::default(), private, copying }
    }

    pub async fn enter(&self, tree_use: TreeUse) -> Result<TreeLease<'_>> {
        let private = if tree_use == TreeUse::Shared { None } else { Some(self.lease_private().await?) };
        let (_beside_others, alone) = loop {
            if tree_use == TreeUse::Alone || self.shared_is_damaged() {
                let alone = self.gate.write().await;
                self.shared.lock().unwrap().repair()?;
                break if tree_use == TreeUse::Alone {
                    (None, Some(alone))
                } else {
                    (Some(alone.downgrade()), None)
                };
            }
            let beside_others = self.gate.read().await;
            if !self.shared_is_damaged() {
                break (Some(beside_others), None);
            }
        };
        let (tree, number) =
            match private.as_ref().and_then(|lease| Some((lease.item.as_ref()?, lease.number))) {
                Some((watch, number)) => (watch.tree().clone(), number + 1),
                None => (self.workspace.tree.clone(), 0),
            };
        Ok(TreeLease { tree, number, private, since: Instant::now(), _beside_others, alone })
    }

    /// Shows the damage that can only be this lease's. Other damage makes its run void.
    pub fn show_writes(&self, lease: &mut TreeLease, on_writes: OnWrites) {
        let mut shared = self.shared.lock().unwrap();
        let private = lease.private.as_mut().and_then(|lease| lease.item.as_mut());
        for watch in private.into_iter().chain(lease.alone.is_some().then_some(&mut *shared)) {
            let tree = watch.tree().clone();
            on_writes(&tree, watch.poll());
        }
    }

    /// The bytes in the files that have changed in a lease's tree.
    pub fn size_of_writes(&self, lease: &mut TreeLease) -> u64 {
        let size = |watch: &mut Watch| {
            watch.poll().changed.iter().map(|path| files::size(&lease.tree.locate_native(path))).sum()
        };
        match lease.private.as_mut().and_then(|private| private.item.as_mut()) {
            Some(watch) => size(watch),
            None => size(&mut self.shared.lock().unwrap()),
        }
    }

    pub fn leave(&self, mut lease: TreeLease) -> TreeChanges {
        let damaged = self.shared_is_damaged();
        let meanwhile = |(path, seen): (&PathBuf, &Instant)| (*seen > lease.since).then(|| path.clone());
        let opened_in_shared = self.opens.lock().unwrap().iter().filter_map(meanwhile).collect();
        let mut changes = TreeChanges {
            void: damaged && lease.alone.is_none(),
            opened_in_shared,
            ..TreeChanges::default()
        };
        if let Some(watch) = lease.private.as_mut().and_then(|lease| lease.item.as_mut()) {
            let activity = watch.poll();
            changes.opened = std::mem::take(&mut activity.opened);
            if activity.is_damage() {
                changes.needed = TreeUse::Private;
            }
        }
        if damaged && lease.alone.is_some() {
            changes.needed = TreeUse::Alone;
        }
        changes
    }

    fn shared_is_damaged(&self) -> bool {
        let mut shared = self.shared.lock().unwrap();
        let activity = shared.poll();
        self.opens
            .lock()
            .unwrap()
            .extend(std::mem::take(&mut activity.opened).into_iter().map(|path| (path, Instant::now())));
        activity.is_damage()
    }

    async fn lease_private(&self) -> Result<Lease<'_, Watch>> {
        let mut lease = self.private.lease().await;
        match &mut lease.item {
            Some(watch) => watch.repair()?,
            None => {
                let (tree, sources) = (
                    self.workspace.tree.copy_at(self.workspace.slot.tree(lease.number + 1)),
                    self.sources.clone(),
                );
                // A large copy must not hold up the supervision of running mutants.
                let (locks, number) = (self.copying.clone(), lease.number);
                let copying = tokio::task::spawn_blocking(move || {
                    let _alone = locks[number].lock().unwrap();
                    tree.sync().map(|()| Watch::new(tree, &sources))
                });
                lease.item = Some(copying.await.expect("copying does not panic")?);
            }
        }
        Ok(lease)
    }

    /// Runs a build, which reads the shared tree, again until no test has damaged the tree meanwhile.
    pub async fn undisturbed<T, Work: Future<Output = Result<T>>>(
        &self,
        build: impl Fn() -> Work,
    ) -> Result<T> {
        let lease = self.enter(TreeUse::Shared).await?;
        let result = build().await;
        if !self.leave(lease).void {
            return result;
        }
        let _alone = self.gate.write().await;
        self.shared.lock().unwrap().repair()?;
        build().await
    }
}
