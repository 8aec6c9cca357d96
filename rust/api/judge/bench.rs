//! A session's test binaries: those with every guard, and those built for one mutant.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::OnceCell;

use crate::api::writes::Writes;
use crate::compile::{self, Built, PlainBuild};
use crate::error::{Code, Error, Result};
use crate::execute::dependents;
use crate::go::naming::is_test;
use crate::go::packages::Package;
use crate::instrument::Effects;
use crate::lab::{Lab, Program};

/// A caller often puts one mutant to many tests in turn, so the latest builds are kept.
const BUILDS_KEPT: usize = 8;

pub struct Target<'a> {
    pub package: &'a Package,
    pub program: Program,
    /// `None` if it compiles only without guards.
    pub guarded: Option<Utf8PathBuf>,
    /// It can notice some mutant, so its tests log themselves in the record.
    pub is_hooked: bool,
    /// Some of its functions record nothing.
    pub is_opaque: bool,
    /// Some function in it may use a fixed port.
    pub names_a_port: bool,
    /// The arguments with which its tests were seen to use one.
    pub on_fixed_ports: RefCell<HashSet<Vec<String>>>,
    original: OnceCell<Utf8PathBuf>,
}

/// The binary lasts as long as this does.
pub struct OwnBuild<'a> {
    pub binary: Utf8PathBuf,
    _files: PlainBuild<'a>,
}

/// The mutant, the import path, and whether the binary is for fuzzing.
type BuildKey<'a> = (usize, &'a str, bool);

pub struct Bench<'a> {
    pub lab: &'a Lab<'a>,
    pub writes: &'a Writes,
    /// By import path.
    pub targets: Vec<Target<'a>>,
    build_timeout: Duration,
    /// The compiler's words about each mutant that it refused.
    rejections: RefCell<HashMap<usize, String>>,
    builds: RefCell<VecDeque<(BuildKey<'a>, Rc<OwnBuild<'a>>)>>,
}

pub async fn build_within<T>(limit: Duration, build: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, build).await.unwrap_or_else(|_| {
        let cause = format!("a build took over {limit:.1?}");
        Err(Error::new(Code::BuildTimedOut, cause, "give `prepare` a longer build timeout"))
    })
}

impl<'a> Bench<'a> {
    pub async fn build(lab: &'a Lab<'a>, writes: &'a Writes, build_timeout: Duration) -> Result<Self> {
        let scope = &lab.guards.discovery.scope;
        let hooked = scope.suites(&scope.mutated, &lab.workspace.settings);
        let hooked: HashSet<_> = hooked.iter().map(|package| &package.import_path).collect();
        let is_tested =
            |package: &&Package| package.has_tests() && scope.tested.contains(&package.import_path);
        let mut targets = Vec::new();
        for wave in compile::waves(lab, &scope.graph.own().filter(is_tested).collect::<Vec<_>>()) {
            let binaries = build_within(build_timeout, compile::build_guarded(lab, &wave)).await?;
            targets.extend(wave.into_iter().zip(binaries).map(|(package, guarded)| {
                Target::new(lab, package, guarded, hooked.contains(&package.import_path))
            }));
        }
        targets.sort_by_key(|target| &target.package.import_path);
        let (rejections, builds) = Default::default();
        let bench = Self { lab, writes, targets, build_timeout, rejections, builds };
        let doubtful = (0..lab.catalog.mutants.len()).filter(|&mutant| lab.guards.may_not_compile(mutant));
        let jobs = lab.workspace.settings.jobs.get();
        stream::iter(doubtful).map(Ok).try_for_each_concurrent(jobs, |mutant| bench.check(mutant)).await?;
        lab.reset_services().await?;
        Ok(bench)
    }

    async fn check(&self, mutant: usize) -> Result<()> {
        let lab = self.lab;
        let build = PlainBuild::with_edit(lab, &lab.edited_file(mutant))?;
        let packages = dependents(lab, &lab.catalog.mutants[mutant].package);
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

    /// The binary with neither guards nor an edit.
    pub async fn original(&self, target: &'a Target<'a>) -> Result<&'a Utf8Path> {
        let build = || build_within(self.build_timeout, compile::build_original(self.lab, target.package));
        Ok(target.original.get_or_try_init(build).await?)
    }

    /// The binary with the mutant's plain edit.
    pub async fn own_build(
        &self,
        mutant: usize,
        target: &Target<'a>,
        for_fuzzing: bool,
    ) -> Result<Built<Rc<OwnBuild<'a>>>> {
        let key = (mutant, target.package.import_path.as_str(), for_fuzzing);
        if let Some((_, kept)) = self.builds.borrow().iter().find(|(other, _)| *other == key) {
            return Ok(Built::Done(kept.clone()));
        }
        let build = PlainBuild::with_edit(self.lab, &self.lab.edited_file(mutant))?;
        let build = if for_fuzzing { build.for_fuzzing() } else { build };
        Ok(match build_within(self.build_timeout, build.link(target.package)).await? {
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

impl<'a> Target<'a> {
    fn new(lab: &Lab<'a>, package: &'a Package, guarded: Option<Utf8PathBuf>, is_hooked: bool) -> Self {
        let (workspace, discovery) = (lab.workspace, lab.guards.discovery);
        let linked = discovery.scope.graph.test_closure(package);
        let paths: HashSet<_> = linked.iter().map(|one| &one.import_path).collect();
        let files = discovery.files.iter().filter(|file| {
            if is_test(&file.path) {
                file.package == package.import_path
            } else {
                paths.contains(&file.package)
            }
        });
        let effects =
            files.flat_map(|file| &file.analysis.functions).map(|function| Effects(function.effects));
        Self {
            package,
            program: Program::of_package(workspace, package, &linked),
            guarded,
            is_hooked,
            is_opaque: !is_hooked || linked.iter().any(|one| discovery.opaque.contains(&one.import_path)),
            names_a_port: effects.fold(Effects::default(), Effects::and).uses_a_fixed_port(),
            on_fixed_ports: RefCell::default(),
            original: OnceCell::new(),
        }
    }
}
