//! A run report, with what several formats need to know about it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Serialize;

use super::positions::{Position, Positions};
use crate::catalog::Mutant;
use crate::config::Settings;
use crate::config::format::{DEFAULT_HIGH_SCORE, DEFAULT_LOW_SCORE};
use crate::report::documents::{JudgedMutant, Rejection, RunReport};
use crate::report::gates::Baseline;
use crate::verdict::Outcome;
use crate::wording::edit::{brief, changed_lines};
use crate::wording::findings::{is_finding, most_useful_first, tests_to_extend};
use crate::wording::{label, witness};

#[derive(Clone, Copy, Serialize)]
pub struct Thresholds {
    high: u8,
    low: u8,
}

impl Thresholds {
    pub const DEFAULT: Self = Self { high: DEFAULT_HIGH_SCORE, low: DEFAULT_LOW_SCORE };

    pub fn of(settings: &Settings) -> Self {
        Self { high: settings.high_score, low: settings.low_score }
    }

    pub(super) fn grade(self, score: Option<f64>) -> &'static str {
        match score {
            None => "unscored",
            Some(score) if score >= self.high.into() => "good",
            Some(score) if score >= self.low.into() => "fair",
            Some(_) => "bad",
        }
    }
}

pub struct Subject<'a> {
    pub(super) report: &'a RunReport,
    pub(super) thresholds: Thresholds,
    /// Those that have a mutant or a rejection, by path.
    pub(super) files: BTreeMap<&'a str, File<'a>>,
    /// The most useful first, and new ones before those of the baseline.
    pub(super) findings: Vec<usize>,
    /// For each of the report's mutants. Choosing among hundreds of tests is worth doing once.
    tests: Vec<OnceLock<Option<String>>>,
}

pub(super) struct File<'a> {
    pub package: &'a str,
    pub positions: Positions<'a>,
    /// Positions in the report's `mutants`, as every `usize` that stands for a mutant is.
    pub mutants: Vec<usize>,
    pub rejected: Vec<&'a Rejection>,
}

impl<'a> Subject<'a> {
    pub fn new(report: &'a RunReport, thresholds: Thresholds) -> Self {
        let new_file = |mutant: &'a Mutant| File {
            package: &mutant.package,
            positions: Positions::of(&report.sources[&mutant.path]),
            mutants: Vec::new(),
            rejected: Vec::new(),
        };
        let mut files = BTreeMap::new();
        for (index, JudgedMutant { mutant, .. }) in report.mutants.iter().enumerate() {
            files.entry(mutant.path.as_str()).or_insert_with(|| new_file(mutant)).mutants.push(index);
        }
        for rejection @ Rejection { mutant, .. } in &report.rejected {
            files.entry(mutant.path.as_str()).or_insert_with(|| new_file(mutant)).rejected.push(rejection);
        }
        let mut findings = most_useful_first(report);
        findings.sort_by_key(|&index| is_in_baseline(report, &report.mutants[index]));
        let tests = vec![OnceLock::new(); report.mutants.len()];
        Self { report, thresholds, files, findings, tests }
    }

    /// Those that the ledger does not accept, the most useful first.
    pub(super) fn survivors(&self) -> impl Iterator<Item = usize> + Clone {
        let mutants = &self.report.mutants;
        self.findings.iter().copied().filter(|&index| mutants[index].verdict.outcome == Outcome::Survived)
    }

    /// The end is exclusive.
    pub(super) fn span(&self, mutant: &Mutant) -> [Position; 2] {
        let positions = &self.files[mutant.path.as_str()].positions;
        [mutant.start_byte, mutant.end_byte].map(|byte| positions.at(byte))
    }

    /// As GitHub and GitLab know its file.
    pub(super) fn repository_path(&self, mutant: &Mutant) -> String {
        format!("{}{}", self.report.workspace.repository_prefix, mutant.path)
    }

    pub(super) fn changed_lines(&self, mutant: &Mutant) -> (Vec<String>, Vec<String>) {
        changed_lines(mutant, &self.report.sources[&mutant.path])
    }

    pub(super) fn diff(&self, mutant: &Mutant) -> Vec<String> {
        let (before, after) = self.changed_lines(mutant);
        let signed = |sign, lines: Vec<String>| lines.into_iter().map(move |line| format!("{sign} {line}"));
        signed('-', before).chain(signed('+', after)).collect()
    }

    /// Only a finding has any.
    pub(super) fn tests_to_extend(&self, index: usize) -> Option<&str> {
        let judged = &self.report.mutants[index];
        let choose = || is_finding(judged).then(|| tests_to_extend(self.report, judged)).flatten();
        self.tests[index].get_or_init(choose).as_deref()
    }

    /// Why a mutant has its outcome, in sentences.
    pub(super) fn notes(&self, index: usize) -> Vec<String> {
        let judged = &self.report.mutants[index];
        if let Some(reason) = &judged.accepted {
            return vec![format!("Accepted in the ledger: {reason}")];
        }
        let notes = [
            judged.diagnosis.clone(),
            witness(&judged.verdict).map(|witness| witness + "."),
            judged.verdict.detail.clone(),
            judged.not_run_reason.as_ref().map(|why| format!("Not run: {}.", why.replace('-', " "))),
            is_in_baseline(self.report, judged).then(|| "It survived in the baseline too.".to_owned()),
        ];
        notes.into_iter().flatten().collect()
    }

    /// `notes`, and the tests to extend.
    pub(super) fn advice(&self, index: usize) -> Vec<String> {
        let tests = self.tests_to_extend(index).map(|tests| format!("Tests to extend: {tests}."));
        self.notes(index).into_iter().chain(tests).collect()
    }

    /// All about a mutant on one line, for a reader who is looking at its place.
    pub(super) fn message(&self, index: usize) -> String {
        let judged = &self.report.mutants[index];
        let explain = format!("See `go-mutants explain {}`.", judged.mutant.display_id);
        [vec![format!("{}.", headline(judged))], self.advice(index), vec![explain]].concat().join(" ")
    }
}

/// Such as "`<` to `<=` in Less: survived, uninfected".
pub(super) fn headline(judged: &JudgedMutant) -> String {
    format!("{}: {}", edit_in_place(&judged.mutant), label(judged))
}

pub(super) fn edit_in_place(mutant: &Mutant) -> String {
    match mutant.declaration.as_str() {
        "" => brief(mutant),
        declaration => format!("{} in {declaration}", brief(mutant)),
    }
}

pub(super) fn place(mutant: &Mutant) -> String {
    format!("{}:{}:{}", mutant.path, mutant.line, mutant.column)
}

fn is_in_baseline(report: &RunReport, judged: &JudgedMutant) -> bool {
    let has = |baseline: &Baseline| baseline.survivors.binary_search(&judged.mutant.id).is_ok();
    judged.verdict.outcome == Outcome::Survived && report.gates.baseline.as_ref().is_some_and(has)
}
