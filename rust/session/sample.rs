//! Judges as many mutants as a time budget allows, so that they are a fair sample.
//!
//! Survivors and runaways take longer than kills, so whatever happens to be judged when the time is up is
//! no fair sample. Mutants are taken in a fixed order, a round at a time, and only those before the first
//! unfinished block of that order count.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, timeout_at};
use tracing::debug;

use super::dispatch::Work;
use super::probe::ProbedSuite;
use super::schedule::Schedule;
use super::suite_index::SuiteIndex;
use crate::error::Result;
use crate::event::Event;

const SMALLEST_ROUND: usize = 8;
/// A pace that was measured on few mutants is trusted for only so many times as many.
const MOST_GROWTH: usize = 4;
/// A round that does not end is mostly lost, so it is planned to take only this part of the time left.
const PART_OF_TIME_LEFT: f64 = 0.6;
/// A large round counts in blocks, so that one slow mutant does not void all of it. Single mutants would not do:
/// the sample would always end with a run of kills, just before a survivor.
const BLOCK: usize = 32;
/// The next round starts when all but one in so many are judged, so that a mutant which hangs idles no CPU.
const MUTANTS_PER_STRAGGLER: usize = 8;

/// `ran` mutants have taken `spent`.
fn size_of_round(ran: usize, spent: Duration, left: Duration) -> usize {
    let affordable = ran as f64 * left.div_duration_f64(spent) * PART_OF_TIME_LEFT;
    (affordable as usize).min(ran * MOST_GROWTH).max(SMALLEST_ROUND)
}

/// The places in the order at which a sample may end within a round.
fn ends_of_blocks(round: Range<usize>) -> impl Iterator<Item = usize> {
    let inner = (round.start + BLOCK..round.end.saturating_sub(BLOCK)).step_by(BLOCK);
    inner.chain([round.end])
}

fn size_of_sample(ends: &[usize], first_open: Option<usize>) -> usize {
    ends.iter().copied().rfind(|&end| first_open.is_none_or(|open| end <= open)).unwrap_or(0)
}

