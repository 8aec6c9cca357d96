//! Which mutants a document is about.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalog::rules::Profile;
use crate::config::Settings;
pub use crate::config::narrowing::Shard;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Selection {
    pub profile: Profile,
    pub operators: Vec<String>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub packages: Vec<String>,
    /// Prefixes of IDs.
    pub mutants: Vec<String>,
    pub tier: Option<u32>,
    /// Null unless only what changed was selected.
    pub changed: Option<ChangedSince>,
}

impl Selection {
    pub fn of(settings: &Settings) -> Self {
        Self {
            profile: settings.profile,
            operators: settings.operator_names(),
            include: settings.include.iter().map(ToString::to_string).collect(),
            exclude: settings.exclude.iter().map(ToString::to_string).collect(),
            packages: settings.packages.clone(),
            mutants: settings.mutants.clone(),
            tier: settings.tier,
            changed: settings.narrowing.changes.as_ref().map(|changes| ChangedSince {
                base: changes.base.clone(),
                commit: changes.commit.clone(),
                tests: settings.narrowing.changed_tests,
            }),
        }
    }

    /// Whether it was narrowed by something that only a command line can say.
    pub fn is_narrowed(&self) -> bool {
        !self.packages.is_empty() || !self.mutants.is_empty() || self.tier.is_some() || self.changed.is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedSince {
    /// The base as a person would name it.
    pub base: String,
    /// The commit that the working tree was compared with.
    pub commit: String,
    /// What changed tests may have been killing was selected too.
    pub tests: bool,
}
