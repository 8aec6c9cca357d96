//! The directory that holds one module's outcomes.

use std::fs;
use std::sync::OnceLock;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::digest::{self, Digest};
use super::{frame, upkeep};
use crate::config::Settings;
use crate::error::{Error, Result, Warning};
use crate::go::modfile::module_path;
use crate::{files, ownership};

/// How many values of one kind a directory keeps: enough for a few branches and selections.
const KEPT: usize = 6;

pub struct Store {
    pub directory: Utf8PathBuf,
    /// Why writing failed. A cache that cannot be written only costs time.
    trouble: OnceLock<Error>,
}

impl Store {
    /// Checkouts of one module share a store, wherever they lie.
    pub fn open(settings: &Settings) -> Self {
        let module = |directory: &Utf8PathBuf| {
            module_path(&files::read_text(directory.join("go.mod")).unwrap_or_default()).unwrap_or_default()
        };
        let name =
            files::short_digest(settings.root.modules.iter().map(module).collect::<Vec<_>>().join("\n"));
        let store = Self {
            directory: settings.cache_directory.join(ownership::OUTCOMES).join(name),
            trouble: OnceLock::new(),
        };
        store.note(ownership::mark(&store.directory, &settings.root.directory));
        store.note(upkeep::daily(&settings.cache_directory));
        store
    }

    pub fn note(&self, written: Result<()>) {
        if let Err(error) = written {
            self.trouble.get_or_init(|| error);
        }
    }

    pub fn warning(&self) -> Option<Warning> {
        Some(Warning::cache_unusable("verdicts were not kept for the next run", self.trouble.get()?))
    }

    pub fn load<T: DeserializeOwned>(&self, directory: &Utf8Path, kind: &str, key: Digest) -> Option<T> {
        let path = place(directory, kind, key);
        let (stored_key, value): (Digest, T) = frame::decode(&fs::read(&path).ok()?).next()?;
        touch(&path);
        (stored_key == key).then_some(value)
    }

    pub fn save(&self, directory: &Utf8Path, kind: &str, key: Digest, value: &impl Serialize) {
        self.note(files::replace(place(directory, kind, key), frame::encode(&(key, value))));
        newest_first(directory, kind).iter().skip(KEPT).for_each(|path| drop(fs::remove_file(path)));
    }
}

fn place(directory: &Utf8Path, kind: &str, key: Digest) -> Utf8PathBuf {
    directory.join(format!("{}.{kind}", &digest::hex(key)[..24]))
}

/// A file's time says when it was last of use.
pub fn touch(path: &Utf8Path) {
    let _ = files::set_times(path.as_ref(), fs::FileTimes::new().set_modified(SystemTime::now()));
}

pub fn newest_first(directory: &Utf8Path, extension: &str) -> Vec<Utf8PathBuf> {
    let entries = directory.read_dir_utf8().into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        entries.map(|entry| entry.into_path()).filter(|path| path.extension() == Some(extension)).collect();
    paths.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|m| m.modified()).ok()));
    paths
}
