//! Counts and scores.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    pub total: usize,
    pub killed: usize,
    /// Accepted and provisional ones included.
    pub survived: usize,
    /// The survivors that had tests still to face when the run ended, less those that the ledger accepts.
    #[serde(default)]
    pub provisional: usize,
    pub timed_out: usize,
    pub inconclusive: usize,
    pub errored: usize,
    pub not_run: usize,
    /// The survivors that no test reaches, accepted ones included.
    pub uncovered: usize,
    /// The survivors that the ledger accepts. They count in none of the percentages.
    pub accepted: usize,
    /// Those of them that no test reaches.
    pub accepted_uncovered: usize,
    pub cached: usize,
    /// The mutants that needed a build of their own.
    pub rebuilt: usize,
    /// (killed + timed out) / (those + survived). Null for 0/0.
    pub score_percent: Option<f64>,
    /// killed / (killed + reached survivors).
    pub efficacy_percent: Option<f64>,
    /// (killed + reached survivors) / (those + uncovered).
    pub mutant_coverage_percent: Option<f64>,
}

impl Figures {
    /// The survivors that the ledger does not accept.
    pub fn open(&self) -> usize {
        self.open_reached() + self.open_uncovered()
    }

    /// The survivors that no test reaches and the ledger does not accept.
    pub fn open_uncovered(&self) -> usize {
        self.uncovered.saturating_sub(self.accepted_uncovered)
    }

    /// The survivors that a test reaches and the ledger does not accept.
    pub fn open_reached(&self) -> usize {
        self.survived.saturating_sub(self.accepted + self.open_uncovered())
    }

    pub fn without_scores(self) -> Self {
        Self { score_percent: None, efficacy_percent: None, mutant_coverage_percent: None, ..self }
    }
}

/// `part` out of itself and `rest`. `None` for 0/0.
pub fn percent(part: usize, rest: usize) -> Option<f64> {
    (part + rest > 0).then(|| 100.0 * part as f64 / (part + rest) as f64)
}
