//! How far a run has come. Events arrive hundreds of times a second, so each only changes a few
//! numbers here, and words are made when somebody looks.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::estimate::Estimate;
use crate::catalog::{Catalog, Mutant};
use crate::config::Settings;
use crate::error::Warning;
use crate::event::{Event, Phase};
use crate::verdict::{Judgement, Outcome, Survival};
use crate::wording::{self, percent};

const SURVIVORS_KEPT: usize = 200;
/// Fewer answers than this say little about the score.
const LEAST_ANSWERS: usize = 10;

#[derive(Default)]
pub struct Board {
    /// For the shard, the ledger and the budget.
    settings: Option<Settings>,
    /// Time in which the process ran, which leaves out a suspension.
    pub elapsed: Duration,
    pub phase: Option<Phase>,
    pub modules: String,
    pub catalog: Arc<Catalog>,
    standings: Vec<Standing>,
    /// This shard's mutants, and how many of them have a judgement.
    pub total: usize,
    pub judged: usize,
    pub cached: usize,
    /// How many have each `Standing`.
    tally: [usize; Standing::Unscored as usize + 1],
    /// The survivors for which no process ran. They come first, so they are no guide to the rest.
    untried_survivors: usize,
    estimate: Estimate,
    pub workers: Vec<Option<Task>>,
    /// Each with a word for its state. The latest comes first.
    pub survivors: VecDeque<(usize, &'static str)>,
    pub warnings: Vec<Warning>,
}

/// Those with a judgement come last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Standing {
    Waiting,
    /// A process has started for it.
    Tried,
    /// The tests so far have missed it. The engine calls it a survivor only once all have had their say.
    Withstood,
    /// A test has failed with it. A pool seldom overturns that, and may be long in coming.
    KillClaimed,
    Killed,
    TimedOut,
    Survived,
    /// Accepted, rejected, without a verdict, or another shard's.
    Unscored,
}

/// A worker's latest process.
pub struct Task {
    pub suite: Arc<str>,
    pub mutant: Option<usize>,
    pub started: Duration,
    pub ended: Option<Duration>,
}

impl Board {
    pub fn of(settings: &Settings) -> Self {
        Self { settings: Some(settings.clone()), ..Self::default() }
    }

    pub fn observe(&mut self, event: &Event) {
        self.estimate.observe(event, self.elapsed);
        match event {
            Event::Entered(phase) if *phase == Phase::Wait => self.phase = Some(*phase),
            Event::Entered(phase) => self.phase = self.phase.max(Some(*phase)),
            Event::Catalogued(found) => {
                // A run may start again.
                (self.tally, self.untried_survivors, self.survivors) = Default::default();
                (self.judged, self.cached) = (0, 0);
                (self.catalog, self.modules) = (found.catalog.clone(), found.modules.join(", "));
                let standing = |mutant: &Mutant| match &self.settings {
                    Some(settings) if !settings.narrowing.is_in_shard(&mutant.id) => Standing::Unscored,
                    _ => Standing::Waiting,
                };
                self.standings = found.catalog.mutants.iter().map(standing).collect();
                self.standings.iter().for_each(|&standing| self.tally[standing as usize] += 1);
                self.total = self.count(Standing::Waiting);
                let mutants = found.catalog.mutants.iter().zip(&self.standings);
                self.estimate =
                    Estimate::of(mutants.map(|(mutant, &now)| (&*mutant.package, now == Standing::Waiting)));
            }
            &Event::StartedTestProcess { worker, ref suite, mutant } => {
                self.workers.resize_with(self.workers.len().max(worker + 1), || None);
                self.workers[worker] =
                    Some(Task { suite: suite.clone(), mutant, started: self.elapsed, ended: None });
                let is_untried = |&mutant: &usize| self.standings.get(mutant) == Some(&Standing::Waiting);
                if let Some(mutant) = mutant.filter(is_untried) {
                    self.stand(mutant, Standing::Tried);
                }
            }
            Event::EndedTestProcess { worker } => {
                if let Some(Some(task)) = self.workers.get_mut(*worker) {
                    task.ended = Some(self.elapsed);
                }
            }
            &Event::KillClaimed { mutant } if self.standings[mutant] < Standing::KillClaimed => {
                self.stand(mutant, Standing::KillClaimed);
            }
            &Event::Withstood { mutant, .. } => match self.standings[mutant] {
                Standing::Tried | Standing::KillClaimed if !self.is_accepted(mutant) => {
                    self.stand(mutant, Standing::Withstood);
                    self.list_survivor(mutant, "so far");
                }
                _ => {}
            },
            Event::Judged { mutant, judgement, cached } => self.note_judgement(*mutant, judgement, *cached),
            Event::Warned(warning) if !self.warnings.contains(warning) => self.warnings.push(warning.clone()),
            _ => {}
        }
    }

