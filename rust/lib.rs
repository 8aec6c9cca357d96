//! Mutation testing for Go. `docs/architecture.md` has the map.

pub mod api;
mod baseline;
mod cache;
pub mod catalog;
mod changes;
mod checkout;
pub mod cli;
mod compile;
pub mod config;
mod discover;
pub mod doctor;
pub mod error;
pub mod event;
mod files;
mod formats;
mod go;
mod gohelper;
mod gremlins;
mod instrument;
mod isolation;
mod judge;
mod ownership;
mod paths;
mod policy;
mod process;
mod record;
pub mod report;
mod runner;
pub mod session;
mod snapshot;
mod templates;
mod terminal;
pub mod verdict;
mod wording;
mod workspace;

/// For `make bench`, and no part of the library's interface.
#[doc(hidden)]
pub mod internals {
    pub use crate::isolation::{Conditions, Isolation, Level, Places, Sandbox, Writes};
    pub use crate::process::{Exit, Job, variable};
}

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
