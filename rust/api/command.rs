//! Runs a caller's commands in a copy of the snapshot, so that the frozen files stay as they are.

use std::cell::OnceCell;

use camino::Utf8PathBuf;

use super::call::bad_request;
use super::environment;
use super::options::{Command, TEN_MINUTES, or_default};
use super::results::CommandResult;
use crate::error::{OnPath, Result};
use crate::process::Exit;
use crate::snapshot::Tree;
use crate::workspace::Workspace;
use crate::{files, paths, runner};

const USUAL_OUTPUT: usize = 1 << 20;
const MOST_OUTPUT: usize = 256 << 20;

pub struct Commands<'a> {
    workspace: &'a Workspace,
    tree: OnceCell<Result<Tree>>,
}

impl<'a> Commands<'a> {
    /// The first command starts from the frozen files.
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, tree: OnceCell::new() }
    }

    pub async fn run(&self, command: Command) -> Result<CommandResult> {
        let workspace = self.workspace;
        if command.argv.is_empty() {
            return Err(bad_request("the command has no program", "give it an argv"));
        }
        let limit = or_default(command.output_limit, USUAL_OUTPUT);
        if limit > MOST_OUTPUT {
            return Err(bad_request(format!("an output limit of {limit} is over 256 MiB"), "lower it"));
        }
        let environment = environment::parse(&command.env, &workspace.toolchain.environment)?;
        let copy = || {
            let tree = workspace.tree.copy_at(workspace.slot.tree(1));
            tree.sync().map(|()| tree)
        };
        let tree = self.tree.get_or_init(copy).as_ref().map_err(Clone::clone)?;
        let parent = &workspace.slot.temporary;
        let scratch = tempfile::tempdir_in(parent).on("create a directory in", parent)?;
        let temporary = files::utf8(scratch.path().to_owned())?;
        let job = runner::job(
            workspace,
            &command.argv,
            tree,
            &self.directory(tree, &command.dir)?,
            Some(&temporary),
        )?;
        let timeout = or_default(command.timeout, TEN_MINUTES);
        let job = job.env(&environment).may_start_daemons(true).keeping(limit);
        let finished = job.supervise(|usage, _| (usage.wall > timeout).then_some(())).await?;

        let mut output = finished.output;
        let cut = (output.len().saturating_sub(limit)..).find(|&at| output.is_char_boundary(at));
        let truncated = output.drain(..cut.expect("the end is a boundary")).next().is_some();
        Ok(CommandResult {
            exit_code: if let Ok(Exit::Code(code)) = finished.exit { code } else { -1 },
            timed_out: finished.exit.is_err(),
            duration: finished.usage.wall,
            output,
            truncated,
        })
    }

    /// The user's path for `dir`, whose copy must lie in that of the root even through links.
    fn directory(&self, tree: &Tree, dir: &str) -> Result<Utf8PathBuf> {
        let root = &self.workspace.settings.root.directory;
        let directory = paths::normalise(&root.join(dir));
        let is_inside = |real: Utf8PathBuf| real.is_dir() && real.starts_with(tree.locate(root));
        if camino::Utf8Path::new(dir).is_relative()
            && files::canonical(tree.locate(&directory)).is_ok_and(is_inside)
        {
            return Ok(directory);
        }
        let cause = format!("`{dir}` does not lead from the root to a directory within it");
        Err(bad_request(cause, "give a relative path that stays in the root"))
    }
}
