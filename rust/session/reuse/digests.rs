//! Stands for the text of all that a suite runs with no mutant, up to each of its tests.

use std::collections::{BTreeSet, HashMap};

use crate::baseline::{Baseline, TestId};
use crate::cache::Keys;
use crate::cache::digest::{self, Digest};
use crate::instrument::Effects;

pub struct TestDigests {
    /// For what runs outside any test, and then with each top-level test added: a digest, and what it may all do.
    prefixes: Vec<(Digest, Effects)>,
    /// The place in `prefixes` of each top-level test, and of the first to enter each function.
    of_test: HashMap<TestId, usize>,
    of_function: HashMap<u32, usize>,
    /// What each top-level test and spec enters.
    functions: HashMap<TestId, Vec<u32>>,
}

/// The start of a suite, or all of it.
#[derive(Clone, Copy)]
pub struct Prefix(usize);

impl TestDigests {
    pub fn new(baseline: &Baseline, keys: &Keys) -> Self {
        let mut digests = Self {
            prefixes: Vec::new(),
            of_test: HashMap::new(),
            of_function: HashMap::new(),
            functions: HashMap::new(),
        };
        let outside = baseline.outside.iter().map(|hit| hit.slot()).collect();
        digests.extend("", outside, baseline.outside_effects, keys);
        for (id, test) in baseline.tests.top_level() {
            digests.of_test.insert(id, digests.prefixes.len());
            digests.extend(
                &test.name,
                baseline.tests.functions_of(id, &baseline.functions),
                test.effects,
                keys,
            );
        }
        let outer =
            baseline.tests.iter().map(|(test, _)| test).filter(|&test| baseline.tests.outer(test) == test);
        digests.functions = outer
            .map(|test| (test, Vec::from_iter(baseline.tests.functions_of(test, &baseline.functions))))
            .collect();
        digests
    }

    pub fn functions_of(&self, outer: TestId) -> &[u32] {
        &self.functions[&outer]
    }

    fn extend(&mut self, name: &str, functions: BTreeSet<u32>, effects: Effects, keys: &Keys) {
        let (before, effects_before) = self.prefixes.last().copied().unwrap_or_default();
        let texts: BTreeSet<u64> = functions.iter().filter_map(|&slot| keys.function(slot)).collect();
        for slot in functions {
            self.of_function.entry(slot).or_insert(self.prefixes.len());
        }
        self.prefixes.push((digest::of(&(before, name, texts)), effects_before | effects));
    }

    /// What runs before a test has ended. `None` is the whole suite.
    pub fn up_to(&self, baseline: &Baseline, test: Option<TestId>) -> Prefix {
        let top = test
            .map(|test| baseline.tests.top_of(test))
            .filter(|&top| baseline.is_ordered && !baseline.tests[top].is_parallel);
        Prefix(top.map_or(self.prefixes.len() - 1, |top| self.of_test[&top]))
    }

    pub fn digest_and_effects(&self, prefix: Prefix) -> (Digest, Effects) {
        self.prefixes[prefix.0]
    }

    pub fn holds_function(&self, prefix: Prefix, slot: u32) -> bool {
        self.of_function.get(&slot).is_some_and(|&first| first <= prefix.0)
    }
}
