//! A frozen copy of the root, with the toolchain and environment that build and test it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use crate::config::{FILE_NAME, Settings};
use crate::error::{Code, OnPath, Result, Warning};
use crate::go::root::{self, Root};
use crate::go::test_command::TestCommand;
use crate::go::toolchain::Toolchain;
use crate::isolation::{Isolation, Level, Places};
use crate::process::{Environment, Job, value_after, variable};
use crate::snapshot::{self, Extent, RootVariables, Slot, Tree};
use crate::{files, ownership};

/// git sets these for hooks, and they would lead a test's git commands to the user's repository.
const GIT_LOCATIONS: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
];

/// What to do when another run is using the root's snapshot.
pub enum WhenBusy<'a> {
    /// For a command that runs tests, which may share ports or a database with the other run's.
    /// The function is called once if there is a wait.
    Wait(&'a dyn Fn()),
    TakeAnother,
}

pub struct Workspace {
    pub settings: Settings,
    pub toolchain: Toolchain,
    pub command: TestCommand,
    pub tree: Tree,
    pub warnings: Vec<Warning>,
    pub slot: Slot,
    pub isolation: Isolation,
    root_variables: RootVariables,
    /// The temporary directory of the tests, if it is not the one that they inherit.
    scratch: Option<PathBuf>,
    /// Holds the slot if the cache cannot.
    _stand_in: Option<TempDir>,
}

impl Workspace {
    pub async fn open(settings: Settings, when_busy: WhenBusy<'_>) -> Result<Self> {
        let toolchain = Toolchain::find(&settings.root.directory, &settings.command).await?;
        Self::open_with(settings, toolchain, &std::env::temp_dir(), None, when_busy).await
    }

    /// The temporary directory is made in `scratch`, and the snapshot holds nothing of `left_out`.
    pub async fn open_with(
        settings: Settings,
        toolchain: Toolchain,
        scratch: &Path,
        left_out: Option<Utf8PathBuf>,
        when_busy: WhenBusy<'_>,
    ) -> Result<Self> {
        let root = &settings.root;
        let command = TestCommand::parse(&settings.command, &toolchain.env.goflags, &settings.build_flags)?;
        let mut warnings: Vec<Warning> = unread_settings(&settings).collect();
        ownership::make_private(&settings.cache_directory);
        let (slot, _stand_in) = match claim(&settings.cache_directory, root, scratch, when_busy).await {
            Ok(slot) => (slot, None),
            Err(error) => {
                warnings.push(Warning::cache_unusable("the snapshot is not kept", &error));
                let stand_in = tempfile::tempdir_in(scratch).on("write in", scratch)?;
                let cache = files::canonical(stand_in.path())?;
                (claim(&cache, root, scratch, WhenBusy::TakeAnother).await?, Some(stand_in))
            }
        };
        let caches = [
            slot.temporary.clone(),
            slot.directory.clone(),
            toolchain.env.gocache.clone(),
            toolchain.env.gomodcache.clone(),
        ];
        let excluded = settings.own_paths().into_iter().chain(caches).chain(left_out);
        let excluded = excluded.filter_map(|path| files::canonical(path).ok());
        let go_work = toolchain.workspace().map(files::canonical).transpose()?;
        let modules = go_work.as_deref().map_or_else(|| Ok(root.modules.clone()), root::used_modules)?;
        let extent = Extent {
            root: root.directory.clone(),
            module_files: modules.iter().map(|module| module.join("go.mod")).chain(go_work).collect(),
            inputs: settings.inputs.clone(),
            excluded: excluded.filter(|path| !root.directory.starts_with(path)).collect(),
            may_run_git: command.other.is_some() || !settings.reset.is_empty(),
        };
        let (tree, omissions) = snapshot::take(&extent, &slot.tree(0))?;
        warnings.extend(omissions);
        let repository = snapshot::enclosing_repository(&root.directory).and_then(Utf8Path::from_path);
        let project = repository.filter(|top| tree.manifest().holds_content(top.as_ref()));
        let root_variables = RootVariables::find(project.unwrap_or(&root.directory), &toolchain.environment);
        let isolation =
            Isolation::find(places(&root.directory, &toolchain, &slot, scratch)?, Level::permitted()?)?;
        let scratch = (scratch != std::env::temp_dir()).then(|| scratch.to_owned());
        let mut workspace = Self {
            settings,
            toolchain,
            command,
            tree,
            warnings,
            slot,
            isolation,
            scratch,
            root_variables,
            _stand_in,
        };
        if workspace.isolation.needs_guards()
            && let Err(error) = workspace.guard_writes()
        {
            let message = format!("the writes of mutants are not guarded: {}", error.cause);
            workspace.warnings.push(Warning::new(Code::WeakIsolation, message, error.fix));
        }
        Ok(workspace)
    }

    /// Gives every later build the guards in `os` and `net`.
    pub fn guard_writes(&mut self) -> Result<()> {
        self.toolchain.leave_module_cache(self.slot.directory.join("goroot"))?;
        self.isolation.add_guards(&self.toolchain.env.goroot)
    }

    /// The copy of the root.
    pub fn directory(&self) -> Utf8PathBuf {
        self.tree.locate(&self.settings.root.directory)
    }

    /// The user's path for one that is relative to the root.
    pub fn original(&self, relative: &str) -> Utf8PathBuf {
        crate::paths::normalise(&self.settings.root.directory.join(relative))
    }

