//! A package's tests, or a test command, with all that is known about them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use super::baseline::{Baseline, TestSet};
use super::doubts::Doubts;
use crate::cache::Shelf;
use crate::cache::digest::Digest;
use crate::compile::{build_guarded, build_original};
use crate::error::{Code, Error, Result};
use crate::go::packages::Package;
use crate::lab::{Budget, EditedFile, Ending, Lab, Program, Ran, Trial, Turn};
use crate::record::{Arming, MOST_TESTS, Orders, SlotTable};

/// What is put to the tests.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// The binary with guards. The edit is for tests that read the source.
    Guarded { arming: Arming, edit: Option<&'a EditedFile> },
    /// A binary built with the edit, or without any.
    Plain { binary: &'a Utf8Path, edit: Option<&'a EditedFile> },
    /// The user's test command.
    Command { edit: Option<&'a EditedFile> },
}

/// The code that tests which fail under guards may run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub enum HiddenReach {
    #[default]
    Nothing,
    /// The slots of the functions that they enter.
    Functions(HashSet<u32>),
    Anything,
}

/// What a test does with no mutant and no other test.
#[derive(Clone, Copy, PartialEq)]
pub enum Alone {
    Fails,
    Passes,
    /// It passes, and reaches and infects exactly what it does in the suite.
    Alike,
}

/// When the latest control of some tests began, if it passed. It is locked while one runs.
type LastControl = tokio::sync::Mutex<Option<Instant>>;

pub struct Suite<'a> {
    /// `None` for a test command.
    pub package: Option<&'a Package>,
    pub name: String,
    pub program: Program,
    /// The binary with guards. After a probe from the cache it is built on first use.
    pub(super) guarded: OnceCell<Utf8PathBuf>,
    pub baseline: Baseline,
    pub budget: Budget,
    /// The module's packages that are linked in.
    pub linked: HashSet<&'a str>,
    /// The user's paths of the mutated files whose text the tests read.
    pub read_sources: BTreeSet<PathBuf>,
    /// Its tests open some Go file of the module, mutated or not.
    pub(super) opens_go_files: bool,
    pub hidden: HiddenReach,
    /// Its tests run where the hook cannot see them, as when `TestMain` runs them in a child.
    pub ran_unseen: bool,
    /// In an earlier run, one of its programs could not find its record.
    pub(super) lost_a_process: bool,
    /// Set once probing has ended, unless the cache is off.
    pub shelf: Option<Shelf<'a>>,
    pub is_from_cache: bool,
    pub(super) prints: OnceLock<Vec<Digest>>,
    /// What each test does alone, and after only its set-up.
    apart: Vec<[OnceCell<Alone>; 2]>,
    /// With no mutant it fails after its last test if some were left out, as checks for unused snapshots do.
    objects_to_parts: AtomicBool,
    pub(super) controls: Mutex<HashMap<TestSet, Arc<LastControl>>>,
    original: OnceCell<Utf8PathBuf>,
    /// The slots that its processes can touch.
    table: Arc<SlotTable>,
    pub(super) doubts: Mutex<Doubts>,
}

fn is_given_a_timeout(lab: &Lab) -> bool {
    lab.workspace.command.test_args.iter().any(|arg| arg.starts_with("-test.timeout="))
}

impl<'a> Suite<'a> {
    pub(super) fn new(lab: &Lab, package: Option<&'a Package>, name: String, program: Program) -> Self {
        let has_own_timeout = package.is_none() || is_given_a_timeout(lab);
        Self {
            package,
            name,
            program,
            guarded: OnceCell::new(),
            baseline: Baseline::unobserved(Default::default()),
            budget: Budget::unmeasured(has_own_timeout),
            linked: HashSet::new(),
            read_sources: BTreeSet::new(),
            opens_go_files: false,
            hidden: HiddenReach::Nothing,
            ran_unseen: false,
            lost_a_process: false,
            shelf: None,
            is_from_cache: false,
            prints: OnceLock::new(),
            apart: Vec::new(),
            objects_to_parts: AtomicBool::new(false),
            controls: Mutex::default(),
            original: OnceCell::new(),
            table: lab.guards.table.clone(),
            doubts: Mutex::default(),
        }
    }

