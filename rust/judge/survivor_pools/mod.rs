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
//! Where a few slow tests are nearly all of the suite, each survivor runs all the others by itself. Pools then speak only
//! for the slow ones, and their members may be like those of the other pool, which takes far fewer.
//!
//! Whatever cannot be confirmed so is left to a run of its own.

mod member;
mod packing;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::time::Duration;

use fixedbitset::FixedBitSet;

use super::plan::is_far_less;
use super::{Mutants, PoolAnswer, QUICKER_ALONE, RunRequest};
use crate::baseline::{Baseline, TestSet};
use crate::record::Hit;
use crate::runner::RunResult;
use member::Member;
pub use member::SurvivorClaim;

const LARGEST_POOL: usize = 32;
/// A survivor that is still not confirmed after so many pools is cheaper by itself.
const MOST_TRIES: u32 = 4;
/// For more survivors than this, working out what each size of pool would cost takes too long.
const MOST_FOR_A_FORECAST: usize = 400;

/// The members that are on together in one run.
#[derive(Clone)]
pub struct Pool(Vec<usize>);

#[derive(Clone)]
pub struct SurvivorPools {
    members: Vec<Member>,
    size: usize,
    /// The tests that each member runs by itself, whatever its pools show.
    quick: TestSet,
    /// The halves of pools that failed.
    halves: Vec<Pool>,
}

impl SurvivorPools {
    /// Larger first pools leave fewer members that may meet in the second ones. The best size depends on which are alike.
    pub fn new(claims: Vec<SurvivorClaim>, baseline: &Baseline) -> Self {
        let (members, tests) = (Member::all(claims, baseline), &baseline.tests);
        let quick = tests.iter().filter(|&(id, test)| tests.outer(id) == id && test.is_quick());
        let quick: TestSet = quick.map(|(id, _)| id).collect();
        let choices = [TestSet::new()].into_iter().chain(baseline.is_small_part(&quick).then_some(quick));
        let tenths: &[usize] = if members.len() > MOST_FOR_A_FORECAST { &[7] } else { &[10, 8, 6, 4, 13] };
        let scheme = |quick: &TestSet, tenths: usize| {
            let (mut members, run_alone) = (members.clone(), tests.running_with(quick.iter().copied()));
            members.iter_mut().for_each(|member| member.unchecked.difference_with(&run_alone));
            let size = (members.len().isqrt() * tenths / 10 + 1).clamp(3, LARGEST_POOL);
            Self { members, size, quick: quick.clone(), halves: Vec::new() }
        };
        let schemes =
            choices.flat_map(|quick| Vec::from_iter(tenths.iter().map(|&tenths| scheme(&quick, tenths))));
        schemes.min_by_key(|pools| pools.clone().time_if_all_pass(baseline)).expect("there is one")
    }

    fn time_if_all_pass(mut self, baseline: &Baseline) -> Duration {
        let mut time = Duration::ZERO;
        while let round = self.next_round(baseline)
            && !round.is_empty()
        {
            for (Pool(pool), request) in round {
                time += baseline.startup
                    + request.tests.map_or(baseline.in_tests, |tests| baseline.tests.duration_of(&tests));
                if let [member] = pool[..] {
                    self.members[member].confirm();
                    continue;
                }
                let affected =
                    Vec::from_iter(pool.iter().map(|&member| self.members[member].affects.clone()));
                self.after_pass(&pool, &affected, &[], |_| true);
            }
        }
        time + baseline.whole_run()
            * self.into_answers().iter().filter(|answer| answer.is_err()).count() as u32
    }

    /// The runs of the next round, which may be made in any order. There are none once every claim has its answer.
    pub fn next_round(&mut self, baseline: &Baseline) -> Vec<(Pool, RunRequest)> {
        let checks =
            Vec::from_iter((0..self.members.len()).filter_map(|member| self.check(member, baseline)));
        let pools = self.next_pools(baseline);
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
        pools.into_iter().map(with_request).chain(checks).collect()
    }

