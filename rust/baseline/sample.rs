//! Baselines and runs for tests that start no process.

use std::time::Duration;

use super::Baseline;
use crate::instrument::Effects;
use crate::record::{Hit, Status, TestKind};
use crate::runner::{Ending, RunResult};

/// The slot of the mutant that the samples speak of.
pub const MUTANT: u32 = 9;

/// A run of some tests, of which the last fails unless the run passes. The mutant infects those that are named.
pub fn run(ending: Ending, tests: &[&str], infecting: &[&str]) -> RunResult {
    let has_failed =
        |name: &str| ending == Ending::Failed && tests.last().is_some_and(|last| last.starts_with(name));
    let status = |name| if has_failed(name) { Status::Failed } else { Status::Passed };
    let mut result =
        RunResult::sample(ending, "", &Vec::from_iter(tests.iter().map(|&name| (name, status(name)))));
    result.log.on_fingerprints = Some(Duration::ZERO);
    for test in &mut result.log.tests {
        test.kind = if test.parent.is_some() { TestKind::Subtest } else { TestKind::Test };
        test.hits.extend(infecting.contains(&test.name.as_str()).then_some(Hit::new(MUTANT, true)));
    }
    result
}

/// Each test is its name and its own milliseconds. A process takes one more to start.
pub fn baseline(tests: &[(&str, u64)], infecting: &[&str]) -> Baseline {
    from_run(timed_run(tests, infecting))
}

pub fn timed_run(tests: &[(&str, u64)], infecting: &[&str]) -> RunResult {
    let mut result = run(Ending::Passed, &Vec::from_iter(tests.iter().map(|test| test.0)), infecting);
    for (logged, &(_, milliseconds)) in result.log.tests.iter_mut().zip(tests) {
        logged.duration = Duration::from_millis(milliseconds);
        result.log.in_tests += logged.duration;
    }
    result.usage.wall = result.log.in_tests + Duration::from_millis(1);
    result
}

pub fn from_run(result: RunResult) -> Baseline {
    let mut baseline = Baseline::unprobed(Default::default(), Effects::empty());
    baseline.absorb(&result);
    baseline.index_reach();
    baseline
}
