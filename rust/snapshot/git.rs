//! Makes each repository in a snapshot stand alone. See gitrepository-layout(5).

use std::fs;
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};

use super::manifest::{Entry, Manifest};
use super::walk::walk;
use crate::checkout;

/// A history larger than this is copied only for a module that may run git.
const SMALL_HISTORY: u64 = 64 << 20;

/// A repository of dotfiles in the home directory is not the project's.
pub fn enclosing_repository(root: &Utf8Path) -> Option<&Path> {
    let top = checkout::top(root)?.as_std_path();
    (top == root || (top.parent().is_some() && std::env::home_dir().as_deref() != Some(top))).then_some(top)
}

pub(super) fn detach_repositories(manifest: &mut Manifest, excluded: &[Utf8PathBuf], may_run_git: bool) {
    let named_git = manifest.iter().filter(|(path, _)| path.ends_with(".git"));
    for dot_git in named_git.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
        let mut configuration = dot_git.join("config");
        // A linked worktree or a submodule has a file here that names the real directory.
        let linked = || dunce::canonicalize(&dot_git).ok().filter(|real| *real != dot_git && real.is_dir());
        if let Some(own) = follow(&dot_git, "gitdir:").or_else(linked) {
            let common = follow(&own.join("commondir"), "");
            configuration = common.as_ref().unwrap_or(&own).join("config");
            for directory in common.iter().chain([&own]) {
                for (path, entry) in walk(directory, excluded, vec![directory.join("worktrees")]) {
                    let inside = path.strip_prefix(directory).expect("the walk stays inside");
                    manifest.insert(dot_git.join(inside).components().collect(), entry);
                }
            }
        }
        let Ok(text) = fs::read_to_string(configuration) else { continue };
        for leading_back in ["worktrees", "commondir", "gitdir", "config.worktree"] {
            manifest.remove_below(&dot_git.join(leading_back));
        }
        manifest.insert(dot_git.join("config"), Entry::Text(detached_configuration(&text)));
        let objects = dot_git.join("objects");
        let size =
            |(_, entry): (_, &Entry)| if let Entry::File { stamp, .. } = entry { stamp.length } else { 0 };
        if !may_run_git && manifest.below(&objects).map(size).sum::<u64>() > SMALL_HISTORY {
            manifest.remove_below(&objects);
            manifest.insert(objects, Entry::Directory);
        }
    }
}

/// The directory that a one-line file names after `prefix`.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    dunce::canonicalize(file.parent()?.join(text.strip_prefix(prefix)?.trim())).ok()
}

/// The copies have other inodes than the index remembers. Told to ignore that, git neither reads
/// every file nor rewrites the index.
fn detached_configuration(text: &str) -> String {
    let sets_work_tree =
        |line: &&str| line.split('=').next().is_some_and(|key| key.trim().eq_ignore_ascii_case("worktree"));
    let kept: Vec<&str> = text.lines().filter(|line| !sets_work_tree(line)).collect();
    kept.join("\n")
        + "\n[core]\n\tbare = false\n\tcheckStat = minimal\n\ttrustctime = false\n\tfsmonitor = false\n"
}
