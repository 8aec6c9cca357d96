//! Probes one package's test binary.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use futures_util::future::try_join_all;
use tokio::sync::OnceCell;

use super::attempts::{Attempts, distrust_all, run_unmutated};
use super::{ProbedSuite, coverage};
use crate::baseline::Baseline;
use crate::error::{Code, Result, Warning};
use crate::go::naming::is_test_data;
use crate::go::packages::Package;
use crate::instrument::Effects;
use crate::judge::{Controls, Mutants, RunRequest, Steadiness};
use crate::record::{NameHash, Orders};
use crate::runner::{Budget, ProcessSpec, RunResult, ServiceUse};
use crate::session::binary::{Subject, TestBinary};
use crate::session::blind_spots::{BlindSpots, HiddenReach};
use crate::session::revision::Revision;
use crate::session::suite::Suite;
use crate::{files, paths};

/// A suite that takes less is probed again, which finds flakiness and evens out its timings.
const WORTH_REPEATING: Duration = Duration::from_millis(500);
/// What is spent on repeating a suite that depends on chance.
const SEARCH_FOR_FLAKINESS: Duration = Duration::from_millis(50);
/// A panic ends a run at the first test that guards upset, so several rounds may be needed.
const MOST_ROUNDS: usize = 6;

struct Probe<'a> {
    revision: &'a Revision,
    binary: TestBinary,
    budget: Budget,
    blind_spots: BlindSpots,
    /// The functions that the tests which guards upset had entered when they failed.
    entered_when_upset: BTreeSet<u32>,
}

/// Leaves out the tests that only guards make fail, and does without guards if that is not enough.
pub async fn probe(
    revision: &Revision,
    package: &Package,
    guarded: Option<Utf8PathBuf>,
) -> Result<ProbedSuite> {
    let mut binary = revision.binary_of(Some(package));
    binary.guarded = OnceCell::new_with(guarded);
    let blind_spots =
        BlindSpots { read_sources: embedded_sources(revision, &binary), ..BlindSpots::default() };
    let mut probe = Probe {
        revision,
        budget: binary.unmeasured_budget(),
        binary,
        blind_spots,
        entered_when_upset: BTreeSet::new(),
    };
    let opens = revision
        .workspace
        .slot
        .records()
        .join(format!("{}.opens", files::short_digest(&package.import_path)));
    let mut plain = None;
    for _ in 0..MOST_ROUNDS {
        let Some(mut spec) = probe.watched_spec(Some(format!("-test.testlogfile={opens}"))) else {
            break;
        };
        spec.track_reads = true;
        spec.orders.iter_mut().for_each(|orders| orders.is_fingerprinting = true);
        let Attempts { failures, pass } = Attempts::make(&probe.binary, spec).await?;
        if let Some(pass) = pass {
            if !pass.guards_were_live || pass.log.truncated {
                break;
            }
            let log = std::fs::read(&opens).unwrap_or_default();
            probe.blind_spots.opens_go_files =
                opens_go_files(&String::from_utf8_lossy(&log), |path| revision.workspace.is_temporary(path));
            return probe.finish_with_guards(pass, failures, plain.map(|(pass, _)| pass)).await;
        }
        if plain.is_none() {
            plain = Some(probe.pass_without_guards().await?);
        }
        if !probe.change_course(&failures[0])? {
            break;
        }
    }
    let (pass, failures) = match plain {
        Some(plain) => plain,
        None => probe.pass_without_guards().await?,
    };
    probe.finish_without_guards(pass, failures).await
}

