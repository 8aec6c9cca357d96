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
        } else if self.call.is_some() || self.baseline.effects(request.tests.as_ref()).is_external() {
            Stopping::SkipLaterTests
        } else {
            Stopping::AtOnce
        }
    }

    pub(super) fn orders(&self, request: &RunRequest, slot: Option<u32>) -> Orders {
        let (tests, none) = (&self.baseline.tests, TestSet::new());
        let chosen = request.tests.as_ref().unwrap_or(&none);
        let tops: TestSet = chosen.iter().map(|&test| tests.top_of(test)).collect();
        let upset = self.blind_spots.upset_by_guards.iter().map(|name| NameHash::of(name));
        let left_out = self.flaky_left_out(request).into_iter().chain(tests.siblings_of(chosen));
        let (active, repeats) = match &request.mutants {
            Mutants::None => Default::default(),
            Mutants::Own => (Vec::from_iter(slot), Vec::new()),
            Mutants::Together(slots) => (slots.clone(), Vec::new()),
            Mutants::InTurn(repeats) => (Vec::new(), repeats.clone()),
        };
        Orders {
            active,
            repeats,
            only: tops.into_iter().map(|test| tests[test].name_hash()).collect(),
            left_out: upset.chain(left_out.map(|test| tests[test].name_hash())).collect(),
            stopping: self.stopping(request),
            ranges: self.ranges.clone(),
            ..Orders::default()
        }
    }

    pub(super) fn flags(&self, request: &RunRequest, has_guards: bool) -> Vec<String> {
        let mut flags = if has_guards { self.flags_beside_orders(request) } else { self.skip_flags(request) };
        if let Some(call) = &self.call {
            // The deadline that tests are given by default must not come before the call's.
            if call.timeout > USUAL_TIMEOUT && self.binary.guards.may_read_deadline.get() {
                flags.push(format!("-test.timeout={}s", call.timeout.as_secs().min(u32::MAX.into()) + 1));
            }
            flags.extend(call.args.iter().cloned());
        }
        flags
    }

    fn flags_beside_orders(&self, request: &RunRequest) -> Vec<String> {
        let (tests, mut flags) = (&self.baseline.tests, Vec::new());
        let repeats = if let Mutants::InTurn(repeats) = &request.mutants { &repeats[..] } else { &[] };
        // A mutant that is on for one test's repeat is on for any test that runs meanwhile.
        if repeats.iter().any(|repeat| repeat.is_parallel) {
            flags.push("-test.parallel=1".to_owned());
        }
        if !self.baseline.has_specs() {
            return flags;
        }
        if !repeats.is_empty() {
            flags.push(format!("-ginkgo.flake-attempts={}", repeats.len() + 1));
        }
        if self.stopping(request) != Stopping::RunToTheEnd {
            flags.push("-ginkgo.fail-fast".to_owned());
        }
        let running = tests.running_with(request.tests.iter().flatten().copied());
        let specs: Vec<TestId> = running.ones().filter(|&test| tests[test].kind == TestKind::Spec).collect();
        let has_own_focus =
            self.binary.workspace.command.test_args.iter().any(|arg| arg.contains("ginkgo.focus"));
        if specs.len() <= MOST_FOCUSED_SPECS && !has_own_focus {
            flags.extend(specs.into_iter().map(|spec| format!("-ginkgo.focus={}", self.pattern_for(spec))));
        }
        flags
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
