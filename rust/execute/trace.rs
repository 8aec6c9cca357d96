//! What the processes that ran with a mutant did, and so which tests a finding rests on. No process is involved.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::plan;
use crate::instrument::{Effects, FunctionFacts};
use crate::lab::Ran;
use crate::probe::{Baseline, Footprint, Reach, TestSet};
use crate::record::Hit;

/// How far a mutant's influence may have gone beyond the tests that ran with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Spread {
    #[default]
    Nowhere,
    State,
    Everywhere,
}

#[derive(Default)]
pub struct Trace {
    pub functions: BTreeSet<u32>,
    pub began: TestSet,
    pub spread: Spread,
    pub is_incomplete: bool,
}

impl Trace {
    pub fn absorb(&mut self, other: Self) {
        self.functions.extend(other.functions);
        self.began.extend(other.began);
        self.spread = self.spread.max(other.spread);
    }

    /// Leaves out each test that went its usual way. If such a test matters, it is as one that did not run.
    pub fn add(
        &mut self,
        baseline: &Baseline,
        functions: &HashMap<u32, FunctionFacts>,
        slot: u32,
        ran: &Ran,
        observed: bool,
    ) {
        let log = &ran.log;
        let entered = |hits: &[Hit]| -> Vec<Hit> {
            hits.iter().copied().filter(|hit| functions.contains_key(&hit.slot())).collect()
        };
        let (infection, culprit) = (Hit::new(slot, true), ran.culprit());
        self.functions.extend(entered(&log.ambient).into_iter().map(Hit::slot));
        self.is_incomplete |= log.truncated;
        let mut is_disturbed = log.ambient.contains(&infection);
        if is_disturbed {
            self.spread = Spread::Everywhere;
        }
        for logged in &log.tests {
            let Some(test) = baseline.position(logged.index) else {
                self.is_incomplete = true;
                continue;
            };
            let (usual, entered) = (&baseline.tests[test], entered(&logged.hits));
            let effects = Effects::of(&entered, functions);
            let may_write = effects.writes_world()
                || effects.spawns()
                || entered.iter().any(|hit| !functions[&hit.slot()].writes.is_empty());
            let went_as_usual = !(logged.hits.contains(&infection) || is_disturbed && may_write)
                && (ran.passed() || culprit.is_some_and(|name| name != usual.name))
                && entered.iter().all(|hit| usual.hits.binary_search(hit).is_ok());
            if went_as_usual {
                continue;
            }
            self.functions.extend(entered.into_iter().map(Hit::slot));
            self.began.insert(test);
            let differs =
                || !baseline.footprint(logged, log, functions).differences(&usual.footprint).is_empty();
            let leaves_state =
                if observed { differs() } else { may_write || !usual.footprint.changes.is_empty() };
            if leaves_state {
                (is_disturbed, self.spread) = (true, self.spread.max(Spread::State));
            }
        }
    }

    /// The tests that could have a say in a finding. `witness` is `None` unless the mutant was detected, and
    /// `Some(None)` if that was outside any test. `seen` is the footprint of the trace's functions.
    pub fn tests_with_a_say(
        &self,
        baseline: &Baseline,
        reach: &Reach,
        seen: &Footprint,
        witness: Option<Option<usize>>,
    ) -> TestSet {
        match witness {
            _ if !baseline.ordered => baseline.everything(),
            Some(Some(witness)) => self.ahead_of_a_kill(baseline, reach, seen, witness),
            // A failure in TestMain's last checks may have been brought on by any test.
            Some(None) if self.began.is_empty() => TestSet::new(),
            Some(None) => baseline.everything(),
            None => self.around_a_survival(baseline, reach, seen),
        }
    }

    /// The tests that ran, those that a run would try before the witness, and those that set up state for them.
    fn ahead_of_a_kill(
        &self,
        baseline: &Baseline,
        reach: &Reach,
        seen: &Footprint,
        witness: usize,
    ) -> TestSet {
        let mut tests = self.began.clone();
        let is_tried_first = |test: usize| {
            baseline.tests[test].is_quick() && (test < witness || !baseline.tests[witness].is_quick())
        };
        tests.extend(
            reach
                .tests
                .iter()
                .filter(|&&(test, infected)| infected && is_tried_first(test))
                .map(|&(test, _)| test),
        );
        // What an earlier test left because of the mutant, any that uses the same state could undo.
        let may_rest_on_leftovers = self.spread > Spread::Nowhere && self.began.len() > 1;
        let sets_up = |&test: &usize| {
            let other = &baseline.tests[test].footprint;
            plan::may_precede(baseline, test, witness)
                && (seen.depends_on(other) || may_rest_on_leftovers && seen.shares_a_variable_with(other))
        };
        tests.extend((0..baseline.tests.len()).filter(sets_up));
        plan::with_setup(baseline, tests)
    }

