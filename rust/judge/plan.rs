//! Chooses which tests to try first. Nothing here decides a verdict: whatever these tests show, a run
//! of the suite in its own order must confirm it.

use std::time::Duration;

use super::Knowledge;
use super::shared_tries::LONGEST_TRY;
use crate::baseline::{Baseline, Reach, TestId, TestSet};
use crate::record::TestKind;

/// A test that takes less runs with all its subtests.
const WORTH_DIVIDING: Duration = Duration::from_millis(2);
/// Up to this many mutants each get the suite to themselves, if their CPU time stays below the next.
pub const FEW_MUTANTS: usize = 32;
const LITTLE_CPU: Duration = Duration::from_secs(1);
/// Two pools for each of fewer mutants would save nothing.
const SMALLEST_POOL: usize = 4;

/// The tests that a mutant infects, in groups that each get a process.
#[derive(Debug, Default, PartialEq)]
pub struct Plan {
    pub groups: Vec<TestSet>,
    /// If all groups pass, a pool may confirm that. Otherwise the mutant needs the whole suite to itself.
    pub is_complete: bool,
}

/// Whether to confirm what is found about so many mutants in pools, or each by itself.
pub fn is_worth_pooling(baseline: &Baseline, mutants: usize) -> bool {
    mutants > FEW_MUTANTS || mutants >= SMALLEST_POOL && baseline.usage.cpu * mutants as u32 > LITTLE_CPU
}

/// Whether whole runs for so many mutants, side by side, end sooner than some rounds of pools, one after another.
/// That is so of a few mutants, and of many where the suite mostly waits.
pub fn are_quicker_alone(
    baseline: &Baseline,
    mutants: usize,
    rounds: u32,
    jobs: usize,
    processes: usize,
) -> bool {
    let (cpu, wall) = (baseline.usage.cpu, baseline.whole_run());
    let alone = (cpu * mutants as u32 / jobs as u32).max(wall * mutants.div_ceil(processes) as u32);
    alone <= wall * rounds
}

/// Choosing among the tests of such a suite would save less than another process costs.
pub fn is_quick_suite(baseline: &Baseline) -> bool {
    baseline.in_tests < 2 * baseline.startup + WORTH_DIVIDING
}

/// Whether a part of the tests is worth a run, which a run of the whole may then have to follow.
pub fn is_far_less(part: Duration, whole: Duration) -> bool {
    part <= whole.mul_f32(0.7)
}

/// The tests run in the suite's order. A quicker killer further on would save nothing, since a kill needs the
/// earlier tests that the mutant infects to have run with it. Only slow parallel tests can wait for the rest.
pub fn plan(known: &Knowledge, reach: &Reach) -> Option<Plan> {
    let (baseline, tests) = (known.baseline, &known.baseline.tests);
    if baseline.in_tests < WORTH_DIVIDING {
        return None;
    }
    if reach.outside == Some(true) {
        return plan_for_an_initialiser(known, reach);
    }
    let (chosen, is_complete) = choose(known, reach);
    let can_wait = |&test: &TestId| !tests[test].is_quick() && tests[tests.top_of(test)].is_parallel;
    let (last, first): (TestSet, TestSet) =
        with_those_that_change_the_same(chosen, known).into_iter().partition(can_wait);
    let all: Duration = tests.top_level().map(|(_, test)| test.duration).sum();
    // A survivor's share of the pools costs nearly half of a whole run.
    let saves_time = |group: &TestSet| tests.duration_of(group) <= all / 2;
    let is_complete = is_complete && saves_time(&(&first | &last)) && !is_quick_suite(baseline);
    let groups = [first, last].into_iter().take_while(saves_time).filter(|group| !group.is_empty());
    Some(Plan { groups: groups.collect(), is_complete })
}

/// The quick tests that a mutant infects after one in which it was stopped.
pub fn quick_tests_after(stopped: TestId, known: &Knowledge, reach: &Reach) -> TestSet {
    let tests = &known.baseline.tests;
    choose(known, reach).0.into_iter().filter(|&test| test > stopped && tests[test].is_quick()).collect()
}

