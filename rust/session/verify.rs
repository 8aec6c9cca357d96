//! Decides mutants as a person would: edit a copy, and run the test command. It shares containment
//! with a run, but no guard, probe, plan or helper.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{Revision, Session};
use crate::cache::Inputs;
use crate::catalog::Catalog;
use crate::config::values::{Memory, Timeout};
use crate::config::{Settings, TestScope};
use crate::discover::{Discovery, Scope, left_out};
use crate::error::{Code, Error, Result};
use crate::event::Events;
use crate::files;
use crate::paths::pattern_for;
use crate::process::Usage;
use crate::runner::{Budget, EditedFile, ProcessSpec, RunResult, ServiceUse};
use crate::workspace::Workspace;

/// What a plain edit and the test command give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    Detected,
    Survived,
    DoesNotCompile,
    /// The isolation refused one of its writes.
    Unknown,
}

/// Gives `found` the truth about each mutant of the catalogue. One that differs from its claim is
/// tried again with nothing beside it, in case tests disturbed each other. `digest` is that of
/// the sources for which the claims were made.
pub async fn verify(
    mut settings: Settings,
    catalog: Arc<Catalog>,
    digest: &str,
    claims: &[Truth],
    events: Events,
    found: impl Fn(usize, Truth),
) -> Result<()> {
    select_packages_of(&catalog, &mut settings);
    let mut session = Session::open(settings, events).await?;
    session.protected(async |session| decide_all(session, &catalog, digest, claims, &found).await).await
}

async fn decide_all(
    Session { workspace, events }: &Session,
    catalog: &Arc<Catalog>,
    digest: &str,
    claims: &[Truth],
    found: &impl Fn(usize, Truth),
) -> Result<()> {
    let scope = Scope::resolve(workspace).await?;
    check_unchanged(workspace, &scope, catalog, digest)?;
    let revision = Revision::new(workspace.clone(), catalog.clone(), Discovery::default(), events.clone())?;
    let (runner, tests) = (&revision.runner, revision.binary_of(None));
    let (settings, command) = (&workspace.settings, &workspace.command);
    let in_each_module = |pattern: &String| match pattern.as_str() {
        "./..." => settings.root.patterns(),
        _ => vec![pattern.clone()],
    };
    let mut everything: Vec<String> = command.patterns.iter().flat_map(in_each_module).collect();
    let test = async |patterns: &[String],
                      edit: Option<&EditedFile>,
                      budget: &Budget,
                      alone: bool|
           -> Result<RunResult> {
        let argv = command.other.clone().unwrap_or_else(|| {
            [vec![workspace.toolchain.go.to_string()], command.by_hand(patterns)].concat()
        });
        let turn = runner.turn(if alone { ServiceUse::Exclusive } else { ServiceUse::Shared }).await;
        runner
            .run(
                &ProcessSpec {
                    edits: edit.map_or(&[], std::slice::from_ref),
                    ..tests.plain_spec(argv, budget)
                },
                &turn,
            )
            .await
    };

    runner.reset_services().await?;
    let mutated: BTreeSet<_> = catalog.mutants.iter().map(|mutant| mutant.package.clone()).collect();
    let in_use = if settings.scope == TestScope::Package {
        mutated.iter().cloned().collect()
    } else {
        everything.clone()
    };
    let mut baseline = test(&in_use, None, &Budget::unmeasured(true), true).await?;
    let mut green = scope.tested.clone();
    while !baseline.passed() && command.other.is_none() {
        let unrelated = &red_and_unrelated(&scope, &mutated, &baseline.output) & &green;
        if unrelated.is_empty() {
            break;
        }
        unrelated.iter().for_each(|package| events.warn(left_out(package, "fail")));
        green = &green - &unrelated;
        everything = green.iter().cloned().collect();
        baseline = test(&everything, None, &Budget::unmeasured(true), true).await?;
    }
    if !baseline.passed() {
        return Err(Error::new(Code::RedBaseline, "the tests fail with no edit made", "make them pass")
            .with_output(workspace.in_user_terms(&baseline.output)));
    }
    if let Some(argv) = &command.other {
        runner.check_builds_with_guards(&tests.plain_spec(argv.clone(), &Budget::unmeasured(true)))?;
    }
    runner.isolation_warning(&tests.program).into_iter().for_each(|warning| events.warn(warning));
    let limits =
        if command.other.is_some() { settings } else { &with_room_for_go(settings, &baseline.usage) };
    let budget = Budget::new(limits, &baseline.usage, Default::default(), Default::default());
    let decide = async |mutant: usize, alone| {
        let own = [catalog.mutants[mutant].package.clone()];
        let patterns = if settings.scope == TestScope::Package { &own[..] } else { &everything };
        let result = test(patterns, Some(&revision.edited_file(mutant)), &budget, alone).await?;
        Ok::<_, Error>(match result.passed() {
            _ if result.refused.is_some() => Truth::Unknown,
            true => Truth::Survived,
            false if says_a_build_failed(&result.output) => Truth::DoesNotCompile,
            false => Truth::Detected,
        })
    };
    let check = async |(mutant, &claim): (usize, &Truth)| {
        let first = decide(mutant, false).await?;
        found(mutant, if first == claim { first } else { decide(mutant, true).await? });
        Ok(())
    };
    stream::iter(claims.iter().enumerate()).map(Ok).try_for_each_concurrent(settings.jobs.get(), &check).await
}

