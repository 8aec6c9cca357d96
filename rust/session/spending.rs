//! Says what each process cost the run, and in which tests.

use std::collections::BTreeMap;
use std::time::Duration;

use super::binary::{Form, Subject};
use super::suite::Suite;
use crate::event::{Cause, ClaimKind, Spending, TestSpending};
use crate::instrument::Effects;
use crate::judge::{Mutants, RunRequest};
use crate::process::Usage;
use crate::runner::{Ending, RunResult, Runner};

/// How much longer a process makes the run. It shares the CPUs with others, and its sleep with many more.
/// Other programs on the machine do not change this figure.
pub fn cost(suite: &Suite, usage: &Usage, ran_alone: bool) -> Duration {
    let workspace = &suite.binary.workspace;
    let (jobs, sleepers) = match ran_alone {
        true => (1, 1),
        false => (workspace.settings.jobs.get(), Runner::most_processes(workspace)),
    };
    usage.cpu / jobs as u32 + usage.idle / sleepers as u32
}

pub fn of(suite: &Suite, request: &RunRequest, subject: Subject<'_>, result: &RunResult) -> Spending {
    let (usage, has_own_mutant) =
        (result.usage, matches!(request.mutants, Mutants::Own | Mutants::EachAlone(_)));
    let cause = if request.tests.is_some() { Cause::Tries } else { Cause::WholeSuite };
    let runaway = result.failing_test().filter(|_| matches!(result.ending, Ending::Stopped(_)));
    let mut parts = durations(suite, request, subject, result);
    let startup = suite.baseline.startup.min(usage.wall.saturating_sub(parts.values().sum()));
    // For a program whose tests are not known, all of its time passes for start-up.
    if suite.baseline.tests.top_level().next().is_some() {
        parts.insert(None, startup);
    }
    if let Some(test) = runaway {
        // The log ends where the test that was stopped began.
        let unlogged = usage.wall.saturating_sub(parts.values().sum());
        *parts.entry(Some(test)).or_default() += unlogged;
    }
    let shares = share_out(&Vec::from_iter(parts.values().copied()), &usage);
    let part = |(&test, share): (&Option<&str>, Usage)| TestSpending {
        test: test.map(str::to_owned),
        cause: if test.is_some() && test == runaway { Cause::Runaways } else { cause },
        cost: cost(suite, &share, result.ran_alone),
        busy: share.cpu,
        asleep: share.idle,
    };
    let mutant = subject.mutant.filter(|_| has_own_mutant);
    Spending {
        suite: suite.name().into(),
        mutant,
        pool: match request.mutants {
            Mutants::InTurn(_) => Some(ClaimKind::Kill),
            Mutants::Together(_) => Some(ClaimKind::Survival),
            _ => None,
        },
        cost: cost(suite, &usage, result.ran_alone),
        tests: parts.keys().zip(shares).map(part).collect(),
        built_for: mutant
            .filter(|_| matches!(subject.form, Form::Built(_)))
            .and_then(|mutant| test_that_needs_a_build(suite, mutant)),
    }
}

/// By top-level test. A binary without guards keeps no log, so one that passed is taken to have run as the baseline did.
fn durations<'a>(
    suite: &'a Suite,
    request: &RunRequest,
    subject: Subject<'_>,
    result: &'a RunResult,
) -> BTreeMap<Option<&'a str>, Duration> {
    let (mut durations, log) = (BTreeMap::<_, Duration>::new(), &result.log);
    for (position, test) in log.tests.iter().enumerate() {
        *durations.entry(Some(log.top_level(position).name.as_str())).or_default() += test.duration;
    }
    if matches!(subject.form, Form::Built(_)) && request.tests.is_none() && result.passed() {
        durations
            .extend(suite.baseline.tests.top_level().map(|(_, test)| (Some(&*test.name), test.duration)));
    }
    durations
}

/// Shares a process's CPU and idle time among parts that took these times. Only the totals are known, so the
/// longest parts are taken to have slept. What the parts leave of the wall time is nobody's.
fn share_out(durations: &[Duration], usage: &Usage) -> Vec<Usage> {
    let mut longest_first = Vec::from_iter(0..durations.len());
    longest_first.sort_by_key(|&part| std::cmp::Reverse(durations[part]));
    let (mut shares, mut idle) = (vec![Usage::default(); durations.len()], usage.idle);
    for part in longest_first {
        shares[part].idle = idle.min(durations[part]);
        idle -= shares[part].idle;
    }
    // Parallel tests each have all the time that passed meanwhile.
    let awake = usage.wall.max(durations.iter().sum()).saturating_sub(usage.idle);
    for (share, &duration) in shares.iter_mut().zip(durations).filter(|_| !awake.is_zero()) {
        share.cpu = usage.cpu.mul_f64((duration - share.idle).div_duration_f64(awake));
    }
    shares
}

/// The test because of which a mutant's guard is not enough, if there is one.
fn test_that_needs_a_build(suite: &Suite, mutant: usize) -> Option<String> {
    let (guards, baseline) = (&suite.binary.guards, &suite.baseline);
    guards.slot(mutant)?;
    let reach = guards.function_slot(mutant).and_then(|function| baseline.reach(function));
    let entering = reach.into_iter().flat_map(|reach| &reach.tests);
    let mut tops = entering.map(|&(test, _)| &baseline.tests[baseline.tests.top_of(test)]);
    let counting = tops.find(|test| test.effects.contains(Effects::COUNTS_ALLOCATIONS));
    counting.map(|test| &test.name).or(suite.blind_spots.upset_by_guards.first()).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// All in seconds. Each share is its CPU time and its idle time.
    fn shares(durations: &[u64], [wall, cpu, idle]: [u64; 3]) -> Vec<(u64, u64)> {
        let [wall, cpu, idle] = [wall, cpu, idle].map(Duration::from_secs);
        let durations = Vec::from_iter(durations.iter().copied().map(Duration::from_secs));
        let shares = share_out(&durations, &Usage { wall, cpu, idle, ..Usage::default() });
        shares.iter().map(|share| (share.cpu.as_secs(), share.idle.as_secs())).collect()
    }

    #[test]
    fn a_sleeper_is_not_charged_for_the_cpu_time_of_other_tests() {
        assert_eq!(shares(&[2, 10, 6], [18, 8, 10]), [(2, 0), (0, 10), (6, 0)]);
    }

    #[test]
    fn parallel_tests_are_charged_no_more_than_their_process_used() {
        assert_eq!(shares(&[4, 4], [4, 6, 0]), [(3, 0), (3, 0)]);
    }

    #[test]
    fn time_outside_the_tests_is_charged_to_none_of_them() {
        assert_eq!(shares(&[2], [8, 8, 0]), [(2, 0)]);
        assert_eq!(shares(&[0], [0, 0, 0]), [(0, 0)]);
    }
}