    /// The binary without guards or edits, built on first use.
    pub async fn original(&self, lab: &Lab<'_>) -> Result<&Utf8Path> {
        let package = self.package.expect("a test command has no binary");
        Ok(self.original.get_or_try_init(|| build_original(lab, package)).await?)
    }

    async fn guarded(&self, lab: &Lab<'_>) -> Result<&Utf8Path> {
        let build = async || {
            let built = build_guarded(lab, &[self.package.expect("a test command has no binary")]).await?;
            built.into_iter().flatten().next().ok_or_else(|| {
                let cause = format!("the guards of {} no longer compile", self.name);
                Error::new(Code::GuardsDead, cause, "run `go-mutants cache clean`, and please report this")
            })
        };
        Ok(self.guarded.get_or_try_init(build).await?)
    }

    pub fn ran_a_test(&self) -> bool {
        self.baseline.tests.iter().any(|test| !test.skipped)
            || !matches!(self.hidden, HiddenReach::Nothing)
            || self.ran_unseen
    }

    /// Whether code with guards may have run for it where no mutant could be switched on.
    pub fn has_lost_a_process(&self, lab: &Lab) -> bool {
        self.program.may_start_programs && (self.lost_a_process || lab.lost_a_process())
    }

    /// The words that start a test binary as `go test` would.
    pub fn argv(lab: &Lab, binary: &Utf8Path, flags: impl IntoIterator<Item = String>) -> Vec<String> {
        let command = &lab.workspace.command;
        // Flags after a word that is not one would not be parsed, and a later flag overrides an earlier.
        let (known, rest) = command.split_test_args();
        let mut argv = command.launcher.clone();
        argv.extend([binary.to_string(), "-test.paniconexit0".to_owned()]);
        // `go test` always passes this, but its timer would silence Go's detection of deadlocks.
        argv.extend(
            lab.guards.may_read_deadline.load(Ordering::Relaxed).then(|| "-test.timeout=10m0s".to_owned()),
        );
        argv.extend(known.iter().cloned().chain(flags).chain(rest.iter().cloned()));
        argv
    }

    /// Runs the tests of `set` until one fails. Without guards, all but the flaky ones run.
    pub async fn run(
        &self,
        lab: &Lab<'_>,
        mutant: Option<usize>,
        subject: Subject<'_>,
        set: &TestSet,
        observe: bool,
        turn: &Turn<'_>,
    ) -> Result<Ran> {
        let mut plan = self.baseline.indexes(set);
        // An empty plan would mean all tests; no test has this index.
        plan.extend(plan.is_empty().then_some(MOST_TESTS));
        let turns = self.baseline.indexes(&self.baseline.on_fixed_ports(set));
        let mut flags = vec!["-test.failfast".to_owned()];
        let (argv, orders, edit) = match subject {
            Subject::Guarded { arming, edit } => {
                // With no plan, a test that only a mutant lets run is not left out.
                let is_partial =
                    set.len() < self.baseline.tests.len() || !matches!(self.hidden, HiddenReach::Nothing);
                let hasty = !self.baseline.effects(set).is_external();
                let plan = is_partial.then_some(&plan[..]);
                let orders = Orders { arming, plan, turns: &turns, observe, hasty, table: &self.table };
                (Self::argv(lab, self.guarded(lab).await?, flags), Some(orders), edit)
            }
            Subject::Plain { binary, edit } => {
                flags.extend(self.skip_flag(lab, set));
                (Self::argv(lab, binary, flags), None, edit)
            }
            Subject::Command { edit } => {
                (lab.workspace.command.other.clone().unwrap_or_default(), None, edit)
            }
        };
        let mut ran = lab.run(&Trial { mutant, orders, edit, ..self.plain_trial(argv) }, turn).await?;
        if orders.is_some() && !ran.live {
            let cause = format!("a test process of {} ended without switching its guards on", self.name);
            return Err(Error::new(
                Code::GuardsDead,
                cause,
                "check the machine's limits, and that `-exec` passes the environment on",
            )
            .with_output(&ran.output));
        }
        if ran.failed_after(set.len()) && set.len() < self.trusted().len() {
            self.objects_to_parts
                .fetch_or(orders.is_some_and(|o| o.arming == Arming::Watched), Ordering::Relaxed);
            if self.objects_to_parts() {
                ran.ending = Ending::Passed;
            }
        }
        Ok(ran)
    }

