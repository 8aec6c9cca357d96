//! What a process with guards did, test by test.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A guard or function that ran, and whether its mutant would have behaved differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hit(pub(super) u32);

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

/// In the order of the hook's constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TestKind {
    #[default]
    Test,
    /// A method of a testify suite is one too.
    Subtest,
    /// One of Ginkgo's.
    Spec,
    Example,
    /// A fuzz target, or one of two tests with the same name.
    Unrepeatable,
}

#[derive(Clone, Debug, Default)]
pub struct LoggedTest {
    /// The full name, such as `TestParse/empty`, or a spec's text.
    pub name: String,
    /// A position in [`Log::tests`].
    pub parent: Option<usize>,
    pub kind: TestKind,
    /// The slot of its function.
    pub function: Option<u32>,
    /// For a spec, the `file:line` of its declaration and of its failure.
    pub location: Option<String>,
    pub failure_location: Option<String>,
    pub status: Status,
    pub is_parallel: bool,
    /// Stands for the new values of the shared state that it changed, and is 0 if there is none or no one looked.
    pub state_left: u64,
    /// A bit for each piece of that state, which means the same only within one process.
    pub state_changed: u64,
    /// These three leave out its subtests. Tests that run at the same time each get all that happened meanwhile.
    pub duration: Duration,
    pub steps: u64,
    /// Sorted.
    pub hits: Vec<Hit>,
}

#[derive(Clone, Debug, Default)]
pub struct LoggedRepeat {
    /// Its place among those that were ordered.
    pub number: usize,
    pub status: Status,
    pub hits: Vec<Hit>,
}

/// Some tests that ran with one mutant or none, in a process that others share.
#[derive(Debug, Default)]
pub struct LoggedTry {
    pub slot: Option<u32>,
    pub log: Log,
    /// `None` if the process ended in it.
    pub has_passed: Option<bool>,
}

/// Unless the process was watched, a test's hits are only infections, and the functions that ran are
/// known only for the process as a whole.
#[derive(Debug, Default)]
pub struct Log {
    /// In the order in which they began. `-count` and `-cpu` repeat them.
    pub tests: Vec<LoggedTest>,
    pub repeats: Vec<LoggedRepeat>,
    pub tries: Vec<LoggedTry>,
    /// Hits outside any test: in initialisers, `TestMain`, benchmarks or goroutines left running.
    pub outside: Vec<Hit>,
    /// Those of `outside` that came once a test had begun.
    pub after_first_test: Vec<Hit>,
    /// Those of `outside` that came from a `TestMain` whose binary has no test for it to run.
    pub in_lone_test_main: Vec<Hit>,
    /// The hook let no more tests begin, as it had been told to.
    pub stopped: bool,
    /// The time for which some test was running.
    pub in_tests: Duration,
    /// The time from the beginning of the first test to the end of the last.
    pub span: Duration,
    /// The time that went on fingerprints, if they were taken.
    pub on_fingerprints: Option<Duration>,
    /// Stands for the values of the package-level variables as the first test began, if fingerprints saw all of them.
    pub variables_at_start: Option<u64>,
    pub steps: u64,
    /// Those before the first test.
    pub steps_at_startup: u64,
    /// The log filled up.
    pub truncated: bool,
}

impl Log {
    pub fn all_hits(&self) -> impl Iterator<Item = Hit> {
        let in_repeats = self.repeats.iter().flat_map(|repeat| &repeat.hits);
        self.tests.iter().flat_map(|test| &test.hits).chain(in_repeats).chain(&self.outside).copied()
    }

    pub fn is_infected(&self, slot: u32) -> bool {
        self.all_hits().any(|hit| hit == Hit::new(slot, true))
    }

    /// The changes that its tests made to shared state, in order.
    pub fn states_left(&self) -> Vec<u64> {
        self.tests.iter().map(|test| test.state_left).filter(|&state| state != 0).collect()
    }

    /// The top-level test that holds the one at a position.
    pub fn top_level(&self, mut position: usize) -> &LoggedTest {
        while let Some(parent) = self.tests[position].parent {
            position = parent;
        }
        &self.tests[position]
    }
}
