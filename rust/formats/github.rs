//! Annotations and the job summary under GitHub Actions.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::markdown;
use super::subject::{Subject, Thresholds, headline};
use crate::config::Settings;
use crate::error::OnPath;
use crate::report::documents::RunReport;
use crate::wording::count;
use crate::wording::inert::printable;

/// GitHub shows this many of each level for a step, and drops the rest without a word.
const MOST_ANNOTATIONS: usize = 10;
/// The runner cuts a message at 4096 UTF-16 units.
const MOST_MESSAGE_CHARACTERS: usize = 2048;

/// Writes the job summary, and gives the workflow commands to print. Does nothing elsewhere.
pub fn inform(settings: &Settings, report: &RunReport) -> String {
    if std::env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return String::new();
    }
    let subject = Subject::new(report, Thresholds::of(settings));
    let mut commands = annotations(&subject);
    let path = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty());
    // A container may have the variable and not the file, which is no reason to fail the job.
    if let Some(Err(error)) = path.map(|path| append_summary(&subject, path.as_ref()).on("write", path)) {
        commands +=
            &command("notice", &[("title", format!("go-mutants {}", error.code))], &[error.cause, error.fix]);
    }
    commands
}

/// The step's earlier commands share the file and its limit.
fn append_summary(subject: &Subject, path: &Path) -> std::io::Result<()> {
    let mut file = File::options().create(true).append(true).open(path)?;
    let room = markdown::MOST_BYTES.saturating_sub(file.metadata()?.len() as usize + 2);
    let summary = markdown::summary(subject, room);
    if summary.len() <= room { file.write_all(format!("\n{summary}\n").as_bytes()) } else { Ok(()) }
}

fn annotations(subject: &Subject) -> String {
    let mut text: String =
        subject.survivors().take(MOST_ANNOTATIONS).map(|at| warning(subject, at)).collect();
    if let more @ 1.. = subject.survivors().skip(MOST_ANNOTATIONS).count() {
        let message = format!("The job summary and the reports have {}.", count(more, "more survivor"));
        text += &command("notice", &[("title", "go-mutants".into())], &[message]);
    }
    for failure in subject.report.gates.failures.iter().take(MOST_ANNOTATIONS) {
        let lines = [failure.message.clone(), format!("Fix: {}", failure.fix)];
        text += &command("error", &[("title", format!("go-mutants {}", failure.code))], &lines);
    }
    text
}

fn warning(subject: &Subject, index: usize) -> String {
    let judged = &subject.report.mutants[index];
    let mutant = &judged.mutant;
    let [start, end] = subject.span(mutant);
    let mut properties = vec![
        ("file", subject.repository_path(mutant)),
        ("line", start.line.to_string()),
        ("endLine", end.line.to_string()),
    ];
    // Columns are allowed only within one line.
    if start.line == end.line {
        properties
            .extend([("col", start.utf16_column.to_string()), ("endColumn", end.utf16_column.to_string())]);
    }
    properties.push(("title", headline(judged)));
    let explain = format!("go-mutants explain {}", mutant.display_id);
    command("warning", &properties, &[subject.diff(mutant), subject.advice(index), vec![explain]].concat())
}

fn command(level: &str, properties: &[(&str, String)], lines: &[String]) -> String {
    let property = |(name, value): &(&str, String)| {
        format!("{name}={}", printable(value).replace('%', "%25").replace(':', "%3A").replace(',', "%2C"))
    };
    let message: String = lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
    let message: String = message.chars().take(MOST_MESSAGE_CHARACTERS).collect();
    let properties = properties.iter().map(property).collect::<Vec<_>>().join(",");
    format!("::{level} {properties}::{}\n", message.replace('%', "%25").replace('\n', "%0A"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_is_one_line_whatever_it_holds() {
        let lines = ["100%0A".to_owned(), "x\r\n::error::y".to_owned()];
        assert_eq!(
            super::command("warning", &[("file", "a,b::c%.go".into())], &lines),
            "::warning file=a%2Cb%3A%3Ac%25.go::100%250A%0Ax\\r\\n::error::y\n"
        );
    }
}
