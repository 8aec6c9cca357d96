//! Finds the line of the assertion that a failure came from.

use std::sync::LazyLock;

use camino::Utf8Path;
use regex::Regex;

use super::revision::Revision;
use super::suite::Suite;
use crate::runner::RunResult;
use crate::verdict::Verdict;
use crate::{files, judge, paths};

/// What `t.Error` and `t.Log` print, and a frame of a panic's stack.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^ +(\S+\.go):(\d+):").unwrap());
static FRAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[ \t]+(\S.*_test\.go):(\d+)(?: \+0x|$)").unwrap());

/// Puts a failure that is believed into words, with paths from the root.
pub fn verdict_of(revision: &Revision, suite: &Suite, failure: &RunResult) -> Verdict {
    let mut verdict = judge::verdict(suite.name(), failure);
    if let Some(witness) = &mut verdict.killed_by {
        witness.location = locate(revision, suite, failure);
    }
    verdict
}

fn locate(revision: &Revision, suite: &Suite, failure: &RunResult) -> Option<String> {
    let test = failure.innermost_failure()?;
    let of_spec = failure
        .log
        .tests
        .iter()
        .rfind(|logged| logged.name == test)
        .and_then(|spec| spec.failure_location.as_ref());
    // For a panic, Ginkgo gives a place in the Go runtime.
    if let Some(location) = of_spec.and_then(|location| from_root(revision, location)) {
        return Some(location);
    }
    // With `-v`, a test's messages come before the line that says it failed.
    let headings = [format!("=== RUN   {test}\n"), format!("--- FAIL: {test} ")];
    let output =
        &failure.output[headings.iter().find_map(|heading| failure.output.find(heading)).unwrap_or(0)..];
    let places = |pattern: &'static Regex| {
        pattern
            .captures_iter(output)
            .filter_map(|found| Some((path_of(revision, suite, &found[1])?, found[2].parse().ok()?)))
    };
    let is_only_logging = |(path, line): &(String, usize)| {
        let source = files::read_text(revision.workspace.directory().join(path)).unwrap_or_default();
        source
            .lines()
            .nth(line.saturating_sub(1))
            .is_some_and(|code| code.contains(".Log(") || code.contains(".Logf("))
    };
    let (path, line) =
        places(&MESSAGE).find(|place| !is_only_logging(place)).or_else(|| places(&FRAME).next())?;
    Some(format!("{path}:{line}"))
}

/// Takes an absolute `file:line` in the snapshot. A place in another module has no path from the root.
pub fn from_root(revision: &Revision, location: &str) -> Option<String> {
    let workspace = &revision.workspace;
    let own = workspace.in_user_terms(location);
    let (own, root) = (Utf8Path::new(&own), &workspace.settings.root.directory);
    own.starts_with(root).then(|| paths::relative(own, root))
}

/// Package testing prints only a file's name. It is most often one of the package's own, and else a helper's.
fn path_of(revision: &Revision, suite: &Suite, file: &str) -> Option<String> {
    if Utf8Path::new(file).is_absolute() {
        return from_root(revision, file);
    }
    let (own, name) = (suite.binary.package.as_ref()?, Utf8Path::new(file).file_name()?);
    let linked = suite.binary.linked.iter().filter_map(|path| revision.discovery.scope.graph.get(path));
    let holder = match own.test_files().any(|other| other == name) {
        true => own,
        false => [own]
            .into_iter()
            .chain(linked)
            .find(|package| package.source_files().any(|other| other == name))?,
    };
    Some(holder.relative_path(name))
}
