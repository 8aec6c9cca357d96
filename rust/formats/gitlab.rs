//! `codequality.json`: the survivors, for GitLab's merge requests.

use std::io::{self, Write};

use serde_json::json;

use super::subject::Subject;
use crate::report::inert::{self, Each};
use crate::wording::inert::printable;

pub fn write(subject: &Subject, out: &mut impl Write) -> io::Result<()> {
    if subject.survivors().next().is_none() {
        // The spaces are all that tells our empty list from a linter's.
        return out.write_all(b"[  ]");
    }
    let issue = |index: usize| {
        let mutant = &subject.report.mutants[index].mutant;
        let [start, end] = subject.span(mutant);
        json!({
            "check_name": format!("go-mutants/{}", mutant.rule),
            "description": printable(&subject.message(index)),
            "fingerprint": mutant.id,
            "location": {"path": subject.repository_path(mutant), "lines": {"begin": start.line, "end": end.line}},
            "severity": "minor",
        })
    };
    inert::json(out, &Each(subject.survivors().map(issue)))
}
