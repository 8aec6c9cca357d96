//! What a snapshot holds, by the absolute paths that things have in the user's file system.

use std::collections::BTreeMap;
use std::fs::{Metadata, Permissions};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// What a faithful copy shares with its original.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub length: u64,
    pub modified: SystemTime,
    permissions: Permissions,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Self { length: metadata.len(), modified, permissions: metadata.permissions() }
    }
}

/// When the file last changed in any way. Unlike the modification time, no program can set this.
#[cfg(unix)]
pub fn changed_at(metadata: &Metadata) -> (i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(windows)]
pub fn changed_at(metadata: &Metadata) -> (i64, i64) {
    use std::os::windows::fs::MetadataExt;
    (metadata.creation_time().max(metadata.last_write_time()) as i64, 0)
}

/// Tells one state of a file from any other, and from any other file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub inode: u64,
    pub changed_at: (i64, i64),
}

impl Version {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        // The standard library does not give a file's index, and this is as good at telling two apart.
        #[cfg(windows)]
        let inode = std::os::windows::fs::MetadataExt::creation_time(metadata);
        Self { inode, changed_at: changed_at(metadata) }
    }
}

#[derive(Clone, Debug)]
pub enum Entry {
    Directory,
    File {
        origin: PathBuf,
        stamp: Stamp,
        version: Version,
    },
    Link {
        target: PathBuf,
    },
    /// A file that differs from the user's, since theirs leads back to their tree.
    Text(String),
}

impl Entry {
    pub fn file(origin: PathBuf, metadata: &Metadata) -> Self {
        Self::File { origin, stamp: Stamp::of(metadata), version: Version::of(metadata) }
    }
}

#[derive(Debug, Default)]
pub struct Manifest {
    entries: BTreeMap<PathBuf, Entry>,
}

impl Manifest {
    /// Adds the directories above the path too.
    pub fn insert(&mut self, path: PathBuf, entry: Entry) {
        for ancestor in path.ancestors().skip(1) {
            if self.entries.insert(ancestor.to_owned(), Entry::Directory).is_some() {
                break;
            }
        }
        self.entries.insert(path, entry);
    }

    pub fn get(&self, path: &Path) -> Option<&Entry> {
        self.entries.get(path)
    }

    /// Whether the path is copied for its own sake, not as one of the directories above what is.
    pub fn holds_content(&self, path: &Path) -> bool {
        self.files_below(path).any(|file| file == path || file.parent() == Some(path))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&PathBuf, &Entry)> {
        self.entries.iter()
    }

    /// The path and everything below it, parents first.
    pub fn below<'a>(&'a self, top: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a Entry)> {
        let from_top = self.entries.range::<Path, _>((Bound::Included(top), Bound::Unbounded));
        from_top.take_while(move |(path, _)| path.starts_with(top))
    }

    pub fn files_below<'a>(&'a self, top: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.below(top).filter(|(_, entry)| !matches!(entry, Entry::Directory)).map(|(path, _)| path)
    }

    pub fn remove_below(&mut self, top: &Path) {
        for path in self.below(top).map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            self.entries.remove(&path);
        }
    }
}
