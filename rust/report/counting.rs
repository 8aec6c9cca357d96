//! Works out the figures from the verdicts.

use std::collections::BTreeMap;

use super::documents::{JudgedMutant, PackageFigures, RunReport, Status};
use super::figures::Figures;
use super::sample::{Ratio, Sample};
use crate::verdict::{Outcome, Survival};

impl RunReport {
    /// Works out `summary` and `packages` from `mutants`.
    pub fn count(&mut self) {
        let mut by_package: BTreeMap<&String, Vec<&JudgedMutant>> = BTreeMap::new();
        for judged in &self.mutants {
            by_package.entry(&judged.mutant.package).or_default().push(judged);
        }
        let publishable =
            |figures: Figures| if self.status == Status::Failed { figures.without_scores() } else { figures };
        let package = |(name, mutants): (&String, Vec<&JudgedMutant>)| PackageFigures {
            package: name.clone(),
            figures: publishable(Figures::of(mutants)),
        };
        self.packages = by_package.into_iter().map(package).collect();
        self.summary = publishable(Figures::of(&self.mutants));
    }
}

impl Figures {
    pub fn of<'a>(mutants: impl IntoIterator<Item = &'a JudgedMutant, IntoIter: Clone>) -> Self {
        let mutants = mutants.into_iter();
        let (counts, sample) = (Self::counts_of(mutants.clone()), Sample::of(mutants));
        let percent = |figure: fn(&Self) -> Ratio| match &sample {
            Some(sample) => sample.estimate(figure),
            None => figure(&counts).percent(),
        };
        let ends = sample.as_ref().map(|sample| sample.interval(Self::score).map(Ratio::percent));
        Self {
            score_percent: percent(Self::score),
            score_interval: ends.map(|[low, high]| [low.unwrap_or(0.0), high.unwrap_or(100.0)]),
            efficacy_percent: percent(Self::efficacy),
            mutant_coverage_percent: percent(Self::mutant_coverage),
            ..counts
        }
    }

    /// Without the percentages.
    pub(super) fn counts_of<'a>(mutants: impl Iterator<Item = &'a JudgedMutant>) -> Self {
        let mut figures = Self::default();
        for JudgedMutant { verdict, cached, accepted, provisional, .. } in mutants {
            figures.cached += usize::from(*cached);
            figures.total += 1;
            let is_uncovered = verdict.survival == Some(Survival::Uncovered);
            figures.uncovered += usize::from(is_uncovered);
            figures.accepted += usize::from(accepted.is_some());
            figures.accepted_uncovered += usize::from(accepted.is_some() && is_uncovered);
            figures.provisional += usize::from(*provisional && accepted.is_none());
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
        figures
    }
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
    fn a_failed_run_keeps_its_counts_and_no_score() {
        let judged = |outcome, survival, accepted: bool| JudgedMutant {
            verdict: Verdict { outcome, survival, rebuilt: true, ..Verdict::default() },
            accepted: accepted.then(String::new),
            cached: true,
            ..JudgedMutant::default()
        };
        let survivor = |why, accepted| judged(Outcome::Survived, Some(why), accepted);
        let mut mutants = vec![survivor(Survival::Unasserted, false); 2];
        mutants.extend([survivor(Survival::Uncovered, false), survivor(Survival::Uncovered, true)]);
        let figures = Figures::of(&mutants);
        assert_eq!((figures.open(), figures.score_percent), (3, Some(0.0)));
        let counts =
            Figures { total: 4, survived: 4, uncovered: 2, cached: 4, rebuilt: 4, ..Figures::default() };
        assert_eq!(figures.without_scores(), Figures { accepted: 1, accepted_uncovered: 1, ..counts });
    }

    #[test]
    fn nothing_out_of_nothing_is_no_score() {
        assert_eq!(scores(&[(Outcome::Inconclusive, None, 1)]), [None; 3]);
    }
}