    fn note_judgement(&mut self, mutant: usize, judgement: &Judgement, cached: bool) {
        let standing = match judgement.as_ref().map(|verdict| verdict.outcome) {
            Ok(Outcome::Killed) => Standing::Killed,
            Ok(Outcome::TimedOut) => Standing::TimedOut,
            Ok(Outcome::Survived) if !self.is_accepted(mutant) => Standing::Survived,
            _ => Standing::Unscored,
        };
        let earlier = self.stand(mutant, standing);
        let is_settled_by_probes =
            judgement.as_ref().is_ok_and(|verdict| verdict.survival < Some(Survival::Unasserted));
        if (earlier, standing) == (Standing::Waiting, Standing::Survived) && is_settled_by_probes {
            self.untried_survivors += 1;
        }
        if earlier <= Standing::KillClaimed {
            self.judged += 1;
            self.cached += usize::from(cached);
        }
        if let (Standing::Survived, Ok(verdict)) = (standing, judgement) {
            self.list_survivor(mutant, verdict.survival.map_or("survived", wording::survival));
        }
    }

    fn is_accepted(&self, mutant: usize) -> bool {
        self.settings.as_ref().is_some_and(|settings| settings.is_in_ledger(&self.catalog.mutants[mutant].id))
    }

    fn list_survivor(&mut self, mutant: usize, state: &'static str) {
        self.survivors.push_front((mutant, state));
        self.survivors.truncate(SURVIVORS_KEPT);
    }

    /// Gives the standing that it had.
    fn stand(&mut self, mutant: usize, standing: Standing) -> Standing {
        let earlier = std::mem::replace(&mut self.standings[mutant], standing);
        self.tally[earlier as usize] -= 1;
        self.tally[standing as usize] += 1;
        if matches!(earlier, Standing::Withstood | Standing::Survived) {
            self.survivors.retain(|listed| listed.0 != mutant);
        }
        earlier
    }

    /// Those that are not confirmed yet included, or the score would stand at 100 until the end.
    pub fn survived(&self) -> usize {
        self.count(Standing::Survived) + self.count(Standing::Withstood)
    }

    pub fn count(&self, standing: Standing) -> usize {
        self.tally[standing as usize]
    }

    /// Those that a pool has yet to confirm included.
    pub fn killed(&self) -> usize {
        self.count(Standing::Killed) + self.count(Standing::KillClaimed)
    }

    /// The mutants that have little or no work left.
    pub fn answered(&self) -> usize {
        self.judged + self.count(Standing::KillClaimed)
    }

    /// What the score will be if the mutants still to come are like those that the tests have tried.
    pub fn score(&self) -> Option<f64> {
        let detected = self.killed() + self.count(Standing::TimedOut);
        let tried = (detected + self.survived()).saturating_sub(self.untried_survivors);
        match self.count(Standing::Waiting) + self.count(Standing::Tried) {
            0 => crate::report::figures::percent(detected, self.survived()),
            _ if tried < LEAST_ANSWERS => None,
            open => {
                let (must_run, detected) = ((tried + open) as f64, detected as f64 / tried as f64);
                Some(100.0 * detected * must_run / (must_run + self.untried_survivors as f64))
            }
        }
    }

    pub fn time_left(&self) -> Option<Duration> {
        let budget = self.settings.as_ref().and_then(|settings| settings.budget);
        let at_most = budget.map(|budget| budget.0.saturating_sub(self.elapsed));
        self.estimate.time_left(self.elapsed).into_iter().chain(at_most).min()
    }

    /// Such as "412 of 690, about 8 s left".
    pub fn progress(&self) -> String {
        let left = self.time_left().map(|left| format!(", about {} left", rounded(left)));
        format!("{} of {}{}", self.answered(), self.total, left.unwrap_or_default())
    }

    /// All that matters, on one line.
    pub fn status(&self) -> String {
        let mut parts = vec![self.phase.map_or("start", phase_name).to_owned()];
        parts.extend((self.total > 0).then(|| self.progress()));
        parts.extend(self.score().map(|score| format!("score so far {}", percent(Some(score)))));
        format!("{} {}", clock(self.elapsed), parts.join(", "))
    }
}

pub fn phase_name(phase: Phase) -> &'static str {
    ["wait", "snapshot", "discover", "build", "probe", "execute"][phase as usize]
}

pub fn purpose(phase: Phase) -> &'static str {
    match phase {
        Phase::Wait => "another run is testing this module; this one starts when it ends",
        Phase::Snapshot => "copying the module",
        Phase::Discover => "type-checking",
        Phase::Build => "compiling the tests once, with every mutant behind a guard",
        Phase::Probe => "running the tests with no mutant active",
        Phase::Execute => "judging the mutants",
    }
}

pub fn clock(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}

