//! `junit.xml`: a suite for each package, in which a survivor is a failed case.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::subject::{Subject, headline, place};
use crate::catalog::Mutant;
use crate::report::documents::{JudgedMutant, Status};
use crate::verdict::Outcome;
use crate::wording::inert::printable;
use crate::wording::label;

pub fn write(subject: &Subject, out: &mut impl Write) -> io::Result<()> {
    let report = subject.report;
    let mut suites = BTreeMap::new();
    for file in subject.files.values() {
        let suite = suites.entry(file.package).or_insert_with(|| TestSuite::new(lines(file.package)));
        for &index in &file.mutants {
            let JudgedMutant { mutant, verdict, .. } = &report.mutants[index];
            // CI gathers every shard's file, and would show a case once for each.
            if report.shard.is_none_or(|shard| shard.holds(&mutant.id)) {
                let mut case = case(subject, mutant, status(subject, index));
                case.set_time(Duration::from_millis(verdict.duration_ms));
                suite.add_test_case(case);
            }
        }
        suite.add_test_cases(file.rejected.iter().map(|rejection| {
            let mut status = TestCaseStatus::skipped();
            status.set_message("the edit does not compile").set_description(lines(&rejection.diagnostic));
            case(subject, &rejection.mutant, status)
        }));
    }
    let mut document = Report::new("go-mutants");
    document.set_time(Duration::from_millis(report.timing.total_ms)).add_test_suites(suites.into_values());
    // Otherwise a run that was cut short would show as all green.
    if report.status != Status::Completed {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message("the run did not complete");
        let mut suite = TestSuite::new("go-mutants");
        suite.add_test_case(TestCase::new("run", status));
        document.add_test_suite(suite);
    }
    // The library's own error would hide that a disk is full.
    out.write_all(document.to_string().map_err(io::Error::other)?.trim_end().as_bytes())
}

fn case(subject: &Subject, mutant: &Mutant, status: TestCaseStatus) -> TestCase {
    let mut case =
        TestCase::new(lines(&format!("{} {} {}", place(mutant), mutant.rule, mutant.display_id)), status);
    case.set_classname(lines(&mutant.package));
    case.extra.insert("file".into(), lines(&subject.repository_path(mutant)).into());
    case.extra.insert("line".into(), mutant.line.to_string().into());
    case
}

fn status(subject: &Subject, index: usize) -> TestCaseStatus {
    let judged @ JudgedMutant { mutant, verdict, .. } = &subject.report.mutants[index];
    let kind = match verdict.outcome {
        Outcome::Killed | Outcome::TimedOut => return TestCaseStatus::success(),
        Outcome::Survived if judged.accepted.is_none() => NonSuccessKind::Failure,
        Outcome::Inconclusive | Outcome::Errored => NonSuccessKind::Error,
        Outcome::Survived | Outcome::NotRun => {
            let mut status = TestCaseStatus::skipped();
            status.set_message(lines(&subject.notes(index).join(" ")));
            return status;
        }
    };
    let output = verdict.output_tail.iter().filter(|_| kind == NonSuccessKind::Error).cloned().collect();
    let description = [subject.diff(mutant), subject.advice(index), output].concat().join("\n");
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(lines(&headline(judged))).set_type(label(judged)).set_description(lines(&description));
    status
}

/// Also leaves out the two characters that XML forbids and a terminal does not.
fn lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
