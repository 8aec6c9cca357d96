//! A test binary with all that is known about its tests. It turns the judge's requests into processes.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::OnceCell;
use tracing::debug;

use super::binary::{Form, Subject, TestBinary};
use super::blind_spots::{BlindSpots, HiddenReach};
use super::text_pools::TextPools;
use crate::baseline::{Baseline, Health, TestSet, Trouble};
use crate::error::{Code, Error, Result, Warning};
use crate::event::{Event, Events};
use crate::judge::{Candidate, Finding, Guard, Judge, Knowledge, Mutants, RunRequest, Sharing, Step};
use crate::process::Environment;
use crate::record::SlotRanges;
use crate::runner::{Budget, EditedFile, Extras, ProcessSpec, RunResult, Turn};
use crate::snapshot::{Activity, Tree};

/// Sees what a mutant's process did to a tree, and the files that the engine itself put there.
pub type OnWrites = Rc<dyn Fn(&Tree, &Activity, &[&Path])>;

/// How a call of the API wants its processes run.
#[derive(Clone)]
pub struct CallOptions {
    pub args: Vec<String>,
    pub environment: Environment,
    pub timeout: Duration,
    pub stops_at_failure: bool,
    /// Written to the tree of each process.
    pub files: Vec<EditedFile>,
    pub on_writes: OnWrites,
}

/// The epoch, and the parts of a request.
type RunKey = (u32, Sharing, Option<TestSet>);
type SharedRun = Rc<OnceCell<Rc<RunResult>>>;

pub struct Suite {
    pub binary: Rc<TestBinary>,
    pub baseline: Baseline,
    pub health: RefCell<Health>,
    pub blind_spots: BlindSpots,
    pub call: Option<CallOptions>,
    pub(super) text_pools: TextPools,
    budget: Budget,
    /// The slots that its processes can touch.
    pub(super) ranges: SlotRanges,
    /// Runs with no mutant that any mutant may use.
    reusable: RefCell<HashMap<RunKey, SharedRun>>,
    events: Events,
    /// How many of the health's troubles the user has been told of.
    troubles_told: Cell<usize>,
}

impl Suite {
    pub fn new(
        binary: Rc<TestBinary>,
        mut baseline: Baseline,
        blind_spots: BlindSpots,
        events: Events,
    ) -> Self {
        baseline.functions = binary.guards.effects.clone();
        baseline.is_contained = binary.runner.undoes_all_of(&binary.program);
        baseline.index_reach();
        for slot in binary.guards.in_unread_tables(|function| baseline.reach(function).is_some()) {
            baseline.discount_infection_outside(slot);
        }
        let (startup, in_tests) = (baseline.startup, baseline.in_tests);
        debug!(suite = binary.name, ?startup, launch = ?baseline.launch, ?in_tests, cpu = ?baseline.usage.cpu, "has a baseline");
        let ranges = match binary.program.may_start_programs {
            true => binary.guards.all_ranges.clone(),
            false => {
                binary.guards.ranges_for(binary.linked.iter(), baseline.all_reach().map(|(slot, _)| slot))
            }
        };
        let (budget, call) = (baseline.budget(&binary.workspace.settings), None);
        let (health, text_pools, reusable, troubles_told) = Default::default();
        Self {
            binary,
            baseline,
            health,
            blind_spots,
            call,
            text_pools,
            budget,
            ranges,
            reusable,
            events,
            troubles_told,
        }
    }

    pub fn name(&self) -> &str {
        &self.binary.name
    }

    pub fn epoch(&self) -> u32 {
        self.health.borrow().epoch
    }

    pub fn ran_a_test(&self) -> bool {
        self.baseline.tests.top_level().any(|(_, test)| !test.skipped)
            || !self.baseline.in_lone_test_main.is_empty()
            || self.blind_spots.hidden != HiddenReach::Nothing
            || self.blind_spots.ran_unseen
    }

    /// Whether code with guards may have run for it where no mutant could be switched on.
    pub fn has_lost_a_process(&self) -> bool {
        self.binary.program.may_start_programs
            && (self.blind_spots.lost_a_process || self.binary.runner.lost_a_process())
    }

