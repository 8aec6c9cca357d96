//! Keeps what a test process does from lasting, and from reaching any other test process.
//!
//! [`Isolation`] finds out by trying which [`Level`]s the machine allows. Each worker has a
//! [`Sandbox`], in which it starts one process at a time, at the level that its tests can bear.

mod binary;
mod guards;
mod journal;
mod ports;
mod refusal;
mod sandbox;
#[cfg(all(test, target_os = "linux"))]
mod tests;

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod kernel;
#[cfg(not(target_os = "linux"))]
#[path = "elsewhere.rs"]
mod kernel;

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::files;
pub use journal::Writes;
use kernel::Kernel;
pub use sandbox::{Conditions, Observed, Sandbox};

/// How far a process is kept apart, the strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Level {
    /// As `Namespaces`, with a network that has nothing but its own loopback ports.
    OwnNetwork,
    /// It sees the machine's files, and changes copies of them that are then thrown away.
    Namespaces,
    /// The kernel refuses its writes outside its own directories.
    Landlock,
    /// It has a temporary directory of its own. Without namespaces, this and the levels on either
    /// side have guards in Go's package `os` too.
    Portable,
    /// It has the machine's temporary directory.
    SharedTemporary,
}

impl Level {
    pub fn has_namespaces(self) -> bool {
        self <= Self::Namespaces
    }

    /// The strongest that `GO_MUTANTS_ISOLATION` permits.
    pub fn permitted() -> Result<Self> {
        match std::env::var("GO_MUTANTS_ISOLATION").unwrap_or_default().as_str() {
            "" | "namespaces" => Ok(Self::OwnNetwork),
            "landlock" => Ok(Self::Landlock),
            "portable" => Ok(Self::Portable),
            other => Err(Error::new(
                Code::BadSetting,
                format!("GO_MUTANTS_ISOLATION is `{other}`"),
                "unset it, or make it `namespaces`, `landlock` or `portable`",
            )),
        }
    }

    /// For the strongest level that a machine has.
    pub fn describe(self) -> &'static str {
        match self {
            Self::OwnNetwork => "namespaces: what tests change is thrown away, and each has its own ports",
            Self::Namespaces => "namespaces: what tests change is thrown away",
            Self::Landlock => "Landlock: a mutant's writes outside the snapshot are refused",
            Self::Portable | Self::SharedTemporary => {
                "portable: a mutant's writes outside the snapshot are refused, if they go through package os"
            }
        }
    }
}

/// The directories that matter to isolation. No path has a link in it.
#[derive(Clone, Default)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "some matter only to namespaces"))]
pub struct Places {
    /// For the sandboxes' own files, on the same disk as the test binaries.
    pub state: Utf8PathBuf,
    /// Holds each worker's own temporary directory, where there are no namespaces.
    pub scratch: Utf8PathBuf,
    /// The temporary directory that a test has by hand.
    pub temporary: Utf8PathBuf,
    /// Where `go test` puts the binaries that it runs.
    pub builds: Utf8PathBuf,
    /// The user's tree.
    pub root: Utf8PathBuf,
    /// Changes here are real: the snapshot, Go's build cache and whatever the user has named.
    pub writable: Vec<Utf8PathBuf>,
    /// Parts of those that no test has any business in.
    pub read_only: Vec<Utf8PathBuf>,
    /// Go's module cache. Changes here are permitted, but thrown away where that can be done.
    pub modules: Utf8PathBuf,
}

impl Places {
    /// What the user has named in `GO_MUTANTS_WRITABLE`.
    pub fn named_writable() -> Result<Vec<Utf8PathBuf>> {
        let list = std::env::var_os("GO_MUTANTS_WRITABLE").unwrap_or_default();
        std::env::split_paths(&list)
            .filter(|path| !path.as_os_str().is_empty())
            .map(files::canonical)
            .collect()
    }

    fn claims(&self) -> Utf8PathBuf {
        self.state.join("ports")
    }

    fn binaries(&self) -> Utf8PathBuf {
        self.state.join("binaries")
    }
}

pub struct Isolation {
    places: Places,
    kernel: Kernel,
    /// Those that work here, the strongest first.
    pub levels: Vec<Level>,
    /// The stand-ins for files of the standard library that every build needs, if any.
    guards: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
    /// For a build that has no other overlay.
    pub guards_flag: Option<String>,
}

impl Isolation {
    pub fn find(places: Places, permitted: Level) -> Result<Self> {
        files::empty(&places.state)?;
        let (kernel, mut levels) = Kernel::find(&places, permitted)?;
        levels.extend([Level::Portable, Level::SharedTemporary]);
        Ok(Self { places, kernel, levels, guards: BTreeMap::new(), guards_flag: None })
    }

    pub fn strongest(&self) -> Level {
        self.levels[0]
    }

    /// Where the kernel looks after both files and ports, the standard library need not be compiled again.
    pub fn needs_guards(&self) -> bool {
        !self.strongest().has_namespaces() || !self.can_watch_sockets_at(self.strongest())
    }

    /// Whether two processes at a level are kept from each other's temporary files and ports.
    pub fn keeps_apart(&self, level: Level) -> bool {
        level < Level::SharedTemporary && (self.can_watch_sockets_at(level) || self.has_guards())
    }

    pub fn can_watch_sockets_at(&self, level: Level) -> bool {
        self.kernel.sees_ports_at(level)
    }

    pub fn has_guards(&self) -> bool {
        !self.guards.is_empty()
    }

    /// Whether the user has named a whole file system as one in which writes are real.
    pub fn is_waived(&self) -> bool {
        self.places.writable.iter().any(|path| path.parent().is_none())
    }

    pub fn has_named_writable(&self) -> bool {
        Places::named_writable().is_ok_and(|named| !named.is_empty())
    }

    pub fn add_guards(&mut self, goroot: &Utf8Path) -> Result<()> {
        self.guards = guards::write(goroot, &self.places.state.join("std"))?;
        self.guards_flag = Some(self.write_overlay(BTreeMap::new(), &self.places.state.join("std.json"))?);
        Ok(())
    }

    /// Writes a file for `go build -overlay`, and gives the flag that names it. A build has only one,
    /// so each holds the guards too.
    pub fn write_overlay(
        &self,
        mut replace: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
        file: &Utf8Path,
    ) -> Result<String> {
        replace.extend(self.guards.clone());
        files::write(file, serde_json::json!({ "Replace": replace }).to_string())?;
        Ok(format!("-overlay={file}"))
    }

    /// Whether a running process owns any of these ports of the machine's network.
    pub fn is_claimed(&self, ports: &BTreeSet<u16>) -> bool {
        ports.iter().any(|&port| ports::claim_file(self.places.claims().as_ref(), port).exists())
    }
}
