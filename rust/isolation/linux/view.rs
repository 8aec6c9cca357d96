//! One worker's view of the file system, in which changes are made to copies in memory.

use std::fs::{self, Permissions};
use std::io;
use std::path::PathBuf;

use rustix::fs::fstatvfs;

use super::mounts::{Layout, Mounted, mount_double, path_of};
use super::namespaces::{Namespace, Privilege};
use crate::files;

pub struct View {
    pub namespace: Namespace,
    mounted: Mounted,
    temporary: PathBuf,
    /// What is made in the temporary directory's overlay before any process runs.
    own_entries: Vec<PathBuf>,
    unchanged: State,
}

/// Any change makes a file among the changes, unless it is to the top directory of an overlay.
#[derive(PartialEq)]
struct State {
    free_inodes: u64,
    tops: Vec<Permissions>,
}

impl State {
    fn of(mounted: &Mounted) -> io::Result<Self> {
        let tops = mounted.layers.iter().map(|(_, changes)| Ok(changes.metadata()?.permissions()));
        Ok(Self { free_inodes: fstatvfs(&mounted.changes)?.f_ffree, tops: tops.collect::<io::Result<_>>()? })
    }
}

impl View {
    pub fn new(privilege: &Privilege, layout: &Layout) -> io::Result<Self> {
        let (namespace, mounted) = privilege.new_mounts(|| mount_double(layout))?;
        let (unchanged, temporary) = (State::of(&mounted)?, layout.temporary.clone());
        let mut view = Self { namespace, mounted, temporary, own_entries: Vec::new(), unchanged };
        view.own_entries = view.changed_in_temporary()?;
        Ok(view)
    }

    /// The bytes that the changes take.
    pub fn size(&self) -> u64 {
        fstatvfs(&self.mounted.changes).map_or(0, |found| (found.f_blocks - found.f_bfree) * found.f_frsize)
    }

    /// Says whether the view is as new, once new temporary files have been removed. Any other change
    /// can only be undone by making another view. No process may be running in it.
    pub fn clean(&self) -> bool {
        let is_unchanged = || State::of(&self.mounted).is_ok_and(|now| now == self.unchanged);
        if is_unchanged() {
            return true;
        }
        for path in self.changed_in_temporary().unwrap_or_default() {
            if !self.own_entries.contains(&path) && fs::symlink_metadata(&path).is_err() {
                let _ =
                    files::remove(path_of(&self.mounted.root).join(path.strip_prefix("/").unwrap_or(&path)));
            }
        }
        is_unchanged()
    }

    fn changed_in_temporary(&self) -> io::Result<Vec<PathBuf>> {
        let layer = self.mounted.layers.iter().find(|(place, _)| *place == self.temporary);
        let (_, changes) =
            layer.ok_or_else(|| io::Error::other("no overlay fits the temporary directory"))?;
        fs::read_dir(path_of(changes))?.map(|entry| Ok(self.temporary.join(entry?.file_name()))).collect()
    }
}
