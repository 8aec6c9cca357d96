//! Stops a mutant that writes without end before it has filled the disk.

use std::time::{Duration, Instant};

use camino::Utf8Path;

/// What a mutant may always write, if the disk has twice as much room.
const USUAL_LIMIT: u64 = 1 << 30;
const LEAST_LIMIT: u64 = 16 << 20;
const FACTOR: u64 = 4;
/// Adding up a directory of many files takes long, so it gets only one part in so many of the time.
const TIME_SHARE: u32 = 20;
/// With less free space than this, a test's failure is not believed.
const LEAST_FREE_SPACE: u64 = 4 << 20;

/// Follows what one process has written.
pub struct DiskGauge<'a> {
    /// The directories whose disks it writes to.
    places: Vec<&'a Utf8Path>,
    /// The most that the tests have written with no mutant. `None` if there is no limit.
    usual: Option<u64>,
    next_reading: Option<Instant>,
    pub peak: u64,
    limit: Option<u64>,
}

impl<'a> DiskGauge<'a> {
    pub fn new(places: Vec<&'a Utf8Path>, usual: Option<u64>) -> Self {
        Self { places, usual, next_reading: None, peak: 0, limit: None }
    }

    fn free_space(&self) -> impl Iterator<Item = (u64, &'a Utf8Path)> {
        self.places.iter().filter_map(|&place| Some((fs4::available_space(place).ok()?, place)))
    }

    fn room(&self) -> u64 {
        self.free_space().min().map_or(u64::MAX, |(free, _)| free)
    }

    /// Gives the limit if the process has passed it.
    pub fn review(&mut self, size: impl FnOnce() -> u64) -> Option<u64> {
        let start = Instant::now();
        if self.next_reading.is_none_or(|next| start >= next) {
            self.peak = self.peak.max(size());
            self.next_reading = Some(start + (start.elapsed() * TIME_SHARE).min(Duration::from_secs(1)));
        }
        let usual = self.usual.filter(|_| self.peak > LEAST_LIMIT)?;
        self.limit =
            Some(limit(usual, self.room().saturating_add(self.peak))).filter(|&limit| self.peak > limit);
        self.limit
    }

    /// Whether a process that did not pass may have passed on a disk that no other was writing to.
    pub fn was_short_of_room(&self, output: &str) -> bool {
        self.limit.is_some_and(|limit| limit < USUAL_LIMIT)
            || self.full_place().is_some()
            || (output.contains("no space left on device") && self.room() < 4 * USUAL_LIMIT)
    }

    /// A place that is full, and not of what this process wrote.
    pub fn full_place(&self) -> Option<&'a Utf8Path> {
        let (free, place) = self.free_space().min()?;
        (free < LEAST_FREE_SPACE && self.limit.is_none()).then_some(place)
    }
}

fn limit(usual: u64, room: u64) -> u64 {
    (room / 2).clamp(LEAST_LIMIT, USUAL_LIMIT).max(FACTOR * usual)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_shrinks_with_the_disk_but_not_below_what_the_tests_need() {
        assert_eq!(limit(0, u64::MAX), 1 << 30);
        assert_eq!(limit(0, 128 << 20), 64 << 20);
        assert_eq!(limit(30 << 20, 128 << 20), 120 << 20);
        assert_eq!(limit(1 << 30, u64::MAX), 4 << 30);
    }
}
