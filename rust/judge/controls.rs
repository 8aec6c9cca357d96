//! Whether tests pass with no mutant, from as few runs as will show it.

use std::rc::Rc;
use std::time::Duration;

use crate::runner::RunResult;

/// Failures before the first pass may come from what a mutant left behind, which a run of the tests often clears up.
const CLEARING_RUNS: usize = 3;
const SEARCH_FOR_FLAKINESS: Duration = Duration::from_secs(1);

/// Each but the first holds the failure that shows it.
pub enum Steadiness {
    Steady {
        needed_clearing: bool,
    },
    Flaky(Rc<RunResult>),
    /// They failed while other processes could use the same services.
    FailedBesideOthers(Rc<RunResult>),
    NeverPasses(Rc<RunResult>),
}

/// Counts runs with no mutant, until they have passed so many times in a row.
pub struct Controls {
    wanted: u32,
    /// The tests use what other processes can disturb.
    is_external: bool,
    passed: u32,
    failures: Vec<Rc<RunResult>>,
}

impl Controls {
    pub fn new(wanted: u32, is_external: bool) -> Self {
        Self { wanted, is_external, passed: 0, failures: Vec::new() }
    }

    /// How many passes to ask of tests that depend on chance, and take this long.
    pub fn passes_worth_seeking(duration: Duration) -> u32 {
        (SEARCH_FOR_FLAKINESS.div_duration_f32(duration) as u32).clamp(2, 12)
    }

    /// Gives `None` if another run is needed.
    pub fn add(&mut self, result: Rc<RunResult>, has_passed: bool) -> Option<Steadiness> {
        if has_passed {
            self.passed += 1;
            return (self.passed >= self.wanted).then(|| match self.failures.first() {
                // They use nothing in which a mutant could have left anything.
                Some(failure) if !self.is_external => Steadiness::Flaky(failure.clone()),
                first => Steadiness::Steady { needed_clearing: first.is_some() },
            });
        }
        if self.is_external && !result.ran_alone {
            Some(Steadiness::FailedBesideOthers(result))
        } else if self.passed > 0 {
            Some(Steadiness::Flaky(result))
        } else if self.failures.len() + 1 == CLEARING_RUNS {
            Some(Steadiness::NeverPasses(result))
        } else {
            self.failures.push(result);
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASS: bool = true;
    const FAIL: bool = false;

    #[derive(PartialEq)]
    enum Tests {
        Pure,
        ExternalAlone,
        ExternalBesideOthers,
    }

    /// Two passes are wanted, and all of the runs must be needed.
    fn after(tests: Tests, runs: &[bool]) -> &'static str {
        let mut controls = Controls::new(2, tests != Tests::Pure);
        let result = Rc::new(RunResult { ran_alone: tests == Tests::ExternalAlone, ..RunResult::default() });
        let mut answers: Vec<_> =
            runs.iter().map(|&has_passed| controls.add(result.clone(), has_passed)).collect();
        let last = answers.pop().flatten().expect("it wants another run");
        assert!(answers.iter().all(Option::is_none));
        match last {
            Steadiness::Steady { needed_clearing: false } => "steady",
            Steadiness::Steady { needed_clearing: true } => "steady once cleared",
            Steadiness::Flaky(_) => "flaky",
            Steadiness::FailedBesideOthers(_) => "failed beside others",
            Steadiness::NeverPasses(_) => "never passes",
        }
    }

    #[test]
    fn only_tests_that_use_services_alone_may_fail_before_they_pass() {
        assert_eq!(after(Tests::Pure, &[PASS, PASS]), "steady");
        assert_eq!(after(Tests::ExternalAlone, &[FAIL, FAIL, PASS, PASS]), "steady once cleared");
        assert_eq!(after(Tests::Pure, &[FAIL, PASS, PASS]), "flaky");
        assert_eq!(after(Tests::ExternalAlone, &[PASS, FAIL]), "flaky");
        assert_eq!(after(Tests::ExternalBesideOthers, &[PASS, FAIL]), "failed beside others");
        assert_eq!(after(Tests::ExternalAlone, &[FAIL, FAIL, FAIL]), "never passes");
    }

    #[test]
    fn the_search_for_flakiness_takes_about_a_second() {
        let passes = [0, 1, 125, 9000].map(Duration::from_millis).map(Controls::passes_worth_seeking);
        assert_eq!(passes, [12, 12, 8, 2]);
    }
}
