//! Copies of the user's tree. Nothing here writes outside a [`Slot`].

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
mod walk;
mod watch;

pub use manifest::{Entry, changed_at};
pub use sensor::Activity;
pub use slot::Slot;
pub use survey::{Extent, survey};
pub use tree::Tree;
pub use watch::Watch;
