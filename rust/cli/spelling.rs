//! Paths as they look from where the command was typed.

use camino::{Utf8Path, Utf8PathBuf};

use crate::config::Settings;
use crate::paths;

/// What to put before a path from the root so that it leads there from where the command was typed.
pub fn way_to_root(settings: &Settings) -> String {
    paths::prefix(&settings.root.directory, &settings.start)
}

/// A file from the command line, spelled as it was typed unless `-C` moved it.
pub fn typed(start: &Utf8Path, file: &Utf8Path) -> Utf8PathBuf {
    if start == "." { file.to_owned() } else { start.join(file) }
}
