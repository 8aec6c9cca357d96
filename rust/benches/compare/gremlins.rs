//! Runs gremlins, which takes minutes, once for each module.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::module::Module;
use crate::timed::Timed;

/// The statuses of the mutants that it ran.
const JUDGED: [&str; 4] = ["KILLED", "LIVED", "TIMED OUT", "NOT VIABLE"];

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub seconds: f64,
    pub judged: usize,
    /// More than `judged` if it did not finish in time.
    pub runnable: usize,
}

impl Measured {
    /// For all its mutants, at the pace of those that it judged.
    pub fn projected_seconds(&self) -> f64 {
        self.seconds * self.runnable as f64 / self.judged as f64
    }
}

/// Leaves out the mutants that an interrupt cut short.
fn count(timed: &Timed, statuses: &[&str]) -> usize {
    let output = String::from_utf8_lossy(&timed.stdout);
    let lines = output.lines().take_while(|line| !line.starts_with("Shutting down"));
    lines.filter(|line| statuses.iter().any(|status| line.trim_start().starts_with(status))).count()
}

/// `true_timeouts` is how many of the matched mutants go-mutants found not to end.
pub fn recorded_or_run(module: &Module, jobs: usize, cap: Duration, true_timeouts: usize) -> Measured {
    let name = format!("gremlins-{}-{jobs}-{}.json", module.name, cap.as_secs());
    let record = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if let Ok(recorded) = fs::read(&record) {
        return serde_json::from_slice(&recorded).unwrap();
    }
    let unleash = |options: &str| {
        let mut command = Command::new("gremlins");
        command.arg("unleash").args(options.split(' ')).current_dir(&module.directory);
        // It would refuse a module that vet dislikes, and the other tools do not vet either.
        command.env("GOFLAGS", std::env::var("GOFLAGS").unwrap_or_default() + " -vet=off");
        Timed::run(&mut command, Some(cap)).succeeded()
    };
    let mut coefficient = 10;
    let measured = loop {
        module.edit_each_package();
        let timed = unleash(&format!("--workers {jobs} --timeout-coefficient {coefficient}"));
        let judged = count(&timed, &JUDGED);
        // Its mutants are not quite ours, so only a clear excess means that its limit is too low.
        if count(&timed, &["TIMED OUT"]) <= 2 * true_timeouts + judged / 20 {
            let runnable = if timed.capped { count(&unleash("--dry-run"), &["RUNNABLE"]) } else { judged };
            break Measured { seconds: timed.seconds, judged, runnable };
        }
        coefficient *= 4;
    };
    fs::write(record, serde_json::to_vec(&measured).unwrap()).unwrap();
    measured
}
