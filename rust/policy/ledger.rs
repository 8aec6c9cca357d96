//! What became of each row of the ledger.

use super::census::Census;
use super::extent::Extent;
use crate::config::Settings;
use crate::config::policy::{IdIndex, LedgerRow, short_id};
use crate::error::{Code, Result, Warning};
use crate::report::documents::RunReport;
use crate::report::gates::{Expectation, RowState};
use crate::verdict::Outcome;
use crate::wording;

pub fn expectations(settings: &Settings) -> Vec<Expectation> {
    let unjudged =
        |LedgerRow { id, reason, path, .. }| Expectation { id, reason, path, state: RowState::Unmeasured };
    settings.ledger.iter().cloned().map(unjudged).collect()
}

/// Marks the rows that the run should have found, and that no other selection holds either.
pub async fn find_stale(
    report: &mut RunReport,
    settings: &Settings,
    take_census: impl AsyncFnOnce() -> Result<Census>,
) -> Result<()> {
    let in_run = IdIndex::of(report.catalogue().map(|mutant| &mutant.id));
    let mut missing: Vec<_> =
        settings.ledger.iter().enumerate().filter(|(_, row)| in_run.find(&row.id).is_none()).collect();
    if !missing.is_empty() {
        let extent = Extent::of(report, settings)?;
        let selects = extent.selects(report)?;
        missing.retain(|(_, row)| selects(row));
    }
    if missing.is_empty() {
        return Ok(());
    }
    match take_census().await {
        Ok(census) => {
            let anywhere = census.index();
            for (position, row) in missing.into_iter().filter(|(_, row)| anywhere.find(&row.id).is_none()) {
                report.expectations[position].state = census.state_of_missing(row, settings);
            }
        }
        // Code that the run excludes need not compile, and its verdicts stand.
        Err(error) => {
            let message = format!("stale rows of the ledger were not looked for, since {}", error.cause);
            report.warnings.push(Warning::new(error.code, message, error.fix));
        }
    }
    Ok(())
}

/// Marks the accepted survivors, and gives a failure for each row that has to go.
pub fn apply(report: &mut RunReport) -> Vec<Warning> {
    let index = IdIndex::of(report.mutants.iter().map(|judged| &judged.mutant.id));
    let positions: Vec<_> = report.expectations.iter().map(|row| index.find(&row.id)).collect();
    report.mutants.iter_mut().for_each(|judged| judged.accepted = None);
    let mut failures = Vec::new();
    for (row, position) in report.expectations.iter_mut().zip(positions) {
        let Some(judged) = position.map(|position| &mut report.mutants[position]) else {
            if matches!(row.state, RowState::Accepted | RowState::Killed) {
                row.state = RowState::Unmeasured;
            }
            failures.extend((row.state == RowState::Stale).then(|| stale(row)));
            continue;
        };
        row.state = match judged.settled_outcome() {
            Outcome::Survived => RowState::Accepted,
            Outcome::Killed | Outcome::TimedOut => RowState::Killed,
            Outcome::Inconclusive | Outcome::Errored | Outcome::NotRun => RowState::Unmeasured,
        };
        judged.accepted = (judged.verdict.outcome == Outcome::Survived).then(|| row.reason.clone());
        if row.state == RowState::Killed {
            let mutant = &judged.mutant;
            let how = wording::witness(&judged.verdict).map_or_else(String::new, |how| format!(": {how}"));
            let (place, row) = (format!("{}:{}:{}", mutant.path, mutant.line, mutant.column), name(row));
            let message = format!("{row} accepts a mutant at {place} that is now killed{how}");
            failures.push(Warning::new(Code::KilledExpectation, message, "run `go-mutants accept --prune`"));
        }
    }
    failures
}

fn name(row: &Expectation) -> String {
    format!("the ledger's row {} ({})", short_id(&row.id), row.reason)
}

fn stale(row: &Expectation) -> Warning {
    let file = row.path.as_ref().map_or_else(String::new, |path| format!(" in {path}"));
    Warning::new(
        Code::StaleExpectation,
        format!("{} is stale: its statement{file} was edited, duplicated, ignored or removed", name(row)),
        "run `go-mutants accept --prune`, and accept the new mutant if the reason still holds",
    )
}
