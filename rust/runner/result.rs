//! What one process of the tests did.

use std::collections::BTreeSet;
use std::path::PathBuf;

use camino::Utf8PathBuf;

use super::budget::Overrun;
use crate::process::Usage;
use crate::record::{Log, LoggedTest, Status};

/// What the Go runtime and the system say when the machine, not the program, is at fault.
const SHORTAGES: [&str; 5] = [
    "no space left on device",
    "too many open files",
    "cannot allocate memory",
    "failed to create new OS thread",
    "resource temporarily unavailable",
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Passed,
    Failed,
    Stopped(Overrun),
}

#[derive(Default)]
pub struct RunResult {
    pub ending: Ending,
    pub output: String,
    pub usage: Usage,
    /// Empty for a program without guards.
    pub log: Log,
    /// The guards found their record, and switched on the mutants that were asked for.
    pub guards_were_live: bool,
    /// No other process that may use shared services ran meanwhile.
    pub ran_alone: bool,
    /// A mutant was kept from changing this path, so the run does not show what happens by hand.
    pub refused: Option<Utf8PathBuf>,
    /// The sources that were opened while it result, if that was tracked.
    pub opened: BTreeSet<PathBuf>,
}

impl RunResult {
    pub fn passed(&self) -> bool {
        self.ending == Ending::Passed
    }

    /// It passed, with nothing that could have hidden a failure.
    pub fn passed_in_full(&self) -> bool {
        self.passed() && self.refused.is_none() && !self.log.stopped && !self.log.truncated
    }

    /// It failed only once its tests had all ended well.
    pub fn failed_after_its_tests(&self) -> bool {
        self.ending == Ending::Failed && !self.log.tests.is_empty() && self.failing_test().is_none()
    }

    /// It used too much of something, where other endings only took too long.
    pub fn ran_away(&self) -> bool {
        matches!(
            self.ending,
            Ending::Stopped(Overrun::Steps | Overrun::Cpu(_) | Overrun::Memory(_) | Overrun::Disk(_))
        )
    }

    /// A mutant that can act only through the guard in `slot`, and changed no value, caused no failure.
    pub fn is_blameless(&self, slot: Option<u32>) -> bool {
        slot.is_some_and(|slot| !self.log.truncated && !self.log.is_infected(slot))
    }

    pub fn met_a_shortage(&self) -> bool {
        SHORTAGES.iter().any(|words| self.output.contains(words))
    }

    /// The names after `--- FAIL: `, a test's before those of its subtests. Each has whether it is a top-level one.
    fn printed_failures(&self) -> impl Iterator<Item = (&str, bool)> {
        self.output.lines().filter_map(|line| {
            let line = line.trim_start_matches('\x16');
            let name = line.trim_start().strip_prefix("--- FAIL: ")?.split(' ').next()?;
            Some((name, !line.starts_with(' ') && !name.contains('/')))
        })
    }

