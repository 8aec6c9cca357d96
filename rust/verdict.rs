//! What became of a mutant.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Killed,
    Survived,
    TimedOut,
    /// The tests gave no answer that can be trusted.
    Inconclusive,
    /// The machine, not the mutant, kept the tests from running.
    Errored,
    #[default]
    NotRun,
}

/// Why a survivor survived, from the least tested to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Survival {
    /// No test reaches it.
    Uncovered,
    /// Tests reach it, but no input made the values differ.
    Uninfected,
    /// It changed a value or may have, and every test passed.
    Unasserted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum KillReason {
    Assertion,
    Panic,
    Exit,
    Memory,
    Race,
}

/// The test that passes without a mutant, and fails or does not end with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Witness {
    /// The import path, or the test command if that is not `go test`.
    pub package: String,
    /// Null if the failure lay outside any test, as in an initialiser or `TestMain`.
    pub test: Option<String>,
    /// The part of `test` that failed: a subtest or suite method by its full name, such as
    /// `TestCalc/TestSum`, or a Ginkgo spec by its full text.
    #[serde(default)]
    pub subtest: Option<String>,
    /// The `path:line` of the assertion that failed.
    #[serde(default)]
    pub location: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub outcome: Outcome,
    /// Null unless it survived, and under a test command that is not `go test`.
    pub survival: Option<Survival>,
    pub killed_by: Option<Witness>,
    pub kill_reason: Option<KillReason>,
    /// Which budget it exceeded, or why there is no verdict.
    pub detail: Option<String>,
    /// It needed a build of its own.
    pub rebuilt: bool,
    /// The time that its processes ran.
    pub duration_ms: u64,
    /// What the deciding process printed, from its first failure on.
    pub output_tail: Option<String>,
}

/// A verdict, or the compiler's words for an edit that turned out not to compile.
pub type Judgement = std::result::Result<Verdict, String>;
