//! The flags that choose the mutants, for `run` and `list`.

use crate::catalog::prefix;
use crate::catalog::rules::Profile;
use crate::config::Settings;
use crate::config::narrowing::Narrowing;
use crate::config::values::{Glob, Operator};

#[derive(clap::Args)]
pub struct Selection {
    /// Go package patterns to mutate [default: everything]
    packages: Vec<String>,
    /// Mutate only files that match (repeatable)
    #[arg(long, value_name = "GLOB")]
    include: Vec<Glob>,
    /// Do not mutate files that match (repeatable; wins over --include)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<Glob>,
    /// Use this family or rule instead of the profile's (repeatable)
    #[arg(long, value_name = "FAMILY|RULE", value_delimiter = ',')]
    operator: Vec<Operator>,
    /// The set of rules [default: balanced]
    #[arg(long)]
    profile: Option<Profile>,
    /// Only the mutant whose ID starts like this (repeatable)
    #[arg(long, value_name = "ID-PREFIX")]
    mutant: Vec<String>,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Only the packages of this tier
    #[arg(long, value_name = "N")]
    tier: Option<u32>,
    /// Build tags, added to those of the test command
    #[arg(long, value_name = "TAG,...")]
    tags: Option<String>,
    /// Build with the race detector
    #[arg(long)]
    race: bool,
}

/// A flag that is given replaces the file's list.
pub fn replace<T: Clone>(configured: &mut Vec<T>, given: &[T]) {
    if !given.is_empty() {
        *configured = given.to_vec();
    }
}

impl Selection {
    pub fn apply(&self, settings: &mut Settings) {
        if let Some(profile) = self.profile {
            settings.profile = profile;
            settings.operators.clear();
        }
        replace(&mut settings.operators, &self.operator);
        replace(&mut settings.include, &self.include);
        settings.exclude.extend(self.exclude.iter().cloned());
        (settings.narrowing, settings.tier) = (self.narrowing.clone(), self.tier);
        settings.packages.clone_from(&self.packages);
        settings.mutants = self.mutant.iter().map(|typed| prefix::normalised(typed)).collect();
        settings.build_flags.extend(self.tags.as_ref().map(|tags| format!("-tags={tags}")));
        settings.build_flags.extend(self.race.then(|| "-race".to_owned()));
    }
}
