//! Arithmetic on paths that does not look at the disk.

use std::path::{Component, Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};

/// Resolves `.` and `..` in an absolute path by spelling alone.
pub fn normalise_native(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            Component::CurDir => {}
            other => normal.push(other),
        }
    }
    normal
}

pub fn normalise(path: &Utf8Path) -> Utf8PathBuf {
    normalise_native(path.as_std_path()).try_into().expect("its parts are UTF-8")
}

/// The way from one absolute directory to an absolute path.
pub fn relative_native(path: &Path, base: &Path) -> PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

/// As documents spell it: with forward slashes on every platform.
pub fn relative(path: &Utf8Path, base: &Utf8Path) -> String {
    relative_native(path.as_ref(), base.as_ref()).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Of a path as documents spell it, or `.` for a file in the root.
pub fn directory_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(directory, _)| directory)
}

/// The Go pattern for the package that holds such a file.
pub fn pattern_for(path: &str) -> String {
    format!("./{}", directory_of(path))
}

/// What to put before a path from `directory` so that it starts from `base`: `a/b/`, or nothing.
pub fn prefix(directory: &Utf8Path, base: &Utf8Path) -> String {
    match relative(directory, base).as_str() {
        "." => String::new(),
        way => format!("{way}/"),
    }
}