    /// If so, a part of it passes when its tests do, and only the whole suite shows a survival.
    pub fn objects_to_parts(&self) -> bool {
        self.objects_to_parts.load(Ordering::Relaxed)
    }

    /// Skips the flaky tests that are not in `set`, beside what the user skips.
    fn skip_flag(&self, lab: &Lab, set: &TestSet) -> Option<String> {
        let left_out = &self.flaky() - set;
        let mut patterns: Vec<String> =
            left_out.iter().map(|&test| format!("^{}$", self.baseline.tests[test].name)).collect();
        let own =
            lab.workspace.command.test_args.iter().rev().find_map(|arg| arg.strip_prefix("-test.skip="));
        (!patterns.is_empty()).then(|| {
            patterns.extend(own.map(str::to_owned));
            format!("-test.skip={}", patterns.join("|"))
        })
    }

    /// A test with a fixed port waits for others of its kind inside its process, so that the rest of a slow
    /// suite holds up no one. That takes the hook, no deadline running meanwhile, and no server in a child.
    pub async fn turn<'l>(&self, lab: &'l Lab<'_>, subject: Subject<'_>, set: &TestSet) -> Turn<'l> {
        let has_deadline = is_given_a_timeout(lab) || lab.guards.may_read_deadline.load(Ordering::Relaxed);
        let on_ports = self.baseline.on_fixed_ports(set);
        let has_children =
            self.program.may_start_programs && self.baseline.effects(&on_ports).starts_programs();
        let can_wait_inside = matches!(subject, Subject::Guarded { .. }) && !has_deadline && !has_children;
        if !can_wait_inside && !on_ports.is_empty() || self.baseline.may_serve_from_its_start() {
            return lab.exclusive_turn().await;
        }
        lab.turn(&self.program, self.baseline.effects(set).is_external()).await
    }

    pub async fn alone(&self, lab: &Lab<'_>, test: usize) -> Result<Alone> {
        self.among(lab, test, [test].into()).await
    }

    /// What a test does when only `with_setup` run, which include it. Its set-up must be the same each time.
    pub async fn among(&self, lab: &Lab<'_>, test: usize, with_setup: TestSet) -> Result<Alone> {
        let known = &self.apart[test][usize::from(with_setup.len() > 1)];
        let compare = || async {
            let ran = self.watch(lab, with_setup).await?;
            Ok::<_, Error>(match (ran.passed(), self.baseline.is_alike_in(&ran.log, test)) {
                (true, true) => Alone::Alike,
                (true, false) => Alone::Passes,
                (false, _) => Alone::Fails,
            })
        };
        known.get_or_try_init(compare).await.copied()
    }

    pub(super) async fn watch(&self, lab: &Lab<'_>, set: TestSet) -> Result<Ran> {
        let subject = Subject::Guarded { arming: Arming::Watched, edit: None };
        self.run(lab, None, subject, &set, true, &self.turn(lab, subject, &set).await).await
    }

    pub(super) fn plain_trial(&self, argv: Vec<String>) -> Trial<'_> {
        Trial {
            program: &self.program,
            mutant: None,
            argv,
            orders: None,
            edit: None,
            budget: &self.budget,
            track_reads: false,
        }
    }

    /// Ends probing, and sets the budgets.
    pub(super) fn finish(mut self, lab: &Lab) -> Result<Self> {
        let (settings, usage) = (&lab.workspace.settings, self.baseline.usage);
        let too_slow = settings
            .timeout
            .filter(|limit| usage.fair > limit.0)
            .map(|limit| format!("take {:.1?}, over the timeout of {limit}", usage.fair));
        let too_large = settings
            .memory
            .filter(|limit| usage.peak_memory > limit.0)
            .map(|limit| format!("use more memory than the limit of {limit}"));
        if let Some(excess) = too_slow.or(too_large) {
            let cause = format!("with no mutant active, the tests of {} {excess}", self.name);
            return Err(Error::new(
                Code::LimitTooLow,
                cause,
                "raise the limit, or remove it to have one worked out from the tests",
            ));
        }
        self.baseline.index_reach();
        if !self.program.may_start_programs {
            let hit = self.baseline.all_reach().map(|(slot, _)| *slot);
            self.table = lab.guards.table_for(self.linked.iter().copied(), hit);
        }
        self.budget = self.baseline.budget(settings);
        self.apart = self.baseline.tests.iter().map(|_| Default::default()).collect();
        Ok(self)
    }
}