/// Any test may use what an initialiser made, so all run but the slow ones that the mutant does not infect.
fn plan_for_an_initialiser(known: &Knowledge, reach: &Reach) -> Option<Plan> {
    let (baseline, tests) = (known.baseline, &known.baseline.tests);
    let infecting: TestSet = reach.infecting().map(|test| tests.top_of(test)).collect();
    let chosen = tests.top_level().filter(|(id, test)| test.is_quick() || infecting.contains(id));
    let chosen: TestSet = chosen.map(|(id, _)| id).collect();
    let can_run_apart = !chosen.is_empty() && chosen.is_disjoint(&known.health.fail_apart);
    (baseline.has_a_visible_start() && baseline.is_small_part(&chosen) && can_run_apart)
        .then(|| Plan { groups: vec![chosen], is_complete: true })
}

/// The first tests that a mutant infects, as far as they take less time than a process does to start.
pub fn first_tests(known: &Knowledge, reach: &Reach) -> TestSet {
    let (baseline, tests, health) = (known.baseline, &known.baseline.tests, &*known.health);
    if reach.outside == Some(true) || health.must_run_to_the_end || health.runs_one_at_a_time {
        return TestSet::new();
    }
    let chosen = with_those_that_change_the_same(choose(known, reach).0, known);
    let mut in_order = Vec::from_iter(chosen);
    in_order.sort_by_key(|&test| tests[tests.top_of(test)].is_parallel);
    let (mut spent, mut tops) = (Duration::ZERO, TestSet::new());
    let fits = |&test: &TestId| {
        let top = tests.top_of(test);
        spent += tests[test].duration;
        if tops.insert(top) && top != test {
            spent += tests[top].own_duration;
        }
        let can_share = tests[top].kind == TestKind::Test
            && !tests.runs_specs(top)
            && !tests[top].may_change_anything()
            && !health.fail_in_shared_tries.contains(&top);
        can_share && spent <= baseline.launch && tops.len() <= LONGEST_TRY
    };
    in_order.into_iter().take_while(fits).collect()
}

/// A killer that changes state must fail after the earlier tests that change the same, so they may as well run at once.
fn with_those_that_change_the_same(chosen: TestSet, known: &Knowledge) -> TestSet {
    let (tests, health) = (&known.baseline.tests, &*known.health);
    let earlier = |&test: &TestId| {
        tests.changing_the_same_as(tests.outer(test)).take_while(move |&other| other < tests.outer(test))
    };
    let is_cheap =
        |&test: &TestId| tests[test].duration < WORTH_DIVIDING && !health.fail_apart.contains(&test);
    let added: TestSet = chosen.iter().flat_map(earlier).filter(is_cheap).collect();
    chosen
        .into_iter()
        .filter(|&test| !added.contains(&tests.outer(test)))
        .chain(added.iter().copied())
        .collect()
}

