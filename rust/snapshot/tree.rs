//! One copy of a manifest on disk.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

use super::copies::Copies;
use super::manifest::{Entry, Manifest, Stamp, Version, changed_at};
use crate::error::{Code, Error, OnPath, Result};
use crate::files;

/// Everything lies at its whole absolute path below `top`, so names and `..` mean what they did.
#[derive(Clone, Debug)]
pub struct Tree {
    top: Utf8PathBuf,
    manifest: Arc<Manifest>,
    /// The tree to copy a file from once the user has edited their own.
    fallback: Option<Box<Tree>>,
}

impl Tree {
    pub fn new(top: Utf8PathBuf, manifest: Manifest) -> Self {
        Self { top, manifest: Arc::new(manifest), fallback: None }
    }

    pub fn copy_at(&self, top: Utf8PathBuf) -> Self {
        Self { top, manifest: self.manifest.clone(), fallback: Some(Box::new(self.clone())) }
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Where the copy of one of the user's paths lies.
    pub fn locate(&self, path: &Utf8Path) -> Utf8PathBuf {
        self.locate_native(path.as_ref()).try_into().expect("its parts are UTF-8")
    }

    pub fn locate_native(&self, path: &Path) -> PathBuf {
        let mut copy = PathBuf::from(&self.top);
        for component in path.components() {
            match component {
                Component::Prefix(drive) => {
                    copy.push(drive.as_os_str().to_string_lossy().replace([':', '\\', '?'], ""))
                }
                Component::Normal(name) => copy.push(name),
                _ => {}
            }
        }
        copy
    }

    /// Makes the whole tree match the manifest, copying only what differs.
    pub fn sync(&self) -> Result<()> {
        self.sync_what_is_unchanged()?.first().map_or(Ok(()), |path| Err(changed(path)))
    }

    /// Gives the files that the user has changed since the manifest was made, which are left out.
    fn sync_what_is_unchanged(&self) -> Result<Vec<PathBuf>> {
        files::ensure_directory(self.top.as_ref())?;
        let (mut copies, mut left_out) = (Copies::load(&self.top), Vec::new());
        for (path, entry) in self.manifest.iter() {
            if !self.place(path, entry, &mut copies)? {
                left_out.push(path.clone());
            }
        }
        copies.store();
        Ok(left_out)
    }

    /// Makes the first copy of a manifest. A file that has changed meanwhile, such as a running
    /// server's log, is taken as it is now. Code is not, since its neighbours may have changed with it.
    pub(super) fn first_copy(top: Utf8PathBuf, manifest: Manifest) -> Result<Self> {
        let mut tree = Self::new(top, manifest);
        for path in tree.sync_what_is_unchanged()? {
            if is_code(&path) {
                return Err(changed(&path));
            }
            let Some(Entry::File { origin, .. }) = tree.manifest.get(&path).cloned() else { continue };
            let copy = tree.locate_native(&path);
            let manifest = Arc::get_mut(&mut tree.manifest).expect("nothing shares it yet");
            let original = fs::symlink_metadata(&origin).ok().filter(fs::Metadata::is_file);
            match original {
                Some(original) if copy_file(&origin, &copy, &Stamp::of(&original))? && copy.exists() => {
                    let stamp = Stamp::of(&fs::metadata(&copy).on("read", &copy)?);
                    manifest.insert(path, Entry::File { origin, stamp, version: Version::of(&original) });
                }
                _ => manifest.remove_below(&path),
            }
        }
        Ok(tree)
    }

    /// Puts back, or removes, one of the user's paths and all below it.
    pub fn restore(&self, top: &Path) -> Result<()> {
        let parent =
            top.parent().and_then(|parent| self.manifest.get(parent).map(|_| self.locate_native(parent)));
        // A parent that was replaced by a link must not be followed. It is restored in its own turn.
        if parent.is_some_and(|parent| dunce::canonicalize(&parent).is_ok_and(|real| real == parent)) {
            files::remove(self.locate_native(top))?;
            for (path, entry) in self.manifest.below(top) {
                if !self.place(path, entry, &mut Copies::default())? {
                    return Err(changed(path));
                }
            }
        }
        Ok(())
    }

    /// Returns false if the content that the manifest stands for is nowhere to be had.
    fn place(&self, path: &Path, entry: &Entry, copies: &mut Copies) -> Result<bool> {
        let copy = self.locate_native(path);
        match entry {
            Entry::Directory => {
                files::ensure_directory(&copy)?;
                for child in fs::read_dir(&copy).on("list", &copy)? {
                    let child = child.on("list", &copy)?;
                    if self.manifest.get(&path.join(child.file_name())).is_none() {
                        files::remove(child.path())?;
                    }
                }
                Ok(())
            }
            Entry::Link { target } if fs::read_link(&copy).is_ok_and(|now| now == *target) => Ok(()),
            Entry::Link { target } => files::remove(&copy).and_then(|()| files::link(target, &copy, path)),
            Entry::Text(text)
                if !copy.is_symlink() && fs::read(&copy).is_ok_and(|now| now == text.as_bytes()) =>
            {
                Ok(())
            }
            Entry::Text(text) => files::remove(&copy).and_then(|()| files::write(&copy, text)),
            Entry::File { origin, stamp, version } => {
                let is_fresh = |now: &fs::Metadata| {
                    // An edit in the same tick of the clock as the copy leaves the original's times alone.
                    copies.contains(path, *version, now)
                        && changed_at(now) > version.changed_at
                        // Windows has no time that a program cannot set.
                        && (cfg!(unix) || !is_code(path) || fs::read(&copy).ok() == fs::read(origin).ok())
                };
                let mut now = fs::symlink_metadata(&copy).ok().filter(is_fresh);
                if now.is_none() {
                    if !self.copy_unchanged(path, origin, stamp, *version)? {
                        files::remove(&copy)?;
                        // git removes its lock files and packs objects whenever it likes, and no test
                        // can rely on either.
                        return Ok(is_in_repository(path) && !origin.exists());
                    }
                    now = fs::symlink_metadata(&copy).ok();
                }
                now.inspect(|now| copies.insert(path, *version, now));
                Ok(())
            }
        }
        .map(|()| true)
    }

    /// Each source is checked after it has been copied, so that an edit during the copy shows too.
    fn copy_unchanged(&self, path: &Path, origin: &Path, stamp: &Stamp, version: Version) -> Result<bool> {
        let copy = self.locate_native(path);
        let is_as_surveyed = |now: fs::Metadata| Version::of(&now) == version && Stamp::of(&now) == *stamp;
        // Editors run `git status`, which rewrites the index. Any state of git's own files will do.
        if copy_file(origin, &copy, stamp)?
            && (is_in_repository(path) || fs::metadata(origin).is_ok_and(is_as_surveyed))
        {
            return Ok(true);
        }
        let Some(earlier) = self.fallback.as_ref().map(|tree| tree.locate_native(path)) else {
            return Ok(false);
        };
        Ok(copy_file(&earlier, &copy, stamp)?
            && fs::metadata(earlier).is_ok_and(|now| Stamp::of(&now) == *stamp))
    }
}

fn is_code(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "go" || extension == "mod")
}

