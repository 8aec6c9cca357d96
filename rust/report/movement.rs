//! What moved since the last comparable run.

use std::collections::HashMap;

use super::documents::{JudgedMutant, RunReport};
use crate::verdict::Outcome;

pub struct Movement {
    /// The ID of that run.
    pub since: String,
    /// Positions in this report's `mutants`.
    pub new_survivors: Vec<usize>,
    pub newly_killed: Vec<usize>,
}

/// As much of an ID as tells it from every other.
const KEY: usize = 16;
const SURVIVED: u8 = b's';
const DETECTED: u8 = b'd';
const UNDECIDED: u8 = b'?';

/// All that a later run needs of this one: for each mutant, the start of its ID and one letter.
pub(super) fn standings(report: &RunReport) -> Vec<u8> {
    report.mutants.iter().flat_map(|judged| key(judged).iter().copied().chain([standing(judged)])).collect()
}

impl Movement {
    pub(super) fn between(since: String, earlier: &[u8], report: &RunReport) -> Self {
        let earlier: HashMap<&[u8], u8> =
            earlier.as_chunks::<{ KEY + 1 }>().0.iter().map(|row| (&row[..KEY], row[KEY])).collect();
        let mut movement = Self { since, new_survivors: Vec::new(), newly_killed: Vec::new() };
        for (index, judged) in report.mutants.iter().enumerate() {
            match (earlier.get(key(judged)).copied(), standing(judged)) {
                (None | Some(DETECTED), SURVIVED) if judged.accepted.is_none() => {
                    movement.new_survivors.push(index)
                }
                (Some(SURVIVED), DETECTED) => movement.newly_killed.push(index),
                _ => {}
            }
        }
        movement
    }
}

fn key(judged: &JudgedMutant) -> &[u8] {
    &judged.mutant.id.as_bytes()[..KEY]
}

fn standing(judged: &JudgedMutant) -> u8 {
    match judged.settled_outcome() {
        Outcome::Survived => SURVIVED,
        Outcome::Killed | Outcome::TimedOut => DETECTED,
        Outcome::Inconclusive | Outcome::Errored | Outcome::NotRun => UNDECIDED,
    }
}
