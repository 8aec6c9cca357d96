//! Finds what tests reach when they cannot run with guards, such as tests that count allocations.
//! Go's own coverage counters cost nothing in the inliner's eyes, so such tests still pass with them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::attempts::run_unmutated;
use crate::compile::{Built, PlainBuild};
use crate::error::{Error, Result};
use crate::runner::{ProcessSpec, ServiceUse};
use crate::session::binary::TestBinary;
use crate::session::blind_spots::HiddenReach;
use crate::session::revision::Revision;

/// Gives what some tests enter, and what the whole suite enters beyond the functions that were `seen` without
/// those tests. `tests` is empty for all of them. Also gives the sources that were opened, as the go command opens each
/// of a program that the tests build.
pub async fn hidden_reach(
    revision: &Revision,
    binary: &TestBinary,
    tests: &[String],
    seen: &HashSet<u32>,
) -> Result<(HiddenReach, BTreeSet<PathBuf>)> {
    let unknown = Ok((HiddenReach::Anything, BTreeSet::new()));
    let covered: Vec<&str> =
        binary.linked.intersection(&revision.discovery.scope.mutated).map(String::as_str).collect();
    let Some(package) = binary.package.as_ref().filter(|_| !covered.is_empty()) else { return unknown };
    let build = PlainBuild::with_flags(&revision.builder, vec![format!("-coverpkg={}", covered.join(","))])?;
    let Built::Done(built) = build.link(package).await? else { return unknown };
    let (profile, budget) = (build.directory().join("profile"), binary.unmeasured_budget());
    let enter = async |only: Option<String>| {
        let argv = binary.argv(&built, only.into_iter().chain([format!("-test.coverprofile={profile}")]));
        let spec = ProcessSpec { track_reads: true, ..binary.plain_spec(argv, &budget) };
        let result = run_unmutated(binary, &spec, ServiceUse::Exclusive).await?;
        let profile = std::fs::read_to_string(&profile).ok().filter(|_| result.passed());
        Ok::<_, Error>(profile.map(|profile| (entered_functions(revision, &profile), result.opened)))
    };
    let Some((by_all, opened)) = enter(None).await? else { return unknown };
    let alone = if tests.is_empty() {
        None
    } else {
        enter(Some(format!("-test.run=^({})$", tests.join("|")))).await?
    };
    // If they need the other tests to pass, all that the suite enters may be theirs.
    let entered = alone.map_or_else(|| by_all.clone(), |(by_them, _)| &by_them | &(&by_all - seen));
    Ok((HiddenReach::Functions(entered), opened))
}

/// The slots of the functions with mutants that a profile shows to have run.
fn entered_functions(revision: &Revision, profile: &str) -> HashSet<u32> {
    let discovery = &revision.discovery;
    let lines = covered_lines(profile);
    let mut entered = HashSet::new();
    for (index, (mutant, site)) in revision.catalog.mutants.iter().zip(&discovery.sites).enumerate() {
        let file = &discovery.files[site.file];
        let Some(function) =
            file.analysis.functions.iter().find(|function| Some(function.slot) == site.function)
        else {
            continue;
        };
        let name = format!("{}/{}", file.package, file.analysis.path.file_name().unwrap_or_default());
        let is_covered = lines
            .get(name.as_str())
            .is_some_and(|lines| lines.iter().any(|line| (function.line..=function.end_line).contains(line)));
        // A profile follows line directives, so its places cannot be matched with physical ones.
        let source = &revision.catalog.sources[&mutant.path];
        if is_covered || source.contains("//line ") || source.contains("/*line ") {
            entered.extend(revision.guards.function_slot(index));
        }
    }
    entered
}

/// A profile's lines are `file:line.column,line.column statements count`.
fn covered_lines(profile: &str) -> HashMap<&str, Vec<u32>> {
    let mut lines: HashMap<&str, Vec<u32>> = HashMap::new();
    for (file, block) in
        profile.lines().filter(|line| !line.ends_with(" 0")).filter_map(|line| line.rsplit_once(':'))
    {
        lines
            .entry(file)
            .or_default()
            .extend(block.split('.').next().and_then(|line| line.parse::<u32>().ok()));
    }
    lines
}