    /// Keeps a process in `tree` from finding its way out of it, with `temporary` for its scratch
    /// files if it is not to use the same directory as by hand.
    pub fn confinement(&self, tree: &Tree, temporary: Option<&Utf8Path>) -> Environment {
        let mut environment = self.toolchain.environment.clone();
        environment.extend(self.root_variables.in_tree(tree));
        environment.push(variable("PATH", self.toolchain.test_path(&environment)));
        environment.extend(GIT_LOCATIONS.iter().map(|name| (name.into(), None)));
        environment.push(variable("GIT_CEILING_DIRECTORIES", &self.slot.directory));
        environment.push(variable("GIT_OPTIONAL_LOCKS", "0"));
        if let Some(temporary) = temporary.map(Utf8Path::as_std_path).or(self.scratch.as_deref()) {
            // A variable that is unset by hand stays so, unless it is the one that Go reads.
            let is_used = |name: &&str| match *name {
                "GOTMPDIR" => !self.toolchain.env.gotmpdir.as_str().is_empty(),
                name => {
                    name == if cfg!(windows) { "TMP" } else { "TMPDIR" } || std::env::var_os(name).is_some()
                }
            };
            let names = ["TMPDIR", "TMP", "TEMP", "GOTMPDIR"].into_iter().filter(is_used);
            environment.extend(names.map(|name| variable(name, temporary)));
        }
        // Left to itself, go finds the copy of the go.work that it found in the user's tree.
        let was_named = value_after(&environment, "GOWORK").is_some_and(|setting| !setting.is_empty());
        match self.toolchain.workspace().and_then(|go_work| files::canonical(go_work).ok()) {
            Some(go_work) if was_named => environment.push(variable("GOWORK", tree.locate(&go_work))),
            None if self.slot.directory.ancestors().any(|above| above.join("go.work").exists()) => {
                environment.push(variable("GOWORK", "off"));
            }
            _ => {}
        }
        environment
    }

    /// The go command in the copy of the root, with the user's build flags after `verb`.
    pub fn go(&self, verb: &str) -> Job {
        // `go test` stamps no binary with git's state, but `go list -export` would ask for it.
        let go = self.bare_go(&self.directory()).args([verb, "-buildvcs=false"]);
        // A later `-overlay` takes the place of this one.
        go.args(&self.isolation.guards_flag).args(&self.command.build_flags)
    }

    pub fn bare_go(&self, directory: &Utf8Path) -> Job {
        Job::new(&self.toolchain.go, directory)
            .env(&self.confinement(&self.tree, Some(&self.slot.temporary)))
            // The flags that matter are on the command line. An empty value would not hide `go env -w`'s.
            .env(&[variable("GOFLAGS", " ")])
            // The go command is short-lived, and spends much of its time collecting a small heap.
            .env(std::env::var_os("GOGC").is_none().then(|| variable("GOGC", "200")).as_slice())
            .owned_by(&self.slot.directory)
    }

    /// Whether a test that opens a path has most likely made it. The snapshot and the user's tree may lie in the
    /// temporary directory too.
    pub fn is_temporary(&self, path: &Utf8Path) -> bool {
        let system = self.slot.temporary.parent().expect("it was made in a directory");
        let is_in = |top: &Utf8Path| path.starts_with(top);
        (is_in(system) || path.starts_with(std::env::temp_dir()))
            && !is_in(&self.slot.directory)
            && !is_in(&self.settings.root.directory)
    }

    /// For output that is stored, and may be shown in another checkout.
    pub fn in_root_terms(&self, output: &str) -> String {
        self.in_user_terms(output).replace(&format!("{}/", self.settings.root.directory), "")
    }

    /// Rewrites the snapshot's paths in a tool's output as the user's.
    pub fn in_user_terms(&self, output: &str) -> String {
        let tree = self.slot.directory.join("t");
        let mut parts = output.split(tree.as_str());
        let first = parts.next().into_iter();
        first.chain(parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()))).collect()
    }
}

fn places(root: &Utf8Path, toolchain: &Toolchain, slot: &Slot, scratch: &Path) -> Result<Places> {
    let (go, temporary) = (&toolchain.env, files::canonical(scratch)?);
    let read_only = vec![slot.binaries(), slot.overlay()];
    read_only.iter().try_for_each(files::create_directory)?;
    let mut writable = Places::named_writable()?;
    writable.push(slot.directory.clone());
    // On a new machine the go command has yet to make it. Its value may also be `off`.
    if go.gocache.is_absolute() && files::create_directory(&go.gocache).is_ok() {
        writable.push(files::canonical(&go.gocache)?);
    }
    Ok(Places {
        state: slot.sandboxes(),
        scratch: slot.temporary.clone(),
        builds: files::canonical(&go.gotmpdir).unwrap_or_else(|_| temporary.clone()),
        temporary,
        root: root.to_owned(),
        writable,
        read_only,
        modules: files::canonical(&go.gomodcache).unwrap_or_else(|_| go.gomodcache.clone()),
    })
}

/// A workspace has one configuration, so the gates in a member's file would pass unseen.
fn unread_settings(settings: &Settings) -> impl Iterator<Item = Warning> {
    let root = &settings.root;
    let members = root.modules.iter().filter(|module| **module != root.directory);
    members.filter(|module| module.join(FILE_NAME).exists()).map(|module| {
        let member = crate::paths::relative(module, &root.directory);
        let message = format!("{member}/{FILE_NAME} is not read by a run of the whole workspace");
        Warning::new(
            Code::SettingsUnread,
            message,
            format!("apply its gates with `go-mutants -C {member} run`"),
        )
    })
}

async fn claim(cache: &Utf8Path, root: &Root, scratch: &Path, mut when_busy: WhenBusy<'_>) -> Result<Slot> {
    let mut number = 0;
    loop {
        if let Some(slot) = Slot::try_claim(cache, scratch, &root.directory, number)? {
            return Ok(slot);
        }
        match when_busy {
            WhenBusy::TakeAnother => number += 1,
            WhenBusy::Wait(announce) => {
                announce();
                when_busy = WhenBusy::Wait(&|| ());
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}
