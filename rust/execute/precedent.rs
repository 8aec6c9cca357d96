//! What a suite said of a mutant in an earlier run, and whether it would say the same now.
//!
//! The processes that ran with the mutant would do the same again if every function that they
//! entered has the same text, in a program with the same outline, reading the same things. Whether
//! they were the right ones to run is asked of the current probe: any other test that could have a
//! say must be as it was.

use serde::{Deserialize, Serialize};

use super::trace::{Spread, Trace};
use crate::cache::Shelf;
use crate::cache::digest::{self, Digest};
use crate::catalog::Mutant;
use crate::instrument::Effects;
use crate::lab::{Lab, Ran};
use crate::probe::{Reach, Suite, Test, TestSet};
use crate::record::{Hit, Log};
use crate::verdict::{Survival, Verdict};

#[derive(Clone, Serialize, Deserialize)]
pub enum Finding {
    Detected(Verdict),
    /// With how long its processes ran.
    Undetected(Survival, u64),
    Rejected(String),
    /// Never kept.
    Errored(Verdict),
}

#[derive(Serialize, Deserialize)]
struct Precedent {
    finding: Finding,
    began: Vec<u64>,
    spread: Spread,
    context: Digest,
}

/// A mutant before a suite whose findings may be reused.
pub struct Docket<'a> {
    lab: &'a Lab<'a>,
    shelf: &'a Shelf<'a>,
    key: u128,
}

impl<'a> Docket<'a> {
    /// The ledger's mutants are measured on every run. `way` tells apart the ways of hearing one.
    pub fn new(lab: &'a Lab<'a>, shelf: Option<&'a Shelf<'a>>, mutant: &Mutant, way: &str) -> Option<Self> {
        let fixups: Vec<_> = mutant.fixups.iter().map(|fixup| &fixup.replacement).collect();
        let key = digest::of(&(&mutant.id, &mutant.original, &mutant.replacement, fixups, way));
        let key = u128::from_le_bytes(*key.first_chunk().expect("it has 32 bytes"));
        shelf.filter(|_| !lab.workspace.settings.is_in_ledger(&mutant.id)).map(|shelf| Self {
            lab,
            shelf,
            key,
        })
    }

    /// For what was found with no record of the functions entered, and so depends on all of them.
    pub fn recall_whole(&self, suite: Option<&Suite>) -> Option<Finding> {
        let context = self.whole_context(suite);
        self.shelf
            .findings(self.key)
            .map(|(_, found)| found)
            .find(|found: &Precedent| found.context == context)
            .map(|found| found.finding)
    }

    pub fn keep_whole(&self, suite: Option<&Suite>, finding: Finding) {
        let precedent = Precedent {
            finding,
            began: Vec::new(),
            spread: Spread::Everywhere,
            context: self.whole_context(suite),
        };
        self.shelf.keep_finding(self.key, Vec::new(), &precedent);
    }

    fn whole_context(&self, suite: Option<&Suite>) -> Digest {
        let outside = suite
            .map(|suite| (self.shelf.keys.outside(suite.exposure(Effects::ALL)), doubts(self.lab, suite)));
        digest::of(&(self.shelf.program.sources, outside))
    }

    pub fn recall(&self, suite: &Suite, reach: &Reach) -> Option<(Finding, Trace)> {
        self.shelf.findings(self.key).find_map(|(functions, found): (_, Precedent)| {
            let trace = Trace {
                functions: functions
                    .iter()
                    .map(|&function| self.shelf.keys.slot(function))
                    .collect::<Option<_>>()?,
                began: found
                    .began
                    .iter()
                    .map(|&name| suite.baseline.with_name_digest(name))
                    .collect::<Option<_>>()?,
                spread: found.spread,
                is_incomplete: false,
            };
            (self.context(suite, reach, &trace, &found.finding)? == found.context)
                .then_some((found.finding, trace))
        })
    }

    /// The test that detected the mutant when it last was.
    pub fn last_witness(&self, suite: &Suite) -> Option<usize> {
        self.shelf.findings(self.key).find_map(|(_, found): (_, Precedent)| witness(suite, &found.finding)?)
    }

