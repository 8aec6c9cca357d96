//! Gives a test binary the kind of path that `go test` does, in a directory with nothing else in it.
//!
//! Code tells that it is under test by the `go-build` in its path, and writes settings beside itself.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::{OnPath, Result};
use crate::files;

pub struct BinaryDirectory {
    top: Utf8PathBuf,
    pub path: Utf8PathBuf,
    /// It stays for the next process, which most often needs the same one.
    placed: Option<Utf8PathBuf>,
}

impl BinaryDirectory {
    /// `top` is for the directory's worker alone.
    pub fn below(top: Utf8PathBuf) -> Self {
        let path = top.join(format!("go-build{}", fastrand::u32(1_000_000_000..))).join("b001");
        Self { top, path, placed: None }
    }

    /// The same directory, if `top` were elsewhere.
    pub fn moved_to(&self, top: &Utf8Path) -> Utf8PathBuf {
        top.join(self.path.strip_prefix(&self.top).expect("it was joined to that"))
    }

    /// `None` if the binary is on another disk.
    pub fn link(&mut self, binary: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
        let place = self.place_of(binary);
        if !same_file::is_same_file(binary, &place).unwrap_or(false) {
            self.placed.take().map_or(Ok(()), files::remove)?;
            files::create_directory(&self.path)?;
            self.placed = fs::hard_link(binary, &place).is_ok().then_some(place);
        }
        Ok(self.placed.clone())
    }

    pub fn link_or_copy(&mut self, binary: &Utf8Path) -> Result<Utf8PathBuf> {
        let place = self.place_of(binary);
        if self.link(binary)?.is_none() {
            fs::copy(binary, &place).on("copy to", &place)?;
        }
        Ok(self.placed.insert(place).clone())
    }

    fn place_of(&self, binary: &Utf8Path) -> Utf8PathBuf {
        self.path.join(binary.file_name().unwrap_or_default())
    }

    /// Removes all else that is below `top`.
    pub fn clean(&self) -> Result<()> {
        let mut directories: Vec<_> =
            self.path.ancestors().take_while(|above| above.starts_with(&self.top)).collect();
        // From the top down, so that a link which has taken a directory's place is never followed.
        while let Some(directory) = directories.pop() {
            let kept = directories.last().copied().or(self.placed.as_deref());
            files::ensure_directory(directory.as_ref())?;
            for entry in fs::read_dir(directory).on("list", directory)? {
                let path = entry.on("list", directory)?.path();
                if kept.is_none_or(|kept| kept != path) {
                    files::remove(path)?;
                }
            }
        }
        Ok(())
    }

    /// The bytes below `top`, apart from the binary.
    pub fn size(&self) -> u64 {
        files::size(self.top.as_ref())
            .saturating_sub(self.placed.as_ref().map_or(0, |path| files::size(path.as_ref())))
    }
}
