//! Gives each package a range of the record's slots.
//!
//! Slot numbers are compiled into the package, so they must not depend on the other packages, or an
//! edit to one would have Go compile them all again. A hash of the import path picks the place.

use std::ops::Range;

use crate::error::{Code, Error, Result};
use crate::record::{MOST_RANGES, SLOTS};

const CHUNK: u32 = SLOTS / MOST_RANGES as u32;

pub fn too_large() -> Error {
    let cause = format!("the mutants and functions of this run do not fit in {SLOTS} slots");
    Error::new(Code::TooLarge, cause, "mutate fewer packages at a time")
}

pub struct Allocator {
    taken: Vec<bool>,
}

impl Allocator {
    pub fn new() -> Self {
        Self { taken: vec![false; MOST_RANGES] }
    }

    /// The range ends at a multiple of 8, as the hook reads that many slots at a time.
    pub fn allocate(&mut self, import_path: &str, slots: u32) -> Result<Range<u32>> {
        let chunks = slots.div_ceil(CHUNK).max(1) as usize;
        let hash = blake3::hash(import_path.as_bytes());
        let home = usize::from(u16::from_le_bytes([hash.as_bytes()[0], hash.as_bytes()[1]])) % MOST_RANGES;
        let is_free =
            |&first: &usize| self.taken.get(first..first + chunks).is_some_and(|run| !run.contains(&true));
        let first = (home..MOST_RANGES).chain(0..home).find(is_free).ok_or_else(too_large)?;
        self.taken[first..first + chunks].fill(true);
        let start = first as u32 * CHUNK;
        Ok(start..start + slots.next_multiple_of(8))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn ranges_fit_and_never_overlap(packages in prop::collection::vec(("[a-c]", 0u32..40_000), 0..30)) {
            let mut allocator = Allocator::new();
            let mut ranges = Vec::new();
            for (path, slots) in packages {
                let range = allocator.allocate(&path, slots).unwrap();
                prop_assert!(range.len() >= slots as usize && range.end <= SLOTS);
                ranges.push(range);
            }
            ranges.sort_by_key(|range| range.start);
            prop_assert!(ranges.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
    }

    #[test]
    fn a_run_past_the_limit_is_refused() {
        assert_eq!(Allocator::new().allocate("p", SLOTS + 1).unwrap_err().code, Code::TooLarge);
    }
}
