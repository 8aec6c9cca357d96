//! Runs the tests with no mutant active: to see that they pass, and what each reaches and infects.

mod attempts;
mod baseline;
mod command;
mod coverage;
mod doubts;
mod footprint;
mod package;
mod steadiness;
mod stored;
mod suite;
mod trust;

pub use baseline::{Baseline, Reach, Test, TestSet};
pub use command::probe_command;
pub use footprint::Footprint;
pub use package::probe_package;
pub use steadiness::{Steadiness, Trouble};
pub use suite::{Alone, HiddenReach, Subject, Suite};
