//! The engine as a library: freeze a module, build its tests once with every mutant inside, and run
//! any mutant against any of them. `docs/api.md` is the manual.
//!
//! Each [`Workspace`] has a thread of its own, so the handles work from any thread and any executor.

mod call;
mod command;
mod environment;
mod exec;
mod flags;
mod fuzz;
mod handles;
mod host;
mod inventory;
mod mutant_call;
mod options;
mod prepare;
pub mod protocol;
mod results;
mod server;
mod targets;
mod writes;

pub use call::{Call, Canceller};
pub use handles::{Session, Workspace};
pub use options::{Command, ExecRequest, OpenOptions, PrepareOptions};
pub use results::{Artifact, Catalog, Change, ChangeKind, CommandResult, Mutant, MutantResult, Rejection};
pub use server::serve;

pub use crate::catalog::rules::Profile;
pub use crate::verdict::Outcome;
