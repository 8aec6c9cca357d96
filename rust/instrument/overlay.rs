//! The file that `go build -overlay` reads.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::Result;
use crate::snapshot::Tree;
use crate::workspace::Workspace;

/// Maps the user's paths to the files that stand in for them.
#[derive(Default)]
pub struct Overlay(pub BTreeMap<Utf8PathBuf, Utf8PathBuf>);

impl Overlay {
    /// Writes the overlay as it applies to the shared tree and to some others, and gives the flag that names it.
    pub fn write(&self, workspace: &Workspace, others: &[&Tree], file: &Utf8Path) -> Result<String> {
        let in_tree = |tree: &Tree| {
            Vec::from_iter(self.0.iter().map(|(path, stand_in)| (tree.locate(path), stand_in.clone())))
        };
        let trees = others.iter().copied().chain([&workspace.tree]);
        workspace.isolation.write_overlay(trees.flat_map(in_tree).collect(), file)
    }
}
