//! Estimates the time left from the work left. Counting verdicts would not do: one suite's mutants can cost a
//! hundred times another's, and survivors are confirmed at the end, by runs of the whole suite.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crate::event::{Cause, ClaimKind, Event, Spending};

/// Fewer answers than this say little about the pace.
const LEAST_ANSWERS: usize = 10;
/// What is assumed until it is measured, and how many measurements each assumption is worth.
const TRY_PER_WHOLE_RUN: f64 = 0.3;
const MISSED_BY_OWN_SUITE: f64 = 0.15;
const MISSED_BY_ANOTHER: f64 = 0.7;
const SECONDS_PER_BUILD: f64 = 0.4;
const WEIGHT_OF_ASSUMPTION: f64 = 3.0;
/// Runaways are rare and costly in any suite, so one more or less says little.
const RUNAWAY_SECONDS_PER_TRY: f64 = 0.001;
const WEIGHT_OF_ASSUMED_RUNAWAYS: f64 = 300.0;
/// By [`ClaimKind`], the runs of the whole suite that confirm one claim: in pools, and alone where those fail.
const WHOLE_RUNS_PER_CLAIM: [f64; 2] = [0.02, 0.5];
/// However much pools have taken so far, this much of what their claims were expected to take is left.
const LEAST_PART_LEFT: f64 = 0.15;

/// All work is in seconds of [`Spending::cost`].
#[derive(Default)]
pub struct Estimate {
    suites: Vec<SuiteWork>,
    positions: HashMap<Arc<str>, usize>,
    /// By place in the catalogue.
    mutants: Vec<MutantWork>,
    /// The work for each mutant that needed its plain edit.
    builds: Mean,
    /// The work that runaways took, for each try.
    runaways: Mean,
    /// For the mutant's own package's suite, and for others.
    misses: [Mean; 2],
    /// By kind of claim: the work that confirming took, for each second that it was expected to.
    confirming: [Mean; 2],
    /// When all suites were probed, and how much work has been done since.
    began: Option<Duration>,
    done: f64,
}

#[derive(Default)]
struct SuiteWork {
    whole_run: f64,
    duration: Duration,
    /// The work up to each mutant's first answer.
    tries: Mean,
    /// By kind, the claims that wait, and the work on them so far.
    claims: [Mean; 2],
}

impl SuiteWork {
    fn expected_for_one(&self, claim: ClaimKind) -> f64 {
        self.whole_run * WHOLE_RUNS_PER_CLAIM[claim as usize]
    }
}

#[derive(Default)]
struct MutantWork {
    package: String,
    own_suite: Option<usize>,
    may_need_a_build: bool,
    /// A process has run for it since its last answer. An answer from the cache says nothing of the pace.
    has_run: bool,
    /// The suites that infect it and have not answered. The next comes first.
    suites: Vec<usize>,
    asked: Option<usize>,
    /// What the suite that was asked has yet to confirm.
    claim: Option<ClaimKind>,
    is_settled: bool,
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: f64,
}

impl Mean {
    fn add(&mut self, value: f64) {
        (self.sum, self.count) = (self.sum + value, self.count + 1.0);
    }

    fn remove_one(&mut self) -> f64 {
        let mean = self.sum / self.count;
        (self.sum, self.count) = (self.sum - mean, self.count - 1.0);
        mean
    }

    fn assuming(self, assumed: f64) -> f64 {
        self.weighing(assumed, WEIGHT_OF_ASSUMPTION)
    }

    fn weighing(self, assumed: f64, weight: f64) -> f64 {
        (self.sum + assumed * weight) / (self.count + weight)
    }
}