    /// Lends what is known to the judge, and tells the user of anything that it finds out.
    pub fn consult<T>(&self, ask: impl FnOnce(&mut Knowledge) -> T) -> T {
        let health = &mut *self.health.borrow_mut();
        let answer = ask(&mut Knowledge { baseline: &self.baseline, health });
        let told = self.troubles_told.replace(health.troubles.len());
        health.troubles[told..].iter().filter(|_| self.call.is_none()).for_each(|trouble| self.tell(trouble));
        answer
    }

    fn tell(&self, trouble: &Trouble) {
        let package = self.name();
        let what = |test: &Option<String>| {
            test.as_ref().map_or_else(|| package.to_owned(), |test| format!("{test} in {package}"))
        };
        if let Trouble::Flaky(Some(test)) = trouble {
            let tests = &self.baseline.tests;
            let test = tests.named(test).map_or(test, |test| &tests[tests.top_of(test)].name);
            self.events.emit(Event::FoundFlaky { package: package.to_owned(), test: test.clone() });
        }
        self.events.warn(match trouble {
            Trouble::Flaky(test) => Warning::new(
                Code::FlakyTest,
                format!("{} is flaky, so its failures are not kills", what(test)),
                "make it pass every time, or skip it",
            ),
            Trouble::DisturbedByOthers(test) => Warning::new(
                Code::Serialised,
                format!("{} failed with no mutant to blame, so tests there that use shared services run one at a time", what(test)),
                "for speed, give each GO_MUTANTS_WORKER its own port, files or database",
            ),
            Trouble::NoLongerPasses => Warning::new(
                Code::StateLeftBehind,
                self.no_longer_passes(),
                "clear up what a failed test leaves, in `TestMain` or with `test.reset`",
            ),
        });
    }

    pub(super) fn no_longer_passes(&self) -> String {
        format!("the tests of {} no longer pass with no mutant active", self.name())
    }

    /// Makes the runs that a judge asks for, from `step` on, until it asks for something else. `note` sees
    /// each run with the mutant.
    pub async fn follow(
        &self,
        judge: &mut Judge,
        mut step: Step,
        subject: Subject<'_>,
        mut note: impl FnMut(&RunRequest, &RunResult),
    ) -> Result<Step> {
        let mut turn = None;
        while let Step::Run(request) = &step {
            let result = self.run(request, subject, &mut turn).await?;
            if request.mutants == Mutants::Own {
                note(request, &result);
            }
            step = self.consult(|known| judge.step(result, known));
        }
        Ok(step)
    }

    /// Judges one mutant with no pool, and adds the time that its processes ran to `spent`. `guard` is set if it
    /// can act through nothing else.
    pub async fn judge_alone(
        &self,
        guard: Option<Guard>,
        subject: Subject<'_>,
        spent: &mut Duration,
    ) -> Result<Finding> {
        let mut judge = Judge::new(Candidate { guard, ..Candidate::default() });
        let first = self.consult(|known| judge.start(known));
        match self.follow(&mut judge, first, subject, |_, result| *spent += result.usage.wall).await? {
            Step::Done(finding) => Ok(finding),
            _ => unreachable!("it may use no pool"),
        }
    }

    /// `turn` holds that of the run before, and then that of this one.
    pub async fn run(
        &self,
        request: &RunRequest,
        subject: Subject<'_>,
        turn: &mut Option<Turn>,
    ) -> Result<Rc<RunResult>> {
        turn.take_if(|turn| !request.follows_at_once || !turn.is_exclusive());
        if request.sharing == Sharing::None {
            return self.run_in_turn(request, subject, turn).await;
        }
        let key = (self.epoch(), request.sharing, request.tests.clone());
        let shared = self.reusable.borrow_mut().entry(key.clone()).or_default().clone();
        let run = async || {
            let result = self.run_in_turn(request, subject, turn).await;
            if request.sharing == Sharing::UnderWay {
                self.reusable.borrow_mut().remove(&key);
            }
            result
        };
        shared.get_or_try_init(run).await.cloned()
    }

    /// Takes a turn if it is given none.
    pub async fn run_in_turn(
        &self,
        request: &RunRequest,
        subject: Subject<'_>,
        turn: &mut Option<Turn>,
    ) -> Result<Rc<RunResult>> {
        let result = self.run_process(request, subject, turn).await?;
        self.events.emit(Event::Spent(super::spending::of(self, request, subject, &result)));
        Ok(result.into())
    }

