//! Runs gremlins, which takes minutes, once for each module.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::module::Module;
use crate::timed::Timed;

/// The statuses of the mutants that it ran.
pub const JUDGED: [&str; 4] = ["KILLED", "LIVED", "TIMED OUT", "NOT VIABLE"];

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub seconds: f64,
    /// What it spent on coverage, before the first mutant.
    pub opening_seconds: f64,
    pub judged: usize,
    /// More than `judged` if it did not finish in time.
    pub runnable: usize,
}

impl Measured {
    /// For all its mutants, at the pace of those that it judged.
    pub fn projected_seconds(&self) -> f64 {
        let each = (self.seconds - self.opening_seconds) / self.judged.max(1) as f64;
        self.seconds + each * self.runnable.saturating_sub(self.judged) as f64
    }
}

/// Leaves out the mutants that an interrupt cut short.
pub fn count(timed: &Timed, statuses: &[&str]) -> usize {
    let output = String::from_utf8_lossy(&timed.stdout);
    let lines = output.lines().take_while(|line| !line.starts_with("Shutting down"));
    lines.filter(|line| statuses.iter().any(|status| line.trim_start().starts_with(status))).count()
}

/// `true_timeouts` is how many of the matched mutants go-mutants found not to end.
pub fn recorded_or_run(module: &Module, jobs: usize, cap: Duration, true_timeouts: usize) -> Measured {
    let versions = [module.run("go", "version").stdout, module.run("gremlins", "--version").stdout];
    let texts: Vec<_> = module.files.iter().map(|(_, text)| text).collect();
    let terms = blake3::hash(format!("{:?}", (versions, texts, jobs, cap)).as_bytes());
    let name = format!("gremlins-{}-{:.12}.json", module.name, terms.to_hex());
    let record = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if let Ok(recorded) = fs::read(&record) {
        return serde_json::from_slice(&recorded).unwrap();
    }
    let unleash = |options: &str| {
        let mut command = Command::new("gremlins");
        command.arg("unleash").args(options.split(' ')).current_dir(&module.directory);
        // It would refuse a module that vet dislikes, and the other tools do not vet either.
        command.env("GOFLAGS", std::env::var("GOFLAGS").unwrap_or_default() + " -vet=off");
        let scratch = tempfile::tempdir().unwrap();
        let timed = Timed::run(command.env("TMPDIR", scratch.path()), Some(cap));
        // It can leave mutants' tests spinning, which would slow all that is timed later. They run from there.
        let prefix = format!("^{}/", regex::escape(scratch.path().to_str().unwrap()));
        Command::new("pkill").args(["-KILL", "-f", &prefix]).status().unwrap();
        timed.succeeded()
    };
    // Its mutants are not quite ours, so only a clear excess means that its limit is too low.
    let is_fair =
        |timed: &Timed| count(timed, &["TIMED OUT"]) <= 2 * true_timeouts + count(timed, &JUDGED) / 20;
    let mut attempts = [10, 40, 160].into_iter().map(|coefficient| {
        module.edit_each_package();
        unleash(&format!("--workers {jobs} --timeout-coefficient {coefficient}"))
    });
    let timed = attempts.find(is_fair).expect("gremlins times out falsely under any limit");
    let judged = count(&timed, &JUDGED);
    let mut measured = Measured { seconds: timed.seconds, opening_seconds: 0.0, judged, runnable: judged };
    if timed.capped {
        module.edit_each_package();
        let dry = unleash("--dry-run");
        (measured.opening_seconds, measured.runnable) = (dry.seconds, count(&dry, &["RUNNABLE"]));
    }
    fs::write(record, serde_json::to_vec(&measured).unwrap()).unwrap();
    measured
}
