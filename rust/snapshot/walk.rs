//! Lists a part of the user's tree.

use std::fs;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

use super::manifest::Entry;

/// Passes over what cannot be read or copied, such as a container's volume or a socket: a
/// test that needs it fails in the baseline, and says so there.
pub fn walk(
    top: &Path,
    excluded: &[Utf8PathBuf],
    mut passed_over: Vec<PathBuf>,
) -> impl Iterator<Item = (PathBuf, Entry)> + use<> {
    passed_over.extend(excluded.iter().map(PathBuf::from));
    let mut walk = ignore::WalkBuilder::new(top);
    walk.standard_filters(false).filter_entry(move |found| !passed_over.iter().any(|p| p == found.path()));
    let top_is_link = top.is_symlink();
    walk.max_depth(top_is_link.then_some(0)).build().flatten().filter_map(|found| {
        let path = found.into_path();
        let metadata = fs::symlink_metadata(&path).ok()?;
        let entry = match metadata.file_type() {
            kind if kind.is_dir() => Entry::Directory,
            kind if kind.is_symlink() => Entry::Link { target: fs::read_link(&path).ok()? },
            kind if kind.is_file() => Entry::file(path.clone(), &metadata),
            _ => return None,
        };
        Some((path, entry))
    })
}
