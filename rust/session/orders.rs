//! Spells out a request of the judge: as orders for the hook, flags for the binary, and a use of shared services.

use std::time::Duration;

use super::suite::Suite;
use crate::baseline::{TestId, TestSet};
use crate::instrument::Effects;
use crate::judge::{Mutants, RunRequest};
use crate::record::{NameHash, Orders, Stopping, TestKind};
use crate::runner::ServiceUse;

/// Up to this many specs are named to Ginkgo, which passes over the others quicker than the hook can.
const MOST_FOCUSED_SPECS: usize = 64;
const LONGEST_FOCUS: usize = 400;
/// What `go test` allows by default, and so what tests that ask for their deadline are told.
const USUAL_TIMEOUT: Duration = Duration::from_secs(600);

impl Suite {
    /// The flaky tests that a request leaves out.
    fn flaky_left_out(&self, request: &RunRequest) -> Vec<TestId> {
        let health = self.health.borrow();
        let flaky = health.flaky.iter().filter_map(|name| self.baseline.tests.named(name));
        flaky.filter(|&test| Some(test) != request.with_flaky).collect()
    }

    fn stopping(&self, request: &RunRequest) -> Stopping {
        let is_wanted = self.call.as_ref().is_none_or(|call| call.stops_at_failure);
        if !is_wanted || self.health.borrow().must_run_to_the_end {
            Stopping::RunToTheEnd
        } else if self.call.is_some() || self.baseline.may_leave_something(request.tests.as_ref()) {
            Stopping::SkipLaterTests
        } else {
            Stopping::AtOnce
        }
    }

    pub(super) fn orders(&self, request: &RunRequest, slot: Option<u32>) -> Orders {
        let (tests, none) = (&self.baseline.tests, TestSet::new());
        let chosen = request.tests.as_ref().unwrap_or(&none);
        let names_of_tops = |chosen: &TestSet| {
            let tops: TestSet = chosen.iter().map(|&test| tests.top_of(test)).collect();
            tops.into_iter().map(|test| tests[test].name_hash())
        };
        let upset = self.blind_spots.upset_by_guards.iter().map(|name| NameHash::of(name));
        let left_out = self.flaky_left_out(request).into_iter().chain(tests.siblings_of(chosen));
        let (mut active, mut repeats, mut tries) = (Vec::new(), Vec::new(), Vec::new());
        match &request.mutants {
            Mutants::None => {}
            Mutants::Own => active.extend(slot),
            Mutants::Together(slots) => active.extend(slots),
            Mutants::InTurn(ordered) => repeats.extend(ordered),
            Mutants::EachAlone(all) => {
                tries.extend(
                    all.iter().flat_map(|one| names_of_tops(&one.tests).map(|test| (one.slot, test))),
                );
            }
        }
        Orders {
            active,
            repeats,
            tries,
            only: names_of_tops(chosen).collect(),
            left_out: upset.chain(left_out.map(|test| tests[test].name_hash())).collect(),
            is_fingerprinting: request.takes_fingerprints,
            stopping: self.stopping(request),
            settings: self.ginkgo_settings(request),
            ranges: self.ranges.clone(),
            ..Orders::default()
        }
    }

    pub(super) fn flags(&self, request: &RunRequest, has_guards: bool) -> Vec<String> {
        let mut flags = if has_guards { Vec::new() } else { self.skip_flags(request) };
        // A mutant that is on for one test's repeat is on for any test that runs meanwhile.
        if matches!(&request.mutants, Mutants::InTurn(repeats) if repeats.iter().any(|repeat| repeat.is_parallel))
        {
            flags.push("-test.parallel=1".to_owned());
        }
        if let Some(call) = &self.call {
            // The deadline that tests are given by default must not come before the call's.
            if call.timeout > USUAL_TIMEOUT && self.binary.guards.may_read_deadline.get() {
                flags.push(format!("-test.timeout={}s", call.timeout.as_secs().min(u32::MAX.into()) + 1));
            }
            flags.extend(call.args.iter().cloned());
        }
        flags
    }

    /// Ginkgo's flags, which the hook sets. On the command line they would upset tests that parse it.
    fn ginkgo_settings(&self, request: &RunRequest) -> Vec<String> {
        let (tests, mut settings) = (&self.baseline.tests, Vec::new());
        if !self.baseline.has_specs() {
            return settings;
        }
        if let Mutants::InTurn(repeats) = &request.mutants {
            settings.push(format!("ginkgo.flake-attempts={}", repeats.len() + 1));
        }
        if self.stopping(request) != Stopping::RunToTheEnd {
            settings.push("ginkgo.fail-fast=true".to_owned());
        }
        let running = tests.running_with(request.tests.iter().flatten().copied());
        let specs: Vec<TestId> = running.ones().filter(|&test| tests[test].kind == TestKind::Spec).collect();
        let has_own_focus =
            self.binary.workspace.command.test_args.iter().any(|arg| arg.contains("ginkgo.focus"));
        let is_plain = |&spec: &TestId| {
            let name = &tests[spec].name;
            name.len() <= LONGEST_FOCUS
                && !name.contains(|character: char| {
                    character.is_control() || character == char::REPLACEMENT_CHARACTER
                })
        };
        if specs.len() <= MOST_FOCUSED_SPECS && !has_own_focus && specs.iter().all(is_plain) {
            settings.extend(specs.into_iter().map(|spec| format!("ginkgo.focus={}", self.pattern_for(spec))));
        }
        settings
    }

    /// Ginkgo matches this against the suite's description and the spec's text.
    fn pattern_for(&self, spec: TestId) -> String {
        format!("{}$", regex::escape(&self.baseline.tests[spec].name))
    }

    /// A binary without the hook skips the flaky tests by flags, beside what the user skips.
    fn skip_flags(&self, request: &RunRequest) -> Vec<String> {
        let tests = &self.baseline.tests;
        let (specs, others): (Vec<TestId>, _) =
            self.flaky_left_out(request).into_iter().partition(|&test| tests[test].kind == TestKind::Spec);
        let mut patterns: Vec<String> =
            others.into_iter().map(|test| format!("^{}$", tests[test].name)).collect();
        let own = self
            .binary
            .workspace
            .command
            .test_args
            .iter()
            .rev()
            .find_map(|arg| arg.strip_prefix("-test.skip="));
        let skip = (!patterns.is_empty()).then(|| {
            patterns.extend(own.map(str::to_owned));
            format!("-test.skip={}", patterns.join("|"))
        });
        specs.into_iter().map(|spec| format!("-ginkgo.skip={}", self.pattern_for(spec))).chain(skip).collect()
    }

    pub(super) fn service_use(&self, request: &RunRequest, has_guards: bool) -> ServiceUse {
        let baseline = &self.baseline;
        let chosen = request.tests.as_ref().filter(|_| has_guards);
        let effects = if baseline.has_passed { baseline.effects(chosen) } else { Effects::UNKNOWN };
        let takes_turns = effects.is_external() && self.health.borrow().runs_one_at_a_time;
        if request.is_exclusive || takes_turns {
            ServiceUse::Exclusive
        } else if effects.is_external() {
            ServiceUse::Shared
        } else {
            ServiceUse::None
        }
    }
}
