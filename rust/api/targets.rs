//! A session's test binaries: those with every guard, and those built for one mutant.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use camino::Utf8PathBuf;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::OnceCell;

use crate::baseline::Baseline;
use crate::compile::{self, Built, PlainBuild};
use crate::error::{Code, Error, Result};
use crate::go::packages::Package;
use crate::process::Environment;
use crate::runner::Needs;
use crate::session::{CallOptions, Revision, Suite, TestBinary, dependents};

/// A caller often puts one mutant to many tests in turn, so the latest builds are kept.
const BUILDS_KEPT: usize = 8;

/// The binary lasts as long as this does.
pub struct OwnBuild {
    pub binary: Utf8PathBuf,
    _files: PlainBuild,
}

/// The mutant, the import path, and whether the binary is for fuzzing.
type BuildKey = (usize, String, bool);

/// The import path, whether there are guards, and the call's options. Its files are named for their content.
type SuiteKey = (String, bool, Vec<String>, Environment, Duration, Vec<Utf8PathBuf>);

pub struct Targets {
    pub revision: Revision,
    /// By import path. One that compiles only without guards has none.
    pub binaries: Vec<Rc<TestBinary>>,
    pub build_timeout: Duration,
    /// The compiler's words about each mutant that it refused.
    rejections: RefCell<HashMap<usize, String>>,
    builds: RefCell<VecDeque<(BuildKey, Rc<OwnBuild>)>>,
    /// Calls with the same options share what their runs with no mutant showed.
    suites: RefCell<HashMap<SuiteKey, Rc<Suite>>>,
}

pub async fn build_within<T>(limit: Duration, build: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, build).await.unwrap_or_else(|_| {
        let cause = format!("a build took over {limit:.1?}");
        Err(Error::new(Code::BuildTimedOut, cause, "give `prepare` a longer build timeout"))
    })
}

impl Targets {
    pub async fn build(revision: Revision, build_timeout: Duration) -> Result<Self> {
        let scope = &revision.discovery.scope;
        let is_tested =
            |package: &&Package| package.has_tests() && scope.tested.contains(&package.import_path);
        let noticing = scope.suites(&scope.mutated, &revision.workspace.settings);
        let noticing: HashSet<_> = noticing.iter().map(|package| &package.import_path).collect();
        let mut binaries = Vec::new();
        for wave in
            compile::waves(&revision.builder, &scope.graph.own().filter(is_tested).collect::<Vec<_>>())
        {
            let built = build_within(build_timeout, compile::build_guarded(&revision.builder, &wave)).await?;
            binaries.extend(wave.into_iter().zip(built).map(|(package, guarded)| {
                let mut binary = revision.binary_of(Some(package));
                binary.guarded = OnceCell::new_with(guarded);
                binary.program.needs.replace(Needs::without_baseline());
                binary.has_hook = noticing.contains(&package.import_path);
                Rc::new(binary)
            }));
        }
        binaries.sort_by(|a, b| a.name.cmp(&b.name));
        let (rejections, builds, suites) = Default::default();
        let targets = Self { revision, binaries, build_timeout, rejections, builds, suites };
        let revision = &targets.revision;
        let doubtful =
            (0..revision.catalog.mutants.len()).filter(|&mutant| revision.guards.may_not_compile(mutant));
        let jobs = revision.workspace.settings.jobs.get();
        stream::iter(doubtful).map(Ok).try_for_each_concurrent(jobs, |mutant| targets.check(mutant)).await?;
        revision.runner.reset_services().await?;
        Ok(targets)
    }

    /// Each request brings its own flags, so its tests have no baseline. The judge runs controls in its place.
    pub fn new_suite(&self, binary: &Rc<TestBinary>, options: &CallOptions) -> Suite {
        let revision = &self.revision;
        let baseline =
            Baseline::unprobed(revision.guards.effects.clone(), revision.unrecorded_effects(binary));
        let mut suite = Suite::new(binary.clone(), baseline, Default::default(), revision.events.clone());
        suite.call = Some(options.clone());
        suite
    }

    pub fn suite(&self, binary: &Rc<TestBinary>, has_guards: bool, options: &CallOptions) -> Rc<Suite> {
        let files = options.files.iter().map(|file| file.path.clone()).collect();
        let key = (
            binary.name.clone(),
            has_guards,
            options.args.clone(),
            options.environment.clone(),
            options.timeout,
            files,
        );
        self.suites.borrow_mut().entry(key).or_insert_with(|| self.new_suite(binary, options).into()).clone()
    }

    async fn check(&self, mutant: usize) -> Result<()> {
        let revision = &self.revision;
        let build = PlainBuild::with_edit(&revision.builder, &revision.edited_file(mutant))?;
        let packages = dependents(&revision.discovery.scope, &revision.catalog.mutants[mutant].package);
        match build_within(self.build_timeout, build.check(&packages)).await? {
            Built::Done(()) => {}
            Built::Rejected(words) => drop(self.rejections.borrow_mut().insert(mutant, words)),
            Built::Failed(words) => {
                let cause = "a build failed, though not because of the code";
                return Err(
                    Error::new(Code::GoFailed, cause, "mend what the go command says").with_output(words)
                );
            }
        }
        Ok(())
    }

    pub fn rejection(&self, mutant: usize) -> Option<String> {
        self.rejections.borrow().get(&mutant).cloned()
    }

    /// The binary with the mutant's plain edit.
    pub async fn own_build(
        &self,
        mutant: usize,
        target: &TestBinary,
        for_fuzzing: bool,
    ) -> Result<Built<Rc<OwnBuild>>> {
        let key = (mutant, target.name.clone(), for_fuzzing);
        if let Some((_, kept)) = self.builds.borrow().iter().find(|(other, _)| *other == key) {
            return Ok(Built::Done(kept.clone()));
        }
        let build = PlainBuild::with_edit(&self.revision.builder, &self.revision.edited_file(mutant))?;
        let build = if for_fuzzing { build.for_fuzzing() } else { build };
        Ok(match build_within(self.build_timeout, build.link(target.package())).await? {
            Built::Done(binary) => {
                let (built, mut builds) =
                    (Rc::new(OwnBuild { binary, _files: build }), self.builds.borrow_mut());
                builds.push_front((key, built.clone()));
                builds.truncate(BUILDS_KEPT);
                Built::Done(built)
            }
            Built::Rejected(words) => {
                self.rejections.borrow_mut().insert(mutant, words.clone());
                Built::Rejected(words)
            }
            Built::Failed(words) => Built::Failed(words),
        })
    }
}
