//! The flags that gate a run, and the exit code that follows from its report.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use super::exit::{CANNOT_GO_ON, CHECK_FAILED, SUCCESS};
use crate::config::values::Percent;
use crate::config::{Format, Settings};
use crate::error::{Code, Error, Result, Warning};
use crate::files;
use crate::report::documents::{RunReport, Status};
use crate::report::gates::{Baseline, FloorState, Gates, RowState, Standing};
use crate::terminal::Console;
use crate::terminal::text::{BOLD, RED, printable};
use crate::verdict::Outcome;
use crate::wording::{count, percent};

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
    let RunReport { run_id, mutants, gates, .. } = RunReport::read(path)?;
    // Each run replaces the report there, so a failed gate would pass on its second try.
    let file = files::canonical(path).ok();
    let is_replaced =
        Format::written_in(&settings.report_directory).any(|own| files::canonical(own).ok() == file);
    Ok(gates.baseline.filter(|_| is_replaced).unwrap_or_else(|| {
        let survived = mutants.into_iter().filter(|judged| judged.verdict.outcome == Outcome::Survived);
        let mut survivors: Vec<_> = survived.map(|judged| judged.mutant.id).collect();
        survivors.sort();
        Baseline { run_id, survivors }
    }))
}

/// Prints how an evaluated report did against its gates, and gives the exit code.
pub fn conclude(report: &RunReport, console: Console) -> Result<u8> {
    let is_shown = |standing: &&Standing| standing.floor.is_some() || standing.tier.is_some();
    let standings: Vec<_> = report.gates.packages.iter().filter(is_shown).collect();
    let unjudged = if report.shard.is_some() { LEFT_TO_MERGE } else { "some mutants have no verdict" };
    console.print(&(line("Ledger", ledger(report)) + &line("Gates", gates(report, unjudged))));
    console.print(&floors(&standings, unjudged));
    for Warning { code, message, fix } in &report.gates.failures {
        let (message, fix) = (printable(message), printable(fix));
        Console { beside_json: true }
            .print(&format!("\n{RED}failed {code}{RED:#}: {message}\n  fix: {fix}\n"));
    }
    if report.summary.errored > 0 && report.status == Status::Completed {
        let cause = format!("{} could not be judged", count(report.summary.errored, "mutant"));
        return Err(Error::new(
            Code::MutantErrored,
            cause,
            "`output_tail` in the run report says why; free what ran out and run again",
        ));
    }
    Ok(if has_failed(report, Code::StaleExpectation) || has_failed(report, Code::KilledExpectation) {
        CANNOT_GO_ON
    } else if report.gates.failures.is_empty() {
        SUCCESS
    } else {
        CHECK_FAILED
    })
}

const LEFT_TO_MERGE: &str = "a shard leaves that to `report merge`";

fn has_failed(report: &RunReport, code: Code) -> bool {
    let code = code.to_string();
    report.gates.failures.iter().any(|failure| failure.code == code)
}

/// Nothing if there is nothing to say.
fn line(label: &str, parts: Vec<String>) -> String {
    match parts.is_empty() {
        true => String::new(),
        false => format!("{BOLD}{label:<10}{BOLD:#}{}\n", printable(&parts.join(", "))),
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
    let result = |code| if has_failed(report, code) { "failed" } else { "passed" };
    let since = baseline.as_ref().map_or_else(String::new, |old| format!(" against run {}", old.run_id));
    let strict = strict.then(|| format!("strict{since} {}", result(Code::Survivors)));
    let score = minimum_score.map(|minimum| match report.gates_its_score() {
        true => format!("minimum score of {minimum} {}", result(Code::BelowMinimumScore)),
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
