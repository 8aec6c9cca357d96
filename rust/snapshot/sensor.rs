//! What each way of watching a tree has to tell.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::tree::Tree;

/// What happened in a tree, by the user's paths.
#[derive(Debug, Default)]
pub struct Activity {
    pub changed: BTreeSet<PathBuf>,
    /// Directories whose mode, owner or times changed, which says nothing of what they hold.
    pub restamped: BTreeSet<PathBuf>,
    /// Events were lost, so anything may have changed.
    pub overflowed: bool,
    /// Those of the files of interest that were opened.
    pub opened: BTreeSet<PathBuf>,
}

impl Activity {
    pub fn is_damage(&self) -> bool {
        self.overflowed || !self.changed.is_empty() || !self.restamped.is_empty()
    }
}

pub(super) trait Sensor: Send {
    /// Adds all that happened before the call and since the last one.
    fn collect(&mut self, tree: &Tree, activity: &mut Activity);
    /// Starts afresh after a repair. Returns false if it no longer can.
    fn reset(&mut self, tree: &Tree, repaired: &Activity) -> bool;
}
