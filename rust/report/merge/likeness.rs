//! What the shards of one run have in common. The checkout's path and `--jobs` are no part of it.

use serde::Serialize;

use crate::files::short_digest;
use crate::report::documents::{RunReport, to_json};

/// Each trait's name and value. Causes come before their effects, so the first to differ is the one to fix.
pub struct Likeness(Vec<(&'static str, String)>);

impl Likeness {
    pub fn of(report: &RunReport) -> Self {
        let RunReport { heading, workspace, selection, test, .. } = report;
        let mut catalogue: Vec<_> =
            report.catalogue().map(|mutant| *blake3::hash(&to_json(mutant)).as_bytes()).collect();
        catalogue.sort_unstable();
        Self(vec![
            ("number of shards", shown(&report.shard.map(|shard| shard.total))),
            ("version of go-mutants", heading.tool_version.clone()),
            ("list of modules", shown(&workspace.modules)),
            ("Go version", workspace.go_version.clone()),
            ("platform", workspace.platform.clone()),
            ("test command", shown(&test.command)),
            ("list of build flags", shown(&test.build_flags)),
            ("test scope", shown(&test.scope)),
            ("timeout in milliseconds", shown(&test.timeout_ms)),
            ("memory limit in bytes", shown(&test.memory_bytes)),
            ("profile", shown(&selection.profile)),
            ("list of operators", shown(&selection.operators)),
            ("list of includes", shown(&selection.include)),
            ("list of excludes", shown(&selection.exclude)),
            ("list of packages", shown(&selection.packages)),
            ("list of --mutant prefixes", shown(&selection.mutants)),
            ("tier", shown(&selection.tier)),
            ("base commit", shown(&selection.changed.as_ref().map(|changed| &changed.commit))),
            ("--changed-tests", shown(&selection.changed.as_ref().map(|changed| changed.tests))),
            ("source tree's digest", workspace.digest.clone()),
            ("mutated files' digest", short_digest(to_json(&report.sources))),
            (
                "catalogue's digest",
                short_digest([catalogue.as_flattened(), &to_json(&report.skips)].concat()),
            ),
        ])
    }

    /// Such as "its Go version is go1.25.1, not go1.26.0".
    pub fn difference(&self, usual: &Self) -> Option<String> {
        let ((name, value), (_, usual)) = self.0.iter().zip(&usual.0).find(|(one, other)| one != other)?;
        Some(format!("its {name} is {value}, not {usual}"))
    }
}

fn shown(value: &impl Serialize) -> String {
    match serde_json::to_string(value).expect("it has no keys").as_str() {
        "null" => "unset".to_owned(),
        json => json.to_owned(),
    }
}
