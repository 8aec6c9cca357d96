//! A run report in gremlins' terms: its rows, its figures and its thresholds.

use std::collections::HashMap;

use super::options::{Options, way_to_start};
use super::status::Status;
use crate::catalog::rules::GREMLINS_TYPES;
use crate::catalog::{Mutant, Skip};
use crate::config::Settings;
use crate::config::values::Percent;
use crate::report::documents::{CatalogDocument, RunReport};

/// The reasons for skipping an edit that the compiler would refuse.
const NOT_VIABLE: [&str; 3] = ["does-not-compile", "string-concatenation", "type-param"];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    /// From gremlins' directory.
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The name of its type.
    pub kind: &'static str,
    pub status: Status,
}

/// An edit by its path, line, column and rule.
type Site<'a> = (&'a str, u32, u32, &'a str);

fn site_of(mutant: &Mutant) -> Site<'_> {
    (&mutant.path, mutant.line, mutant.column, &mutant.rule)
}

fn skipped(skip: &Skip) -> Option<(Site<'_>, Status)> {
    let status = if NOT_VIABLE.contains(&skip.reason.as_str()) { Status::NotViable } else { Status::Skipped };
    Some(((&skip.path, skip.line, skip.column, skip.rule.as_ref()?), status))
}

/// A threshold that was not met, with gremlins' exit code and words for it.
#[derive(Debug, PartialEq)]
pub struct Shortfall(pub u8, pub &'static str);

#[derive(Default)]
pub struct Results {
    /// By file and position.
    pub rows: Vec<Row>,
    /// How many of the skipped rows might have lived.
    pub undecided: usize,
}

impl Results {
    /// Under a diff the report holds only what changed, and `whole` the rest too.
    pub fn of(report: &RunReport, whole: Option<&CatalogDocument>, settings: &Settings) -> Self {
        let is_selected = |&(path, line, ..): &Site| {
            settings.narrowing.changes.as_ref().is_none_or(|changes| changes.touches(path, line..=line))
        };
        let selected = (report.mutants.iter().map(|judged| (site_of(&judged.mutant), Status::of(judged))))
            .chain(report.rejected.iter().map(|rejected| (site_of(&rejected.mutant), Status::NotViable)))
            .chain(report.skips.iter().filter_map(skipped))
            .filter(|(site, _)| is_selected(site));
        let listed = whole.into_iter().flat_map(|whole| {
            whole
                .mutants
                .iter()
                .map(site_of)
                .chain(whole.skips.iter().filter_map(|skip| Some(skipped(skip)?.0)))
        });
        let others = listed.filter(|site| !is_selected(site)).map(|site| (site, Status::Skipped));

        let kinds: HashMap<&str, &str> =
            GREMLINS_TYPES.iter().flat_map(|kind| kind.rules.iter().map(|&rule| (rule, kind.name))).collect();
        let below = way_to_start(settings);
        let row = |((path, line, column, rule), status): (Site, Status)| {
            Some(Row {
                file: path.strip_prefix(&below)?.to_owned(),
                line,
                column,
                kind: kinds.get(rule)?,
                status,
            })
        };
        let mut rows: Vec<_> = selected.chain(others).filter_map(row).collect();
        rows.sort();
        Self { rows, undecided: report.summary.inconclusive + report.summary.errored }
    }

    pub fn count(&self, status: Status) -> usize {
        self.rows.iter().filter(|row| row.status == status).count()
    }

    fn covered(&self) -> usize {
        self.count(Status::Killed) + self.count(Status::Lived) + self.count(Status::Runnable)
    }

    pub fn efficacy(&self) -> f64 {
        percent(self.count(Status::Killed), self.count(Status::Lived))
    }

    pub fn coverage(&self) -> f64 {
        percent(self.covered(), self.count(Status::NotCovered))
    }

    /// Holds the figures to the thresholds. A run with nothing to score, such as one whose diff
    /// has no Go in it, passes. Otherwise no efficacy counts as 0, as in gremlins.
    pub fn shortfall(&self, options: &Options) -> Option<Shortfall> {
        self.short_of(options.least_efficacy, options.least_coverage).filter(|_| !options.dry_run)
    }

    fn short_of(&self, efficacy: Option<Percent>, coverage: Option<Percent>) -> Option<Shortfall> {
        let (covered, uncovered) = (self.covered(), self.count(Status::NotCovered));
        let misses = |least: Option<Percent>, part, whole: usize| {
            covered + uncovered + self.undecided > 0
                && least.is_some_and(|least| !least.is_met_by(part, whole.max(1)))
        };
        if misses(efficacy, self.count(Status::Killed), covered + self.undecided) {
            Some(Shortfall(10, "below efficacy-threshold"))
        } else {
            misses(coverage, covered, covered + uncovered)
                .then_some(Shortfall(11, "below mutant coverage-threshold"))
        }
    }
}

/// In this order of operations, the last digit is gremlins' too.
fn percent(part: usize, rest: usize) -> f64 {
    if part == 0 { 0.0 } else { part as f64 / (part + rest) as f64 * 100.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exit(letters: &str, undecided: usize, efficacy: &str, coverage: &str) -> u8 {
        let row = |letter| Row {
            file: "a.go".into(),
            line: 1,
            column: 1,
            kind: "",
            status: Status::of_letter(letter).unwrap(),
        };
        let results = Results { rows: letters.chars().map(row).collect(), undecided };
        results.short_of(efficacy.parse().ok(), coverage.parse().ok()).map_or(0, |shortfall| shortfall.0)
    }

    #[test]
    fn the_reasons_for_not_viable_are_the_helpers() {
        let filters = crate::gohelper::text_of("internal/filter/filter.go");
        for reason in NOT_VIABLE {
            assert!(filters.contains(&format!("{reason:?}")), "{reason}");
        }
    }

    #[test]
    fn a_figure_that_equals_its_threshold_passes() {
        assert_eq!(exit("kkklctvs", 0, "75", "80"), 0);
        assert_eq!(exit("kkklctvs", 0, "75", "80.1"), 11);
        assert_eq!(exit("kkklctvs", 0, "75.1", "80.1"), 10);
        assert_eq!(exit(&("k".repeat(29) + &"l".repeat(71)), 0, "29", "100"), 0);
    }

    #[test]
    fn a_mutant_with_no_verdict_counts_as_if_it_lived() {
        assert_eq!(exit("kkks", 1, "75", ""), 0);
        assert_eq!(exit("kkks", 1, "76", ""), 10);
        assert_eq!(exit("s", 1, "1", ""), 10);
    }

    #[test]
    fn nothing_to_score_passes_but_untested_code_does_not() {
        assert_eq!(exit("ssv", 0, "100", "100"), 0);
        assert_eq!(exit("sc", 0, "1", ""), 10);
        assert_eq!(exit("sc", 0, "0", "0"), 0);
    }
}
