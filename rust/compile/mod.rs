//! Builds test binaries: with all guards at once, or plain with at most one edit.

mod guarded;
mod intact;
mod link;
mod plain;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use crate::catalog::Catalog;
use crate::discover::Discovery;
use crate::event::Events;
use crate::instrument::Guards;
use crate::runner::Runner;
use crate::workspace::Workspace;
pub use guarded::{build_guarded, waves};
pub use plain::{Built, PlainBuild, build_original};

/// What every build of one revision of the tree needs.
pub struct Builder {
    workspace: Rc<Workspace>,
    catalog: Arc<Catalog>,
    discovery: Rc<Discovery>,
    guards: Rc<Guards>,
    runner: Rc<Runner>,
    events: Events,
    /// By import path, how many earlier packages have a test binary of the same name.
    namesakes: OnceCell<HashMap<String, usize>>,
}

impl Builder {
    pub fn new(
        workspace: Rc<Workspace>,
        catalog: Arc<Catalog>,
        discovery: Rc<Discovery>,
        guards: Rc<Guards>,
        runner: Rc<Runner>,
        events: Events,
    ) -> Self {
        Self { workspace, catalog, discovery, guards, runner, events, namesakes: OnceCell::new() }
    }
}
