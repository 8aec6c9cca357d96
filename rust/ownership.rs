//! Names what lies in the cache, and marks the directories there that belong to a root, so that
//! they can be removed safely.

use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::Result;
use crate::files;

pub const OUTCOMES: &str = "outcomes";
pub const SNAPSHOTS: &str = "work";
pub const HELPERS: &str = "helper";
pub const HISTORY: &str = "history";
pub const CANARY: &str = "canary";
pub const CONFIGURATION_LOCK: &str = "configuration.lock";
/// All that go-mutants puts in the cache directory, which may hold the user's files too.
pub const IN_CACHE: [&str; 6] = [OUTCOMES, SNAPSHOTS, HELPERS, HISTORY, CANARY, CONFIGURATION_LOCK];

/// Names the root, and tells by its age when the directory was last used.
pub const MARKER: &str = "go-mutants-root";
const LONG: Duration = Duration::from_secs(14 * 24 * 3600);

pub struct Owned {
    pub directory: Utf8PathBuf,
    pub root_is_gone: bool,
    pub is_long_unused: bool,
    pub marked_at: SystemTime,
}

/// Closes the folders of the cache to other users, since they hold source code and test output. An
/// earlier version, or a CI system that restored them, may have left them open.
pub fn make_private(cache: &Utf8Path) {
    for folder in IN_CACHE.map(|name| cache.join(name)).iter().filter(|path| path.is_dir()) {
        // A cache that cannot be changed is reported by whatever has to write there.
        let _ = files::create_private_directory(folder);
    }
}

/// `directory` lies in one of the cache's folders. Both are made, if need be, and private.
pub fn mark(directory: &Utf8Path, root: &Utf8Path) -> Result<()> {
    // A folder that a group shares is its owner's to close. What is marked there is private all the same.
    let _ = directory.parent().map(files::create_private_directory);
    files::create_private_directory(directory)?;
    files::replace(directory.join(MARKER), root.as_str())
}

pub fn marked_in(parent: &Utf8Path) -> impl Iterator<Item = Owned> + use<> {
    parent.read_dir_utf8().into_iter().flatten().flatten().filter_map(|entry| {
        let marker = entry.path().join(MARKER);
        let root_is_gone = !Utf8Path::new(&files::read_text(&marker).ok()?).exists();
        let marked_at = marker.metadata().ok()?.modified().ok()?;
        let is_long_unused = marked_at.elapsed().is_ok_and(|age| age > LONG);
        Some(Owned { directory: entry.into_path(), root_is_gone, is_long_unused, marked_at })
    })
}
