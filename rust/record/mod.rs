//! The file that a test process and the engine both map: the engine's orders go in, and what the
//! process did comes out.

mod layout;
mod log;
mod orders;
mod parser;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::time::Duration;

use camino::Utf8PathBuf;
use memmap2::MmapMut;

use crate::error::{OnPath, Result};
pub use layout::{MOST_RANGES, MOST_REPEATS, MOST_TRIED_TESTS, SLOTS};
pub use log::{Hit, Log, LoggedRepeat, LoggedTest, LoggedTry, Status, TestKind};
pub use orders::{NameHash, Orders, Repeat, SlotRanges, Stopping};

pub struct Record {
    pub path: Utf8PathBuf,
    bytes: MmapMut,
    /// Those of the latest process.
    ranges: SlotRanges,
    active: Vec<u32>,
}

/// Where a process with guards has got to.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// The top-level test or spec that began last.
    pub test: NameHash,
    /// How many of those have begun.
    pub begun: u32,
    pub steps: u64,
    /// How often active guards have run.
    pub firings: u64,
}

impl Record {
    /// `whole` holds every slot of the run.
    pub fn create(path: Utf8PathBuf, whole: &[Range<u32>]) -> Result<Self> {
        let file = File::create_new(&path).on("create", &path)?;
        allocate(&file, whole).on("write", &path)?;
        // SAFETY: the file is ours and keeps its size. While a test process can write to it, only
        // single numbers are read, through `number`, and any value of those is valid.
        let bytes = unsafe { MmapMut::map_mut(&file) }.on("map", &path)?;
        Ok(Self { path, bytes, ranges: SlotRanges::default(), active: Vec::new() })
    }

    /// Readies the record for a new process.
    pub fn reset(&mut self, orders: &Orders, max_stack_mib: u32) {
        (self.ranges, self.active) = (orders.ranges.clone(), orders.active.clone());
        self.fill(layout::REACHED, 0);
        self.fill(layout::INFECTED, 0);
        self.fill(layout::ARMED, if orders.is_watching { layout::WATCHED } else { layout::IDLE });
        orders.active.iter().for_each(|&slot| self.bytes[layout::ARMED + slot as usize] = layout::IDLE);
        orders
            .tries
            .iter()
            .for_each(|&(slot, _)| self.bytes[layout::ARMED + slot as usize] = layout::WATCHED);
        self.bytes[..layout::HEADER_USED].fill(0);
        self.set_words(layout::COUNTING, [orders.is_watching.into()]);
        self.set_words(layout::WATCHING, [orders.is_watching.into()]);
        self.set_words(layout::FINGERPRINTING, [orders.is_fingerprinting.into()]);
        self.set_words(layout::STOPPING, [orders.stopping as u32]);
        self.set_words(layout::MAX_STACK_MIB, [max_stack_mib]);
        self.set_words(layout::RANGE_COUNT, [orders.ranges.len() as u32]);
        self.set_words(layout::RANGES, orders.ranges.iter().flat_map(|range| [range.start, range.end]));
        self.set_names(layout::ONLY_COUNT, layout::ONLY, &orders.only);
        self.set_names(layout::LEFT_OUT_COUNT, layout::LEFT_OUT, &orders.left_out);
        let settings = orders.settings.join("\n");
        self.bytes[layout::SETTINGS..layout::ARMED][..settings.len()].copy_from_slice(settings.as_bytes());
        self.set_words(layout::SETTINGS_LENGTH, [settings.len() as u32]);
        self.set_words(layout::REPEAT_COUNT, [orders.repeats.len() as u32]);
        for (repeat, at) in orders.repeats.iter().zip((layout::REPEATS..layout::TRIES).step_by(16)) {
            self.bytes[at..at + 8].copy_from_slice(&repeat.test.0.to_ne_bytes());
            let when = if repeat.is_parallel { layout::AFTER_PAUSE } else { 0 };
            self.set_words(at + 8, [repeat.slot.unwrap_or(SLOTS), repeat.stopping as u32 | when]);
        }
        self.set_words(layout::TRY_COUNT, [orders.tries.len() as u32]);
        for (&(slot, test), at) in orders.tries.iter().zip((layout::TRIES..layout::SETTINGS).step_by(16)) {
            self.bytes[at..at + 8].copy_from_slice(&test.0.to_ne_bytes());
            self.set_words(at + 8, [slot]);
        }
    }

