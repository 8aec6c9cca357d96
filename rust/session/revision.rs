//! One state of the tree: its mutants, their guards, and the means to build and run its tests.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use super::binary::TestBinary;
use crate::cache::{Inputs, Keys, Store, SuiteCache};
use crate::catalog::Catalog;
use crate::compile::Builder;
use crate::discover::{self, Discovery, Purpose};
use crate::error::Result;
use crate::event::{Event, Events, Found, Phase};
use crate::go::packages::Package;
use crate::instrument::{Effects, Guards};
use crate::judge::Guard;
use crate::runner::{EditedFile, Runner};
use crate::workspace::Workspace;

pub struct Revision {
    pub workspace: Rc<Workspace>,
    pub catalog: Arc<Catalog>,
    pub discovery: Rc<Discovery>,
    pub guards: Rc<Guards>,
    pub runner: Rc<Runner>,
    pub builder: Rc<Builder>,
    pub events: Events,
    cache: Option<(Rc<Store>, Rc<Keys>)>,
}

/// Finds the mutants, and tells of them.
pub async fn catalogue(
    workspace: &Workspace,
    inputs: &Inputs,
    purpose: Purpose,
    events: &Events,
) -> Result<(Arc<Catalog>, Discovery)> {
    events.emit(Event::Entered(Phase::Discover));
    let (catalog, discovery) = discover::discover(workspace, purpose).await?;
    discovery.warnings.iter().for_each(|warning| events.warn(warning.clone()));
    let (catalog, go) = (Arc::new(catalog), &workspace.toolchain.env);
    let modules: BTreeSet<_> =
        discovery.scope.graph.own().map(|package| package.module.path.clone()).collect();
    events.emit(Event::Catalogued(Found {
        catalog: catalog.clone(),
        sameness: discovery.sites.iter().map(|site| site.sameness.clone()).collect(),
        modules: modules.into_iter().collect(),
        go_version: go.goversion.clone(),
        digest: inputs.source_digest(&discovery.scope.graph),
        platform: format!("{}/{}", go.goos, go.goarch),
    }));
    Ok((catalog, discovery))
}

impl Revision {
    pub fn new(
        workspace: Rc<Workspace>,
        catalog: Arc<Catalog>,
        discovery: Discovery,
        events: Events,
    ) -> Result<Self> {
        let discovery = Rc::new(discovery);
        let guards = Rc::new(Guards::install(workspace.clone(), catalog.clone(), discovery.clone())?);
        let runner = Rc::new(Runner::new(workspace.clone(), &catalog, guards.clone(), events.clone())?);
        let builder = Builder::new(
            workspace.clone(),
            catalog.clone(),
            discovery.clone(),
            guards.clone(),
            runner.clone(),
            events.clone(),
        );
        Ok(Self {
            workspace,
            catalog,
            discovery,
            guards,
            runner,
            builder: builder.into(),
            events,
            cache: None,
        })
    }

    pub(super) fn use_cache(&mut self, store: Rc<Store>, inputs: Rc<Inputs>) -> Result<()> {
        let keys = Keys::new(self.workspace.clone(), self.discovery.clone(), self.guards.clone(), inputs)?;
        self.cache = Some((store, keys.into()));
        Ok(())
    }

    pub(super) fn has_cache(&self) -> bool {
        self.cache.is_some()
    }

    /// What the code in a binary that records nothing may do.
    pub fn unrecorded_effects(&self, binary: &TestBinary) -> Effects {
        if binary.has_hook && binary.linked.is_disjoint(&self.discovery.opaque) {
            Effects::empty()
        } else {
            Effects::UNKNOWN
        }
    }

    /// Without a package it holds what depends on the whole snapshot.
    pub(super) fn cache_of(&self, package: Option<&Package>) -> Option<SuiteCache> {
        self.cache.as_ref().map(|(store, keys)| SuiteCache::new(store.clone(), keys.clone(), package))
    }

    /// Without a package it is the test command.
    pub fn binary_of(&self, package: Option<&Package>) -> TestBinary {
        TestBinary::new(self, package)
    }

    /// `None` for a mutant that needs a build of its own.
    pub fn guard_of(&self, mutant: usize) -> Option<Guard> {
        Some(Guard { slot: self.guards.slot(mutant)?, function: self.guards.function_slot(mutant) })
    }

    /// The earlier mutant that behaves as this one does on every input. It is itself the twin of no other.
    /// It may be in another shard, and the compiler may yet reject either.
    pub fn twin_of(&self, mutant: usize) -> Option<usize> {
        self.discovery.sites[mutant].twin_of
    }

    pub fn edited_file(&self, mutant: usize) -> EditedFile {
        let mutant = &self.catalog.mutants[mutant];
        EditedFile {
            path: self.workspace.original(&mutant.path),
            text: mutant.apply(&self.catalog.sources[&mutant.path]),
        }
    }
}