/// Gives the infecting tests, or their parents where that costs little or is needed, and whether each has a place.
fn choose(known: &Knowledge, reach: &Reach) -> (TestSet, bool) {
    let (tests, health) = (&known.baseline.tests, &*known.health);
    let can_run_apart = |&test: &TestId| {
        let is_worth_it = tests[test].parent.is_none_or(|parent| tests[parent].duration >= WORTH_DIVIDING);
        is_worth_it && !health.fail_apart.contains(&test)
    };
    let trusted = reach.infecting().filter(|&test| !health.flaky.contains(&tests[tests.outer(test)].name));
    let places: Vec<Option<TestId>> = trusted.map(|test| tests.lineage(test).find(can_run_apart)).collect();
    let all: TestSet = places.iter().flatten().copied().collect();
    let is_outermost = |test: &TestId| !tests.lineage(*test).skip(1).any(|parent| all.contains(&parent));
    (all.iter().copied().filter(is_outermost).collect(), !places.contains(&None))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::baseline::Health;
    use crate::baseline::sample::{MUTANT, baseline, from_run, timed_run};

    fn planned(
        tests: &[(&str, u64)],
        infecting: &[&str],
        adjust: impl Fn(&mut Health),
    ) -> (Vec<String>, bool) {
        let (baseline, health) = (&baseline(tests, infecting), &mut Health::default());
        adjust(health);
        let plan = plan(&Knowledge { baseline, health }, baseline.reach(MUTANT).unwrap()).unwrap_or_default();
        let names = |group: &TestSet| {
            Vec::from_iter(group.iter().map(|&test| baseline.tests[test].name.as_str())).join(" ")
        };
        (plan.groups.iter().map(names).collect(), plan.is_complete)
    }

    #[test]
    fn a_quick_suite_runs_whole_for_a_survivor_and_the_quickest_for_any_mutant() {
        assert_eq!(planned(&[("A", 1), ("B", 1)], &["B"], |_| ()), (vec!["B".into()], false));
        assert_eq!(planned(&[("A", 1), ("B", 0)], &["B"], |_| ()), (vec![], false));
    }

    #[test]
    fn slow_tests_keep_their_place_unless_they_are_parallel() {
        let tests = [("Slow", 100), ("Parallel", 300), ("A", 5), ("B", 1), ("Other", 900)];
        let mut probe = timed_run(&tests, &["Slow", "Parallel", "A", "B"]);
        probe.log.tests[1].is_parallel = true;
        let (baseline, health) = (&from_run(probe), &mut Health::default());
        let plan = plan(&Knowledge { baseline, health }, baseline.reach(MUTANT).unwrap());
        assert_eq!(plan, Some(Plan { groups: vec![[0, 2, 3].into(), [1].into()], is_complete: true }));
    }

    #[test]
    fn a_shared_try_ends_before_the_test_that_would_take_longer_than_a_process_does_to_start() {
        let mut baseline = baseline(&[("A", 1), ("B", 1), ("C", 5), ("D", 0)], &["A", "B", "C", "D"]);
        baseline.launch = Duration::from_millis(3);
        let first = |health: &mut Health| {
            first_tests(&Knowledge { baseline: &baseline, health }, baseline.reach(MUTANT).unwrap())
        };
        assert_eq!(first(&mut Health::default()), [0, 1].into());
        assert_eq!(first(&mut Health { fail_in_shared_tries: [1].into(), ..Health::default() }), [0].into());
    }

    #[test]
    fn a_subtest_runs_without_its_siblings_unless_they_are_quick_or_needed() {
        let tests = [("A", 0), ("A/x", 5), ("A/y", 50), ("B", 0), ("B/x", 1), ("B/y", 0), ("Other", 900)];
        assert_eq!(planned(&tests, &["A/x", "B/y"], |_| ()), (vec!["A/x B".into()], true));
        assert_eq!(
            planned(&tests, &["A/x"], |health| health.fail_apart = [1].into()),
            (vec!["A".into()], true)
        );
        assert_eq!(planned(&tests, &["A/x"], |health| health.fail_apart = [0, 1].into()), (vec![], false));
    }

    #[test]
    fn most_of_the_suite_gives_way_to_all_of_it() {
        assert_eq!(
            planned(&[("A", 1), ("Most", 900), ("Other", 90)], &["A", "Most"], |_| ()),
            (vec![], false)
        );
    }

    #[test]
    fn many_mutants_are_quicker_alone_only_where_the_suite_waits() {
        let mut baseline = baseline(&[("A", 999)], &[]);
        let mut are_quicker = |cpu_ms, mutants| {
            baseline.usage.cpu = Duration::from_millis(cpu_ms);
            are_quicker_alone(&baseline, mutants, 2, 2, 64)
        };
        assert_eq!([4, 5].map(|mutants| are_quicker(1000, mutants)), [true, false]);
        assert_eq!([128, 129].map(|mutants| are_quicker(10, mutants)), [true, false]);
    }

    #[test]
    fn pools_are_for_many_mutants_or_a_costly_suite() {
        let mut baseline = baseline(&[("A", 1)], &[]);
        assert_eq!([32, 33].map(|mutants| is_worth_pooling(&baseline, mutants)), [false, true]);
        baseline.usage.cpu = Duration::from_secs(1);
        assert_eq!([3, 4].map(|mutants| is_worth_pooling(&baseline, mutants)), [false, true]);
    }
}
