//! The file in which the engine tells the guards in `os` what a process may change, and they say what
//! it tried to. Each entry is a letter, a text and a NUL. `gohelper/_std/os.go` is the other side.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::error::{OnPath, Result};

pub const VARIABLE: &str = "GO_MUTANTS_JOURNAL";

/// What tests did outside their own directories. With a mutant, they may do what they did with none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Writes {
    pub created: BTreeSet<Utf8PathBuf>,
    pub changed: BTreeSet<Utf8PathBuf>,
    /// Paths of which only the mode, owner or times were set.
    adjusted: BTreeSet<Utf8PathBuf>,
}

impl Writes {
    /// A name may be random, so a test that made one entry in a directory may make others there.
    pub fn parents(&self) -> BTreeSet<&Utf8Path> {
        self.created.iter().filter_map(|path| path.parent()).collect()
    }

    /// Says whether Landlock has to permit more than before.
    pub fn add(&mut self, other: &Self) -> bool {
        let before = (self.parents().len(), self.changed.len());
        self.created.extend(other.created.iter().cloned());
        self.changed.extend(other.changed.iter().cloned());
        self.adjusted.extend(other.adjusted.iter().cloned());
        before != (self.parents().len(), self.changed.len())
    }
}

pub struct Rules<'a> {
    /// Anything may change in these.
    pub own: &'a [Utf8PathBuf],
    pub usual: &'a Writes,
    /// Any other change is noted and made, where otherwise it is refused.
    pub is_learning: bool,
    /// The directory of claims on ports, if it is for the guards to make them.
    pub claims: Option<&'a Utf8Path>,
}

#[derive(Default)]
pub struct Notes {
    /// A program that has the guards ran with no mutant.
    pub saw_guards: bool,
    pub writes: Writes,
    pub refused: Option<Utf8PathBuf>,
    pub clashed: Option<u16>,
}

/// The file keeps its inode, which claims on ports are links to.
pub fn begin(file: &Path, rules: &Rules) -> Result<()> {
    let trees = rules.own.iter().chain(&rules.usual.created).map(Utf8PathBuf::as_path).chain(rules.claims);
    let entries = (trees.map(|path| ('T', path)))
        .chain(rules.usual.changed.iter().map(|path| ('E', path.as_path())))
        .chain(rules.usual.adjusted.iter().map(|path| ('A', path.as_path())))
        .chain(rules.usual.parents().into_iter().map(|path| ('P', path)))
        .chain(rules.is_learning.then_some(('L', "".into())))
        .chain(rules.claims.map(|path| ('C', path)));
    // Making a claim is a link, which counts as a change to this file.
    let text = format!("E{}\0", file.display())
        + &String::from_iter(entries.map(|(kind, path)| format!("{kind}{path}\0")));
    // ext4 writes a file to the disk at once if it was emptied first, so this one is cut afterwards.
    let write = || {
        let mut open = fs::File::options().write(true).create(true).truncate(false).open(file)?;
        std::io::Write::write_all(&mut open, text.as_bytes())?;
        open.set_len(text.len() as u64)
    };
    write().on("write", file)
}

pub fn read(file: &Path) -> Notes {
    let mut notes = Notes::default();
    let bytes = fs::read(file).unwrap_or_default();
    for (kind, text) in
        String::from_utf8_lossy(&bytes).split('\0').filter_map(|entry| entry.split_at_checked(1))
    {
        match kind {
            "c" => drop(notes.writes.created.insert(text.into())),
            "e" => drop(notes.writes.changed.insert(text.into())),
            "a" => drop(notes.writes.adjusted.insert(text.into())),
            "g" => notes.saw_guards = true,
            "r" => drop(notes.refused.get_or_insert_with(|| text.into())),
            "p" => notes.clashed = notes.clashed.or(text.parse().ok()),
            _ => {}
        }
    }
    notes
}
