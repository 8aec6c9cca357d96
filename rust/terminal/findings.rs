//! The mutants that need attention, by file and function, each with its diff and diagnosis.

use std::collections::{BTreeMap, HashSet};

use super::text::{BOLD, DIM, RED, colour_of, diff, place};
use crate::catalog::Mutant;
use crate::report::documents::{JudgedMutant, RunReport};
use crate::wording::findings::{most_useful_first, tests_to_extend};
use crate::wording::inert::printable;
use crate::wording::{self, count, name_some};

/// Up to this many are all shown. Of more, only `MOST_USEFUL` are.
const FEW: usize = 25;
const MOST_USEFUL: usize = 15;
const MOST_FILES_NAMED: usize = 5;

pub struct Finding<'a> {
    /// Where it stands in `source`, which may be newer than the run.
    pub mutant: &'a Mutant,
    pub source: &'a str,
    pub run: &'a RunReport,
    pub judged: &'a JudgedMutant,
    pub is_new: bool,
}

/// What a run's summary shows. `new` are the positions of new survivors, which come before others.
pub fn of_run(root: &str, run: &RunReport, new: &[usize], shows_all: bool) -> String {
    let is_named = !run.selection.mutants.is_empty();
    let new: HashSet<_> = new.iter().collect();
    let mut shown = if is_named { (0..run.mutants.len()).collect() } else { most_useful_first(run) };
    shown.sort_by_key(|position| !new.contains(position));
    let all = shown.len();
    let rest = shown.split_off(if is_named || shows_all || all <= FEW { all } else { MOST_USEFUL });
    shown.sort_unstable();
    let finding = |position: &usize| {
        let judged = &run.mutants[*position];
        let source = run.sources.get(&judged.mutant.path).map_or("", String::as_str);
        Finding { mutant: &judged.mutant, source, run, judged, is_new: new.contains(position) }
    };
    let mut text = grouped(root, &shown.iter().map(finding).collect::<Vec<_>>());
    if !rest.is_empty() {
        let mut by_file: BTreeMap<&str, usize> = BTreeMap::new();
        rest.iter()
            .for_each(|&position| *by_file.entry(&run.mutants[position].mutant.path).or_default() += 1);
        let mut by_file: Vec<_> = by_file.into_iter().collect();
        by_file.sort_by_key(|&(_, number)| std::cmp::Reverse(number));
        let files = by_file.iter().map(|(path, number)| printable(&format!("{root}{path} ({number})")));
        text += &format!(
            "\n{BOLD}Those are the {MOST_USEFUL} most useful of {all}.{BOLD:#} The other {} are in {}:\n  {}\n\
             `go-mutants explain FILE` shows all of one file's. `-v` and the reports have every one.\n",
            rest.len(),
            count(by_file.len(), "file"),
            name_some(files, MOST_FILES_NAMED),
        );
    }
    text
}

/// The findings must be in the order of their places.
pub fn grouped(root: &str, findings: &[Finding]) -> String {
    let mut text = String::new();
    for file in findings.chunk_by(|a, b| a.mutant.path == b.mutant.path) {
        let underlined = BOLD.underline();
        text += &format!(
            "\n{underlined}{}{underlined:#}\n",
            printable(&format!("{root}{}", file[0].mutant.path))
        );
        for function in file.chunk_by(|a, b| a.mutant.declaration == b.mutant.declaration) {
            text += &format!("\n  {BOLD}{}{BOLD:#}\n", printable(&function[0].mutant.declaration));
            text += &function.iter().map(|finding| finding.describe(root)).collect::<Vec<_>>().join("\n");
        }
    }
    text
}

impl Finding<'_> {
    fn describe(&self, root: &str) -> String {
        let Self { mutant, source, run, judged, is_new } = *self;
        let verdict = &judged.verdict;
        let (colour, label) = (colour_of(verdict.outcome), wording::label(judged));
        let new = if is_new { format!("  {RED}new{RED:#}") } else { String::new() };
        let mut text = format!(
            "    {}  {colour}{label}{colour:#}  {DIM}{}{DIM:#}  {}{new}\n",
            place(root, &mutant.path, mutant.line, mutant.column),
            printable(&mutant.rule),
            printable(&mutant.display_id),
        );
        text += &diff(mutant, source, |sign, _| format!("      {sign} "));
        let tests = tests_to_extend(run, judged).filter(|_| verdict.survival.is_some());
        let lines = [
            judged.diagnosis.clone(),
            verdict.detail.as_deref().map(sentence),
            tests.map(|tests| format!("Tests to extend: {tests}")),
        ];
        text.extend(lines.iter().flatten().map(|line| format!("      {}\n", printable(line))));
        text
    }
}

pub fn sentence(clause: &str) -> String {
    let mut letters = clause.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
