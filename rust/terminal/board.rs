//! How far a run has come. Events arrive hundreds of times a second, so each only changes a few
//! numbers here, and words are made when somebody looks.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use crate::catalog::{Catalog, Mutant};
use crate::config::Settings;
use crate::error::Warning;
use crate::event::{Event, Phase, ProbedPackage};
use crate::verdict::{Judgement, Outcome};
use crate::wording::{self, percent};

const SURVIVORS_KEPT: usize = 200;
/// Fewer answers than this say little about the pace.
const LEAST_SAMPLE: usize = 10;

#[derive(Default)]
pub struct Board {
    /// For the shard and the ledger.
    settings: Option<Settings>,
    /// Time in which the process ran, which leaves out a suspension.
    pub elapsed: Duration,
    pub phase: Option<Phase>,
    pub modules: String,
    pub catalog: Arc<Catalog>,
    standings: Vec<Standing>,
    /// The mutants of each package that is not probed yet.
    unprobed: HashMap<String, Vec<usize>>,
    /// The mutants without a judgement that another package's tests reach.
    awaited: HashSet<usize>,
    /// This shard's mutants, and how many of them have a judgement.
    pub total: usize,
    pub judged: usize,
    pub cached: usize,
    /// How many have each `Standing`.
    tally: [usize; Standing::Unscored as usize + 1],
    /// When the first mutant ran, and then when each had an answer from a process.
    pace: Vec<Duration>,
    pub workers: Vec<Option<Task>>,
    /// Each with a word for its state. The latest comes first.
    pub survivors: VecDeque<(usize, &'static str)>,
    pub warnings: Vec<Warning>,
}

/// Those with a judgement come last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Standing {
    Waiting,
    /// Its verdict is likely to need no process, as when no test reaches it.
    Cheap,
    /// A process has started for it.
    Tried,
    /// The tests so far have missed it. The engine calls it a survivor only once all have had their say.
    Withstood,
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
        match event {
            Event::Entered(phase) if *phase == Phase::Wait => self.phase = Some(*phase),
            Event::Entered(phase) => self.phase = self.phase.max(Some(*phase)),
            Event::Catalogued(found) => {
                // A run may start again.
                (self.unprobed, self.awaited, self.tally, self.pace, self.survivors) = Default::default();
                (self.judged, self.cached) = (0, 0);
                (self.catalog, self.modules) = (found.catalog.clone(), found.modules.join(", "));
                let standing = |mutant: &Mutant| match &self.settings {
                    Some(settings) if !settings.narrowing.is_in_shard(&mutant.id) => Standing::Unscored,
                    _ => Standing::Waiting,
                };
                self.standings = found.catalog.mutants.iter().map(standing).collect();
                self.standings.iter().for_each(|&standing| self.tally[standing as usize] += 1);
                self.total = self.count(Standing::Waiting);
                for (index, mutant) in found.catalog.mutants.iter().enumerate() {
                    self.unprobed.entry(mutant.package.clone()).or_default().push(index);
                }
            }
            Event::Probed(package) => self.note_reach(package),
            &Event::StartedTestProcess { worker, ref suite, mutant } => {
                self.workers.resize_with(self.workers.len().max(worker + 1), || None);
                self.workers[worker] =
                    Some(Task { suite: suite.clone(), mutant, started: self.elapsed, ended: None });
                let is_untried = |&mutant: &usize| {
                    matches!(self.standings.get(mutant), Some(Standing::Waiting | Standing::Cheap))
                };
                if let Some(mutant) = mutant.filter(is_untried) {
                    self.pace.extend(self.pace.is_empty().then_some(self.elapsed));
                    self.stand(mutant, Standing::Tried);
                }
            }
            Event::EndedTestProcess { worker } => {
                if let Some(Some(task)) = self.workers.get_mut(*worker) {
                    task.ended = Some(self.elapsed);
                }
            }
            &Event::Withstood { mutant, .. } => match self.standings[mutant] {
                Standing::Tried if !self.is_accepted(mutant) => {
                    self.stand(mutant, Standing::Withstood);
                    self.list_survivor(mutant, "so far");
                }
                Standing::Waiting | Standing::Tried => _ = self.stand(mutant, Standing::Cheap),
                _ => {}
            },
            Event::Judged { mutant, judgement, cached } => self.note_judgement(*mutant, judgement, *cached),
            Event::Warned(warning) if !self.warnings.contains(warning) => self.warnings.push(warning.clone()),
            _ => {}
        }
    }

    fn note_reach(&mut self, probed: &ProbedPackage) {
        let is_awaited = |&&mutant: &&usize| {
            self.standings[mutant] <= Standing::Withstood
                && self.catalog.mutants[mutant].package != probed.package
        };
        self.awaited.extend(probed.reach.keys().filter(is_awaited));
        for mutant in self.unprobed.remove(&probed.package).unwrap_or_default() {
            if self.standings[mutant] == Standing::Waiting && !probed.reach.contains_key(&mutant) {
                self.stand(mutant, Standing::Cheap);
            }
        }
    }

    fn note_judgement(&mut self, mutant: usize, judgement: &Judgement, cached: bool) {
        let standing = match judgement.as_ref().map(|verdict| verdict.outcome) {
            Ok(Outcome::Killed) => Standing::Killed,
            Ok(Outcome::TimedOut) => Standing::TimedOut,
            Ok(Outcome::Survived) if !self.is_accepted(mutant) => Standing::Survived,
            _ => Standing::Unscored,
        };
        // Its second round is an answer too.
        if self.awaited.remove(&mutant) && self.standings[mutant] == Standing::Withstood {
            self.pace.push(self.elapsed);
        }
        if self.stand(mutant, standing) <= Standing::Withstood {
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
        match earlier {
            Standing::Tried => self.pace.push(self.elapsed),
            Standing::Withstood | Standing::Survived => self.survivors.retain(|listed| listed.0 != mutant),
            _ => {}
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

    pub fn score(&self) -> Option<f64> {
        let detected = self.count(Standing::Killed) + self.count(Standing::TimedOut);
        crate::report::figures::percent(detected, self.survived())
    }

    /// Goes by as many of the latest answers as are still to come, since the last mutants are often unlike the first.
    pub fn time_left(&self) -> Option<Duration> {
        let answers = self.pace.len().checked_sub(1).filter(|&answers| answers >= LEAST_SAMPLE)?;
        let is_resting =
            |&&mutant: &&usize| matches!(self.standings[mutant], Standing::Cheap | Standing::Withstood);
        let open = self.count(Standing::Waiting)
            + self.count(Standing::Tried)
            + self.awaited.iter().filter(is_resting).count();
        let sample = open.clamp(LEAST_SAMPLE, answers);
        (open > 0).then(|| (self.elapsed - self.pace[answers - sample]).mul_f64(open as f64 / sample as f64))
    }

    /// Such as "412 of 690, about 8 s left".
    pub fn progress(&self) -> String {
        let left = self.time_left().map(|left| format!(", about {} left", rounded(left)));
        format!("{} of {}{}", self.judged, self.total, left.unwrap_or_default())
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
    use crate::event::Found;
    use crate::verdict::{Survival, Verdict};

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
        let reach = (0..60).map(|mutant| (mutant, Vec::new())).collect();
        let start = |worker, mutant| Event::StartedTestProcess { worker, suite: "m".into(), mutant };
        let mut board = Board::default();
        let opening = [
            Event::Catalogued(Found { catalog, modules: vec!["m".to_owned()], ..Found::default() }),
            Event::Probed(ProbedPackage { package: "m".to_owned(), reach, ..Default::default() }),
            Event::Entered(Phase::Execute),
            Event::Entered(Phase::Probe),
        ];
        let verdicts = (0..20).map(|n| judged(n, if n < 15 { Outcome::Killed } else { Outcome::Survived }));
        let verdicts = verdicts.enumerate().flat_map(|(mutant, verdict)| [start(0, Some(mutant)), verdict]);
        opening
            .into_iter()
            .chain(verdicts)
            .chain([start(0, Some(30)), start(1, None)])
            .for_each(|event| board.observe(&event));
        board.elapsed = Duration::from_secs(10);
        board
    }

    #[test]
    fn the_time_left_counts_only_mutants_that_need_a_process() {
        assert_eq!(
            under_way("m.go").status(),
            "0:10 execute, 20 of 100, about 25 s left, score so far 75.0%"
        );
    }

    #[test]
    fn the_time_left_follows_the_latest_pace() {
        let mut board = under_way("m.go");
        for mutant in 20..55 {
            board.elapsed += Duration::from_secs(if mutant < 45 { 0 } else { 20 });
            board.observe(&Event::StartedTestProcess { worker: 0, suite: "m".into(), mutant: Some(mutant) });
            board.observe(&judged(mutant, Outcome::Killed));
        }
        assert_eq!(board.time_left(), Some(Duration::from_secs(100)));
    }

    #[test]
    fn the_time_left_counts_mutants_that_wait_for_another_packages_tests() {
        let mut board = under_way("m.go");
        let reach = (80..100).map(|mutant| (mutant, Vec::new())).collect();
        board.observe(&Event::Probed(ProbedPackage {
            package: "other".to_owned(),
            tests: Vec::new(),
            reach,
            durations: Default::default(),
        }));
        (80..100).for_each(|mutant| board.observe(&Event::Withstood { mutant, survival: None }));
        assert_eq!(board.time_left(), Some(Duration::from_secs(30)));
    }

    #[test]
    fn a_mutant_that_the_tests_so_far_missed_counts_until_it_is_judged() {
        let mut board = under_way("m.go");
        // Only the first of these has had a process.
        [30, 30, 31, 70]
            .into_iter()
            .for_each(|mutant| board.observe(&Event::Withstood { mutant, survival: None }));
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
