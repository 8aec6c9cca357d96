//! Says when what an earlier run found still holds: a whole run, a probe, or an answer about one mutant.

mod digests;
mod probes;
mod replay;
mod verdicts;

pub use digests::TestDigests;
pub use replay::Replay;
pub use verdicts::{EditCache, Entered, Recalled};
