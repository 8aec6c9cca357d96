//! The labelled lines that end a run.

use camino::Utf8PathBuf;

use super::board::phase_name;
use super::commands::Commands;
use super::listing::brief;
use super::text::{BOLD, colour_of, labelled};
use crate::report::documents::{JudgedMutant, RunReport, Test};
use crate::report::movement::Movement;
use crate::verdict::Outcome;
use crate::wording::findings::{is_finding, test_name};
use crate::wording::inert::printable;
use crate::wording::totals::{changed_since, mutants, nonzero, others, sample, score, shard, survivors};
use crate::wording::{self, name_some, pace, percent};

const MOST_SKIPPED_NAMED: usize = 20;

/// Each verdict that is no finding, each package's score, and where the time went.
pub fn details(root: &str, report: &RunReport) -> String {
    let is_other = |judged: &&JudgedMutant| !is_finding(judged) && judged.verdict.outcome != Outcome::NotRun;
    let mut text = String::from("\n");
    text.extend(report.mutants.iter().filter(is_other).map(|judged| {
        let JudgedMutant { verdict, accepted, mutant, .. } = judged;
        let label = if accepted.is_some() { "accepted" } else { wording::outcome(verdict.outcome) };
        let why = accepted.clone().or_else(|| wording::witness(verdict)).unwrap_or_default();
        let colour = colour_of(verdict.outcome);
        format!("{colour}{label:<10}{colour:#}{}  {}\n", brief(root, mutant), printable(&why))
    }));
    text += &format!("\n{BOLD}{:>6}  {:>7}  {:>8}  Package{BOLD:#}\n", "Score", "Mutants", "Survived");
    for package in &report.packages {
        let (figures, name) = (&package.figures, printable(&package.package));
        text += &format!(
            "{:>6}  {:>7}  {:>8}  {name}\n",
            percent(figures.score_percent),
            figures.total,
            figures.open()
        );
    }
    let phases =
        report.timing.phases_ms.iter().map(|(&phase, &ms)| format!("{} {}", phase_name(phase), seconds(ms)));
    let processes = format!("; {} test processes", report.timing.test_processes);
    text + "\n" + &labelled("Time", &(phases.collect::<Vec<_>>().join(", ") + &processes))
}

/// What made the run slow, then counts, score and run ID.
pub fn totals(report: &RunReport, movement: Option<&Movement>, written: &[(&str, Utf8PathBuf)]) -> String {
    let named = report.mutants.iter().filter(|_| !report.selection.mutants.is_empty());
    let lines = [
        (
            "Skipped",
            tests(report, |test| test.skipped, MOST_SKIPPED_NAMED)
                .map(|names| names + " (so what only they test is uncovered)"),
        ),
        ("Flaky", tests(report, |test| test.flaky, usize::MAX)),
        ("Changed", report.selection.changed.as_ref().map(changed_since)),
        ("Shard", shard(report)),
        ("Sample", sample(report)),
        ("Mutants", Some(mutants(report))),
        ("Survivors", survivors(report)),
        ("Also", others(report)),
        ("Moved", movement.map(moved)),
        ("Score", Some(score(report))),
        ("Run", Some(format!("{} ({})", report.run_id, seconds(report.timing.total_ms)))),
    ];
    let lines = lines.into_iter().filter_map(|(label, value)| Some((label, value?)));
    let reports = written.iter().map(|(format, path)| ("Report", format!("{path} ({format})")));
    let slow = report.timing.slow_tests.iter();
    let slow =
        slow.flat_map(|slow| [("Slow", pace::why(slow, report)), ("", format!("fix: {}", pace::fix(slow)))]);
    let lines = slow.chain(lines).chain(reports).chain(named.map(|judged| ("Verdict", verdict(judged))));
    std::iter::once("\n".to_owned()).chain(lines.map(|(label, value)| labelled(label, &value))).collect()
}

/// What to do about the findings, if there are any.
pub fn next_steps(report: &RunReport, commands: &Commands) -> String {
    let mut findings = report.mutants.iter().filter(|judged| is_finding(judged));
    let id = match (findings.next(), findings.next()) {
        (None, _) => return String::new(),
        (Some(only), None) => &only.mutant.display_id,
        _ => "ID",
    };
    labelled("Explain", &commands.line(&format!("explain {id}")))
        + &labelled("Rerun", &commands.rerun(id, report))
}

fn seconds(milliseconds: u64) -> String {
    format!("{:.1} s", milliseconds as f64 / 1000.0)
}

fn tests(report: &RunReport, wanted: fn(&Test) -> bool, most: usize) -> Option<String> {
    let home = if let [only] = &report.packages[..] { &only.package } else { "" };
    let tests: Vec<_> = report.test.tests.iter().filter(|test| wanted(test)).collect();
    (!tests.is_empty()).then(|| name_some(tests.iter().map(|test| test_name(test, home)), most))
}

fn moved(movement: &Movement) -> String {
    let new = movement.new_survivors.len();
    let counts = [
        (new, if new == 1 { "new survivor" } else { "new survivors" }),
        (movement.newly_killed.len(), "newly killed"),
    ];
    format!("{} since run {}", nonzero(&counts).as_deref().unwrap_or("nothing"), movement.since)
}

/// The answer to "did my new test kill it?"
fn verdict(judged: &JudgedMutant) -> String {
    let witness =
        wording::witness(&judged.verdict).map_or_else(String::new, |witness| format!(": {witness}"));
    let words = match judged.verdict.outcome {
        Outcome::Killed => format!("is killed{witness}"),
        Outcome::TimedOut => format!("is detected by a timeout{witness}"),
        Outcome::Survived if judged.provisional => "survives so far, which is provisional".to_owned(),
        Outcome::Survived if judged.accepted.is_some() => "still survives, and is accepted".to_owned(),
        Outcome::Survived => "still survives: no test failed".to_owned(),
        other => format!("has no verdict: {}", wording::outcome(other)),
    };
    format!("{} {words}", judged.mutant.display_id)
}
