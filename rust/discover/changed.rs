//! The part of the source that `--changed`, `--since` and `--changed-tests` select.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use camino::Utf8Path;

use super::unlinked::may_start_programs;
use crate::catalog::Skip;
use crate::config::narrowing::Changes;
use crate::config::{Settings, TestScope};
use crate::go::naming::{is_source, is_test};
use crate::go::packages::{Graph, Package};
use crate::paths::directory_of;

/// The default holds everything.
#[derive(Default)]
pub(super) struct Changed {
    changes: Option<Changes>,
    /// The files in which changed tests may have been killing mutants.
    whole_files: BTreeSet<String>,
}

impl Changed {
    pub fn new(graph: &Graph, tested: &BTreeSet<String>, settings: &Settings) -> Self {
        let Some(changes) = &settings.narrowing.changes else { return Self::default() };
        let packages = judged_by_changed_tests(graph, tested, changes, settings.scope);
        let files = packages
            .iter()
            .flat_map(|package| package.source_files().map(|name| package.relative_path(name)));
        Self { changes: Some(changes.clone()), whole_files: files.collect() }
    }

    /// Whether any of some lines is selected.
    pub fn holds(&self, path: &str, lines: RangeInclusive<u32>) -> bool {
        self.changes
            .as_ref()
            .is_none_or(|changes| changes.touches(path, lines) || self.whole_files.contains(path))
    }

    pub fn holds_skip(&self, skip: &Skip) -> bool {
        match (&self.changes, skip.path.strip_suffix("go.mod")) {
            (Some(changes), Some(module)) => changes.lines.keys().any(|path| path.starts_with(module)),
            _ if skip.rule.is_none() => self.holds(&skip.path, 1..=u32::MAX),
            _ => self.holds(&skip.path, skip.line..=skip.line),
        }
    }
}

/// By directory, since a package may have gone with its tests. Each comes with what was imported before.
fn changed_suites<'g>(
    graph: &'g Graph,
    in_directory: &BTreeMap<&str, &'g Package>,
    changes: &'g Changes,
) -> BTreeMap<&'g str, Vec<&'g String>> {
    let (mut suites, mut helpers): (BTreeMap<_, Vec<_>>, BTreeMap<_, Vec<_>>) = Default::default();
    let mut with_changed_data = BTreeSet::new();
    for (path, imported) in &changes.touched {
        let directory = directory_of(path);
        let beside_data =
            path.strip_prefix("testdata/").map(|_| ".").or(path.split_once("/testdata/").map(|at| at.0));
        if let Some(above) = beside_data {
            with_changed_data.insert(above);
        } else if is_test(path) {
            suites.entry(directory).or_default().extend(imported);
        } else if let Some(package) = in_directory.get(directory).filter(|_| is_source(path))
            && package.imports.iter().chain(imported).any(|path| path == "testing")
        {
            helpers.entry(&package.import_path).or_default().extend(imported);
        }
    }
    // A deleted file is no longer listed as embedded, so its neighbours of the same kind stand for it.
    let kind =
        |path: &str| (directory_of(path).to_owned(), Utf8Path::new(path).extension().map(str::to_owned));
    let changed_kinds: BTreeSet<_> = changes.touched.keys().map(|path| kind(path)).collect();
    for suite in graph.own().filter(|package| package.has_tests()) {
        let directory = suite.relative_dir.as_str();
        // Data with no tests beside it is shared by those below.
        let is_its_own = |above: &&str| {
            let is_shared = || !in_directory.get(above).is_some_and(|package| package.has_tests());
            *above == directory
                || (*above == "." || Utf8Path::new(directory).starts_with(above)) && is_shared()
        };
        let mut embedded = suite.embedded_by_tests().map(|name| kind(&suite.relative_path(name)));
        if with_changed_data.iter().any(is_its_own) || embedded.any(|kind| changed_kinds.contains(&kind)) {
            suites.entry(directory).or_default();
        }
        let linked = if helpers.is_empty() { Vec::new() } else { graph.test_closure(suite) };
        for imported in linked.iter().filter_map(|one| helpers.get(&one.import_path)) {
            suites.entry(directory).or_default().extend(imported);
        }
    }
    suites
}

/// What a deleted test reached could only be learnt by running it, so this takes all that it linked.
fn judged_by_changed_tests<'g>(
    graph: &'g Graph,
    tested: &BTreeSet<String>,
    changes: &'g Changes,
    scope: TestScope,
) -> Vec<&'g Package> {
    let in_directory: BTreeMap<&str, &Package> = graph.own().map(|p| (p.relative_dir.as_str(), p)).collect();
    let (mut judged, mut runs_programs) = (Vec::new(), false);
    for (directory, imported) in changed_suites(graph, &in_directory, changes) {
        let package = in_directory.get(directory).copied();
        if package.is_some_and(|package| !tested.contains(&package.import_path)) {
            continue;
        }
        if scope == TestScope::Package {
            judged.extend(package);
            continue;
        }
        let now = package.iter().flat_map(|p| p.imports_with_tests().chain([&p.import_path]));
        let linked = graph.closure(imported.iter().copied().chain(now));
        runs_programs |= imported.iter().any(|path| *path == "os/exec")
            || may_start_programs(&linked, package.unwrap_or(&Package::default()));
        judged.extend(linked);
    }
    let programs = graph.own().filter(|package| runs_programs && package.name == "main");
    judged.extend(graph.closure(programs.map(|program| &program.import_path)));
    judged.retain(|package| package.is_own());
    judged.sort_by_key(|package| &package.import_path);
    judged.dedup_by_key(|package| &package.import_path);
    judged
}
