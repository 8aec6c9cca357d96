//! The part of the source that `--changed`, `--since` and `--changed-tests` select.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::unlinked::may_start_programs;
use crate::catalog::Skip;
use crate::config::narrowing::Changes;
use crate::config::{Settings, TestScope};
use crate::go::naming::is_test;
use crate::go::packages::{Graph, Package};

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

/// What a deleted test reached could only be learnt by running it, so this takes all that it linked.
fn judged_by_changed_tests<'g>(
    graph: &'g Graph,
    tested: &BTreeSet<String>,
    changes: &'g Changes,
    scope: TestScope,
) -> Vec<&'g Package> {
    let in_directory: BTreeMap<&str, &Package> = graph.own().map(|p| (p.relative_dir.as_str(), p)).collect();
    // By directory, since the package may have gone with its tests: what those imported before.
    let mut suites: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    let mut helpers = BTreeSet::new();
    for (path, imported) in &changes.touched {
        let directory = path.rsplit_once('/').map_or(".", |(directory, _)| directory);
        let beside_data =
            path.strip_prefix("testdata/").map(|_| ".").or(path.split_once("/testdata/").map(|at| at.0));
        if let Some(suite) = beside_data.or(is_test(path).then_some(directory)) {
            suites.entry(suite).or_default().extend(imported);
        } else {
            let helper =
                in_directory.get(directory).filter(|p| p.imports.iter().any(|path| path == "testing"));
            helpers.extend(helper.map(|helper| &helper.import_path));
        }
    }
    let uses_a_helper = |suite: &&Package| {
        !helpers.is_empty() && graph.test_closure(suite).iter().any(|one| helpers.contains(&one.import_path))
    };
    for suite in graph.own().filter(|package| package.has_tests()).filter(uses_a_helper) {
        suites.entry(&suite.relative_dir).or_default();
    }

    let (mut judged, mut runs_programs) = (Vec::new(), false);
    for (directory, imported) in suites {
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
