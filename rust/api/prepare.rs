//! Takes a workspace through the steps of a run, as far as the built test binaries.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::call::{Reply, bad_request};
use super::command::Commands;
use super::inventory;
use super::judge::{Bench, Judge};
use super::options::{Command, PrepareOptions, TEN_MINUTES, or_default};
use super::results::Catalog;
use super::writes::Writes;
use crate::config::TestScope;
use crate::discover::{self, Purpose};
use crate::error::{Code, Error, Result};
use crate::event::Event;
use crate::instrument::Guards;
use crate::lab::Lab;
use crate::workspace::Workspace;

const MUTANT_TIMEOUT: Duration = Duration::from_secs(10);
const MOST_JOBS: usize = 4096;

/// What a session knows without asking the workspace's thread.
pub struct Prepared {
    pub catalog: Catalog,
    pub writes: Arc<Writes>,
}

/// Replies once all is ready, and then lends the judge to `work`, since it borrows from every step.
pub async fn with_judge(
    workspace: &mut Workspace,
    options: PrepareOptions,
    reply: &mut Reply<Prepared>,
    work: impl AsyncFnOnce(&Judge<'_>),
) -> Result<()> {
    adopt(workspace, &options)?;
    let workspace = &*workspace;
    let build_timeout = or_default(options.build_timeout, TEN_MINUTES);
    let discovering =
        super::judge::build_within(build_timeout, discover::discover(workspace, Purpose::Running));
    let (catalog, discovery) = reply.unless_cancelled(discovering).await?;
    reply.unless_cancelled(verify(workspace, options.verify)).await?;

    let writes = Arc::new(Writes::new(workspace));
    let warnings = Mutex::new([&workspace.warnings[..], &discovery.warnings].concat());
    let emit = |event| {
        if let Event::Warned(warning) = event {
            warnings.lock().unwrap().push(warning);
        }
    };
    let guards = Guards::install(workspace, &catalog, &discovery)?;
    let lab = Lab::new(workspace, &catalog, &guards, &emit)?;
    let bench = reply.unless_cancelled(Bench::build(&lab, &writes, build_timeout)).await?;
    let catalog = inventory::describe(&bench, warnings.lock().unwrap().clone());
    reply.send(Ok(Prepared { catalog, writes: writes.clone() }));
    work(&Judge::new(&bench, or_default(options.mutant_timeout, MUTANT_TIMEOUT))).await;
    Ok(())
}

/// The options replace what `.go-mutants.toml` says about the same things, even when they are empty.
fn adopt(workspace: &mut Workspace, options: &PrepareOptions) -> Result<()> {
    if options.jobs > MOST_JOBS {
        return Err(bad_request(format!("{} jobs are more than {MOST_JOBS}", options.jobs), "ask for fewer"));
    }
    let settings = &mut workspace.settings;
    settings.profile = options.profile;
    settings.operators = parse_all(&options.operators)?;
    settings.include = parse_all(&options.include)?;
    settings.exclude = parse_all(&options.exclude)?;
    settings.jobs = NonZeroUsize::new(options.jobs).unwrap_or(settings.jobs);
    settings.scope = TestScope::Module;
    workspace.command.patterns = or_default(options.packages.clone(), vec!["./...".to_owned()]);
    Ok(())
}

fn parse_all<T: FromStr<Err: Display>>(texts: &[String]) -> Result<Vec<T>> {
    let refuse = |why: T::Err| bad_request(why.to_string(), "correct the options of `prepare`");
    texts.iter().map(|text| text.parse().map_err(refuse)).collect()
}

async fn verify(workspace: &Workspace, mut command: Command) -> Result<()> {
    let name = or_default(command.argv.join(" "), "go test ./...".to_owned());
    if command.argv.is_empty() {
        let go_test = workspace.command.by_hand(&workspace.settings.root.patterns());
        command.argv = [vec![workspace.toolchain.go.to_string()], go_test].concat();
    }
    let result = Commands::new(workspace).run(command).await?;
    let how = match result.exit_code {
        0 => return Ok(()),
        _ if result.timed_out => "timed out",
        _ => "failed",
    };
    let fix = "make the tests pass, or give `prepare` another command to verify with";
    Err(Error::new(Code::RedBaseline, format!("`{name}` {how} with no mutant active"), fix)
        .with_output(workspace.in_user_terms(&result.output)))
}
