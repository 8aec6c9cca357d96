//! Reads a run report from a file, and checks all that its readers rely on.

use std::collections::HashSet;

use camino::Utf8Path;
use serde::Deserialize;

use crate::catalog::Mutant;
use crate::error::{Code, Error, OnPath, Result};
use crate::report::documents::{RunReport, SCHEMA_VERSION};

const WHERE_TO_GET_ONE: &str = "give the `run-report.json` that a run writes, or the output of `run --json`";

impl RunReport {
    /// In the report that this gives, IDs are well formed and unique, every edit fits its text in
    /// `sources`, and every position in `test.tests` exists.
    pub fn read(path: &Utf8Path) -> Result<Self> {
        let bytes = std::fs::read(path).on("read", path)?;
        Self::parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
            .map_err(|(what, fix)| Error::new(Code::BadReport, format!("{path} {what}"), fix))
    }

    fn parse(json: &[u8]) -> std::result::Result<Self, (String, &'static str)> {
        let parsed = serde_json::from_slice::<Self>(json);
        let damaged = |flaw| (format!("is a damaged run report: {flaw}"), "fetch or write the file again");
        let label = match &parsed {
            Ok(report) => serde_json::to_value(&report.heading).and_then(serde_json::from_value::<Label>),
            Err(_) if json.trim_ascii().is_empty() => return Err(("is empty".to_owned(), WHERE_TO_GET_ONE)),
            Err(_) => serde_json::from_slice(json),
        };
        match label {
            Err(error) if error.is_eof() => Err(damaged("it is cut short".to_owned())),
            Err(error) if error.is_syntax() => {
                Err((format!("is not JSON in UTF-8: {error}"), WHERE_TO_GET_ONE))
            }
            Ok(Label { document_type, .. }) if document_type != "run-report" => {
                Err((format!("is a {document_type} document, not a run report"), WHERE_TO_GET_ONE))
            }
            Ok(Label { schema_version, .. }) if schema_version != u64::from(SCHEMA_VERSION) => Err((
                format!(
                    "has schema version {schema_version}, and this go-mutants reads version {SCHEMA_VERSION}"
                ),
                "use the go-mutants that wrote it, or run again",
            )),
            Ok(_) => {
                let report = parsed.map_err(|error| damaged(error.to_string()))?;
                report.flaw().map_or(Ok(report), |flaw| Err(damaged(flaw)))
            }
            Err(_) => Err(("is not a run report".to_owned(), WHERE_TO_GET_ONE)),
        }
    }

    fn flaw(&self) -> Option<String> {
        // The history names files after it.
        if self.run_id.is_empty() || !self.run_id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-') {
            return Some(format!("`{}` is not a run ID", self.run_id));
        }
        if let Some(shard) = self.shard.filter(|shard| !shard.is_valid()) {
            return Some(format!("there is no shard {shard}"));
        }
        let mut ids = HashSet::new();
        for mutant in self.catalogue() {
            let flaw = match self.sources.get(&mutant.path) {
                _ if !has_sound_id(mutant) => "has a malformed ID",
                _ if !ids.insert(&mutant.id) => "appears twice",
                None => "is in a file that `sources` lacks",
                Some(source) if !fits(mutant, source) => "does not fit the text in `sources`",
                Some(_) => continue,
            };
            return Some(format!("mutant {} at {}:{} {flaw}", mutant.display_id, mutant.path, mutant.line));
        }
        let is_unlisted = |&test: &u32| test as usize >= self.test.tests.len();
        let lost =
            self.mutants.iter().find(|m| m.reached_by.iter().chain(&m.infected_by).any(is_unlisted))?;
        Some(format!("mutant {} names a test that `test.tests` lacks", lost.mutant.display_id))
    }
}

/// What every version of every document has.
#[derive(Deserialize)]
struct Label {
    document_type: String,
    schema_version: u64,
}

fn has_sound_id(Mutant { id, display_id, .. }: &Mutant) -> bool {
    id.len() == 64 && id.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f')) && id.starts_with(display_id)
}

fn fits(mutant: &Mutant, source: &str) -> bool {
    let mut spans: Vec<_> = mutant.fixups.iter().map(|fixup| (fixup.start_byte, fixup.end_byte)).collect();
    spans.push((mutant.start_byte, mutant.end_byte));
    spans.sort_unstable();
    source.get(mutant.start_byte..mutant.end_byte) == Some(&mutant.original)
        && mutant.line.min(mutant.column) > 0
        && spans.iter().all(|&(start, end)| source.get(start..end).is_some())
        && spans.windows(2).all(|pair| pair[0].1 <= pair[1].0)
}
