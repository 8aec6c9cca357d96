//! Notices changes by looking at every file, where the system cannot report them in time.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::manifest::{Entry, Stamp, changed_at};
use super::sensor::{Activity, Sensor};
use super::tree::Tree;

#[derive(PartialEq)]
enum Look {
    Missing,
    Directory,
    Other(Stamp, (i64, i64)),
}

pub struct Scan {
    /// In the order of the manifest.
    looks: Vec<Look>,
    of_interest: BTreeSet<PathBuf>,
}

fn look(copy: &Path) -> Look {
    match fs::symlink_metadata(copy) {
        Err(_) => Look::Missing,
        Ok(metadata) if metadata.is_dir() => Look::Directory,
        Ok(metadata) => Look::Other(Stamp::of(&metadata), changed_at(&metadata)),
    }
}

impl Scan {
    pub fn new(tree: &Tree, of_interest: &BTreeSet<PathBuf>) -> Self {
        let mut scan = Self { looks: Vec::new(), of_interest: of_interest.clone() };
        scan.reset(tree, &Activity::default());
        scan
    }
}

/// A file system that updates access times lazily still updates one that is this old.
fn forget_access(copy: &Path) {
    let _ = crate::files::set_times(copy, fs::FileTimes::new().set_accessed(UNIX_EPOCH));
}

impl Sensor for Scan {
    fn collect(&mut self, tree: &Tree, activity: &mut Activity) {
        for ((path, entry), known) in tree.manifest().iter().zip(&mut self.looks) {
            let copy = tree.locate_native(path);
            let was_read =
                || fs::metadata(&copy).is_ok_and(|m| m.accessed().is_ok_and(|time| time != UNIX_EPOCH));
            if look(&copy) != *known {
                activity.changed.insert(path.clone());
            } else if matches!(entry, Entry::Directory) {
                let children =
                    fs::read_dir(&copy).into_iter().flatten().flatten().map(|c| path.join(c.file_name()));
                activity.changed.extend(children.filter(|child| tree.manifest().get(child).is_none()));
            } else if self.of_interest.contains(path) && was_read() {
                activity.opened.insert(path.clone());
                forget_access(&copy);
                *known = look(&copy);
            }
        }
    }

    fn reset(&mut self, tree: &Tree, _: &Activity) -> bool {
        self.of_interest.iter().for_each(|path| forget_access(&tree.locate_native(path)));
        self.looks = tree.manifest().iter().map(|(path, _)| look(&tree.locate_native(path))).collect();
        true
    }
}
