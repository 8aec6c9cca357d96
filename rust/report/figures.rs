//! Counts and scores.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::documents::JudgedMutant;
use crate::verdict::{Outcome, Survival};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    pub total: usize,
    pub killed: usize,
    /// Accepted ones included.
    pub survived: usize,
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
    pub fn of<'a>(mutants: impl IntoIterator<Item = &'a JudgedMutant>) -> Self {
        let mut figures = Self::default();
        for JudgedMutant { verdict, cached, accepted, .. } in mutants {
            figures.cached += usize::from(*cached);
            figures.total += 1;
            let is_uncovered = verdict.survival == Some(Survival::Uncovered);
            figures.uncovered += usize::from(is_uncovered);
            figures.accepted += usize::from(accepted.is_some());
            figures.accepted_uncovered += usize::from(accepted.is_some() && is_uncovered);
            figures.rebuilt += usize::from(verdict.rebuilt);
            *match verdict.outcome {
                Outcome::Killed => &mut figures.killed,
                Outcome::Survived => &mut figures.survived,
                Outcome::TimedOut => &mut figures.timed_out,
                Outcome::Inconclusive => &mut figures.inconclusive,
                Outcome::Errored => &mut figures.errored,
                Outcome::NotRun => &mut figures.not_run,
            } += 1;
        }
        let (reached, unreached) = (figures.open_reached(), figures.open_uncovered());
        Self {
            score_percent: percent(figures.killed + figures.timed_out, reached + unreached),
            efficacy_percent: percent(figures.killed, reached),
            mutant_coverage_percent: percent(figures.killed + reached, unreached),
            ..figures
        }
    }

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Verdict;

    fn scores(verdicts: &[(Outcome, Option<Survival>, usize)]) -> [Option<f64>; 3] {
        let many = |&(outcome, survival, count)| {
            let verdict = Verdict { outcome, survival, ..Verdict::default() };
            vec![JudgedMutant { verdict, ..JudgedMutant::default() }; count]
        };
        let figures = Figures::of(&verdicts.iter().flat_map(many).collect::<Vec<_>>());
        [figures.score_percent, figures.efficacy_percent, figures.mutant_coverage_percent]
    }

    #[test]
    fn each_score_counts_only_what_its_formula_names() {
        let verdicts = [
            (Outcome::Killed, None, 3),
            (Outcome::TimedOut, None, 15),
            (Outcome::Survived, Some(Survival::Uninfected), 1),
            (Outcome::Survived, Some(Survival::Uncovered), 1),
            (Outcome::Inconclusive, None, 7),
            (Outcome::Errored, None, 11),
            (Outcome::NotRun, None, 13),
        ];
        assert_eq!(scores(&verdicts), [Some(90.0), Some(75.0), Some(80.0)]);
    }

    #[test]
    fn nothing_out_of_nothing_is_no_score() {
        assert_eq!(scores(&[(Outcome::Inconclusive, None, 1)]), [None; 3]);
    }
}
