//! A locked working directory for one root. Its path is the same from run to run, so Go's build
//! cache hits instead of growing.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::{OnPath, Result};
use crate::{files, ownership, process};

/// Names the temporary directory, so that the next run can remove it if this one is killed.
const TEMPORARY: &str = "temporary-directory";

pub struct Slot {
    pub directory: Utf8PathBuf,
    /// Lies outside the slot because tests put sockets there, whose paths must be short.
    pub temporary: Utf8PathBuf,
    _lock: File,
}

impl Slot {
    /// `None` while another run holds the slot of that number.
    pub fn try_claim(cache: &Utf8Path, scratch: &Path, root: &Utf8Path, number: u32) -> Result<Option<Self>> {
        let slots = cache.join(ownership::SNAPSHOTS);
        files::create_private_directory(&slots)?;
        let directory =
            files::canonical(&slots)?.join(format!("{}-{number}", files::short_digest(root.as_str())));
        let Some(lock) = try_lock(&directory)? else { return Ok(None) };
        clean_up(&directory)?;
        ownership::mark(&directory, root)?;
        remove_abandoned(&slots);

        let temporary = create_temporary(&files::canonical(scratch)?)?;
        files::write(directory.join(TEMPORARY), temporary.as_str())?;
        Ok(Some(Self { directory, temporary, _lock: lock }))
    }

    pub fn is_in_use(directory: &Utf8Path) -> bool {
        matches!(try_lock(directory), Ok(None))
    }

    pub fn remove_if_idle(directory: &Utf8Path) -> Result<()> {
        match try_lock(directory)? {
            Some(_lock) => clean_up(directory).and_then(|()| files::remove(directory)),
            None => Ok(()),
        }
    }

    pub fn tree(&self, number: usize) -> Utf8PathBuf {
        self.directory.join(format!("t{number}"))
    }

    pub fn overlay(&self) -> Utf8PathBuf {
        self.directory.join("overlay")
    }

    pub fn binaries(&self) -> Utf8PathBuf {
        self.directory.join("bin")
    }

    pub fn sandboxes(&self) -> Utf8PathBuf {
        self.directory.join("sandboxes")
    }

    pub fn records(&self) -> Utf8PathBuf {
        self.directory.join("records")
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // Whatever cannot be removed now is tried again, and reported, by the next run.
        let _ = clean_up(&self.directory);
    }
}

/// A worker's directory in it adds at most 12 bytes to the path of a socket, which may have about 100.
fn create_temporary(scratch: &Utf8Path) -> Result<Utf8PathBuf> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let made = builder.prefix("gm").rand_bytes(5).tempdir_in(scratch).on("create a directory in", scratch)?;
    files::utf8(made.keep())
}

/// The lock file lies beside the slot and is never removed, so two runs always lock the same file.
fn try_lock(directory: &Utf8Path) -> Result<Option<File>> {
    let path = directory.with_extension("lock");
    let file = File::options().create(true).append(true).read(true).open(&path).on("create", &path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).on("lock", &path),
    }
}

/// Ends and removes all that is of use only while a run lasts.
fn clean_up(directory: &Utf8Path) -> Result<()> {
    let Ok(temporary) = fs::read_to_string(directory.join(TEMPORARY)) else { return Ok(()) };
    let temporary = Utf8Path::new(&temporary);
    let is_ours = temporary.file_name().is_some_and(|name| name.len() <= 10 && name.starts_with("gm"));
    if is_ours {
        process::end_strays(directory, &[directory, temporary]);
        files::remove(temporary)?;
    }
    files::remove(directory.join("records"))?;
    files::remove(directory.join("sandboxes"))?;
    files::remove(directory.join(TEMPORARY))
}

/// Keeps the cache bounded: a slot goes when its root has, or when it has long been unused.
fn remove_abandoned(slots: &Utf8Path) {
    for owned in ownership::marked_in(slots).filter(|owned| owned.root_is_gone || owned.is_long_unused) {
        let _ = Slot::remove_if_idle(&owned.directory);
    }
}
