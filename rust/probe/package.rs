//! Probes one package's test binary.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use futures_util::future::try_join_all;
use tokio::sync::OnceCell;

use super::attempts::{Attempts, distrust_all};
use super::baseline::Baseline;
use super::coverage;
use super::steadiness::{Steadiness, Trouble};
use super::suite::{Subject, Suite};
use crate::error::{Code, Result};
use crate::go::naming::is_test_data;
use crate::go::packages::Package;
use crate::lab::{Lab, Program, Ran, Trial};
use crate::record::{Arming, MOST_TESTS, Orders};
use crate::{files, paths};

/// A suite that takes less is probed again, which finds flakiness and evens out its timings.
const WORTH_REPEATING: Duration = Duration::from_millis(500);
/// What is spent on repeating a suite that depends on chance.
const SEARCH_FOR_FLAKINESS: Duration = Duration::from_millis(50);
/// A panic ends a run at the first test that guards upset, so several rounds may be needed.
const MOST_SENSITIVE_ROUNDS: usize = 6;

fn watched_trial<'a>(
    lab: &Lab<'a>,
    suite: &'a Suite,
    plan: Option<&'a [u32]>,
    turns: &'a [u32],
    flag: Option<String>,
) -> Trial<'a> {
    let binary = suite.guarded.get().expect("only a binary with guards is watched");
    let argv = Suite::argv(lab, binary, flag);
    Trial {
        orders: Some(Orders {
            arming: Arming::Watched,
            plan,
            turns,
            observe: true,
            hasty: false,
            table: &lab.guards.table,
        }),
        track_reads: true,
        ..suite.plain_trial(argv)
    }
}

/// Leaves out the tests that only guards make fail, and does without guards if that is not enough.
pub async fn probe_package<'a>(
    lab: &'a Lab<'a>,
    package: &'a Package,
    guarded: Option<Utf8PathBuf>,
) -> Result<Suite<'a>> {
    let mut suite = unprobed(lab, package, guarded);
    let mut sensitive: Vec<(u32, String)> = Vec::new();
    let opens = lab.workspace.slot.records().join(format!("{}.opens", files::short_digest(&suite.name)));
    let log_opens = Some(format!("-test.testlogfile={opens}"));
    let mut plain: Option<(Ran, Vec<Ran>)> = None;
    for _ in 0..MOST_SENSITIVE_ROUNDS {
        let plan: Option<Vec<u32>> = (!sensitive.is_empty())
            .then(|| (0..MOST_TESTS).filter(|&i| sensitive.iter().all(|s| s.0 != i)).collect());
        let Attempts { failures, pass } = match suite.guarded.get() {
            Some(_) => {
                Attempts::make(lab, &watched_trial(lab, &suite, plan.as_deref(), &[], log_opens.clone()))
                    .await?
            }
            None => break,
        };
        match pass {
            Some(pass) if pass.live && !pass.log.truncated => {
                suite.opens_go_files = std::fs::read(&opens).is_ok_and(|log| {
                    opens_go_files(&String::from_utf8_lossy(&log), &lab.workspace.slot.temporary)
                });
                observe(lab, &mut suite, pass, failures, plan.as_deref()).await?;
                if let Some((plain, _)) = plain.filter(|_| !sensitive.is_empty()) {
                    suite.baseline.usage = plain.usage;
                    let names = sensitive.into_iter().map(|test| test.1).collect();
                    hide_sensitive(lab, &mut suite, package, names).await?;
                }
                return suite.finish(lab);
            }
            Some(_) => break,
            None => {}
        }
        if plain.is_none() {
            plain = Some(pass_plain(lab, &suite).await?);
        }
        if suite.program.may_start_programs && suite.program.overlay.is_none() {
            suite.program.overlay = lab.guards.sparing_initialisers(&suite.name)?;
            if suite.program.overlay.is_some() {
                continue;
            }
        }
        let last = failures.last().expect("it never passed");
        let upset = last.log.tests.iter().filter(|test| {
            last.failed_tests().contains(&test.name.as_str()) || last.culprit() == Some(&test.name)
        });
        let known = sensitive.len();
        sensitive.extend(upset.map(|test| (test.index, test.name.clone())));
        if sensitive.len() == known {
            break;
        }
    }

    let (pass, failures) = match plain {
        Some(plain) => plain,
        None => pass_plain(lab, &suite).await?,
    };
    let message = format!(
        "the tests of {} cannot run with guards, so all of them run for each mutant, built alone",
        suite.name
    );
    suite.doubts.get_mut().unwrap().warn(
        lab,
        Code::ProbingFailed,
        message,
        "the verdicts hold, but come slower; please report this",
    );
    suite.baseline = Baseline::unobserved(pass.usage);
    suite.hidden = coverage::hidden_reach(lab, &mut suite, package, &[]).await?;
    distrust_all(lab, &suite, &failures);
    suite.finish(lab)
}

/// The watch on the tree covers only files with guards, since builds open the others meanwhile. This log is the
/// one that `go test` keys its own cache on. A test that writes a program of its own opens none of the module's.
fn opens_go_files(log: &str, temporary: &Utf8Path) -> bool {
    let mut opened = log.lines().filter_map(|line| line.strip_prefix("open "));
    opened.any(|path| {
        path.ends_with(".go") && !is_test_data(path) && !Utf8Path::new(path).starts_with(temporary)
    })
}