impl Schedule<'_> {
    /// `population` is every mutant whose verdict the probes have not settled.
    pub async fn judge_a_sample(
        &self,
        mut population: Vec<usize>,
        deadline: Instant,
        suites: &[Rc<ProbedSuite>],
        index: &SuiteIndex<'_>,
    ) -> Result<()> {
        self.shuffle(&mut population);
        let (mut ends, mut reopened) = (Vec::new(), Vec::new());
        let rounds = self.judge_rounds(&population, deadline, &mut ends, &mut reopened, suites, index);
        match timeout_at(deadline, rounds).await {
            Ok(ended) => ended?,
            // The processes that were ended may have left their data behind.
            Err(_) => self.revision.runner.reset_services().await?,
        }
        let is_open = |mutant: &usize| !self.progress[*mutant].borrow().is_judged;
        reopened.retain(is_open);
        reopened.sort_unstable();
        reopened.dedup();
        let first_open = population.iter().position(|m| is_open(m) && reopened.binary_search(m).is_err());
        let size = size_of_sample(&ends, first_open);
        let mut left_out = population[size..].to_vec();
        left_out.sort_unstable();
        left_out.iter().for_each(|&mutant| self.forget(mutant));
        if !left_out.is_empty() {
            self.revision
                .events
                .emit(Event::Sampled { drawn: population[..size].to_vec(), left_out: left_out.clone() });
        }
        // To drop a mutant because its verdict was taken back would be unfair, so these may pass the deadline.
        reopened.retain(|mutant| left_out.binary_search(mutant).is_err());
        reopened.iter().for_each(|&mutant| self.forget(mutant));
        self.settle(reopened, suites, index).await
    }

    /// Notes in `ends` where each block ends in `population`, and in `reopened` each verdict that was taken back.
    async fn judge_rounds(
        &self,
        population: &[usize],
        deadline: Instant,
        ends: &mut Vec<usize>,
        reopened: &mut Vec<usize>,
        suites: &[Rc<ProbedSuite>],
        index: &SuiteIndex<'_>,
    ) -> Result<()> {
        let (started, mut announced) = (Instant::now(), self.announced.subscribe());
        let (mut rounds, mut due) = (FuturesUnordered::new(), *announced.borrow());
        // A verdict from the cache says nothing of the pace.
        let (mut start, mut ran) = (0, 0);
        while start < population.len() && Instant::now() < deadline {
            let size = size_of_round(ran, started.elapsed(), deadline - Instant::now());
            let round = &population[start..population.len().min(start + size)];
            debug!(start, size = round.len(), "began a round of the sample");
            let stale = if ran > 0 { self.reopen_stale(suites) } else { Vec::new() };
            (start, due) = (start + round.len(), due + round.len() + stale.len());
            ends.extend(ends_of_blocks(start - round.len()..start));
            reopened.extend(&stale);
            rounds.push(self.dispatch(Work::of([round, &stale].concat()), index));
            let stragglers = start / MUTANTS_PER_STRAGGLER;
            while *announced.borrow_and_update() + stragglers.min(size / 2) < due {
                tokio::select! {
                    Some(ended) = rounds.next() => ended?,
                    _ = announced.changed() => {}
                }
            }
            ran += round.iter().filter(|&&mutant| !self.progress[mutant].borrow().is_from_cache).count();
        }
        while let Some(ended) = rounds.next().await {
            ended?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::report::documents::JudgedMutant;
    use crate::report::figures::Figures;
    use crate::report::sample::OUT_OF_BUDGET;
    use crate::verdict::{Outcome, Survival, Verdict};

    /// The counts of whole runs of semver, pflag and toml: settled by the probes, killed, timed out and unasserted.
    const WHOLE_RUNS: [[usize; 4]; 3] = [[59, 449, 0, 25], [443, 745, 3, 114], [240, 1286, 6, 90]];

    /// The figures of a run with this order. In each round the kills are judged first, as when survivors wait for pools.
    fn sampled(known: usize, order: &[Outcome], budget: Duration) -> Figures {
        let cost = |outcome: &Outcome| match outcome {
            Outcome::Killed => Duration::from_millis(10),
            Outcome::Survived => Duration::from_millis(200),
            _ => Duration::from_secs(5),
        };
        let (mut start, mut spent, mut ends, mut first_open) = (0, Duration::ZERO, Vec::new(), None);
        while start < order.len() && first_open.is_none() {
            let round = start..order.len().min(start + size_of_round(start, spent, budget - spent));
            let mut by_time = Vec::from_iter(round.clone());
            by_time.sort_by_key(|&place| order[place] != Outcome::Killed);
            let is_late = |&place: &usize| {
                spent += cost(&order[place]);
                spent > budget
            };
            (first_open, start) = (by_time.into_iter().filter(is_late).min(), round.end);
            ends.extend(ends_of_blocks(round));
        }
        let size = size_of_sample(&ends, first_open);
        let mutant = |outcome, survival, in_population| JudgedMutant {
            verdict: Verdict { outcome, survival, ..Verdict::default() },
            not_run_reason: (outcome == Outcome::NotRun).then(|| OUT_OF_BUDGET.to_owned()),
            in_population,
            ..JudgedMutant::default()
        };
        let mut mutants = vec![mutant(Outcome::Survived, Some(Survival::Uncovered), false); known];
        mutants.extend(order[..size].iter().map(|&outcome| mutant(outcome, None, true)));
        mutants.extend(order[size..].iter().map(|_| mutant(Outcome::NotRun, None, true)));
        Figures::of(&mutants)
    }

    #[test]
    fn the_interval_holds_the_score_of_the_whole_run_though_survivors_are_slow() {
        const TRIALS: usize = 200;
        let (mut random, mut held) = (fastrand::Rng::with_seed(1), Vec::new());
        for [known, killed, timed_out, survived] in WHOLE_RUNS {
            let kinds =
                [(Outcome::Killed, killed), (Outcome::TimedOut, timed_out), (Outcome::Survived, survived)];
            let mut order: Vec<_> =
                kinds.into_iter().flat_map(|(outcome, many)| vec![outcome; many]).collect();
            let whole = sampled(known, &order, Duration::MAX).score_percent.unwrap();
            for (seconds, widest) in [(1, 25.0), (4, 20.0)] {
                let mut width = 0.0;
                for _ in 0..TRIALS {
                    random.shuffle(&mut order);
                    let figures = sampled(known, &order, Duration::from_secs(seconds));
                    let [low, high] = figures.score_interval.unwrap();
                    held.push((low..=high).contains(&whole));
                    width += (high - low) / TRIALS as f64;
                }
                // An interval from 0 to 100 would always hold.
                assert!(width < widest, "{whole} in {seconds} s: {width} wide");
            }
        }
        let percent = 100 * held.iter().filter(|&&has_held| has_held).count() / held.len();
        assert!(percent >= 95, "{percent}%");
    }

    #[test]
    fn a_slow_mutant_voids_its_own_block_and_all_after_it() {
        let ends = Vec::from_iter(ends_of_blocks(0..8).chain(ends_of_blocks(8..120)));
        let sizes = [Some(7), Some(8), Some(71), Some(119), None].map(|open| size_of_sample(&ends, open));
        assert_eq!(sizes, [0, 8, 40, 72, 120]);
    }

    #[test]
    fn a_round_grows_with_what_is_known_of_the_pace_and_fits_the_time_left() {
        let seconds = Duration::from_secs;
        assert_eq!(size_of_round(0, Duration::ZERO, seconds(60)), SMALLEST_ROUND);
        assert_eq!(size_of_round(10, seconds(1), seconds(60)), 40);
        assert_eq!(size_of_round(500, seconds(50), seconds(10)), 60);
        assert_eq!(size_of_round(500, seconds(60), Duration::ZERO), SMALLEST_ROUND);
    }
}
