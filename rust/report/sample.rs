//! What a sample says about all the mutants.
//!
//! Some verdicts are known exactly, as those that the probes settle. The other mutants are the *population*,
//! of which a run with a budget judges a random part. Say 200 are uncovered, and 60 of a sample of 80 from
//! the other 800 are killed. Then about 600 of 1,000 are, and only the 720 that were left out are in doubt.

use super::documents::{JudgedMutant, RunReport};
use super::figures::Figures;
use crate::verdict::Outcome;

/// The `not_run_reason` of a mutant that a sample left out.
pub const OUT_OF_BUDGET: &str = "out-of-budget";
/// The chance that the truth lies beyond one end of a 95% interval.
const TAIL: f64 = 0.025;

/// How many mutants count for a figure, and how many against it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    pub favourable: usize,
    pub unfavourable: usize,
}

impl Ratio {
    pub fn whole(self) -> usize {
        self.favourable + self.unfavourable
    }

    pub fn percent(self) -> Option<f64> {
        super::figures::percent(self.favourable, self.unfavourable)
    }
}

/// The counts of some mutants, and of those of them that are in the population.
pub struct Sample {
    pub all: Figures,
    pub population: Figures,
}

impl Sample {
    /// `None` if no budget left any of them out.
    pub fn of<'a>(mutants: impl Iterator<Item = &'a JudgedMutant> + Clone) -> Option<Self> {
        mutants.clone().any(JudgedMutant::is_left_out).then(|| Self {
            population: Figures::counts_of(mutants.clone().filter(|judged| judged.in_population)),
            all: Figures::counts_of(mutants),
        })
    }

    pub fn drawn(&self) -> usize {
        self.population.total - self.population.not_run
    }

    /// The figure if the mutants that were left out are like those that were drawn.
    pub fn estimate(&self, figure: impl Fn(&Figures) -> Ratio) -> Option<f64> {
        let (known, drawn, left_out) = (figure(&self.all), figure(&self.population), self.population.not_run);
        if left_out == 0 {
            return known.percent();
        }
        let scaled = |known: usize, drawn: usize| known * self.drawn() + drawn * left_out;
        let favourable = scaled(known.favourable, drawn.favourable);
        Ratio { favourable, unfavourable: scaled(known.unfavourable, drawn.unfavourable) }.percent()
    }

    /// The worst and the best that a whole run could give, with 95% confidence. A mutant may count neither way,
    /// as an inconclusive one does for the score. Each end takes all such that were left out to be on its side.
    pub fn interval(&self, figure: impl Fn(&Figures) -> Ratio) -> [Ratio; 2] {
        let (known, drawn, left_out) = (figure(&self.all), figure(&self.population), self.population.not_run);
        let fewest = |seen| fewest_in_population(self.population.total, self.drawn(), seen) - seen;
        [fewest(drawn.favourable), left_out - fewest(drawn.unfavourable)].map(|more| Ratio {
            favourable: known.favourable + more,
            unfavourable: known.unfavourable + left_out - more,
        })
    }
}

/// The fewest of a kind with which a sample of `drawn` would show `seen` or more of them more often than
/// [`TAIL`]. This inverts the hypergeometric distribution, so it holds for any sizes.
fn fewest_in_population(population: usize, drawn: usize, seen: usize) -> usize {
    let mut log_factorials = vec![0.0];
    (1..=population).for_each(|n| log_factorials.push(log_factorials[n - 1] + (n as f64).ln()));
    let log_ways = |of: usize, taken: usize| match of.checked_sub(taken) {
        Some(rest) => log_factorials[of] - log_factorials[taken] - log_factorials[rest],
        None => f64::NEG_INFINITY,
    };
    let is_too_few = |&kind: &usize| {
        let log_chance = |shown| {
            log_ways(kind, shown) + log_ways(population - kind, drawn - shown) - log_ways(population, drawn)
        };
        (seen..=drawn).map(|shown| log_chance(shown).exp()).sum::<f64>() <= TAIL
    };
    seen + Vec::from_iter(seen..population - drawn + seen).partition_point(is_too_few)
}

impl JudgedMutant {
    pub fn is_left_out(&self) -> bool {
        self.verdict.outcome == Outcome::NotRun && self.not_run_reason.as_deref() == Some(OUT_OF_BUDGET)
    }
}

impl RunReport {
    /// `None` unless a budget left mutants out.
    pub fn sample(&self) -> Option<Sample> {
        Sample::of(self.mutants.iter())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(uncovered: usize, [killed, survived, inconclusive, not_run]: [usize; 4]) -> Sample {
        let total = killed + survived + inconclusive + not_run;
        let population = Figures { total, killed, survived, inconclusive, not_run, ..Figures::default() };
        let all =
            Figures { total: total + uncovered, survived: survived + uncovered, uncovered, ..population };
        Sample { all, population }
    }

    fn rounded_interval(sample: &Sample) -> [f64; 2] {
        sample.interval(Figures::score).map(|end| (end.percent().unwrap() * 10.0).round() / 10.0)
    }

    #[test]
    fn what_the_probes_settled_keeps_its_weight_in_the_estimate() {
        assert_eq!(sample(200, [60, 20, 0, 720]).estimate(Figures::score), Some(60.0));
        assert_eq!(sample(200, [60, 20, 0, 720]).estimate(Figures::efficacy), Some(75.0));
    }

    #[test]
    fn in_a_large_population_the_interval_is_clopper_and_pearsons() {
        assert_eq!(rounded_interval(&sample(0, [5, 5, 0, 100_000])), [18.7, 81.3]);
        assert_eq!(rounded_interval(&sample(0, [10, 0, 0, 100_000])), [69.2, 100.0]);
    }

    #[test]
    fn the_interval_closes_as_the_sample_takes_in_the_population() {
        assert_eq!(rounded_interval(&sample(0, [75, 24, 0, 1])), [75.0, 76.0]);
        assert_eq!(rounded_interval(&sample(0, [75, 25, 0, 0])), [75.0, 75.0]);
    }

    #[test]
    fn an_empty_sample_has_no_estimate_and_only_the_bounds_that_are_certain() {
        let empty = sample(20, [0, 0, 0, 80]);
        assert_eq!(empty.estimate(Figures::score), None);
        assert_eq!(rounded_interval(&empty), [0.0, 80.0]);
    }

    /// For every population of this size, the exact chance that a sample's interval misses the truth.
    #[test]
    fn no_end_is_wrong_more_often_than_it_may_be() {
        let (population, drawn) = (14, 5);
        for killed in 0..=population {
            let draws = (0u32..1 << population).filter(|draw| draw.count_ones() as usize == drawn);
            let seen = Vec::from_iter(draws.map(|draw| (draw % (1 << killed)).count_ones() as usize));
            let misses = seen.iter().filter(|&&seen| fewest_in_population(population, drawn, seen) > killed);
            assert!(misses.count() as f64 <= TAIL * seen.len() as f64, "{killed} killed");
        }
    }
}
