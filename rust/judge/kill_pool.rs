//! Confirms many kills in one process.
//!
//! Each mutant has failed a test that ran without the rest of the suite. By hand, earlier tests run first,
//! and may leave state with which that test passes. So the suite runs in order with no mutant, and on
//! reaching each killer the hook repeats it: with one mutant, with none, with the next, with none. For
//! mutants 1 and 2, both killed by `TestB`:
//!
//! ```text
//! TestA   TestB(1) TestB(none) TestB(2) TestB(none) TestB(1) TestB(none)   TestB   TestC ...
//! ```
//!
//! A kill is confirmed if its repeat fails, and later ones with no mutant pass until one enters just the
//! functions that the test did in the baseline. The first mutant comes again at the end, so that it
//! fails both in the state that the earlier tests left and in the state that the repeats did. Whatever
//! behaves otherwise is left to a run of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{Knowledge, Mutants, PoolAnswer, QUICKER_ALONE, RunRequest};
use crate::baseline::{Baseline, Test, TestId};
use crate::record::{Hit, LoggedRepeat, MOST_REPEATS, Repeat, Status, Stopping, TestKind};
use crate::runner::RunResult;

/// The mutant in a slot fails a top-level test or spec.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KillClaim {
    pub slot: u32,
    pub test: TestId,
    /// It has failed the whole suite there, so the pool need only show that this was no accident.
    pub has_failed_in_order: bool,
    /// How long its repeat is likely to take.
    pub duration: Duration,
}

impl KillClaim {
    /// Gives `None` where a repeat of the test that holds `failed` could not show what it does by hand.
    pub fn new(slot: u32, failed: TestId, known: &Knowledge) -> Option<Self> {
        let (baseline, id) = (known.baseline, known.baseline.tests.outer(failed));
        let test = &baseline.tests[id];
        // Ginkgo runs once in a process, and refuses the flag that keeps parallel tests apart.
        let can_be_repeated = matches!(test.kind, TestKind::Test | TestKind::Spec)
            && !baseline.tests.runs_specs(id)
            && !(test.is_parallel && baseline.has_specs());
        let is_on_from_the_start = baseline.reach(slot).is_none_or(|reach| reach.outside == Some(true));
        let is_healthy = !known.health.runs_one_at_a_time && !known.health.flaky.contains(&test.name);
        (can_be_repeated && !test.may_change_anything() && !is_on_from_the_start && is_healthy)
            .then_some(Self { slot, test: id, has_failed_in_order: false, duration: test.duration })
    }

    /// Claims can share a pool if this is the same. Repeats of a test that changes state would leave
    /// other state for later tests than they find by hand, so it gets a pool to itself.
    pub fn pool(&self, baseline: &Baseline) -> Option<TestId> {
        baseline.tests[self.test].changes_state().then_some(self.test)
    }
}

/// A test's claims are given up after so many runs in a row in which it was repeated and none was confirmed,
/// or after more if it has many. All claims are, after so many in which no repeat began.
const MOST_FRUITLESS_RUNS: usize = 3;
/// Passing is what costs in a test that is not cheap, so only so many of its mutants in a row get one control.
const MUTANTS_FOR_A_SLOW_CONTROL: usize = 16;

/// Such a test runs to its end, and has a control after each mutant.
fn is_cheap(test: &Test) -> bool {
    test.duration < Duration::from_millis(2)
}

/// A repeat of a test, with the mutant of one claim or with none.
type Planned = (TestId, Option<usize>);

pub struct KillPool {
    claims: Vec<KillClaim>,
    /// For each claim, once it is known.
    answers: Vec<Option<PoolAnswer>>,
    planned: Vec<Planned>,
    /// By the test that was repeated in them, if any.
    fruitless_runs: BTreeMap<Option<TestId>, usize>,
}

impl KillPool {
    /// Whether more claims would save little, since the rest of the suite is a small part of the run already.
    /// `repeated` is how long the claims' tests take together.
    pub fn is_full(claims: usize, repeated: Duration, baseline: &Baseline) -> bool {
        const MOST_REPEATS_OF_A_CLAIM: usize = 4;
        const FEW_CLAIMS: usize = 16;
        const LONG_WAIT: Duration = Duration::from_secs(3);
        const LEAST_WORTH_A_POOL: Duration = Duration::from_millis(50);
        // A suite that mostly waits costs little to run again, and its pools can wait side by side.
        let whole = baseline.whole_run();
        let limit = (24 * whole.min(baseline.usage.cpu)).max(whole / 4).max(LEAST_WORTH_A_POOL);
        // Each pool repeats a test three times more than it has claims for it.
        let is_worth_the_controls = claims >= FEW_CLAIMS || repeated > LONG_WAIT;
        claims == MOST_REPEATS / MOST_REPEATS_OF_A_CLAIM || repeated > limit && is_worth_the_controls
    }

