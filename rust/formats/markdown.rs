//! `mutation.md`, which is also the job summary under GitHub Actions.

use super::overview::{self, Notice, Table};
use super::subject::{Subject, place};
use crate::report::documents::{JudgedMutant, PackageFigures, RunReport};
use crate::wording::inert::printable;
use crate::wording::{count, label, percent, totals};

/// GitHub drops a step's summary that is larger.
pub const MOST_BYTES: usize = 1024 * 1024 - 1;
/// Kept for saying what was left out.
const RESERVED_BYTES: usize = 200;
const MOST_OPEN_FINDINGS: usize = 10;

/// What does not fit is left out, the least useful first.
pub fn summary(subject: &Subject, most_bytes: usize) -> String {
    let report = subject.report;
    let room = most_bytes.saturating_sub(RESERVED_BYTES);
    let mut text = format!(
        "<!-- Written by go-mutants -->\n## Mutation score of {}: {}\n\n{}\n\n",
        code(&overview::title(report)),
        totals::score_with_interval(&report.summary),
        counts(report),
    );
    // Thousands of packages or failed floors must leave room for the survivors.
    let notices = overview::notices(report);
    let shown = extend(&mut text, notices.iter().map(notice), room / 8);
    text += &left_out(notices.len() - shown, "more notice");
    for table in overview::standings(report).into_iter().chain(packages(&report.packages)) {
        let most = text.len() + room / 8;
        text += &format!("### {}\n\n| {} |\n", table.title, table.columns.join(" | "));
        text += &format!("|:--{}|\n", "|--:".repeat(table.columns.len() - 1));
        let shown = extend(&mut text, table.rows.iter().map(|cells| row(cells)), most);
        text += &format!("\n{}", left_out(table.rows.len() - shown, "more row"));
    }
    let entries = subject.findings.iter().map(|&index| finding(subject, index));
    if entries.len() > 0 {
        text += "### Survivors\n\n";
    }
    let mut shown = extend(&mut text, entries.clone().take(MOST_OPEN_FINDINGS), room);
    if shown == MOST_OPEN_FINDINGS && entries.len() > shown {
        text += "<details><summary>More survivors</summary>\n\n";
        shown += extend(&mut text, entries.clone().skip(shown), room);
        text += "</details>\n\n";
    }
    text += &left_out(entries.len() - shown, "more mutant");
    text.trim_end().to_owned()
}

/// Gives how many parts fitted.
fn extend(text: &mut String, parts: impl Iterator<Item = String>, most_bytes: usize) -> usize {
    parts.map_while(|part| (text.len() + part.len() <= most_bytes).then(|| *text += &part)).count()
}

fn left_out(number: usize, noun: &str) -> String {
    match number {
        0 => String::new(),
        _ => format!("The page and the run report have {}.\n\n", count(number, noun)),
    }
}

fn counts(report: &RunReport) -> String {
    let survivors =
        totals::survivors(report).map_or_else(String::new, |kinds| format!("- **Survivors** {kinds}\n"));
    let [efficacy, coverage] =
        [report.summary.efficacy_percent, report.summary.mutant_coverage_percent].map(percent);
    format!(
        "- **Mutants** {}\n{survivors}- **Efficacy** {efficacy}\n- **Mutant coverage** {coverage}",
        totals::mutants(report)
    )
}

fn notice(Notice { is_failure, code, text, fix }: &Notice) -> String {
    let lead = match (is_failure, code) {
        (_, None) => String::new(),
        (true, Some(code)) => format!("**Failed, {}:** ", escape(code)),
        (false, Some(code)) => format!("**Warning {}:** ", escape(code)),
    };
    let fix = fix.map_or_else(String::new, |fix| format!(". Fix: {}.", prose(fix)));
    format!("> {lead}{}{fix}\n\n", prose(text))
}

/// Those with the most survivors first.
fn packages(packages: &[PackageFigures]) -> Option<Table> {
    let mut packages: Vec<_> = packages.iter().collect();
    packages.sort_by_key(|package| std::cmp::Reverse(package.figures.open()));
    let row = |PackageFigures { package, figures }: &PackageFigures| {
        let scores = [figures.score_percent, figures.efficacy_percent].map(percent);
        let counts =
            [figures.killed, figures.timed_out, figures.open(), figures.open_uncovered(), figures.total];
        [package.clone()].into_iter().chain(scores).chain(counts.map(|count| count.to_string())).collect()
    };
    let columns =
        &["Package", "Score", "Efficacy", "Killed", "Timed out", "Survived", "Uncovered", "Mutants"];
    Table::of("Packages", columns, packages.into_iter().map(row))
}

/// A pipe ends a cell even inside code, unless it is escaped.
fn row(cells: &[String]) -> String {
    let rest: String = cells[1..].iter().map(|cell| format!(" {} |", escape(cell))).collect();
    format!("| {} |{rest}\n", code(&cells[0]).replace('|', "\\|"))
}

fn finding(subject: &Subject, index: usize) -> String {
    let judged @ JudgedMutant { mutant, .. } = &subject.report.mutants[index];
    let diff: String = subject.diff(mutant).iter().map(|line| printable(line) + "\n").collect();
    let fence = fence(&diff, 3);
    let tests = subject.tests_to_extend(index).map(|tests| format!("Tests to extend: {}.", escape(tests)));
    let advice: Vec<_> = subject.notes(index).iter().map(|note| prose(note)).chain(tests).collect();
    format!(
        "**{}** at {} in {} ({}, {})\n\n{fence}diff\n{diff}{fence}\n\n{}\n\n",
        label(judged),
        code(&place(mutant)),
        code(&mutant.declaration),
        escape(&mutant.rule),
        code(&mutant.display_id),
        advice.join(" "),
    )
}

/// More backticks than the text has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Only code is safe from GitHub's mentions, references and emoji too.
fn code(text: &str) -> String {
    let text = printable(text);
    let space = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{0}{space}{text}{space}{0}", fence(&text, 1))
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in printable(text).chars() {
        escaped
            .extend("\\`*_[]<>&|~#$!@:".contains(character).then_some('\\').into_iter().chain([character]));
    }
    escaped
}

/// A sentence in which backticks enclose code. If the code has its own, the wrong parts look like
/// code, and all is still text.
fn prose(text: &str) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    if parts.len().is_multiple_of(2) || text.contains("``") {
        return escape(text);
    }
    parts.iter().enumerate().map(|(at, part)| if at % 2 == 0 { escape(part) } else { code(part) }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_cannot_leave_its_code_or_its_cell() {
        assert_eq!(code("a ``b`\n"), "``` a ``b`\\n ```");
        assert_eq!(row(&["a|b".into(), "<c>|".into()]), "| `a\\|b` | \\<c\\>\\| |\n");
        assert_eq!(prose("`a<b` is *not* [x](y)"), r"`a<b` is \*not\* \[x\](y)");
        assert_eq!(prose("``<b>`` `"), r"\`\`\<b\>\`\` \`");
    }
}
