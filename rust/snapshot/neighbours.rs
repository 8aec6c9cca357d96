//! Reads the module's Go files for signs of what its tests use outside the root.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::manifest::Manifest;
use crate::paths;

#[derive(Default)]
pub struct Clues {
    /// Files and directories outside the root.
    pub named: BTreeSet<PathBuf>,
    pub may_run_git: bool,
}

/// `project` is the enclosing repository, or else the root.
pub fn search(manifest: &Manifest, root: &Path, project: &Path) -> Clues {
    static GIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""os/exec"|/go-git|/git2go"#).unwrap());
    let mut clues = Clues::default();
    for file in manifest.files_below(root).filter(|file| file.extension().is_some_and(|e| e == "go")) {
        let source = fs::read(file).unwrap_or_default();
        clues.may_run_git = clues.may_run_git || GIT.is_match(&source);
        for way in upward_paths(&source) {
            let path = paths::normalise_native(&file.with_file_name(way));
            if !path.starts_with(root) && (path.starts_with(project) || may_be_a_neighbour(&path, root)) {
                clues.named.extend(worth_copying(&path, root));
            }
        }
    }
    clues
}

/// Finds `"../a/b"`, `filepath.Join("..", "a", "b")` and cgo's `-I${SRCDIR}/../a`.
fn upward_paths(source: &[u8]) -> impl Iterator<Item = String> {
    static UPWARD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?-u)(?:["`](?:\.?/|file://)?|\}/|-[IL])(\.\.(?:/[^"`\n]*)?(?:["`],\s*["`][^"`\n]*)*)["`\n]"#,
        )
        .unwrap()
    });
    UPWARD.captures_iter(source).map(|found| {
        let text = String::from_utf8_lossy(&found[1]);
        let is_cgo = found[0].ends_with(b"\n");
        let text = if is_cgo { text.split_whitespace().next().unwrap_or_default() } else { &text };
        text.split(['"', '`']).step_by(2).collect::<Vec<_>>().join("/")
    })
}

/// Tests of path traversal spell ways to `/tmp` and `~/.ssh`, which must not end up in the cache.
fn may_be_a_neighbour(path: &Path, root: &Path) -> bool {
    let shared = path.ancestors().find(|ancestor| root.starts_with(ancestor) && ancestor.parent().is_some());
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    shared.and_then(|shared| path.strip_prefix(shared).ok()).is_some_and(|way| !way.iter().any(is_hidden))
}

/// The deepest directory on the path that exists, since file names are often put together at run
/// time. A directory that holds the root is never taken whole.
fn worth_copying(path: &Path, root: &Path) -> Option<PathBuf> {
    let mut beside_root = path.ancestors().take_while(|ancestor| !root.starts_with(ancestor));
    beside_root.find(|ancestor| ancestor.is_dir()).or(path.is_file().then_some(path)).map(Path::to_owned)
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_hidden_or_in_another_top_directory_is_a_neighbour() {
        let is_one = |path: &str| super::may_be_a_neighbour(path.as_ref(), "/home/.a/src/app".as_ref());
        assert!(is_one("/home/.a/src/fixtures/x.json") && is_one("/home/.a/data"));
        assert!(!is_one("/home/.a/.ssh/id_rsa") && !is_one("/home/.a/src/b/.env") && !is_one("/tmp/evil"));
    }

    #[test]
    fn upward_paths_are_found_however_they_are_spelled() {
        let source = "os.Open(\"../a/x y.json\")\nfilepath.Join(dir, \"..\", \"..\", \"b\", name)\n\
                      dir + `/../c`\n// #cgo CFLAGS: -I${SRCDIR}/../d -O2\nprintln(\"wait...\", \"...\")\n";
        let found: Vec<_> = super::upward_paths(source.as_bytes()).collect();
        assert_eq!(found, ["../a/x y.json", "../../b", "../c", "../d"]);
    }
}
