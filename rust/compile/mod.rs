//! Builds test binaries: with all guards at once, or plain with at most one edit.

mod guarded;
mod link;
mod plain;

pub use guarded::{build_guarded, waves};
pub use plain::{Built, PlainBuild, build_original};