    /// Leaves it to the caller to say what the process cost.
    pub(super) async fn run_process(
        &self,
        request: &RunRequest,
        subject: Subject<'_>,
        turn: &mut Option<Turn>,
    ) -> Result<RunResult> {
        let (binary, has_mutant) = (&*self.binary, request.mutants != Mutants::None);
        // A build must not hold up those that wait for a turn, so it comes first.
        let (argv, orders) = match subject.form {
            Form::Guards(slot) => (
                binary.argv(binary.with_guards().await?, self.flags(request, true)),
                Some(self.orders(request, slot)),
            ),
            Form::Built(built) => {
                let original = if has_mutant { built } else { binary.original().await? };
                (binary.argv(original, self.flags(request, false)), None)
            }
            Form::BuiltWithProbes(built) => {
                let program = if has_mutant { built } else { binary.with_guards().await? };
                (binary.argv(program, self.flags(request, true)), Some(self.orders(request, None)))
            }
            Form::Command => (binary.workspace.command.other.clone().unwrap_or_default(), None),
        };
        let (mutant, edits) = if has_mutant { (subject.mutant, subject.edits) } else { Default::default() };
        let budget =
            self.call.as_ref().map(|call| self.budget_of_call(has_mutant).with_timeout(call.timeout));
        let mut spec = ProcessSpec {
            mutant,
            orders,
            edits,
            is_tentative: request.is_tentative,
            ..binary.plain_spec(argv, budget.as_ref().unwrap_or(&self.budget))
        };
        let on_writes;
        if let Some(call) = &self.call {
            let planted: Vec<&Path> = call.files.iter().chain(edits).map(|file| file.path.as_ref()).collect();
            on_writes = move |tree: &Tree, activity: &Activity| (call.on_writes)(tree, activity, &planted);
            spec.track_reads = has_mutant && spec.orders.is_some() && edits.is_empty();
            spec.extras = Extras {
                environment: call.environment.clone(),
                files: &call.files,
                is_private: !call.files.is_empty(),
                on_writes: if has_mutant { Some(&on_writes) } else { None },
            };
        }
        let held = match turn.take() {
            Some(held) => held,
            None => binary.runner.turn(self.service_use(request, spec.orders.is_some())).await,
        };
        let result = binary.runner.run(&spec, turn.insert(held)).await?;
        self.log(request, mutant, &result);
        if spec.orders.is_some() && !result.guards_were_live && binary.has_hook {
            return Err(self.guards_were_dead(&result));
        }
        Ok(result)
    }

    fn budget_of_call(&self, has_mutant: bool) -> Budget {
        let (settings, usual) = (&self.binary.workspace.settings, self.health.borrow().usage);
        if has_mutant {
            Budget::new(settings, &usual, Default::default(), Default::default())
        } else {
            Budget::unmeasured(false)
        }
    }

    fn log(&self, request: &RunRequest, mutant: Option<usize>, result: &RunResult) {
        let names =
            |tests: &TestSet| Vec::from_iter(tests.iter().map(|&test| &self.baseline.tests[test].name));
        let mutants = match &request.mutants {
            Mutants::None => 0,
            Mutants::Own => 1,
            Mutants::Together(slots) => slots.len(),
            Mutants::EachAlone(tries) => tries.len(),
            Mutants::InTurn(repeats) => repeats.iter().filter(|repeat| repeat.slot.is_some()).count(),
        };
        debug!(
            suite = self.name(),
            mutant,
            mutants,
            because = request.because,
            tests = ?request.tests.as_ref().map(names),
            ending = ?result.ending,
            failed_in = result.innermost_failure(),
            crash = result.output.lines().find(|line| line.starts_with("panic: ") || line.starts_with("fatal error: ")),
            ms = result.usage.wall.as_millis(),
            cpu_ms = result.usage.cpu.as_millis(),
            on_fingerprints = ?result.log.on_fingerprints,
            steps = result.log.steps,
            "ran a process {}",
            request.why
        );
    }

    fn guards_were_dead(&self, result: &RunResult) -> Error {
        let cause = format!("a test process of {} ended without switching its guards on", self.name());
        let fix = "check the machine's limits, and that `-exec` passes the environment on";
        Error::new(Code::GuardsDead, cause, fix).with_output(&result.output)
    }
}
