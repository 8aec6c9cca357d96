//! Keeps processes on the machine's network from meeting on a fixed port.
//!
//! A process owns a port from when it first binds it until it ends. Another that binds the port or
//! connects to it meanwhile is refused, and runs again once the port is free. The claim is a hard
//! link to the owner's file, named for the port, which `gohelper/_std/os.go` can make and check too.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub fn claim_file(directory: &Path, port: u16) -> PathBuf {
    directory.join(port.to_string())
}

/// One process's part in the claims.
#[derive(Clone)]
pub struct Claims {
    pub directory: PathBuf,
    /// The process's own file.
    pub owner: PathBuf,
}

impl Claims {
    fn file(&self, port: u16) -> PathBuf {
        claim_file(&self.directory, port)
    }

    fn is_own(&self, port: u16) -> bool {
        same_file::is_same_file(self.file(port), &self.owner).unwrap_or(false)
    }

    /// Says whether the port is now this process's.
    pub fn take(&self, port: u16) -> bool {
        // On a disk that has no hard links, ports go unclaimed.
        let linked = fs::hard_link(&self.owner, self.file(port));
        !linked.is_err_and(|error| error.kind() == ErrorKind::AlreadyExists) || self.is_own(port)
    }

    #[cfg(target_os = "linux")]
    pub fn is_anothers(&self, port: u16) -> bool {
        self.file(port).exists() && !self.is_own(port)
    }

    /// Gives the ports that were this process's.
    pub fn release(&self) -> BTreeSet<u16> {
        let entries = fs::read_dir(&self.directory).into_iter().flatten().flatten();
        let claimed = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        claimed.filter(|&port| self.is_own(port) && fs::remove_file(self.file(port)).is_ok()).collect()
    }
}
