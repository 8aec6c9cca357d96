//! Measures the cache directory and keeps it small. Only directories with our marker are touched.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::Result;
use crate::ownership::Owned;
use crate::snapshot::Slot;
use crate::{files, ownership};

pub const DAY: Duration = Duration::from_secs(24 * 3600);
pub const DAYS_KEPT: u32 = 30;
const MOST_OUTCOME_BYTES: u64 = 1 << 30;

/// A folder of the cache directory.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Outcomes,
    Snapshots,
    Helpers,
    History,
}

impl Part {
    pub const ALL: [Self; 4] = [Self::Outcomes, Self::Snapshots, Self::Helpers, Self::History];

    pub fn folder(self) -> &'static str {
        [ownership::OUTCOMES, ownership::SNAPSHOTS, ownership::HELPERS, ownership::HISTORY][self as usize]
    }

    fn directories(self, cache: &Utf8Path) -> Vec<Utf8PathBuf> {
        ownership::marked_in(&cache.join(self.folder())).map(|owned| owned.directory).collect()
    }

    pub fn size(self, cache: &Utf8Path) -> u64 {
        self.directories(cache).iter().flat_map(|directory| contents(directory)).map(|file| file.bytes).sum()
    }

    /// Removes what has not been used for so long. What a run is using stays.
    fn remove_unused(self, cache: &Utf8Path, age: Duration) -> Result<()> {
        let is_old = |file: &File| file.used.elapsed().map_or(age.is_zero(), |unused| unused >= age);
        // A run claims its snapshot first, and then marks each other directory that it uses.
        let snapshots = ownership::marked_in(&cache.join(ownership::SNAPSHOTS));
        let running = snapshots.filter(|owned| Slot::is_in_use(&owned.directory));
        let first_start = running.map(|owned| owned.marked_at).min();
        for Owned { directory, marked_at, .. } in ownership::marked_in(&cache.join(self.folder())) {
            // What a run reads it touches, so any longer age spares it anyway.
            if self != Self::Snapshots && first_start.is_some_and(|start| marked_at >= start) && age < DAY {
                continue;
            }
            let (old, recent): (Vec<_>, Vec<_>) = contents(&directory).partition(is_old);
            match self {
                Self::History => {}
                Self::Snapshots if recent.is_empty() => Slot::remove_if_idle(&directory)?,
                Self::Snapshots => {}
                _ if recent.is_empty() => files::remove(&directory)?,
                Self::Helpers => {}
                _ => remove_files(old)?,
            }
        }
        Ok(())
    }
}

struct File {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

fn contents(directory: &Utf8Path) -> impl Iterator<Item = File> + use<> {
    ignore::WalkBuilder::new(directory).standard_filters(false).build().flatten().filter_map(|entry| {
        let metadata = entry.metadata().ok().filter(|metadata| !metadata.is_dir())?;
        Some(File { bytes: metadata.len(), used: metadata.modified().ok()?, path: entry.into_path() })
    })
}

fn remove_files(all: impl IntoIterator<Item = File>) -> Result<()> {
    for file in all.into_iter().filter(|file| !file.path.ends_with(ownership::MARKER)) {
        files::remove(&file.path)?;
        // This fails, as it should, unless the directory is now empty.
        let _ = file.path.parent().map(fs::remove_dir);
    }
    Ok(())
}

/// Leaves the history, which cannot be made again.
pub fn collect_garbage(cache: &Utf8Path, age: Duration) -> Result<()> {
    Part::ALL.into_iter().try_for_each(|part| part.remove_unused(cache, age))
}

/// Bounds the outcomes by age and by size. Snapshots, helpers and the history bound themselves.
pub fn daily(cache: &Utf8Path) -> Result<()> {
    let stamp = cache.join(Part::Outcomes.folder()).join("tidied");
    if stamp.metadata().and_then(|m| m.modified()).is_ok_and(|time| time.elapsed().is_ok_and(|age| age < DAY))
    {
        return Ok(());
    }
    files::write(stamp, "")?;
    Part::Outcomes.remove_unused(cache, DAY * DAYS_KEPT)?;
    let mut all: Vec<File> =
        Part::Outcomes.directories(cache).iter().flat_map(|directory| contents(directory)).collect();
    all.sort_by_key(|file| std::cmp::Reverse(file.used));
    let mut kept = 0;
    remove_files(all.into_iter().filter(|file| {
        kept += file.bytes;
        kept > MOST_OUTCOME_BYTES
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn once_a_day_what_is_too_old_goes_and_then_the_oldest_of_what_is_too_much() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = Utf8Path::from_path(scratch.path()).unwrap();
        let store = cache.join(ownership::OUTCOMES).join("module");
        ownership::mark(&store, cache).unwrap();
        let put = |name: &str, days: u32, bytes: u64| {
            let sparse = fs::File::create(store.join(name)).unwrap();
            sparse.set_len(bytes).and_then(|()| sparse.set_modified(SystemTime::now() - DAY * days)).unwrap();
            store.join(name)
        };
        let after_upkeep =
            |paths: [Utf8PathBuf; 2]| daily(cache).map(|()| paths.map(|path| path.exists())).unwrap();
        assert_eq!(after_upkeep([put("a", DAYS_KEPT - 1, 1), put("b", DAYS_KEPT + 1, 1)]), [true, false]);
        let large = [put("c", 1, MOST_OUTCOME_BYTES / 2), put("d", 2, MOST_OUTCOME_BYTES / 2)];
        assert_eq!(after_upkeep(large.clone()), [true, true]);
        files::remove(cache.join(ownership::OUTCOMES).join("tidied")).unwrap();
        assert_eq!(after_upkeep(large), [true, false]);
    }
}