    /// Counting slows loops, so the steps of a process that is not watched are counted only when asked for.
    pub fn count_steps(&mut self, is_wanted: bool) {
        let is_watching = self.number::<u32>(layout::WATCHING) != 0;
        self.set_words(layout::COUNTING, [(is_wanted || is_watching).into()]);
    }

    pub fn progress(&self) -> Progress {
        Progress {
            test: NameHash(self.number(layout::CURRENT)),
            begun: self.number(layout::BEGUN),
            steps: self.number(layout::STEPS),
            firings: self.number(layout::FIRINGS),
        }
    }

    /// Whether a process found the record and switched on the mutants that it was given.
    pub fn guards_were_live(&self) -> bool {
        let is_on = |&slot: &u32| self.bytes[layout::ARMED + slot as usize] == layout::ACTIVE;
        self.number::<u32>(layout::LEADER) != 0 && self.active.iter().all(is_on)
    }

    /// Reads what the process left. Its tree must have ended.
    pub fn read(&self) -> Log {
        let length = self.number::<u32>(layout::LOG_LENGTH) as usize;
        let words: Vec<u32> =
            (0..length.min(layout::LOG_WORDS)).map(|at| self.number(layout::LOG + 4 * at)).collect();
        let hit = |slot: u32| {
            let infected = self.bytes[layout::INFECTED + slot as usize] != 0;
            (infected || self.bytes[layout::REACHED + slot as usize] != 0).then(|| Hit::new(slot, infected))
        };
        let eight = |array: usize, first: u32| self.bytes[array + first as usize..][..8] != [0; 8];
        let groups = self.ranges.iter().flat_map(|range| range.clone().step_by(8));
        let groups = groups.filter(|&first| eight(layout::REACHED, first) || eight(layout::INFECTED, first));
        let unlogged: Vec<Hit> = groups.flat_map(|first| first..first + 8).filter_map(hit).collect();
        let (steps, truncated) = (self.number(layout::STEPS), length > layout::LOG_WORDS);
        let on_fingerprints = (self.number::<u32>(layout::FINGERPRINTING) != 0)
            .then(|| Duration::from_nanos(self.number(layout::FINGERPRINT_TIME)));
        Log { steps, truncated, on_fingerprints, ..parser::parse(&words, &unlogged) }
    }

    fn fill(&mut self, array: usize, value: u8) {
        for range in self.ranges.iter() {
            self.bytes[array + range.start as usize..array + range.end as usize].fill(value);
        }
    }

    fn number<Number: Into<u64>>(&self, offset: usize) -> Number {
        // SAFETY: offsets from `layout` are aligned and inside the mapping.
        unsafe { self.bytes.as_ptr().add(offset).cast::<Number>().read_volatile() }
    }

    fn set_words(&mut self, offset: usize, words: impl IntoIterator<Item = u32>) {
        for (place, word) in self.bytes[offset..].as_chunks_mut().0.iter_mut().zip(words) {
            *place = word.to_ne_bytes();
        }
    }

    /// The hook searches these lists, so they are sorted.
    fn set_names(&mut self, count: usize, array: usize, names: &[NameHash]) {
        let mut names = names[..names.len().min(layout::MOST_NAMES)].to_vec();
        names.sort_unstable();
        self.set_words(count, [names.len() as u32]);
        for (place, name) in self.bytes[array..].as_chunks_mut().0.iter_mut().zip(names) {
            *place = name.0.to_ne_bytes();
        }
    }
}

/// The file is sparse, and a store to a hole on a full disk is a fatal signal. So the parts that the
/// engine stores to are written first, where a full disk is an error.
fn allocate(mut file: &File, ranges: &[Range<u32>]) -> io::Result<()> {
    file.set_len(layout::SIZE as u64)?;
    let arrays = [layout::ARMED, layout::REACHED, layout::INFECTED];
    let parts =
        ranges.iter().flat_map(|range| arrays.map(|array| (array + range.start as usize, range.len())));
    for (offset, length) in parts.chain([(0, layout::ARMED)]) {
        file.seek(SeekFrom::Start(offset as u64))?;
        io::copy(&mut io::repeat(0).take(length as u64), &mut file)?;
    }
    Ok(())
}
