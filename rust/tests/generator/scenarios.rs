//! The ways in which one test bears on another.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::functions::Function;
use super::steps::{Check, Step};
use super::stores::{KINDS, Store};

/// Each costs a build when it is judged by plain edit.
const MUTANTS: RangeInclusive<usize> = 8..=11;

#[derive(Default)]
pub struct Program {
    pub stores: Vec<Store>,
    pub functions: Vec<Function>,
}

/// The steps of each of some tests, in the order in which those must start.
pub type Scenario = Vec<Vec<Step>>;

pub fn choose(rng: &mut Rng) -> (Program, Vec<Scenario>) {
    loop {
        let mut chooser = Chooser { rng, program: Program::default() };
        let mut scenarios = Vec::new();
        while chooser.mutants() < *MUTANTS.start() {
            scenarios.push(chooser.scenario());
        }
        if MUTANTS.contains(&chooser.mutants()) {
            return (chooser.program, scenarios);
        }
    }
}

struct Chooser<'a> {
    rng: &'a mut Rng,
    program: Program,
}

impl Chooser<'_> {
    fn mutants(&self) -> usize {
        self.program.functions.iter().map(|function| function.mutants()).sum()
    }

    fn scenario(&mut self) -> Scenario {
        let store = self.store();
        let scenarios = [
            Self::earlier_test_makes_a_check_stricter,
            Self::earlier_test_makes_a_check_laxer,
            Self::earlier_test_supplies_an_input,
            Self::later_test_notices_a_leftover,
            Self::reset_hides_a_leftover,
            Self::mutants_cancel,
            Self::first_caller_fills_a_cache,
        ];
        self.pick(scenarios)(self, store)
    }

    fn earlier_test_makes_a_check_stricter(&mut self, store: Store) -> Scenario {
        let check = Step::CheckResult(self.function(Function::Pure), Check::EqualIfSet(store));
        vec![vec![self.set_up(store, 1)], vec![check]]
    }

    fn earlier_test_makes_a_check_laxer(&mut self, store: Store) -> Scenario {
        let function = self.function(Function::Pure);
        let check = self.pick([Check::Within(store), Check::EqualUnlessSet(store)]);
        let mut tests = vec![vec![self.set_up(store, 100)], vec![Step::CheckResult(function, check)]];
        if self.rng.u8(..4) == 0 {
            tests.push(vec![Step::CheckResult(function, Check::Equal)]);
        }
        tests
    }

    fn earlier_test_supplies_an_input(&mut self, store: Store) -> Scenario {
        let reader = self.pick([Function::AddsStore(store), Function::BranchesOn(store)]);
        let reader = self.function(reader);
        let check = Step::CheckResult(reader, self.comparison());
        vec![vec![self.set_up(store, 2)], vec![self.pick([check, check, Step::Call(reader)])]]
    }

    fn later_test_notices_a_leftover(&mut self, store: Store) -> Scenario {
        let change = self.set_up(store, 2);
        let undo = self.pick([Function::Lowers(store, 2), Function::Resets(store)]);
        let undo = Step::Call(self.function(undo));
        vec![vec![change, undo], vec![Step::CheckStore(store, self.comparison())]]
    }

    fn reset_hides_a_leftover(&mut self, store: Store) -> Scenario {
        let mut tests = self.later_test_notices_a_leftover(store);
        let reset = match self.rng.bool() {
            true => Step::Write(store, 0),
            false => Step::Call(self.function(Function::Resets(store))),
        };
        tests.insert(1, vec![reset]);
        tests
    }

    /// Each mutant alone leaves the store wrong, and one from each function together leave it right.
    fn mutants_cancel(&mut self, store: Store) -> Scenario {
        let [raise, lower] =
            [Function::Raises(store, 1), Function::Lowers(store, 1)].map(|it| Step::Call(self.function(it)));
        let mut tests =
            if self.rng.bool() { vec![vec![raise, lower]] } else { vec![vec![raise], vec![lower]] };
        tests.push(vec![Step::CheckStore(store, self.comparison())]);
        tests
    }

    fn first_caller_fills_a_cache(&mut self, store: Store) -> Scenario {
        let cache = self.pick([Function::CachesIn(store), Function::CachesOnce]);
        let cache = self.function(cache);
        vec![vec![Step::Call(cache)], vec![Step::CheckResult(cache, self.comparison())]]
    }

    /// Where mutated code does the set-up, its mutants can mask those that the set-up exposes.
    fn set_up(&mut self, store: Store, value: i64) -> Step {
        match self.rng.u8(..3) {
            0 => Step::Call(self.function(Function::Raises(store, value))),
            _ => Step::Write(store, value),
        }
    }

    fn comparison(&mut self) -> Check {
        self.pick([Check::Equal, Check::Equal, Check::AtLeast, Check::AtMost])
    }

    /// Now and then it is one that another scenario uses.
    fn store(&mut self) -> Store {
        let fresh = self.pick(KINDS);
        let stores = &mut self.program.stores;
        let kind = stores.last().filter(|_| self.rng.u8(..6) == 0).map_or(fresh, |store| store.kind);
        stores.iter().find(|store| store.kind == kind).copied().unwrap_or_else(|| {
            stores.push(Store { number: stores.len(), kind });
            stores[stores.len() - 1]
        })
    }

    fn function(&mut self, function: Function) -> usize {
        self.program.functions.push(function);
        self.program.functions.len() - 1
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.rng.u32(..N as u32) as usize]
    }
}
