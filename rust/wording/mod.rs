//! The words for a run's results, shared by the terminal and the report formats. None of them is
//! escaped: each reader keeps a user's text inert in its own way, most by building on [`inert`].

pub mod edit;
pub mod findings;
pub mod inert;
pub mod pace;
pub mod patch;
pub mod rerun;
pub mod totals;

use crate::report::documents::JudgedMutant;
use crate::verdict::{KillReason, Outcome, Survival, Verdict};

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Rounds down, so that a score short of 100 never shows as 100.
pub fn percent(value: Option<f64>) -> String {
    value.map_or_else(|| "N/A".to_owned(), |value| format!("{:.1}%", (value * 10.0 + 1e-9).floor() / 10.0))
}

/// Such as "61.2% to 70.4%". The upper end is rounded up, so that the interval never shrinks.
pub fn interval([low, high]: [f64; 2]) -> String {
    format!("{} to {}", percent(Some(low)), percent(Some((high * 10.0 - 1e-9).ceil() / 10.0 + 0.0)))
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

/// Such as "killed", "survived, uncovered" or "survived, unasserted (provisional)".
pub fn label(JudgedMutant { verdict, provisional, .. }: &JudgedMutant) -> String {
    let why = verdict.survival.map_or_else(String::new, |why| format!(", {}", survival(why)));
    format!("{}{why}{}", outcome(verdict.outcome), if *provisional { " (provisional)" } else { "" })
}

/// Such as "TestAdd/zero in example.com/m failed at add_test.go:9". `None` unless a test detected the mutant.
pub fn witness(verdict: &Verdict) -> Option<String> {
    witness_and_deed(verdict).map(|(who, how)| format!("{who} {how}"))
}

pub fn witness_and_deed(verdict: &Verdict) -> Option<(String, String)> {
    let by = verdict.killed_by.as_ref()?;
    let how = match verdict.kill_reason {
        _ if verdict.outcome == Outcome::TimedOut => "did not end",
        None | Some(KillReason::Assertion) => "failed",
        Some(KillReason::Panic) => "panicked",
        Some(KillReason::Exit) => "exited",
        Some(KillReason::Memory) => "ran out of memory",
        Some(KillReason::Race) => "found a data race",
    };
    let test = match (&by.test, &by.subtest) {
        // A Ginkgo spec's text does not say which test runs it.
        (Some(test), Some(spec)) if !spec.starts_with(&format!("{test}/")) => {
            format!("\"{spec}\" of {test} in ")
        }
        (_, Some(name)) | (Some(name), None) => format!("{name} in "),
        (None, None) => String::new(),
    };
    let place = by.location.as_ref().map_or_else(String::new, |location| format!(" at {location}"));
    Some((format!("{test}{}", by.package), format!("{how}{place}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Witness;

    #[test]
    fn a_killer_is_named_as_closely_as_it_is_known() {
        let words = |names: [Option<&str>; 3]| {
            let [test, subtest, location] = names.map(|name| name.map(str::to_owned));
            let killed_by = Some(Witness { package: "m".to_owned(), test, subtest, location });
            witness(&Verdict { outcome: Outcome::Killed, killed_by, ..Verdict::default() }).unwrap()
        };
        let test = Some("TestA");
        assert_eq!(words([None; 3]), "m failed");
        assert_eq!(words([test, None, None]), "TestA in m failed");
        assert_eq!(words([test, Some("TestA/b"), Some("a_test.go:9")]), "TestA/b in m failed at a_test.go:9");
        assert_eq!(words([test, Some("A cart adds"), None]), "\"A cart adds\" of TestA in m failed");
    }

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
