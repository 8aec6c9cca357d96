//! One survivor, and what its pools have shown of it so far.

use fixedbitset::FixedBitSet;

use super::packing::Applicant;
use crate::baseline::{Baseline, TestSet};
use crate::judge::{Guard, PoolAnswer};
use crate::record::{Hit, Log};

#[derive(Clone, Debug, PartialEq)]
pub struct SurvivorClaim {
    pub guard: Guard,
    /// The tests that passed with it, and those of them in which it took effect.
    pub passed: TestSet,
    pub infected: TestSet,
}

impl SurvivorClaim {
    pub(super) fn took_effect_again(&self, log: &Log, baseline: &Baseline) -> bool {
        let outer =
            |tests: &TestSet| TestSet::from_iter(tests.iter().map(|&test| baseline.tests.outer(test)));
        outer(&self.infected).is_subset(&outer(&baseline.infected_in(log, self.guard.slot)))
            && (!baseline.infects_outside(self.guard.slot)
                || log.outside.contains(&Hit::new(self.guard.slot, true)))
    }

    /// The tests that may have run otherwise because of it.
    pub(super) fn affected_in(&self, log: &Log, baseline: &Baseline) -> FixedBitSet {
        let slot = self.guard.slot;
        let mut affected = baseline.tests.running_with(baseline.infected_in(log, slot));
        // An initialiser that it was seen to infect leaves the usual state, as its tests do.
        let unforeseen = if baseline.infects_outside(slot) { &log.after_first_test } else { &log.outside };
        if unforeseen.contains(&Hit::new(slot, true)) {
            affected.insert_range(..);
        }
        affected
    }
}

#[derive(Clone)]
pub struct Member {
    pub claim: SurvivorClaim,
    /// The tests in which it is expected to take effect, with their parents and subtests.
    pub affects: FixedBitSet,
    /// The tests that have yet to pass with no other mutant taking effect in them.
    pub unchecked: FixedBitSet,
    /// The members that it is like, itself among them.
    pub alike: FixedBitSet,
    /// Once it has passed a pool, the members that its second must be without.
    pub ruled_out: Option<FixedBitSet>,
    pub has_second_pass: bool,
    pub tries: u32,
    /// What the pools that it passed entered beyond the baseline.
    pub unusual: Vec<Hit>,
    pub answer: Option<PoolAnswer>,
}

impl Member {
    pub fn all(claims: Vec<SurvivorClaim>, baseline: &Baseline) -> Vec<Self> {
        let alike = find_alike(&claims, baseline);
        let member = |(claim, alike): (SurvivorClaim, FixedBitSet)| {
            let mut unchecked = baseline.tests.running_with(claim.passed.iter().copied());
            unchecked.toggle_range(..);
            let affects = baseline.tests.running_with(claim.infected.iter().copied());
            let (ruled_out, has_second_pass, tries, unusual, answer) = Default::default();
            Self { claim, affects, unchecked, alike, ruled_out, has_second_pass, tries, unusual, answer }
        };
        claims.into_iter().zip(alike).map(member).collect()
    }

    pub fn applicant(&self, member: usize) -> Applicant<'_> {
        let Self { affects, unchecked, alike, ruled_out, .. } = self;
        Applicant { member, affects, unchecked, alike, ruled_out: ruled_out.as_ref() }
    }

    pub fn needs_a_pool(&self) -> bool {
        self.answer.is_none() && !self.has_second_pass
    }

    pub fn confirm(&mut self) {
        self.answer = Some(Ok(std::mem::take(&mut self.unusual)));
    }
}

/// For each claim, the places of those that it is like.
fn find_alike(claims: &[SurvivorClaim], baseline: &Baseline) -> Vec<FixedBitSet> {
    let outer_tests = |claim: &SurvivorClaim| {
        let mut tests = FixedBitSet::with_capacity(baseline.tests.len());
        tests.extend(claim.infected.iter().map(|&test| baseline.tests.outer(test)));
        // It may then act in an initialiser or a flaky test, and so on any test.
        if tests.is_clear() || baseline.infects_outside(claim.guard.slot) {
            tests.insert_range(..);
        }
        tests
    };
    let tests = Vec::from_iter(claims.iter().map(outer_tests));
    let like = |one: usize| {
        let is_alike = |&other: &usize| {
            claims[one].guard.function == claims[other].guard.function
                && !tests[one].is_disjoint(&tests[other])
        };
        let mut alike = FixedBitSet::with_capacity(claims.len());
        alike.extend((0..claims.len()).filter(is_alike).chain([one]));
        alike
    };
    (0..claims.len()).map(like).collect()
}
