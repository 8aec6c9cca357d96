//! Builds the binaries that hold every guard, and takes out any guard that does not compile.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use camino::Utf8PathBuf;
use regex::Regex;

use super::Builder;
use super::link::{binary_path, link, namesakes_before};
use super::plain::build_original;
use crate::error::{Code, Result, Warning};
use crate::go::packages::Package;

/// After this many builds, guards go a file at a time. The compiler shows ten errors a package.
const PRECISE_ROUNDS: usize = 4;

/// Groups packages for one go command each. The first group is small so that mutants start early;
/// later ones grow, since each command has to load the package graph.
pub fn waves<'p>(builder: &Builder, packages: &[&'p Package]) -> Vec<Vec<&'p Package>> {
    let mut by_directory: BTreeMap<usize, Vec<&Package>> = BTreeMap::new();
    for package in packages {
        by_directory.entry(namesakes_before(builder, package)).or_default().push(package);
    }
    let (mut waves, mut size) = (Vec::new(), 2 * builder.workspace.settings.jobs.get());
    for mut group in by_directory.into_values() {
        while !group.is_empty() {
            waves.push(group.drain(..size.min(group.len())).collect());
            size = (size * 8).min(256);
        }
    }
    waves
}

/// Gives each package's binary, or `None` where the package compiles only without instrumentation.
pub async fn build_guarded(builder: &Builder, wave: &[&Package]) -> Result<Vec<Option<Utf8PathBuf>>> {
    let binaries: Vec<_> = wave.iter().map(|package| binary_path(builder, "guarded", package)).collect();
    let directory = binaries[0].parent().expect("a file has a directory");
    let flags = [builder.runner.overlay_flag()?];
    if link(builder, wave, directory, &flags).await?.success {
        return Ok(binaries.into_iter().map(Some).collect());
    }
    let mut built = Vec::new();
    for (package, binary) in wave.iter().zip(&binaries) {
        let mut round = 0;
        built.push(loop {
            let answer = link(builder, &[package], directory, &flags).await?;
            if answer.success {
                break Some(binary.clone());
            }
            build_original(builder, package).await?;
            round += 1;
            if !drop_blamed_guards(builder, &answer.stderr, round <= PRECISE_ROUNDS)? {
                break None;
            }
        });
    }
    Ok(built)
}

/// Tries the lines that the compiler names, then their functions, their files and their packages.
fn drop_blamed_guards(builder: &Builder, words: &str, precise: bool) -> Result<bool> {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^# (\S+)|([^\s/\\]+\.go):(\d+)").unwrap());
    let (mut package, mut packages, mut places) = ("", Vec::new(), Vec::new());
    for found in PLACE.captures_iter(words) {
        if let Some(header) = found.get(1) {
            package = header.as_str();
            packages.push(package);
        } else {
            places.push((package, found[2].to_owned(), found[3].parse::<u32>().unwrap_or(0)));
        }
    }
    let blamed_lines = |index: usize| {
        let mutant = &builder.catalog.mutants[index];
        let name = mutant.path.rsplit('/').next().unwrap_or_default();
        places.iter().filter(move |place| place.0 == mutant.package && place.1 == name).map(|place| place.2)
    };
    let discovery = &builder.discovery;
    let function_lines = |index: usize| {
        let site = &discovery.sites[index];
        let function =
            discovery.files[site.file].analysis.functions.iter().find(|f| Some(f.slot) == site.function)?;
        Some(function.line..=function.end_line)
    };
    let widening: [&dyn Fn(usize) -> bool; 4] = [
        &|mutant| precise && blamed_lines(mutant).any(|line| line == builder.catalog.mutants[mutant].line),
        &|mutant| {
            precise
                && blamed_lines(mutant)
                    .any(|line| function_lines(mutant).is_some_and(|lines| lines.contains(&line)))
        },
        &|mutant| blamed_lines(mutant).next().is_some(),
        &|mutant| packages.contains(&builder.catalog.mutants[mutant].package.as_str()),
    ];
    for is_suspect in widening {
        let dropped = builder.guards.drop_guards(is_suspect)?;
        if dropped > 0 {
            let first = words.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
            let message = format!(
                "{dropped} guards were taken out because of: {}",
                builder.workspace.in_user_terms(first)
            );
            let fix = "the verdicts hold, but come slower; please report this";
            builder.events.warn(Warning::new(Code::GuardsDropped, message, fix));
            return Ok(true);
        }
    }
    Ok(false)
}
