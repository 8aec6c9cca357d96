//! File operations whose errors name the file.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

use crate::error::{Code, Error, OnPath, Result};

pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    fs::read_to_string(&path).on("read", path)
}

pub fn create_directory(path: impl AsRef<Path>) -> Result<()> {
    fs::create_dir_all(&path).on("create", path)
}

/// Makes a directory, if need be, that only its owner can open. On Windows it inherits its parent's
/// rights, which in a user's profile are private already.
pub fn create_private_directory(path: impl AsRef<Path>) -> Result<()> {
    create_directory(&path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = fs::metadata(&path).on("open", &path)?.permissions().mode();
        if mode & 0o077 != 0 {
            fs::set_permissions(&path, fs::Permissions::from_mode(mode & !0o077)).on("protect", path)?;
        }
    }
    Ok(())
}

fn parent_of(path: &Path) -> &Path {
    path.parent().expect("a file has a directory")
}

/// Writes a file and the directories above it.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
    create_directory(parent_of(path.as_ref()))?;
    fs::write(&path, content).on("write", path)
}

/// Replaces a file in one step, so that a reader or a crash never meets half of it.
pub fn replace(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
    let path = path.as_ref();
    create_directory(parent_of(path))?;
    let mut file = tempfile::Builder::new()
        .make_in(parent_of(path), |name| fs::File::create_new(name))
        .on("write", path)?;
    file.write_all(content.as_ref()).on("write", path)?;
    file.persist(path).map(drop).map_err(|failure| failure.error).on("write", path)
}

/// Removes whatever is at a path, even directories that a test left read-only. Links are not followed.
pub fn remove(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(metadata) if metadata.is_dir() => {
            empty(path)?;
            fs::remove_dir(path).on("remove", path)
        }
        _ => fs::remove_file(path).or_else(|error| fs::remove_dir(path).or(Err(error))).on("remove", path),
    }
}

/// Leaves an empty directory that its owner may use.
pub fn empty(directory: impl AsRef<Path>) -> Result<()> {
    let directory = directory.as_ref();
    ensure_directory(directory)?;
    for entry in fs::read_dir(directory).on("list", directory)? {
        remove(entry.on("list", directory)?.path())?;
    }
    Ok(())
}

/// Makes a path a real directory that its owner may use, whatever is there now.
pub fn ensure_directory(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => {
            #[cfg(unix)]
            {
                use std::os::unix::fs::PermissionsExt;
                if metadata.permissions().mode() & 0o700 != 0o700 {
                    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).on("unlock", path)?;
                }
            }
            Ok(())
        }
        Ok(_) => remove(path).and_then(|()| create_directory(path)),
        Err(_) => create_directory(path),
    }
}

/// Makes a symbolic link. Windows has one kind for directories, and `like` says whether it leads to one.
pub fn link(target: &Path, path: &Path, like: &Path) -> Result<()> {
    #[cfg(unix)]
    let (linked, _) = (std::os::unix::fs::symlink(target, path), like);
    #[cfg(windows)]
    let linked = match like.is_dir() {
        true => std::os::windows::fs::symlink_dir(target, path),
        false => std::os::windows::fs::symlink_file(target, path),
    };
    linked.on("link", path)
}

/// The bytes in the files at or below a path. Links are not followed.
pub fn size(path: &Path) -> u64 {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => {
            fs::read_dir(path).into_iter().flatten().flatten().map(|entry| size(&entry.path())).sum()
        }
        // A file that was only given a length, as databases do with theirs, takes no room yet.
        #[cfg(unix)]
        Ok(found) => found.len().min(std::os::unix::fs::MetadataExt::blocks(&found) * 512),
        #[cfg(windows)]
        Ok(found) => found.len(),
        Err(_) => 0,
    }
}

/// An absolute path with no links in it.
pub fn canonical(path: impl AsRef<Path>) -> Result<Utf8PathBuf> {
    utf8(dunce::canonicalize(&path).on("open", path)?)
}

pub fn utf8(path: PathBuf) -> Result<Utf8PathBuf> {
    Utf8PathBuf::from_path_buf(path).map_err(|path| {
        let cause = format!("{} is not UTF-8, which the go command's JSON cannot carry", path.display());
        Error::new(Code::FileSystem, cause, "rename the directory")
    })
}

/// A short name that stands for a path or another text.
pub fn short_digest(text: impl AsRef<[u8]>) -> String {
    blake3::hash(text.as_ref()).to_hex()[..12].to_owned()
}

/// Works on a read-only file too.
pub fn set_times(path: &Path, times: fs::FileTimes) -> std::io::Result<()> {
    let mut options = fs::File::options();
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::access_mode(
        &mut options,
        windows_sys::Win32::Storage::FileSystem::FILE_WRITE_ATTRIBUTES,
    );
    options.read(true).open(path)?.set_times(times)
}
