//! Confirms many survivors with few runs of the whole suite.
//!
//! Each mutant has passed the tests that it infects. By hand the other tests run too, and one of them
//! may notice what the mutant left behind. So the whole suite runs with several survivors on at once,
//! and a pool that fails is halved.
//!
//! One mutant can hide another. If `n++` became `n--`, a second mutant may undo that, or make the function
//! that reports `n` return 0. So a survivor is confirmed only when all of this holds:
//!
//! - It has passed in two pools, and no other member of the one is in the other or is like a member of it. Two mutants
//!   are alike if they lie in one function and infect one test, since they may then have the same effect.
//! - It took effect there in every test in which it did by itself.
//! - Each other test has passed in one of its pools without any other member taking effect in that test. Or
//!   it has passed with this mutant alone, together with the mutant's own tests.
//!
//! Whatever cannot be confirmed so is left to a run of its own.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;

use super::packing::{self, Applicant};
use super::plan::is_far_less;
use super::{Guard, Mutants, PoolAnswer, QUICKER_ALONE, RunRequest};
use crate::baseline::{Baseline, TestSet};
use crate::record::{Hit, Log};
use crate::runner::RunResult;

const LARGEST_POOL: usize = 16;
/// A survivor that is still not confirmed after so many pools is cheaper by itself.
const MOST_TRIES: u32 = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct SurvivorClaim {
    pub guard: Guard,
    /// The tests that passed with it, and those of them in which it took effect.
    pub passed: TestSet,
    pub infected: TestSet,
}

impl SurvivorClaim {
    fn took_effect_again(&self, log: &Log, baseline: &Baseline) -> bool {
        let outer =
            |tests: &TestSet| TestSet::from_iter(tests.iter().map(|&test| baseline.tests.outer(test)));
        outer(&self.infected).is_subset(&outer(&baseline.infected_in(log, self.guard.slot)))
            && (!baseline.infects_outside(self.guard.slot)
                || log.outside.contains(&Hit::new(self.guard.slot, true)))
    }
}

struct Member {
    claim: SurvivorClaim,
    /// The tests in which it is expected to take effect, with their parents and subtests.
    affects: FixedBitSet,
    /// The tests that have yet to pass with no other mutant taking effect in them.
    unchecked: FixedBitSet,
    /// The members that it is like, itself among them.
    alike: FixedBitSet,
    /// Those that are like another member of the first pool that it passed.
    like_first_company: Option<FixedBitSet>,
    has_second_pass: bool,
    tries: u32,
    /// What the pools that it passed entered beyond the baseline.
    unusual: Vec<Hit>,
    answer: Option<PoolAnswer>,
}

