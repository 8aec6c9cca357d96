//! Chooses the tests to run for a mutant, and says when running only those proves as much as the
//! whole suite would. No process is involved.
//!
//! A test that does not infect the mutant can matter in two ways only: it sets up state that an
//! infecting test uses, or it uses state that an infecting test left differently.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use crate::instrument::FunctionFacts;
use crate::probe::{Baseline, Footprint, TestSet};
use crate::record::{Hit, Log, UNKNOWN};

/// Less than this is not worth another process or a closer look.
const NEGLIGIBLE: Duration = Duration::from_millis(1);

#[derive(Debug, PartialEq)]
pub enum Stage {
    /// Likely to kill, but proves nothing by passing.
    Guess(TestSet),
    /// Settles these tests if they pass and [`is_settled`] agrees.
    Proof(TestSet),
    /// Settles everything.
    Whole,
}

/// A parallel test starts in its place and ends after all others, so it is on both sides of each.
pub fn may_precede(baseline: &Baseline, first: usize, second: usize) -> bool {
    first < second || baseline.tests[first].parallel || baseline.tests[second].parallel
}

/// Adds each test that is linked to one in the set, directly or through others.
fn close(
    baseline: &Baseline,
    mut set: TestSet,
    candidate: impl Fn(usize) -> bool,
    linked: impl Fn(usize, usize) -> bool,
) -> TestSet {
    let mut outside: Vec<usize> =
        (0..baseline.tests.len()).filter(|&test| candidate(test) && !set.contains(&test)).collect();
    let mut pending: Vec<usize> = set.iter().copied().collect();
    while let Some(member) = pending.pop().filter(|_| !outside.is_empty()) {
        for test in outside.extract_if(.., |test| linked(member, *test)) {
            set.insert(test);
            pending.push(test);
        }
    }
    set
}

/// The tests, with all that may set up state for them.
pub fn with_setup(baseline: &Baseline, tests: TestSet) -> TestSet {
    with_forerunners(baseline, tests, Footprint::depends_on)
}

/// The tests, with all that were seen to change state which they use.
pub fn with_seen_setup(baseline: &Baseline, tests: TestSet) -> TestSet {
    with_forerunners(baseline, tests, Footprint::depends_on_seen_change)
}

fn with_forerunners(
    baseline: &Baseline,
    tests: TestSet,
    needs: fn(&Footprint, &Footprint) -> bool,
) -> TestSet {
    let footprint = |test: usize| &baseline.tests[test].footprint;
    let sets_up =
        |member, test| may_precede(baseline, test, member) && needs(footprint(member), footprint(test));
    close(baseline, tests, |test| !footprint(test).changes.is_empty(), sets_up)
}

/// The tests, with all that use state which they leave and which no fingerprint can vouch for.
fn with_followers(baseline: &Baseline, tests: TestSet) -> TestSet {
    let footprint = |test: usize| &baseline.tests[test].footprint;
    let follows = |member, test| {
        let mut unknown = footprint(member).changes.iter().filter(|change| *change.1 == UNKNOWN);
        may_precede(baseline, member, test)
            && unknown.any(|change| footprint(test).touches.contains(change.0))
    };
    close(baseline, tests, |test| !footprint(test).touches.is_empty(), follows)
}

