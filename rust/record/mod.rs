//! The file that a test process and the engine both map: the engine's orders go in, and what the
//! process did comes out.

mod layout;
mod log;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use camino::Utf8PathBuf;
use memmap2::MmapMut;

use crate::error::{OnPath, Result};
pub use layout::{MOST_RANGES, MOST_TESTS, MOST_WRITERS, SLOTS};
pub use log::{ENVIRONMENT, Hit, Log, LoggedTest, Status, UNKNOWN};

/// Which guards do anything.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arming {
    /// None.
    Idle,
    /// All record reach and infection.
    Watched,
    /// The mutant in this slot is on.
    Active(u32),
}

#[derive(Clone, Copy)]
pub struct Orders<'a> {
    pub arming: Arming,
    /// The indexes of the tests to run, ascending, or `None` for all.
    pub plan: Option<&'a [u32]>,
    /// The indexes of the tests that only one process at a time may be in.
    pub turns: &'a [u32],
    /// Log what each test reached and changed.
    pub observe: bool,
    /// End a test as soon as it has failed, though that skips any clean-up that is not deferred.
    pub hasty: bool,
    pub table: &'a Arc<SlotTable>,
}

/// The part of the record that a program can touch. The work for each process grows with it.
#[derive(Default)]
pub struct SlotTable {
    /// The slots in use. Each range starts and ends at a multiple of 8.
    pub ranges: Vec<Range<u32>>,
    /// The slot of a function, and that of a variable which it may write.
    pub writers: Vec<[u32; 2]>,
}

pub struct Record {
    pub path: Utf8PathBuf,
    bytes: MmapMut,
    table: Arc<SlotTable>,
    arming: Arming,
}

impl Record {
    /// `whole` holds every slot of the run.
    pub fn create(path: Utf8PathBuf, whole: &SlotTable) -> Result<Self> {
        let file = File::create_new(&path).on("create", &path)?;
        allocate(&file, whole).on("write", &path)?;
        // SAFETY: the file is ours and keeps its size. While a test process can write to it, only
        // single words are read, through `word`, and any value of those is valid.
        let bytes = unsafe { MmapMut::map_mut(&file) }.on("map", &path)?;
        Ok(Self { path, bytes, table: Arc::default(), arming: Arming::Idle })
    }

    /// Readies the record for a new process.
    pub fn reset(&mut self, orders: &Orders, max_stack_mib: u32) {
        match self.arming {
            Arming::Idle => {}
            Arming::Watched => self.fill(layout::ARMED, layout::IDLE),
            Arming::Active(slot) => self.bytes[layout::ARMED + slot as usize] = layout::IDLE,
        }
        if !Arc::ptr_eq(&self.table, orders.table) {
            self.table = orders.table.clone();
            let bounds: Vec<u32> =
                orders.table.ranges.iter().flat_map(|range| [range.start, range.end]).collect();
            self.set_words(layout::RANGES, &bounds);
            self.set_words(layout::WRITERS, orders.table.writers.as_flattened());
        }
        self.fill(layout::REACHED, 0);
        self.fill(layout::INFECTED, 0);
        self.arming = orders.arming;
        let watched = orders.arming == Arming::Watched;
        if watched {
            self.fill(layout::ARMED, layout::WATCHED);
        }
        let plan = orders.plan.unwrap_or_default();
        self.bytes[..layout::HEADER_USED].fill(0);
        self.set_words(layout::COUNTING, &[watched.into()]);
        self.set_words(layout::OBSERVING, &[orders.observe.into()]);
        self.set_words(layout::HASTY, &[orders.hasty.into()]);
        self.set_words(layout::MAX_STACK_MIB, &[max_stack_mib]);
        self.set_words(layout::RANGE_COUNT, &[self.table.ranges.len() as u32]);
        self.set_words(layout::WRITER_COUNT, &[self.table.writers.len() as u32]);
        self.set_words(layout::PLAN_LENGTH, &[plan.len() as u32]);
        self.set_words(layout::PLAN, plan);
        self.set_words(layout::TURN_COUNT, &[orders.turns.len() as u32]);
        self.set_words(layout::TURNS, orders.turns);
    }

    /// Counting slows loops, so it starts only once a process has outlived the usual few milliseconds.
    pub fn count_steps(&mut self) {
        self.set_words(layout::COUNTING, &[1]);
    }

    pub fn steps(&self) -> u64 {
        // SAFETY: the offset is aligned and inside the mapping.
        unsafe { self.bytes.as_ptr().add(layout::STEPS).cast::<u64>().read_volatile() }
    }

    /// The index of the test that began last.
    pub fn current_test(&self) -> Option<u32> {
        self.word(layout::STARTED).checked_sub(1)
    }

    pub fn is_waiting_for_a_turn(&self) -> bool {
        self.word(layout::WAITING) != 0
    }

    /// Whether a process found the record and switched on the mutant that it was given.
    pub fn guards_were_live(&self) -> bool {
        let switched_on = |slot: u32| self.bytes[layout::ARMED + slot as usize] == layout::ACTIVE;
        self.word(layout::LEADER) != 0 && !matches!(self.arming, Arming::Active(slot) if !switched_on(slot))
    }

    /// Reads what the process left. Its tree must have ended.
    pub fn read(&self) -> Log {
        let length = self.word(layout::LOG_LENGTH) as usize;
        let words: Vec<u32> =
            (0..length.min(layout::LOG_WORDS)).map(|at| self.word(layout::LOG + 4 * at)).collect();
        let hit = |slot: u32| {
            let infected = self.bytes[layout::INFECTED + slot as usize] != 0;
            (infected || self.bytes[layout::REACHED + slot as usize] != 0).then(|| Hit::new(slot, infected))
        };
        let eight = |array: usize, first: u32| self.bytes[array + first as usize..][..8] != [0; 8];
        let groups = self.table.ranges.iter().flat_map(|range| range.clone().step_by(8));
        let groups = groups.filter(|&first| eight(layout::REACHED, first) || eight(layout::INFECTED, first));
        let unlogged: Vec<Hit> = groups.flat_map(|first| first..first + 8).filter_map(hit).collect();
        Log::parse(&words, &unlogged, self.steps(), length > layout::LOG_WORDS)
    }

    fn fill(&mut self, array: usize, value: u8) {
        for range in &self.table.ranges {
            self.bytes[array + range.start as usize..array + range.end as usize].fill(value);
        }
    }

    fn word(&self, offset: usize) -> u32 {
        // SAFETY: offsets from `layout` are aligned and inside the mapping.
        unsafe { self.bytes.as_ptr().add(offset).cast::<u32>().read_volatile() }
    }

    fn set_words(&mut self, offset: usize, words: &[u32]) {
        for (place, word) in self.bytes[offset..].chunks_exact_mut(4).zip(words) {
            place.copy_from_slice(&word.to_ne_bytes());
        }
    }
}

/// The file is sparse, and a store to a hole on a full disk is a fatal signal. So the parts that the
/// engine stores to are written first, where a full disk is an error.
fn allocate(mut file: &File, table: &SlotTable) -> io::Result<()> {
    file.set_len(layout::SIZE as u64)?;
    let arrays = [layout::ARMED, layout::REACHED, layout::INFECTED];
    let parts =
        table.ranges.iter().flat_map(|range| arrays.map(|array| (array + range.start as usize, range.len())));
    for (offset, length) in parts.chain([(0, layout::WRITERS + 8 * table.writers.len())]) {
        file.seek(SeekFrom::Start(offset as u64))?;
        io::copy(&mut io::repeat(0).take(length as u64), &mut file)?;
    }
    Ok(())
}
