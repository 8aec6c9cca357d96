//! `outcomes.json`, for scripts that were written for cargo-mutants.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::subject::{Subject, edit_in_place, place};
use crate::catalog::Mutant;
use crate::report::documents::{JudgedMutant, Status};
use crate::report::inert::{self, Each};
use crate::verdict::Outcome;

#[derive(Serialize)]
struct Document<'a, O> {
    go_mutants_version: &'a str,
    total_mutants: usize,
    caught: usize,
    missed: usize,
    timeout: usize,
    unviable: usize,
    success: usize,
    outcomes: O,
}

pub fn write(subject: &Subject, out: &mut impl Write) -> io::Result<()> {
    let report = subject.report;
    let judged = report
        .mutants
        .iter()
        .filter_map(|judged| Some((&judged.mutant, summary(judged)?, judged.provisional)));
    let mutants =
        judged.chain(report.rejected.iter().map(|rejection| (&rejection.mutant, "Unviable", false)));
    let count = |wanted| mutants.clone().filter(|&(_, summary, _)| summary == wanted).count();
    let baseline = if report.status == Status::Failed { "Failure" } else { "Success" };
    let outcome = |(mutant, summary, provisional): (&Mutant, &str, bool)| {
        let [start, end] =
            subject.span(mutant).map(|at| json!({"line": at.line, "column": at.character_column}));
        json!({"summary": summary, "provisional": provisional, "scenario": {"Mutant": {
            "name": format!("{}: {}", place(mutant), edit_in_place(mutant)),
            "id": mutant.id,
            "file": mutant.path,
            "package": mutant.package,
            "function": {"function_name": mutant.declaration},
            "genre": mutant.family,
            "replacement": mutant.replacement,
            "span": {"start": start, "end": end},
        }}})
    };
    let baseline = json!({"scenario": "Baseline", "summary": baseline});
    let document = Document {
        go_mutants_version: &report.heading.tool_version,
        total_mutants: mutants.clone().count(),
        caught: count("CaughtMutant"),
        missed: count("MissedMutant"),
        timeout: count("Timeout"),
        unviable: count("Unviable"),
        success: count("Success"),
        outcomes: Each([baseline].into_iter().chain(mutants.clone().map(outcome))),
    };
    inert::json(out, &document)
}

/// A mutant that was not run has no outcome.
fn summary(judged: &JudgedMutant) -> Option<&'static str> {
    Some(match judged.verdict.outcome {
        _ if judged.accepted.is_some() => "Success",
        Outcome::Killed => "CaughtMutant",
        Outcome::Survived => "MissedMutant",
        Outcome::TimedOut => "Timeout",
        Outcome::Inconclusive | Outcome::Errored => "Failure",
        Outcome::NotRun => return None,
    })
}
