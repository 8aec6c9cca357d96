//! What is learnt about a binary's tests while mutants are judged.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::TestSet;
use crate::process::Usage;
use crate::runner::Ending;

/// A discovery that the user is told of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Trouble {
    /// Each holds the test that failed with no mutant to blame, if one can be named.
    Flaky(Option<String>),
    DisturbedByOthers(Option<String>),
    NoLongerPasses,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Health {
    /// The top-level tests and specs that fail at times by themselves. They are left out, and kill nothing.
    pub flaky: BTreeSet<String>,
    /// The binary fails at times outside any test that can be left out.
    pub is_unreliable: bool,
    /// Its processes disturb each other through something outside themselves, so they run one at a time.
    pub runs_one_at_a_time: bool,
    /// Grows with each of those three discoveries, which put earlier verdicts in doubt.
    pub epoch: u32,
    pub troubles: Vec<Trouble>,

    /// `TestMain` fails after the last test if some were left out, as checks for unused snapshots do.
    pub fails_on_partial_run: bool,
    /// `TestMain` can succeed although a test failed, so a failure must not cut the run short.
    pub must_run_to_the_end: bool,
    /// The process was seen to fail because a test did.
    #[serde(skip)]
    pub fails_with_a_test: bool,
    /// The top-level tests that failed with no mutant in a process that several tries shared.
    #[serde(skip)]
    pub fail_in_shared_tries: TestSet,
    /// The tests that were seen to pass without the rest of the suite, and those that failed so with no mutant.
    #[serde(skip)]
    pub pass_apart: TestSet,
    #[serde(skip)]
    pub fail_apart: TestSet,

    /// Where there is no baseline: the tests that have passed a control, and what the latest one used.
    pub witnesses: BTreeSet<Option<String>>,
    pub usage: Usage,
}

impl Health {
    /// What is worth knowing in a later run.
    pub fn lasting(&self) -> Self {
        let mut lasting = self.clone();
        lasting.troubles.retain(|trouble| *trouble != Trouble::NoLongerPasses);
        lasting
    }

    /// `can_be_left_out` says that the test is one of the baseline's.
    pub fn note_flaky(&mut self, test: Option<&str>, can_be_left_out: bool) {
        let is_news = match test.filter(|_| can_be_left_out) {
            Some(test) => self.flaky.insert(test.to_owned()),
            None => !std::mem::replace(&mut self.is_unreliable, true),
        };
        if is_news {
            self.begin_epoch(Trouble::Flaky(test.map(str::to_owned)));
        }
    }

    pub fn note_disturbed(&mut self, test: Option<&str>) {
        if !std::mem::replace(&mut self.runs_one_at_a_time, true) {
            self.begin_epoch(Trouble::DisturbedByOthers(test.map(str::to_owned)));
        }
    }

    pub fn note_exit_after_a_failure(&mut self, ending: Ending) {
        self.must_run_to_the_end |= ending == Ending::Passed;
        self.fails_with_a_test |= ending == Ending::Failed;
    }

    pub fn note_no_longer_passes(&mut self) {
        if !self.troubles.contains(&Trouble::NoLongerPasses) {
            self.troubles.push(Trouble::NoLongerPasses);
        }
    }

    fn begin_epoch(&mut self, trouble: Trouble) {
        self.epoch += 1;
        self.troubles.push(trouble);
        // Those may have failed for the reason that has just been found.
        self.fail_apart.clear();
    }
}
