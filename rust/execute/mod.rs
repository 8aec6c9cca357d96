//! Decides each mutant: through its guard where it has one, and by a build of its own where not.

mod burden;
mod case;
mod detection;
mod evidence;
mod fidelity;
mod guarded;
mod hearing;
mod panel;
mod plan;
mod precedent;
mod rebuild;
mod retrial;
mod trace;

pub use burden::Burden;
pub use case::{Case, Killers};
pub use detection::{build_failed, excerpt, verdict};
pub use panel::Panel;
pub use rebuild::dependents;
pub use retrial::{Retrial, Retried};