    /// The top-level tests that said they failed. The log cannot know of an example's failure, a
    /// race or a panic, which package testing notes after the test's own code has ended.
    pub fn failed_tests(&self) -> Vec<&str> {
        let logged = || self.log.tests.iter().filter(|test| test.parent.is_none());
        let printed = self.printed_failures().filter_map(|(name, is_top_level)| is_top_level.then_some(name));
        let printed =
            printed.filter(|name| self.log.tests.is_empty() || logged().any(|test| test.name == *name));
        let mut names: Vec<&str> =
            logged().filter(|test| test.status == Status::Failed).map(|test| test.name.as_str()).collect();
        for name in printed {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// The top-level test in which the process failed, crashed or was stopped.
    pub fn failing_test(&self) -> Option<&str> {
        self.failed_tests().first().copied().or_else(|| {
            let unfinished = self.log.tests.iter().rposition(|test| test.status == Status::Unfinished)?;
            Some(&self.log.top_level(unfinished).name)
        })
    }

    /// The innermost subtest or spec of [`Self::failing_test`] that failed or did not end, or that test itself.
    pub fn innermost_failure(&self) -> Option<&str> {
        let mut name = self.failing_test()?;
        while let Some(inner) = self.failed_subtest_of(name) {
            name = inner;
        }
        Some(name)
    }

    fn failed_subtest_of(&self, parent: &str) -> Option<&str> {
        let tests = &self.log.tests;
        let subtests = || {
            tests
                .iter()
                .filter(|test| test.parent.is_some_and(|at| tests[at].name == parent && test.name != parent))
        };
        // Ginkgo can give a spec another attempt.
        let is_final = |test: &&LoggedTest| {
            !subtests().any(|other| other.name == test.name && other.status == Status::Passed)
        };
        let logged = subtests().filter(|test| test.status == Status::Failed).find(is_final);
        let is_below = |name: &&str| name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'));
        let printed = || self.printed_failures().map(|(name, _)| name).find(is_below);
        let unfinished =
            || subtests().rfind(|test| test.status == Status::Unfinished).map(|test| test.name.as_str());
        logged.map(|test| test.name.as_str()).or_else(printed).or_else(unfinished)
    }

    /// Whether a top-level test passed, whatever became of the others.
    pub fn shows_a_pass_of(&self, test: Option<&str>) -> bool {
        let has_passed = |name: &str| {
            let logged = self.log.tests.iter().rfind(|test| test.name == name);
            logged.is_some_and(|test| test.status == Status::Passed) && !self.failed_tests().contains(&name)
        };
        self.passed() || test.is_some_and(has_passed)
    }
}

#[cfg(test)]
impl RunResult {
    /// Each test is its name and how it ended. One with a slash in its name is a subtest.
    pub fn sample(ending: Ending, output: &str, tests: &[(&str, Status)]) -> Self {
        let logged = |&(name, status): &(&str, Status)| {
            let parent =
                name.rsplit_once('/').and_then(|(parent, _)| tests.iter().position(|test| test.0 == parent));
            LoggedTest { name: name.to_owned(), status, parent, ..Default::default() }
        };
        let log = Log { tests: tests.iter().map(logged).collect(), ..Log::default() };
        Self { ending, output: output.to_owned(), log, guards_were_live: true, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use Status::{Failed, Passed, Unfinished};

    use super::*;
    use crate::record::Hit;

    fn failure(output: &str, tests: &[(&str, Status)]) -> RunResult {
        RunResult::sample(Ending::Failed, output, tests)
    }

    #[test]
    fn the_failing_test_is_the_first_to_fail_or_else_the_last_to_begin() {
        let tests = [("A", Unfinished), ("B", Passed), ("C", Unfinished), ("D", Passed)];
        assert_eq!(failure("--- FAIL: Printed (0s)", &tests).failing_test(), Some("C"));
        assert_eq!(failure("--- FAIL: Printed (0s)", &[]).failing_test(), Some("Printed"));
        let twice = failure("--- FAIL: B (0s)\n--- FAIL: E (0s)", &[tests[1], ("E", Failed)]);
        assert_eq!(twice.failed_tests(), ["E", "B"]);
    }

    #[test]
    fn the_innermost_failure_comes_from_the_log_or_else_from_the_output() {
        let logged = [("A", Failed), ("A/a", Passed), ("A/b", Failed), ("A/b/c", Failed), ("A/d", Failed)];
        assert_eq!(failure("", &logged).innermost_failure(), Some("A/b/c"));
        let printed =
            "--- FAIL: A (0s)\n    --- FAIL: A/b (0s)\n        --- FAIL: A/b/c (0s)\n--- FAIL: AB (0s)";
        assert_eq!(failure(printed, &[]).innermost_failure(), Some("A/b/c"));
        assert_eq!(failure("", &[("A", Unfinished), ("A/a", Unfinished)]).innermost_failure(), Some("A/a"));
        let retried = [("A", Failed), ("A/a", Failed), ("A/a", Passed), ("A/b", Failed)];
        assert_eq!(failure("", &retried).innermost_failure(), Some("A/b"));
    }

    #[test]
    fn a_teardown_fails_only_after_all_tests_have_ended_well() {
        assert!(failure("", &[("A", Passed)]).failed_after_its_tests());
        assert!(!failure("", &[("A", Failed)]).failed_after_its_tests());
        assert!(!failure("", &[]).failed_after_its_tests());
    }

    #[test]
    fn only_a_guard_that_changed_no_value_is_blameless() {
        let mut result = failure("", &[]);
        result.log.outside = vec![Hit::new(1, false), Hit::new(2, true)];
        assert_eq!([Some(1), Some(2), None].map(|slot| result.is_blameless(slot)), [true, false, false]);
    }
}