    pub fn keep(&self, suite: &Suite, reach: &Reach, trace: &Trace, finding: Finding) {
        if let Some(context) = self.context(suite, reach, trace, &finding).filter(|_| !trace.is_incomplete) {
            let began = trace.began.iter().map(|&test| suite.baseline.tests[test].name_digest()).collect();
            let functions =
                trace.functions.iter().filter_map(|&slot| self.shelf.keys.function(slot)).collect();
            self.shelf.keep_finding(
                self.key,
                functions,
                &Precedent { finding, began, spread: trace.spread, context },
            );
        }
    }

    /// Of all that a finding depends on besides the text of the functions in its trace.
    fn context(&self, suite: &Suite, reach: &Reach, trace: &Trace, finding: &Finding) -> Option<Digest> {
        let (baseline, functions) = (&suite.baseline, &self.lab.guards.functions);
        let hits = trace.functions.iter().map(|&slot| Hit::new(slot, false));
        let seen = baseline.footprint_beyond_ambient(hits, &Log::default(), functions);
        let witness = witness(suite, finding);
        let tests = match suite.is_entangled() {
            true => baseline.everything(),
            false => trace.tests_with_a_say(baseline, reach, &seen, witness),
        };
        // Where a test ran to a kill, the trace says all that matters about it.
        let print = |test: usize| {
            (witness.is_none() || !trace.began.contains(&test)).then(|| suite.print(self.shelf, Some(test)))
        };
        let prints: Vec<_> = tests.iter().map(|&test| (&baseline.tests[test].name, print(test))).collect();
        let exposure = suite.exposure(baseline.effects(&tests).and(seen.effects));
        let is_trusted = witness.flatten().is_none_or(|test| !suite.flaky().contains(&test));
        let (outline, ambient) = (self.shelf.program.outline, suite.print(self.shelf, None));
        is_trusted.then(|| {
            digest::of(&(
                outline,
                ambient,
                prints,
                self.shelf.keys.outside(exposure),
                doubts(self.lab, suite),
            ))
        })
    }
}

/// One slow proof of a survival. It outlives the whole finding when an edit touches only what the
/// mutant's other tests run.
pub struct SlowProof<'a> {
    docket: Docket<'a>,
    suite: &'a Suite<'a>,
    reach: Reach,
}

impl<'a> SlowProof<'a> {
    pub fn new(lab: &'a Lab<'a>, suite: &'a Suite<'a>, mutant: usize, tests: &TestSet) -> Option<Self> {
        let all = || tests.iter().map(|&test| &suite.baseline.tests[test]);
        let shelf = suite.shelf.as_ref().filter(|_| !all().all(Test::is_quick))?;
        let way: String = all().map(|test| format!("proof {} ", test.name)).collect();
        let docket = Docket::new(lab, Some(shelf), &lab.catalog.mutants[mutant], &way)?;
        let reach = Reach { tests: tests.iter().map(|&test| (test, true)).collect(), ambient: None };
        Some(Self { docket, suite, reach })
    }

    pub fn recall(&self) -> Option<Trace> {
        Some(self.docket.recall(self.suite, &self.reach)?.1)
    }

    /// For an observed run that passed and settled its tests.
    pub fn keep(&self, slot: u32, ran: &Ran) {
        let mut trace = Trace::default();
        trace.add(&self.suite.baseline, &self.docket.lab.guards.functions, slot, ran, true);
        self.docket.keep(self.suite, &self.reach, &trace, Finding::Undetected(Survival::Unasserted, 0));
    }
}

/// `None` unless it was detected, and `Some(None)` if that was outside any test.
fn witness(suite: &Suite, finding: &Finding) -> Option<Option<usize>> {
    let Finding::Detected(verdict) = finding else { return None };
    Some(verdict.killed_by.as_ref().and_then(|by| suite.baseline.named(by.test.as_ref()?)))
}

fn doubts(lab: &Lab, suite: &Suite) -> Digest {
    let flaky: Vec<_> = suite.flaky().into_iter().map(|test| &suite.baseline.tests[test].name).collect();
    digest::of(&(flaky, suite.is_unreliable(), suite.has_lost_a_process(lab)))
}
