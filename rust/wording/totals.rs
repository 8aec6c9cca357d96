//! A run's counts, each as a phrase to put after a label.

use super::findings::is_finding;
use super::{count, interval, percent, survival};
use crate::report::documents::{JudgedMutant, RunReport, Status};
use crate::report::figures::Figures;
use crate::report::selection::ChangedSince;
use crate::verdict::Survival;

const SHORT_COMMIT: usize = 12;

pub fn changed_since(changed: &ChangedSince) -> String {
    let commit = changed.commit.get(..SHORT_COMMIT).unwrap_or(&changed.commit);
    let tests = if changed.tests { ", and what changed tests may have been killing" } else { "" };
    format!("since {} ({commit}){tests}", changed.base)
}

pub fn shard(report: &RunReport) -> Option<String> {
    let shard = report.shard?;
    let elsewhere = count(elsewhere(report), "mutant");
    Some(format!("{shard}, which leaves {elsewhere} to the others; `report merge` joins them"))
}

pub fn mutants(report: &RunReport) -> String {
    let (figures, elsewhere) = (&report.summary, elsewhere(report));
    if figures.total == elsewhere && report.status == Status::Completed {
        return format!(
            "none in {}, so no mutants were run",
            if elsewhere == 0 { "scope" } else { "this shard" }
        );
    }
    let survived = figures.open();
    let provisional = nonzero(&[(figures.provisional, "provisional")]);
    let provisional = provisional.map_or_else(String::new, |provisional| format!(" ({provisional})"));
    let rare = nonzero(&[
        (figures.accepted, "accepted"),
        (figures.timed_out, "timed out"),
        (figures.inconclusive, "inconclusive"),
        (figures.errored, "errored"),
        (figures.not_run - elsewhere, "not run"),
    ]);
    let rare = rare.map_or_else(String::new, |rare| format!(", {rare}"));
    format!(
        "{}: {} killed, {survived} survived{provisional}{rare}",
        figures.total - elsewhere,
        figures.killed
    )
}

pub fn survivors(report: &RunReport) -> Option<String> {
    nonzero(&[Survival::Uncovered, Survival::Uninfected, Survival::Unasserted].map(|why| {
        (number(report, |judged| is_finding(judged) && judged.verdict.survival == Some(why)), survival(why))
    }))
}

pub fn others(report: &RunReport) -> Option<String> {
    nonzero(&[
        (report.summary.cached, "from the cache"),
        (if report.selection.mutants.is_empty() { report.skips.len() } else { 0 }, "skipped"),
        (report.rejected.len(), "rejected by the compiler"),
        (report.summary.rebuilt, "judged by a build of their own"),
    ])
}

pub fn score(report: &RunReport) -> String {
    let figures = &report.summary;
    let judged = count(figures.total - figures.not_run, "mutant");
    match report.status {
        Status::Interrupted => {
            format!(
                "{} of the {judged} judged before the interrupt{}",
                percent(figures.score_percent),
                counting_provisional(report)
            )
        }
        _ => score_with_interval(figures),
    }
}

/// Such as "61.7%", or for a sample "about 61.7% (95% interval 55.0% to 68.1%)".
pub fn score_with_interval(figures: &Figures) -> String {
    let score = percent(figures.score_percent);
    let Some(ends) = figures.score_interval else { return score };
    let about = if figures.score_percent.is_some() { "about " } else { "" };
    format!("{about}{score} (95% interval {})", interval(ends))
}

/// `None` unless a budget left mutants out.
pub fn sample(report: &RunReport) -> Option<String> {
    let sample = report.sample()?;
    let population = count(sample.population.total, "mutant");
    Some(match sample.drawn() {
        0 => format!("none of the {population} that must be run, since the budget ran out first"),
        drawn => format!("{drawn} of the {population} that must be run, chosen at random"),
    })
}

/// Such as ", counting 3 provisional survivors". Empty if there are none.
pub fn counting_provisional(report: &RunReport) -> String {
    match report.summary.provisional {
        0 => String::new(),
        number => format!(", counting {}", count(number, "provisional survivor")),
    }
}

pub fn nonzero(counts: &[(usize, &str)]) -> Option<String> {
    let counts = counts.iter().filter(|count| count.0 > 0).map(|(number, what)| format!("{number} {what}"));
    Some(counts.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

fn number(report: &RunReport, counts: impl Fn(&JudgedMutant) -> bool) -> usize {
    report.mutants.iter().filter(|judged| counts(judged)).count()
}

fn elsewhere(report: &RunReport) -> usize {
    number(report, |judged| judged.not_run_reason.as_deref() == Some("other-shard"))
}
