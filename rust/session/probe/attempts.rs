//! Gives unmutated tests a few tries to pass, so that a flaky one is not taken for a red baseline.

use tracing::debug;

use crate::error::{Code, Error, Result};
use crate::runner::{Ending, ProcessSpec, RunResult, ServiceUse};
use crate::session::binary::TestBinary;
use crate::session::suite::Suite;

/// The runs that it took for the tests to pass.
pub struct Attempts {
    pub failures: Vec<RunResult>,
    pub pass: Option<RunResult>,
}

pub async fn run_unmutated(
    binary: &TestBinary,
    spec: &ProcessSpec<'_>,
    services: ServiceUse,
) -> Result<RunResult> {
    let result = binary.runner.run(spec, &binary.runner.turn(services).await).await?;
    let (has_guards, ms) = (spec.orders.is_some(), result.usage.wall.as_millis());
    debug!(suite = binary.name, has_guards, ending = ?result.ending, ms, "ran a process to probe the tests");
    Ok(result)
}

impl Attempts {
    /// Only the first runs beside other processes and only the first two take fingerprints, in case either was the trouble.
    pub async fn make(binary: &TestBinary, mut spec: ProcessSpec<'_>) -> Result<Self> {
        let (mut failures, mut services) = (Vec::new(), ServiceUse::Shared);
        loop {
            let result = run_unmutated(binary, &spec, services).await?;
            if result.passed() {
                return Ok(Self { failures, pass: Some(result) });
            }
            services = ServiceUse::Exclusive;
            let is_the_hooks = result.output.contains("hook.(*walker)");
            if let Some(orders) = spec.orders.as_mut().filter(|orders| orders.is_fingerprinting) {
                orders.is_fingerprinting = failures.is_empty() && !is_the_hooks;
                if is_the_hooks {
                    continue;
                }
            }
            let tries = match result.usage.wall.as_secs() {
                0 => 6,
                1..10 => 3,
                10..300 => 2,
                _ => 1,
            };
            failures.push(result);
            if failures.len() >= tries {
                return Ok(Self { failures, pass: None });
            }
        }
    }

    pub fn into_pass(self, binary: &TestBinary) -> Result<(RunResult, Vec<RunResult>)> {
        let Self { mut failures, pass } = self;
        match pass {
            Some(pass) => Ok((pass, failures)),
            None => Err(red_baseline(binary, &failures.swap_remove(0))),
        }
    }
}

fn red_baseline(binary: &TestBinary, failure: &RunResult) -> Error {
    let name = &binary.name;
    let what = failure
        .failing_test()
        .map_or_else(|| format!("the tests of {name}"), |test| format!("{test} in {name}"));
    let how = if let Ending::Stopped(overrun) = failure.ending {
        format!(": {}", overrun.describe())
    } else {
        String::new()
    };
    let fix = "make the tests pass, or leave some out with `-- go test -skip NAME ./...`. If they pass by hand, \
               they may read files outside the module: list those under `test.inputs`";
    Error::new(Code::RedBaseline, format!("{what} failed with no mutant active{how}"), fix)
        .with_output(binary.workspace.in_user_terms(&failure.output))
}

/// Takes runs that failed with no mutant, in a suite that has also passed.
pub fn distrust_all(suite: &Suite, failures: &[RunResult]) {
    let is_external = suite.baseline.effects(None).is_external();
    for failure in failures {
        suite.consult(|known| known.distrust(failure, is_external && !failure.ran_alone));
    }
}