/// `affected` is `None` when the mutant infects code outside the tests. `promise` ranks slow tests.
///
/// Quick tests always come first and in suite order. Whether a mutant that fails one test and
/// hangs another is killed or timed out then does not depend on timings.
pub fn stages(
    baseline: &Baseline,
    affected: Option<&TestSet>,
    trusted: &TestSet,
    promise: impl Fn(usize) -> u32,
) -> Vec<Stage> {
    let (quick, slow): (TestSet, TestSet) =
        affected.unwrap_or(trusted).iter().partition(|&&test| baseline.tests[test].is_quick());
    let closed = |tests| &with_setup(baseline, with_followers(baseline, tests)) & trusted;
    let mut proofs = vec![trusted.clone()];
    if baseline.ordered && affected.is_some() {
        let mut ranked: Vec<_> = slow.iter().map(|&test| (closed([test].into()), promise(test))).collect();
        ranked.sort_by_cached_key(|(tests, promise)| baseline.duration(tests) / (1 + promise));
        proofs.clear();
        for tests in [closed(quick.clone())].into_iter().chain(ranked.into_iter().map(|(tests, _)| tests)) {
            if !tests.is_empty() && !proofs.iter().any(|earlier| tests.is_subset(earlier)) {
                proofs.push(tests);
            }
        }
        let union: TestSet = proofs.iter().flatten().copied().collect();
        let apart: Duration = proofs.iter().map(|tests| baseline.duration(tests) + baseline.startup).sum();
        if apart > (baseline.duration(&union) + baseline.startup).mul_f32(1.5) + 8 * NEGLIGIBLE {
            proofs = vec![union];
        }
    }

    let mut stages = Vec::new();
    for tests in proofs {
        let observed = baseline.duration(&tests) + baseline.observing(tests.len());
        if observed + NEGLIGIBLE >= baseline.duration(trusted) {
            stages.push(Stage::Whole);
            break;
        }
        stages.push(Stage::Proof(tests));
    }
    if let (Some(stage), Some(&first), Some(&last)) = (stages.first(), quick.first(), quick.last()) {
        let (tests, observing) = match stage {
            Stage::Proof(tests) => (tests, baseline.observing(1)),
            _ => (trusted, Duration::ZERO),
        };
        let in_the_way =
            tests.range(..last).filter(|&&test| test < first || !baseline.tests[test].is_quick());
        if baseline.duration(&in_the_way.copied().collect()) + observing > NEGLIGIBLE {
            let mut guess = &with_seen_setup(baseline, quick) & trusted;
            guess.retain(|&test| baseline.tests[test].is_quick());
            stages.insert(0, Stage::Guess(guess));
        }
    }
    stages
}

pub fn lacks_setup(baseline: &Baseline, set: &TestSet, test: usize, footprint: &Footprint) -> bool {
    let mut left_out = (0..baseline.tests.len()).filter(|other| !set.contains(other));
    left_out.any(|other| {
        may_precede(baseline, other, test) && footprint.depends_on(&baseline.tests[other].footprint)
    })
}

