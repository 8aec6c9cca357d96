//! The `run` command, whose parts `unleash` and `report merge` share.

use std::num::{NonZeroU16, NonZeroUsize};

use camino::Utf8Path;

use super::census::take_census;
use super::display::{self, Closing, Dispatcher};
use super::gates;
use super::output::print_document;
use super::selection::{Selection, replace};
use super::shape::Shape;
use super::signals::interruptible;
use crate::config::values::{Memory, Timeout};
use crate::config::{CacheMode, Format, Settings};
use crate::error::{Error, Result, Warning};
use crate::formats::directory;
use crate::report::documents::{RunReport, Status, to_json};
use crate::report::gates::Gates;
use crate::report::history::History;
use crate::terminal::{Console, print_warning};
use crate::{changes, formats, policy};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    shape: Shape,
    /// How many CPUs to keep busy [default: all that this process may use]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroU16>,
    /// Judge a fair sample in this time, such as 5m, and give the score with its 95% interval
    #[arg(long, value_name = "TIME", conflicts_with = "shard")]
    budget: Option<Timeout>,
    /// The time for one test process, such as 30s [default: worked out from the tests]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Timeout>,
    /// The memory for one test process and its children, such as 2GiB [default: worked out from the tests]
    #[arg(long, value_name = "SIZE")]
    memory: Option<Memory>,
    /// Whether to reuse verdicts [default: auto]
    #[arg(long, value_name = "MODE")]
    cache: Option<CacheMode>,
    /// What to write to the report directory [default: run,json,html]
    #[arg(long, value_name = "FORMATS", value_delimiter = ',')]
    report: Vec<Format>,
    #[command(flatten)]
    gates: gates::Flags,
    #[command(flatten)]
    display: display::Flags,
    /// The command that judges a mutant [default: go test ./...]
    #[arg(last = true, value_name = "TEST COMMAND")]
    command: Vec<String>,
}

impl Args {
    fn apply(&self, settings: &mut Settings) {
        self.selection.apply(settings);
        replace(&mut settings.command, &self.command);
        replace(&mut settings.formats, &self.report);
        settings.jobs = self.jobs.map_or(settings.jobs, NonZeroUsize::from);
        settings.budget = self.budget;
        settings.cache = self.cache.unwrap_or(settings.cache);
        settings.timeout = self.timeout.or(settings.timeout);
        settings.memory = self.memory.or(settings.memory);
    }
}

pub async fn run(start: &Utf8Path, args: &Args) -> Result<u8> {
    let mut settings = Settings::load(start)?;
    args.apply(&mut settings);
    changes::resolve(&mut settings).await?;
    let gates = args.gates.resolve(&settings)?;
    let console = Console { beside_json: args.shape.json };
    let dispatcher = Dispatcher::for_run(&args.display, console, &settings);
    let ended = interruptible(dispatcher.run(&settings)).await;
    deliver(Measured::new(dispatcher, ended, &settings, gates).await?, &settings, &args.shape, &args.display)
}

/// An evaluated report, and what cut its run short.
pub struct Measured {
    pub report: RunReport,
    /// The exit code for a signal, or the error.
    pub cut_short: Option<Result<u8>>,
}

impl Measured {
    /// A run that failed before it found its mutants has no report.
    pub async fn new(
        dispatcher: Dispatcher,
        ended: std::result::Result<Result<()>, u8>,
        settings: &Settings,
        gates: Gates,
    ) -> Result<Self> {
        let state = dispatcher.finish();
        if let (Ok(Err(error)), false) = (&ended, state.has_catalog()) {
            return Err(error.clone());
        }
        let (status, mut cut_short) = ending(ended);
        let mut report = state.into_report(settings, status);
        policy::adopt(&mut report, settings, gates)?;
        if cut_short.is_none() {
            let audit = policy::audit(&mut report, settings, async || take_census(settings).await);
            (report.status, cut_short) = ending(interruptible(audit).await);
        }
        policy::evaluate(&mut report);
        Ok(Self { report, cut_short })
    }
}

fn ending(ended: std::result::Result<Result<()>, u8>) -> (Status, Option<Result<u8>>) {
    match ended {
        Ok(Ok(())) => (Status::Completed, None),
        Ok(Err(error)) => (Status::Failed, Some(Err(error))),
        Err(code) => (Status::Interrupted, Some(Ok(code))),
    }
}

/// A history that cannot be written costs no run.
pub fn remember(history: &History, report: &RunReport, json: &[u8]) {
    if let Err(error) = history.record(report, json) {
        print_warning(&Warning::cache_unusable("the run is not in the history", &error));
    }
}

/// Stores, publishes and shows a report, and gives the exit code. Whatever cannot be written, the
/// user still gets all the rest.
pub fn deliver(measured: Measured, settings: &Settings, shape: &Shape, flags: &display::Flags) -> Result<u8> {
    let Measured { report, cut_short } = measured;
    let (json, history, console) =
        (to_json(&report), History::of(settings), Console { beside_json: shape.json });
    let movement = history.movement(&report);
    remember(&history, &report, &json);
    let published = directory::publish(settings, &report);
    if shape.json {
        print_document(&json)?;
    }
    let interrupt = cut_short.transpose()?;
    let written = published.as_deref().unwrap_or_default();
    Closing { report: &report, movement, written, explain: shape.explain }.print(flags, console, settings);
    console.print(&formats::github::inform(settings, &report));
    let code = interrupt.map_or_else(|| gates::conclude(&report, console), Ok);
    published.map_err(|error| {
        Error::new(
            error.code,
            error.cause,
            "free room or move what is in the way, choose another `report.directory`, or pass `--report none`",
        )
    })?;
    code
}
