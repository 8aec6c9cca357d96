//! What the helper says that each function may do to shared state.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::record::Hit;

/// What a function's own body may do. The variables are slots.
#[derive(Debug, Default)]
pub struct FunctionFacts {
    pub effects: u8,
    pub reads: Vec<u32>,
    pub writes: Vec<u32>,
    /// Those of `writes` that it does not merely hand to other code.
    pub assigns: Vec<u32>,
}

/// The bits of `protocol.Effect` in the helper.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effects(pub u8);

impl Effects {
    const VARIES: u8 = 1;
    const READS_WORLD: u8 = 2;
    const WRITES_WORLD: u8 = 4;
    const EXTERNAL: u8 = 8;
    const SPAWNS: u8 = 16;
    const LOCATES: u8 = 32;
    const NAMES_SOURCE: u8 = 64;
    const STARTS: u8 = 128;
    /// Line numbers are taken to matter only to code that is seen to ask for them.
    pub const ALL: Self = Self(!Self::LOCATES);

    pub fn of(hits: &[Hit], functions: &HashMap<u32, FunctionFacts>) -> Self {
        Self(
            hits.iter()
                .filter_map(|hit| functions.get(&hit.slot()))
                .fold(0, |all, function| all | function.effects),
        )
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// It uses something that other processes can disturb.
    pub fn is_external(self) -> bool {
        self.0 & Self::EXTERNAL != 0
    }

    pub fn writing_world(self) -> Self {
        Self(self.0 | Self::WRITES_WORLD)
    }

    pub fn varying(self) -> Self {
        Self(self.0 | Self::VARIES)
    }

    /// Unlike [`Self::reads_world`], this does not follow from a write.
    pub fn mentions_world(self) -> bool {
        self.0 & Self::READS_WORLD != 0
    }

    /// It may depend on the environment or on files.
    pub fn reads_world(self) -> bool {
        self.mentions_world() || self.writes_world()
    }

    pub fn spawns(self) -> bool {
        self.0 & Self::SPAWNS != 0
    }

    pub fn starts_programs(self) -> bool {
        self.is_external() && self.0 & Self::STARTS != 0
    }

    pub fn names_source(self) -> bool {
        self.0 & Self::NAMES_SOURCE != 0
    }

    pub fn reads_line_numbers(self) -> bool {
        self.0 & Self::LOCATES != 0
    }

    pub fn writes_world(self) -> bool {
        self.0 & (Self::WRITES_WORLD | Self::EXTERNAL) != 0
    }

    /// Two runs from the same state do the same.
    pub fn is_deterministic(self) -> bool {
        self.0 & (Self::VARIES | Self::EXTERNAL) == 0
    }
}
