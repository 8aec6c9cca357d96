//! How the trees of this process are told apart on Unix.

use std::collections::BTreeSet;
use std::sync::Mutex;

/// The variable that names a process's tree.
pub const MARKER: &str = "GO_MUTANTS_TREE";

/// The ID of each tree's first process, which is that of its group too.
pub static LEADERS: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());
