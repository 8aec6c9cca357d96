//! Puts back a directory's own attributes, which costs far less than copying all that it holds again.

use std::fs::{self, FileTimes, Permissions};
use std::path::Path;
use std::time::SystemTime;

use crate::files;

/// Every directory of a fresh copy has the same.
pub struct Attributes {
    permissions: Permissions,
    /// What is only compared: the owner, the group, and the size of the list of extended attributes.
    others: (u32, u32, usize),
}

impl Attributes {
    #[cfg(target_os = "linux")]
    pub fn of(directory: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let metadata = directory.metadata().ok().filter(fs::Metadata::is_dir)?;
        let extended = rustix::fs::listxattr(directory, &mut [0u8; 0]).unwrap_or(0);
        Some(Self { permissions: metadata.permissions(), others: (metadata.uid(), metadata.gid(), extended) })
    }

    /// Only Linux's watch tells a directory's attributes from what it holds.
    #[cfg(not(target_os = "linux"))]
    pub fn of(_directory: &Path) -> Option<Self> {
        None
    }

    /// Says whether the directory is now as in a fresh copy.
    pub fn give_to(&self, directory: &Path) -> bool {
        let now = SystemTime::now();
        // A link that has taken its place, or a parent's, must not be followed.
        dunce::canonicalize(directory).is_ok_and(|real| real == directory)
            && Self::of(directory).is_some_and(|found| found.others == self.others)
            && fs::set_permissions(directory, self.permissions.clone()).is_ok()
            && files::set_times(directory, FileTimes::new().set_accessed(now).set_modified(now)).is_ok()
    }
}
