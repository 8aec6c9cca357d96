//! Reads the entries that `gohelper/runtime/hook/log.go` writes, and shares them out among the tests.

use std::time::Duration;

use super::layout::SLOTS;
use super::log::{Hit, Log, LoggedRepeat, LoggedTest, LoggedTry, Status, TestKind};

const BEGIN: u32 = 1;
const END: u32 = 2;
const PAUSE: u32 = 3;
const RESUME: u32 = 4;
const HITS: u32 = 5;
const PLACE: u32 = 6;
const LOCATION: u32 = 7;
const MAIN: u32 = 8;
const REPEAT: u32 = 9;
const REPEAT_END: u32 = 10;
const STOP: u32 = 11;
const FAILURE: u32 = 12;
const TRY: u32 = 13;
const TRY_END: u32 = 14;
const VARIABLES: u32 = 15;

const FAILED: u32 = 1;
const SKIPPED: u32 = 2;
const PARALLEL: u32 = 4;

const KINDS: [TestKind; 5] =
    [TestKind::Test, TestKind::Subtest, TestKind::Spec, TestKind::Example, TestKind::Unrepeatable];

#[derive(Default)]
struct Parser {
    log: Log,
    /// The tests that have begun, and have neither ended nor paused.
    running: Vec<usize>,
    /// For each test, how many of its subtests are running.
    running_subtests: Vec<u32>,
    /// The clock and the step count of the latest entry that had them.
    stamp: (u64, u64),
    is_repeating: bool,
    is_in_lone_test_main: bool,
    /// Takes all entries while a try is under way.
    of_try: Option<Box<Parser>>,
}

/// `unlogged` are the hits that were still in the record when the process ended.
pub fn parse(mut words: &[u32], unlogged: &[Hit]) -> Log {
    let mut parser = Parser::default();
    // A mutant with unsafe code can scribble on the record, so nothing here may assume sense.
    while let [kind, length, rest @ ..] = words
        && let Some((body, after)) = rest.split_at_checked(*length as usize)
        && parser.entry(*kind, body).is_some()
    {
        words = after;
    }
    parser.finish(unlogged)
}

