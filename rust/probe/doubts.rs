//! What makes a suite less than fully believable.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Warning};
use crate::lab::Lab;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Doubts {
    pub flaky: BTreeSet<String>,
    /// It fails at times outside any test that can be named and left out.
    pub unreliable: bool,
    /// Its tests share state in a way that their footprints do not show.
    pub entangled: bool,
    /// Grows with each discovery, which puts earlier verdicts in doubt.
    pub epoch: u32,
    pub warnings: Vec<Warning>,
}

impl Doubts {
    pub fn warn(&mut self, lab: &Lab, code: Code, message: String, fix: &str) {
        self.warnings.push(Warning::new(code, &message, fix));
        lab.warn(code, message, fix);
    }
}
