//! The words for a run's results, shared by the terminal and the report formats. None of them is
//! escaped: each reader keeps a user's text inert in its own way, most by building on [`inert`].

pub mod edit;
pub mod findings;
pub mod inert;
pub mod patch;
pub mod rerun;
pub mod totals;

use crate::verdict::{KillReason, Outcome, Survival, Verdict};

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Rounds down, so that a score short of 100 never shows as 100.
pub fn percent(value: Option<f64>) -> String {
    value.map_or_else(|| "N/A".to_owned(), |value| format!("{:.1}%", (value * 10.0 + 1e-9).floor() / 10.0))
}

/// Such as "a, b and 3 more".
pub fn name_some(mut names: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let named = names.by_ref().take(most).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

pub fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Killed => "killed",
        Outcome::Survived => "survived",
        Outcome::TimedOut => "timed out",
        Outcome::Inconclusive => "inconclusive",
        Outcome::Errored => "errored",
        Outcome::NotRun => "not run",
    }
}

pub fn survival(survival: Survival) -> &'static str {
    match survival {
        Survival::Uncovered => "uncovered",
        Survival::Uninfected => "uninfected",
        Survival::Unasserted => "unasserted",
    }
}

/// Such as "killed" or "survived, uncovered".
pub fn label(verdict: &Verdict) -> String {
    let why = verdict.survival.map_or_else(String::new, |why| format!(", {}", survival(why)));
    format!("{}{why}", outcome(verdict.outcome))
}

/// Such as "TestAdd in example.com/m failed". `None` unless a test detected the mutant.
pub fn witness(verdict: &Verdict) -> Option<String> {
    witness_and_deed(verdict).map(|(who, how)| format!("{who} {how}"))
}

pub fn witness_and_deed(verdict: &Verdict) -> Option<(String, &'static str)> {
    let by = verdict.killed_by.as_ref()?;
    let how = match verdict.kill_reason {
        _ if verdict.outcome == Outcome::TimedOut => "did not end",
        None | Some(KillReason::Assertion) => "failed",
        Some(KillReason::Panic) => "panicked",
        Some(KillReason::Exit) => "exited",
        Some(KillReason::Memory) => "ran out of memory",
        Some(KillReason::Race) => "found a data race",
    };
    let test = by.test.as_ref().map_or_else(String::new, |test| format!("{test} in "));
    Some((format!("{test}{}", by.package), how))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_full_score_shows_as_full() {
        assert_eq!(
            [Some(99.99), Some(100.0), Some(70.1), None].map(percent),
            ["99.9%", "100.0%", "70.1%", "N/A"]
        );
    }

    #[test]
    fn names_beyond_the_most_are_counted() {
        let some = |most| name_some(["a", "b", "c"].map(String::from).into_iter(), most);
        assert_eq!([some(1), some(3)], ["a and 2 more", "a, b, c"]);
    }
}