    /// The tests that ran or reach the mutant, and those that share state with them.
    fn around_a_survival(&self, baseline: &Baseline, reach: &Reach, seen: &Footprint) -> TestSet {
        if self.spread == Spread::Everywhere || reach.ambient == Some(true) {
            return baseline.everything();
        }
        let mut tests = self.began.clone();
        tests.extend(reach.tests.iter().map(|&(test, _)| test));
        tests.extend((0..baseline.tests.len()).filter(|&test| {
            let footprint = &baseline.tests[test].footprint;
            seen.depends_on(footprint) || (self.spread == Spread::State && !footprint.touches.is_empty())
        }));
        plan::with_setup(baseline, tests)
    }
}

#[cfg(test)]
mod tests {
    use super::super::plan::tests::{READER, SLOT, VARIABLE, log_of, suite};
    use super::*;
    use crate::lab::Ending;
    use crate::record::Status;

    const WRITER: u32 = 12;
    const SPAWNER: u32 = 13;
    const SAVER: u32 = 14;
    const STRANGER: u32 = 15;

    /// Tests `0` and `1`, each of which usually enters every function but `STRANGER`.
    fn baseline() -> Baseline {
        let mut baseline = suite(&[(1, '-'), (1, '-')]);
        for test in &mut baseline.tests {
            test.name = test.index.to_string();
            test.hits = [READER, WRITER, SPAWNER, SAVER].map(|slot| Hit::new(slot, false)).into();
        }
        baseline
    }

    /// A pass of tests that each entered these functions. `SLOT` stands for an infection.
    fn ran(tests: &[&[u32]]) -> Ran {
        let mut ran = Ran::sample(Ending::Passed, "", &[]);
        for (index, slots) in (0..).zip(tests) {
            let hits = Vec::from_iter(slots.iter().map(|&slot| Hit::new(slot, slot == SLOT)));
            let mut test = log_of(index, &hits, &[]).tests.remove(0);
            (test.name, test.status) = (index.to_string(), Status::Passed);
            ran.log.tests.push(test);
        }
        ran
    }

    fn trace(baseline: &Baseline, ran: &Ran, observed: bool) -> Trace {
        let facts =
            |effects, writes: &[u32]| FunctionFacts { effects, writes: writes.into(), ..Default::default() };
        let functions = HashMap::from([
            (READER, facts(0, &[])),
            (WRITER, facts(0, &[VARIABLE])),
            (SPAWNER, facts(16, &[])),
            (SAVER, facts(4, &[])),
            (STRANGER, facts(0, &[])),
        ]);
        let mut trace = Trace::default();
        trace.add(baseline, &functions, SLOT, ran, observed);
        trace
    }

    fn began(ran: &Ran) -> Vec<usize> {
        Vec::from_iter(trace(&baseline(), ran, false).began)
    }

    #[test]
    fn a_test_is_traced_if_it_was_infected_strayed_or_may_be_to_blame() {
        let infected = trace(&baseline(), &ran(&[&[WRITER], &[SLOT, READER]]), false);
        assert_eq!((infected.began, infected.functions), ([1].into(), [READER].into()));
        assert_eq!(began(&ran(&[&[STRANGER], &[READER]])), [0]);
        let mut failed = Ran { ending: Ending::Failed, ..ran(&[&[], &[]]) };
        assert_eq!(began(&failed), [0, 1]);
        failed.log.tests[1].status = Status::Failed;
        assert_eq!(began(&failed), [1]);
    }

    #[test]
    fn once_state_may_differ_every_test_that_may_write_is_traced() {
        for function in [WRITER, SPAWNER, SAVER] {
            assert_eq!(began(&ran(&[&[SLOT, function], &[function]])), [0, 1]);
            assert_eq!(began(&ran(&[&[SLOT, function], &[READER]])), [0]);
            assert_eq!(began(&ran(&[&[SLOT, READER], &[function]])), [0]);
        }
        let mut at_start = ran(&[&[READER], &[WRITER]]);
        at_start.log.ambient = vec![Hit::new(SLOT, true), Hit::new(STRANGER, false)];
        let Trace { began, functions, spread, .. } = trace(&baseline(), &at_start, false);
        assert_eq!((began, functions, spread), ([1].into(), [WRITER, STRANGER].into(), Spread::Everywhere));
    }

