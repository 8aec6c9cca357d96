//! How much more it takes before a failure of the whole suite is believed.

use std::time::Duration;

use crate::baseline::Baseline;
use crate::instrument::Effects;
use crate::runner::{Ending, Overrun, RunResult};

/// A failure that took longer than this may be a test's own deadline passing on a busy machine.
const PROMPT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProofNeeded {
    /// The test would do the same again, so its pass in the baseline is the control.
    None,
    /// It depends on chance, and must fail again.
    Repeat,
    /// It uses what others can disturb, and must pass without the mutant and then fail again.
    Control,
}

impl ProofNeeded {
    pub fn of(failure: &RunResult, effects: Effects) -> Self {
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

/// What the failing test may do, with whatever the mutant led the process into.
pub fn effects_in(failure: &RunResult, baseline: &Baseline) -> Effects {
    let all = baseline.effects(None);
    let usual = match baseline.failed_in(failure) {
        Some(test) => baseline.effects(Some(&[test].into())),
        None if failure.log.tests.is_empty() && failure.failing_test().is_some() => Effects::UNKNOWN,
        None => all,
    };
    let unusual = baseline.unusual_hits(&failure.log);
    let mut effects = usual | Effects::of(unusual, &baseline.functions);
    let is_unordered = failure.log.tests.iter().any(|test| test.is_parallel || test.state_changed != 0);
    if !baseline.has_passed && (is_unordered || failure.output.contains("-test.shuffle ")) {
        effects |= Effects::VARIES;
    }
    // A test that only reads is still at the mercy of any that can leave something, under another mutant too.
    if effects.reads_world() && all.is_external() { effects | Effects::EXTERNAL } else { effects }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Usage;

    fn needed(ending: Ending, milliseconds: u64, output: &str, effects: Effects) -> ProofNeeded {
        let usage = Usage { wall: Duration::from_millis(milliseconds), ..Usage::default() };
        ProofNeeded::of(&RunResult { usage, ..RunResult::sample(ending, output, &[]) }, effects)
    }

    #[test]
    fn the_proof_grows_with_what_else_could_have_caused_the_failure() {
        let (pure, by_chance) = (Effects::empty(), Effects::VARIES);
        let (spun, waited) = (Ending::Stopped(Overrun::Steps), Ending::Stopped(Overrun::Idle(PROMPT)));
        assert_eq!(needed(Ending::Failed, 900, "", pure), ProofNeeded::None);
        assert_eq!(needed(spun, 900, "", by_chance), ProofNeeded::None);
        assert_eq!(needed(Ending::Failed, 100, "", by_chance), ProofNeeded::Repeat);
        assert_eq!(needed(Ending::Failed, 101, "", by_chance), ProofNeeded::Control);
        assert_eq!(needed(waited, 900, "", pure), ProofNeeded::Control);
        assert_eq!(needed(spun, 1, "", Effects::UNKNOWN), ProofNeeded::Control);
        assert_eq!(needed(Ending::Failed, 1, "open x: too many open files", pure), ProofNeeded::Control);
    }
}
