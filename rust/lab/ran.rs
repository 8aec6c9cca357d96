//! What one process of the tests did.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::budget::Overrun;
use crate::process::Usage;
use crate::record::{Log, Status};

/// What the Go runtime and the system say when the machine, not the program, is at fault.
const SHORTAGES: [&str; 5] = [
    "no space left on device",
    "too many open files",
    "cannot allocate memory",
    "failed to create new OS thread",
    "resource temporarily unavailable",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Passed,
    Failed,
    Stopped(Overrun),
}

pub struct Ran {
    pub ending: Ending,
    pub output: String,
    pub usage: Usage,
    /// Empty for a program without guards.
    pub log: Log,
    /// The guards found their record, and switched on the mutant if there was one.
    pub live: bool,
    /// The sources that were opened while it ran, if its trial tracked them.
    pub opened: BTreeSet<PathBuf>,
}

impl Ran {
    pub fn passed(&self) -> bool {
        self.ending == Ending::Passed
    }

    /// It failed only once so many tests had all ended well.
    pub fn failed_after(&self, tests: usize) -> bool {
        self.ending == Ending::Failed
            && tests > 0
            && self.log.tests.len() == tests
            && self.culprit().is_none()
    }

    /// It used too much of something, where other endings only took too long.
    pub fn ran_away(&self) -> bool {
        matches!(self.ending, Ending::Stopped(Overrun::Steps | Overrun::Cpu(_) | Overrun::Memory(_)))
    }

    /// A mutant that can act only through the guard in `slot`, and changed no value, caused no failure.
    pub fn is_blameless(&self, slot: Option<u32>) -> bool {
        slot.is_some_and(|slot| !self.log.is_infected(slot))
    }

    pub fn met_a_shortage(&self) -> bool {
        SHORTAGES.iter().any(|words| self.output.contains(words))
    }

    /// The top-level tests that said they failed. The log cannot know of an example's failure, a
    /// race or a panic, which package testing notes after the test's own code has ended.
    pub fn failed_tests(&self) -> Vec<&str> {
        let tests = &self.log.tests;
        let printed = self
            .output
            .lines()
            .filter_map(|line| line.trim_start_matches('\x16').strip_prefix("--- FAIL: ")?.split(' ').next());
        let printed = printed.filter(|name| tests.is_empty() || tests.iter().any(|test| test.name == *name));
        let logged = tests.iter().filter(|test| test.status == Status::Failed).map(|test| test.name.as_str());
        let mut names: Vec<&str> = logged.collect();
        for name in printed {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// The test in which the process failed, crashed or was stopped.
    pub fn culprit(&self) -> Option<&str> {
        let unfinished = || self.log.tests.iter().rfind(|test| test.status == Status::Unfinished);
        self.failed_tests().first().copied().or_else(|| unfinished().map(|test| test.name.as_str()))
    }
}

#[cfg(test)]
impl Ran {
    /// Each test is its name and how it ended.
    pub fn sample(ending: Ending, output: &str, tests: &[(&str, Status)]) -> Self {
        let logged = |&(name, status): &(&str, Status)| crate::record::LoggedTest {
            name: name.to_owned(),
            status,
            ..Default::default()
        };
        let log = Log { tests: tests.iter().map(logged).collect(), ..Log::default() };
        Self {
            ending,
            output: output.to_owned(),
            usage: Usage::default(),
            log,
            live: true,
            opened: BTreeSet::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Hit;

    #[test]
    fn the_culprit_is_the_first_to_fail_or_else_the_last_to_begin() {
        let tests = [
            ("A", Status::Unfinished),
            ("B", Status::Passed),
            ("C", Status::Unfinished),
            ("D", Status::Passed),
        ];
        let ran = |output, tests: &[_]| Ran::sample(Ending::Failed, output, tests);
        assert_eq!(ran("--- FAIL: Printed (0s)", &tests).culprit(), Some("C"));
        assert_eq!(ran("--- FAIL: Printed (0s)", &[]).culprit(), Some("Printed"));
        let twice = ran("--- FAIL: B (0s)\n--- FAIL: E (0s)", &[tests[1], ("E", Status::Failed)]);
        assert_eq!(twice.failed_tests(), ["E", "B"]);
    }

    #[test]
    fn a_teardown_fails_only_after_all_tests_have_ended_well() {
        let after = |ending, statuses: &[Status], planned| {
            Ran::sample(ending, "", &Vec::from_iter(statuses.iter().map(|&status| ("A", status))))
                .failed_after(planned)
        };
        assert!(after(Ending::Failed, &[Status::Passed], 1));
        assert!(!after(Ending::Passed, &[Status::Passed], 1) && !after(Ending::Failed, &[Status::Passed], 2));
        assert!(!after(Ending::Failed, &[Status::Failed], 1) && !after(Ending::Failed, &[], 0));
    }

    #[test]
    fn only_a_guard_that_changed_no_value_is_blameless() {
        let mut ran = Ran::sample(Ending::Failed, "", &[]);
        ran.log.ambient = vec![Hit::new(1, false), Hit::new(2, true)];
        assert!(ran.is_blameless(Some(1)) && !ran.is_blameless(Some(2)) && !ran.is_blameless(None));
        assert!(!ran.passed() && Ran::sample(Ending::Passed, "", &[]).passed());
    }
}
