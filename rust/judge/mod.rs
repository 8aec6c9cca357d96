//! Decides what to run for a mutant, and what the results show. Nothing here starts a process, reads
//! a file or looks at a clock: each part takes a [`RunResult`] and answers with the next [`RunRequest`]
//! or with a decision. `docs/verdicts.md` states the rules.

mod controls;
mod detection;
mod failure;
mod kill_pool;
mod mutant;
mod plan;
mod proof;
mod shared_tries;
mod survivor_pools;

use std::rc::Rc;

use crate::baseline::{Baseline, Health, TestId, TestSet};
use crate::record::{Hit, Repeat};
use crate::runner::RunResult;
pub use controls::{Controls, Steadiness};
pub use detection::{build_failed, excerpt, verdict};
pub use kill_pool::{KillClaim, KillPool};
pub use mutant::{Candidate, Guard, Judge};
pub use plan::{FEW_MUTANTS, are_quicker_alone, is_worth_pooling};
pub use proof::effects_in;
pub use shared_tries::{SharedTries, Tried, Try, group_tries};
pub use survivor_pools::{SurvivorClaim, SurvivorPools};

/// What is known of the tests of one binary.
pub struct Knowledge<'a> {
    pub baseline: &'a Baseline,
    pub health: &'a mut Health,
}

impl Knowledge<'_> {
    /// The spec or top-level test in which a run failed, by which flakiness goes.
    pub fn failing_test(&self, result: &RunResult) -> Option<String> {
        let tests = &self.baseline.tests;
        let known = self.baseline.failed_in(result).map(|test| tests[tests.outer(test)].name.as_str());
        known.or(result.failing_test()).map(str::to_owned)
    }

    fn name_of_failure(&self, result: &RunResult) -> String {
        self.failing_test(result).unwrap_or_else(|| "the test binary".to_owned())
    }

    /// Draws the conclusion from tests that failed with no mutant to blame. If another process can
    /// have disturbed them, they run one at a time from now on. If not, they are flaky.
    pub fn distrust(&mut self, failure: &RunResult, may_have_been_disturbed: bool) {
        let test = self.failing_test(failure);
        if may_have_been_disturbed {
            self.health.note_disturbed(test.as_deref());
        } else {
            self.health.note_flaky(test.as_deref(), self.baseline.failed_in(failure).is_some());
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Mutants {
    None,
    /// The one that is being judged.
    Own,
    /// The guards in these slots, all on together.
    Together(Vec<u32>),
    /// One at a time, each in a repeat of its test.
    InTurn(Vec<Repeat>),
    /// One at a time, each with tests of its own and without the rest of the suite.
    EachAlone(Vec<Try>),
}

/// Which run of the same tests with no mutant will do, though it was made for another mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sharing {
    None,
    /// One that has yet to end.
    UnderWay,
    Any,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunRequest {
    /// For the log.
    pub why: &'static str,
    pub because: Option<&'static str>,
    pub mutants: Mutants,
    /// `None` is the whole suite. Flaky tests are left out either way, apart from `with_flaky`.
    pub tests: Option<TestSet>,
    pub with_flaky: Option<TestId>,
    /// No other process that uses shared services may run meanwhile.
    pub is_exclusive: bool,
    /// If the last run had the services to itself, nothing may come between it and this one.
    pub follows_at_once: bool,
    pub sharing: Sharing,
    /// The hook notes what each test leaves in shared state.
    pub takes_fingerprints: bool,
    /// If it seems to run away, it is stopped long before its budget is spent. That shows nothing for sure.
    pub is_tentative: bool,
}

impl RunRequest {
    pub fn new(why: &'static str, mutants: Mutants, tests: Option<TestSet>) -> Self {
        Self {
            why,
            because: None,
            mutants,
            tests,
            with_flaky: None,
            is_exclusive: false,
            follows_at_once: false,
            sharing: Sharing::None,
            takes_fingerprints: false,
            is_tentative: false,
        }
    }

    pub fn tentative(why: &'static str, mutants: Mutants, tests: Option<TestSet>) -> Self {
        Self { is_tentative: true, ..Self::new(why, mutants, tests) }
    }

    fn at_once(self) -> Self {
        Self { follows_at_once: true, ..self }
    }
}

/// What some of the tests showed, which a pooled run of the suite can confirm.
#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Kill(KillClaim),
    Survival(SurvivorClaim),
}

/// For a claim that was confirmed, the hits that the pool had for it. Otherwise why it needs a run of its own.
pub type PoolAnswer = Result<Vec<Hit>, &'static str>;

const QUICKER_ALONE: PoolAnswer = Err("a run of its own ends sooner than pools would");

/// What the tests of one binary make of a mutant.
pub enum Finding {
    Detected(Rc<RunResult>),
    /// With the run that passed, if the mutant had one to itself.
    Missed(Option<Rc<RunResult>>),
    /// Why neither a pass nor this failure can be believed.
    Doubtful(String, Rc<RunResult>),
    /// Holds a run that failed with no mutant.
    NeverPasses(Rc<RunResult>),
}

pub enum Step {
    Run(RunRequest),
    /// Wait for a pool, and then call [`Judge::after_pool`].
    Confirm(Claim),
    Done(Finding),
}