    pub fn new(claims: Vec<KillClaim>) -> Self {
        Self {
            answers: vec![None; claims.len()],
            claims,
            planned: Vec::new(),
            fruitless_runs: BTreeMap::new(),
        }
    }

    /// Gives `None` once every claim has its answer.
    pub fn next_run(&mut self, baseline: &Baseline) -> Option<RunRequest> {
        let mut by_test: BTreeMap<TestId, Vec<usize>> = BTreeMap::new();
        for claim in (0..self.claims.len()).filter(|&claim| self.answers[claim].is_none()) {
            by_test.entry(self.claims[claim].test).or_default().push(claim);
        }
        self.planned.clear();
        for (test, mut claims) in by_test {
            // What another process left outside may fail the first repeat, whatever its mutant.
            if claims.len() > 1 || baseline.may_leave_something(Some(&[test].into())) {
                claims.push(claims[0]);
            }
            let (is_cheap, last) = (is_cheap(&baseline.tests[test]), claims.len() - 1);
            for (place, claim) in claims.into_iter().enumerate() {
                self.planned.push((test, Some(claim)));
                let has_control = is_cheap || place % MUTANTS_FOR_A_SLOW_CONTROL == 0 || place == last;
                self.planned.extend(has_control.then_some((test, None)));
            }
        }
        let repeat = |&(id, claim): &Planned| {
            let test = &baseline.tests[id];
            // A test that runs to its end cleans up after itself, and a cheap one loses little by that.
            let stopping = match is_cheap(test) {
                true => Stopping::RunToTheEnd,
                false if baseline.may_leave_something(Some(&[id].into())) => Stopping::SkipLaterTests,
                false => Stopping::AtOnce,
            };
            let slot = claim.map(|claim| self.claims[claim].slot);
            Repeat { test: test.name_hash(), slot, is_parallel: test.is_parallel, stopping }
        };
        let repeats = Mutants::InTurn(self.planned.iter().map(repeat).collect());
        (!self.planned.is_empty())
            .then(|| RunRequest::tentative("to confirm kills in the suite's own order", repeats, None))
    }

    pub fn step(&mut self, result: &RunResult, baseline: &Baseline) {
        let mut ran: Vec<Option<&LoggedRepeat>> = vec![None; self.planned.len()];
        // Any repeat may have failed only because a write was refused.
        let repeats = result.log.repeats.iter().filter(|_| result.refused.is_none());
        for repeat in repeats.filter(|repeat| repeat.number < self.planned.len()) {
            ran[repeat.number] = Some(repeat);
        }
        let repeats: Vec<(Planned, Option<&LoggedRepeat>)> = self.planned.iter().copied().zip(ran).collect();
        let begun = repeats.chunk_by(|a, b| a.0.0 == b.0.0).filter(|of_one_test| of_one_test[0].1.is_some());
        let mut has_begun = false;
        for of_one_test in begun {
            has_begun = true;
            let is_fruitful = self.judge_repeats(of_one_test, baseline);
            self.count_run(Some(of_one_test[0].0.0), is_fruitful);
        }
        self.count_run(None, has_begun);
    }

    fn count_run(&mut self, test: Option<TestId>, is_fruitful: bool) {
        let runs = self.fruitless_runs.entry(test).or_default();
        *runs = if is_fruitful { 0 } else { *runs + 1 };
        let claims = self.claims.iter().filter(|claim| Some(claim.test) == test).count();
        if *runs == MOST_FRUITLESS_RUNS.max(claims / 8) {
            self.refuse(|claim| test.is_none_or(|test| claim.test == test), "its pool made no headway");
        }
    }

