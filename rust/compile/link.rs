//! Runs the go command for a build, and says where each binary goes.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};

use super::Builder;
use super::intact;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::go::packages::Package;
use crate::process::Captured;

/// The name that `go test -c` gives a package's binary, which its tests may look at.
pub fn binary_name(package: &Package) -> String {
    let is_major_version = |part: &str| {
        part.strip_prefix('v').and_then(|n| n.parse::<u32>().ok().filter(|_| !n.starts_with('0'))) > Some(1)
    };
    let mut parts = package.import_path.rsplit('/');
    let last = parts.next().unwrap_or_default();
    let name = parts.next().filter(|_| is_major_version(last)).unwrap_or(last);
    format!("{name}.test{}", std::env::consts::EXE_SUFFIX)
}

/// Runs a go command that compiles in the shared tree. Debug information is left out, as `go test`
/// leaves it out of a binary that it runs itself.
pub async fn go_compile(builder: &Builder, verb: &str, args: &[String]) -> Result<Captured> {
    let (workspace, command) = (&builder.workspace, &builder.workspace.command);
    let mut lean = Vec::new();
    if !command.has_build_flag("-gcflags") {
        let modules: BTreeSet<_> = builder.discovery.scope.graph.own().map(|p| &p.module.path).collect();
        lean.extend(modules.into_iter().map(|module| format!("-gcflags={module}/...=-dwarf=false")));
    }
    match command.build_flag("-ldflags") {
        Some(for_some_packages) if !for_some_packages.starts_with('-') => {}
        flags => lean.push(format!("-ldflags=-s -w {}", flags.unwrap_or_default())),
    }
    let compile = || async {
        let started = Instant::now();
        let answer = workspace.go(verb).args(&lean).args(args).capture().await;
        builder
            .events
            .emit(Event::Compiled { cost: started.elapsed() / workspace.settings.jobs.get() as u32 });
        answer
    };
    let answer = builder.runner.build(compile).await?;
    if !answer.success && answer.stderr.contains("no space left on device") {
        let places = [&workspace.slot.temporary, &workspace.toolchain.env.gocache, &workspace.slot.directory];
        let fullest = places.into_iter().min_by_key(|place| fs4::available_space(place).unwrap_or(u64::MAX));
        return Err(Error::disk_full(fullest.expect("there are three")));
    }
    Ok(answer)
}

/// The packages' binaries must have different names.
pub async fn link(
    builder: &Builder,
    packages: &[&Package],
    directory: &Utf8Path,
    flags: &[String],
) -> Result<Captured> {
    let mut args = ["-c", "-vet=off", "-o", &format!("{directory}/")].map(String::from).to_vec();
    args.extend(flags.iter().chain(packages.iter().map(|package| &package.import_path)).cloned());
    let is_kept = directory.starts_with(builder.workspace.slot.binaries());
    let kept = || packages.iter().filter(|_| is_kept).map(|package| directory.join(binary_name(package)));
    kept().try_for_each(|binary| intact::remove_if_damaged(&binary))?;
    let answer = go_compile(builder, "test", &args).await?;
    kept().try_for_each(|binary| intact::note(&binary)).map(|()| answer)
}

/// Each package has one place, so that `go` finds last run's binary there and need not link it again.
pub fn binary_path(builder: &Builder, kind: &str, package: &Package) -> Utf8PathBuf {
    builder
        .workspace
        .slot
        .binaries()
        .join(format!("{kind}{}", namesakes_before(builder, package)))
        .join(binary_name(package))
}

pub fn namesakes_before(builder: &Builder, package: &Package) -> usize {
    let count = || {
        let mut seen: HashMap<String, usize> = HashMap::new();
        let tested = builder.discovery.scope.graph.own().filter(|package| package.has_tests());
        let number = |package: &Package| {
            let before =
                seen.entry(binary_name(package).to_lowercase()).and_modify(|count| *count += 1).or_default();
            (package.import_path.clone(), *before)
        };
        tested.map(number).collect()
    };
    builder.namesakes.get_or_init(count).get(&package.import_path).copied().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_major_version_is_not_a_binarys_name() {
        let name = |path: &str| binary_name(&Package { import_path: path.to_owned(), ..Package::default() });
        let stems = ["x/y/v2", "x/v1", "v2", "x/v02", "x/yaml.v3"]
            .map(|path| name(path).split(".test").next().unwrap().to_owned());
        assert_eq!(stems, ["y", "v1", "v2", "v02", "yaml.v3"]);
    }
}
