//! What the helper says that each function may do to the world outside the module.
//!
//! No test is left out on its word. It chooses how often a failure is repeated, which tests take turns,
//! and what a cached verdict depends on.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::record::Hit;

/// What each function's own body may do, by its slot.
pub type FunctionEffects = HashMap<u32, Effects>;

bitflags::bitflags! {
    /// The bits of `protocol.Effect` in the helper, which says what each means.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Effects: u16 {
        const VARIES = 1;
        const READS_WORLD = 1 << 1;
        const WRITES_WORLD = 1 << 2;
        const EXTERNAL = 1 << 3;
        const SPAWNS = 1 << 4;
        const LOCATES = 1 << 5;
        const NAMES_SOURCE = 1 << 6;
        const STARTS = 1 << 7;
        const COUNTS_ALLOCATIONS = 1 << 8;
    }
}

impl Effects {
    /// For code of which nothing is recorded. Line numbers and allocations are taken to
    /// matter only to code that is seen to ask for them.
    pub const UNKNOWN: Self = Self::all().difference(Self::LOCATES.union(Self::COUNTS_ALLOCATIONS));

    pub fn of(hits: impl IntoIterator<Item = Hit>, functions: &FunctionEffects) -> Self {
        hits.into_iter().filter_map(|hit| functions.get(&hit.slot()).copied()).collect()
    }

    /// It uses something that other processes can disturb.
    pub fn is_external(self) -> bool {
        self.contains(Self::EXTERNAL)
    }

    /// It may depend on the environment or on files.
    pub fn reads_world(self) -> bool {
        self.intersects(Self::READS_WORLD | Self::WRITES_WORLD | Self::EXTERNAL)
    }

    pub fn starts_programs(self) -> bool {
        self.contains(Self::EXTERNAL | Self::STARTS)
    }

    /// Two runs from the same state do the same.
    pub fn is_deterministic(self) -> bool {
        !self.intersects(Self::VARIES | Self::EXTERNAL)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bits_are_those_of_the_helper() {
        let source = crate::gohelper::text_of("internal/protocol/protocol.go");
        let block = source.split_once("type Effect int\n").unwrap().1.split_once("const (").unwrap().1;
        let lines = block.lines().map(str::trim).take_while(|line| *line != ")");
        let names = lines.filter_map(|line| line.split_whitespace().next()).filter(|word| *word != "//");
        let theirs: Vec<_> =
            names.enumerate().map(|(bit, name)| (name.to_uppercase(), 1u16 << bit)).collect();
        let ours = Effects::all().iter_names().map(|(name, flag)| (name.replace('_', ""), flag.bits()));
        assert_eq!(theirs, Vec::from_iter(ours));
    }

    #[test]
    fn the_effects_of_hits_are_those_of_their_functions_together() {
        let functions = HashMap::from([(1, Effects::VARIES), (2, Effects::SPAWNS), (3, Effects::EXTERNAL)]);
        let hits = [1, 2, 4].map(|slot| Hit::new(slot, false));
        assert_eq!(Effects::of(hits, &functions), Effects::VARIES | Effects::SPAWNS);
    }
}
