//! Decides what goes into a snapshot: the root, and whatever around it a build or a test may need.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use camino::{Utf8Path, Utf8PathBuf};

use super::manifest::{Entry, Manifest};
use super::tree::Tree;
use super::walk::walk;
use super::{git, neighbours};
use crate::error::{Code, Result, Warning};
use crate::go::modfile;
use crate::{files, paths};

pub struct Extent {
    pub root: Utf8PathBuf,
    /// Every go.mod and go.work whose directives are in force.
    pub module_files: Vec<Utf8PathBuf>,
    /// From `test.inputs`.
    pub inputs: Vec<Utf8PathBuf>,
    /// Reports and caches, should they lie in the tree.
    pub excluded: Vec<Utf8PathBuf>,
    /// Set for a test command that could do so whatever the Go files say.
    pub may_run_git: bool,
}

/// The entries and bytes that are copied for one thing outside the root that tests only may need.
const OPTIONAL_LIMIT: (usize, u64) = (20_000, 256 << 20);

/// Links into these are left as they are: nothing there is the user's work.
const SYSTEM: [&str; 11] =
    ["/bin", "/dev", "/etc", "/lib", "/nix", "/proc", "/sbin", "/sys", "/usr", "/System", "/private/etc"];

struct Survey<'a> {
    extent: &'a Extent,
    manifest: Manifest,
    /// What has been taken in whole.
    regions: Vec<PathBuf>,
    unresolved_links: Vec<PathBuf>,
    warnings: Vec<Warning>,
}

/// How often the tree is listed, if its code changes each time before it has been copied.
const ATTEMPTS: usize = 4;

/// Brings the copy at `top` up to date with the user's tree.
pub fn take(extent: &Extent, top: &Utf8Path) -> Result<(Tree, Vec<Warning>)> {
    let mut retries = 1..ATTEMPTS;
    loop {
        let (manifest, warnings) = survey(extent)?;
        match Tree::first_copy(top.to_owned(), manifest) {
            Err(error) if error.code == Code::SourceChanged && retries.next().is_some() => {}
            copied => return Ok((copied?, warnings)),
        }
    }
}

fn survey(extent: &Extent) -> Result<(Manifest, Vec<Warning>)> {
    let root = extent.root.as_std_path();
    let (manifest, regions, unresolved_links, warnings) = Default::default();
    let mut survey = Survey { extent, manifest, regions, unresolved_links, warnings };
    survey.add(root, None);
    for input in &extent.inputs {
        survey.add_as_spelled(input.as_ref());
    }
    let rewritten: Vec<_> =
        extent.module_files.iter().map(|file| survey.add_modules(file.as_ref())).collect();
    let repository = git::enclosing_repository(&extent.root);
    let clues = neighbours::search(&survey.manifest, root, repository.unwrap_or(root));
    if let Some(top) = repository {
        survey.add(top, Some(OPTIONAL_LIMIT));
        survey.add(&top.join(".git"), None);
    }
    for path in clues.named.iter().filter(|path| !is_system(path, root)) {
        survey.add_optional(path);
    }
    while let Some(link) = survey.unresolved_links.pop() {
        survey.confine_link(link);
    }
    git::detach_repositories(&mut survey.manifest, &extent.excluded, clues.may_run_git || extent.may_run_git);
    for (file, text) in rewritten.into_iter().filter_map(Result::transpose).collect::<Result<Vec<_>>>()? {
        survey.manifest.insert(file, Entry::Text(text));
    }
    Ok((survey.manifest, survey.warnings))
}

/// Containers often keep the project in /usr/src/app.
fn is_system(path: &Path, root: &Path) -> bool {
    SYSTEM.iter().any(|system| path.starts_with(system) && !root.starts_with(system))
}

/// Resolves the links in a path's directory, but not one at its end.
fn real_location(path: &Path) -> Option<PathBuf> {
    Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
}

