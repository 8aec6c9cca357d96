//! The life of a workspace's thread: open, run commands, prepare, run mutants, clean up.

use camino::{Utf8Path, Utf8PathBuf};
use futures_util::{StreamExt, stream};
use tokio::sync::{Notify, mpsc, oneshot};

use super::call::{Canceller, Reply, bad_request};
use super::command::Commands;
use super::environment;
use super::options::{Command, ExecRequest, OpenOptions, PrepareOptions};
use super::prepare::{self, Prepared};
use super::results::{CommandResult, MutantResult};
use crate::config::Settings;
use crate::error::{OnPath, Result};
use crate::go::root::Root;
use crate::go::toolchain::Toolchain;
use crate::process::value_after;
use crate::workspace::{WhenBusy, Workspace};
use crate::{files, paths};

pub type Asked<Question, Answer> = (Question, Reply<Answer>);

pub struct Inboxes {
    pub commands: mpsc::UnboundedReceiver<Asked<Command, CommandResult>>,
    pub prepare: oneshot::Receiver<Asked<PrepareOptions, Prepared>>,
    pub requests: mpsc::UnboundedReceiver<Asked<ExecRequest, MutantResult>>,
}

/// Returns once the inboxes are closed and their calls answered, or at once on `abort`.
pub fn run(
    root: &Utf8Path,
    options: OpenOptions,
    mut opened: Reply<()>,
    inboxes: Inboxes,
    abort: &Canceller,
) {
    let life = abort.guard(async {
        let workspace = opened.unless_cancelled(open(root, options)).await?;
        opened.send(Ok(()));
        answer_calls(workspace, inboxes).await;
        Ok(())
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().on("start", "a runtime");
    let ended = runtime.and_then(|runtime| runtime.block_on(life));
    opened.send(ended);
}

async fn open(root: &Utf8Path, options: OpenOptions) -> Result<Workspace> {
    let environment = environment::parse(&options.env, &Vec::new())?;
    let mut settings = Settings::load(root)?;
    settings.root = Root::find_under(&settings.start, value_after(&environment, "GOWORK"))?;
    settings.command.clear();
    let given = |path: &&Utf8Path| !path.as_str().is_empty();
    let root = &settings.root.directory;
    let reports = options.report_directory.as_deref().filter(given);
    let reports = reports.map(|reports| paths::normalise(&root.join(reports)));
    let holds_a_module =
        |reports: &&Utf8PathBuf| settings.root.modules.iter().any(|m| m.starts_with(reports));
    if let Some(reports) = reports.as_ref().filter(holds_a_module) {
        let cause = format!("the report directory {reports} holds a module");
        return Err(bad_request(cause, "give it a directory of its own"));
    }
    // A relative path is the caller's, and the toolchain would look for it in the root.
    let go = match options.go_binary.as_deref().map(Utf8Path::new).filter(given) {
        Some(path) if path.components().count() > 1 => {
            files::utf8(std::path::absolute(path).on("open", path)?)?
        }
        name => name.unwrap_or("go".into()).to_owned(),
    };
    let toolchain = Toolchain::named(go.as_str(), root, environment).await?;
    let scratch = options.temp_directory.as_deref().filter(given).map_or_else(std::env::temp_dir, Into::into);
    let mut workspace =
        Workspace::open_with(settings, toolchain, &scratch, reports, WhenBusy::TakeAnother).await?;
    // Any call may bring tests that do not work in namespaces, and by then the binaries are built.
    if !workspace.isolation.needs_guards() {
        workspace.guard_writes()?;
    }
    Ok(workspace)
}

async fn answer_calls(workspace: Workspace, inboxes: Inboxes) {
    let (commands, all_ended) = (Commands::new(&workspace), Notify::new());
    let run_commands = async {
        answer_each(inboxes.commands, |command| commands.run(command)).await;
        all_ended.notify_one();
    };
    let await_prepare = async {
        let (options, mut reply) = inboxes.prepare.await.ok()?;
        let waiting = async {
            all_ended.notified().await;
            Ok(())
        };
        match reply.unless_cancelled(waiting).await {
            Ok(()) => return Some((options, reply)),
            Err(cancelled) => reply.send(Err(cancelled)),
        }
        None
    };
    let ((), Some((options, mut reply))) = tokio::join!(run_commands, await_prepare) else { return };
    match reply.unless_cancelled(prepare::prepare(workspace, options)).await {
        Ok((prepared, executor)) => {
            reply.send(Ok(prepared));
            answer_each(inboxes.requests, |request| executor.exec(request)).await;
        }
        Err(error) => reply.send(Err(error)),
    }
}

async fn answer_each<Question, Answer, Work: Future<Output = Result<Answer>>>(
    mut inbox: mpsc::UnboundedReceiver<Asked<Question, Answer>>,
    answer: impl Fn(Question) -> Work,
) {
    let answer = &answer;
    let one = |(question, mut reply): Asked<Question, Answer>| async move {
        let result = reply.unless_cancelled(answer(question)).await;
        reply.send(result);
    };
    stream::poll_fn(|context| inbox.poll_recv(context)).for_each_concurrent(None, one).await;
}
