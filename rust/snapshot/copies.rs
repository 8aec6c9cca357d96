//! Remembers which of the user's files each copy in a tree was made from.
//!
//! Sizes and times cannot tell. When `mv` swaps two directories from one archive, the files in them
//! keep every time that they had, and only their inodes differ.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};

use super::manifest::Version;
use crate::files;

type Pairing = [u8; 16];

#[derive(Default)]
pub struct Copies {
    file: Utf8PathBuf,
    before: HashSet<Pairing>,
    now: HashSet<Pairing>,
}

/// Ceases to match when either file changes, so an outdated list is never believed.
fn pairing(path: &Path, original: Version, copy: &Metadata) -> Pairing {
    let mut hasher = blake3::Hasher::new();
    hasher.update(path.as_os_str().as_encoded_bytes());
    for Version { inode, changed_at } in [original, Version::of(copy)] {
        hasher.update([inode as i64, changed_at.0, changed_at.1].map(i64::to_le_bytes).as_flattened());
    }
    *hasher.finalize().as_bytes().first_chunk().expect("a hash is longer")
}

impl Copies {
    /// The list lies beside the tree at `top`.
    pub fn load(top: &Utf8Path) -> Self {
        let file = top.with_extension("copies");
        let before = fs::read(&file).unwrap_or_default().as_chunks().0.iter().copied().collect();
        Self { file, before, now: HashSet::new() }
    }

    pub fn contains(&self, path: &Path, original: Version, copy: &Metadata) -> bool {
        self.before.contains(&pairing(path, original, copy))
    }

    pub fn insert(&mut self, path: &Path, original: Version, copy: &Metadata) {
        self.now.insert(pairing(path, original, copy));
    }

    pub fn store(self) {
        if self.now != self.before {
            // Without the list, the next run only copies more.
            let _ = files::replace(&self.file, Vec::from_iter(self.now).as_flattened());
        }
    }
}
