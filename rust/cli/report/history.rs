//! `report list`, `latest` and `clean`.

use bytesize::ByteSize;
use camino::Utf8Path;

use crate::cli::display::{Closing, Flags};
use crate::cli::output::print_document;
use crate::config::Settings;
use crate::error::{OnPath, Result};
use crate::report::documents::Status;
use crate::report::history::{Entry, History};
use crate::terminal::STANDARD_OUTPUT;
use crate::terminal::text::BOLD;
use crate::wording::inert::printable;
use crate::wording::{count, percent};

pub fn list(start: &Utf8Path) -> Result<()> {
    let rows: String = History::of(&Settings::load(start)?).entries().map(|entry| row(&entry)).collect();
    if rows.is_empty() {
        STANDARD_OUTPUT.print("This module has no run in the history.\n");
    } else {
        let heading =
            columns(["Run", "Status", "Mutants", "Killed", "Survived", "Score", "Seconds", "Selection"]);
        STANDARD_OUTPUT.print(&format!("{BOLD}{heading}{BOLD:#}\n{rows}"));
    }
    Ok(())
}

/// Even a failed run is the latest: a script must not take an older one for it.
pub fn latest(start: &Utf8Path, json: bool) -> Result<()> {
    let settings = Settings::load(start)?;
    let history = History::of(&settings);
    let entry = history.entries().next().ok_or_else(History::no_run)?;
    let (report, path) = (history.report(&entry)?, history.path(&entry));
    if json {
        return print_document(&std::fs::read(&path).on("read", &path)?);
    }
    if report.status == Status::Failed {
        STANDARD_OUTPUT.print("An error ended this run, so it has no score.\n");
    }
    let (movement, written) = (history.movement(&report), &[("run", path)]);
    Closing { report: &report, movement, written, explain: false }.print(
        &Flags::default(),
        STANDARD_OUTPUT,
        &settings,
    );
    Ok(())
}

pub fn clean(start: &Utf8Path) -> Result<()> {
    let (runs, bytes) = History::of(&Settings::load(start)?).clean()?;
    STANDARD_OUTPUT.print(&format!("Removed {} ({})\n", count(runs, "run"), ByteSize(bytes)));
    Ok(())
}

fn columns([run, status, mutants, killed, survived, score, seconds, selection]: [&str; 8]) -> String {
    format!(
        "{run:<24}  {status:<11}  {mutants:>7}  {killed:>6}  {survived:>8}  {score:>6}  {seconds:>7}  {selection}"
    )
}

fn row(entry: &Entry) -> String {
    let status = match entry.status {
        Status::Completed => "completed",
        Status::Interrupted => "interrupted",
        Status::Failed => "failed",
    };
    let figures = &entry.summary;
    let [mutants, killed, survived] =
        [figures.total, figures.killed, figures.survived].map(|n| n.to_string());
    let (score, seconds) = (percent(figures.score_percent), format!("{:.1}", entry.total_ms as f64 / 1000.0));
    let cells = [&entry.run_id, status, &mutants, &killed, &survived, &score, &seconds, &selection(entry)];
    printable(&columns(cells)) + "\n"
}

/// Such as "balanced, ./parse, shard 2/4".
fn selection(Entry { selection, shard, summary, .. }: &Entry) -> String {
    let mut words = match selection.operators.len() {
        0 => vec![selection.profile.name().to_owned()],
        1..=3 => selection.operators.clone(),
        many => vec![count(many, "operator")],
    };
    words.extend(selection.packages.iter().cloned());
    words.extend(selection.include.iter().map(|glob| format!("only {glob}")));
    words.extend(selection.tier.map(|tier| format!("tier {tier}")));
    words.extend((!selection.mutants.is_empty()).then(|| count(selection.mutants.len(), "named mutant")));
    words.extend(selection.changed.iter().map(|changed| format!("changed since {}", changed.base)));
    words.extend(shard.map(|shard| format!("shard {shard}")));
    words.extend(summary.is_of_a_sample().then(|| "a sample".to_owned()));
    words.join(", ")
}
