//! Digests of all that goes into a run, none of which depends on where the checkout lies.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use regex::bytes::RegexSet;

use super::digest::{self, Digest};
use super::{environment, frame};
use crate::go::naming::{is_module_file, is_other_source, is_test_data};
use crate::go::packages::Graph;
use crate::snapshot::{Entry, changed_at};
use crate::workspace::Workspace;
use crate::{files, paths};

pub struct Inputs {
    /// Each file and link of the snapshot, by its path from the root, apart from git's own.
    pub files: BTreeMap<String, Digest>,
    /// This program, the toolchain, and how tests are built, run and limited.
    pub setup: Digest,
    pub environment: Digest,
    /// The commit and the refs that a test would get from git.
    pub repository: Digest,
    /// The Go files that spell the name of one, as code that opens it would.
    pub naming_go_files: BTreeSet<String>,
    /// Those that spell `.git`.
    pub naming_git: BTreeSet<String>,
}

impl Inputs {
    pub fn read(workspace: &Workspace) -> Self {
        let root = &workspace.settings.root.directory;
        let variables = variables(root);
        let is_volatile =
            |name: &str| environment::is_volatile(name, |marker| variables.contains_key(marker));
        let volatile: Vec<&String> = variables.keys().filter(|name| is_volatile(name)).collect();
        let names = [r#"\.go["`]|\.ParseDir\("#, r#"["`/]\.git["`/]"#].map(String::from);
        let clues = names.into_iter().chain(volatile.iter().map(|name| environment::spellings(name)));
        let clues = RegexSet::new(clues).expect("they are escaped");
        let (mut found, mut naming) = (BTreeSet::new(), [BTreeSet::new(), BTreeSet::new()]);
        let (mut files, mut repository) = (BTreeMap::new(), BTreeMap::new());
        let mut known = Known::load(&workspace.slot.directory);
        for (path, entry) in workspace.tree.manifest().iter() {
            let name = paths::relative_native(path, root.as_ref()).to_string_lossy().replace('\\', "/");
            let into = match name.trim_start_matches("../").strip_prefix(".git/") {
                None => &mut files,
                Some(inside) if ["HEAD", "packed-refs"].contains(&inside) || inside.starts_with("refs/") => {
                    &mut repository
                }
                Some(_) => continue,
            };
            let copy = workspace.tree.locate_native(path);
            let content = match entry {
                // The directories above the root say only where it lies.
                Entry::Directory if root.as_std_path().starts_with(path) || path.ends_with(".git") => {
                    continue;
                }
                // The first run makes `reports`, above `reports/mutation`, and the second is no different.
                Entry::Directory if workspace.settings.report_directory.as_std_path().starts_with(path) => {
                    continue;
                }
                Entry::Directory => Digest::default(),
                Entry::Link { target } => digest::of(&target.to_string_lossy()),
                Entry::Text(text) => digest::of_bytes(text),
                Entry::File { .. } if name.ends_with(".go") => {
                    let text = fs::read(copy).unwrap_or_default();
                    for clue in clues.matches(&text) {
                        match clue.checked_sub(naming.len()) {
                            Some(variable) => found.insert(volatile[variable]),
                            None => naming[clue].insert(name.clone()),
                        };
                    }
                    digest::of_bytes(text)
                }
                Entry::File { .. } => known.digest(&copy),
            };
            into.insert(name, content);
        }
        let lasting = variables.iter().filter(|(name, _)| !is_volatile(name) || found.contains(name));
        let program = known.digest(&std::env::current_exe().unwrap_or_default());
        known.store();
        let [naming_go_files, naming_git] = naming;
        Self {
            setup: setup(workspace, program, &variables),
            environment: digest::of(&lasting.collect::<Vec<_>>()),
            repository: digest::of(&repository),
            files,
            naming_go_files,
            naming_git,
        }
    }

    pub fn of_files(&self, wanted: impl Fn(&str) -> bool) -> Digest {
        digest::of(&self.files.iter().filter(|(path, _)| wanted(path)).collect::<Vec<_>>())
    }

    /// Of the code, embedded files, module files and test data under the root, as documents give it.
    pub fn source_digest(&self, graph: &Graph) -> String {
        let embedded =
            graph.own().flat_map(|package| package.embedded_names().map(|name| package.relative_path(name)));
        let embedded: BTreeSet<String> = embedded.collect();
        digest::hex(self.of_files(|path| {
            !path.starts_with("../")
                && (path.ends_with(".go")
                    || is_module_file(path)
                    || is_other_source(path)
                    || embedded.contains(path)
                    || is_test_data(path))
        }))
    }
}

fn variables(root: &Utf8Path) -> BTreeMap<String, String> {
    let placeless = |value: std::ffi::OsString| value.to_string_lossy().replace(root.as_str(), "\0");
    std::env::vars_os().map(|(name, value)| (name.to_string_lossy().into_owned(), placeless(value))).collect()
}

fn setup(workspace: &Workspace, program: Digest, variables: &BTreeMap<String, String>) -> Digest {
    let (settings, go) = (&workspace.settings, &workspace.toolchain.env);
    let command =
        format!("{:?} {:?}", workspace.command, settings.reset).replace(settings.root.directory.as_str(), "");
    let modfile = workspace.command.build_flag("-modfile");
    digest::of(&(
        program,
        modfile.and_then(|path| fs::read(settings.root.directory.join(path)).ok()),
        (&go.goversion, &go.goos, &go.goarch, &go.build_settings, workspace.toolchain.workspace().is_some()),
        command,
        // What a probe learns about isolation holds only for the same means, and until an exception is added.
        (
            workspace.isolation.strongest(),
            variables.get("GO_MUTANTS_WRITABLE").map(|list| std::env::split_paths(list).count()),
        ),
        (
            settings.timeout.map(|limit| limit.0),
            settings.memory.map(|limit| limit.0),
            settings.baseline_runs,
            settings.least_time_factor,
        ),
        variables.iter().filter(|(name, _)| environment::is_always_read(name)).collect::<Vec<_>>(),
    ))
}

/// Spares reading large files again. A copy in the snapshot is replaced whenever it would differ.
struct Known {
    path: PathBuf,
    before: HashMap<PathBuf, (Look, Digest)>,
    now: HashMap<PathBuf, (Look, Digest)>,
}

/// A file's length, and when it last changed.
type Look = (u64, (i64, i64));

impl Known {
    fn load(slot: &Utf8Path) -> Self {
        let path = slot.join("digests").into_std_path_buf();
        let before = frame::decode(&fs::read(&path).unwrap_or_default()).next().unwrap_or_default();
        Self { path, before, now: HashMap::new() }
    }

    /// A file that cannot be read is as no test can read it either.
    fn digest(&mut self, path: &Path) -> Digest {
        let Ok(metadata) = fs::metadata(path) else { return Digest::default() };
        let look = (metadata.len(), changed_at(&metadata));
        let digest =
            self.before.get(path).filter(|known| known.0 == look).map(|known| known.1).unwrap_or_else(|| {
                let mut hasher = blake3::Hasher::new();
                hasher.update(&[is_executable(&metadata).into()]);
                let read = fs::File::open(path).and_then(|file| Ok(hasher.update_reader(file)?.finalize()));
                read.map(Digest::from).unwrap_or_default()
            });
        if path.to_str().is_some() {
            self.now.insert(path.to_owned(), (look, digest));
        }
        digest
    }

    fn store(self) {
        if self.now != self.before {
            // Without it the next run only reads more.
            let _ = files::replace(&self.path, frame::encode(&self.now));
        }
    }
}

#[cfg(unix)]
fn is_executable(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(windows)]
fn is_executable(_: &fs::Metadata) -> bool {
    false
}
