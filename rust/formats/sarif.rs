//! `mutation.sarif`: the survivors in SARIF 2.1.0.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::subject::Subject;
use crate::catalog::rules::FAMILIES;
use crate::report::documents::{JudgedMutant, Status};
use crate::report::inert::{self, Each};
use crate::wording::inert::printable;

/// GitHub refuses a file with more.
const MOST_RESULTS: usize = 25_000;

#[derive(Serialize)]
struct Log<R> {
    properties: Value,
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<R>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<R> {
    tool: Value,
    invocations: Value,
    column_kind: &'static str,
    results: R,
}

pub fn write(subject: &Subject, out: &mut impl Write) -> io::Result<()> {
    let report = subject.report;
    let mut survivors: Vec<usize> = subject.survivors().collect();
    let left_out = (survivors.len() > MOST_RESULTS).then(|| {
        let text =
            format!("Only {MOST_RESULTS} of {} survivors are here. The run report has all.", survivors.len());
        json!({"level": "warning", "message": {"text": text}})
    });
    survivors.truncate(MOST_RESULTS);
    survivors.sort_unstable();
    let mutants = survivors.iter().map(|&index| &report.mutants[index].mutant);
    let families: BTreeMap<_, _> = mutants.map(|mutant| (&mutant.rule, &mutant.family)).collect();
    let rules: Vec<_> = families.into_iter().map(|(name, family)| rule(name, family)).collect();
    let run = Run {
        tool: json!({"driver": {"name": "go-mutants", "version": report.heading.tool_version, "rules": rules}}),
        invocations: json!([{
            "executionSuccessful": report.status == Status::Completed,
            "toolExecutionNotifications": left_out.as_slice(),
        }]),
        column_kind: "utf16CodeUnits",
        results: Each(survivors.iter().map(|&index| result(subject, index))),
    };
    let log = Log {
        properties: json!({"writtenBy": "go-mutants"}),
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [run],
    };
    inert::json(out, &log)
}

fn rule(name: &str, family: &str) -> Value {
    let known = FAMILIES.iter().flat_map(|family| family.rules).find(|rule| rule.0 == name);
    let edit = known.map_or(name, |rule| rule.1);
    json!({
        "id": name,
        "shortDescription": {"text": literal(&format!("A mutant survived: {edit}"))},
        "fullDescription": {"text": literal(&format!("Every test still passes with this edit to the code: {edit}."))},
        "help": {"text": "Add a test that fails with the edit. If none can, `go-mutants accept` records why."},
        "defaultConfiguration": {"level": "warning"},
        "properties": {"tags": ["mutation-testing", family]},
    })
}

fn result(subject: &Subject, index: usize) -> Value {
    let JudgedMutant { mutant, verdict, provisional, .. } = &subject.report.mutants[index];
    let [start, end] = subject.span(mutant);
    json!({
        "ruleId": mutant.rule,
        "level": "warning",
        "message": {"text": literal(&subject.message(index))},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri(&subject.repository_path(mutant)), "uriBaseId": "%SRCROOT%"},
            "region": {
                "startLine": start.line,
                "startColumn": start.utf16_column,
                "endLine": end.line,
                "endColumn": end.utf16_column,
            },
        }}],
        "partialFingerprints": {"mutantId/v1": mutant.id},
        "properties": {"survival": verdict.survival, "provisional": provisional},
    })
}

/// In a message, braces make placeholders, and `[a](b)`, which is a call in Go, makes a link.
fn literal(text: &str) -> String {
    let text = printable(text).replace('{', "{{").replace('}', "}}");
    if text.contains("](") { text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]") } else { text }
}

fn uri(path: &str) -> String {
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(spell).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn go_code_in_a_message_makes_no_link_and_no_placeholder() {
        assert_eq!(super::literal("`fs[i](1)` to `T{0}`"), r"`fs\[i\](1)` to `T{{0}}`");
        assert_eq!(super::literal("`a[i]`"), "`a[i]`");
    }
}
