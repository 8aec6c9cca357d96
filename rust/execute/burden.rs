//! How much more it takes before a failure is believed. No process is involved.

use std::time::Duration;

use crate::instrument::Effects;
use crate::lab::{Ending, Overrun, Ran};

/// A failure that took longer than this may be a test's own deadline passing on a busy machine.
const PROMPT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Burden {
    /// The tests would do the same again, so their pass in the baseline is the control.
    None,
    /// They depend on chance, and must fail again.
    Repeat,
    /// They use what others can disturb, and must pass without the mutant and then fail again.
    Control,
}

impl Burden {
    /// `effects` are those of the tests that had a part in the failure.
    pub fn of(failure: &Ran, effects: Effects) -> Self {
        let only_waited = matches!(failure.ending, Ending::Stopped(Overrun::Idle(_) | Overrun::Timeout(_)));
        if effects.is_external() || failure.met_a_shortage() {
            Self::Control
        } else if failure.ran_away() || (effects.is_deterministic() && !only_waited) {
            Self::None
        } else if failure.usage.wall > PROMPT {
            Self::Control
        } else {
            Self::Repeat
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Usage;

    fn burden(ending: Ending, milliseconds: u64, output: &str, effects: Effects) -> Burden {
        let usage = Usage { wall: Duration::from_millis(milliseconds), ..Usage::default() };
        Burden::of(&Ran { usage, ..Ran::sample(ending, output, &[]) }, effects)
    }

    #[test]
    fn the_burden_grows_with_what_else_could_have_caused_the_failure() {
        let (pure, chancy) = (Effects::default(), Effects::default().varying());
        let (spun, waited) = (Ending::Stopped(Overrun::Steps), Ending::Stopped(Overrun::Idle(PROMPT)));
        assert_eq!(burden(Ending::Failed, 900, "", pure), Burden::None);
        assert_eq!(burden(spun, 900, "", chancy), Burden::None);
        assert_eq!(burden(Ending::Failed, 100, "", chancy), Burden::Repeat);
        assert_eq!(burden(Ending::Failed, 101, "", chancy), Burden::Control);
        assert_eq!(burden(waited, 900, "", pure), Burden::Control);
        assert_eq!(burden(spun, 1, "", Effects::ALL), Burden::Control);
        assert_eq!(burden(Ending::Failed, 1, "open x: too many open files", pure), Burden::Control);
    }
}
