//! The one owner of what a run has found so far. It outlives the engine, so an interrupted run
//! still has a report.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::diagnosis::{PROVISIONAL, diagnose};
use super::documents::{
    CatalogDocument, DocumentType, Heading, JudgedMutant, Rejection, RunReport, Status, Test, Testing,
    Timing, WorkspaceSummary,
};
use super::history::new_run_id;
use super::needed_work;
use super::pace::Accounts;
use super::sample::OUT_OF_BUDGET;
use super::selection::Selection;
use crate::checkout;
use crate::config::Settings;
use crate::error::Warning;
use crate::event::{Event, Found, Phase, ProbedPackage, ProbedTest};
use crate::go::test_command::DEFAULT_COMMAND;
use crate::verdict::{Judgement, Outcome, Survival, Verdict};

pub struct RunState {
    started: Instant,
    started_at: Timestamp,
    phases: Vec<(Phase, Duration)>,
    found: Option<Found>,
    probed: Vec<ProbedPackage>,
    flaky: BTreeSet<(String, String)>,
    /// Each with whether it came from the cache.
    judgements: Vec<Option<(Judgement, bool)>>,
    /// The mutants that the tests so far have missed, each with why.
    withstood: HashMap<usize, Option<Survival>>,
    /// Empty unless a budget left mutants out.
    population: HashSet<usize>,
    test_processes: u64,
    accounts: Accounts,
    warnings: BTreeSet<Warning>,
}

/// What an event changed that is worth showing.
pub enum News<'a> {
    Entered(Phase),
    Catalogued(&'a Found),
    Warned(Warning),
}

impl RunState {
    pub fn starting_now() -> Self {
        let (phases, found, probed, flaky, judgements, withstood, warnings) = Default::default();
        Self {
            started: Instant::now(),
            started_at: Timestamp::now(),
            phases,
            found,
            probed,
            flaky,
            judgements,
            withstood,
            population: HashSet::new(),
            test_processes: 0,
            accounts: Accounts::default(),
            warnings,
        }
    }

