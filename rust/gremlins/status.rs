//! gremlins' words for what became of a mutant.

use crate::report::documents::JudgedMutant;
use crate::verdict::{Outcome, Survival};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Lived,
    NotCovered,
    TimedOut,
    Killed,
    NotViable,
    /// Outside the diff, ignored, accepted, or with no verdict that can be trusted.
    Skipped,
    Runnable,
}

impl Status {
    pub const ALL: [Self; 7] = [
        Self::Lived,
        Self::NotCovered,
        Self::TimedOut,
        Self::Killed,
        Self::NotViable,
        Self::Skipped,
        Self::Runnable,
    ];

    pub fn of_letter(letter: char) -> Option<Self> {
        "lctkvsr".find(letter).map(|position| Self::ALL[position])
    }

    pub fn name(self) -> &'static str {
        ["LIVED", "NOT COVERED", "TIMED OUT", "KILLED", "NOT VIABLE", "SKIPPED", "RUNNABLE"][self as usize]
    }

    pub fn of(judged: &JudgedMutant) -> Self {
        match judged.verdict.outcome {
            Outcome::Killed => Self::Killed,
            Outcome::TimedOut => Self::TimedOut,
            Outcome::Survived if judged.accepted.is_some() => Self::Skipped,
            Outcome::Survived if judged.verdict.survival == Some(Survival::Uncovered) => Self::NotCovered,
            Outcome::Survived => Self::Lived,
            Outcome::Inconclusive | Outcome::Errored => Self::Skipped,
            Outcome::NotRun => Self::Runnable,
        }
    }
}
