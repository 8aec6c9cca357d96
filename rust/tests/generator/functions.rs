//! The code that is mutated: each function's Go source, and what it does with no mutant.

use std::collections::HashMap;

use super::stores::Store;

/// Each takes an `int` and returns one.
#[derive(Clone, Copy)]
pub enum Function {
    Pure,
    /// Its mutant changes no value while the store holds 0.
    AddsStore(Store),
    /// One of its mutants is only reached while the store is positive.
    BranchesOn(Store),
    Raises(Store, i64),
    Lowers(Store, i64),
    Resets(Store),
    /// The first call's result is kept in the store.
    CachesIn(Store),
    /// The first call's result is kept behind a `sync.Once`.
    CachesOnce,
}

/// The state of a simulated run.
#[derive(Default)]
pub struct Memory {
    stores: HashMap<usize, i64>,
    /// By the number of the function.
    once: HashMap<usize, i64>,
}

impl Memory {
    pub fn store(&mut self, store: Store) -> &mut i64 {
        self.stores.entry(store.number).or_default()
    }
}

impl Function {
    pub fn mutants(self) -> usize {
        match self {
            Self::Pure | Self::AddsStore(_) | Self::Resets(_) => 1,
            Self::BranchesOn(_) | Self::Raises(..) | Self::Lowers(..) => 2,
            Self::CachesIn(_) | Self::CachesOnce => 3,
        }
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Self::Pure | Self::AddsStore(_) | Self::BranchesOn(_))
    }

    pub fn source(self, number: usize) -> String {
        let body = match self {
            Self::Pure => "return n + 3".to_owned(),
            Self::AddsStore(store) => format!("return n + {}", store.read()),
            Self::BranchesOn(store) => {
                format!("if {} > 0 {{\n\t\treturn n * 2\n\t}}\n\treturn n", store.read())
            }
            Self::Raises(store, by) => store.update(&format!("+ {by}")) + "\n\treturn n",
            Self::Lowers(store, by) => store.update(&format!("- {by}")) + "\n\treturn n",
            Self::Resets(store) => store.write("0") + "\n\treturn n",
            Self::CachesIn(store) => {
                format!("if {0} == 0 {{\n\t\t{1}\n\t}}\n\treturn {0}", store.read(), store.write("n + 3"))
            }
            Self::CachesOnce => {
                format!("once{number}.Do(func() {{ cached{number} = n + 3 }})\n\treturn cached{number}")
            }
        };
        let variables = match self {
            Self::CachesOnce => format!("\nvar once{number} sync.Once\n\nvar cached{number} int\n"),
            _ => String::new(),
        };
        format!("{variables}\nfunc F{number}(n int) int {{\n\t{body}\n}}\n")
    }

    pub fn simulate(self, number: usize, n: i64, memory: &mut Memory) -> i64 {
        match self {
            Self::Pure => return n + 3,
            Self::AddsStore(store) => return n + *memory.store(store),
            Self::BranchesOn(store) => return if *memory.store(store) > 0 { n * 2 } else { n },
            Self::CachesOnce => return *memory.once.entry(number).or_insert(n + 3),
            Self::CachesIn(store) => {
                let cached = memory.store(store);
                if *cached == 0 {
                    *cached = n + 3;
                }
                return *cached;
            }
            Self::Raises(store, by) => *memory.store(store) += by,
            Self::Lowers(store, by) => *memory.store(store) -= by,
            Self::Resets(store) => *memory.store(store) = 0,
        }
        n
    }
}
