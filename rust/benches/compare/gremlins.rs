//! Runs gremlins, which takes minutes, once for each module.

use serde::{Deserialize, Serialize};

use crate::module::Module;
use crate::peer::{Peer, PeerRun, Terms};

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

pub fn count(output: &str, statuses: &[&str]) -> usize {
    output.lines().filter(|line| statuses.iter().any(|status| line.trim_start().starts_with(status))).count()
}

/// For gremlins and go-mutants alike. Both take a directory with all below it.
pub fn unleash_args(module: &Module, jobs: usize) -> String {
    let directory = module.subject.pattern.as_deref().unwrap_or_default().trim_end_matches("/...");
    format!("unleash {directory} --workers {jobs}")
}

/// `true_timeouts` is how many of the matched mutants go-mutants found not to end. Gives `None` if it fails.
pub fn recorded_or_run(module: &Module, terms: &Terms, true_timeouts: usize) -> Option<Measured> {
    let unleash = |options: &str| {
        module.edit_each_package();
        Peer::Gremlins
            .run(module, &format!("{} {options}", unleash_args(module, terms.jobs)), terms.cap)
            .unless_failed()
    };
    // Its mutants are not quite ours, so only a clear excess means that its limit is too low.
    let is_fair = |run: &PeerRun| {
        count(&run.output, &["TIMED OUT"]) <= 2 * true_timeouts + count(&run.output, &JUDGED) / 20
    };
    Peer::Gremlins.recorded_or(module, terms, || {
        let mut attempts = [10, 40, 160]
            .into_iter()
            .map(|coefficient| unleash(&format!("--timeout-coefficient {coefficient}")));
        let last = attempts.find(|attempt| attempt.as_ref().map_or(true, is_fair));
        let run = last.ok_or("it times out falsely under any limit")??;
        let judged = count(&run.output, &JUDGED);
        let mut measured = Measured { seconds: run.seconds, opening_seconds: 0.0, judged, runnable: judged };
        if run.exit.is_none() {
            let dry = unleash("--dry-run")?;
            if judged == 0 || dry.exit.is_none() {
                return Err("it judged nothing within the time limit".to_owned());
            }
            (measured.opening_seconds, measured.runnable) = (dry.seconds, count(&dry.output, &["RUNNABLE"]));
        }
        Ok(measured)
    })
}
