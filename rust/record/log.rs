//! Reads the entries that `gohelper/runtime/hook/log.go` writes, and shares them out among the tests.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

const BEGIN: u32 = 1;
const END: u32 = 2;
const HITS: u32 = 3;
const STATE: u32 = 4;
const SKIP: u32 = 5;

const FAILED: u32 = 1;
const SKIPPED: u32 = 2;
const PARALLEL: u32 = 4;

/// The fingerprint of a variable whose state cannot be seen.
pub const UNKNOWN: u64 = 0;

/// The hook fingerprints the environment as if it were a variable in this slot, past all real ones.
pub const ENVIRONMENT: u32 = super::layout::SLOTS;

/// A guard or function that ran, and whether its mutant would have behaved differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hit(u32);

impl Hit {
    const INFECTED: u32 = 1 << 31;

    pub fn new(slot: u32, infected: bool) -> Self {
        Self(if infected { slot | Self::INFECTED } else { slot })
    }

    pub fn slot(self) -> u32 {
        self.0 & !Self::INFECTED
    }

    pub fn is_infected(self) -> bool {
        self.0 & Self::INFECTED != 0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Unfinished,
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, Default)]
pub struct LoggedTest {
    /// Its place among the binary's tests, fuzz targets and examples.
    pub index: u32,
    pub name: String,
    pub status: Status,
    pub parallel: bool,
    pub duration: Duration,
    pub steps: u64,
    /// For a parallel test this includes what others did while it ran.
    pub hits: Vec<Hit>,
    /// The new fingerprint of each variable that changed while it ran.
    pub changed: BTreeMap<u32, u64>,
    /// Other goroutines were alive before or after it, so `changed` may lack something.
    pub unmeasured: bool,
    /// How many more goroutines were alive after it than before.
    pub left_goroutines: u32,
}

#[derive(Debug, Default)]
pub struct Log {
    /// In the order in which they began. `-count` and `-cpu` repeat them.
    pub tests: Vec<LoggedTest>,
    /// Hits outside any test: in initialisers, `TestMain`, benchmarks or goroutines left running.
    pub ambient: Vec<Hit>,
    /// Variables that had an [`UNKNOWN`] fingerprint at some time.
    pub unknowable: BTreeSet<u32>,
    /// What each look at the variables took. The first reads them all.
    pub fingerprinting: Vec<Duration>,
    pub skipped_subtests: Vec<String>,
    pub steps: u64,
    /// The log filled up.
    pub truncated: bool,
}

fn wide(words: &[u32]) -> u64 {
    u64::from(words[0]) | u64::from(words[1]) << 32
}

/// A length, then that many bytes.
fn text(words: &[u32]) -> String {
    let bytes = words[1..].iter().flat_map(|word| word.to_le_bytes()).take(words[0] as usize);
    String::from_utf8_lossy(&bytes.collect::<Vec<u8>>()).into_owned()
}

#[derive(Default)]
struct Parser {
    log: Log,
    /// The position, clock and step count of each test that began and did not end.
    open: Vec<(usize, u64, u64)>,
    /// The time and steps of the serial tests so far. Parallel tests are paused meanwhile, so the clock leaves them out.
    serial: (u64, u64),
    /// The test whose end came last, until its hits are read.
    just_ended: Option<usize>,
    /// Whose the last hits were, and so whose the state that follows them is.
    owners: Vec<usize>,
    strays: u32,
}

impl Log {
    /// `unlogged` are the hits that were still in the record when the process ended.
    pub fn parse(mut words: &[u32], unlogged: &[Hit], steps: u64, truncated: bool) -> Self {
        let mut parser = Parser { log: Self { steps, truncated, ..Self::default() }, ..Parser::default() };
        // A mutant with unsafe code can scribble on the record, so nothing here may assume sense.
        while let [kind, length, rest @ ..] = words
            && let Some((body, after)) = rest.split_at_checked(*length as usize)
        {
            match *kind {
                BEGIN if body.len() >= 6 => parser.begin(body),
                END if body.len() == 6 => parser.end(body),
                HITS => parser.hits(body.iter().map(|&word| Hit(word)).collect()),
                STATE if body.len() >= 2 => parser.state(body),
                SKIP if !body.is_empty() => parser.log.skipped_subtests.push(text(body)),
                _ => break,
            }
            words = after;
        }
        let Parser { mut log, open, .. } = parser;
        if open.is_empty() {
            log.ambient.extend(unlogged);
        }
        for (position, ..) in open {
            log.tests[position].hits.extend(unlogged);
            log.tests[position].unmeasured = true;
        }
        log.share_among_parallel_tests();
        for hits in log.tests.iter_mut().map(|test| &mut test.hits).chain([&mut log.ambient]) {
            hits.sort_unstable();
            hits.dedup();
        }
        log
    }

    /// State is measured only once all parallel tests have ended, so any of them may have changed it.
    fn share_among_parallel_tests(&mut self) {
        let (mut changed, mut unmeasured, mut left) = (BTreeMap::new(), false, 0);
        for test in self.tests.iter().filter(|test| test.parallel) {
            changed.extend(test.changed.keys().map(|&variable| (variable, UNKNOWN)));
            unmeasured |= test.unmeasured;
            left = left.max(test.left_goroutines);
        }
        for test in self.tests.iter_mut().filter(|test| test.parallel) {
            (test.changed, test.unmeasured, test.left_goroutines) = (changed.clone(), unmeasured, left);
        }
    }

