//! The JSON that users' scripts read. `schema/` is generated from these types.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::figures::Figures;
use super::gates::{Expectation, Gates};
use super::pace::SlowTest;
use super::selection::{Selection, Shard};
use crate::catalog::{Mutant, Skip};
use crate::config::values::{Memory, Timeout};
use crate::config::{Settings, TestScope};
use crate::error::Warning;
use crate::event::Phase;
use crate::verdict::{Outcome, Verdict};

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DocumentType {
    RunReport,
    Catalog,
    Doctor,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Heading {
    pub document_type: DocumentType,
    #[schemars(extend("const" = SCHEMA_VERSION))]
    pub schema_version: u32,
    pub tool_version: String,
}

impl Heading {
    pub fn new(document_type: DocumentType) -> Self {
        Self {
            document_type,
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        }
    }
}

/// What `go-mutants list --json` writes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CatalogDocument {
    #[serde(flatten)]
    pub heading: Heading,
    pub workspace: WorkspaceSummary,
    pub selection: Selection,
    pub mutants: Vec<Mutant>,
    pub skips: Vec<Skip>,
    pub warnings: Vec<Warning>,
}

/// What `go-mutants run --json` writes, and the history stores.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunReport {
    #[serde(flatten)]
    pub heading: Heading,
    /// Later runs sort after earlier ones.
    pub run_id: String,
    pub status: Status,
    pub workspace: WorkspaceSummary,
    pub selection: Selection,
    pub shard: Option<Shard>,
    pub test: Testing,
    pub timing: Timing,
    pub summary: Figures,
    pub packages: Vec<PackageFigures>,
    pub mutants: Vec<JudgedMutant>,
    pub rejected: Vec<Rejection>,
    pub skips: Vec<Skip>,
    pub expectations: Vec<Expectation>,
    pub gates: Gates,
    pub warnings: Vec<Warning>,
    /// The text of each file that has a mutant, by path.
    pub sources: BTreeMap<String, String>,
}

impl RunReport {
    /// The judged mutants and then the rejected ones. Only one shard learns which a mutant is.
    pub fn catalogue(&self) -> impl Iterator<Item = &Mutant> {
        let rejected = self.rejected.iter().map(|rejection| &rejection.mutant);
        self.mutants.iter().map(|judged| &judged.mutant).chain(rejected)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Completed,
    Interrupted,
    /// An error ended the run, so it has no score.
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceSummary {
    pub root: String,
    /// The way from the top of the git repository to `root`, with a closing slash. Empty if they are the same, or there is no repository.
    pub repository_prefix: String,
    /// Module paths.
    pub modules: Vec<String>,
    pub go_version: String,
    /// GOOS/GOARCH.
    pub platform: String,
    /// Of the Go, C and assembly files, module files, embedded files and test data under `root`.
    pub digest: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Testing {
    pub command: Vec<String>,
    /// What `--tags` and `--race` added to it.
    pub build_flags: Vec<String>,
    pub scope: TestScope,
    pub jobs: usize,
    /// Null where budgets were worked out from the baseline.
    pub timeout_ms: Option<u64>,
    pub memory_bytes: Option<u64>,
    /// Every top-level test that was probed, and each subtest that skipped itself. Mutants refer to them by position.
    pub tests: Vec<Test>,
}

impl Testing {
    /// Makes the settings build, run and limit the tests as this run did.
    pub fn apply_to(&self, settings: &mut Settings) {
        settings.command.clone_from(&self.command);
        settings.build_flags.clone_from(&self.build_flags);
        settings.scope = self.scope;
        settings.timeout = self.timeout_ms.map(Duration::from_millis).map(Timeout);
        settings.memory = self.memory_bytes.map(Memory);
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Test {
    pub package: String,
    pub test: String,
    pub skipped: bool,
    pub flaky: bool,
    /// The `path:line` where it is declared.
    #[serde(default)]
    pub location: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Timing {
    /// RFC 3339.
    pub started_at: String,
    pub total_ms: u64,
    /// From each phase's start to the next one's.
    pub phases_ms: BTreeMap<Phase, u64>,
    /// How many were started, probes and controls included.
    pub test_processes: u64,
    /// The few tests that set the pace, the costliest first. Empty unless the run was slow for its tests.
    #[serde(default)]
    pub slow_tests: Vec<SlowTest>,
    /// What the killer of each detected mutant and the tests that infect each survivor take with no mutant,
    /// once each, summed. Where a subtest or a spec is enough, only that counts.
    #[serde(default)]
    pub needed_work_us: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PackageFigures {
    pub package: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct JudgedMutant {
    #[serde(flatten)]
    pub mutant: Mutant,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// It survived the tests that had run when the run was interrupted or failed, and others may kill it.
    #[serde(default)]
    pub provisional: bool,
    /// For a survivor, why it survived, in words.
    pub diagnosis: Option<String>,
    /// Null unless the outcome is `not-run`.
    pub not_run_reason: Option<String>,
    /// It is one of the mutants from which a budget's sample was drawn, whether or not it was drawn.
    #[serde(default)]
    pub in_population: bool,
    /// The verdict was reused from an earlier run.
    pub cached: bool,
    /// The ledger's reason, for a survivor that it accepts. Such a mutant counts in no score.
    pub accepted: Option<String>,
    /// The tests that reach it with no mutant active, as positions in `test.tests`.
    pub reached_by: Vec<u32>,
    /// Those of them in which it would have changed a value.
    pub infected_by: Vec<u32>,
}

impl JudgedMutant {
    /// For decisions that outlast the run: a provisional survivor counts as not run.
    pub fn settled_outcome(&self) -> Outcome {
        if self.provisional { Outcome::NotRun } else { self.verdict.outcome }
    }
}

/// An edit that the compiler refused.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rejection {
    #[serde(flatten)]
    pub mutant: Mutant,
    pub diagnostic: String,
}

/// One line, since reports are large and are for programs.
pub fn to_json(document: &impl Serialize) -> Vec<u8> {
    let mut json = Vec::new();
    super::inert::json(&mut json, document).expect("documents have only string keys");
    json.push(b'\n');
    json
}