impl Estimate {
    /// Each mutant is its package, and whether this run judges it.
    pub fn of<'a>(mutants: impl Iterator<Item = (&'a str, bool)>) -> Self {
        let work = |(package, is_open): (&str, bool)| MutantWork {
            package: package.to_owned(),
            is_settled: !is_open,
            ..MutantWork::default()
        };
        Self { mutants: mutants.map(work).collect(), ..Self::default() }
    }

    pub fn observe(&mut self, event: &Event, now: Duration) {
        match event {
            Event::MustRun { suite, mutants, whole_run, duration } => {
                let position = self.position(suite);
                self.suites[position].whole_run = whole_run.as_secs_f64();
                self.suites[position].duration = *duration;
                for &mutant in mutants {
                    let MutantWork { package, own_suite, suites, .. } = &mut self.mutants[mutant];
                    if **package == **suite {
                        *own_suite = Some(position);
                        suites.insert(0, position);
                    } else {
                        suites.push(position);
                    }
                }
            }
            Event::MustBuild { mutants } => {
                mutants.iter().for_each(|&mutant| self.mutants[mutant].may_need_a_build = true);
                self.began.get_or_insert(now);
            }
            Event::Asked { suite, mutants } => {
                let position = self.position(suite);
                mutants.iter().for_each(|&mutant| self.mutants[mutant].asked = Some(position));
            }
            Event::Spent(spending) => self.note_spending(spending),
            Event::Compiled { cost } if self.began.is_some() => {
                self.builds.sum += cost.as_secs_f64();
                self.done += cost.as_secs_f64();
            }
            &Event::KillClaimed { mutant } => self.note_answer(mutant, true, Some(ClaimKind::Kill)),
            &Event::Withstood { mutant, awaits_pool, .. } => {
                self.note_answer(mutant, false, awaits_pool.then_some(ClaimKind::Survival));
            }
            &Event::Judged { mutant, cached, .. } => {
                let work = &self.mutants[mutant];
                if work.may_need_a_build && work.suites.is_empty() && work.claim.is_none() && !cached {
                    self.builds.count += 1.0;
                }
                self.note_answer(mutant, true, None);
            }
            _ => {}
        }
    }

    fn position(&mut self, suite: &Arc<str>) -> usize {
        *self.positions.entry(suite.clone()).or_insert_with(|| {
            self.suites.push(SuiteWork::default());
            self.suites.len() - 1
        })
    }

    fn note_spending(&mut self, spending: &Spending) {
        let (position, cost) = (self.position(&spending.suite), spending.cost.as_secs_f64());
        self.done += self.began.map_or(0.0, |_| cost);
        let (suite, mut mutant) =
            (&mut self.suites[position], spending.mutant.and_then(|at| self.mutants.get_mut(at)));
        mutant.iter_mut().for_each(|mutant| mutant.has_run = true);
        let account = match spending.pool.or(mutant.as_ref().and_then(|mutant| mutant.claim)) {
            _ if spending.tests.iter().any(|test| test.cause == Cause::Runaways) => &mut self.runaways,
            Some(claim) => &mut suite.claims[claim as usize],
            None if mutant.is_some_and(|mutant| !mutant.suites.contains(&position)) => &mut self.builds,
            None => &mut suite.tries,
        };
        account.sum += cost;
    }

    fn note_answer(&mut self, mutant: usize, is_final: bool, claim: Option<ClaimKind>) {
        let work = &mut self.mutants[mutant];
        work.is_settled = is_final;
        let Some(asked) = work.asked else { return };
        let suite = &mut self.suites[asked];
        if let Some(ended) = std::mem::replace(&mut work.claim, claim) {
            let confirming = &mut self.confirming[ended as usize];
            confirming.sum += suite.claims[ended as usize].remove_one();
            confirming.count += suite.expected_for_one(ended);
        }
        claim.into_iter().for_each(|claim| suite.claims[claim as usize].add(0.0));
        if let Some(place) = work.suites.iter().position(|&suite| suite == asked) {
            work.suites.remove(place);
            if std::mem::take(&mut work.has_run) {
                suite.tries.count += 1.0;
                self.runaways.count += 1.0;
            }
            let is_foreign = work.own_suite != Some(asked);
            self.misses[usize::from(is_foreign)].add(if is_final { 0.0 } else { 1.0 });
        }
    }

    pub fn time_left(&self, now: Duration) -> Option<Duration> {
        let began = self.began?;
        if self.misses[0].count + self.misses[1].count + self.builds.count < LEAST_ANSWERS as f64 {
            return None;
        }
        let open = self.mutants.iter().filter(|mutant| !mutant.is_settled);
        let mut left: f64 = open.map(|mutant| self.work_left(mutant)).sum();
        // A suite that sleeps is little work, but its last run still has to end.
        let mut at_least = Duration::ZERO;
        for suite in &self.suites {
            for claim in [ClaimKind::Kill, ClaimKind::Survival] {
                let Mean { sum: done, count } = suite.claims[claim as usize];
                let all = count * self.to_confirm(claim, suite);
                left += (all - done).max(all * LEAST_PART_LEFT);
                if count > 0.0 {
                    at_least = at_least.max(suite.duration);
                }
            }
        }
        // The clock also counts the engine's own work, and other programs'.
        let clock_per_work = (now - began).as_secs_f64() / self.done;
        let left = Duration::try_from_secs_f64(left * clock_per_work).ok()?;
        Some(left.max(at_least)).filter(|left| !left.is_zero())
    }

    fn to_confirm(&self, claim: ClaimKind, suite: &SuiteWork) -> f64 {
        suite.expected_for_one(claim) * self.confirming[claim as usize].assuming(1.0)
    }

    /// Each suite's work counts by the chance that those before it all miss the mutant.
    fn work_left(&self, mutant: &MutantWork) -> f64 {
        let (mut chance, mut work) = (1.0, 0.0);
        for position in &mutant.suites {
            let suite = &self.suites[*position];
            let missed = match Some(*position) == mutant.own_suite {
                true => self.misses[0].assuming(MISSED_BY_OWN_SUITE),
                false => self.misses[1].assuming(MISSED_BY_ANOTHER),
            };
            let confirming = missed * self.to_confirm(ClaimKind::Survival, suite)
                + (1.0 - missed) * self.to_confirm(ClaimKind::Kill, suite);
            let runaways = self.runaways.weighing(RUNAWAY_SECONDS_PER_TRY, WEIGHT_OF_ASSUMED_RUNAWAYS);
            work +=
                chance * (suite.tries.assuming(suite.whole_run * TRY_PER_WHOLE_RUN) + runaways + confirming);
            chance *= missed;
        }
        work + if mutant.may_need_a_build { chance * self.builds.assuming(SECONDS_PER_BUILD) } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::verdict::Verdict;

    /// A run whose clock shows the cost of its processes.
    struct Run {
        estimate: Estimate,
        now: Duration,
    }

    impl Run {
        /// Each suite is its package, the milliseconds of a whole run, and the mutants that it infects. The first
        /// hundred mutants are of `a`, and the second of `b`.
        fn new(suites: &[(&str, u64, Range<usize>)], to_build: Range<usize>) -> Self {
            let packages = (0..200).map(|mutant| (if mutant < 100 { "a" } else { "b" }, true));
            let mut run = Self { estimate: Estimate::of(packages), now: Duration::ZERO };
            for (suite, ms, mutants) in suites.iter().cloned() {
                let whole_run = Duration::from_millis(ms);
                run.tell(Event::MustRun {
                    suite: suite.into(),
                    mutants: mutants.collect(),
                    whole_run,
                    duration: whole_run,
                });
            }
            run.tell(Event::MustBuild { mutants: to_build.collect() });
            run
        }

        fn tell(&mut self, event: Event) {
            self.estimate.observe(&event, self.now);
        }

        /// Each mutant gets one process, and then the answer.
        fn try_each(&mut self, suite: &str, mutants: Range<usize>, ms: u64, answer: fn(usize) -> Event) {
            self.tell(Event::Asked { suite: suite.into(), mutants: mutants.clone().collect() });
            for mutant in mutants {
                let cost = Duration::from_millis(ms);
                self.now += cost;
                let spending =
                    Spending { suite: suite.into(), mutant: Some(mutant), cost, ..Spending::default() };
                self.tell(Event::Spent(spending));
                self.tell(answer(mutant));
            }
        }

        fn seconds_left(&self) -> Option<u64> {
            self.estimate.time_left(self.now).map(|left| left.as_secs())
        }
    }

    fn killed(mutant: usize) -> Event {
        Event::Judged { mutant, judgement: Ok(Verdict::default()), cached: false }
    }

    fn missed(mutant: usize) -> Event {
        Event::Withstood { mutant, survival: None, awaits_pool: false }
    }

    #[test]
    fn a_few_slow_answers_give_no_estimate() {
        let mut run = Run::new(&[("a", 1000, 0..100)], 0..0);
        run.try_each("a", 0..9, 9000, killed);
        assert_eq!(run.seconds_left(), None);
    }

    #[test]
    fn a_quick_suite_says_nothing_of_the_pace_of_a_slow_one() {
        let mut run = Run::new(&[("a", 10, 0..100), ("b", 3000, 100..200)], 0..0);
        run.try_each("a", 0..100, 3, killed);
        run.try_each("b", 100..110, 1000, killed);
        assert_eq!(run.seconds_left(), Some(93), "90 tries of a second, and their pools");
    }

    #[test]
    fn survivors_that_wait_for_pools_are_work_left_until_those_have_run() {
        let mut run = Run::new(&[("a", 1000, 0..100)], 0..0);
        run.try_each("a", 0..100, 10, |mutant| Event::Withstood {
            mutant,
            survival: None,
            awaits_pool: true,
        });
        assert_eq!(run.seconds_left(), Some(50));
        let (cost, pool) = (Duration::from_secs(30), Some(ClaimKind::Survival));
        run.now += cost;
        run.tell(Event::Spent(Spending { suite: "a".into(), pool, cost, ..Spending::default() }));
        assert_eq!(run.seconds_left(), Some(20));
        (0..100).for_each(|mutant| run.tell(missed(mutant)));
        assert_eq!(run.seconds_left(), None);
    }

    #[test]
    fn verdicts_from_the_cache_do_not_pass_for_quick_ones() {
        let mut run = Run::new(&[("a", 0, 0..100)], 0..0);
        run.tell(Event::Asked { suite: "a".into(), mutants: (0..100).collect() });
        (0..50).for_each(|mutant| run.tell(killed(mutant)));
        run.try_each("a", 50..77, 1000, killed);
        assert_eq!(run.seconds_left(), Some(20), "23 tries of nearly a second");
    }

    #[test]
    fn a_test_command_without_guards_has_an_estimate_too() {
        let mut run = Run::new(&[], 0..200);
        run.try_each("make test", 0..97, 1000, killed);
        assert_eq!(run.seconds_left(), Some(101));
    }

    #[test]
    fn other_suites_and_builds_count_only_for_the_mutants_that_get_to_them() {
        let left = |other_suite, to_build, answer| {
            let mut run = Run::new(&[("b", 1000, other_suite), ("a", 10, 0..100)], to_build);
            run.try_each("a", 0..100, 3, answer);
            run.seconds_left()
        };
        assert_eq!([left(0..100, 0..0, killed), left(0..100, 0..0, missed)], [None, Some(65)]);
        assert_eq!([left(0..0, 0..51, killed), left(0..0, 0..51, missed)], [None, Some(20)]);
    }
}
