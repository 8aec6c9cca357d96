//! The ways to narrow a run to part of its mutants.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What `--changed`, `--changed-tests`, `--since` and `--shard` ask for.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Narrowing {
    /// Only lines that differ from the merge base with REF [default: the pull request's base, or the upstream]
    #[arg(long, value_name = "REF", require_equals = true)]
    pub changed: Option<Option<String>>,
    /// Also the mutants that changed or deleted tests may have been killing
    #[arg(long)]
    pub changed_tests: bool,
    /// Only lines that changed since then, such as "24 hours ago" or 2026-03-01
    #[arg(long, value_name = "WHEN", conflicts_with = "changed")]
    pub since: Option<String>,
    /// Judge only the Kth of N parts, for `report merge` to join
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// git's answer to the flags above, once `changes::resolve` has asked.
    #[arg(skip)]
    pub changes: Option<Changes>,
}

impl Narrowing {
    /// Whether this run judges the mutant, or only lists it for another shard to judge.
    pub fn is_in_shard(&self, id: &str) -> bool {
        self.shard.is_none_or(|shard| shard.holds(id))
    }
}

/// How the working tree differs from a commit. Paths start from the root.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    /// The base as a person would name it.
    pub base: String,
    pub commit: String,
    /// The new and edited lines of each Go file that is not a test, in order.
    pub lines: BTreeMap<String, Vec<RangeInclusive<u32>>>,
    /// Under `--changed-tests`, every file that was added, edited or deleted.
    /// A Go file comes with what it imported at `commit`.
    pub touched: BTreeMap<String, BTreeSet<String>>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.touched.is_empty()
    }

    /// Whether any of some lines is new or edited.
    pub fn touches(&self, path: &str, lines: RangeInclusive<u32>) -> bool {
        let changed = self.lines.get(path).map_or(&[][..], Vec::as_slice);
        let next = changed.get(changed.partition_point(|range| range.end() < lines.start()));
        next.is_some_and(|range| range.start() <= lines.end())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub total: u32,
}

impl Shard {
    pub fn is_valid(self) -> bool {
        (1..=self.total).contains(&self.index)
    }

    /// The one of `total` shards that judges a mutant. An ID is a hash, so its start spreads evenly.
    fn of_mutant(id: &str, total: u32) -> Self {
        let number = id.get(..16).and_then(|start| u64::from_str_radix(start, 16).ok()).unwrap_or(0);
        Self { index: (number % u64::from(total)) as u32 + 1, total }
    }

    pub fn holds(self, id: &str) -> bool {
        Self::of_mutant(id, self.total) == self
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, total): (&str, &str)| {
            Some(Self { index: index.trim().parse().ok()?, total: total.trim().parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.is_valid());
        shard.ok_or("a shard is K/N with K from 1 to N, such as 1/4")
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.total)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn shards_count_from_one() {
        assert_eq!("2/4".parse(), Ok(Shard { index: 2, total: 4 }));
        for bad in ["0/4", "5/4", "1/0", "1", "/", "-1/4", "1/4/2", "a/b", "1/99999999999"] {
            assert!(bad.parse::<Shard>().is_err(), "{bad}");
        }
    }

    #[test]
    fn shards_are_even() {
        let mut sizes = [0; 7];
        for number in 0..7000u32 {
            sizes[Shard::of_mutant(&blake3::hash(&number.to_le_bytes()).to_hex(), 7).index as usize - 1] += 1;
        }
        assert!(sizes.iter().all(|size| (900..1100).contains(size)), "{sizes:?}");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_span_is_touched_if_one_of_its_lines_is(lines in prop::collection::btree_set(1u32..30, 0..9), first in 1u32..30, more in 0u32..4) {
            let ranges = lines.iter().map(|&line| line..=line).collect();
            let changes = Changes { lines: [("a.go".to_owned(), ranges)].into(), ..Changes::default() };
            let span = first..=first + more;
            prop_assert_eq!(changes.touches("a.go", span.clone()), lines.range(span.clone()).next().is_some());
            prop_assert!(!changes.touches("b.go", span));
        }
    }
}
