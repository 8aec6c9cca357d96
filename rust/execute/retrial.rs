//! Runs a mutant again after a failure, and weighs what comes of that. The caller starts the processes.

use crate::error::Result;
use crate::lab::Ran;
use crate::probe::{Steadiness, Trouble};

/// How often a mutant runs again after it has both failed and passed.
const MORE_RUNS: usize = 4;

pub enum Retried {
    Failed(Ran),
    /// The tests failed, though the mutant changed no value.
    Blameless(Ran),
    Passed(Ran),
    /// Why neither the passes nor the failures can be believed, and one of the latter.
    Erratic(String, Ran),
    /// The tests failed with no mutant.
    Unsteady(Trouble, Box<Ran>),
}

/// Some tests that failed with a mutant. Where tests run one at a time, nothing may come between these runs.
pub trait Retrial {
    /// Runs them with no mutant until they have passed so many times.
    async fn control(&self, passes: u32) -> Result<Steadiness>;
    async fn run_mutant(&self) -> Result<Ran>;
    /// The slot of a mutant that can act only through its guard.
    fn slot(&self) -> Option<u32>;

    async fn repeat(&self, needs_control: bool) -> Result<Retried> {
        let mut leaves_state = false;
        if needs_control {
            match self.control(1).await? {
                Steadiness::Steady { needed_clearing } => leaves_state = needed_clearing,
                Steadiness::Unsteady(trouble, ran) => return Ok(Retried::Unsteady(trouble, ran)),
            }
        }
        let again = self.run_mutant().await?;
        if again.passed() {
            return Ok(Retried::Passed(again));
        }
        if leaves_state {
            self.control(1).await?;
        }
        Ok(if again.is_blameless(self.slot()) { Retried::Blameless(again) } else { Retried::Failed(again) })
    }

    /// The tests failed and then passed. Finds out whether that is their own habit or the mutant's.
    async fn weigh(&self, pass: Ran) -> Result<Retried> {
        let passes = Steadiness::passes_worth_seeking(pass.usage.wall);
        if let Steadiness::Unsteady(trouble, ran) = self.control(passes).await? {
            return Ok(Retried::Unsteady(trouble, ran));
        }
        let mut failures = Vec::new();
        for _ in 0..MORE_RUNS {
            let ran = self.run_mutant().await?;
            failures.extend(Some(ran).filter(|ran| !ran.passed() && !ran.is_blameless(self.slot())));
        }
        let (failed, runs) = (failures.len() + 1, MORE_RUNS + 2);
        Ok(match failures.into_iter().next() {
            None => Retried::Passed(pass),
            Some(ran) if failed >= MORE_RUNS => Retried::Failed(ran),
            Some(ran) => {
                Retried::Erratic(format!("the tests failed with it in {failed} of {runs} runs"), ran)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::str::Chars;

    use futures_util::FutureExt;

    use super::*;
    use crate::lab::Ending;
    use crate::record::Hit;

    /// What each step gives. A control is `s` for steady, `c` for that after clearing, or `u` for unsteady. A
    /// run of the mutant is `+` for a pass, `-` for a failure, or `b` for one without an infection.
    struct Script(RefCell<Chars<'static>>);

    fn ran(step: char) -> Ran {
        assert!("+-b".contains(step));
        let mut ran = Ran::sample(if step == '+' { Ending::Passed } else { Ending::Failed }, "", &[]);
        ran.log.ambient.push(Hit::new(1, step != 'b'));
        ran
    }

    impl Retrial for Script {
        async fn control(&self, _: u32) -> Result<Steadiness> {
            Ok(match self.0.borrow_mut().next().unwrap() {
                step @ ('s' | 'c') => Steadiness::Steady { needed_clearing: step == 'c' },
                'u' => Steadiness::Unsteady(Trouble::Flaky, ran('-').into()),
                step => panic!("a control ran in place of {step}"),
            })
        }

        async fn run_mutant(&self) -> Result<Ran> {
            Ok(ran(self.0.borrow_mut().next().unwrap()))
        }

        fn slot(&self) -> Option<u32> {
            Some(1)
        }
    }

    fn play(steps: &'static str, action: impl AsyncFn(&Script) -> Result<Retried>) -> String {
        let script = Script(steps.chars().into());
        let retried = action(&script).now_or_never().unwrap().unwrap();
        assert_eq!(script.0.borrow().as_str(), "");
        match retried {
            Retried::Failed(_) => "failed".to_owned(),
            Retried::Blameless(_) => "blameless".to_owned(),
            Retried::Passed(_) => "passed".to_owned(),
            Retried::Erratic(why, _) => why,
            Retried::Unsteady(..) => "unsteady".to_owned(),
        }
    }

    #[test]
    fn a_repeat_follows_its_control_and_clears_up_after_a_mutant_that_leaves_state() {
        let bare = ["-", "+", "b"].map(|steps| play(steps, async |script| script.repeat(false).await));
        assert_eq!(bare, ["failed", "passed", "blameless"]);
        let controlled =
            ["s-", "c-s", "c+", "u"].map(|steps| play(steps, async |script| script.repeat(true).await));
        assert_eq!(controlled, ["failed", "failed", "passed", "unsteady"]);
    }

    #[test]
    fn after_a_failure_and_a_pass_only_a_clear_majority_decides() {
        let weigh = |steps| play(steps, async |script| script.weigh(ran('+')).await);
        assert_eq!(["u", "s++++", "s+bb+", "s-+--"].map(weigh), ["unsteady", "passed", "passed", "failed"]);
        assert_eq!(weigh("s+-+-"), "the tests failed with it in 3 of 6 runs");
    }
}
