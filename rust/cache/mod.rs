//! Keeps what runs found, under digests of all that it depended on. What that is for a probe or a
//! verdict is decided where those are made: in `session/reuse/`.

pub mod digest;
mod environment;
mod frame;
mod inputs;
mod journal;
mod keys;
mod store;
mod suite;
#[cfg(test)]
mod tests;
pub mod upkeep;

pub use inputs::Inputs;
pub use keys::{Exposure, Keys};
pub use store::Store;
pub use suite::SuiteCache;