impl Survey<'_> {
    fn holds(&self, path: &Path) -> bool {
        self.regions.iter().any(|region| path.starts_with(region))
    }

    /// Adds nothing and returns false if what is new at the path exceeds the limit. Repositories'
    /// own data does not count towards it.
    fn add(&mut self, top: &Path, limit: Option<(usize, u64)>) -> bool {
        if self.holds(top) {
            return true;
        }
        let (mut found, mut counted, mut bytes) = (Vec::new(), 0, 0);
        for (path, entry) in walk(top, &self.extent.excluded, self.regions.clone()) {
            if !path.components().any(|part| part.as_os_str() == ".git") {
                counted += 1;
                bytes += if let Entry::File { stamp, .. } = &entry { stamp.length } else { 0 };
            }
            if limit.is_some_and(|(most_entries, most_bytes)| counted > most_entries || bytes > most_bytes) {
                return false;
            }
            found.push((path, entry));
        }
        for (path, entry) in found {
            if matches!(entry, Entry::Link { .. }) {
                self.unresolved_links.push(path.clone());
            }
            self.manifest.insert(path, entry);
        }
        self.regions.push(top.to_owned());
        true
    }

    /// Adds what a path leads to, and the links on the way there. Gives the real path.
    fn add_as_spelled(&mut self, spelled: &Path) -> Option<PathBuf> {
        let real = dunce::canonicalize(spelled).ok()?;
        self.add(&real, None);
        for link in spelled.ancestors().filter(|step| step.is_symlink()) {
            self.add(&real_location(link)?, None);
        }
        Some(real)
    }

    fn add_optional(&mut self, path: &Path) {
        if !self.add(path, Some(OPTIONAL_LIMIT)) {
            let (entries, size) = (OPTIONAL_LIMIT.0, ByteSize(OPTIONAL_LIMIT.1));
            self.warnings.push(Warning::new(
                Code::NotCopied,
                format!("the module refers to {}, which exceeds {entries} files or {size}", path.display()),
                "if the tests need it, list it under `test.inputs`",
            ));
        }
    }

    /// Adds a go.mod or go.work and the directories that it names. Gives its new text if it names
    /// one by an absolute path.
    fn add_modules(&mut self, file: &Path) -> Result<Option<(PathBuf, String)>> {
        let directory = file.parent().expect("a file has a directory");
        for name in [file, &file.with_extension("work.sum"), &directory.join("vendor")] {
            self.add(name, None);
        }
        let original = files::read_text(file)?;
        let mut text = original.clone();
        for named in modfile::local_paths(&original).into_iter().rev() {
            let spelled = paths::normalise_native(&directory.join(&named.path));
            let Some(real) = self.add_as_spelled(&spelled) else { continue };
            // The vendored copy is what gets built, and go wants modules.txt to spell it the same.
            let is_vendored = !named.used && directory.join("vendor/modules.txt").exists();
            if !is_vendored && (real != spelled || Path::new(&named.path).is_absolute()) {
                let way = Path::new(".").join(paths::relative_native(&real, directory));
                text.replace_range(named.span, &serde_json::to_string(&way).expect("paths are UTF-8"));
            }
        }
        Ok((text != original).then(|| (file.to_owned(), text)))
    }

    /// Copies what a link leads to, and makes the link lead to the copy.
    fn confine_link(&mut self, link: PathBuf) {
        let Some(Entry::Link { target: written }) = self.manifest.get(&link).cloned() else { return };
        let directory = link.parent().expect("a link has a directory");
        let spelled = paths::normalise_native(&directory.join(&written));
        let root = self.extent.root.as_std_path();
        // A write through a dangling link creates the file, if its directory exists.
        let real = dunce::canonicalize(&link).ok().or_else(|| real_location(&spelled));
        let destination = real.as_deref().unwrap_or(&spelled);
        let target = if written.is_relative() && self.holds(&spelled) {
            written
        } else if self.holds(destination) || root.starts_with(destination) {
            paths::relative_native(destination, directory)
        } else if real.is_none()
            || destination.parent().is_some_and(|top| top.parent().is_none() && !link.exists())
        {
            written
        } else if is_system(destination, root) {
            destination.to_owned()
        } else {
            self.add_optional(destination);
            self.manifest.insert(
                destination.parent().expect("it does not hold the root").to_owned(),
                Entry::Directory,
            );
            paths::relative_native(destination, directory)
        };
        self.manifest.insert(link, Entry::Link { target });
    }
}
