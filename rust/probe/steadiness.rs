//! Whether tests pass with no mutant, from as few runs as will show it. The caller starts the processes.

use std::time::Duration;

use crate::error::Result;
use crate::lab::Ran;

/// Failures before the first pass may come from what a mutant left behind, which a run of the tests often clears up.
const CLEARING_RUNS: usize = 3;
const SEARCH_FOR_FLAKINESS: Duration = Duration::from_secs(1);

pub enum Steadiness {
    Steady {
        needed_clearing: bool,
    },
    /// With the failure that shows it.
    Unsteady(Trouble, Box<Ran>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    Flaky,
    /// They failed while other processes could use the same services.
    Unsheltered,
    NeverPasses,
}

impl Steadiness {
    /// Runs the tests until they have passed so many times in a row. They are external if they use what other
    /// processes can disturb, and alone if no other may use that meanwhile. `run` gives only failures.
    pub async fn check(
        passes: u32,
        is_external: bool,
        is_alone: bool,
        mut run: impl AsyncFnMut() -> Result<Option<Ran>>,
    ) -> Result<Self> {
        let (mut passed, mut failed) = (0, Vec::new());
        while passed < passes {
            let Some(ran) = run().await? else {
                passed += 1;
                continue;
            };
            let trouble = if is_external && !is_alone {
                Trouble::Unsheltered
            } else if passed > 0 {
                Trouble::Flaky
            } else if failed.len() + 1 == CLEARING_RUNS {
                Trouble::NeverPasses
            } else {
                failed.push(ran);
                continue;
            };
            return Ok(Self::Unsteady(trouble, ran.into()));
        }
        Ok(match failed.into_iter().next() {
            // They use nothing in which a mutant could have left anything.
            Some(ran) if !is_external => Self::Unsteady(Trouble::Flaky, ran.into()),
            first => Self::Steady { needed_clearing: first.is_some() },
        })
    }

    /// How many passes to ask of tests that depend on chance, and take this long.
    pub fn passes_worth_seeking(duration: Duration) -> u32 {
        (SEARCH_FOR_FLAKINESS.div_duration_f32(duration) as u32).clamp(2, 12)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::lab::Ending;

    /// `runs` has a `+` for each pass, and all of them must be needed. A steady answer is whether it took clearing.
    fn check(runs: &str, is_external: bool, is_alone: bool) -> std::result::Result<bool, Trouble> {
        let mut runs = runs.chars().map(|run| if run == '+' { Ending::Passed } else { Ending::Failed });
        let run = async || Ok(Some(Ran::sample(runs.next().unwrap(), "", &[])).filter(|ran| !ran.passed()));
        let steadiness = Steadiness::check(2, is_external, is_alone, run).now_or_never().unwrap().unwrap();
        assert_eq!(runs.next(), None);
        match steadiness {
            Steadiness::Steady { needed_clearing } => Ok(needed_clearing),
            Steadiness::Unsteady(trouble, ran) => {
                assert!(!ran.passed());
                Err(trouble)
            }
        }
    }

    #[test]
    fn only_tests_that_use_services_alone_may_fail_before_they_pass() {
        assert_eq!([check("++", false, false), check("++", true, false)], [Ok(false); 2]);
        assert_eq!(check("--++", true, true), Ok(true));
        assert_eq!([check("-++", false, true), check("-++", false, false)], [Err(Trouble::Flaky); 2]);
        assert_eq!([check("+-", true, true), check("+-", false, false)], [Err(Trouble::Flaky); 2]);
        assert_eq!([check("-", true, false), check("+-", true, false)], [Err(Trouble::Unsheltered); 2]);
        assert_eq!([check("---", true, true), check("---", false, false)], [Err(Trouble::NeverPasses); 2]);
    }

    #[test]
    fn the_search_for_flakiness_takes_about_a_second() {
        let passes = [0, 1, 125, 9000].map(Duration::from_millis).map(Steadiness::passes_worth_seeking);
        assert_eq!(passes, [12, 12, 8, 2]);
    }
}
