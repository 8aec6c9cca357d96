//! How a run did against its ledger, gates and floors.

use std::collections::BTreeMap;

use super::text::{BOLD, RED, labelled};
use crate::error::{Code, Warning};
use crate::report::documents::RunReport;
use crate::report::gates::{FloorState, Gates, RowState, Standing};
use crate::wording::inert::printable;
use crate::wording::percent;

const LEFT_TO_MERGE: &str = "a shard leaves that to `report merge`";

pub fn results(report: &RunReport) -> String {
    let is_shown = |standing: &&Standing| standing.floor.is_some() || standing.tier.is_some();
    let standings: Vec<_> = report.gates.packages.iter().filter(is_shown).collect();
    let unjudged = match report.shard {
        Some(_) => LEFT_TO_MERGE,
        None if is_held_by_a_sample(report) => "the sample is too small to tell",
        None => "some mutants have no verdict",
    };
    line("Ledger", ledger(report)) + &line("Gates", gates(report, unjudged)) + &floors(&standings, unjudged)
}

fn is_held_by_a_sample(report: &RunReport) -> bool {
    report.summary.is_of_a_sample() && report.summary.errored == 0
}

pub fn failures(gates: &Gates) -> String {
    let failure = |Warning { code, message, fix }: &Warning| {
        let (message, fix) = (printable(message), printable(fix));
        format!("\n{RED}failed {code}{RED:#}: {message}\n  fix: {fix}\n")
    };
    gates.failures.iter().map(failure).collect()
}

/// Nothing if there is nothing to say.
fn line(label: &str, parts: Vec<String>) -> String {
    match parts.is_empty() {
        true => String::new(),
        false => labelled(label, &parts.join(", ")),
    }
}

fn tally(labels: impl Iterator<Item = String>) -> Vec<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    labels.for_each(|label| *counts.entry(label).or_default() += 1);
    counts.into_iter().map(|(label, many)| format!("{many} {label}")).collect()
}

fn ledger(report: &RunReport) -> Vec<String> {
    let label = |state| match state {
        RowState::Accepted => "accepted",
        RowState::Killed => "killed",
        RowState::Stale => "stale",
        RowState::Unplaced => "stale or for another build (a row's `path` would tell)",
        RowState::Unmeasured => "not judged by this run",
    };
    tally(report.expectations.iter().map(|row| label(row.state).to_owned()))
}

fn gates(report: &RunReport, unjudged: &str) -> Vec<String> {
    let Gates { strict, baseline, minimum_score, .. } = &report.gates;
    let result = |failed, undecided| match report.gates.has_failed(failed) {
        true => "failed",
        false if report.gates.has_failed(undecided) => "failed (the sample does not decide it)",
        false => "passed",
    };
    let since = baseline.as_ref().map_or_else(String::new, |old| format!(" against run {}", old.run_id));
    let strict = strict.then(|| format!("strict{since} {}", result(Code::Survivors, Code::StrictUndecided)));
    let score = minimum_score.map(|minimum| match report.gates_its_score() || is_held_by_a_sample(report) {
        true => {
            format!("minimum score of {minimum} {}", result(Code::BelowMinimumScore, Code::ScoreUndecided))
        }
        false => format!("minimum score of {minimum} not judged ({unjudged})"),
    });
    strict.into_iter().chain(score).collect()
}

/// A line that counts the floors, and a table of the packages that were measured.
pub fn floors(standings: &[&Standing], unjudged: &str) -> String {
    let label = |standing: &&Standing| match (standing.floor?, standing.result.state) {
        (_, FloorState::Unmeasured) => {
            Some(format!("not judged ({})", standing.partial.as_deref().unwrap_or(unjudged)))
        }
        (_, FloorState::Below) => Some("not met".to_owned()),
        _ => Some("met".to_owned()),
    };
    let measured: Vec<_> =
        standings.iter().filter(|one| one.result.state != FloorState::Unmeasured).collect();
    let mut text = line("Floors", tally(standings.iter().filter_map(label)));
    let width = measured.iter().map(|one| one.package.chars().count().max("Package".len())).max();
    let Some(width) = width else { return text };
    let row = |[package, tier, efficacy, floor, target, notes]: [&str; 6]| {
        printable(
            format!("{package:<width$}  {tier:>4}  {efficacy:>8}  {floor:>5}  {target:>6}  {notes}")
                .trim_end(),
        )
    };
    text += &format!("\n{BOLD}{}{BOLD:#}\n", row(["Package", "Tier", "Efficacy", "Floor", "Target", ""]));
    for Standing { package, tier, target, floor, result, .. } in &measured {
        let verb = if floor.is_some() { "rise to" } else { "be set at" };
        let notes = [
            (result.state == FloorState::Below).then(|| "below its floor".to_owned()),
            (result.meets_target == Some(false)).then(|| "short of its target".to_owned()),
            result.suggested_floor.map(|higher| format!("the floor can {verb} {higher}")),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join("; ");
        let cells =
            [tier.map(|n| n.to_string()), floor.map(|n| format!("{n}%")), target.map(|n| n.to_string())];
        let [tier, floor, target] = cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned()));
        text += &(row([package, &tier, &percent(result.proven_efficacy_percent), &floor, &target, &notes])
            + "\n");
    }
    if measured.iter().any(|one| one.result.suggested_floor.is_some()) {
        text += "`go-mutants floors --raise` writes the new floors.\n";
    }
    text
}
