//! The ways in which a binary's tests may notice an edit that its guard does not show.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

/// The code that tests which fail under guards may run.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum HiddenReach {
    #[default]
    Nothing,
    /// The slots of the functions that they enter.
    Functions(HashSet<u32>),
    Anything,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct BlindSpots {
    /// The tests that fail only with guards. They are left out of every run with guards.
    pub upset_by_guards: Vec<String>,
    pub hidden: HiddenReach,
    /// The slots of the functions that tests enter which count some allocations. A guard keeps both
    /// versions of its code alive, and so can keep a value on the heap that the edit would not.
    pub with_counted_allocations: BTreeSet<u32>,
    /// The mutated files whose text the tests read, from the root.
    pub read_sources: BTreeSet<String>,
    /// The tests open some Go file of the module, mutated or not.
    pub opens_go_files: bool,
    /// Tests ran where the hook cannot see them, as when `TestMain` runs them in a child.
    pub ran_unseen: bool,
    /// In an earlier run, one of their programs could not find its record.
    pub lost_a_process: bool,
}
