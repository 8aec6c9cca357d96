//! What the lab is asked to run.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use camino::Utf8PathBuf;

use super::budget::Budget;
use super::trees::{Isolation, OnWrites};
use crate::discover::may_start_programs;
use crate::go::packages::Package;
use crate::instrument::Overlay;
use crate::process::Environment;
use crate::record::Orders;
use crate::workspace::Workspace;

/// A test binary or a test command, with what has been learnt about how it must be run.
pub struct Program {
    pub(super) name: Arc<str>,
    /// The user's directory in whose copy it runs.
    pub directory: Utf8PathBuf,
    pub may_start_programs: bool,
    /// It builds the tests itself, in the tree that it runs in.
    pub(super) is_command: bool,
    /// It must not use shared services while anything else does.
    pub serial: AtomicBool,
    pub(super) isolation: Mutex<Isolation>,
    /// It opens sources by the paths that were compiled into it, which are the shared tree's.
    pub reads_shared_tree: AtomicBool,
    /// What the programs that it builds get in place of all the guards.
    pub overlay: Option<Overlay>,
}

impl Program {
    fn new(workspace: &Workspace, name: &str, directory: Utf8PathBuf, may_start_programs: bool) -> Self {
        // A reset must not pull a database from under another test.
        let resets = !workspace.settings.reset.is_empty();
        let serial =
            AtomicBool::new(resets || workspace.command.serial || workspace.settings.jobs.get() == 1);
        Self {
            name: name.into(),
            directory,
            may_start_programs,
            is_command: false,
            serial,
            isolation: Mutex::default(),
            reads_shared_tree: AtomicBool::new(false),
            overlay: None,
        }
    }

    /// `linked` is all that the package's test binary holds.
    pub fn of_package(workspace: &Workspace, package: &Package, linked: &[&Package]) -> Self {
        let directory = workspace.original(&package.relative_dir);
        Self::new(workspace, &package.import_path, directory, may_start_programs(linked, package))
    }

    pub fn command(workspace: &Workspace) -> Self {
        Self {
            is_command: true,
            ..Self::new(
                workspace,
                &workspace.settings.command.join(" "),
                workspace.settings.root.directory.clone(),
                true,
            )
        }
    }

    pub fn is_serial(&self) -> bool {
        self.serial.load(Ordering::Relaxed)
    }
}

/// A source file with one mutant's edit made.
pub struct EditedFile {
    /// The user's path.
    pub path: Utf8PathBuf,
    pub text: String,
}

pub struct Trial<'a> {
    pub program: &'a Program,
    /// The place in the catalogue of the mutant that it judges.
    pub mutant: Option<usize>,
    pub argv: Vec<String>,
    /// `None` for a program without guards.
    pub orders: Option<Orders<'a>>,
    /// Written to the tree that it runs in.
    pub edit: Option<&'a EditedFile>,
    pub budget: &'a Budget,
    /// Find out which sources it opens.
    pub track_reads: bool,
}

/// What a caller of the API adds to a trial.
#[derive(Default)]
pub struct Extras<'a> {
    pub environment: Environment,
    /// Written to the tree that it runs in, which must be private.
    pub files: &'a [EditedFile],
    /// It gets a tree of its own at once, since it will write there.
    pub is_private: bool,
    /// Sees what it did to a tree, before that is undone.
    pub on_writes: Option<OnWrites<'a>>,
}
