//! Holds a run report to the team's ledger and gates. `adopt` and `audit` write the terms into the
//! report, the same in every shard, and `evaluate` reads nothing else.

pub mod census;
pub mod edit;
mod extent;
mod floors;
pub mod import;
mod ledger;
pub mod rows;
mod sampled;
mod survivors;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use crate::config::Settings;
use crate::error::Result;
use crate::report::documents::{RunReport, Status};
use crate::report::gates::{Expectation, Gates, RowState, Standing};
use census::Census;
use extent::Extent;
pub use floors::standing;

/// Writes into a report what it is to be held to, so that a merge of its shards can be held to the same.
pub fn adopt(report: &mut RunReport, settings: &Settings, gates: Gates) -> Result<()> {
    let extent = Extent::of(report, settings)?;
    let packages: BTreeSet<&str> =
        extent.packages().chain(settings.policy.floors.keys().map(String::as_str)).collect();
    let measured = |package| Standing { partial: extent.why_partial(package), ..standing(package, settings) };
    let packages = packages.into_iter().map(measured).collect();
    report.gates = Gates { yardstick: settings.yardstick.digest.clone(), packages, ..gates };
    report.expectations = ledger::expectations(settings);
    Ok(())
}

/// Adds to what was adopted all that takes a look outside the run: stale rows and lowered floors.
/// A census is taken only if the run lacks the mutant of some row.
pub async fn audit(
    report: &mut RunReport,
    settings: &Settings,
    take_census: impl AsyncFnOnce() -> Result<Census>,
) -> Result<()> {
    if let Some(changed) = &report.selection.changed {
        report.gates.lowered_floors = floors::lowered_since(&changed.commit, settings).await?;
    }
    ledger::find_stale(report, settings, take_census).await
}

/// Works out all that follows from the verdicts and what was adopted: accepted mutants, figures and gates.
pub fn evaluate(report: &mut RunReport) {
    let mut failures = ledger::apply(report);
    report.count();
    failures.extend(survivors::strict(report).or_else(|| sampled::strict(report)));
    failures.extend(survivors::minimum_score(report));
    failures.extend(sampled::minimum_score(report));
    failures.extend(floors::apply(report));
    failures.extend(sampled::floors(report));
    report.gates.failures = if report.status == Status::Completed { failures } else { Vec::new() };
}

/// Holds an earlier run to today's ledger, tiers and floors.
pub fn review(report: &mut RunReport, settings: &Settings) {
    report.expectations = ledger::expectations(settings);
    for earlier in &mut report.gates.packages {
        *earlier = Standing { partial: earlier.partial.take(), ..standing(&earlier.package, settings) };
    }
    evaluate(report);
}

/// Whether two reports are held to the same gates and ledger, however they did.
pub fn same_terms(a: &RunReport, b: &RunReport) -> bool {
    let terms = |report: &RunReport| {
        let mut gates = Gates { failures: Vec::new(), ..report.gates.clone() };
        gates.packages.iter_mut().for_each(|standing| standing.result = Default::default());
        let unjudged = |row: &Expectation| Expectation { state: RowState::Unmeasured, ..row.clone() };
        (gates, report.expectations.iter().map(unjudged).collect::<Vec<_>>())
    };
    terms(a) == terms(b)
}
