//! `mutation.json`, in the schema of Stryker's viewer and dashboard.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::subject::{Subject, Thresholds};
use crate::catalog::Mutant;
use crate::report::documents::{JudgedMutant, Status};
use crate::report::inert::{self, Each};
use crate::verdict::Outcome;
use crate::wording::{edit::brief, label};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a, M> {
    framework: Value,
    schema_version: &'static str,
    thresholds: Thresholds,
    project_root: &'a str,
    files: BTreeMap<&'a str, File<'a, M>>,
    test_files: BTreeMap<&'a str, Tests>,
}

#[derive(Serialize)]
struct File<'a, M> {
    language: &'static str,
    source: &'a str,
    mutants: M,
}

#[derive(Default, Serialize)]
struct Tests {
    tests: Vec<Value>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    id: &'a str,
    mutator_name: &'a str,
    description: String,
    replacement: &'a str,
    location: Value,
    status: &'static str,
    status_reason: String,
    duration: u64,
    covered_by: Vec<&'a str>,
    killed_by: Vec<&'a str>,
}

pub fn write(subject: &Subject, out: &mut impl Write) -> io::Result<()> {
    let report = subject.report;
    let ids: Vec<String> = (0..report.test.tests.len()).map(|position| position.to_string()).collect();
    let (mut test_files, mut id_by_name) = (BTreeMap::<_, Tests>::new(), HashMap::new());
    for (test, id) in report.test.tests.iter().zip(&ids) {
        test_files.entry(test.package.as_str()).or_default().tests.push(json!({"id": id, "name": test.test}));
        id_by_name.insert((test.package.as_str(), test.test.as_str()), id.as_str());
    }
    let judged_entry = |&index: &usize| {
        let judged @ JudgedMutant { verdict, .. } = &report.mutants[index];
        let killer = verdict.killed_by.as_ref().and_then(|by| {
            id_by_name.get(&(by.package.as_str(), by.test.as_ref()?.split('/').next()?)).copied()
        });
        let is_failed = report.status == Status::Failed;
        let outcome = format!("{}{}:", label(judged), if is_failed { ", in a run that failed" } else { "" });
        Entry {
            status: if is_failed { "Ignored" } else { status(judged) },
            status_reason: [vec![outcome], subject.notes(index)]
                .concat()
                .join(" ")
                .trim_end_matches(':')
                .to_owned(),
            duration: verdict.duration_ms,
            covered_by: judged.reached_by.iter().map(|&test| ids[test as usize].as_str()).collect(),
            killed_by: killer.into_iter().collect(),
            ..entry(subject, &judged.mutant)
        }
    };
    let files = subject.files.iter().map(|(&path, file)| {
        let rejected = file.rejected.iter().map(|rejection| Entry {
            status: "CompileError",
            status_reason: rejection.diagnostic.clone(),
            ..entry(subject, &rejection.mutant)
        });
        let mutants = Each(file.mutants.iter().map(&judged_entry).chain(rejected));
        (path, File { language: "go", source: file.positions.text, mutants })
    });
    let document = Document {
        framework: json!({"name": "go-mutants", "version": report.heading.tool_version}),
        schema_version: "2",
        thresholds: subject.thresholds,
        project_root: &report.workspace.root,
        files: files.collect(),
        test_files,
    };
    inert::json(out, &document)
}

/// The viewer scores `Killed`, `Timeout` and `Survived`, which is what makes its score ours.
fn status(judged: &JudgedMutant) -> &'static str {
    match judged.verdict.outcome {
        _ if judged.accepted.is_some() => "Ignored",
        Outcome::Killed => "Killed",
        Outcome::TimedOut => "Timeout",
        Outcome::Survived => "Survived",
        Outcome::Errored => "RuntimeError",
        Outcome::Inconclusive | Outcome::NotRun => "Ignored",
    }
}

fn entry<'a>(subject: &Subject, mutant: &'a Mutant) -> Entry<'a> {
    let [start, end] = subject.span(mutant).map(|at| json!({"line": at.line, "column": at.utf16_column}));
    Entry {
        id: &mutant.id,
        mutator_name: &mutant.rule,
        description: brief(mutant),
        replacement: &mutant.replacement,
        location: json!({"start": start, "end": end}),
        ..Entry::default()
    }
}