/// What a test logs, such as the words of a go command of its own, is indented.
fn says_a_build_failed(output: &str) -> bool {
    let mut own_lines = output.lines().filter(|line| !line.starts_with(' '));
    own_lines.any(|line| line.contains("[build failed]") || line.contains("[setup failed]"))
}

/// The packages that `go test` says have failed, and that link nothing mutated. They fail no run either.
fn red_and_unrelated(scope: &Scope, mutated: &BTreeSet<String>, output: &str) -> BTreeSet<String> {
    let named = output.lines().filter_map(|line| line.strip_prefix("FAIL\t")?.split_whitespace().next());
    let red = named.filter_map(|path| scope.graph.get(path));
    red.filter(|package| !scope.links_any(package, mutated))
        .map(|package| package.import_path.clone())
        .collect()
}

/// The digest takes in what a package in a hidden directory embeds only if a pattern names it.
fn select_packages_of(catalog: &Catalog, settings: &mut Settings) {
    let directories: BTreeSet<_> = catalog.sources.keys().map(|path| pattern_for(path)).collect();
    settings.start.clone_from(&settings.root.directory);
    settings.packages = directories.into_iter().collect();
    settings.include.clear();
}

fn check_unchanged(workspace: &Workspace, scope: &Scope, catalog: &Catalog, digest: &str) -> Result<()> {
    let changed = |what: &str| {
        let cause = format!("{what} has changed since the run");
        Err(Error::new(Code::SourceChanged, cause, "run `go-mutants run` again first"))
    };
    for (path, source) in &catalog.sources {
        if files::read_text(workspace.tree.locate(&workspace.original(path))).ok().as_ref() != Some(source) {
            return changed(path);
        }
    }
    if Inputs::read(workspace).source_digest(&scope.graph) != digest {
        return changed("a test, its data or other code");
    }
    Ok(())
}

/// The limits are for one test binary, but `go test` also compiles, links and runs all the others.
fn with_room_for_go(settings: &Settings, baseline: &Usage) -> Settings {
    Settings {
        timeout: settings.timeout.map(|limit| Timeout(limit.0.saturating_add(2 * baseline.fair))),
        memory: settings.memory.map(|limit| Memory(limit.0.saturating_add(2 * baseline.peak_memory))),
        ..settings.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::says_a_build_failed;

    #[test]
    fn a_build_failure_that_a_test_logs_is_a_detection() {
        assert!(
            ["FAIL\tm [build failed]", "# m\nFAIL\tm [setup failed]\n"].into_iter().all(says_a_build_failed)
        );
        assert!(!says_a_build_failed(
            "--- FAIL: TestA\n    a_test.go:9: FAIL\tx [build failed]\nFAIL\tm\t0.1s\n"
        ));
    }
}
