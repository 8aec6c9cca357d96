//! How a run's selection compares with the measurement that `.go-mutants.toml` describes.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::catalog::Skip;
use crate::catalog::rules::{self, Profile};
use crate::config::packages::Packages;
use crate::config::policy::LedgerRow;
use crate::config::{FILE_NAME, Settings, TestScope, is_mutated};
use crate::error::Result;
use crate::go::pattern::Pattern;
use crate::go::test_command::TestCommand;
use crate::paths::directory_of;
use crate::report::documents::RunReport;

pub struct Extent<'a> {
    settings: &'a Settings,
    /// Why no package is measured whole.
    narrowed: Option<String>,
    /// Each package with a mutant, and why its own files are not those of the yardstick.
    packages: BTreeMap<&'a str, Option<String>>,
}

impl<'a> Extent<'a> {
    pub fn of(report: &'a RunReport, settings: &'a Settings) -> Result<Self> {
        let files: BTreeMap<&str, &str> =
            report.catalogue().map(|mutant| (mutant.path.as_str(), mutant.package.as_str())).collect();
        let mut odd_files = BTreeMap::new();
        for path in files.keys().filter(|path| !settings.yardstick.mutates(path)) {
            odd_files
                .insert(directory_of(path), format!("{FILE_NAME} leaves out {path}, and the run does not"));
        }
        for Skip { path, .. } in report.skips.iter().filter(|skip| is_left_out(skip, settings)) {
            odd_files.insert(directory_of(path), format!("the run leaves out {path}"));
        }
        let packages =
            files.into_iter().map(|(path, package)| (package, odd_files.get(directory_of(path)).cloned()));
        let narrowed = if report.selection.changed.is_some() {
            Some("the run takes only what changed".to_owned())
        } else if !settings.mutants.is_empty() {
            Some("the run takes only the mutants that it names".to_owned())
        } else if !uses_the_files_rules(settings) && !uses_gremlins_rules(settings) {
            Some(format!("the run's profile or operators are not those of {FILE_NAME}"))
        } else if (settings.scope, settings.yardstick.scope) == (TestScope::Module, TestScope::Package) {
            Some(format!("other packages' tests count in the run, and not in {FILE_NAME}"))
        } else if tests(&settings.command)? != tests(&settings.yardstick.command).unwrap_or_default() {
            Some(format!("the run's test command picks other tests than that of {FILE_NAME}"))
        } else {
            None
        };
        Ok(Self { settings, narrowed, packages: packages.collect() })
    }

    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.packages.keys().copied()
    }

    /// Why a package's efficacy in this run cannot be compared with its floor.
    pub fn why_partial(&self, package: &str) -> Option<String> {
        let absent = || Some("no mutant in the run's selection".to_owned());
        self.narrowed.clone().or_else(|| self.packages.get(package).map_or_else(absent, Clone::clone))
    }

    /// Tells whether the run should have found a row's mutant. A row that does not say where it
    /// belongs is within only a run that takes all that the file does.
    pub fn selects(&self, report: &RunReport) -> Result<impl Fn(&LedgerRow) -> bool> {
        let settings = self.settings;
        let Settings { root, start, include, exclude, yardstick, .. } = settings;
        let patterns: Vec<_> =
            settings.packages.iter().map(|text| Pattern::new(text, start, &root.directory)).collect();
        let packages = Packages::of(root)?;
        let chosen: HashSet<String> = packages
            .all()
            .filter(|package| patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(package)))
            .filter(|package| settings.tier_holds(&package.import_path))
            .map(|package| package.relative_dir.clone())
            .collect();
        let has_every_package = chosen.len() == packages.all().count();
        let has_every_file =
            has_every_package && !report.skips.iter().any(|skip| is_left_out(skip, settings));
        let has_every_line = report.selection.changed.is_none() && settings.mutants.is_empty();
        let enabled = enabled_rules(settings);
        let has_every_rule = uses_gremlins_rules(settings)
            || rules::enabled(yardstick.profile, &yardstick.operators)
                .iter()
                .all(|rule| enabled.contains(rule));
        let has_rule = move |rule: &String| match rules::all().any(|(known, _)| known == rule) {
            true => enabled.contains(rule.as_str()),
            false => has_every_rule && settings.mutators == yardstick.mutators,
        };
        let has_file = move |path: &String| {
            is_mutated(path, include, exclude) && (has_every_package || chosen.contains(directory_of(path)))
        };
        Ok(move |row: &LedgerRow| {
            has_every_line
                && row.rule.as_ref().map_or(has_every_rule, &has_rule)
                && row.path.as_ref().map_or(has_every_file, &has_file)
        })
    }
}

/// Whether the skip is of a file that the yardstick measures.
fn is_left_out(skip: &Skip, settings: &Settings) -> bool {
    skip.rule.is_none()
        && matches!(skip.reason.as_str(), "excluded" | "not-analysed")
        && settings.yardstick.mutates(&skip.path)
}

fn enabled_rules(settings: &Settings) -> BTreeSet<&'static str> {
    rules::enabled(settings.profile, &settings.operator_names()).into_iter().collect()
}

fn uses_the_files_rules(settings: &Settings) -> bool {
    settings.profile == settings.yardstick.profile
        && settings.operator_names() == settings.yardstick.operators
}

/// A team that comes from gremlins brings floors that were measured with that tool's types.
fn uses_gremlins_rules(settings: &Settings) -> bool {
    let enabled = enabled_rules(settings);
    (settings.as_gremlins || (settings.profile, settings.scope) == (Profile::Gremlins, TestScope::Package))
        && rules::enabled(Profile::Gremlins, &[]).iter().all(|rule| enabled.contains(rule))
}

/// The words of a command that choose among tests. Tags and `-race` only add to them.
fn tests(command: &[String]) -> Result<Vec<String>> {
    let TestCommand { other, patterns, test_args, .. } = TestCommand::parse(command, "", &[])?;
    let chooses =
        |flag: &String| matches!(flag.split('=').next(), Some("-test.run" | "-test.skip" | "-test.short"));
    Ok(other.into_iter().flatten().chain(patterns).chain(test_args.into_iter().filter(chooses)).collect())
}
