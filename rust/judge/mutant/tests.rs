//! The judge's way through scripted runs. No process is started.

use super::*;
use crate::baseline::sample::{MUTANT, from_run, run, timed_run};
use crate::baseline::{Baseline, Health};
use crate::instrument::Effects;
use crate::judge::Claim;
use crate::record::Hit;
use crate::runner::{Ending, Overrun};

/// The mutant infects `Killer`, unless a test says otherwise.
const SUITE: [(&str, u64); 4] = [("SetUp", 100), ("Killer", 1), ("Slow", 100), ("Last", 500)];

#[allow(clippy::large_enum_variant, reason = "a test makes only a few")]
enum Event {
    /// The judge asks for a run, described as its mutant and its tests, and gets a result.
    Run(&'static str, RunResult),
    /// It hands over a claim of a `kill` or a `survival`, and a pool does or does not confirm that.
    Pool(&'static str, bool),
}
use Event::{Pool, Run};

fn passes(tests: &[&str]) -> RunResult {
    RunResult { ran_alone: true, ..run(Ending::Passed, tests, &["Killer"]) }
}

/// The last test fails.
fn fails(tests: &[&str]) -> RunResult {
    RunResult { ran_alone: true, ..run(Ending::Failed, tests, &["Killer"]) }
}

fn all_pass() -> RunResult {
    passes(&SUITE.map(|test| test.0))
}

fn fails_in_order() -> RunResult {
    fails(&["SetUp", "Killer"])
}

struct Script {
    baseline: Baseline,
    health: Health,
    may_pool: bool,
    function: Option<u32>,
}

impl Script {
    fn new(effects: Effects) -> Self {
        Self::of(timed_run(&SUITE, &["Killer"]), effects)
    }

    fn of(probe: RunResult, effects: Effects) -> Self {
        let mut baseline = from_run(probe);
        baseline.outside_effects = effects;
        Self { baseline, health: Health::default(), may_pool: true, function: None }
    }

    fn without_pools(self) -> Self {
        Self { may_pool: false, ..self }
    }

    fn describe(&self, request: &RunRequest) -> String {
        let names = |tests: &TestSet| {
            Vec::from_iter(tests.iter().map(|&test| self.baseline.tests[test].name.as_str())).join(" ")
        };
        let mutant = if request.mutants == Mutants::Own { "mutant" } else { "control" };
        let alone = if request.is_exclusive { ", alone" } else { "" };
        format!("{mutant}: {}{alone}", request.tests.as_ref().map_or("all".to_owned(), names))
    }

    /// The judge must ask for just these things, and then be done.
    #[track_caller]
    fn play(&mut self, events: impl IntoIterator<Item = Event>) -> String {
        let guard = Some(Guard { slot: MUTANT, function: self.function });
        let mut judge = Judge::new(Candidate { guard, may_pool: self.may_pool });
        let mut step = judge.start(&mut Knowledge { baseline: &self.baseline, health: &mut self.health });
        for event in events {
            let (Run(expected, _) | Pool(expected, _)) = event;
            assert_eq!(self.describe_step(&step), expected);
            let known = &mut Knowledge { baseline: &self.baseline, health: &mut self.health };
            step = match event {
                Run(_, result) => judge.step(result.into(), known),
                Pool(_, is_confirmed) => judge.after_pool((!is_confirmed).then_some("refused"), known),
            };
        }
        self.describe_step(&step)
    }

    fn describe_step(&self, step: &Step) -> String {
        match step {
            Step::Run(request) => self.describe(request),
            Step::Confirm(Claim::Kill(_)) => "kill".to_owned(),
            Step::Confirm(Claim::Survival(_)) => "survival".to_owned(),
            Step::Done(Finding::Detected(failure)) => {
                format!("detected by {}", failure.failing_test().unwrap_or("TestMain"))
            }
            Step::Done(Finding::Missed(_)) => "missed".to_owned(),
            Step::Done(Finding::Doubtful(why, _)) => why.clone(),
            Step::Done(Finding::NeverPasses(_)) => "never passes".to_owned(),
        }
    }
}

fn killer_fails_apart() -> [Event; 2] {
    [Run("mutant: Killer", fails(&["Killer"])), Run("control: Killer", passes(&["Killer"]))]
}

fn after_killer_fails_apart(script: &mut Script, events: impl IntoIterator<Item = Event>) -> String {
    script.play(killer_fails_apart().into_iter().chain(events))
}

#[test]
fn a_failure_among_some_tests_is_a_kill_only_once_the_suite_s_order_confirms_it() {
    let pure = || Script::new(Effects::empty());
    assert_eq!(after_killer_fails_apart(&mut pure(), [Pool("kill", true)]), "detected by Killer");
    assert_eq!(
        after_killer_fails_apart(&mut pure(), [Pool("kill", false), Run("mutant: all", all_pass())]),
        "missed"
    );
    assert_eq!(pure().without_pools().play([Run("mutant: all", fails_in_order())]), "detected by Killer");
}

#[test]
fn a_pass_of_some_tests_is_a_survival_only_once_the_whole_suite_confirms_it() {
    let after_a_pass = |events: Vec<Event>| {
        Script::new(Effects::empty())
            .play([Run("mutant: Killer", passes(&["Killer"]))].into_iter().chain(events))
    };
    assert_eq!(after_a_pass(vec![Pool("survival", true)]), "missed");
    let noticed_later = Run("mutant: all", fails(&["SetUp", "Killer", "Slow"]));
    assert_eq!(after_a_pass(vec![Pool("survival", false), noticed_later]), "detected by Slow");
}

#[test]
fn a_test_that_has_once_passed_apart_needs_no_further_control() {
    let mut script = Script::new(Effects::empty());
    after_killer_fails_apart(&mut script, [Pool("kill", true)]);
    assert_eq!(
        script.play([Run("mutant: Killer", fails(&["Killer"])), Pool("kill", true)]),
        "detected by Killer"
    );
}

#[test]
fn a_test_that_needs_the_others_is_only_run_with_them_from_then_on() {
    let mut script = Script::new(Effects::empty());
    let apart = [Run("mutant: Killer", fails(&["Killer"])), Run("control: Killer", fails(&["Killer"]))];
    assert_eq!(script.play(apart.into_iter().chain([Run("mutant: all", all_pass())])), "missed");
    assert_eq!(script.play([]), "mutant: all");
}

/// `Killer` comes after a slow test that has no part in any of this.
const WITH_A_SLOW_START: [(&str, u64); 4] = [("First", 900), ("SetUp", 100), ("Killer", 1), ("Last", 500)];

#[test]
fn a_killer_that_changes_state_must_also_fail_after_the_tests_that_change_the_same() {
    let next_if_set_up_changes = |pieces| {
        let mut probe = timed_run(&WITH_A_SLOW_START, &["Killer"]);
        (probe.log.tests[1].state_changed, probe.log.tests[2].state_changed) = (pieces, 0b01);
        after_killer_fails_apart(&mut Script::of(probe, Effects::empty()), [])
    };
    assert_eq!([0b10, 0b11].map(next_if_set_up_changes), ["kill", "mutant: SetUp Killer"]);
}

#[test]
fn a_failure_that_would_end_a_pool_s_process_joins_none() {
    let mut crash = fails(&["Killer"]);
    crash.log.tests[0].status = crate::record::Status::Unfinished;
    let events = [Run("mutant: Killer", crash), Run("control: Killer", passes(&["Killer"]))];
    assert_eq!(Script::new(Effects::empty()).play(events), "mutant: all");
}

#[test]
fn no_kill_is_pooled_where_no_fingerprints_were_taken() {
    let mut probe = timed_run(&SUITE, &["Killer"]);
    probe.log.on_fingerprints = None;
    assert_eq!(after_killer_fails_apart(&mut Script::of(probe, Effects::empty()), []), "mutant: all");
}

/// `Killer` is a slow parallel test, and so is tried after the others, by itself.
fn with_a_late_killer(tests: &[(&str, u64)]) -> Script {
    let mut probe = timed_run(tests, &["SetUp", "Killer"]);
    probe.log.tests.iter_mut().for_each(|test| test.is_parallel = test.name == "Killer");
    let mut script = Script::of(probe, Effects::empty());
    script.health.pass_apart = (0..tests.len()).collect();
    script
}

fn set_up_passes_and_killer_fails() -> [Event; 2] {
    [Run("mutant: SetUp", passes(&["SetUp"])), Run("mutant: Killer", fails(&["Killer"]))]
}

#[test]
fn the_killer_must_also_fail_after_the_earlier_tests_that_the_mutant_infects() {
    let next_after = |result| {
        let events =
            set_up_passes_and_killer_fails().into_iter().chain([Run("mutant: SetUp Killer", result)]);
        with_a_late_killer(&[("First", 900), ("SetUp", 100), ("Killer", 50)]).play(events)
    };
    assert_eq!([fails_in_order(), passes(&["SetUp", "Killer"])].map(next_after), ["kill", "mutant: all"]);
}

#[test]
fn the_whole_suite_runs_where_most_earlier_tests_would_have_to() {
    let mut script = with_a_late_killer(&[("SetUp", 100), ("Killer", 50), ("Last", 900)]);
    assert_eq!(script.play(set_up_passes_and_killer_fails()), "mutant: all");
}

#[test]
fn a_failure_in_a_shared_process_is_a_claim_and_a_pass_there_is_nothing() {
    let next_after = |tried| {
        let (mut script, guard) =
            (Script::new(Effects::empty()), Some(Guard { slot: MUTANT, function: None }));
        let (mut judge, first) =
            (Judge::new(Candidate { guard, may_pool: true }), Try { slot: MUTANT, tests: [1].into() });
        let step = judge.start_after(
            &first,
            tried,
            &mut Knowledge { baseline: &script.baseline, health: &mut script.health },
        );
        script.describe_step(&step)
    };
    let tried = [Tried::Failed(fails(&["Killer"]).into()), Tried::Passed, Tried::Unknown];
    assert_eq!(tried.map(next_after), ["kill", "mutant: Killer", "mutant: Killer"]);
}

#[test]
fn a_survivor_that_infects_an_initialiser_joins_a_pool_only_if_the_tests_start_as_usual() {
    let starting_with = |variables| {
        let mut result = passes(&["Killer"]);
        result.log.variables_at_start = Some(variables);
        result
    };
    let next_if_usually = |variables| {
        let mut probe = timed_run(&SUITE, &["Killer"]);
        probe.log.outside.push(Hit::new(MUTANT, true));
        probe.log.variables_at_start = Some(7);
        let events =
            [Run("mutant: Killer", starting_with(7)), Run("control: Killer", starting_with(variables))];
        Script { function: Some(1), ..Script::of(probe, Effects::empty()) }.play(events)
    };
    assert_eq!([7, 8].map(next_if_usually), ["survival", "mutant: all"]);
}

#[test]
fn a_test_that_takes_another_way_by_itself_makes_no_claim_of_survival() {
    let without_effect = run(Ending::Passed, &["Killer"], &[]);
    let mut skipping = passes(&["Killer"]);
    skipping.log.tests[0].status = crate::record::Status::Skipped;
    for result in [without_effect, skipping] {
        assert_eq!(Script::new(Effects::empty()).play([Run("mutant: Killer", result)]), "mutant: all");
    }
}

#[test]
fn a_survivor_that_leaves_other_state_than_its_tests_do_without_it_joins_no_pool() {
    let leaving = |state| {
        let mut result = passes(&["Killer"]);
        result.log.tests[0].state_left = state;
        result
    };
    let next_if_usually = |state| {
        Script::new(Effects::empty())
            .play([Run("mutant: Killer", leaving(7)), Run("control: Killer", leaving(state))])
    };
    assert_eq!([7, 8, 0].map(next_if_usually), ["survival", "mutant: all", "mutant: all"]);
}

#[test]
fn a_mutant_that_infects_an_initialiser_is_never_switched_on_halfway() {
    let mut probe = timed_run(&SUITE, &["Killer"]);
    probe.log.outside.push(Hit::new(MUTANT, true));
    let recheck = [Run("control: Killer", passes(&["Killer"])), Run("mutant: Killer", fails(&["Killer"]))];
    let events = [Run("mutant: all", fails_in_order())].into_iter().chain(recheck);
    assert_eq!(Script::of(probe, Effects::UNKNOWN).play(events), "detected by Killer");
}

#[test]
fn a_test_that_others_can_disturb_passes_a_control_just_before_its_second_failure() {
    let events = [
        Pool("kill", false),
        Run("control: Killer", passes(&["Killer"])),
        Run("mutant: all", fails_in_order()),
    ];
    assert_eq!(after_killer_fails_apart(&mut Script::new(Effects::UNKNOWN), events), "detected by Killer");
}

#[test]
fn a_quick_test_s_failure_names_a_mutant_that_also_hangs_an_earlier_test() {
    let named_if = |control| {
        let mut hang = RunResult { ending: Ending::Stopped(Overrun::Steps), ..passes(&["SetUp"]) };
        hang.log.tests[0].status = crate::record::Status::Unfinished;
        hang.log.tests[0].hits.push(Hit::new(MUTANT, true));
        let events = [
            Run("mutant: all", hang),
            Run("mutant: Killer", fails(&["Killer"])),
            Run("control: Killer", control),
        ];
        Script::new(Effects::empty()).without_pools().play(events)
    };
    assert_eq!(
        [passes(&["Killer"]), fails(&["Killer"])].map(named_if),
        ["detected by Killer", "detected by SetUp"]
    );
}

/// Every run of this suite is whole, and its one test may do anything.
fn quick_suite() -> Script {
    Script::of(timed_run(&[("Killer", 1)], &["Killer"]), Effects::UNKNOWN).without_pools()
}

fn mutant_fails() -> Event {
    Run("mutant: all", fails(&["Killer"]))
}

fn mutant_passes() -> Event {
    Run("mutant: all", passes(&["Killer"]))
}

fn control_passes() -> Event {
    Run("control: all", passes(&["Killer"]))
}

fn control_fails() -> Event {
    Run("control: all", fails(&["Killer"]))
}

#[test]
fn what_a_mutant_leaves_behind_is_cleared_before_and_after_its_second_failure() {
    let events = [mutant_fails(), control_fails(), control_passes(), mutant_fails(), control_passes()];
    assert_eq!(quick_suite().play(events), "detected by Killer");
    assert_eq!(
        quick_suite().play([mutant_fails(), control_fails(), control_fails(), control_fails()]),
        "never passes"
    );
}

#[test]
fn after_a_failure_and_a_pass_only_a_clear_majority_decides() {
    let with_more_failures = |failures: usize| {
        let controls = std::iter::repeat_with(control_passes).take(12);
        let more = (0..4).map(|run| if run < failures { mutant_fails() } else { mutant_passes() });
        quick_suite()
            .play([mutant_fails(), control_passes(), mutant_passes()].into_iter().chain(controls).chain(more))
    };
    assert_eq!(
        [0, 2, 3].map(with_more_failures),
        ["missed", "the tests failed with it in 3 of 6 runs", "detected by Killer"]
    );
}

#[test]
fn tests_that_pass_only_with_nothing_beside_them_run_one_at_a_time_from_then_on() {
    let beside_others = Run("control: all", RunResult { ran_alone: false, ..fails(&["Killer"]) });
    let (mut script, alone) = (quick_suite(), Run("control: all, alone", passes(&["Killer"])));
    assert_eq!(script.play([mutant_fails(), beside_others, alone, mutant_passes()]), "missed");
    assert!(script.health.runs_one_at_a_time);
}

#[test]
fn a_flaky_test_kills_nothing_and_must_pass_once() {
    let mut script = Script::new(Effects::empty());
    script.health.note_flaky(Some("Killer"), true);
    let chance = |tries| Run(if tries < 4 { "mutant: Killer" } else { "mutant: all" }, fails(&["Killer"]));
    let never = [Pool("survival", true)].into_iter().chain((0..8).map(chance));
    assert_eq!(script.play(never), "only Killer, which is flaky, fails with it");
    assert_eq!(
        script.play([Pool("survival", true), chance(0), Run("mutant: Killer", passes(&["Killer"]))]),
        "missed"
    );
}

#[test]
fn two_failures_in_which_the_mutant_changed_no_value_make_the_test_flaky() {
    let blameless =
        || Run("mutant: all", RunResult { ran_alone: true, ..run(Ending::Failed, &["Killer"], &[]) });
    let mut script = quick_suite();
    script.play([blameless(), control_passes(), blameless()]);
    assert!(script.health.flaky.contains("Killer"));
}

#[test]
fn a_test_main_that_forgives_a_failure_gets_to_run_all_its_tests() {
    let mut forgiven = RunResult { ending: Ending::Passed, ..fails(&["Killer"]) };
    forgiven.log.stopped = true;
    let mut script = quick_suite();
    assert_eq!(script.play([Run("mutant: all", forgiven), mutant_passes()]), "missed");
    assert!(script.health.must_run_to_the_end);
}

#[test]
fn a_test_main_that_objects_to_any_partial_run_leaves_the_last_word_to_the_whole_suite() {
    let objection = || RunResult { ending: Ending::Failed, ..passes(&["Killer"]) };
    let events = [
        Run("mutant: Killer", objection()),
        Run("control: Killer", objection()),
        Run("mutant: Killer", objection()),
    ];
    assert_eq!(Script::new(Effects::empty()).play(events), "survival");
}

#[test]
fn with_no_baseline_the_first_control_stands_in_for_one() {
    let mut script = quick_suite();
    script.baseline = Baseline::unprobed(Default::default(), Effects::empty());
    let another_is_red = Run("control: all", fails(&["Killer", "Red"]));
    assert_eq!(script.play([mutant_fails(), another_is_red, mutant_fails()]), "detected by Killer");
    assert_eq!(script.play([mutant_fails()]), "detected by Killer");
}
