//! What one failure with a mutant shows, and what it would take to show more. No process is involved.

use std::collections::HashMap;

use super::burden::Burden;
use super::fidelity::{Failure, Fidelity};
use super::plan;
use crate::instrument::{Effects, FunctionFacts};
use crate::lab::Ran;
use crate::probe::{Alone, Baseline, TestSet};

/// The run of a mutant that failed, with what is known of its suite.
pub struct Suspect<'a> {
    pub baseline: &'a Baseline,
    pub functions: &'a HashMap<u32, FunctionFacts>,
    pub trusted: &'a TestSet,
    pub is_entangled: bool,
    pub set: &'a TestSet,
    /// `None` unless the mutant can act only through its guard.
    pub slot: Option<u32>,
    pub ran: &'a Ran,
    pub culprit: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Evidence {
    pub fidelity: Fidelity,
    burden: Burden,
    /// What would be asked of the culprit if it needed none of the other tests.
    own_burden: Burden,
    is_guarded: bool,
    is_blameless: bool,
    has_culprit: bool,
    is_whole_suite: bool,
    /// No other test of the run can have had a part in the failure.
    is_culprit_s_own: bool,
}

/// What to do with the culprit alone. A repeat says whether it needs a control.
#[derive(Debug, PartialEq)]
pub enum Step {
    Believe,
    Repeat(bool),
    /// Only if it goes its usual way after the set-up that it was seen to need.
    RepeatIfAlike(bool),
    Nothing,
}

impl Suspect<'_> {
    pub fn evidence(&self) -> Evidence {
        let Self { baseline, set, ran, .. } = *self;
        let (fidelity, alone) = (self.fidelity(), TestSet::from_iter(self.culprit));
        Evidence {
            fidelity,
            burden: Burden::of(ran, self.effects()),
            own_burden: Burden::of(ran, baseline.effects_in_a_shared_world(&alone)),
            is_guarded: self.slot.is_some(),
            is_blameless: ran.is_blameless(self.slot),
            has_culprit: self.culprit.is_some(),
            is_whole_suite: set.len() == baseline.tests.len(),
            is_culprit_s_own: *set == alone || (ran.ran_away() && fidelity.is_undisturbed),
        }
    }

    fn fidelity(&self) -> Fidelity {
        let Self { baseline, functions, set, ran, .. } = *self;
        let fidelity = match (self.slot, self.culprit) {
            _ if set.len() == baseline.tests.len() => return Fidelity::all(true),
            (Some(slot), Some(culprit)) => {
                Failure { baseline, functions, set, slot, log: &ran.log, culprit }.fidelity(self.trusted)
            }
            (slot, _) => Fidelity::all(slot.is_some() && ran.log.tests.is_empty()),
        };
        Fidelity { has_all_setup: fidelity.has_all_setup && !self.is_entangled, ..fidelity }
    }

    /// What the tests that can have had a part in the failure may do.
    fn effects(&self) -> Effects {
        let Self { baseline, set, .. } = *self;
        let mut involved = match self.culprit {
            Some(test) => plan::with_setup(baseline, [test].into()),
            None if self.ran.culprit().is_some() => return Effects::ALL,
            None => set.clone(),
        };
        involved.extend(set.iter().filter(|&&test| baseline.tests[test].footprint.left_goroutines > 0));
        baseline.effects_in_a_shared_world(&involved)
    }
}

impl Evidence {
    /// Nothing but the mutant can have caused the failure, if these tests pass without it.
    fn is_plain(self) -> bool {
        self.fidelity.is_whole() && self.burden == Burden::None && !self.is_blameless
    }

    /// The baseline is all the control that it needs.
    pub fn is_conclusive(self) -> bool {
        self.is_plain() && (self.is_whole_suite || !self.has_culprit)
    }

    /// The culprit alone is the cheapest control, and the cheapest thing to run again.
    pub fn may_stand_alone(self) -> bool {
        self.is_guarded && !self.is_blameless && self.fidelity.has_seen_setup
    }

    /// `by_itself` is what the culprit does with no mutant and no other test.
    pub fn step_alone(self, by_itself: Alone) -> Step {
        let needs_control = self.burden == Burden::Control;
        match by_itself {
            Alone::Fails => Step::Nothing,
            _ if self.is_plain() => Step::Believe,
            // A test that needs none of the others is not touched by what they may do.
            Alone::Alike if self.own_burden == Burden::None && self.is_culprit_s_own => Step::Believe,
            Alone::Alike => Step::Repeat(self.own_burden == Burden::Control),
            Alone::Passes if self.fidelity.has_all_setup => Step::Repeat(needs_control),
            Alone::Passes => Step::RepeatIfAlike(needs_control),
        }
    }

    /// For a repeat of all the tests that ran.
    pub fn needs_control(self) -> bool {
        self.burden == Burden::Control || self.is_blameless || !self.is_whole_suite
    }
}

#[cfg(test)]
mod tests {
    use super::super::plan::tests::{SLOT, log_of, suite};
    use super::*;
    use crate::lab::{Ending, Overrun};
    use crate::record::{Hit, Status};

