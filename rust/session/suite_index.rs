//! All the suites of a run, indexed so that a mutant's cost does not grow with their number.

use std::collections::HashMap;
use std::rc::Rc;

use super::blind_spots::HiddenReach;
use super::probe::ProbedSuite;
use super::revision::Revision;
use crate::config::TestScope;

pub struct SuiteIndex<'a> {
    revision: &'a Revision,
    suites: &'a [Rc<ProbedSuite>],
    by_name: HashMap<&'a str, &'a ProbedSuite>,
    by_slot: HashMap<u32, Vec<&'a ProbedSuite>>,
    /// Those that may notice more of a mutant than its guard shows.
    with_blind_spots: Vec<&'a ProbedSuite>,
    /// The cache is on, and every probe came from it.
    pub is_cached: bool,
    pub is_from_cache: bool,
}

impl<'a> SuiteIndex<'a> {
    pub fn new(revision: &'a Revision, suites: &'a [Rc<ProbedSuite>]) -> Self {
        let mut by_slot: HashMap<u32, Vec<&ProbedSuite>> = HashMap::new();
        for probed in suites {
            probed
                .suite
                .baseline
                .all_reach()
                .for_each(|(slot, _)| by_slot.entry(slot).or_default().push(probed));
        }
        let has_blind_spots = |probed: &&ProbedSuite| {
            let spots = &probed.suite.blind_spots;
            probed.suite.binary.program.may_start_programs
                || !spots.read_sources.is_empty()
                || !spots.with_counted_allocations.is_empty()
                || spots.hidden != HiddenReach::Nothing
        };
        let with_blind_spots = suites.iter().map(Rc::as_ref).filter(has_blind_spots).collect();
        let is_from_cache = suites.iter().all(|probed| probed.is_from_cache);
        let by_name = suites.iter().map(|probed| (probed.suite.name(), &**probed)).collect();
        Self {
            revision,
            suites,
            by_name,
            by_slot,
            with_blind_spots,
            is_cached: revision.has_cache(),
            is_from_cache,
        }
    }

    pub fn named(&self, name: &str) -> &'a ProbedSuite {
        self.by_name[name]
    }

    /// The suites that reach a mutant's guard: its own package's first, then those with a quick test for it.
    pub fn reaching(&self, mutant: usize) -> Vec<&'a ProbedSuite> {
        let Some(slot) = self.revision.guards.slot(mutant) else { return Vec::new() };
        let mut suites = self.in_order(mutant, self.by_slot.get(&slot).into_iter().flatten().copied());
        suites.sort_by_key(|probed| {
            let baseline = &probed.suite.baseline;
            let mut tests = baseline.reach(slot).into_iter().flat_map(|reach| &reach.tests);
            !self.is_own(mutant, probed) && !tests.any(|&(test, _)| baseline.tests[test].is_quick())
        });
        suites
    }

    /// The suites that might need to see a mutant's plain edit. `named` are known to.
    pub fn beyond_guards(&self, mutant: usize, named: &[String]) -> Vec<&'a ProbedSuite> {
        match self.revision.guards.slot(mutant) {
            Some(_) if named.is_empty() => self.in_order(mutant, self.with_blind_spots.iter().copied()),
            _ => self.in_order(mutant, self.suites.iter().map(Rc::as_ref)),
        }
    }

    fn in_order(&self, mutant: usize, suites: impl Iterator<Item = &'a ProbedSuite>) -> Vec<&'a ProbedSuite> {
        let is_any = self.revision.workspace.settings.scope == TestScope::Module;
        let is_in_scope = |probed: &&ProbedSuite| {
            is_any || probed.suite.binary.package.is_none() || self.is_own(mutant, probed)
        };
        let mut suites: Vec<_> = suites.filter(is_in_scope).collect();
        suites.sort_by_key(|probed| !self.is_own(mutant, probed));
        suites
    }

    pub fn is_own(&self, mutant: usize, probed: &ProbedSuite) -> bool {
        probed.suite.name() == self.revision.catalog.mutants[mutant].package
    }
}
