//! The package graph, as `go list` gives it.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use crate::error::{Code, Error, Result};
use crate::paths;
use crate::process::Job;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Package {
    pub import_path: String,
    pub name: String,
    pub dir: Utf8PathBuf,
    pub standard: bool,
    pub module: Module,
    pub go_files: Vec<String>,
    pub cgo_files: Vec<String>,
    pub ignored_go_files: Vec<String>,
    pub invalid_go_files: Vec<String>,
    pub test_go_files: Vec<String>,
    pub x_test_go_files: Vec<String>,
    pub embed_files: Vec<String>,
    pub test_embed_files: Vec<String>,
    pub x_test_embed_files: Vec<String>,
    pub embed_patterns: Vec<String>,
    pub test_embed_patterns: Vec<String>,
    pub x_test_embed_patterns: Vec<String>,
    pub imports: Vec<String>,
    pub test_imports: Vec<String>,
    pub x_test_imports: Vec<String>,
    pub import_map: BTreeMap<String, String>,
    pub dep_only: bool,
    pub error: Option<Problem>,
    pub export: String,
    pub compiled_go_files: Vec<String>,
    /// The directory from the root, for a package of the root's modules.
    #[serde(skip)]
    pub relative_dir: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Module {
    pub path: String,
    pub dir: Utf8PathBuf,
    pub go_version: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Problem {
    pub pos: String,
    pub err: String,
}

impl Package {
    /// Whether it belongs to one of the root's modules.
    pub fn is_own(&self) -> bool {
        !self.relative_dir.is_empty()
    }

    pub fn has_tests(&self) -> bool {
        self.test_files().next().is_some()
    }

    pub fn source_files(&self) -> impl Iterator<Item = &String> {
        self.go_files.iter().chain(&self.cgo_files)
    }

    /// The files that the go command cannot read as far as their package clause, such as one full of
    /// NUL bytes. It lists them nowhere else.
    pub fn unreadable_files(&self) -> impl Iterator<Item = &String> {
        let is_listed = |name: &String| self.source_files().chain(self.test_files()).any(|file| file == name);
        self.invalid_go_files.iter().filter(move |name| !is_listed(name))
    }

    pub fn imports_with_tests(&self) -> impl Iterator<Item = &String> {
        self.imports.iter().chain(&self.test_imports).chain(&self.x_test_imports)
    }

    pub fn test_files(&self) -> impl Iterator<Item = &String> {
        self.test_go_files.iter().chain(&self.x_test_go_files)
    }

    pub fn embedded_by_tests(&self) -> impl Iterator<Item = &String> {
        self.test_embed_files.iter().chain(&self.x_test_embed_files)
    }

    pub fn embedded_names(&self) -> impl Iterator<Item = &String> {
        self.embed_files.iter().chain(self.embedded_by_tests())
    }

    pub fn embedded(&self) -> impl Iterator<Item = Utf8PathBuf> {
        self.embedded_names().map(|name| self.dir.join(name))
    }

    /// `//go:embed *` is meant for the files beside the code, and takes the Go files along.
    pub fn embeds_code_by_accident(&self) -> bool {
        let patterns = [&self.embed_patterns, &self.test_embed_patterns, &self.x_test_embed_patterns];
        let mut patterns = patterns.into_iter().flatten();
        patterns.clone().any(|pattern| ["*", "all:*"].contains(&pattern.as_str()))
            && !patterns.any(|pattern| pattern.ends_with(".go"))
    }

    /// A file's path as documents give it.
    pub fn relative_path(&self, name: &str) -> String {
        if self.relative_dir == "." { name.to_owned() } else { format!("{}/{name}", self.relative_dir) }
    }
}

/// Runs `go list` and parses what it prints. `go` must already hold the arguments.
pub async fn list(go: Job, reword: impl Fn(&str) -> String) -> Result<Vec<Package>> {
    let answer = go.capture().await?;
    let packages = serde_json::Deserializer::from_slice(&answer.stdout)
        .into_iter()
        .collect::<std::result::Result<_, _>>();
    packages.ok().filter(|_| answer.success).ok_or_else(|| {
        Error::new(Code::GoFailed, "`go list` cannot load the packages", "make `go test ./...` work first")
            .with_output(reword(&answer.stderr))
    })
}

/// The root's packages, and everything that they and their tests import.
#[derive(Debug, Default)]
pub struct Graph {
    packages: BTreeMap<String, Package>,
}

impl Graph {
    pub const LIST_FLAGS: [&str; 4] = [
        "-e",
        "-deps",
        "-test",
        "-json=ImportPath,Name,Dir,Standard,Module,GoFiles,CgoFiles,IgnoredGoFiles,InvalidGoFiles,TestGoFiles,\
         XTestGoFiles,EmbedFiles,\
         TestEmbedFiles,XTestEmbedFiles,EmbedPatterns,TestEmbedPatterns,XTestEmbedPatterns,\
         Imports,TestImports,XTestImports,ImportMap,DepOnly,Error",
    ];

    pub fn new(listed: Vec<Package>, root: &Utf8Path, modules: &[Utf8PathBuf]) -> Self {
        let mut packages = BTreeMap::new();
        // `-test` adds "p [q.test]" for each package that q's tests rebuild, and the generated "q.test".
        let (variants, plain): (Vec<_>, Vec<_>) =
            listed.into_iter().partition(|p| p.import_path.ends_with(']'));
        let strip = |path: &mut String| path.truncate(path.find(" [").unwrap_or(path.len()));
        for mut package in plain.into_iter().chain(variants) {
            let is_variant = package.import_path.ends_with(']');
            let is_test_main = package.import_path.ends_with(".test")
                && package.imports.iter().any(|i| i == "testing/internal/testdeps");
            strip(&mut package.import_path);
            if is_test_main || (is_variant && !package.dep_only) {
                continue;
            }
            package.imports.iter_mut().chain(package.import_map.values_mut()).for_each(strip);
            if modules.contains(&package.module.dir) {
                package.relative_dir = paths::relative(&package.dir, root);
            }
            packages.entry(package.import_path.clone()).or_insert(package);
        }
        Self { packages }
    }

    pub fn get(&self, import_path: &str) -> Option<&Package> {
        self.packages.get(import_path)
    }

    pub fn own(&self) -> impl Iterator<Item = &Package> {
        self.packages.values().filter(|package| package.is_own())
    }

    /// The named packages and all that they import, each after its imports.
    pub fn closure<'a>(&self, starts: impl IntoIterator<Item = &'a String>) -> Vec<&Package> {
        fn visit<'g>(
            graph: &'g Graph,
            path: &str,
            seen: &mut BTreeSet<&'g str>,
            order: &mut Vec<&'g Package>,
        ) {
            if let Some(package) = graph.get(path).filter(|package| seen.insert(&package.import_path)) {
                for import in &package.imports {
                    visit(graph, import, seen, order);
                }
                order.push(package);
            }
        }
        let (mut seen, mut order) = (BTreeSet::new(), Vec::new());
        for start in starts {
            visit(self, start, &mut seen, &mut order);
        }
        order
    }

    /// What is linked into a package's test binary.
    pub fn test_closure<'g>(&'g self, package: &'g Package) -> Vec<&'g Package> {
        self.closure([&package.import_path].into_iter().chain(package.imports_with_tests()))
    }
}
