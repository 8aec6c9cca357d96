//! Puts a mutant's plain edit to the suites that may notice more than its guard shows.

use std::cell::{OnceCell, RefCell};
use std::time::Duration;

use camino::Utf8PathBuf;
use tokio::sync::Semaphore;
use tracing::debug;

use super::binary::{Form, Subject};
use super::blind_spots::HiddenReach;
use super::probe::ProbedSuite;
use super::progress::{Answer, MutantProgress};
use super::reuse::EditCache;
use super::revision::Revision;
use super::suite::Suite;
use super::suite_index::SuiteIndex;
use crate::cache::SuiteCache;
use crate::compile::{Built, PlainBuild};
use crate::discover::Scope;
use crate::error::Result;
use crate::go::packages::Package;
use crate::judge;
use crate::runner::EditedFile;
use crate::verdict::{Judgement, Survival};

pub struct Rebuilder<'a> {
    revision: &'a Revision,
    index: &'a SuiteIndex<'a>,
    /// Keeps what the compiler said of edits.
    builds: OnceCell<Option<SuiteCache>>,
}

impl<'a> Rebuilder<'a> {
    pub fn new(revision: &'a Revision, index: &'a SuiteIndex<'a>) -> Self {
        Self { revision, index, builds: OnceCell::new() }
    }

    pub fn is_needed(&self, mutant: usize) -> bool {
        self.index
            .beyond_guards(mutant, &[])
            .iter()
            .any(|probed| self.reason_to_build(mutant, &probed.suite).is_some())
    }

    /// Why a suite may notice the mutant in a way that its guard, if any, cannot show.
    fn reason_to_build(&self, mutant: usize, suite: &Suite) -> Option<&'static str> {
        let (guards, package) = (&self.revision.guards, &self.revision.catalog.mutants[mutant].package);
        let (function, program, spots) =
            (guards.function_slot(mutant), &suite.binary.program, &suite.blind_spots);
        let is_linked = suite.binary.linked.contains(package);
        let may_run = is_linked || program.may_start_programs;
        let is_hidden = match (&spots.hidden, function) {
            (HiddenReach::Nothing, _) => false,
            (HiddenReach::Functions(entered), Some(function)) if !program.may_start_programs => {
                entered.contains(&function)
            }
            (HiddenReach::Functions(_), _) => is_linked || self.is_read_by(mutant, suite),
            (HiddenReach::Anything, _) => may_run,
        };
        let is_unguarded = guards.slot(mutant).is_none()
            && function.map_or(may_run, |function| suite.baseline.reach(function).is_some());
        let reasons = [
            (suite.binary.package.is_none(), "the test command is not `go test`"),
            (is_unguarded, "it has no guard"),
            (is_hidden, "a test that fails only with guards may reach it"),
            (
                function.is_some_and(|function| spots.with_counted_allocations.contains(&function)),
                "a test counts its function's allocations",
            ),
            (
                function.is_none() && program.overlay.is_some() && package == suite.name(),
                "the programs that tests build lack its guard",
            ),
            (suite.has_lost_a_process(), "a program that a test started could not find its record"),
            (
                self.is_read_by(mutant, suite) && self.revision.discovery.is_embedded(mutant),
                "its file is embedded",
            ),
        ];
        reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
    }

    fn is_read_by(&self, mutant: usize, suite: &Suite) -> bool {
        suite.blind_spots.read_sources.contains(&self.revision.catalog.mutants[mutant].path)
    }

    /// Gives `None` if no suite detects the edit, or none needs to see it.
    pub async fn judge(
        &self,
        mutant: usize,
        progress: &RefCell<MutantProgress>,
        under_way: &Semaphore,
    ) -> Result<Option<Judgement>> {
        let (revision, named) = (self.revision, progress.borrow().needs_build_in.clone());
        let with_reason = |probed: &'a ProbedSuite| {
            let was_asked_for = named.iter().any(|name| name == probed.suite.name());
            let reason = self
                .reason_to_build(mutant, &probed.suite)
                .or(was_asked_for.then_some("its killer counts allocations"));
            (reason.is_some() || self.is_read_by(mutant, &probed.suite)).then_some((probed, reason))
        };
        let suites: Vec<_> =
            self.index.beyond_guards(mutant, &named).into_iter().filter_map(with_reason).collect();
        let may_not_compile = revision.guards.may_not_compile(mutant);
        if suites.is_empty() && !may_not_compile {
            return Ok(None);
        }
        let _place = under_way.acquire().await.expect("it is never closed");
        let (edit, slot) = (revision.edited_file(mutant), revision.guards.slot(mutant));
        let package = &revision.catalog.mutants[mutant].package;
        let dependents =
            if may_not_compile { dependents(&revision.discovery.scope, package) } else { Vec::new() };
        let first_build_checks_all = matches!((&dependents[..], suites.first()), ([only], Some((probed, Some(_)))) if only.import_path == probed.suite.name());
        if may_not_compile && !first_build_checks_all {
            progress.borrow_mut().rebuilt = true;
            let builds = self.builds.get_or_init(|| revision.cache_of(None));
            let check = async {
                let built = PlainBuild::with_edit(&revision.builder, &edit)?.check(&dependents).await?;
                Ok(accept(built).map_or_else(|answer| answer, |()| Answer::Missed(Survival::Uncovered, 0)))
            };
            let cache = EditCache::new(revision, builds.as_ref(), None, mutant);
            if let Some(judgement) = recall_or(cache, None, progress, check).await? {
                return Ok(Some(judgement));
            }
        }
        for (probed, reason) in suites {
            debug!(
                mutant,
                suite = probed.suite.name(),
                "needs its edit on disk, since {}",
                reason.unwrap_or("tests read its file")
            );
            let guard = slot.filter(|_| reason.is_none());
            let survival = {
                let progress = &mut *progress.borrow_mut();
                progress.rebuilt |= guard.is_none();
                let is_unknown =
                    reason.is_some() && (slot.is_none() || progress.survival == Survival::Uncovered);
                if is_unknown { Survival::Unasserted } else { Survival::Uncovered }
            };
            let cache = EditCache::new(revision, probed.cache.as_ref(), Some(probed), mutant);
            let run = self.run_whole(mutant, &probed.suite, guard, &edit, survival);
            if let Some(judgement) = recall_or(cache, Some(&probed.suite), progress, run).await? {
                return Ok(Some(judgement));
            }
        }
        Ok(None)
    }

    /// Gives `None` where a plain build is to decide, as it does whether an edit compiles.
    async fn link_with_probes(
        &self,
        mutant: usize,
        suite: &Suite,
        edit: &EditedFile,
    ) -> Result<Option<(PlainBuild, Utf8PathBuf)>> {
        let guards = &self.revision.guards;
        if guards.function_slot(mutant).is_some() || !gains_from_probes(suite) {
            return Ok(None);
        }
        let probed = EditedFile { path: edit.path.clone(), text: guards.probes_with_edit(mutant)? };
        let build = PlainBuild::with_edit_over(guards.probes_only()?, &self.revision.builder, &probed)?;
        Ok(accept(build.link(suite.binary.package()).await?).ok().map(|binary| (build, binary)))
    }

    /// With `guard`, the edit is only for tests that read the source. `survival` is what a pass says of the mutant.
    async fn run_whole(
        &self,
        mutant: usize,
        suite: &Suite,
        guard: Option<u32>,
        edit: &EditedFile,
        survival: Survival,
    ) -> Result<Answer> {
        if guard.is_some() && suite.text_pools.passes(mutant, self.revision, suite).await? {
            return Ok(Answer::Missed(survival, 0));
        }
        let (_build, binary);
        let form = match (&suite.binary.package, guard) {
            (None, _) => Form::Command,
            (Some(_), Some(slot)) => Form::Guards(Some(slot)),
            (Some(package), None) => match self.link_with_probes(mutant, suite, edit).await? {
                Some(linked) => {
                    (_build, binary) = linked;
                    Form::BuiltWithProbes(&binary)
                }
                None => {
                    _build = PlainBuild::with_edit(&self.revision.builder, edit)?;
                    binary = match accept(_build.link(package).await?) {
                        Ok(built) => built,
                        Err(answer) => return Ok(answer),
                    };
                    Form::Built(&binary)
                }
            },
        };
        let (subject, mut spent) =
            (Subject { mutant: Some(mutant), form, edits: std::slice::from_ref(edit) }, Duration::ZERO);
        let finding = suite.judge_alone(None, subject, &mut spent).await?;
        Ok(match Answer::new(self.revision, suite, finding, spent) {
            Answer::Missed(_, spent_ms) => Answer::Missed(survival, spent_ms),
            answer => answer,
        })
    }
}

