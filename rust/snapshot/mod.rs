//! Copies of the user's tree. Nothing here writes outside a [`Slot`].

mod attributes;
mod copies;
mod git;
#[cfg(target_os = "linux")]
mod inotify;
mod manifest;
mod neighbours;
mod scan;
mod sensor;
mod slot;
mod survey;
mod tree;
mod variables;
mod walk;
mod watch;

pub use git::enclosing_repository;
pub use manifest::{Entry, Manifest, changed_at};
pub use sensor::Activity;
pub use slot::Slot;
pub use survey::{Extent, take};
pub use tree::Tree;
pub use variables::RootVariables;
pub use watch::Watch;