    pub fn all_hits(&self) -> impl Iterator<Item = Hit> {
        self.tests.iter().flat_map(|test| &test.hits).chain(&self.ambient).copied()
    }

    pub fn is_infected(&self, slot: u32) -> bool {
        self.all_hits().any(|hit| hit == Hit::new(slot, true))
    }
}

impl Parser {
    fn stamp(&self, body: &[u32]) -> (u64, u64) {
        (wide(&body[1..]).saturating_sub(self.serial.0), wide(&body[3..]).saturating_sub(self.serial.1))
    }

    fn begin(&mut self, body: &[u32]) {
        let (name, (clock, steps)) = (text(&body[5..]), self.stamp(body));
        // A test lets the next one begin only by calling t.Parallel.
        if let Some(&(paused, ..)) = self.open.last() {
            self.log.tests[paused].parallel = true;
        }
        self.just_ended = None;
        self.open.push((self.log.tests.len(), clock, steps));
        self.log.tests.push(LoggedTest {
            index: body[0],
            name,
            unmeasured: self.strays > 0,
            ..LoggedTest::default()
        });
    }

    fn end(&mut self, body: &[u32]) {
        let Some(at) = self.open.iter().rposition(|open| self.log.tests[open.0].index == body[0]) else {
            return;
        };
        let (position, began, steps_before) = self.open.remove(at);
        let ((clock, steps), status) = (self.stamp(body), body[5]);
        let (time, steps) = (clock.saturating_sub(began), steps.saturating_sub(steps_before));
        let test = &mut self.log.tests[position];
        (test.duration, test.steps) = (Duration::from_nanos(time), steps);
        test.parallel |= status & PARALLEL != 0;
        if !test.parallel {
            self.serial = (self.serial.0 + time, self.serial.1 + steps);
        }
        test.status = match status & (FAILED | SKIPPED) {
            0 => Status::Passed,
            SKIPPED => Status::Skipped,
            _ => Status::Failed,
        };
        self.just_ended = Some(position);
    }

    fn hits(&mut self, hits: Vec<Hit>) {
        let open = self.open.iter().map(|open| open.0);
        self.owners = match self.just_ended.take() {
            Some(ended) if self.log.tests[ended].parallel => open.chain([ended]).collect(),
            Some(ended) => vec![ended],
            None => open.filter(|position| position + 1 == self.log.tests.len()).collect(),
        };
        if self.owners.is_empty() {
            self.log.ambient.extend(&hits);
        }
        for &owner in &self.owners {
            self.log.tests[owner].hits.extend(&hits);
        }
    }

    fn state(&mut self, body: &[u32]) {
        let before = std::mem::replace(&mut self.strays, body[0]);
        self.log.fingerprinting.push(Duration::from_micros(body[1].into()));
        let changed = || body[2..].chunks_exact(3).map(|words| (words[0], wide(&words[1..])));
        self.log
            .unknowable
            .extend(changed().filter(|(_, print)| *print == UNKNOWN).map(|(variable, _)| variable));
        for &owner in &self.owners {
            let test = &mut self.log.tests[owner];
            test.changed.extend(changed());
            test.unmeasured |= self.strays > 0;
            test.left_goroutines += self.strays.saturating_sub(before);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn begin(index: u32) -> Vec<u32> {
        vec![BEGIN, 7, index, 0, 0, 0, 0, 1, u32::from(b'A') + index]
    }

    fn end(index: u32, status: u32) -> Vec<u32> {
        vec![END, 6, index, 0, 0, 0, 0, status]
    }

    fn hit(slot: u32) -> Vec<u32> {
        vec![HITS, 1, slot]
    }

    fn slots(hits: &[Hit]) -> Vec<u32> {
        hits.iter().map(|hit| hit.slot()).collect()
    }

    #[test]
    fn a_paused_test_gets_its_own_hits_and_those_of_the_parallel_phase() {
        let entries = [hit(1), begin(0), hit(2), begin(1), end(1, 0), hit(3), hit(4), begin(2)];
        let parallel_phase = [end(2, PARALLEL), hit(5), end(0, PARALLEL), hit(6)];
        let log = Log::parse(&[entries.concat(), parallel_phase.concat()].concat(), &[Hit(7)], 0, false);
        let tests: Vec<_> =
            log.tests.iter().map(|test| (test.name.as_str(), test.parallel, slots(&test.hits))).collect();
        assert_eq!(tests, [("A", true, vec![2, 5, 6]), ("B", false, vec![3]), ("C", true, vec![5])]);
        assert_eq!(slots(&log.ambient), [1, 4, 7]);
    }

    #[test]
    fn a_paused_test_is_not_charged_for_the_serial_ones() {
        let at = |now: u32, mut entry: Vec<u32>| {
            (entry[3], entry[5]) = (now, 2 * now);
            entry
        };
        let serial = [at(2, begin(1)), at(52, end(1, 0)), at(52, begin(2)), at(92, end(2, 0))];
        let log =
            Log::parse(&[at(1, begin(0)), serial.concat(), at(95, end(0, PARALLEL))].concat(), &[], 0, false);
        let costs: Vec<_> = log.tests.iter().map(|test| (test.duration.as_nanos(), test.steps)).collect();
        assert_eq!(costs, [(4, 8), (50, 100), (40, 80)]);
    }

    #[test]
    fn a_crashed_test_gets_what_was_not_logged() {
        let log = Log::parse(&[begin(0), vec![END, 99]].concat(), &[Hit(7)], 0, false);
        assert_eq!((log.tests[0].status, slots(&log.tests[0].hits)), (Status::Unfinished, vec![7]));
    }
}