    pub fn apply(&mut self, event: Event) -> Option<News<'_>> {
        self.accounts.observe(&event);
        match event {
            Event::Entered(phase) if self.phases.iter().all(|&(known, _)| known != phase) => {
                self.phases.push((phase, self.started.elapsed()));
                return Some(News::Entered(phase));
            }
            Event::Catalogued(found) => {
                // A run may start again.
                (self.probed, self.withstood, self.flaky, self.population) = Default::default();
                self.judgements = vec![None; found.catalog.mutants.len()];
                return Some(News::Catalogued(self.found.insert(found)));
            }
            Event::StartedTestProcess { .. } => self.test_processes += 1,
            Event::Probed(package) => self.probed.push(package),
            Event::Judged { mutant, judgement, cached } => {
                self.judgements[mutant] = Some((judgement, cached))
            }
            Event::Withstood { mutant, survival, .. } => drop(self.withstood.insert(mutant, survival)),
            Event::Sampled { drawn, left_out } => {
                for mutant in &left_out {
                    self.judgements[*mutant] = None;
                    self.withstood.remove(mutant);
                }
                self.population = drawn.into_iter().chain(left_out).collect();
            }
            Event::FoundFlaky { package, test } => drop(self.flaky.insert((package, test))),
            Event::Warned(warning) => {
                return self.warnings.insert(warning.clone()).then_some(News::Warned(warning));
            }
            // The rest only matters while it is shown.
            _ => {}
        }
        None
    }

    pub fn has_catalog(&self) -> bool {
        self.found.is_some()
    }

    pub fn into_catalog(self, settings: &Settings) -> CatalogDocument {
        let found = self.found.unwrap_or_default();
        CatalogDocument {
            heading: Heading::new(DocumentType::Catalog),
            workspace: workspace(settings, &found),
            selection: Selection::of(settings),
            mutants: found.catalog.mutants.clone(),
            skips: found.catalog.skips.clone(),
            warnings: self.warnings.into_iter().collect(),
        }
    }

    pub fn into_report(mut self, settings: &Settings, status: Status) -> RunReport {
        let found = self.found.take().unwrap_or_default();
        let needed_work = self.needed_work();
        let (tests, reach) = self.number_tests();
        let (mut mutants, mut rejected) = (Vec::new(), Vec::new());
        let judgements = std::mem::take(&mut self.judgements);
        for (index, (judgement, reach)) in judgements.into_iter().zip(reach).enumerate() {
            let mutant = found.catalog.mutants[index].clone();
            // Kills settle sooner than survivals, so leaving these out would raise the score of a run cut short.
            let withstood =
                self.withstood.get(&index).filter(|_| judgement.is_none() && status != Status::Completed);
            let so_far = withstood.map(|&survival| Verdict {
                outcome: Outcome::Survived,
                survival,
                ..Verdict::default()
            });
            let provisional = so_far.is_some();
            let (judgement, cached) = judgement.unwrap_or_else(|| (Ok(so_far.unwrap_or_default()), false));
            let not_run_reason = match status {
                _ if !settings.narrowing.is_in_shard(&mutant.id) => "other-shard",
                _ if self.population.contains(&index) => OUT_OF_BUDGET,
                Status::Completed => "dry-run",
                Status::Interrupted => "interrupted",
                Status::Failed => "failed",
            };
            match judgement {
                Err(diagnostic) => rejected.push(Rejection { mutant, diagnostic }),
                Ok(verdict) => mutants.push(JudgedMutant {
                    provisional,
                    diagnosis: match verdict.survival {
                        _ if provisional => Some(PROVISIONAL.to_owned()),
                        why => why
                            .map(|why| diagnose(&mutant, why, reach.len(), found.sameness[index].as_deref())),
                    },
                    not_run_reason: (verdict.outcome == Outcome::NotRun).then(|| not_run_reason.to_owned()),
                    // The ledger's mutants count in no score, so they say nothing of those that do.
                    in_population: self.population.contains(&index) && !settings.is_in_ledger(&mutant.id),
                    cached,
                    accepted: None,
                    infected_by: reach
                        .iter()
                        .filter(|(_, infected)| *infected)
                        .map(|&(test, _)| test)
                        .collect(),
                    reached_by: reach.iter().map(|&(test, _)| test).collect(),
                    mutant,
                    verdict,
                }),
            }
        }
        let mut report = RunReport {
            heading: Heading::new(DocumentType::RunReport),
            run_id: new_run_id(self.started_at),
            status,
            workspace: workspace(settings, &found),
            selection: Selection::of(settings),
            test: Testing {
                command: if settings.command.is_empty() {
                    DEFAULT_COMMAND.map(String::from).into()
                } else {
                    settings.command.clone()
                },
                build_flags: settings.build_flags.clone(),
                scope: settings.scope,
                jobs: settings.jobs.get(),
                timeout_ms: settings.timeout.map(|timeout| timeout.0.as_millis() as u64),
                memory_bytes: settings.memory.map(|memory| memory.0),
                tests,
            },
            timing: self.timing(settings, needed_work),
            shard: settings.narrowing.shard,
            summary: Default::default(),
            packages: Vec::new(),
            expectations: Vec::new(),
            gates: Default::default(),
            mutants,
            rejected,
            skips: found.catalog.skips.clone(),
            warnings: self.warnings.into_iter().collect(),
            sources: found.catalog.sources.clone(),
        };
        report.count();
        report
    }

    /// Lists the tests in an order that no timing affects, and gives each mutant those that reach it.
    fn number_tests(&mut self) -> (Vec<Test>, Vec<Vec<(u32, bool)>>) {
        let (mut tests, mut reach) = (Vec::new(), vec![Vec::new(); self.judgements.len()]);
        self.probed.sort_by(|a, b| a.package.cmp(&b.package));
        for ProbedPackage { package, tests: names, reach: by_mutant, .. } in self.probed.drain(..) {
            for (mutant, reaching) in by_mutant {
                reach[mutant].extend(
                    reaching.into_iter().map(|(test, infected)| ((tests.len() + test) as u32, infected)),
                );
            }
            for ProbedTest { name: test, skipped, location } in names {
                let flaky = self.flaky.contains(&(package.clone(), test.clone()));
                tests.push(Test { package: package.clone(), test, skipped, flaky, location });
            }
        }
        (tests, reach)
    }

    fn needed_work(&self) -> Duration {
        let judged = self.judgements.iter().enumerate();
        let verdicts =
            judged.filter_map(|(mutant, judged)| Some((mutant, judged.as_ref()?.0.as_ref().ok()?)));
        needed_work::sum(&self.probed, verdicts)
    }

    fn timing(&self, settings: &Settings, needed_work: Duration) -> Timing {
        let total = self.started.elapsed();
        let ends = self.phases.iter().skip(1).map(|&(_, start)| start).chain([total]);
        let phases_ms = self
            .phases
            .iter()
            .zip(ends)
            .map(|(&(phase, start), end)| (phase, (end - start).as_millis() as u64));
        Timing {
            started_at: self.started_at.to_string(),
            total_ms: total.as_millis() as u64,
            phases_ms: phases_ms.collect(),
            test_processes: self.test_processes,
            slow_tests: self.accounts.slow_tests(settings.jobs.get() as u32),
            needed_work_us: needed_work.as_micros() as u64,
        }
    }
}

