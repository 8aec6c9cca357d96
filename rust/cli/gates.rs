//! The flags that gate a run, and the exit code that follows from its report.

use camino::{Utf8Path, Utf8PathBuf};

use super::exit::{CANNOT_GO_ON, CHECK_FAILED, SUCCESS};
use crate::config::values::Percent;
use crate::config::{Format, Settings};
use crate::error::{Code, Error, Result};
use crate::files;
use crate::report::documents::{RunReport, Status};
use crate::report::gates::{Baseline, Gates};
use crate::terminal::{self, Console, STANDARD_ERROR};
use crate::verdict::Outcome;
use crate::wording::count;

#[derive(Default, clap::Args)]
#[group(id = "gates")]
pub struct Flags {
    /// Fail on any survivor that the ledger does not accept, and on any inconclusive mutant
    #[arg(long, overrides_with = "no_strict")]
    strict: bool,
    /// Set aside `policy.strict`
    #[arg(long)]
    no_strict: bool,
    /// Fail if the score is below this
    #[arg(long, value_name = "PERCENT")]
    minimum_score: Option<Percent>,
    /// As --strict, but the survivors in this run report do not count
    #[arg(long, value_name = "REPORT")]
    baseline: Option<Utf8PathBuf>,
}

impl Flags {
    /// What the run will be held to. Called before it starts, so that bad input fails at once.
    pub fn resolve(&self, settings: &Settings) -> Result<Gates> {
        settings.check_tier()?;
        let policy = &settings.policy;
        let mut gates =
            Gates { strict: policy.strict, minimum_score: policy.minimum_score, ..Gates::default() };
        self.apply(&mut gates, settings).map(|()| gates)
    }

    /// Replaces what a report adopted with the flags that were given.
    pub fn overrule(&self, report: &mut RunReport, settings: &Settings) -> Result<()> {
        self.apply(&mut report.gates, settings)
    }

    fn apply(&self, gates: &mut Gates, settings: &Settings) -> Result<()> {
        if let Some(path) = &self.baseline {
            gates.baseline = Some(read_baseline(&settings.start.join(path), settings)?);
        }
        gates.strict = !self.no_strict && (gates.strict || self.strict || self.baseline.is_some());
        gates.minimum_score = self.minimum_score.or(gates.minimum_score);
        Ok(())
    }
}

fn read_baseline(path: &Utf8Path, settings: &Settings) -> Result<Baseline> {
    let RunReport { run_id, mutants, gates, summary, .. } = RunReport::read(path)?;
    // Each run replaces the report there, so a failed gate would pass on its second try.
    let file = files::canonical(path).ok();
    let is_replaced =
        Format::written_in(&settings.report_directory).any(|own| files::canonical(own).ok() == file);
    if let Some(first) = gates.baseline.filter(|_| is_replaced) {
        return Ok(first);
    }
    if summary.is_of_a_sample() {
        let cause = format!("{path} is the report of a sample, so it lacks some of the old survivors");
        return Err(Error::new(Code::BadReport, cause, "take the baseline from a run without `--budget`"));
    }
    let survived = mutants.into_iter().filter(|judged| judged.settled_outcome() == Outcome::Survived);
    let mut survivors: Vec<_> = survived.map(|judged| judged.mutant.id).collect();
    survivors.sort();
    Ok(Baseline { run_id, survivors })
}

/// Prints how an evaluated report did against its gates, and gives the exit code.
pub fn conclude(report: &RunReport, console: Console) -> Result<u8> {
    console.print(&terminal::gates::results(report));
    STANDARD_ERROR.print(&terminal::gates::failures(&report.gates));
    if report.summary.errored > 0 && report.status == Status::Completed {
        let cause = format!("{} could not be judged", count(report.summary.errored, "mutant"));
        return Err(Error::new(
            Code::MutantErrored,
            cause,
            "`output_tail` in the run report says why; free what ran out and run again",
        ));
    }
    Ok(
        if report.gates.has_failed(Code::StaleExpectation) || report.gates.has_failed(Code::KilledExpectation)
        {
            CANNOT_GO_ON
        } else if report.gates.failures.is_empty() {
            SUCCESS
        } else {
            CHECK_FAILED
        },
    )
}
