//! The command line.

use camino::Utf8PathBuf;
use clap::{CommandFactory, Parser, Subcommand};

use super::manual;

/// Mutation testing for Go: makes small edits to a module and reports which ones the tests miss.
#[derive(Parser)]
#[command(name = "go-mutants", version, max_term_width = 110)]
pub struct Cli {
    /// Change to this directory first
    #[arg(short = 'C', value_name = "DIR", global = true, default_value = ".", hide_default_value = true)]
    pub directory: Utf8PathBuf,
    /// Print no colours
    #[arg(long, global = true)]
    pub no_color: bool,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Judge the mutants, and show those that survive
    Run(Box<super::run::Args>),
    /// List the mutants without running a test
    List(super::list::Args),
    /// Tell one mutant's story, or why a line has none
    Explain(super::explain::Args),
    /// Decide the latest run's verdicts again, by plain edit and `go test`
    Verify(super::verify::Args),
    /// Accept a survivor into the ledger, with a reason
    Accept(super::accept::Args),
    /// Show each package against its floor, or raise the floors
    Floors(super::floors::Args),
    /// Check the toolchain, the module and go-mutants itself
    Doctor(super::doctor::Args),
    /// Write a commented configuration file, or CI workflows
    Init(super::init::Args),
    /// Work with run reports and the history
    Report(super::report::Args),
    /// Show or empty the cache
    Cache(super::cache::Args),
    /// Take gremlins' command line and give its output
    Unleash(Box<super::unleash::Args>),
    /// Offer the engine API over standard input and output
    Serve,
    /// Print a completion script for a shell
    Completions(manual::Completions),
    /// Print the manual page
    Man,
}

/// The command line with its examples.
pub fn command() -> clap::Command {
    manual::with_examples(Cli::command())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_is_a_valid_command_line() {
        for (arguments, _) in manual::EXAMPLES.iter().flat_map(|(_, examples)| *examples) {
            let words = arguments.split(' ').take_while(|word| !["|", ">"].contains(word));
            let parsed = command().try_get_matches_from(["go-mutants"].into_iter().chain(words));
            assert!(parsed.is_ok(), "{arguments}: {}", parsed.unwrap_err());
        }
    }
}
