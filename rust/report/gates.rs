//! What a run was held to, and how it did.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::values::Percent;
use crate::error::{Code, Warning};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gates {
    /// Any survivor that is not accepted or in the baseline fails the run, as does an inconclusive mutant.
    pub strict: bool,
    pub baseline: Option<Baseline>,
    pub minimum_score: Option<Percent>,
    /// A digest of the settings in `.go-mutants.toml` that bear on a package's efficacy.
    pub yardstick: String,
    /// Each package that has a mutant or a floor.
    pub packages: Vec<Standing>,
    /// The floors that were lowered or removed since the base, with no new reason.
    pub lowered_floors: Vec<LoweredFloor>,
    /// Each gate that failed, and each row of the ledger that is stale or was killed.
    pub failures: Vec<Warning>,
}

impl Gates {
    pub fn has_failed(&self, code: Code) -> bool {
        let code = code.to_string();
        self.failures.iter().any(|failure| failure.code == code)
    }
}

/// The run whose survivors are not new.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    pub run_id: String,
    /// The IDs of its survivors, sorted.
    pub survivors: Vec<String>,
}

/// A package against its floor and its tier's target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub package: String,
    pub tier: Option<u32>,
    pub target: Option<Percent>,
    pub floor: Option<u8>,
    /// Why the run's selection does not measure it as floors are measured. Null if it does.
    pub partial: Option<String>,
    #[serde(flatten)]
    pub result: Attainment,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attainment {
    pub state: FloorState,
    /// The efficacy if every inconclusive mutant had survived. Null if unmeasured, and for 0/0.
    pub proven_efficacy_percent: Option<f64>,
    /// Null without a target or an efficacy.
    pub meets_target: Option<bool>,
    /// What `floors --raise` would write, if that is a new floor or a higher one.
    pub suggested_floor: Option<u8>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FloorState {
    /// The run did not judge all of the package, so it neither passes nor fails.
    #[default]
    Unmeasured,
    NoFloor,
    Met,
    Below,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoweredFloor {
    pub package: String,
    pub from: u8,
    /// Null if the row was removed.
    pub to: Option<u8>,
}

/// A row of the ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Expectation {
    /// A mutant's ID, or the start of one.
    pub id: String,
    pub reason: String,
    /// The mutant's file, if the row gives it.
    pub path: Option<String>,
    pub state: RowState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RowState {
    /// Its mutant survived, and counts in no score.
    Accepted,
    /// The tests now detect its mutant.
    Killed,
    /// It names no mutant, under any selection.
    Stale,
    /// It names no mutant of this build, and has no `path` to say whether it is for another.
    Unplaced,
    /// Its mutant is outside the selection, or got no verdict.
    Unmeasured,
}
