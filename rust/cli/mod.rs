//! Joins the command line, the engine and the terminal, and ends with an exit code.

mod accept;
mod args;
mod cache;
mod census;
mod convert;
mod display;
mod doctor;
mod exit;
mod explain;
mod floors;
mod gates;
mod init;
mod link;
mod list;
mod log;
mod manual;
mod output;
mod report;
mod run;
mod selection;
mod serve;
mod shape;
mod signals;
mod spelling;
mod unleash;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::error::{Code, OnPath, Result};
use crate::terminal;
pub use args::command;
use args::{Cli, Command};
use exit::{CANNOT_GO_ON, SUCCESS};

pub fn main() -> ExitCode {
    let matches = command().try_get_matches_from(link::arguments());
    let cli = matches.and_then(|matches| Cli::from_arg_matches(&matches)).unwrap_or_else(|error| {
        if error.use_stderr() {
            eprintln!("{}", Code::Usage);
            let _ = error.print();
            std::process::exit(link::exit_code(CANNOT_GO_ON).into());
        }
        error.exit()
    });
    if cli.no_color {
        anstream::ColorChoice::Never.write_global();
    }
    crate::process::adopt_orphans();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .expect("a runtime needs only a few files");
    let code = runtime.block_on(dispatch(cli)).unwrap_or_else(|error| {
        terminal::print_error(&error);
        CANNOT_GO_ON
    });
    // A copy of the tree may still be under way after an interrupt.
    runtime.shutdown_background();
    ExitCode::from(link::exit_code(code))
}

async fn dispatch(cli: Cli) -> Result<u8> {
    log::start()?;
    match &cli.command {
        None => command().print_help().on("write", "standard output").map(|()| SUCCESS),
        Some(Command::Run(args)) => run::run(&cli.directory, args).await,
        Some(Command::List(args)) => list::list(&cli.directory, args).await,
        Some(Command::Verify(args)) => verify::verify(&cli.directory, args).await,
        Some(Command::Explain(args)) => explain::explain(&cli.directory, args).await,
        Some(Command::Accept(args)) => accept::accept(&cli.directory, args).await,
        Some(Command::Floors(args)) => floors::floors(&cli.directory, args).await,
        Some(Command::Init(args)) => init::init(&cli.directory, args).await,
        Some(Command::Report(args)) => report::report(&cli.directory, args).await,
        Some(Command::Cache(args)) => cache::cache(&cli.directory, args).await,
        Some(Command::Unleash(args)) => unleash::unleash(&cli.directory, args).await,
        Some(Command::Serve) => serve::serve().await,
        Some(Command::Completions(args)) => manual::completions(args, command()),
        Some(Command::Man) => manual::man(Cli::command()),
        Some(Command::Doctor(args)) => doctor::doctor(&cli.directory, args).await,
    }
}