    /// Says whether any claim was confirmed. One that gets no answer is repeated in the next run.
    fn judge_repeats(&mut self, repeats: &[(Planned, Option<&LoggedRepeat>)], baseline: &Baseline) -> bool {
        let (test, first) = repeats[0].0;
        let usual = &baseline.tests.functions_of(test, &baseline.functions) - &baseline.in_background;
        let went_as_usual = |control: &LoggedRepeat| {
            let slots = control
                .hits
                .iter()
                .map(|hit| hit.slot())
                .filter(|slot| !baseline.in_background.contains(slot));
            let entered: BTreeSet<u32> = slots.filter(|slot| baseline.functions.contains_key(slot)).collect();
            // A test that fills a cache has less to do the next time, and a parallel one was credited with others' work.
            let known = &baseline.tests[test];
            let may_do_less = known.varies || known.changes_state() || known.is_parallel;
            if may_do_less { entered.is_subset(&usual) } else { entered == usual }
        };
        // Failures wait for a control that passes, and then for one that also takes the usual way.
        let (mut failed, mut controlled, mut confirmed) = (Vec::new(), Vec::new(), Vec::new());
        let (mut refused, mut is_complete, mut is_in_doubt) = (Vec::new(), true, false);
        for &((_, claim), repeat) in repeats {
            let Some(repeat) = repeat else {
                is_complete = false;
                break;
            };
            let is_infected =
                claim.is_some_and(|claim| repeat.hits.contains(&Hit::new(self.claims[claim].slot, true)));
            match (claim, repeat.status) {
                (Some(claim), Status::Failed) if is_infected => failed.push((claim, repeat)),
                (Some(claim), Status::Passed) if is_infected => {
                    // Unless the test's own change explains that, it depends on state that fingerprints miss.
                    is_in_doubt |= !baseline.tests[test].changes_state();
                    refused.push((claim, "it passed in its repeat"));
                }
                (Some(claim), Status::Unfinished) => refused.push((claim, "its repeat ended the process")),
                (Some(claim), _) => refused.push((claim, "it took no effect in its repeat")),
                (None, Status::Passed) => {
                    controlled.append(&mut failed);
                    let is_usual = went_as_usual(repeat);
                    let is_shown =
                        |&mut (claim, _): &mut (usize, _)| is_usual || self.claims[claim].has_failed_in_order;
                    confirmed.extend(controlled.extract_if(.., is_shown));
                }
                (None, _) => {
                    refused.extend(
                        failed.drain(..).map(|(claim, _)| (claim, "its test then failed with no mutant")),
                    );
                    is_complete = false;
                    break;
                }
            }
        }
        if is_complete {
            let why = "its test then took another way than in the baseline";
            refused.extend(controlled.into_iter().map(|(claim, _)| (claim, why)));
        }
        refused.into_iter().for_each(|(claim, why)| self.answers[claim] = Some(Err(why)));
        if is_in_doubt {
            let rests_on_the_order = |claim: &KillClaim| claim.test == test && !claim.has_failed_in_order;
            self.refuse(rests_on_the_order, "its test passed with another mutant that fails it alone");
        }
        // The first mutant has yet to fail a second time.
        confirmed
            .retain(|&(claim, _)| self.answers[claim].is_none() && (is_complete || Some(claim) != first));
        confirmed.iter().for_each(|(claim, repeat)| self.answers[*claim] = Some(Ok(repeat.hits.clone())));
        !confirmed.is_empty()
    }

    /// Leaves alone the claims that have their answer.
    fn refuse(&mut self, is_meant: impl Fn(&KillClaim) -> bool, why: &'static str) {
        for (_, answer) in self.claims.iter().zip(&mut self.answers).filter(|(claim, _)| is_meant(claim)) {
            answer.get_or_insert(Err(why));
        }
    }

    pub fn open_claims(&self) -> usize {
        self.answers.iter().filter(|answer| answer.is_none()).count()
    }

