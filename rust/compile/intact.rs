//! Notices a kept test binary that was damaged, as by a power cut. The go command takes a binary for up to
//! date by the ID near its start, and would never link it again.

use std::fs::File;
use std::io::Read;

use camino::Utf8Path;

use crate::error::Result;
use crate::files;

/// The go command looks for the ID in this many bytes.
const HEAD: u64 = 32 << 10;

fn digest(binary: &Utf8Path, length: u64) -> Option<String> {
    let content = File::open(binary).ok()?.take(length);
    Some(blake3::Hasher::new().update_reader(content).ok()?.finalize().to_string())
}

/// The digests of a binary's head and of all of it, from when it was linked.
fn noted(binary: &Utf8Path) -> Option<(String, String)> {
    let text = files::read_text(format!("{binary}.digest")).ok()?;
    text.split_once(' ').map(|(head, whole)| (head.to_owned(), whole.to_owned()))
}

pub fn remove_if_damaged(binary: &Utf8Path) -> Result<()> {
    if noted(binary)
        .is_some_and(|(_, whole)| which::which(binary).is_ok() && digest(binary, u64::MAX) == Some(whole))
    {
        return Ok(());
    }
    files::remove(binary)
}

/// Call after the go command has had the chance to link it.
pub fn note(binary: &Utf8Path) -> Result<()> {
    let is_new = |head: &String| noted(binary).is_none_or(|(before, _)| before != *head);
    let Some(head) = digest(binary, HEAD).filter(is_new) else { return Ok(()) };
    files::write(
        format!("{binary}.digest"),
        format!("{head} {}", digest(binary, u64::MAX).unwrap_or_default()),
    )
}
