//! One package's test binary, or the user's test command, and how it is started.

use std::collections::BTreeSet;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use tokio::sync::OnceCell;

use super::revision::Revision;
use crate::compile::{Builder, build_guarded, build_original};
use crate::error::{Code, Error, Result};
use crate::go::packages::Package;
use crate::instrument::Guards;
use crate::runner::{Budget, EditedFile, ProcessSpec, Program, Runner};
use crate::workspace::Workspace;

/// The program that holds a mutant.
#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// The binary with guards, and the slot of the mutant's.
    Guards(Option<u32>),
    /// A binary that was built with its edit.
    Built(&'a Utf8Path),
    /// The same, with the probes and the hook.
    BuiltWithProbes(&'a Utf8Path),
    /// The user's test command, which builds the edit itself.
    Command,
}

/// What is put to the tests.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Its place in the catalogue.
    pub mutant: Option<usize>,
    pub form: Form<'a>,
    /// Made on disk. Beside a guard, that is for tests which read the source.
    pub edits: &'a [EditedFile],
}

impl Subject<'_> {
    /// For requests that name their own mutants, or none.
    pub const GUARDS: Self = Self { mutant: None, form: Form::Guards(None), edits: &[] };
}

pub struct TestBinary {
    /// `None` for a test command.
    pub package: Option<Package>,
    pub name: String,
    pub program: Program,
    /// The module's packages that are linked in.
    pub linked: BTreeSet<String>,
    /// False for a binary that can notice no mutant, whose tests are not instrumented.
    pub has_hook: bool,
    /// After a probe from the cache it is built on first use.
    pub guarded: OnceCell<Utf8PathBuf>,
    original: OnceCell<Utf8PathBuf>,
    pub(super) workspace: Rc<Workspace>,
    pub(super) guards: Rc<Guards>,
    pub(super) runner: Rc<Runner>,
    builder: Rc<Builder>,
}

impl TestBinary {
    pub(super) fn new(revision: &Revision, package: Option<&Package>) -> Self {
        let workspace = revision.workspace.clone();
        let linked =
            package.map(|package| revision.discovery.scope.graph.test_closure(package)).unwrap_or_default();
        let (name, program) = match package {
            Some(package) => (package.import_path.clone(), Program::of_package(&workspace, package, &linked)),
            None => (workspace.settings.command.join(" "), Program::command(&workspace)),
        };
        Self {
            package: package.cloned(),
            name,
            program,
            linked: linked.iter().filter(|one| one.is_own()).map(|one| one.import_path.clone()).collect(),
            has_hook: true,
            guarded: OnceCell::new(),
            original: OnceCell::new(),
            workspace,
            guards: revision.guards.clone(),
            runner: revision.runner.clone(),
            builder: revision.builder.clone(),
        }
    }

    pub fn package(&self) -> &Package {
        self.package.as_ref().expect("a test command has no binary")
    }

    /// The binary without guards or edits, built on first use.
    pub async fn original(&self) -> Result<&Utf8Path> {
        Ok(self.original.get_or_try_init(|| build_original(&self.builder, self.package())).await?)
    }

    pub(super) async fn with_guards(&self) -> Result<&Utf8Path> {
        let build = async || {
            build_guarded(&self.builder, &[self.package()]).await?.into_iter().flatten().next().ok_or_else(
                || {
                    let cause = format!("the guards of {} no longer compile", self.name);
                    Error::new(
                        Code::GuardsDead,
                        cause,
                        "run `go-mutants cache clean`, and please report this",
                    )
                },
            )
        };
        Ok(self.guarded.get_or_try_init(build).await?)
    }

    /// The words that start a test binary as `go test` would.
    pub(super) fn argv(&self, binary: &Utf8Path, flags: impl IntoIterator<Item = String>) -> Vec<String> {
        let command = &self.workspace.command;
        // Flags after a word that is not one would not be parsed, and a later flag overrides an earlier.
        let (known, rest) = command.split_test_args();
        let mut argv = command.launcher.clone();
        argv.extend([binary.to_string(), "-test.paniconexit0".to_owned()]);
        // `go test` always passes this, but its timer would silence Go's detection of deadlocks.
        argv.extend(self.guards.may_read_deadline.get().then(|| "-test.timeout=10m0s".to_owned()));
        argv.extend(known.iter().cloned().chain(flags).chain(rest.iter().cloned()));
        argv
    }

    pub(super) fn is_given_a_timeout(&self) -> bool {
        self.workspace.command.test_args.iter().any(|arg| arg.starts_with("-test.timeout="))
    }

    /// For tests whose cost is not known yet.
    pub(super) fn unmeasured_budget(&self) -> Budget {
        Budget::unmeasured(self.package.is_none() || self.is_given_a_timeout())
    }

    /// A process with neither guards nor a mutant.
    pub(super) fn plain_spec<'a>(&'a self, argv: Vec<String>, budget: &'a Budget) -> ProcessSpec<'a> {
        let (mutant, orders, edits, is_tentative, track_reads, extras) = Default::default();
        ProcessSpec {
            program: &self.program,
            mutant,
            argv,
            orders,
            edits,
            budget,
            is_tentative,
            track_reads,
            extras,
        }
    }
}