    #[test]
    fn a_possible_write_spreads_unless_fingerprints_show_none() {
        let mut writing = ran(&[&[SLOT, WRITER]]);
        let spread = |ran: &Ran, observed| trace(&baseline(), ran, observed).spread;
        assert_eq!([spread(&writing, false), spread(&writing, true)], [Spread::State, Spread::Nowhere]);
        writing.log.tests[0].changed.insert(VARIABLE, 1);
        assert_eq!(spread(&writing, true), Spread::State);
        // The mutant may have kept it from a write that it usually makes.
        assert_eq!(trace(&suite(&[(1, 'w')]), &ran(&[&[SLOT]]), false).spread, Spread::State);
    }

    #[test]
    fn a_trace_is_incomplete_after_a_cut_log_or_an_unknown_test() {
        let is_incomplete = |ran: &Ran| trace(&baseline(), ran, false).is_incomplete;
        let mut cut = ran(&[]);
        cut.log.truncated = true;
        assert!(is_incomplete(&cut) && is_incomplete(&ran(&[&[], &[], &[]])) && !is_incomplete(&ran(&[&[]])));
    }

    #[test]
    fn traces_add_up() {
        let mut sum = trace(&baseline(), &ran(&[&[SLOT, READER]]), false);
        sum.absorb(trace(&baseline(), &ran(&[&[], &[SLOT, WRITER]]), false));
        assert_eq!(
            (sum.began, sum.functions, sum.spread),
            ([0, 1].into(), [READER, WRITER].into(), Spread::State)
        );
    }

    /// The trace's functions read the variable.
    fn with_a_say(
        baseline: &Baseline,
        began: &[usize],
        spread: Spread,
        reach: &Reach,
        witness: Option<Option<usize>>,
    ) -> Vec<usize> {
        let trace = Trace { began: began.iter().copied().collect(), spread, ..Trace::default() };
        let seen = Footprint { touches: [VARIABLE].into(), ..Footprint::default() };
        Vec::from_iter(trace.tests_with_a_say(baseline, reach, &seen, witness))
    }

    #[test]
    fn a_kill_rests_on_the_infecting_tests_that_would_be_tried_first() {
        let baseline = suite(&[(1, '-'), (99, '-'), (1, '-'), (1, '-'), (99, '-'), (1, '-')]);
        let reach = Reach { tests: (0..6).map(|test| (test, test != 2)).collect(), ambient: None };
        let ahead_of = |test| with_a_say(&baseline, &[test], Spread::Nowhere, &reach, Some(Some(test)));
        assert_eq!((ahead_of(3), ahead_of(4)), (vec![0, 3], vec![0, 3, 4, 5]));
    }

    #[test]
    fn a_kill_rests_on_its_setup_and_on_whatever_could_undo_leftovers() {
        let baseline = suite(&[(1, 'w'), (1, '-'), (1, 'r'), (1, '-'), (1, '-'), (1, 'w')]);
        let say = |began, spread| with_a_say(&baseline, began, spread, &Reach::default(), Some(Some(4)));
        assert_eq!((say(&[4], Spread::State), say(&[1, 4], Spread::Nowhere)), (vec![0, 4], vec![0, 1, 4]));
        assert_eq!(say(&[1, 4], Spread::State), [0, 1, 2, 4]);
    }

    #[test]
    fn a_survival_rests_on_all_that_reach_it_or_use_what_it_spread_to() {
        let mut baseline = suite(&[(1, '-'), (1, '-'), (1, 'w'), (1, 'r'), (1, '-')]);
        let reach = |ambient| Reach { tests: vec![(1, false)], ambient: Some(ambient) };
        let say = |spread, ambient| with_a_say(&baseline, &[0], spread, &reach(ambient), None);
        assert_eq!(
            (say(Spread::Nowhere, false), say(Spread::State, false)),
            (vec![0, 1, 2], vec![0, 1, 2, 3])
        );
        assert_eq!([say(Spread::Everywhere, false).len(), say(Spread::Nowhere, true).len()], [5, 5]);
        let outside_tests = |began| with_a_say(&baseline, began, Spread::Nowhere, &reach(true), Some(None));
        assert_eq!([outside_tests(&[]).len(), outside_tests(&[0]).len()], [0, 5]);
        baseline.ordered = false;
        assert_eq!(with_a_say(&baseline, &[], Spread::Nowhere, &reach(false), None).len(), 5);
    }
}
