use proptest::prelude::*;

use super::*;
use crate::baseline::sample::{baseline, run};
use crate::judge::Guard;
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
    let (mut pools, mut runs) = (SurvivorPools::new((0..).zip(infects).map(claim).collect(), &baseline), 0);
    while let round = pools.next_round(&baseline)
        && !round.is_empty()
    {
        for (pool, request) in round {
            let Mutants::Together(slots) = request.mutants else { panic!("it is no pool") };
            let mut result = run(if fails(&slots) { Ending::Failed } else { Ending::Passed }, &TESTS, &[]);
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