pub(super) fn unprobed<'a>(
    lab: &'a Lab<'a>,
    package: &'a Package,
    guarded: Option<Utf8PathBuf>,
) -> Suite<'a> {
    let linked = lab.guards.discovery.scope.graph.test_closure(package);
    let program = Program::of_package(lab.workspace, package, &linked);
    let mut suite = Suite::new(lab, Some(package), package.import_path.clone(), program);
    suite.linked = linked.iter().filter(|one| one.is_own()).map(|one| one.import_path.as_str()).collect();
    suite.guarded = OnceCell::new_with(guarded);
    let embedded = linked.iter().filter(|one| one.is_own()).flat_map(|one| one.embedded());
    let in_root = |copy: Utf8PathBuf| paths::relative(&copy, &lab.workspace.directory());
    suite.read_sources = embedded
        .filter(|file| file.extension() == Some("go"))
        .map(|file| lab.workspace.original(&in_root(file)).into())
        .collect();
    suite
}

async fn pass_plain(lab: &Lab<'_>, suite: &Suite<'_>) -> Result<(Ran, Vec<Ran>)> {
    let argv = Suite::argv(lab, suite.original(lab).await?, []);
    Attempts::make(lab, &suite.plain_trial(argv)).await?.into_pass(lab, suite)
}

async fn hide_sensitive(
    lab: &Lab<'_>,
    suite: &mut Suite<'_>,
    package: &Package,
    tests: Vec<String>,
) -> Result<()> {
    let message = format!(
        "{} in {} fails only with guards, so mutants that it reaches are built one by one",
        tests.join(", "),
        suite.name
    );
    suite.doubts.get_mut().unwrap().warn(lab, Code::GuardSensitive, message, "the verdicts hold; for speed, skip tests of allocations or timing with `-- go test -skip NAME ./...`");
    suite.hidden = coverage::hidden_reach(lab, suite, package, &tests).await?;
    Ok(())
}

/// Builds the baseline from a passing run and as many more as are worth their time.
async fn observe(
    lab: &Lab<'_>,
    suite: &mut Suite<'_>,
    pass: Ran,
    failures: Vec<Ran>,
    plan: Option<&[u32]>,
) -> Result<()> {
    let (functions, discovery) = (&lab.guards.functions, lab.guards.discovery);
    let opaque = suite.linked.iter().any(|package| discovery.opaque.contains(*package));
    let mut baseline = Baseline::new(&pass, opaque, functions);
    baseline.ordered &= !lab
        .workspace
        .command
        .test_args
        .iter()
        .any(|arg| arg.starts_with("-test.shuffle=") && arg != "-test.shuffle=off");
    let effects = baseline.effects(&baseline.everything());
    let is_external = effects.is_external();
    let repeats = match pass.usage.wall {
        wall if wall > WORTH_REPEATING => 0,
        _ if effects.is_deterministic() => 1,
        // Two runs at once show early whether the tests disturb each other.
        wall => (SEARCH_FOR_FLAKINESS.div_duration_f32(wall) as usize).clamp(1 + usize::from(is_external), 8),
    };
    let turns = baseline.indexes(&baseline.on_fixed_ports(&baseline.everything()));
    let trial = Trial { track_reads: false, ..watched_trial(lab, suite, plan, &turns, None) };
    let turn = async || match baseline.may_serve_from_its_start() {
        true => lab.exclusive_turn().await,
        false => lab.turn(trial.program, is_external).await,
    };
    let again = (0..repeats.max(lab.workspace.settings.baseline_runs.into()))
        .map(|_| async { lab.run(&trial, &turn().await).await });
    let (passes, late_failures): (Vec<_>, Vec<_>) =
        try_join_all(again).await?.into_iter().partition(Ran::passed);
    for ran in passes {
        baseline.absorb(&ran.log, functions);
    }
    suite.baseline = baseline;
    suite.ran_unseen =
        pass.log.tests.is_empty() && pass.output.contains("PASS") && !pass.output.contains("no tests to run");
    suite.read_sources.extend(pass.opened);
    distrust_all(lab, suite, &failures);
    let ran_beside_others = is_external && !suite.program.is_serial();
    for ran in &late_failures {
        suite.distrust(lab, ran.culprit(), ran_beside_others);
    }
    if suite.epoch() > 0 {
        // What looked like interference may be flakiness, and one flaky test may hide another.
        let (control, turn) =
            (Subject::Guarded { arming: Arming::Idle, edit: None }, lab.exclusive_turn().await);
        let passes = if repeats == 0 { 2 } else { 8 };
        for _ in 0..suite.baseline.tests.len().clamp(1, 8) {
            if !matches!(
                suite.check_steady(lab, control, &suite.trusted(), passes, &turn).await?,
                Steadiness::Unsteady(Trouble::Flaky, _)
            ) {
                break;
            }
        }
    }
    separate_parallel_tests(lab, suite).await
}

/// Parallel tests run together, so only a run of each alone tells which of them reaches what.
async fn separate_parallel_tests(lab: &Lab<'_>, suite: &mut Suite<'_>) -> Result<()> {
    let baseline = &suite.baseline;
    let parallel: Vec<usize> =
        (0..baseline.tests.len()).filter(|&test| baseline.tests[test].parallel).collect();
    let tests_take = baseline.usage.wall.saturating_sub(baseline.startup);
    if parallel.len() < 2 || tests_take < baseline.startup {
        return Ok(());
    }
    let runs = try_join_all(parallel.iter().map(|&test| suite.watch(lab, [test].into()))).await?;
    let logs: Vec<_> = runs.into_iter().filter(Ran::passed).map(|ran| ran.log).collect();
    suite.baseline.separate(&logs, &lab.guards.functions);
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn fixtures_and_temporary_files_are_not_the_module_s_go_files() {
        let opens = |line: &str| super::opens_go_files(&format!("# test log\n{line}\n"), "/t".as_ref());
        assert!(opens("open ../api/a.go") && opens("open /tree/a.go"));
        assert!(
            !["open /t/0/main.go", "open testdata/a.go", "open a.txt", "stat a.go"].into_iter().any(opens)
        );
    }
}