    pub fn into_answers(self) -> Vec<PoolAnswer> {
        self.answers.into_iter().map(|answer| answer.unwrap_or(QUICKER_ALONE)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::baseline::sample::baseline;

    /// What a repeat does: its status, and whether its mutant took effect.
    type Behaviour = (Status, bool);
    const KILLS: Behaviour = (Status::Failed, true);
    const CLEAN: Behaviour = (Status::Passed, false);
    const DIRTY: Behaviour = (Status::Failed, false);

    fn claim(slot: u32, test: TestId) -> KillClaim {
        KillClaim { slot, test, has_failed_in_order: false, duration: Duration::ZERO }
    }

    /// Mutants 1 to 3 are claimed for the first test and 4 for the second. `behave` takes the mutant of a
    /// repeat and that of the one before. Gives which were confirmed, and how many processes that took.
    fn confirm(behave: impl Fn(Option<u32>, Option<u32>) -> Behaviour) -> (Vec<u32>, usize) {
        let claims = Vec::from_iter((1..=4).map(|slot| claim(slot, usize::from(slot == 4))));
        confirm_claims(claims, behave)
    }

    fn confirm_claims(
        claims: Vec<KillClaim>,
        behave: impl Fn(Option<u32>, Option<u32>) -> Behaviour,
    ) -> (Vec<u32>, usize) {
        let baseline = baseline(&[("A", 1), ("B", 1)], &[]);
        let (mut pool, mut processes) = (KillPool::new(claims), 0);
        while let Some(RunRequest { mutants: Mutants::InTurn(repeats), .. }) = pool.next_run(&baseline) {
            let (mut result, mut before) = (RunResult::default(), None);
            for (number, repeat) in repeats.iter().enumerate() {
                let (status, is_infected) = behave(repeat.slot, std::mem::replace(&mut before, repeat.slot));
                let hits = Vec::from_iter(repeat.slot.map(|slot| Hit::new(slot, is_infected)));
                result.log.repeats.push(LoggedRepeat { number, status, hits });
                if status == Status::Unfinished || repeat.slot.is_none() && status == Status::Failed {
                    break;
                }
            }
            pool.step(&result, &baseline);
            processes += 1;
        }
        (
            (1..).zip(pool.into_answers()).filter_map(|(slot, answer)| answer.ok().map(|_| slot)).collect(),
            processes,
        )
    }

    fn usually(slot: Option<u32>) -> Behaviour {
        if slot.is_some() { KILLS } else { CLEAN }
    }

    #[test]
    fn one_process_confirms_every_kill_that_behaves() {
        assert_eq!(confirm(|slot, _| usually(slot)), (vec![1, 2, 3, 4], 1));
    }

    #[test]
    fn one_mutant_that_passes_in_order_puts_all_of_its_test_in_doubt() {
        let behave = |slot, _| if slot == Some(2) { (Status::Passed, true) } else { usually(slot) };
        assert_eq!(confirm(behave), (vec![4], 1));
    }

    #[test]
    fn a_failure_in_which_the_mutant_took_no_effect_confirms_nothing() {
        assert_eq!(
            confirm(|slot, _| if slot == Some(2) { DIRTY } else { usually(slot) }),
            (vec![1, 3, 4], 1)
        );
    }

    #[test]
    fn a_mutant_that_spoils_its_control_or_ends_the_process_is_left_to_its_own_run() {
        assert_eq!(
            confirm(|slot, before| if before == Some(2) { DIRTY } else { usually(slot) }),
            (vec![1, 3, 4], 2)
        );
        let crashes = |slot, _| if slot == Some(2) { (Status::Unfinished, true) } else { usually(slot) };
        assert_eq!(confirm(crashes), (vec![1, 3, 4], 2));
    }

    #[test]
    fn a_large_pool_outlasts_several_mutants_that_end_the_process() {
        let crashes =
            |slot, _| if matches!(slot, Some(2..=8)) { (Status::Unfinished, true) } else { usually(slot) };
        let claims = Vec::from_iter((1..=100).map(|slot| claim(slot, 0)));
        let (confirmed, _) = confirm_claims(claims, crashes);
        assert!((9..=100).all(|slot| confirmed.contains(&slot)), "{confirmed:?}");
    }

    #[test]
    fn a_test_that_cannot_run_twice_confirms_nothing() {
        assert_eq!(
            confirm(|slot, before| if before < Some(4) && slot.is_none() { DIRTY } else { usually(slot) }),
            (vec![4], 4)
        );
    }

    #[test]
    fn a_failure_of_the_whole_suite_is_not_put_in_doubt_by_another_mutant_s_pass() {
        let claims = vec![KillClaim { has_failed_in_order: true, ..claim(1, 0) }, claim(2, 0), claim(3, 0)];
        let behave = |slot, _| if slot == Some(2) { (Status::Passed, true) } else { usually(slot) };
        assert_eq!(confirm_claims(claims, behave).0, [1]);
    }

    #[test]
    fn a_control_that_takes_another_way_than_in_the_baseline_confirms_nothing() {
        let mut baseline = baseline(&[("A", 1)], &[]);
        baseline.functions = std::rc::Rc::new([(7, Default::default())].into());
        let mut pool = KillPool::new(vec![claim(1, 0)]);
        pool.next_run(&baseline);
        let mut result = RunResult::default();
        result.log.repeats = vec![
            LoggedRepeat { number: 0, status: Status::Failed, hits: vec![Hit::new(1, true)] },
            LoggedRepeat { number: 1, status: Status::Passed, hits: vec![Hit::new(7, false)] },
        ];
        pool.step(&result, &baseline);
        assert_eq!(pool.into_answers(), [Err("its test then took another way than in the baseline")]);
    }
}
