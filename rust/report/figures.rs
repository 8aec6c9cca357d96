//! Counts and scores.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sample::Ratio;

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
    /// `[low, high]`, the score's 95% interval, if only a sample was judged. The percentages are then
    /// estimates for all the mutants.
    #[serde(default)]
    pub score_interval: Option<[f64; 2]>,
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

    pub fn score(&self) -> Ratio {
        Ratio { favourable: self.killed + self.timed_out, unfavourable: self.open() }
    }

    pub fn efficacy(&self) -> Ratio {
        Ratio { favourable: self.killed, unfavourable: self.open_reached() }
    }

    pub fn mutant_coverage(&self) -> Ratio {
        Ratio { favourable: self.killed + self.open_reached(), unfavourable: self.open_uncovered() }
    }

    /// A gate counts an inconclusive mutant as the survivor that it may be.
    pub fn proven(&self, figure: fn(&Self) -> Ratio) -> Ratio {
        let ratio = figure(self);
        Ratio { unfavourable: ratio.unfavourable + self.inconclusive, ..ratio }
    }

    /// Whether a budget left out some of these mutants.
    pub fn is_of_a_sample(&self) -> bool {
        self.score_interval.is_some()
    }

    pub fn without_scores(self) -> Self {
        Self {
            score_percent: None,
            score_interval: None,
            efficacy_percent: None,
            mutant_coverage_percent: None,
            ..self
        }
    }
}

/// `part` out of itself and `rest`. `None` for 0/0.
pub fn percent(part: usize, rest: usize) -> Option<f64> {
    (part + rest > 0).then(|| 100.0 * part as f64 / (part + rest) as f64)
}
