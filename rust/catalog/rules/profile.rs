//! The named sets of rules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `balanced` is within `strong`, which is within `all`. `gremlins` is that tool's default set.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    #[default]
    Balanced,
    Strong,
    All,
    Gremlins,
}

impl Profile {
    pub fn name(self) -> &'static str {
        ["balanced", "strong", "all", "gremlins"][self as usize]
    }
}