/// In a plain build all tests share one budget, so a slow test shelters a mutant that spins in a quick one. The probes
/// must not be what some test notices, nor take the edit's place in the programs that tests build.
fn gains_from_probes(suite: &Suite) -> bool {
    const WORTH_SEPARATE_BUDGETS: Duration = Duration::from_secs(1);
    let (baseline, spots) = (&suite.baseline, &suite.blind_spots);
    baseline.in_tests > WORTH_SEPARATE_BUDGETS
        && spots.hidden == HiddenReach::Nothing
        && spots.upset_by_guards.is_empty()
        && spots.with_counted_allocations.is_empty()
        && spots.read_sources.is_empty()
        && !suite.binary.program.may_start_programs
}

async fn recall_or(
    cache: Option<EditCache<'_>>,
    suite: Option<&Suite>,
    progress: &RefCell<MutantProgress>,
    find: impl Future<Output = Result<Answer>>,
) -> Result<Option<Judgement>> {
    let from = suite.map(|suite| (suite, suite.epoch()));
    if let Some(answer) = cache.as_ref().and_then(EditCache::recall) {
        return Ok(progress.borrow_mut().add(from, answer, true));
    }
    let answer = find.await?;
    let is_current = from.is_none_or(|(suite, epoch)| suite.epoch() == epoch);
    cache.filter(|_| answer.is_repeatable() && is_current).inspect(|cache| cache.keep(&answer));
    Ok(progress.borrow_mut().add(from, answer, false))
}

fn accept<T>(built: Built<T>) -> std::result::Result<T, Answer> {
    match built {
        Built::Done(product) => Ok(product),
        Built::Rejected(words) => Err(Answer::Rejected(words)),
        Built::Failed(words) => Err(Answer::Errored(judge::build_failed(&words).into())),
    }
}

/// The package, and those in the test scope that it or their tests need.
pub fn dependents<'a>(scope: &'a Scope, import_path: &str) -> Vec<&'a Package> {
    let needs_it = |package: &Package| {
        scope.graph.test_closure(package).iter().any(|one| one.import_path == import_path)
    };
    let own = scope.graph.own();
    own.filter(|p| p.import_path == import_path || (scope.tested.contains(&p.import_path) && needs_it(p)))
        .collect()
}
