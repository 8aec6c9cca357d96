//! Puts a mutant's plain edit to the suites that may notice more than its guard shows.

use super::case::{Case, MOST_RESTARTS};
use super::detection::build_failed;
use super::hearing::{Answer, Hearing};
use super::panel::Panel;
use super::precedent::{Docket, Finding};
use crate::compile::{Built, PlainBuild};
use crate::error::Result;
use crate::go::packages::Package;
use crate::lab::{EditedFile, Lab};
use crate::probe::{HiddenReach, Subject, Suite};
use crate::record::Arming;
use crate::verdict::{Judgement, Survival};

impl Case {
    /// Whether the suite may notice the mutant in a way that its guard, if any, cannot show.
    pub(super) fn needs_build(&self, lab: &Lab, suite: &Suite) -> bool {
        let function = lab.guards.function_slot(self.mutant);
        let is_linked = || suite.linked.contains(lab.catalog.mutants[self.mutant].package.as_str());
        let may_run = || is_linked() || suite.program.may_start_programs;
        let hidden = match (&suite.hidden, function) {
            (HiddenReach::Nothing, _) => false,
            (HiddenReach::Functions(entered), Some(function)) if !suite.program.may_start_programs => {
                entered.contains(&function)
            }
            (HiddenReach::Functions(_), _) => is_linked() || self.is_read_by(lab, suite),
            (HiddenReach::Anything, _) => may_run(),
        };
        let unguarded = lab.guards.slot(self.mutant).is_none()
            && function.map_or_else(may_run, |function| suite.baseline.reach(function).is_some());
        let spared = function.is_none()
            && suite.program.overlay.is_some()
            && lab.catalog.mutants[self.mutant].package == suite.name;
        suite.package.is_none() || hidden || unguarded || spared || suite.has_lost_a_process(lab)
    }

    fn is_read_by(&self, lab: &Lab, suite: &Suite) -> bool {
        suite
            .read_sources
            .contains(lab.workspace.original(&lab.catalog.mutants[self.mutant].path).as_std_path())
    }

    pub(super) async fn hear_with_edit(
        &mut self,
        lab: &Lab<'_>,
        panel: &Panel<'_>,
    ) -> Result<Option<Judgement>> {
        let (mutant, slot) = (&lab.catalog.mutants[self.mutant], lab.guards.slot(self.mutant));
        let mut rest: Vec<_> = panel
            .beyond_guards(self.mutant)
            .into_iter()
            .map(|suite| (suite, self.needs_build(lab, suite)))
            .collect();
        rest.retain(|(suite, needs_build)| *needs_build || self.is_read_by(lab, suite));
        let may_not_compile = lab.guards.may_not_compile(self.mutant);
        if rest.is_empty() && !may_not_compile {
            return Ok(None);
        }
        let edit = lab.edited_file(self.mutant);
        let dependents = if may_not_compile { dependents(lab, &mutant.package) } else { Vec::new() };
        let first_build_checks_all = matches!((&dependents[..], rest.first()), ([only], Some((suite, true))) if only.import_path == suite.name);
        if may_not_compile && !first_build_checks_all {
            self.rebuilt = true;
            let docket = Docket::new(lab, panel.builds.as_ref(), mutant, "compiles");
            let check = async |_: &mut Self| {
                let built = PlainBuild::with_edit(lab, &edit)?.check(&dependents).await?;
                Ok(accept(built).map_or_else(Some, |()| Some(Finding::Undetected(Survival::Uncovered, 0))))
            };
            if let Some(judgement) = self.recall_or(docket, None, check).await? {
                return Ok(Some(judgement));
            }
        }
        for (suite, needs_build) in rest {
            let guard = slot.filter(|_| !needs_build && !lab.guards.discovery.is_embedded(self.mutant));
            self.rebuilt |= guard.is_none();
            if needs_build && (slot.is_none() || self.survival == Survival::Uncovered) {
                self.survival = Survival::Unasserted;
            }
            let docket = Docket::new(lab, suite.shelf.as_ref(), mutant, "edited");
            let hear = async |case: &mut Self| case.hear_whole(lab, suite, guard, &edit).await;
            if let Some(judgement) = self.recall_or(docket, Some(suite), hear).await? {
                return Ok(Some(judgement));
            }
        }
        Ok(None)
    }

    async fn recall_or(
        &mut self,
        docket: Option<Docket<'_>>,
        suite: Option<&Suite<'_>>,
        find: impl AsyncFnOnce(&mut Self) -> Result<Option<Finding>>,
    ) -> Result<Option<Judgement>> {
        let epoch = suite.map(Suite::epoch);
        if let Some(finding) = docket.as_ref().and_then(|docket| docket.recall_whole(suite)) {
            self.heard.extend(suite.map(|suite| (suite.name.clone(), suite.epoch())));
            return Ok(self.take(finding));
        }
        self.is_from_cache = false;
        let Some(finding) = find(self).await? else { return Ok(None) };
        let is_errored = matches!(finding, Finding::Errored(_));
        if let Some(docket) = docket.filter(|_| !is_errored && epoch == suite.map(Suite::epoch)) {
            docket.keep_whole(suite, finding.clone());
        }
        Ok(self.take(finding))
    }

    /// With `guard`, the edit is only for tests that read the source.
    async fn hear_whole(
        &mut self,
        lab: &Lab<'_>,
        suite: &Suite<'_>,
        guard: Option<u32>,
        edit: &EditedFile,
    ) -> Result<Option<Finding>> {
        let (build, binary);
        let subject = match (suite.package, guard) {
            (None, _) => Subject::Command { edit: Some(edit) },
            (Some(_), Some(slot)) => Subject::Guarded { arming: Arming::Active(slot), edit: Some(edit) },
            (Some(package), None) => {
                build = PlainBuild::with_edit(lab, edit)?;
                binary = match accept(build.link(package).await?) {
                    Ok(built) => built,
                    Err(finding) => return Ok(Some(finding)),
                };
                Subject::Plain { binary: &binary, edit: Some(edit) }
            }
        };
        let hearing = Hearing::new(lab, suite, self.mutant, subject);
        let (mut answer, mut epoch) = (Answer::Restart, 0);
        for _ in 0..MOST_RESTARTS {
            if matches!(answer, Answer::Restart) {
                epoch = suite.epoch();
                answer = hearing.try_tests(&suite.trusted(), false).await?;
            }
        }
        if matches!(answer, Answer::Passed(_)) && !suite.flaky().is_empty() {
            answer = hearing.try_flaky_tests(&suite.baseline.everything()).await?;
        }
        Ok(self.sum_up(&hearing, epoch, Some(answer), Survival::Uncovered))
    }
}

#[allow(clippy::result_large_err, reason = "it follows a build, beside which a copy costs nothing")]
fn accept<T>(built: Built<T>) -> std::result::Result<T, Finding> {
    match built {
        Built::Done(product) => Ok(product),
        Built::Rejected(words) => Err(Finding::Rejected(words)),
        Built::Failed(words) => Err(Finding::Errored(build_failed(&words))),
    }
}

/// The package, and those in the test scope that it or their tests need.
pub fn dependents<'a>(lab: &Lab<'a>, import_path: &str) -> Vec<&'a Package> {
    let scope = &lab.guards.discovery.scope;
    let needs_it = |package: &Package| {
        scope.graph.test_closure(package).iter().any(|one| one.import_path == import_path)
    };
    scope
        .graph
        .own()
        .filter(|p| p.import_path == import_path || (scope.tested.contains(&p.import_path) && needs_it(p)))
        .collect()
}