/// Whether the tests left out of a passing, observed run could not have changed its result, nor
/// failed because of it.
pub fn is_settled(
    baseline: &Baseline,
    set: &TestSet,
    slot: u32,
    log: &Log,
    functions: &HashMap<u32, FunctionFacts>,
) -> bool {
    let infection = Hit::new(slot, true);
    if log.truncated || log.ambient.contains(&infection) || log.tests.len() != set.len() {
        return false;
    }
    let mut disturbed = BTreeSet::new();
    for logged in &log.tests {
        let Some(test) = baseline.position(logged.index) else { return false };
        let (now, before) = (baseline.footprint(logged, log, functions), &baseline.tests[test].footprint);
        let may_differ =
            logged.parallel || logged.hits.contains(&infection) || !now.touches.is_disjoint(&disturbed);
        if !may_differ {
            continue;
        }
        let differences = now.differences(before);
        let notices = |other: usize| {
            !set.contains(&other)
                && may_precede(baseline, test, other)
                && !baseline.tests[other].footprint.touches.is_disjoint(&differences)
        };
        // A goroutine that is left running can crash the process at any later time.
        if now.left_goroutines > before.left_goroutines
            || lacks_setup(baseline, set, test, &now)
            || (0..baseline.tests.len()).any(notices)
        {
            return false;
        }
        disturbed.extend(differences);
    }
    true
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::probe::Test;
    use crate::record::LoggedTest;

    pub const VARIABLE: u32 = 7;
    pub const SLOT: u32 = 9;
    pub const READER: u32 = 11;

    /// Each test is its milliseconds, and `r` if it reads the variable, `w` if it sets it, `?` if it may.
    pub fn suite(tests: &[(u64, char)]) -> Baseline {
        let mut baseline = Baseline::default();
        baseline.ordered = true;
        for (index, &(milliseconds, usage)) in tests.iter().enumerate() {
            let mut footprint = Footprint::default();
            footprint.touches.extend((usage != '-').then_some(VARIABLE));
            footprint.changes.extend("?w".find(usage).map(|print| (VARIABLE, print as u64)));
            baseline.add(Test {
                index: index as u32,
                duration: Duration::from_millis(milliseconds),
                footprint,
                ..Test::default()
            });
        }
        baseline
    }

    fn plan(tests: &[(u64, char)], affected: &[usize]) -> Vec<Stage> {
        let baseline = suite(tests);
        stages(&baseline, Some(&affected.iter().copied().collect()), &baseline.everything(), |_| 0)
    }

    pub fn log_of(index: u32, hits: &[Hit], changed: &[(u32, u64)]) -> Log {
        let test = LoggedTest {
            index,
            hits: hits.to_vec(),
            changed: changed.iter().copied().collect(),
            ..LoggedTest::default()
        };
        Log { tests: vec![test], ..Log::default() }
    }

    #[test]
    fn a_tiny_suite_runs_whole() {
        assert_eq!(plan(&[(0, '-'), (0, '-')], &[1]), [Stage::Whole]);
    }

    #[test]
    fn slow_tests_run_last_and_cheapest_first() {
        let proofs = [2, 1, 0].map(|test| Stage::Proof([test].into()));
        assert_eq!(plan(&[(900, '-'), (100, '-'), (1, '-'), (500, '-')], &[0, 1, 2]), proofs);
    }

    #[test]
    fn a_proof_brings_its_setup_and_its_followers_but_a_guess_does_not() {
        let tests = [(100, 'w'), (100, 'r'), (1, '?'), (100, '-'), (100, 'r')];
        assert_eq!(plan(&tests, &[2]), [Stage::Guess([2].into()), Stage::Proof([0, 2, 4].into())]);
    }

    #[test]
    fn a_parallel_test_is_on_both_sides_of_every_other() {
        let mut baseline = suite(&[(1, '-'); 3]);
        assert!(
            may_precede(&baseline, 0, 1) && !may_precede(&baseline, 1, 0) && !may_precede(&baseline, 1, 1)
        );
        baseline.tests[1].parallel = true;
        assert!(
            may_precede(&baseline, 1, 0) && may_precede(&baseline, 2, 1) && !may_precede(&baseline, 2, 0)
        );
    }

    #[test]
    fn a_shuffled_suite_or_an_infected_initialiser_needs_every_test() {
        let mut baseline = suite(&[(100, '-'), (100, '-')]);
        let all = baseline.everything();
        assert_eq!(stages(&baseline, None, &all, |_| 0), [Stage::Whole]);
        baseline.ordered = false;
        assert_eq!(stages(&baseline, Some(&[0].into()), &all, |_| 0), [Stage::Whole]);
    }

    #[test]
    fn a_slow_test_that_killed_the_neighbours_goes_first() {
        let baseline = suite(&[(100, '-'), (300, '-'), (900, '-')]);
        let planned = stages(&baseline, Some(&[0, 1].into()), &baseline.everything(), |test| 3 * test as u32);
        assert_eq!(planned, [1, 0].map(|test| Stage::Proof([test].into())));
    }

    #[test]
    fn proofs_are_joined_where_each_would_repeat_a_long_start() {
        let mut baseline = suite(&[(30, '-'), (30, '-'), (30, '-'), (900, '-')]);
        baseline.startup = Duration::from_millis(50);
        let planned = stages(&baseline, Some(&[0, 1, 2].into()), &baseline.everything(), |_| 0);
        assert_eq!(planned, [Stage::Proof([0, 1, 2].into())]);
    }

    #[test]
    fn a_guess_is_made_only_to_get_past_other_tests_and_holds_no_flaky_one() {
        assert_eq!(plan(&[(5, '-'), (5, '-'), (900, '-')], &[0, 1]), [Stage::Proof([0, 1].into())]);
        let guess = |tests: &[(u64, char)], affected: &[usize]| plan(tests, affected).swap_remove(0);
        assert_eq!(guess(&[(5, '?'), (5, 'r'), (900, '-')], &[1]), Stage::Guess([0, 1].into()));
        assert_eq!(guess(&[(5, '-'), (90, 'w'), (5, 'r'), (900, '-')], &[0, 2]), Stage::Guess([0, 2].into()));
        let baseline = suite(&[(5, 'w'), (5, 'w'), (5, 'r'), (5, '-'), (900, '-')]);
        let planned = stages(&baseline, Some(&[2].into()), &[1, 2, 3, 4].into(), |_| 0);
        assert_eq!(planned[0], Stage::Guess([1, 2].into()));
    }

    #[test]
    fn a_run_that_is_not_seen_in_full_settles_nothing() {
        let (baseline, infection) = (suite(&[(1, '-'), (1, '-')]), [Hit::new(SLOT, true)]);
        let settled = |set: &TestSet, log| is_settled(&baseline, set, SLOT, &log, &HashMap::new());
        let usual = || log_of(0, &infection, &[]);
        assert!(settled(&[0].into(), usual()));
        assert!(!settled(&[0].into(), Log { truncated: true, ..usual() }));
        assert!(!settled(&[0].into(), Log { ambient: infection.into(), ..usual() }));
        assert!(!settled(&[0, 1].into(), usual()));
        let mut leaking = usual();
        leaking.tests[0].left_goroutines = 1;
        assert!(!settled(&[0].into(), leaking));
    }

    #[test]
    fn a_difference_spreads_through_tests_that_are_not_infected() {
        const OTHER: u32 = 8;
        let settled = |first_print| {
            let mut baseline = suite(&[(1, 'w'), (1, 'r'), (1, '-')]);
            baseline.tests[2].footprint.touches.insert(OTHER);
            let mut log = log_of(0, &[Hit::new(SLOT, true)], &[(VARIABLE, first_print)]);
            log.tests.extend(log_of(1, &[Hit::new(READER, false)], &[(OTHER, 1)]).tests);
            let reader = FunctionFacts { reads: vec![VARIABLE], ..FunctionFacts::default() };
            is_settled(&baseline, &[0, 1].into(), SLOT, &log, &[(READER, reader)].into())
        };
        assert!(settled(1) && !settled(3));
    }

    #[test]
    fn state_left_differently_is_unsettled_only_if_a_later_test_uses_it() {
        let settled = |tests: &[(u64, char)], print| {
            is_settled(
                &suite(tests),
                &[0].into(),
                SLOT,
                &log_of(0, &[Hit::new(SLOT, true)], &[(VARIABLE, print)]),
                &HashMap::new(),
            )
        };
        assert!(settled(&[(1, 'w'), (1, 'r')], 1));
        assert!(!settled(&[(1, 'w'), (1, 'r')], 3));
        assert!(!settled(&[(1, '-'), (1, 'r')], 3));
        assert!(settled(&[(1, 'w'), (1, '-')], 3));
    }

    #[test]
    fn a_mutant_that_leads_a_test_to_state_from_an_omitted_one_proves_nothing() {
        let baseline = suite(&[(1, 'w'), (1, '-')]);
        let functions =
            HashMap::from([(READER, FunctionFacts { reads: vec![VARIABLE], ..FunctionFacts::default() })]);
        let usual = log_of(1, &[Hit::new(SLOT, true)], &[]);
        let astray = log_of(1, &[Hit::new(SLOT, true), Hit::new(READER, false)], &[]);
        assert!(is_settled(&baseline, &[1].into(), SLOT, &usual, &functions));
        assert!(!is_settled(&baseline, &[1].into(), SLOT, &astray, &functions));
    }
}
