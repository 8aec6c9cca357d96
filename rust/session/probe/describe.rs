//! Tells of a suite's tests and what they reach, as reports list them.

use std::collections::{BTreeMap, HashMap};

use tracing::debug;

use crate::baseline::{Baseline, Test, TestId, TestSet};
use crate::event::{Durations, ProbedPackage, ProbedTest};
use crate::session::location;
use crate::session::revision::Revision;
use crate::session::suite::Suite;

/// A report lists the top-level tests, each with all that its subtests reach.
pub fn describe(revision: &Revision, suite: &Suite, mutant_in_slot: &HashMap<u32, usize>) -> ProbedPackage {
    let (baseline, tree) = (&suite.baseline, &suite.baseline.tests);
    let location = |test: &Test| match &test.location {
        Some(location) => location::from_root(revision, location),
        None => revision.guards.place_in(test.function?, 0),
    };
    for (_, test) in tree.iter() {
        let mutants = || test.hits.iter().filter(|hit| mutant_in_slot.contains_key(&hit.slot()));
        debug!(
            suite = suite.name(),
            test = test.name,
            at = location(test),
            reaches = mutants().count(),
            infects = mutants().filter(|hit| hit.is_infected()).count(),
            us = test.duration.as_micros(),
            steps = test.steps,
            is_parallel = test.is_parallel,
            state_changed = test.state_changed,
            "probed a test"
        );
    }
    let listed =
        |test: &Test| ProbedTest { name: test.name.clone(), skipped: test.skipped, location: location(test) };
    let mut tests: Vec<ProbedTest> = tree.top_level().map(|(_, test)| listed(test)).collect();
    let positions: HashMap<TestId, usize> = tree.top_level().map(|(test, _)| test).zip(0..).collect();
    let mut reach: HashMap<usize, BTreeMap<usize, bool>> = HashMap::new();
    let mut note = |slot: u32, position: usize, is_infected: bool| {
        if let Some(&mutant) = mutant_in_slot.get(&slot) {
            *reach.entry(mutant).or_default().entry(position).or_default() |= is_infected;
        }
    };
    for (slot, of_slot) in baseline.all_reach() {
        of_slot
            .tests
            .iter()
            .for_each(|&(test, is_infected)| note(slot, positions[&tree.top_of(test)], is_infected));
    }
    if !baseline.in_lone_test_main.is_empty() {
        baseline.in_lone_test_main.iter().for_each(|hit| note(hit.slot(), tests.len(), hit.is_infected()));
        tests.push(ProbedTest { name: "TestMain".to_owned(), skipped: false, location: None });
    }
    let mut skipped: Vec<&Test> =
        tree.iter().map(|(_, test)| test).filter(|test| test.skipped && test.parent.is_some()).collect();
    skipped.sort_by_key(|test| &test.name);
    tests.extend(skipped.into_iter().map(listed));
    let reach = reach.into_iter().map(|(mutant, tests)| (mutant, Vec::from_iter(tests))).collect();
    ProbedPackage {
        package: suite.name().to_owned(),
        tests,
        reach,
        durations: durations(baseline, mutant_in_slot),
    }
}

fn durations(baseline: &Baseline, mutant_in_slot: &HashMap<u32, usize>) -> Durations {
    let tree = &baseline.tests;
    let infecting = baseline.all_reach().filter_map(|(slot, of_slot)| {
        let mutant = *mutant_in_slot.get(&slot)?;
        let tests: TestSet =
            of_slot.tests.iter().filter(|(_, infects)| *infects).map(|&(test, _)| test).collect();
        let is_outermost = |test: &&TestId| {
            std::iter::successors(tree[**test].parent, |&outer| tree[outer].parent)
                .all(|outer| !tests.contains(&outer))
        };
        Some((mutant, tests.iter().filter(is_outermost).map(|&test| tree[test].duration).sum()))
    });
    let by_name = tree.iter().map(|(_, test)| (test.name.clone(), test.duration)).collect();
    Durations { by_name, infecting: infecting.collect() }
}
