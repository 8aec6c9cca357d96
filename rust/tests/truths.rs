//! What the plain edit of each of an archive's mutants gave. Making the edits takes far longer than a
//! run, so the results are kept as text, and reports are compared with that.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use crate::archive::Archive;
use crate::plain_edit::{PlainEditor, Truth};
use crate::support::Project;

const WORDS: [(Truth, &str); 3] =
    [(Truth::Passes, "passes"), (Truth::Fails, "fails"), (Truth::DoesNotCompile, "does-not-compile")];

#[derive(PartialEq)]
pub struct Truths {
    archive_digest: String,
    by_mutant: BTreeMap<String, Truth>,
}

pub fn digest(archive: &Archive) -> String {
    blake3::hash(archive.text.as_bytes()).to_hex()[..16].to_owned()
}

fn label(mutant: &Value) -> String {
    let text = |field: &str| mutant[field].as_str().unwrap();
    format!(
        "{}:{}:{} {} {}",
        text("path"),
        mutant["line"],
        mutant["column"],
        text("rule"),
        text("display_id")
    )
}

impl Truths {
    pub fn by_plain_edits(archive: &Archive, project: &mut Project) -> Self {
        archive.unpack(project);
        let mutants = archive.mutants(project);
        let mut editor = PlainEditor::new(archive, project);
        let by_mutant = mutants.iter().map(|mutant| (label(mutant), editor.judge(mutant))).collect();
        Self { archive_digest: digest(archive), by_mutant }
    }

    /// `None` if the text was written for another version of the archive.
    pub fn parse(text: &str, archive: &Archive) -> Option<Self> {
        let archive_digest = digest(archive);
        let row = |line: &str| {
            let (mutant, word) = line.rsplit_once(' ').unwrap();
            (mutant.to_owned(), WORDS.iter().find(|known| known.1 == word).unwrap().0)
        };
        let rows = text.strip_prefix(&format!("archive {archive_digest}\n"))?;
        Some(Self { by_mutant: rows.lines().map(row).collect(), archive_digest })
    }

    /// One line for each mutant on which the run report says something else.
    pub fn disagreements(&self, report: &Value, archive: &Archive) -> Vec<String> {
        let may_be_inconclusive = archive.setting("inconclusive").is_some();
        let mut unreported = self.by_mutant.clone();
        let mut found = Vec::new();
        for mutant in ["mutants", "rejected"].iter().flat_map(|list| report[list].as_array().unwrap()) {
            let (label, outcome) = (label(mutant), mutant["outcome"].as_str().unwrap_or("rejected"));
            match (outcome, unreported.remove(&label)) {
                ("survived", Some(Truth::Passes))
                | ("killed" | "timed-out", Some(Truth::Fails))
                | ("rejected", Some(Truth::DoesNotCompile)) => {}
                ("inconclusive", Some(Truth::Passes | Truth::Fails)) if may_be_inconclusive => {}
                (_, None) => found.push(format!("{label}: no plain edit of it is recorded")),
                (_, Some(truth)) => {
                    let why = ["survival", "killed_by", "detail"].map(|field| &mutant[field]);
                    let why: String =
                        why.iter().filter(|it| !it.is_null()).map(|it| format!(" {it}")).collect();
                    found.push(format!("{label}: reported {outcome}{why}, but by hand it {}", word(truth)));
                }
            }
        }
        found.extend(unreported.keys().map(|label| format!("{label}: recorded, but not in the report")));
        found
    }
}

fn word(truth: Truth) -> &'static str {
    WORDS.iter().find(|known| known.0 == truth).unwrap().1
}

impl fmt::Display for Truths {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "archive {}", self.archive_digest)?;
        self.by_mutant.iter().try_for_each(|(mutant, &truth)| writeln!(out, "{mutant} {}", word(truth)))
    }
}

#[test]
fn a_report_must_agree_on_every_mutant_and_a_record_must_be_of_the_same_archive() {
    let archive = Archive::parse("-- go.mod --\n");
    let rows = "a.go:1:1 r 1 passes\na.go:1:1 r 2 fails\na.go:1:1 r 3 fails\na.go:1:1 r 4 passes\n";
    let text = format!("archive {}\n{rows}", digest(&archive));
    let truths = Truths::parse(&text, &archive).unwrap();
    assert_eq!(truths.to_string(), text);
    assert!(Truths::parse(&text, &Archive::parse("-- go.work --\n")).is_none());

    let mutant = |id: &str, outcome: Option<&str>| {
        serde_json::json!({
            "path": "a.go", "line": 1, "column": 1, "rule": "r", "display_id": id, "outcome": outcome,
        })
    };
    let judged = [("1", "killed"), ("2", "timed-out"), ("3", "inconclusive")];
    let judged = judged.map(|(id, outcome)| mutant(id, Some(outcome)));
    let report = serde_json::json!({ "mutants": judged, "rejected": [mutant("5", None)] });
    let expected = [
        "a.go:1:1 r 1: reported killed, but by hand it passes",
        "a.go:1:1 r 3: reported inconclusive, but by hand it fails",
        "a.go:1:1 r 5: no plain edit of it is recorded",
        "a.go:1:1 r 4: recorded, but not in the report",
    ];
    assert_eq!(truths.disagreements(&report, &archive), expected);
    let flaky = Archive::parse("inconclusive: a test is flaky.\n");
    assert_eq!(truths.disagreements(&report, &flaky), [expected[0], expected[2], expected[3]]);
}
