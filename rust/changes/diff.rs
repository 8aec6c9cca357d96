//! Has git compare the working tree with a commit, the same way whatever the user's settings.

use std::collections::BTreeMap;
use std::fs::{self, File, FileTimes};

use camino::{Utf8Path, Utf8PathBuf};

use super::patch::{self, Difference};
use super::repository::{Repository, output};
use crate::error::{OnPath, Result};
use crate::files;
use crate::process::{Job, variable};

pub(super) const GO_FILES: Kind = Kind { flags: &["--text"], pathspec: "*.go" };
/// Of other files only the names matter, and they may be large and binary.
pub(super) const OTHER_FILES: Kind = Kind { flags: &["--no-renames"], pathspec: ":(exclude)*.go" };

pub(super) struct Kind {
    flags: &'static [&'static str],
    pathspec: &'static str,
}

/// `diff-index` heeds few settings, and these flags overrule those and `.gitattributes`.
const PATCH: [&str; 14] = [
    "--patch",
    "--unified=0",
    "--inter-hunk-context=0",
    "--find-renames",
    "-l10000",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    "--ignore-cr-at-eol",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-prefix",
    // With these, no line of a file can pass for a header.
    "--output-indicator-old=<",
    "--output-indicator-new=>",
];

impl Repository {
    /// The files that differ anywhere in the repository, so that a move into the root is a rename.
    /// Untracked files count if `matters` says so of their absolute path.
    pub(super) async fn differences(
        &self,
        commit: &str,
        kind: Kind,
        matters: impl Fn(&Utf8Path) -> bool,
    ) -> Result<Vec<Difference>> {
        let mut unseen = self.unseen_files(kind.pathspec).await?;
        unseen.retain(|path| matters(&self.top.join(path)));
        let mut git = self.git();
        let scratch = tempfile::tempdir().on("create", std::env::temp_dir())?;
        if !unseen.is_empty() {
            git = self.with_files_added(&unseen, commit, &files::utf8(scratch.path().to_owned())?).await?;
        }
        let diff = git.args(["diff-index"]).args(PATCH).args(kind.flags);
        let patch = output(diff.args([commit, "--", kind.pathspec])).await?;
        Ok(patch::parse(&String::from_utf8_lossy(&patch)))
    }

    /// Where the Go files that left a directory went, both as absolute paths.
    pub async fn moves_since(&self, commit: &str) -> Result<BTreeMap<Utf8PathBuf, Utf8PathBuf>> {
        let directory = |path: Option<String>| Some(self.top.join(path?).parent()?.to_owned());
        let files = self.differences(commit, GO_FILES, |_| true).await?.into_iter();
        Ok(files.filter_map(|file| directory(file.before).zip(directory(file.after))).collect())
    }

    /// Files that a diff would pass over: untracked ones, and those that git was told to assume unchanged.
    async fn unseen_files(&self, pathspec: &str) -> Result<Vec<String>> {
        let flags = ["ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard", "--"];
        let listed = output(self.git().args(flags).args([pathspec])).await?;
        let listed = String::from_utf8_lossy(&listed);
        let unseen =
            listed.split('\0').filter_map(|entry| entry.split_once(' ')).filter(|(tag, _)| *tag != "H");
        Ok(unseen
            .filter(|(_, path)| self.top.join(path).is_file())
            .map(|(_, path)| path.to_owned())
            .collect())
    }

    /// git with a copy of the index that also lists some files, so that it finds renames among them too.
    /// The entries name an arbitrary object and no file times, which makes git read the working tree.
    async fn with_files_added(&self, paths: &[String], object: &str, scratch: &Utf8Path) -> Result<Job> {
        let (index, entries) = (scratch.join("index"), scratch.join("entries"));
        // git trusts the times of only those files that are older than the index.
        if let Ok(written) = self.index.metadata().and_then(|metadata| metadata.modified()) {
            fs::copy(&self.index, &index).on("copy", &self.index)?;
            files::set_times(index.as_ref(), FileTimes::new().set_modified(written)).on("write", &index)?;
        }
        files::write(
            &entries,
            paths.iter().map(|path| format!("100644 {object}\t{path}\0")).collect::<String>(),
        )?;
        let git = || {
            let settings =
                ["core.ignoreStat=false", "core.splitIndex=false", &format!("core.hooksPath={scratch}")];
            let git = self.git().env(&[variable("GIT_INDEX_FILE", &index)]);
            git.args(settings.into_iter().flat_map(|setting| ["-c", setting]))
        };
        let entries = File::open(&entries).on("read", &entries)?;
        output(git().args(["update-index", "-z", "--index-info"]).stdin(entries)).await?;
        Ok(git())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn seeded_edits_give_exactly_their_new_lines() {
        let scratch = tempfile::tempdir().unwrap();
        let top = files::canonical(scratch.path()).unwrap();
        let git = async |line: &str| output(Job::new("git", &top).args(line.split(' '))).await.unwrap();
        // Some look like a patch's own lines. No two are the same, so only one diff is right.
        let line = |file: usize, number: usize| {
            format!("{} {file} {number}\n", ["++", "--", "@@ -1 +1", "diff --git"][number % 4])
        };
        let name = |file: usize, stem: &str| format!("{stem}{}{file}.go", ["", " ", "é", "[x]/"][file % 4]);
        for file in 0..60 {
            files::write(
                top.join(name(file, "a")),
                (0..40).map(|number| line(file, number)).collect::<String>(),
            )
            .unwrap();
        }
        for command in ["init -q", "add -A", "-c user.name=test -c user.email=test commit -qm test"] {
            git(command).await;
        }
        let (mut random, mut want) = (fastrand::Rng::with_seed(1), BTreeMap::new());
        for file in 0..60 {
            let mut numbers: Vec<usize> = (0..40).collect();
            for new in 40..random.usize(40..47) {
                let at = random.usize(..numbers.len());
                numbers.splice(at..at + random.usize(..2), (random.u8(..4) > 0).then_some(new));
            }
            let path = name(file, if random.bool() { "a" } else { "moved" });
            files::remove(top.join(name(file, "a"))).unwrap();
            files::write(
                top.join(&path),
                numbers.iter().map(|&number| line(file, number)).collect::<String>(),
            )
            .unwrap();
            let new_lines = (1..).zip(numbers).filter(|&(_, number)| number >= 40).map(|(line, _)| line);
            want.insert(path, new_lines.collect::<Vec<u32>>());
        }
        want.retain(|_, lines| !lines.is_empty());
        let repository = Repository::holding(&top).await.unwrap();
        let head = repository.commit("HEAD").await.unwrap().unwrap();
        let differences = repository.differences(&head, GO_FILES, |_| true).await.unwrap();
        let edited = differences.into_iter().filter(|file| !file.lines.is_empty());
        let got = edited.map(|file| (file.after.unwrap(), file.lines.into_iter().flatten().collect()));
        assert_eq!(got.collect::<BTreeMap<_, _>>(), want);
    }
}
