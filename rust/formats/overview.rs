//! What the Markdown summary and the page both say about a run as a whole. Nothing here is escaped.

use serde::Serialize;

use crate::error::Warning;
use crate::report::documents::{RunReport, Status, Test};
use crate::report::gates::{FloorState, Standing};
use crate::wording::{count, name_some, percent, totals};

const MOST_MODULES_NAMED: usize = 3;
const MOST_TESTS_NAMED: usize = 20;

#[derive(Serialize)]
pub struct Notice<'a> {
    pub is_failure: bool,
    pub code: Option<&'a str>,
    pub text: String,
    pub fix: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Table {
    pub title: &'static str,
    pub columns: &'static [&'static str],
    /// The first cell of each is a package.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// `None` without rows.
    pub fn of(
        title: &'static str,
        columns: &'static [&'static str],
        rows: impl Iterator<Item = Vec<String>>,
    ) -> Option<Self> {
        Some(Self { title, columns, rows: rows.collect() }).filter(|table| !table.rows.is_empty())
    }
}

pub fn title(report: &RunReport) -> String {
    name_some(report.workspace.modules.iter().cloned(), MOST_MODULES_NAMED)
}

/// What a reader must know before trusting the score, then how the run did against its gates.
pub fn notices(report: &RunReport) -> Vec<Notice<'_>> {
    let (figures, gates) = (&report.summary, &report.gates);
    let judged = count(figures.total - figures.not_run.min(figures.total), "mutant");
    let status = match report.status {
        Status::Completed => None,
        Status::Interrupted => Some(format!(
            "The run was interrupted. The score is of the {judged} judged by then{}.",
            totals::counting_provisional(report)
        )),
        Status::Failed => Some("An error ended the run, so it has no score.".to_owned()),
    };
    let selection = &report.selection;
    let held = [
        gates
            .strict
            .then(|| if gates.baseline.is_some() { "no new survivors" } else { "no survivors" }.to_owned()),
        gates.minimum_score.map(|minimum| format!("a score of at least {minimum}")),
        gates
            .packages
            .iter()
            .any(|each| each.result.state == FloorState::Met)
            .then(|| "the floors".to_owned()),
    ];
    let held = held.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let is_passed = report.status == Status::Completed && report.shard.is_none() && gates.failures.is_empty();
    let plain = [
        totals::sample(report).map(|sample| {
            format!(
                "This run judged a sample: {sample}. The score is {}.",
                totals::score_with_interval(figures)
            )
        }),
        totals::shard(report).map(|shard| format!("This is shard {shard}.")),
        selection
            .changed
            .as_ref()
            .map(|changed| format!("This run has only what changed {}.", totals::changed_since(changed))),
        (!selection.packages.is_empty())
            .then(|| format!("Only `{}` was mutated.", selection.packages.join(" "))),
        selection.tier.map(|tier| format!("Only tier {tier} was mutated.")),
        (!selection.mutants.is_empty())
            .then(|| "Only the mutants named by `--mutant` were judged.".to_owned()),
        (figures.total == 0 && report.status == Status::Completed)
            .then(|| "No mutants were in scope.".to_owned()),
        (is_passed && !held.is_empty()).then(|| format!("Gates passed: {held}.")),
    ];
    let uncoded = |is_failure| move |text| Notice { is_failure, code: None, text, fix: None };
    (status.map(uncoded(true)).into_iter())
        .chain(plain.into_iter().flatten().map(uncoded(false)))
        .chain(gates.failures.iter().map(|failure| coded(true, failure)))
        .chain(report.warnings.iter().map(|warning| coded(false, warning)))
        .collect()
}

fn coded(is_failure: bool, Warning { code, message, fix }: &Warning) -> Notice<'_> {
    Notice { is_failure, code: Some(code), text: message.clone(), fix: Some(fix) }
}

/// Each package that has a floor or a tier, those below their floor first.
pub fn standings(report: &RunReport) -> Option<Table> {
    let packages = report.gates.packages.iter();
    let mut held: Vec<_> = packages.filter(|each| each.floor.is_some() || each.tier.is_some()).collect();
    held.sort_by_key(|each| each.result.state != FloorState::Below);
    let row = |Standing { package, tier, target, floor, result, .. }: &Standing| {
        let against_floor = match result.state {
            FloorState::Met => "met",
            FloorState::Below => "below",
            FloorState::Unmeasured | FloorState::NoFloor => "not measured",
        };
        let against_target =
            result.meets_target.map_or("not measured", |is_met| if is_met { "met" } else { "not yet" });
        vec![
            package.clone(),
            percent(result.proven_efficacy_percent),
            floor.map_or_else(String::new, |floor| format!("{floor}%, {against_floor}")),
            tier.map_or_else(String::new, |tier| tier.to_string()),
            target.map_or_else(String::new, |target| format!("{target}, {against_target}")),
        ]
    };
    Table::of(
        "Floors and tiers",
        &["Package", "Efficacy", "Floor", "Tier", "Target"],
        held.into_iter().map(row),
    )
}

/// How the run was made.
pub fn facts(report: &RunReport) -> Vec<(&'static str, String)> {
    let RunReport { run_id, timing, test, selection, workspace, heading, .. } = report;
    let rules = if selection.operators.is_empty() {
        selection.profile.name().into()
    } else {
        selection.operators.join(", ")
    };
    let named = |wanted: fn(&&Test) -> bool| {
        let names: Vec<_> = test.tests.iter().filter(wanted).map(|test| test.test.clone()).collect();
        name_some(names.into_iter(), MOST_TESTS_NAMED)
    };
    let facts = [
        ("Run", format!("{run_id}, {:.1} s", timing.total_ms as f64 / 1000.0)),
        ("Rules", rules),
        ("Test command", test.command.join(" ")),
        ("Build flags", test.build_flags.join(" ")),
        ("Skipped tests", named(|test| test.skipped)),
        ("Flaky tests", named(|test| test.flaky)),
        (
            "Not mutated",
            if report.skips.is_empty() {
                String::new()
            } else {
                count(report.skips.len(), "place") + ", which `go-mutants list --explain` lists"
            },
        ),
        (
            "Tools",
            format!(
                "go-mutants {}, {} on {}",
                heading.tool_version, workspace.go_version, workspace.platform
            ),
        ),
    ];
    facts.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}