impl Member {
    fn applicant(&self, member: usize) -> Applicant<'_> {
        let Self { affects, unchecked, alike, like_first_company, .. } = self;
        Applicant { member, affects, unchecked, alike, like_first_company: like_first_company.as_ref() }
    }

    /// The tests that it has to run by itself once its pools have passed.
    fn left_to_run(&self) -> TestSet {
        self.unchecked.ones().chain(self.claim.passed.iter().copied()).collect()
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

/// The members that are on together in one run.
pub struct Pool(Vec<usize>);

pub struct SurvivorPools {
    members: Vec<Member>,
    size: usize,
    /// The halves of pools that failed.
    halves: Vec<Pool>,
}

impl SurvivorPools {
    pub fn new(claims: Vec<SurvivorClaim>, baseline: &Baseline) -> Self {
        let alike = find_alike(&claims, baseline);
        let kinds: f32 = alike.iter().map(|alike| 1.0 / alike.count_ones(..) as f32).sum();
        let member = |(claim, alike): (SurvivorClaim, FixedBitSet)| {
            let mut unchecked = baseline.tests.running_with(claim.passed.iter().copied());
            unchecked.toggle_range(..);
            let affects = baseline.tests.running_with(claim.infected.iter().copied());
            let (like_first_company, unusual, answer) = Default::default();
            Member {
                claim,
                affects,
                unchecked,
                alike,
                like_first_company,
                has_second_pass: false,
                tries: 0,
                unusual,
                answer,
            }
        };
        // With larger pools, too few others would be left for each member's second one.
        let size = (kinds.sqrt() as usize + 1).min(LARGEST_POOL);
        Self { members: claims.into_iter().zip(alike).map(member).collect(), size, halves: Vec::new() }
    }

    /// The runs of the next round, which may be made in any order. There are none once every claim has its answer.
    pub fn next_round(&mut self, baseline: &Baseline) -> Vec<(Pool, RunRequest)> {
        let mut pools = std::mem::take(&mut self.halves);
        let taken: BTreeSet<usize> = pools.iter().flat_map(|pool| &pool.0).copied().collect();
        let mut open: Vec<usize> = (0..self.members.len())
            .filter(|member| self.members[*member].answer.is_none() && !taken.contains(member))
            .collect();
        let mut checks = Vec::new();
        for member in
            open.extract_if(.., |&mut member| self.members[member].has_second_pass).collect::<Vec<_>>()
        {
            let tests = self.members[member].left_to_run();
            match is_far_less(baseline.tests.duration_of(&tests), baseline.in_tests) {
                true => checks.push((member, tests)),
                false => {
                    self.members[member].answer =
                        Some(Err("other survivors took effect in most of its pools' tests"))
                }
            }
        }
        let applicants = Vec::from_iter(open.iter().map(|&member| self.members[member].applicant(member)));
        pools.extend(packing::pack(applicants, self.size, baseline).into_iter().map(Pool));
        // Each member that has passed no pool needs another after this one.
        let saves_nothing = |pool: &mut Pool| {
            pool.0.len()
                <= 1 + usize::from(
                    pool.0.iter().all(|&member| self.members[member].like_first_company.is_none()),
                )
        };
        for lone in pools.extract_if(.., saves_nothing).flat_map(|pool| pool.0).collect::<Vec<_>>() {
            self.members[lone].answer = Some(Err("too few survivors could share a pool with it"));
        }
        let with_request = |pool: Pool| {
            let slots = pool.0.iter().map(|&member| self.members[member].claim.guard.slot).collect();
            (
                pool,
                RunRequest::tentative(
                    "to confirm survivors with the whole suite",
                    Mutants::Together(slots),
                    None,
                ),
            )
        };
        let check = |(member, tests): (usize, TestSet)| {
            let own = Mutants::Together(vec![self.members[member].claim.guard.slot]);
            let why = "to run the tests in which others may have hidden a survivor";
            (Pool(vec![member]), RunRequest::tentative(why, own, Some(tests)))
        };
        pools.into_iter().map(with_request).chain(checks.into_iter().map(check)).collect()
    }

    pub fn step(&mut self, Pool(mut pool): Pool, result: &RunResult, baseline: &Baseline) {
        if let [member] = pool[..] {
            return self.after_check(member, result, baseline);
        }
        if !result.passed_in_full() {
            let second_half = pool.split_off(pool.len() / 2);
            return self.halves.extend([Pool(pool), Pool(second_half)]);
        }
        let (tests, log) = (&baseline.tests, &result.log);
        let unusual: Vec<Hit> = baseline.unusual_hits(log).collect();
        let guards: Vec<Guard> = pool.iter().map(|&member| self.members[member].claim.guard).collect();
        let affected = |guard: &Guard| {
            let mut affected = tests.running_with(baseline.infected_in(log, guard.slot));
            // An initialiser that it was seen to infect leaves the usual state, as its tests do.
            let unforeseen =
                if baseline.infects_outside(guard.slot) { &log.after_first_test } else { &log.outside };
            if unforeseen.contains(&Hit::new(guard.slot, true)) {
                affected.insert_range(..);
            }
            affected
        };
        let seen: Vec<FixedBitSet> = guards.iter().map(affected).collect();
        for (place, &member) in pool.iter().enumerate() {
            let others = || (0..pool.len()).filter(|&other| other != place);
            let mut like_company = FixedBitSet::new();
            others().for_each(|other| like_company.union_with(&self.members[pool[other]].alike));
            let member = &mut self.members[member];
            member.tries += 1;
            if member.claim.took_effect_again(log, baseline) {
                let mut disturbed = FixedBitSet::with_capacity(tests.len());
                others().for_each(|other| disturbed.union_with(&seen[other]));
                member.unchecked.intersect_with(&disturbed);
                let is_other_company = |first: &FixedBitSet| others().all(|other| !first[pool[other]]);
                member.has_second_pass |= member.like_first_company.as_ref().is_some_and(is_other_company);
                member.like_first_company.get_or_insert(like_company);
                member.unusual.extend(&unusual);
            }
            member.affects.union_with(&seen[place]);
            if member.has_second_pass && member.unchecked.is_clear() {
                member.answer = Some(Ok(std::mem::take(&mut member.unusual)));
            } else if member.tries == MOST_TRIES && !member.has_second_pass {
                member.answer = Some(Err("other survivors may have hidden it in its pools"));
            }
        }
    }

    fn after_check(&mut self, member: usize, result: &RunResult, baseline: &Baseline) {
        let member = &mut self.members[member];
        let has_passed = result.passed_in_full() && !baseline.skips_more_in(&result.log);
        member.answer = Some(match has_passed && member.claim.took_effect_again(&result.log, baseline) {
            true => Ok(member.unusual.drain(..).chain(baseline.unusual_hits(&result.log)).collect()),
            false => Err("its last tests did not pass as usual with it alone"),
        });
    }

    pub fn open_claims(&self) -> usize {
        self.members.iter().filter(|member| member.answer.is_none() && !member.has_second_pass).count()
    }

    /// Leaves to runs of their own the claims that would need another pool.
    pub fn give_up(&mut self) {
        self.halves.clear();
        for member in self.members.iter_mut().filter(|member| !member.has_second_pass) {
            member.answer.get_or_insert(QUICKER_ALONE);
        }
    }

    /// Call once there is no next round.
    pub fn into_answers(self) -> Vec<PoolAnswer> {
        self.members.into_iter().map(|member| member.answer.expect("no round is left")).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::baseline::sample::{baseline, run};
    use crate::runner::Ending;

    const TESTS: [&str; 5] = ["A", "B", "C", "D", "Checks"];
    const CHECKS: usize = 4;

    /// Mutant `n` has slot `n`, lies in function `n / 2`, and infects the test that `infects` gives. Gives
    /// the mutants that were not confirmed, and the number of runs.
    fn confirm(
        infects: &[usize],
        fails: impl Fn(&[u32]) -> bool,
        takes_effect: impl Fn(u32, &[u32]) -> bool,
    ) -> (Vec<u32>, usize) {
        confirm_beside(1, infects, fails, takes_effect)
    }

    /// The last test takes `slow_ms`. If that is long, the others are cheap enough to run for one survivor.
    fn confirm_beside(
        slow_ms: u64,
        infects: &[usize],
        fails: impl Fn(&[u32]) -> bool,
        takes_effect: impl Fn(u32, &[u32]) -> bool,
    ) -> (Vec<u32>, usize) {
        let baseline = baseline(&TESTS.map(|name| (name, if name == TESTS[4] { slow_ms } else { 1 })), &[]);
        let claim = |(slot, &test): (u32, &usize)| SurvivorClaim {
            guard: Guard { slot, function: Some(slot / 2) },
            passed: [test].into(),
            infected: [test].into(),
        };
        let (mut pools, mut runs) =
            (SurvivorPools::new((0..).zip(infects).map(claim).collect(), &baseline), 0);
        while let round = pools.next_round(&baseline)
            && !round.is_empty()
        {
            for (pool, request) in round {
                let Mutants::Together(slots) = request.mutants else { panic!("it is no pool") };
                let mut result =
                    run(if fails(&slots) { Ending::Failed } else { Ending::Passed }, &TESTS, &[]);
                for &slot in slots.iter().filter(|&&slot| takes_effect(slot, &slots)) {
                    result.log.tests[infects[slot as usize]].hits.push(Hit::new(slot, true));
                }
                result.log.tests.iter_mut().for_each(|test| test.hits.sort());
                pools.step(pool, &result, &baseline);
                runs += 1;
            }
        }
        (
            (0..)
                .zip(pools.into_answers())
                .filter_map(|(slot, answer)| answer.is_err().then_some(slot))
                .collect(),
            runs,
        )
    }

    #[test]
    fn harmless_survivors_take_far_fewer_runs_than_one_each() {
        let infects = Vec::from_iter((0..400).map(|mutant| mutant % 4));
        let (alone, runs) = confirm(&infects, |_| false, |_, _| true);
        assert!(alone.len() + runs < 120, "{alone:?} and {runs} runs");
    }

    #[test]
    fn a_mutant_that_another_always_keeps_from_taking_effect_is_not_confirmed() {
        assert!(confirm(&[0; 40], |_| false, |slot, _| slot != 7).0.contains(&7));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_a_later_test_notices_is_never_confirmed_however_many_mutants_blind_that_test(
            infects in prop::collection::vec(0..TESTS.len(), 4..80),
            guilty in any::<prop::sample::Index>(),
        ) {
            let guilty = guilty.index(infects.len()) as u32;
            prop_assume!(infects[guilty as usize] != CHECKS);
            let is_noticed = |slots: &[u32]| slots.contains(&guilty) && slots.iter().all(|&slot| infects[slot as usize] != CHECKS);
            prop_assert!(confirm(&infects, is_noticed, |_, _| true).0.contains(&guilty));
        }

        #[test]
        fn nor_is_what_a_cheap_test_notices(
            infects in prop::collection::vec(0..TESTS.len(), 4..80),
            guilty in any::<prop::sample::Index>(),
        ) {
            const CHEAP: usize = 3;
            let guilty = guilty.index(infects.len()) as u32;
            prop_assume!(infects[guilty as usize] != CHEAP);
            let is_noticed = |slots: &[u32]| slots.contains(&guilty) && slots.iter().all(|&slot| infects[slot as usize] != CHEAP);
            prop_assert!(confirm_beside(1000, &infects, is_noticed, |_, _| true).0.contains(&guilty));
        }

        #[test]
        fn the_mutants_of_one_function_cannot_cancel_another_in_both_its_pools(count in 6u32..80, guilty in 2u32..6) {
            let is_noticed = |slots: &[u32]| slots.contains(&guilty) && slots.iter().all(|&slot| slot / 2 != 0);
            prop_assert!(confirm(&vec![0; count as usize], is_noticed, |_, _| true).0.contains(&guilty));
        }
    }
}
