//! The program, arguments and environment of one process of the tests.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};

use super::spec::{ProcessSpec, Program};
use super::trees::TreeLease;
use crate::error::{Code, Error, Result};
use crate::go::test_command::join_quoted;
use crate::instrument::{Guards, Overlay};
use crate::process::{Environment, Job, value_after, variable};
use crate::snapshot::Tree;
use crate::workspace::Workspace;
use crate::{files, paths};

/// `directory` is the user's, and the job runs in its copy in `tree`.
pub fn job(
    workspace: &Workspace,
    argv: &[String],
    tree: &Tree,
    directory: &Utf8Path,
    temporary: Option<&Utf8Path>,
) -> Result<Job> {
    // A script that is named by its absolute path would find the user's tree from there.
    let in_copy = |word: &String| {
        let real = Some(Utf8Path::new(word))
            .filter(|path| path.is_absolute() && !path.starts_with(&workspace.slot.directory))
            .and_then(|path| files::canonical(path).ok());
        let is_copied = |real: &Utf8PathBuf| tree.manifest().holds_content(real.as_ref());
        real.filter(is_copied).map_or_else(|| word.into(), |real| tree.locate(&real))
    };
    let words: Vec<Utf8PathBuf> = argv.iter().map(in_copy).collect();
    let (name, args) = words.split_first().expect("a command has a program");
    let (directory, environment) = (tree.locate(directory), workspace.confinement(tree, temporary));
    let not_found = |_| {
        let fix = "a command is a list of words, never passed to a shell; check its first word";
        Error::new(Code::BadTestCommand, format!("cannot find the program `{name}`"), fix)
    };
    let program = if name.is_absolute() {
        name.into()
    } else {
        which::which_in(name, value_after(&environment, "PATH"), &directory).map_err(not_found)?
    };
    let job = Job::new(paths::normalise_native(&program), &directory)
        .args(args)
        .owned_by(&workspace.slot.directory);
    Ok(job.env(&environment))
}

/// Carries the mutant into a process, and into the programs that it builds.
pub struct Launcher {
    workspace: Rc<Workspace>,
    guards: Rc<Guards>,
    /// By the name of the overlay's file.
    guard_flags: RefCell<HashMap<String, String>>,
}

impl Launcher {
    pub fn new(workspace: Rc<Workspace>, guards: Rc<Guards>) -> Self {
        Self { workspace, guards, guard_flags: RefCell::default() }
    }

    pub fn variables(
        &self,
        spec: &ProcessSpec,
        lease: &TreeLease,
        worker: usize,
        record: &Utf8Path,
    ) -> Result<Environment> {
        let workspace = &self.workspace;
        let mut environment = vec![("GO_MUTANTS_ACTIVE".into(), None), ("GO_MUTANTS_RECORD".into(), None)];
        environment.push(variable("GO_MUTANTS_WORKER", worker.to_string()));
        // A `go test` that the process starts must not answer out of its cache.
        let mut flags = vec!["-count=1".to_owned()];
        // A later `-overlay` takes the place of this one.
        flags.extend(workspace.isolation.guards_flag.clone());
        match (&spec.orders, spec.edits) {
            (Some(orders), _) => {
                flags.push(self.guards_flag(lease.number, &lease.tree, Some(spec.program))?);
                environment.push(variable("GO_MUTANTS_RECORD", record));
                if !orders.active.is_empty() {
                    let slots: Vec<String> = orders.active.iter().map(u32::to_string).collect();
                    environment.push(variable("GO_MUTANTS_ACTIVE", slots.join(",")));
                }
            }
            _ if spec.program.is_command => flags.extend(workspace.command.build_flags.iter().cloned()),
            (None, []) => {}
            (None, edits) => {
                let overlay = Overlay(
                    edits.iter().map(|edit| (edit.path.clone(), lease.tree.locate(&edit.path))).collect(),
                );
                flags.push(overlay.write(
                    workspace,
                    &[],
                    &workspace.slot.overlay().join(format!("edit{worker}.json")),
                )?);
            }
        }
        environment.push(variable(
            "GOFLAGS",
            format!("{} {}", workspace.toolchain.env.goflags, join_quoted(&flags)),
        ));
        Ok(environment)
    }

    /// Covers the shared tree too, which is where `runtime.Caller` leads a test from any tree.
    pub fn guards_flag(&self, number: usize, tree: &Tree, builder: Option<&Program>) -> Result<String> {
        let own = builder
            .and_then(|program| Some((files::short_digest(&*program.name), program.overlay.as_ref()?)));
        let (owner, overlay) = own.unwrap_or((String::new(), &self.guards.overlay));
        let (name, mut flags) = (format!("t{number}-{owner}.json"), self.guard_flags.borrow_mut());
        if let Some(flag) = flags.get(&name) {
            return Ok(flag.clone());
        }
        let flag = overlay.write(&self.workspace, &[tree], &self.workspace.slot.overlay().join(&name))?;
        Ok(flags.entry(name).or_insert(flag).clone())
    }
}