    fn next_pools(&mut self, baseline: &Baseline) -> Vec<Pool> {
        let mut pools = std::mem::take(&mut self.halves);
        let taken: BTreeSet<usize> = pools.iter().flat_map(|pool| &pool.0).copied().collect();
        let open = self
            .members
            .iter()
            .enumerate()
            .filter(|(at, member)| member.needs_a_pool() && !taken.contains(at));
        let applicants = open.map(|(at, member)| member.applicant(at)).collect();
        pools.extend(packing::pack(applicants, self.size, baseline).into_iter().map(Pool));
        let saves_nothing = |Pool(pool): &mut Pool| {
            let runs_needed = |&member: &usize| if self.members[member].ruled_out.is_none() { 2 } else { 1 };
            pool.iter().all(|member| runs_needed(member) >= pool.len())
        };
        for lone in Vec::from_iter(pools.extract_if(.., saves_nothing).flat_map(|pool| pool.0)) {
            self.members[lone].answer = Some(Err("too few survivors could share a pool with it"));
        }
        pools
    }

    /// The run with which a member that has passed its pools makes up for what they could not show.
    fn check(&mut self, at: usize, baseline: &Baseline) -> Option<(Pool, RunRequest)> {
        let member =
            Some(&mut self.members[at]).filter(|member| member.answer.is_none() && member.has_second_pass)?;
        let tests = member.unchecked.ones().chain(member.claim.passed.union(&self.quick).copied()).collect();
        if !is_far_less(baseline.tests.duration_of(&tests), baseline.in_tests) {
            member.answer = Some(Err("other survivors took effect in most of its pools' tests"));
            return None;
        }
        let why = "to run the tests in which others may have hidden a survivor";
        Some((
            Pool(vec![at]),
            RunRequest::tentative(why, Mutants::Together(vec![member.claim.guard.slot]), Some(tests)),
        ))
    }

    pub fn step(&mut self, Pool(mut pool): Pool, result: &RunResult, baseline: &Baseline) {
        let log = &result.log;
        let unusual: Vec<Hit> = baseline.unusual_hits(log).collect();
        if let [member] = pool[..] {
            let member = &mut self.members[member];
            member.unusual.extend(unusual);
            match result.passed_in_full()
                && !baseline.skips_more_in(log)
                && member.claim.took_effect_again(log, baseline)
            {
                true => member.confirm(),
                false => member.answer = Some(Err("its last tests did not pass as usual with it alone")),
            }
        } else if result.passed_in_full() {
            let affected = Vec::from_iter(
                pool.iter().map(|&member| self.members[member].claim.affected_in(log, baseline)),
            );
            self.after_pass(&pool, &affected, &unusual, |claim| claim.took_effect_again(log, baseline));
        } else {
            let second_half = pool.split_off(pool.len() / 2);
            self.halves.extend([Pool(pool), Pool(second_half)]);
        }
    }

    /// `affected` holds the tests in which each member took effect.
    fn after_pass(
        &mut self,
        pool: &[usize],
        affected: &[FixedBitSet],
        unusual: &[Hit],
        took_effect_again: impl Fn(&SurvivorClaim) -> bool,
    ) {
        for (place, &member) in pool.iter().enumerate() {
            let others = || (0..pool.len()).filter(|&other| other != place);
            let (mut ruled_out, mut disturbed) =
                (FixedBitSet::with_capacity(self.members.len()), FixedBitSet::new());
            for other in others() {
                disturbed.union_with(&affected[other]);
                ruled_out.insert(pool[other]);
                if self.quick.is_empty() {
                    ruled_out.union_with(&self.members[pool[other]].alike);
                }
            }
            let member = &mut self.members[member];
            member.tries += 1;
            member.affects.union_with(&affected[place]);
            if took_effect_again(&member.claim) {
                member.unchecked.intersect_with(&disturbed);
                let is_other_company = |first: &FixedBitSet| others().all(|other| !first[pool[other]]);
                member.has_second_pass |= member.ruled_out.as_ref().is_some_and(is_other_company);
                member.ruled_out.get_or_insert(ruled_out);
                member.unusual.extend(unusual);
            }
            if member.has_second_pass
                && member.unchecked.is_clear()
                && self.quick.is_subset(&member.claim.passed)
            {
                member.confirm();
            } else if member.tries == MOST_TRIES && !member.has_second_pass {
                member.answer = Some(Err("other survivors may have hidden it in its pools"));
            }
        }
    }

    pub fn open_claims(&self) -> usize {
        self.members.iter().filter(|member| member.needs_a_pool()).count()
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
