//! What the helper says that each function may do to shared state.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::record::Hit;

/// What a function's own body may do. The variables are slots.
#[derive(Debug, Default)]
pub struct FunctionFacts {
    pub effects: u16,
    pub reads: Vec<u32>,
    pub writes: Vec<u32>,
    /// Those of `writes` that it does not merely hand to other code.
    pub assigns: Vec<u32>,
}

/// The bits of `protocol.Effect` in the helper.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effects(pub u16);

impl Effects {
    const VARIES: u16 = 1;
    const READS_WORLD: u16 = 2;
    const WRITES_WORLD: u16 = 4;
    const EXTERNAL: u16 = 8;
    const SPAWNS: u16 = 16;
    const LOCATES: u16 = 32;
    const NAMES_SOURCE: u16 = 64;
    const STARTS: u16 = 128;
    const NAMES_PORT: u16 = 256;
    /// Line numbers and fixed ports are taken to matter only to code that is seen to ask for them.
    pub const ALL: Self = Self((Self::NAMES_PORT - 1) & !Self::LOCATES);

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

    pub fn uses_a_fixed_port(self) -> bool {
        self.is_external() && self.0 & Self::NAMES_PORT != 0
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bits_are_those_of_the_helper() {
        let source = crate::gohelper::text_of("internal/protocol/protocol.go");
        let block = source.split_once("type Effect int\n").unwrap().1.split_once("const (").unwrap().1;
        let lines = block.lines().map(str::trim).take_while(|line| *line != ")");
        let names = lines.filter_map(|line| line.split_whitespace().next()).filter(|word| *word != "//");
        let theirs: Vec<_> = names.enumerate().map(|(bit, name)| (name, 1u16 << bit)).collect();
        let ours = [
            ("Varies", Effects::VARIES),
            ("ReadsWorld", Effects::READS_WORLD),
            ("WritesWorld", Effects::WRITES_WORLD),
            ("External", Effects::EXTERNAL),
            ("Spawns", Effects::SPAWNS),
            ("Locates", Effects::LOCATES),
            ("NamesSource", Effects::NAMES_SOURCE),
            ("Starts", Effects::STARTS),
            ("NamesPort", Effects::NAMES_PORT),
        ];
        assert_eq!(theirs, ours);
    }

    #[test]
    fn each_question_turns_on_its_own_bits() {
        let bits = |question: fn(Effects) -> bool| -> Vec<u16> {
            (0..9).map(|bit| 1 << bit).filter(|&bit| question(Effects(bit))).collect()
        };
        assert_eq!(bits(Effects::mentions_world), [2]);
        assert_eq!(bits(Effects::reads_world), [2, 4, 8]);
        assert_eq!(bits(Effects::writes_world), [4, 8]);
        assert_eq!(bits(Effects::is_external), [8]);
        assert_eq!(bits(Effects::spawns), [16]);
        assert_eq!(bits(Effects::reads_line_numbers), [32]);
        assert_eq!(bits(Effects::names_source), [64]);
        assert_eq!(bits(|effects| !effects.is_deterministic()), [1, 8]);
        assert_eq!(
            bits(|effects| effects.starts_programs() || effects.and(Effects(8)).starts_programs()),
            [128]
        );
        assert_eq!(bits(|effects| effects.and(Effects(8)).uses_a_fixed_port()), [256]);
        assert!(!Effects(256).uses_a_fixed_port());
        assert!(!Effects(128).starts_programs() && Effects::ALL == Effects(223));
    }

    #[test]
    fn effects_add_up_and_never_cancel() {
        let facts = |effects| FunctionFacts { effects, ..FunctionFacts::default() };
        let functions = HashMap::from([(1, facts(3)), (2, facts(6)), (3, facts(8))]);
        assert_eq!(Effects::of(&[1, 2, 4].map(|slot| Hit::new(slot, false)), &functions), Effects(7));
        assert_eq!(Effects(3).and(Effects(6)), Effects(7));
        assert_eq!(Effects(2).varying().varying().writing_world().writing_world(), Effects(7));
    }
}
