//! Why a line has no mutant.

use super::commands::profile_of;
use super::listing::brief;
use super::text::{BOLD, numbered};
use crate::catalog::rules::Profile;
use crate::catalog::{Mutant, Skip};
use crate::wording::edit;
use crate::wording::inert::printable;

/// The reason that the helper gives when it is asked about a line.
const NO_RULE: &str = "no-rule";

pub struct Absence<'a> {
    pub path: &'a str,
    pub source: &'a str,
    pub line: u32,
    /// The file's skips, and its mutants on other lines, as a run finds them.
    pub skips: &'a [Skip],
    pub elsewhere: &'a [Mutant],
    /// The file's mutants and skips with every rule on, and with the helper asked about the line.
    pub offered: &'a [Mutant],
    pub notes: &'a [Skip],
}

pub fn covers_file(skip: &Skip) -> bool {
    skip.rule.is_none() && (skip.line, skip.column) == (1, 1) && skip.reason != NO_RULE
}

impl Absence<'_> {
    pub fn explain(&self, root: &str) -> String {
        let line = self.line as usize;
        let place = printable(&format!("{root}{}:{line}", self.path));
        let mut text =
            format!("{BOLD}{place}{BOLD:#}  has no mutant\n\n{}\n", numbered(self.source, line, line));
        let mut reasons = self.reasons();
        reasons.sort_by_key(|&(column, _)| column);
        text.extend(reasons.iter().map(|(column, reason)| match column {
            None => printable(reason) + "\n",
            Some(column) => format!("{BOLD}Column {column:<3}{BOLD:#} {}\n", printable(reason)),
        }));
        let covers_line = |mutant: &&Mutant| {
            (mutant.line as usize..=mutant.line as usize + mutant.original.matches('\n').count())
                .contains(&line)
        };
        text.extend(
            self.elsewhere
                .iter()
                .filter(covers_line)
                .map(|mutant| format!("It lies within {}\n", brief(root, mutant))),
        );
        text
    }

    fn reasons(&self) -> Vec<(Option<u32>, String)> {
        if let Some(skip) = self.skips.iter().find(|skip| covers_file(skip)) {
            return vec![(
                None,
                format!("The whole file is skipped ({}): {}", skip.reason, skip.explanation),
            )];
        }
        let skips: Vec<_> = self.skips.iter().filter(|skip| skip.line == self.line).collect();
        let is_told = |column, rule: Option<&String>| {
            skips.iter().any(|skip| (skip.column, skip.rule.as_ref()) == (column, rule))
        };
        let notes = self
            .notes
            .iter()
            .filter(|note| note.line == self.line && !is_told(note.column, note.rule.as_ref()));
        let skipped = skips.iter().copied().chain(notes).map(|skip| match &skip.rule {
            _ if skip.reason == NO_RULE => (Some(skip.column), skip.explanation.clone()),
            rule => {
                let rule = rule.as_deref().unwrap_or("every rule");
                (Some(skip.column), format!("{rule} is skipped ({}): {}", skip.reason, skip.explanation))
            }
        });
        let offered = self.offered.iter().filter(|mutant| mutant.line == self.line).map(|mutant| {
            // Only `all` takes what a run skips although its rule is on: the constants.
            let profile =
                if is_told(mutant.column, Some(&mutant.rule)) { Profile::All } else { profile_of(mutant) };
            (
                Some(mutant.column),
                format!("--profile {} has {}: {}", profile.name(), mutant.rule, edit::brief(mutant)),
            )
        });
        let reasons: Vec<_> = skipped.chain(offered).collect();
        let text = self.source.lines().nth(self.line as usize - 1).unwrap_or_default().trim();
        let plain = match text {
            _ if !reasons.is_empty() => return reasons,
            "" => "The line is blank.",
            _ if text.starts_with("//") => "The line is a comment.",
            _ => "No operator, condition, result or statement that a rule could edit starts on this line.",
        };
        vec![(None, plain.to_owned())]
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_reason_for_no_rule_is_the_helpers() {
        let source = crate::gohelper::text_of("internal/absence/absence.go");
        assert!(source.contains(&format!("Reason = {:?}", super::NO_RULE)));
    }
}