impl Probe<'_> {
    /// `None` if the package compiles only without guards.
    fn watched_spec(&self, flag: Option<String>) -> Option<ProcessSpec<'_>> {
        let left_out = self.blind_spots.upset_by_guards.iter().map(|name| NameHash::of(name)).collect();
        let orders = Orders {
            is_watching: true,
            left_out,
            ranges: self.revision.guards.all_ranges.clone(),
            ..Orders::default()
        };
        let argv = self.binary.argv(self.binary.guarded.get()?, flag);
        Some(ProcessSpec { orders: Some(orders), ..self.binary.plain_spec(argv, &self.budget) })
    }

    async fn pass_without_guards(&self) -> Result<(RunResult, Vec<RunResult>)> {
        let argv = self.binary.argv(self.binary.original().await?, []);
        Attempts::make(&self.binary, self.binary.plain_spec(argv, &self.budget))
            .await?
            .into_pass(&self.binary)
    }

    /// Takes a run that failed only because of guards, and says whether there is anything else to try.
    fn change_course(&mut self, failure: &RunResult) -> Result<bool> {
        let program = &mut self.binary.program;
        if program.may_start_programs && program.overlay.is_none() {
            program.overlay = self.revision.guards.sparing_initialisers(&self.binary.name)?;
            if program.overlay.is_some() {
                return Ok(true);
            }
        }
        let upset: BTreeSet<&str> =
            failure.failed_tests().into_iter().chain(failure.failing_test()).collect();
        let (log, known) = (&failure.log, self.blind_spots.upset_by_guards.len());
        for (position, test) in log.tests.iter().enumerate() {
            if upset.contains(log.top_level(position).name.as_str()) {
                // Without it, later tests would not find the state that they do by hand.
                if test.state_changed != 0 && !self.revision.workspace.command.has_build_flag("-race") {
                    return Ok(false);
                }
                self.entered_when_upset.extend(test.hits.iter().map(|hit| hit.slot()));
                self.blind_spots.upset_by_guards.extend(test.parent.is_none().then(|| test.name.clone()));
            }
        }
        Ok(self.blind_spots.upset_by_guards.len() > known)
    }

    async fn finish_without_guards(
        mut self,
        pass: RunResult,
        failures: Vec<RunResult>,
    ) -> Result<ProbedSuite> {
        let message = format!(
            "the tests of {} cannot run with guards, so all of them run for each mutant, built alone",
            self.binary.name
        );
        let warning = Warning::new(
            Code::ProbingFailed,
            message,
            "the verdicts hold, but come slower; please report this",
        );
        self.blind_spots.upset_by_guards.clear();
        self.find_hidden_reach(&Baseline::default()).await?;
        let suite = Suite::new(
            self.binary.into(),
            Baseline::unobserved(pass.usage),
            self.blind_spots,
            self.revision.events.clone(),
        );
        distrust_all(&suite, &failures);
        ProbedSuite::new(self.revision, suite, vec![warning])
    }

    async fn find_hidden_reach(&mut self, baseline: &Baseline) -> Result<()> {
        let hits = baseline.tests.iter().flat_map(|(_, test)| &test.hits).chain(&baseline.outside);
        let seen = hits.map(|hit| hit.slot()).collect();
        let (mut hidden, opened) =
            coverage::hidden_reach(self.revision, &self.binary, &self.blind_spots.upset_by_guards, &seen)
                .await?;
        // By themselves they may take another way than they do after the other tests.
        if let HiddenReach::Functions(functions) = &mut hidden {
            functions.extend(&self.entered_when_upset);
        }
        self.blind_spots.hidden = hidden;
        self.note_reads(&opened);
        Ok(())
    }

    fn note_reads(&mut self, opened: &BTreeSet<PathBuf>) {
        let root = &self.revision.workspace.settings.root.directory;
        self.blind_spots
            .read_sources
            .extend(opened.iter().filter_map(|path| Some(paths::relative(Utf8Path::from_path(path)?, root))));
    }

    /// `plain` is a pass without guards, if some tests needed one.
    async fn finish_with_guards(
        mut self,
        pass: RunResult,
        mut failures: Vec<RunResult>,
        plain: Option<RunResult>,
    ) -> Result<ProbedSuite> {
        let (revision, mut warnings) = (self.revision, Vec::new());
        let mut baseline =
            Baseline::unprobed(revision.guards.effects.clone(), revision.unrecorded_effects(&self.binary));
        baseline.absorb(&pass);
        for result in self.repeat(&baseline).await? {
            if result.passed() { baseline.absorb(&result) } else { failures.push(result) }
        }
        self.blind_spots.ran_unseen = pass.log.tests.is_empty()
            && pass.output.contains("PASS")
            && !pass.output.contains("no tests to run");
        self.note_reads(&pass.opened);
        for (test, _) in baseline.tests.iter().filter(|(_, test)| {
            Effects::of(test.hits.iter().copied(), &baseline.functions).contains(Effects::COUNTS_ALLOCATIONS)
        }) {
            self.blind_spots
                .with_counted_allocations
                .extend(baseline.tests.functions_of(test, &baseline.functions));
        }
        if let Some(plain) = plain.filter(|_| !self.blind_spots.upset_by_guards.is_empty()) {
            baseline.usage = plain.usage;
            let (tests, name) = (self.blind_spots.upset_by_guards.join(", "), &self.binary.name);
            let message = format!(
                "{tests} in {name} fails only with guards, so mutants that it reaches are built one by one"
            );
            let fix = "the verdicts hold; for speed, skip tests of allocations or timing with `-- go test -skip NAME ./...`";
            warnings.push(Warning::new(Code::GuardSensitive, message, fix));
            self.find_hidden_reach(&baseline).await?;
        }
        let suite = Suite::new(self.binary.into(), baseline, self.blind_spots, revision.events.clone());
        distrust_all(&suite, &failures);
        if !failures.is_empty() {
            find_flaky_tests(&suite).await?;
        }
        ProbedSuite::new(revision, suite, warnings)
    }

    /// Watches the suite as often again as is worth the time.
    async fn repeat(&self, baseline: &Baseline) -> Result<Vec<RunResult>> {
        let effects = baseline.effects(None);
        let repeats = match baseline.usage.wall {
            wall if wall > WORTH_REPEATING => 0,
            _ if effects.is_deterministic() => 1,
            // Two runs at once show early whether the tests disturb each other.
            wall => (SEARCH_FOR_FLAKINESS.div_duration_f32(wall) as usize)
                .clamp(1 + usize::from(effects.is_external()), 8),
        };
        let services = if effects.is_external() { ServiceUse::Shared } else { ServiceUse::None };
        let spec = self.watched_spec(None).expect("it has run with guards");
        let repeats = repeats.max(self.revision.workspace.settings.baseline_runs.into());
        try_join_all((0..repeats).map(|_| run_unmutated(&self.binary, &spec, services))).await
    }
}