/// No finer than an estimate deserves.
fn rounded(time: Duration) -> String {
    match time.as_secs() + 1 {
        seconds @ ..=20 => format!("{seconds} s"),
        seconds @ ..=90 => format!("{} s", seconds.next_multiple_of(5)),
        seconds => format!("{} min", (seconds + 30) / 60),
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::config::policy::LedgerRow;
    use crate::event::{Found, Spending};
    use crate::verdict::Verdict;

    pub fn judged(mutant: usize, outcome: Outcome) -> Event {
        let survival = (outcome == Outcome::Survived).then_some(Survival::Unasserted);
        Event::Judged {
            mutant,
            judgement: Ok(Verdict { outcome, survival, ..Verdict::default() }),
            cached: false,
        }
    }

    /// Of 100 mutants, tests reach 60. In 10 s, 15 were killed and 5 survived.
    pub fn under_way(path: &str) -> Board {
        let mutant = |line| Mutant {
            id: format!("id{line}"),
            path: path.to_owned(),
            package: "m".to_owned(),
            declaration: "F".to_owned(),
            line,
            column: 2,
            original: "<".to_owned(),
            replacement: "<=".to_owned(),
            ..Mutant::default()
        };
        let catalog = Arc::new(Catalog { mutants: (0..100).map(mutant).collect(), ..Catalog::default() });
        let reached = || Vec::from_iter(0..60);
        let start = |worker, mutant| Event::StartedTestProcess { worker, suite: "m".into(), mutant };
        let cost = Duration::from_millis(50);
        let spent = |mutant| {
            Event::Spent(Spending { suite: "m".into(), mutant: Some(mutant), cost, ..Spending::default() })
        };
        let mut board = Board::default();
        let opening = [
            Event::Catalogued(Found { catalog, modules: vec!["m".to_owned()], ..Found::default() }),
            Event::MustRun {
                suite: "m".into(),
                mutants: reached(),
                whole_run: Duration::ZERO,
                duration: Duration::ZERO,
            },
            Event::MustBuild { mutants: Vec::new() },
            Event::Asked { suite: "m".into(), mutants: reached() },
            Event::Entered(Phase::Execute),
            Event::Entered(Phase::Probe),
        ];
        let verdicts = (0..20).map(|n| judged(n, if n < 15 { Outcome::Killed } else { Outcome::Survived }));
        let verdicts = verdicts
            .enumerate()
            .flat_map(|(mutant, verdict)| [start(0, Some(mutant)), spent(mutant), verdict]);
        opening
            .into_iter()
            .chain(verdicts)
            .chain([start(0, Some(30)), start(1, None)])
            .for_each(|event| board.observe(&event));
        board.elapsed = Duration::from_secs(10);
        board
    }

    #[test]
    fn the_survivors_that_the_probes_settle_first_do_not_drag_the_score_down() {
        let mut board = under_way("m.go");
        let uncovered =
            Verdict { outcome: Outcome::Survived, survival: Some(Survival::Uncovered), ..Verdict::default() };
        for mutant in 60..100 {
            board.observe(&Event::Judged { mutant, judgement: Ok(uncovered.clone()), cached: false });
        }
        // Three quarters of the 60 that tests reach.
        assert_eq!(board.status(), "0:10 execute, 60 of 100, about 18 s left, score so far 45.0%");
    }

    #[test]
    fn a_kill_counts_while_it_waits_for_its_pool_and_no_longer_if_that_overturns_it() {
        let mut board = under_way("m.go");
        [30, 31].into_iter().for_each(|mutant| board.observe(&Event::KillClaimed { mutant }));
        assert_eq!((board.answered(), board.killed()), (22, 17));
        board.observe(&judged(30, Outcome::Killed));
        board.observe(&Event::Withstood { mutant: 31, survival: None, awaits_pool: false });
        assert_eq!((board.answered(), board.killed(), board.survived()), (21, 16, 6));
    }

    #[test]
    fn a_mutant_that_the_tests_so_far_missed_counts_until_it_is_judged() {
        let mut board = under_way("m.go");
        // Only the first of these has had a process.
        [30, 30, 31, 70].into_iter().for_each(|mutant| {
            board.observe(&Event::Withstood { mutant, survival: None, awaits_pool: false })
        });
        assert_eq!((board.judged, board.survived(), board.survivors[0]), (20, 6, (30, "so far")));
        board.observe(&judged(30, Outcome::Killed));
        assert_eq!((board.judged, board.survived(), board.survivors[0]), (21, 5, (19, "unasserted")));
    }

    #[test]
    fn a_later_judgement_replaces_an_earlier_one_and_an_accepted_survivor_is_none() {
        let mut board = under_way("m.go");
        let mut settings =
            Settings::load(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/demo").into()).unwrap();
        settings.ledger.push(LedgerRow { id: "id20".to_owned(), ..LedgerRow::default() });
        board.settings = Some(settings);
        board.observe(&judged(19, Outcome::Killed));
        board.observe(&judged(20, Outcome::Survived));
        assert_eq!((board.judged, board.score()), (21, Some(80.0)));
        assert_eq!(board.survivors.iter().map(|survivor| survivor.0).collect::<Vec<_>>(), [18, 17, 16, 15]);
    }
}
