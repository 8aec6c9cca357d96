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
    /// `mutant` is `None` for a probe or a control. Workers are numbered from 0.
    StartedTestProcess {
        worker: usize,
        suite: Arc<str>,
        mutant: Option<usize>,
    },
    EndedTestProcess {
        worker: usize,
    },
    /// The tests so far have missed it. Its judgement comes later, and others may still kill it.
    Withstood {
        mutant: usize,
        /// Why those tests missed it, if that is known.
        survival: Option<Survival>,
    },
    /// A later judgement of the same mutant replaces an earlier one.
    Judged {
        mutant: usize,
        judgement: Judgement,
        /// No process ran for it.
        cached: bool,
    },
    FoundFlaky {
        package: String,
        test: String,
    },
    Warned(Warning),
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
