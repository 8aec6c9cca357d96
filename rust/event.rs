//! What the engine tells its caller. It knows nothing of terminals or documents.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::error::Warning;
use crate::verdict::{Judgement, Survival};

/// Where the engine's events go, in order.
#[derive(Clone)]
pub struct Events(Rc<dyn Fn(Event)>);

impl Events {
    pub fn new(handle: impl Fn(Event) + 'static) -> Self {
        Self(Rc::new(handle))
    }

    pub fn emit(&self, event: Event) {
        (self.0)(event);
    }

    pub fn warn(&self, warning: Warning) {
        self.emit(Event::Warned(warning));
    }
}

/// Each phase is named when it starts. Building, probing and executing overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Another run has the snapshot.
    Wait,
    Snapshot,
    Discover,
    Build,
    Probe,
    Execute,
}

pub enum Event {
    Entered(Phase),
    Catalogued(Found),
    Probed(ProbedPackage),
    /// A suite's tests infect these mutants, so it must run for each that no other detects first.
    MustRun {
        suite: Arc<str>,
        mutants: Vec<usize>,
        /// The [cost](Spending::cost) of running all its tests once.
        whole_run: Duration,
        /// How long that takes on a machine with nothing else to do.
        duration: Duration,
    },
    /// The suites are probed, and these mutants need a build of their own unless their guard is detected.
    MustBuild {
        mutants: Vec<usize>,
    },
    /// Until they are asked of another, what is told of these mutants comes from this suite.
    Asked {
        suite: Arc<str>,
        mutants: Vec<usize>,
    },
    /// `mutant` is `None` for a probe or a control. Workers are numbered from 0.
    StartedTestProcess {
        worker: usize,
        suite: Arc<str>,
        mutant: Option<usize>,
    },
    EndedTestProcess {
        worker: usize,
    },
    Spent(Spending),
    /// A go command has ended.
    Compiled {
        cost: Duration,
    },
    /// A test has failed with it, and a pool has yet to confirm that.
    KillClaimed {
        mutant: usize,
    },
    /// The tests so far have missed it. Its judgement comes later, and others may still kill it.
    Withstood {
        mutant: usize,
        /// Why those tests missed it, if that is known.
        survival: Option<Survival>,
        /// Only some tests of its suite have run.
        awaits_pool: bool,
    },
    /// A later judgement of the same mutant replaces an earlier one.
    Judged {
        mutant: usize,
        judgement: Judgement,
        /// No process ran for it.
        cached: bool,
    },
    /// The budget has run out. The mutants in neither list needed no process.
    Sampled {
        drawn: Vec<usize>,
        /// Whatever has been told of these is void, since it would make the sample unfair.
        left_out: Vec<usize>,
    },
    FoundFlaky {
        package: String,
        test: String,
    },
    Warned(Warning),
}

/// What one test process cost.
#[derive(Default)]
pub struct Spending {
    pub suite: Arc<str>,
    /// `None` for a pool or a control.
    pub mutant: Option<usize>,
    /// What it confirms, if it is a pool.
    pub pool: Option<ClaimKind>,
    /// How much longer it makes the run, on a machine with nothing else to do.
    pub cost: Duration,
    pub tests: Vec<TestSpending>,
    /// The test because of which the mutant had a build of its own.
    pub built_for: Option<String>,
}

#[derive(Clone, Copy)]
pub enum ClaimKind {
    Kill,
    Survival,
}

/// A top-level test's part of a process.
pub struct TestSpending {
    /// `None` is what runs outside the tests: initialisers and `TestMain`.
    pub test: Option<String>,
    pub cause: Cause,
    pub cost: Duration,
    pub busy: Duration,
    pub asleep: Duration,
}

/// Why time went to a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// It was chosen for mutants that it infects.
    Tries,
    /// It ran as part of the whole suite.
    WholeSuite,
    /// Mutants ran in it until they were stopped.
    Runaways,
    /// Mutants needed a build of their own because of it.
    Builds,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Found {
    pub catalog: Arc<Catalog>,
    /// For each mutant, what held in every test if it is never infected.
    pub sameness: Vec<Option<String>>,
    pub modules: Vec<String>,
    pub go_version: String,
    pub platform: String,
    /// Of the sources.
    pub digest: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ProbedPackage {
    pub package: String,
    /// Subtests that skipped themselves come last.
    pub tests: Vec<ProbedTest>,
    /// For each mutant that was reached, the positions of the tests that did, with whether they infected it.
    pub reach: HashMap<usize, Vec<(usize, bool)>>,
    pub durations: Durations,
}

/// How long a suite's tests took with no mutant.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Durations {
    /// Of each test, subtest and spec, with all that is within it.
    pub by_name: HashMap<String, Duration>,
    /// For each mutant, of the tests, subtests and specs that infect it.
    pub infecting: HashMap<usize, Duration>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ProbedTest {
    pub name: String,
    pub skipped: bool,
    /// The `path:line` where it is declared.
    pub location: Option<String>,
}
