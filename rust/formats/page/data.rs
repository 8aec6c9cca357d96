//! What the page's script reads: an index of every mutant, and each file's details apart.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::catalog::Mutant;
use crate::formats::overview::{self, Notice, Table};
use crate::formats::subject::{File, Subject};
use crate::report::documents::{JudgedMutant, Rejection, Status};
use crate::report::figures::Figures;
use crate::report::inert::Each;
use crate::verdict::Outcome;
use crate::wording::{count, outcome, percent, rerun, survival};

const MOST_REPLACEMENT_CHARACTERS: usize = 40;
/// Tests' output would otherwise be most of a large page.
const MOST_OUTPUT_CHARACTERS: usize = 600;

#[derive(Serialize)]
struct Index<'a, F> {
    title: String,
    /// With `ID` for the mutant's.
    rerun: String,
    facts: Vec<(&'static str, String)>,
    notices: Vec<Notice<'a>>,
    standings: Option<Table>,
    scores: Value,
    packages: Vec<Value>,
    files: F,
}

#[derive(Clone, Copy)]
enum Entry<'a> {
    Judged(usize, &'a JudgedMutant),
    Rejected(&'a Rejection),
}

impl<'a> Entry<'a> {
    /// In the order of the source.
    fn all_in(file: &File<'a>, subject: &Subject<'a>) -> Vec<Self> {
        let judged = file.mutants.iter().map(|&index| Self::Judged(index, &subject.report.mutants[index]));
        let mut entries: Vec<_> = judged.chain(file.rejected.iter().copied().map(Self::Rejected)).collect();
        entries.sort_by_key(|entry| entry.mutant().start_byte);
        entries
    }

    fn mutant(self) -> &'a Mutant {
        match self {
            Self::Judged(_, judged) => &judged.mutant,
            Self::Rejected(rejection) => &rejection.mutant,
        }
    }

    fn state(self) -> String {
        match self {
            Self::Rejected(_) => "rejected",
            Self::Judged(_, judged) if judged.accepted.is_some() => "accepted",
            Self::Judged(_, JudgedMutant { verdict, .. }) => {
                verdict.survival.map_or(outcome(verdict.outcome), survival)
            }
        }
        .replace(' ', "-")
    }
}

pub fn index<'a>(subject: &'a Subject) -> impl Serialize + 'a {
    let report = subject.report;
    let scores = move |figures: &Figures| {
        json!({
            "value": figures.score_percent,
            "grade": subject.thresholds.grade(figures.score_percent),
            "score": percent(figures.score_percent),
            "efficacy": percent(figures.efficacy_percent),
            "coverage": percent(figures.mutant_coverage_percent),
        })
    };
    // A package whose every edit was rejected has no figures.
    let figures: HashMap<_, _> =
        report.packages.iter().map(|each| (each.package.as_str(), &each.figures)).collect();
    let mut names: Vec<&str> = subject.files.values().map(|file| file.package).collect();
    names.sort_unstable();
    names.dedup();
    let package = |&name: &&str| json!({"name": name, "scores": scores(figures.get(name).unwrap_or(&&Figures::default()))});
    let packages = names.iter().map(package).collect();

    let mut ranks = vec![None; report.mutants.len()];
    subject.findings.iter().enumerate().for_each(|(rank, &index)| ranks[index] = Some(rank));
    let files = subject.files.iter().map(move |(path, file)| {
        let row = |entry: Entry| {
            let (mutant, rank) = (entry.mutant(), if let Entry::Judged(index, _) = entry { ranks[index] } else { None });
            let [start, end] = subject.span(mutant);
            let replacement = mutant.replacement.split_whitespace().collect::<Vec<_>>().join(" ");
            json!([
                mutant.display_id,
                entry.state(),
                mutant.rule,
                mutant.declaration,
                shorten(&replacement, MOST_REPLACEMENT_CHARACTERS),
                mutant.column,
                start.line,
                start.utf16_column,
                end.line,
                end.utf16_column,
                rank,
            ])
        };
        let figures = Figures::of(file.mutants.iter().map(|&index| &report.mutants[index]));
        json!({
            "path": path,
            "package": names.partition_point(|&name| name < file.package),
            "scores": scores(&if report.status == Status::Failed { figures.without_scores() } else { figures }),
            "source": file.positions.text,
            "mutants": Entry::all_in(file, subject).into_iter().map(row).collect::<Value>(),
        })
    });
    Index {
        title: overview::title(report),
        rerun: rerun::arguments("ID", report, None),
        facts: overview::facts(report),
        notices: overview::notices(report),
        standings: overview::standings(report),
        scores: scores(&report.summary),
        packages,
        files: Each(files),
    }
}

#[derive(Default, Serialize)]
struct Detail<'a> {
    before: Vec<String>,
    after: Vec<String>,
    notes: Vec<String>,
    tests: Option<&'a str>,
    /// How many tests reach it, and how many of those it infects.
    reach: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    provisional: bool,
    output: Option<String>,
}

#[derive(Serialize)]
struct Details<'a> {
    mutants: Vec<Detail<'a>>,
    skips: Vec<Value>,
}

/// For each file of the index.
pub fn details<'a>(subject: &'a Subject) -> impl Iterator<Item = impl Serialize> + 'a {
    let mut skips = HashMap::<&str, Vec<_>>::new();
    subject.report.skips.iter().for_each(|skip| skips.entry(&skip.path).or_default().push(skip));
    subject.files.iter().map(move |(path, file)| {
        let skips = skips.get(path).into_iter().flatten();
        Details {
            mutants: Entry::all_in(file, subject).into_iter().map(|entry| detail(subject, entry)).collect(),
            skips: skips
                .map(
                    |skip| json!({"line": skip.line, "reason": skip.reason, "explanation": skip.explanation}),
                )
                .collect(),
        }
    })
}

fn detail<'a>(subject: &'a Subject, entry: Entry) -> Detail<'a> {
    let (before, after) = subject.changed_lines(entry.mutant());
    let printed = |output: &String| shorten(output.trim_end(), MOST_OUTPUT_CHARACTERS).replace("\r\n", "\n");
    match entry {
        Entry::Rejected(rejection) => {
            let notes = vec!["The edit does not compile.".to_owned()];
            Detail { before, after, notes, output: Some(printed(&rejection.diagnostic)), ..Detail::default() }
        }
        Entry::Judged(index, JudgedMutant { verdict, reached_by, infected_by, provisional, .. }) => Detail {
            provisional: *provisional,
            before,
            after,
            notes: subject.notes(index),
            tests: subject.tests_to_extend(index),
            reach: (!reached_by.is_empty()).then(|| {
                format!("Reached by {}, infected in {}.", count(reached_by.len(), "test"), infected_by.len())
            }),
            output: verdict
                .output_tail
                .as_ref()
                .filter(|_| verdict.outcome != Outcome::Survived)
                .map(printed),
        },
    }
}

fn shorten(text: &str, most_characters: usize) -> String {
    text.char_indices()
        .nth(most_characters)
        .map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}