/// A length, then that many bytes.
fn text(words: &[u32]) -> Option<String> {
    let (&length, words) = words.split_first()?;
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take(length as usize).collect();
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn status(bits: u32) -> Status {
    match bits & (FAILED | SKIPPED) {
        0 => Status::Passed,
        SKIPPED => Status::Skipped,
        _ => Status::Failed,
    }
}

impl Parser {
    fn finish(mut self, unlogged: &[Hit]) -> Log {
        match self.of_try.take().zip(self.log.tries.last_mut()) {
            Some((parser, unfinished)) => unfinished.log = parser.finish(unlogged),
            None => self.credit(unlogged.iter().copied()),
        }
        let mut log = self.log;
        let of_repeats = log.repeats.iter_mut().map(|repeat| &mut repeat.hits);
        for hits in
            log.tests.iter_mut().map(|test| &mut test.hits).chain(of_repeats).chain([&mut log.outside])
        {
            hits.sort_unstable();
            hits.dedup();
        }
        log
    }

    /// Gives `None` for an entry that makes no sense.
    fn entry(&mut self, kind: u32, body: &[u32]) -> Option<()> {
        if let Some(parser) = self.of_try.as_mut().filter(|_| ![TRY, TRY_END].contains(&kind)) {
            return parser.entry(kind, body);
        }
        let body = if (BEGIN..=RESUME).contains(&kind) { self.advance(body)? } else { body };
        match (kind, body) {
            (BEGIN, &[parent, kind, ref name @ ..]) => {
                let parent = if parent == 0 { None } else { Some(self.position(parent)?) };
                let (name, kind) = (text(name)?, *KINDS.get(kind as usize)?);
                if self.log.tests.is_empty() {
                    self.log.steps_at_startup = self.stamp.1;
                }
                self.log.tests.push(LoggedTest { name, parent, kind, ..LoggedTest::default() });
                self.running_subtests.push(0);
                self.start(self.log.tests.len() - 1);
            }
            (END, &[id, bits, low, high, low_pieces, high_pieces, ref failure @ ..]) => {
                let position = self.position(id)?;
                self.halt(position);
                let test = &mut self.log.tests[position];
                (test.status, test.is_parallel) = (status(bits), bits & PARALLEL != 0);
                test.state_left = u64::from(low) | u64::from(high) << 32;
                test.state_changed = u64::from(low_pieces) | u64::from(high_pieces) << 32;
                test.failure_location = text(failure).filter(|place| bits & FAILED != 0 && !place.is_empty());
            }
            (PAUSE, &[id]) => self.halt(self.position(id)?),
            (RESUME, &[id]) => self.start(self.position(id)?),
            (HITS, hits) => self.credit(hits.iter().map(|&word| Hit(word))),
            (PLACE, &[id, slot]) => self.test(id)?.function = Some(slot),
            (LOCATION, &[id, ref location @ ..]) => self.test(id)?.location = text(location),
            (MAIN, &[tests]) => self.is_in_lone_test_main = tests == 0,
            (REPEAT, &[number]) => {
                self.log.repeats.push(LoggedRepeat { number: number as usize, ..LoggedRepeat::default() });
                self.is_repeating = true;
            }
            (REPEAT_END, &[bits]) => {
                self.log.repeats.last_mut()?.status = status(bits);
                self.is_repeating = false;
            }
            (FAILURE, &[id]) => {
                let mut next = self.position(id);
                while let Some(test) = next.map(|position| &mut self.log.tests[position]) {
                    (test.status, next) = (Status::Failed, test.parent);
                }
            }
            (TRY, &[slot]) => {
                self.log
                    .tries
                    .push(LoggedTry { slot: (slot != SLOTS).then_some(slot), ..LoggedTry::default() });
                self.of_try = Some(Box::default());
            }
            (TRY_END, &[bits]) => {
                let ended = self.log.tries.last_mut()?;
                (ended.log, ended.has_passed) = (self.of_try.take()?.finish(&[]), Some(bits & FAILED == 0));
            }
            (VARIABLES, &[low, high]) => {
                self.log.variables_at_start = Some(u64::from(low) | u64::from(high) << 32)
            }
            (STOP, []) => self.log.stopped = true,
            _ => return None,
        }
        Some(())
    }

    fn position(&self, id: u32) -> Option<usize> {
        (id as usize).checked_sub(1).filter(|&position| position < self.log.tests.len())
    }

    fn test(&mut self, id: u32) -> Option<&mut LoggedTest> {
        self.position(id).map(|position| &mut self.log.tests[position])
    }

    fn start(&mut self, position: usize) {
        self.running.push(position);
        self.log.tests[position].parent.inspect(|&parent| self.running_subtests[parent] += 1);
    }

    fn halt(&mut self, position: usize) {
        if let Some(at) = self.running.iter().rposition(|&other| other == position) {
            self.running.remove(at);
            self.log.tests[position].parent.inspect(|&parent| self.running_subtests[parent] -= 1);
        }
    }

    /// Visits each running test that is not just waiting for a subtest.
    fn for_each_at_work(&mut self, mut visit: impl FnMut(&mut LoggedTest)) {
        for &position in self.running.iter().filter(|&&position| self.running_subtests[position] == 0) {
            visit(&mut self.log.tests[position]);
        }
    }

    /// Charges what has passed since the last stamp, and gives the rest of the entry.
    fn advance<'a>(&mut self, body: &'a [u32]) -> Option<&'a [u32]> {
        let (stamp, rest) = body.split_first_chunk::<4>()?;
        let wide = |at: usize| u64::from(stamp[at]) | u64::from(stamp[at + 1]) << 32;
        let (clock, steps) = std::mem::replace(&mut self.stamp, (wide(0), wide(2)));
        let time = Duration::from_nanos(wide(0).saturating_sub(clock));
        if !self.running.is_empty() {
            self.log.in_tests += time;
        }
        if !self.log.tests.is_empty() {
            self.log.span += time;
        }
        self.for_each_at_work(|test| {
            test.duration += time;
            test.steps = test.steps.saturating_add(wide(2).saturating_sub(steps));
        });
        Some(rest)
    }

    fn credit(&mut self, hits: impl Iterator<Item = Hit> + Clone) {
        if let Some(repeat) = self.log.repeats.last_mut().filter(|_| self.is_repeating) {
            return repeat.hits.extend(hits);
        }
        self.for_each_at_work(|test| test.hits.extend(hits.clone()));
        if self.running.is_empty() {
            self.log.in_lone_test_main.extend(hits.clone().filter(|_| self.is_in_lone_test_main));
            self.log.after_first_test.extend(hits.clone().filter(|_| !self.log.tests.is_empty()));
            self.log.outside.extend(hits);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NO_PARENT: u32 = 0;

    fn begin(clock: u32, parent: u32, letter: char) -> Vec<u32> {
        vec![BEGIN, 8, clock, 0, 2 * clock, 0, parent, 0, 1, letter.into()]
    }

    fn end(clock: u32, id: u32) -> Vec<u32> {
        vec![END, 11, clock, 0, 2 * clock, 0, id, 0, 0, 0, 0, 0, 0]
    }

    fn mark(kind: u32, clock: u32, id: u32) -> Vec<u32> {
        vec![kind, 5, clock, 0, 2 * clock, 0, id]
    }

    fn hit(slot: u32) -> Vec<u32> {
        vec![HITS, 1, slot]
    }

    fn slots(hits: &[Hit]) -> Vec<u32> {
        hits.iter().map(|hit| hit.slot()).collect()
    }

    fn summary(log: &Log) -> Vec<(&str, u128, u64, Vec<u32>)> {
        log.tests.iter().map(|t| (t.name.as_str(), t.duration.as_nanos(), t.steps, slots(&t.hits))).collect()
    }

    #[test]
    fn a_subtest_has_its_own_hits_and_cost() {
        let subtest = [begin(3, 1, 'b'), hit(3), end(13, 2)].concat();
        let entries = [hit(1), begin(1, NO_PARENT, 'A'), hit(2), subtest, hit(4), end(14, 1)];
        let log = parse(&entries.concat(), &[Hit(5)]);
        assert_eq!(summary(&log), [("A", 3, 6, vec![2, 4]), ("b", 10, 20, vec![3])]);
        assert_eq!(log.top_level(1).name, "A");
        assert_eq!(slots(&log.outside), [1, 5]);
    }

    #[test]
    fn a_paused_test_gets_nothing_and_tests_that_overlap_get_the_same() {
        let paused =
            [begin(0, NO_PARENT, 'A'), mark(PAUSE, 1, 1), begin(1, NO_PARENT, 'B'), mark(PAUSE, 1, 2)];
        let serial = [begin(1, NO_PARENT, 'C'), hit(1), end(51, 3)];
        let together = [mark(RESUME, 51, 1), hit(2), mark(RESUME, 52, 2), hit(3), end(55, 1), end(56, 2)];
        let log = parse(&[paused.concat(), serial.concat(), together.concat()].concat(), &[]);
        assert_eq!(summary(&log), [("A", 5, 10, vec![2, 3]), ("B", 4, 8, vec![3]), ("C", 50, 100, vec![1])]);
    }

    #[test]
    fn a_crashed_test_or_repeat_gets_what_was_not_logged() {
        let log = parse(&[begin(0, NO_PARENT, 'A'), vec![END, 99]].concat(), &[Hit(7)]);
        assert_eq!((log.tests[0].status, slots(&log.tests[0].hits)), (Status::Unfinished, vec![7]));
        let log = parse(
            &[vec![REPEAT, 1, 0], hit(1), vec![REPEAT_END, 1, FAILED, REPEAT, 1, 1]].concat(),
            &[Hit(7)],
        );
        let repeats: Vec<_> = log.repeats.iter().map(|repeat| (repeat.status, slots(&repeat.hits))).collect();
        assert_eq!(repeats, [(Status::Failed, vec![1]), (Status::Unfinished, vec![7])]);
    }

    #[test]
    fn each_try_is_a_log_of_its_own_and_the_last_gets_what_was_not_logged() {
        let first = [vec![TRY, 1, 4], begin(0, NO_PARENT, 'A'), hit(2), end(5, 1), vec![TRY_END, 1, FAILED]];
        let log = parse(
            &[hit(1), first.concat(), vec![TRY, 1, SLOTS], begin(6, NO_PARENT, 'B')].concat(),
            &[Hit(7)],
        );
        let tries = Vec::from_iter(log.tries.iter().map(|one| (one.slot, one.has_passed, summary(&one.log))));
        assert_eq!(
            tries,
            [(Some(4), Some(false), vec![("A", 5, 10, vec![2])]), (None, None, vec![("B", 0, 0, vec![7])])]
        );
        assert_eq!((log.tests.len(), slots(&log.outside)), (0, vec![1]));
    }

    #[test]
    fn a_test_that_is_being_ended_has_failed_with_its_parents_even_if_it_never_ends() {
        let log = parse(&[begin(0, NO_PARENT, 'A'), begin(1, 1, 'b'), vec![FAILURE, 1, 2]].concat(), &[]);
        assert_eq!(Vec::from_iter(log.tests.iter().map(|test| test.status)), [Status::Failed; 2]);
    }

    #[test]
    fn test_main_is_a_test_only_in_a_binary_that_has_no_other() {
        let with_tests = |count| parse(&[hit(1), vec![MAIN, 1, count]].concat(), &[Hit(2)]).in_lone_test_main;
        assert_eq!([0, 1].map(with_tests), [vec![Hit(2)], vec![]]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_scribbled_log_still_gives_a_tree(words in prop::collection::vec(0u32..16, 0..200)) {
            let log = parse(&words, &[]);
            prop_assert!(log.tests.iter().enumerate().all(|(position, test)| test.parent < Some(position)));
        }
    }
}
