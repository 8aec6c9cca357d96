//! The least time that tests must run to give a run's verdicts.

use std::collections::HashMap;
use std::time::Duration;

use crate::event::{Durations, ProbedPackage};
use crate::verdict::{Outcome, Verdict, Witness};

/// Sums the killer of each detected mutant and the tests that infect each survivor, once each, as long as they
/// took with no mutant. Each verdict comes with its mutant's place in the catalogue.
pub fn sum<'a>(probed: &[ProbedPackage], verdicts: impl Iterator<Item = (usize, &'a Verdict)>) -> Duration {
    let suites: HashMap<&String, &Durations> =
        probed.iter().map(|suite| (&suite.package, &suite.durations)).collect();
    let of_killer = |Witness { package, test, subtest, .. }: &Witness| {
        let by_name = &suites.get(package)?.by_name;
        // A subtest that only the mutant brings about has no time of its own.
        subtest.iter().chain(test).find_map(|name| by_name.get(name)).copied()
    };
    let needed = verdicts.map(|(mutant, verdict)| match verdict.outcome {
        Outcome::Killed | Outcome::TimedOut => {
            verdict.killed_by.as_ref().and_then(of_killer).unwrap_or_default()
        }
        Outcome::Survived => suites.values().filter_map(|suite| suite.infecting.get(&mutant)).sum(),
        _ => Duration::ZERO,
    });
    needed.sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kill_needs_its_innermost_killer_and_a_survivor_the_infecting_tests_of_every_suite() {
        let suite = |package: &str, scale: u64| {
            let time = |seconds: u64| Duration::from_secs(seconds * scale);
            let by_name = [("TestAll".to_owned(), time(2)), ("TestAll/one".to_owned(), time(1))].into();
            let durations = Durations { by_name, infecting: [(0, time(4))].into() };
            ProbedPackage { package: package.to_owned(), durations, ..Default::default() }
        };
        let probed = [suite("a", 1), suite("b", 10)];
        let seconds = |mutant: usize, outcome: Outcome, subtest: &str| {
            let (test, subtest) = (Some("TestAll".to_owned()), Some(subtest.to_owned()));
            let killed_by = Some(Witness { package: "b".to_owned(), test, subtest, location: None });
            let verdict = Verdict { outcome, killed_by, ..Verdict::default() };
            sum(&probed, [(mutant, &verdict)].into_iter()).as_secs()
        };
        assert_eq!(seconds(0, Outcome::Killed, "TestAll/one"), 10);
        assert_eq!(seconds(0, Outcome::TimedOut, "TestAll/new"), 20);
        assert_eq!(seconds(0, Outcome::Survived, ""), 44);
        assert_eq!(seconds(1, Outcome::Survived, ""), 0);
        assert_eq!(seconds(0, Outcome::Inconclusive, "TestAll/one"), 0);
    }
}
