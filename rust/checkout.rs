//! Where a directory lies in its git repository, found without running git.

use camino::Utf8Path;

use crate::paths;

/// The nearest directory at or above this one that has a `.git`.
pub fn top(directory: &Utf8Path) -> Option<&Utf8Path> {
    directory.ancestors().find(|above| above.join(".git").exists())
}

/// What to put before a path from the root so that it starts from the top of the repository, as
/// GitHub and GitLab want it: `services/api/`, or nothing.
pub fn way_from_top(root: &Utf8Path) -> String {
    top(root).map_or_else(String::new, |top| paths::prefix(root, top))
}