    /// Test 0 sets a variable that test 1 reads. Test 2 uses a service, and test 3 nothing.
    fn baseline() -> Baseline {
        let mut baseline = suite(&[(1, 'w'), (1, 'r'), (1, '-'), (1, '-')]);
        baseline.tests[2].footprint.effects = Effects::ALL;
        baseline
    }

    fn failure_in(test: u32) -> Ran {
        Ran { log: log_of(test, &[Hit::new(SLOT, true)], &[]), ..Ran::sample(Ending::Failed, "", &[]) }
    }

    fn evidence(baseline: &Baseline, set: &[usize], ran: &Ran, adjust: fn(&mut Suspect)) -> Evidence {
        let (functions, trusted, set) =
            (&HashMap::new(), &baseline.everything(), &set.iter().copied().collect());
        let (slot, culprit) = (Some(SLOT), ran.log.tests.first().map(|test| test.index as usize));
        let mut suspect =
            Suspect { baseline, functions, trusted, is_entangled: false, set, slot, ran, culprit };
        adjust(&mut suspect);
        suspect.evidence()
    }

    fn of(set: &[usize], ran: &Ran) -> Evidence {
        evidence(&baseline(), set, ran, |_| ())
    }

    fn steps(evidence: Evidence) -> [Step; 3] {
        [Alone::Fails, Alone::Passes, Alone::Alike].map(|by_itself| evidence.step_alone(by_itself))
    }

    #[test]
    fn only_a_repeatable_failure_of_the_whole_suite_or_of_start_up_is_conclusive() {
        let all = [0, 1, 2, 3];
        assert!(of(&all, &failure_in(3)).is_conclusive() && !of(&all, &failure_in(3)).needs_control());
        assert!(!of(&all, &failure_in(2)).is_conclusive() && of(&all, &failure_in(2)).needs_control());
        assert!(!of(&[3], &failure_in(3)).is_conclusive() && of(&[3], &failure_in(3)).needs_control());
        let mut at_start = Ran::sample(Ending::Failed, "", &[]);
        at_start.log.ambient.push(Hit::new(SLOT, true));
        assert!(of(&[3], &at_start).is_conclusive() && !of(&[2], &at_start).is_conclusive());
        assert!(!evidence(&baseline(), &[3], &at_start, |suspect| suspect.slot = None).is_conclusive());
        assert!(
            !evidence(&baseline(), &[3], &at_start, |suspect| suspect.is_entangled = true).is_conclusive()
        );
        assert!(
            evidence(&baseline(), &all, &failure_in(3), |suspect| suspect.is_entangled = true)
                .is_conclusive()
        );
        let mut in_teardown = failure_in(3);
        in_teardown.log.tests[0].status = Status::Passed;
        assert!(!evidence(&baseline(), &[3], &in_teardown, |suspect| suspect.culprit = None).is_conclusive());
    }

    #[test]
    fn a_failure_without_an_infection_or_in_an_unknown_test_needs_a_control() {
        let blameless = of(&[0, 1, 2, 3], &Ran { log: log_of(3, &[], &[]), ..failure_in(3) });
        assert!(!blameless.is_conclusive() && !blameless.may_stand_alone() && blameless.needs_control());
        let unknown = Ran::sample(Ending::Failed, "--- FAIL: TestNew (0s)", &[]);
        assert!(evidence(&suite(&[(1, '-')]), &[0], &unknown, |suspect| suspect.slot = None).needs_control());
    }

    #[test]
    fn a_culprit_stands_alone_only_under_a_guard_and_after_its_setup() {
        assert!(of(&[0, 1], &failure_in(1)).may_stand_alone() && !of(&[1], &failure_in(1)).may_stand_alone());
        let rebuilt = evidence(&baseline(), &[0, 1, 2, 3], &failure_in(3), |suspect| suspect.slot = None);
        assert!(!rebuilt.may_stand_alone());
    }

    #[test]
    fn the_culprit_alone_is_repeated_unless_it_would_do_the_same_again() {
        use Step::*;
        assert_eq!(steps(of(&[3], &failure_in(3))), [Nothing, Believe, Believe]);
        assert_eq!(steps(of(&[2], &failure_in(2))), [Nothing, Repeat(true), Repeat(true)]);
        let entangled =
            |set, ran| steps(evidence(&baseline(), set, ran, |suspect| suspect.is_entangled = true));
        let (failed, spun) =
            (failure_in(3), Ran { ending: Ending::Stopped(Overrun::Steps), ..failure_in(3) });
        assert_eq!(entangled(&[3], &failed), [Nothing, RepeatIfAlike(false), Believe]);
        assert_eq!(entangled(&[2, 3], &failed), [Nothing, RepeatIfAlike(false), Repeat(false)]);
        assert_eq!(entangled(&[2, 3], &spun), [Nothing, RepeatIfAlike(false), Believe]);
    }

    #[test]
    fn a_test_that_leaves_a_goroutine_has_a_part_in_later_failures() {
        let mut baseline = baseline();
        baseline.tests[2].footprint.left_goroutines = 1;
        let [_, passes, alike] = steps(evidence(&baseline, &[2, 3], &failure_in(3), |_| ()));
        assert_eq!((passes, alike), (Step::Repeat(true), Step::Repeat(false)));
    }
}
