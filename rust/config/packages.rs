//! The packages that tiers and floors may name. They are read off the directories, and not asked of
//! `go list`, so that one file is valid on every platform and under every build tag.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::Result;
use crate::go::modfile::module_path;
use crate::go::packages::Package;
use crate::go::pattern::{Pattern, is_hidden};
use crate::go::root::Root;
use crate::{files, paths};

#[derive(Default)]
pub struct Packages {
    root: Utf8PathBuf,
    by_directory: BTreeMap<String, Package>,
    directories: BTreeMap<String, String>,
}

impl Packages {
    /// What `./...` matches in each module, on any platform.
    pub fn of(root: &Root) -> Result<Self> {
        let mut packages = Self { root: root.directory.clone(), ..Self::default() };
        for module in &root.modules {
            if let Some(path) = module_path(&files::read_text(module.join("go.mod"))?) {
                packages.add_below(module, &path);
            }
        }
        Ok(packages)
    }

    fn add_below(&mut self, directory: &Utf8Path, import_path: &str) {
        let mut has_code = false;
        for entry in directory.read_dir_utf8().into_iter().flatten().flatten() {
            let name = entry.file_name();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                has_code |= name.ends_with(".go") && !is_hidden(name);
            } else if !is_hidden(name) && !entry.path().join("go.mod").exists() {
                self.add_below(entry.path(), &format!("{import_path}/{name}"));
            }
        }
        if has_code {
            let (import_path, relative_dir) =
                (import_path.to_owned(), paths::relative(directory, &self.root));
            self.directories.insert(import_path.clone(), relative_dir.clone());
            self.by_directory
                .insert(relative_dir.clone(), Package { import_path, relative_dir, ..Package::default() });
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Package> {
        self.by_directory.values()
    }

    /// The import path for an import path, or for a directory from the root.
    pub fn named<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        if self.directories.contains_key(name) {
            return Some(name);
        }
        let directory = paths::relative(&paths::normalise(&self.root.join(name)), &self.root);
        self.by_directory.get(&directory).filter(|_| !name.is_empty()).map(|found| found.import_path.as_str())
    }

    /// The import paths that a Go pattern matches. A directory may go without its `./`.
    pub fn matching(&self, text: &str) -> Vec<&str> {
        let matched = |text: &str| -> Vec<_> {
            let pattern = Pattern::new(text, &self.root, &self.root);
            self.all().filter(|one| pattern.matches(one)).map(|one| one.import_path.as_str()).collect()
        };
        match matched(text) {
            none if none.is_empty() && !text.is_empty() => matched(&format!("./{text}")),
            some => some,
        }
    }
}
