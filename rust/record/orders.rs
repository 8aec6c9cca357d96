//! What the engine tells a process with guards to do.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

/// Stands for a test's full name in the record: its 64-bit FNV-1a hash, which the hook computes too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NameHash(pub(super) u64);

impl NameHash {
    pub fn of(name: &str) -> Self {
        const OFFSET_BASIS: u64 = 14695981039346656037;
        const PRIME: u64 = 1099511628211;
        Self(name.bytes().fold(OFFSET_BASIS, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME)))
    }
}

/// What the hook does once a test has failed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Stopping {
    #[default]
    RunToTheEnd,
    SkipLaterTests,
    /// It also ends the failed test at its next turn of a loop, which skips any clean-up that is not deferred.
    AtOnce,
}

/// One more run of a top-level test or a spec, at its place in the suite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repeat {
    pub test: NameHash,
    /// The mutant that is on meanwhile, if any.
    pub slot: Option<u32>,
    pub is_parallel: bool,
    pub stopping: Stopping,
}

/// The slots that a program can touch. The work for each process grows with them. Each range starts
/// and ends at a multiple of 8.
pub type SlotRanges = Rc<[Range<u32>]>;

#[derive(Clone, Default)]
pub struct Orders {
    /// The slots of the mutants that are on from the start.
    pub active: Vec<u32>,
    /// Every guard records reach and infection, for each test.
    pub is_watching: bool,
    /// The hook notes which tests change shared state.
    pub is_fingerprinting: bool,
    /// The top-level tests to run. With none, all run.
    pub only: Vec<NameHash>,
    /// The tests, subtests and specs that skip themselves as they begin.
    pub left_out: Vec<NameHash>,
    pub repeats: Vec<Repeat>,
    /// In place of the usual run, top-level tests to run with the mutant in a slot. Those of one mutant are neighbours.
    pub tries: Vec<(u32, NameHash)>,
    pub stopping: Stopping,
    /// Flags to set as the first test begins, each `name=value` on one line.
    pub settings: Vec<String>,
    pub ranges: SlotRanges,
}