fn is_in_repository(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == ".git")
}

fn changed(path: &Path) -> Error {
    let cause = format!("{} changed while the run needed its earlier content", path.display());
    Error::new(Code::SourceChanged, cause, "run again")
}

/// Returns false if the source is gone. One that the user may not read is passed over.
fn copy_file(source: &Path, copy: &Path, stamp: &Stamp) -> Result<bool> {
    files::remove(copy)?;
    match reflink_copy::reflink_or_copy(source, copy) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied && fs::File::open(source).is_err() => {
            return Ok(true);
        }
        // The library calls a missing source invalid input, and the file may be back by now.
        Err(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidInput) || !source.exists() =>
        {
            return Ok(false);
        }
        copied => copied.on("copy to", copy)?,
    };
    files::set_times(copy, fs::FileTimes::new().set_modified(stamp.modified)).on("write", copy)?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::walk::walk;

    /// Lists a directory of three files, lets the user change it, and copies it.
    fn copied_after(change: fn(&Utf8Path)) -> Result<Vec<(String, String)>> {
        let scratch = tempfile::tempdir().unwrap();
        let scratch = files::canonical(scratch.path()).unwrap();
        let (root, mut manifest) = (scratch.join("user"), Manifest::default());
        ["a.go", "journal", "log"].iter().try_for_each(|name| files::write(root.join(name), "old"))?;
        walk(root.as_ref(), &[], vec![]).for_each(|(path, entry)| manifest.insert(path, entry));
        change(&root);
        let tree = Tree::first_copy(scratch.join("copy"), manifest)?;
        let second = tree.copy_at(scratch.join("second"));
        files::write(root.join("log"), "later still")?;
        second.sync()?;
        let read = |path: &PathBuf| {
            Ok((
                path.file_name().unwrap().display().to_string(),
                files::read_text(second.locate_native(path))?,
            ))
        };
        tree.manifest().files_below(root.as_ref()).map(read).collect()
    }

    #[test]
    fn data_that_changes_before_it_is_copied_is_taken_as_it_is_then() {
        let copied = copied_after(|root| {
            files::remove(root.join("journal")).unwrap();
            files::write(root.join("log"), "newer").unwrap();
        });
        assert_eq!(copied.unwrap(), [("a.go".into(), "old".into()), ("log".into(), "newer".into())]);
    }

    #[test]
    fn code_that_changes_before_it_is_copied_spoils_the_manifest() {
        let copied = copied_after(|root| files::write(root.join("a.go"), "newer").unwrap());
        assert_eq!(copied.unwrap_err().code, Code::SourceChanged);
    }
}
