//! What the runner is asked to run.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use camino::Utf8PathBuf;

use super::budget::Budget;
use super::levels::Needs;
use super::trees::{OnWrites, TreeUse};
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
    pub(super) may_use_sockets: bool,
    /// It builds the tests itself, in the tree that it runs in.
    pub(super) is_command: bool,
    pub(super) tree_use: Cell<TreeUse>,
    pub needs: RefCell<Needs>,
    /// It opens sources by the paths that were compiled into it, which are the shared tree's.
    pub reads_shared_tree: Cell<bool>,
    /// What the programs that it builds get in place of all the guards.
    pub overlay: Option<Overlay>,
}

impl Program {
    fn new(name: &str, directory: Utf8PathBuf, may_start_programs: bool) -> Self {
        Self {
            name: name.into(),
            directory,
            may_start_programs,
            may_use_sockets: true,
            is_command: false,
            tree_use: Cell::default(),
            needs: RefCell::default(),
            reads_shared_tree: Cell::new(false),
            overlay: None,
        }
    }

    /// `linked` is all that the package's test binary holds.
    pub fn of_package(workspace: &Workspace, package: &Package, linked: &[&Package]) -> Self {
        let directory = workspace.original(&package.relative_dir);
        let program = Self::new(&package.import_path, directory, may_start_programs(linked, package));
        let has_sockets = |one: &&Package| one.import_path == "net" || !one.cgo_files.is_empty();
        let may_use_sockets = program.may_start_programs
            || linked.iter().any(has_sockets)
            || !workspace.command.launcher.is_empty();
        Self { may_use_sockets, ..program }
    }

    pub fn command(workspace: &Workspace) -> Self {
        Self {
            is_command: true,
            ..Self::new(
                &workspace.settings.command.join(" "),
                workspace.settings.root.directory.clone(),
                true,
            )
        }
    }
}

/// A source file with mutants' edits made.
#[derive(Clone)]
pub struct EditedFile {
    /// The user's path.
    pub path: Utf8PathBuf,
    pub text: String,
}

#[derive(Clone)]
pub struct ProcessSpec<'a> {
    pub program: &'a Program,
    /// The place in the catalogue of the mutant that it judges.
    pub mutant: Option<usize>,
    pub argv: Vec<String>,
    /// `None` for a program without guards.
    pub orders: Option<Orders>,
    /// Written to the tree that it runs in.
    pub edits: &'a [EditedFile],
    pub budget: &'a Budget,
    /// Stop it as soon as it seems to run away, since no verdict rests on that.
    pub is_tentative: bool,
    /// Find out which sources it opens.
    pub track_reads: bool,
    pub extras: Extras<'a>,
}

impl ProcessSpec<'_> {
    /// In a guard, in its binary or in its tree.
    pub(super) fn has_mutant(&self) -> bool {
        let switches_one_on = |orders: &Orders| {
            !orders.active.is_empty() || !orders.repeats.is_empty() || !orders.tries.is_empty()
        };
        self.mutant.is_some() || !self.edits.is_empty() || self.orders.as_ref().is_some_and(switches_one_on)
    }
}

/// What a caller of the API adds to a process.
#[derive(Clone, Default)]
pub struct Extras<'a> {
    pub environment: Environment,
    /// Written to the tree that it runs in, which must be private.
    pub files: &'a [EditedFile],
    /// It gets a tree of its own at once, since it will write there.
    pub is_private: bool,
    /// Sees what it did to a tree, before that is undone.
    pub on_writes: Option<OnWrites<'a>>,
}
