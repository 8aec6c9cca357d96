//! Takes a workspace through the steps of a run, as far as the built test binaries.

use std::cell::RefCell;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::rc::Rc;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use super::call::bad_request;
use super::command::Commands;
use super::exec::Executor;
use super::inventory;
use super::options::{Command, PrepareOptions, TEN_MINUTES, or_default};
use super::results::Catalog;
use super::targets::{Targets, build_within};
use super::writes::Writes;
use crate::config::TestScope;
use crate::discover::{self, Purpose};
use crate::error::{Code, Error, Result};
use crate::event::{Event, Events};
use crate::session::Revision;
use crate::workspace::Workspace;

const MUTANT_TIMEOUT: Duration = Duration::from_secs(10);
const MOST_JOBS: usize = 4096;

/// What a session knows without asking the workspace's thread.
pub struct Prepared {
    pub catalog: Catalog,
    pub writes: Arc<Writes>,
}

pub async fn prepare(mut workspace: Workspace, options: PrepareOptions) -> Result<(Prepared, Executor)> {
    adopt(&mut workspace, &options)?;
    let build_timeout = or_default(options.build_timeout, TEN_MINUTES);
    let (catalog, discovery) =
        build_within(build_timeout, discover::discover(&workspace, Purpose::Running)).await?;
    verify(&workspace, options.verify).await?;

    let writes = Arc::new(Writes::new(&workspace));
    let warnings = Rc::new(RefCell::new([&workspace.warnings[..], &discovery.warnings].concat()));
    let collected = warnings.clone();
    let events = Events::new(move |event| {
        if let Event::Warned(warning) = event {
            collected.borrow_mut().push(warning);
        }
    });
    let targets =
        Targets::build(Revision::new(workspace.into(), catalog.into(), discovery, events)?, build_timeout)
            .await?;
    let catalog = inventory::describe(&targets, &writes, warnings.take());
    let executor = Executor::new(targets, writes.clone(), or_default(options.mutant_timeout, MUTANT_TIMEOUT));
    Ok((Prepared { catalog, writes }, executor))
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
