//! Finds, in what a process printed, a write that only the kernel's isolation made fail.
//!
//! The kernel tells nobody but the writer, so this is all that there is to go by where the guards in
//! `os` did not see the write.

use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use regex::Regex;

use super::Level;

/// `is_own` says whether an existing directory or file is one that the process was free to change.
pub fn refused_path(level: Level, output: &str, is_own: impl Fn(&Utf8Path) -> bool) -> Option<Utf8PathBuf> {
    // As Go and most programs put it: `open /a/b: reason` or `cannot remove '/a/b': Reason`.
    static FAILURE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"[\s'"‘](/[^\s'"’:]+)['"’]?: ([\w -]+)"#).unwrap());
    let reasons: &[&str] = match level {
        Level::OwnNetwork | Level::Namespaces => {
            &["read-only file system", "value too large for defined data type", "invalid cross-device link"]
        }
        Level::Landlock => &["permission denied"],
        Level::Portable | Level::SharedTemporary => &[],
    };
    let lowered = output.to_ascii_lowercase();
    if !reasons.iter().any(|reason| lowered.contains(reason)) {
        return None;
    }
    // Each of a process's own directories is a mount, so this fails even between two of them.
    static ACROSS_MOUNTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\S+): [Ii]nvalid cross-device link").unwrap());
    if let Some(found) = ACROSS_MOUNTS.captures(output).filter(|_| level.has_namespaces()) {
        return Some(found[1].into());
    }
    let failures = FAILURE.captures_iter(output);
    let refused =
        failures.filter(|found| reasons.iter().any(|reason| found[2].to_lowercase().starts_with(reason)));
    refused.map(|found| Utf8PathBuf::from(&found[1])).find(|path| {
        path.ancestors()
            .find(|above| above.exists())
            .is_some_and(|nearest| !is_own(nearest) && may_write(nearest))
    })
}

#[cfg(unix)]
fn may_write(path: &Utf8Path) -> bool {
    rustix::fs::access(path.as_std_path(), rustix::fs::Access::WRITE_OK).is_ok()
}

#[cfg(windows)]
fn may_write(path: &Utf8Path) -> bool {
    path.metadata().is_ok_and(|found| !found.permissions().readonly())
}