fn workspace(settings: &Settings, found: &Found) -> WorkspaceSummary {
    let Found { modules, go_version, platform, digest, .. } = found.clone();
    let root = &settings.root.directory;
    let repository_prefix = checkout::way_from_top(root);
    WorkspaceSummary { root: root.to_string(), repository_prefix, modules, go_version, platform, digest }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::catalog::{Catalog, Mutant};

    /// Four mutants: one killed after it withstood some tests, two that only withstood, and one not begun.
    fn report(status: Status) -> RunReport {
        let catalog = Arc::new(Catalog { mutants: vec![Mutant::default(); 4], ..Catalog::default() });
        let mut state = RunState::starting_now();
        state.apply(Event::Catalogued(Found { catalog, sameness: vec![None; 4], ..Found::default() }));
        for (mutant, survival) in [(0, None), (1, None), (1, Some(Survival::Uninfected)), (2, None)] {
            state.apply(Event::Withstood { mutant, survival, awaits_pool: false });
        }
        let judgement = Ok(Verdict { outcome: Outcome::Killed, ..Verdict::default() });
        state.apply(Event::Judged { mutant: 0, judgement, cached: false });
        let module = tempfile::tempdir().unwrap();
        std::fs::write(module.path().join("go.mod"), "module m\n").unwrap();
        state.into_report(&Settings::load(module.path().try_into().unwrap()).unwrap(), status)
    }

    #[test]
    fn a_run_that_is_cut_short_keeps_the_mutants_that_withstood_as_provisional_survivors() {
        for (status, score) in [(Status::Interrupted, Some(100.0 / 3.0)), (Status::Failed, None)] {
            let RunReport { mutants, summary, .. } = report(status);
            let row =
                |judged: &JudgedMutant| (judged.verdict.outcome, judged.verdict.survival, judged.provisional);
            let expected = [
                (Outcome::Killed, None, false),
                (Outcome::Survived, Some(Survival::Uninfected), true),
                (Outcome::Survived, None, true),
                (Outcome::NotRun, None, false),
            ];
            assert_eq!(mutants.iter().map(row).collect::<Vec<_>>(), expected);
            assert_eq!((summary.survived, summary.provisional, summary.score_percent), (2, 2, score));
        }
    }

    #[test]
    fn a_completed_run_has_no_provisional_survivor() {
        assert_eq!(report(Status::Completed).summary.survived, 0);
    }
}