/// What looked like interference may be flakiness, and one flaky test may hide another.
async fn find_flaky_tests(suite: &Suite) -> Result<()> {
    const MOST_SOUGHT: usize = 8;
    let passes = if suite.baseline.usage.wall > WORTH_REPEATING { 2 } else { 8 };
    let request = RunRequest::new("to look for flaky tests", Mutants::None, None);
    let (request, mut turn) = (RunRequest { is_exclusive: true, follows_at_once: true, ..request }, None);
    for _ in 0..suite.baseline.tests.len().clamp(1, MOST_SOUGHT) {
        let mut controls = Controls::new(passes, suite.baseline.effects(None).is_external());
        let steadiness = loop {
            let result = suite.run(&request, Subject::GUARDS, &mut turn).await?;
            if let Some(steadiness) = controls.add(result.clone(), result.passed()) {
                break steadiness;
            }
        };
        let Steadiness::Flaky(failure) = steadiness else { break };
        suite.consult(|known| known.distrust(&failure, false));
    }
    Ok(())
}

/// The Go files whose text is in the binary, from the root.
fn embedded_sources(revision: &Revision, binary: &TestBinary) -> BTreeSet<String> {
    let linked = binary.linked.iter().filter_map(|path| revision.discovery.scope.graph.get(path));
    let sources = linked.flat_map(|package| package.embedded()).filter(|file| file.extension() == Some("go"));
    sources.map(|copy| paths::relative(&copy, &revision.workspace.directory())).collect()
}

/// The watch on the tree covers only files with guards, since builds open the others meanwhile. This log is the
/// one that `go test` keys its own cache on. A test that writes a program of its own opens none of the module's.
fn opens_go_files(log: &str, is_temporary: impl Fn(&Utf8Path) -> bool) -> bool {
    let mut opened = log.lines().filter_map(|line| line.strip_prefix("open "));
    opened.any(|path| path.ends_with(".go") && !is_test_data(path) && !is_temporary(path.into()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn fixtures_and_temporary_files_are_not_the_module_s_go_files() {
        let opens = |line: &str| {
            super::opens_go_files(&format!("# test log\n{line}\n"), |path| path.starts_with("/t"))
        };
        assert!(opens("open ../api/a.go") && opens("open /tree/a.go"));
        assert!(
            !["open /t/0/main.go", "open testdata/a.go", "open a.txt", "stat a.go"].into_iter().any(opens)
        );
    }
}
