//! `make bench`: times go-mutants against gremlins and against one `go test`, on copies of modules.
//! docs/performance.md gives the method.

mod changed;
mod generated;
mod gremlins;
mod guards;
mod incremental;
mod module;
mod timed;
mod whole;

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;

#[derive(Parser)]
struct Options {
    /// Module directories, which are copied and never changed
    #[arg(required_unless_present_any = ["scale", "slow_suites"])]
    modules: Vec<PathBuf>,
    /// Workers, for every tool
    #[arg(long, default_value_t = std::thread::available_parallelism().map_or(1, usize::from))]
    jobs: usize,
    /// Leave the peers out
    #[arg(long)]
    no_peers: bool,
    /// How long a peer may run on each module. The rest of its time is projected
    #[arg(long, default_value = "20m", value_parser = humantime::parse_duration)]
    peer_cap: Duration,
    /// Time reruns with the cache instead
    #[arg(long, group = "instead")]
    incremental: bool,
    /// Time --changed after edits of twenty lines instead
    #[arg(long, group = "instead")]
    changed: bool,
    /// With --incremental or --changed, how many edits to time
    #[arg(long, default_value_t = 10)]
    edits: usize,
    /// Time the tests with idle guards against the plain ones instead
    #[arg(long, group = "instead")]
    guards: bool,
    /// Time generated modules of 1,000 to 100,000 mutants instead
    #[arg(long, group = "instead")]
    scale: bool,
    /// Time generated modules whose tests sleep or are slow to start instead
    #[arg(long, group = "instead")]
    slow_suites: bool,
    /// cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn print_heading(columns: &[&str]) {
    println!("| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}

fn main() {
    let options = Options::parse();
    let (modules, jobs) = (&options.modules, options.jobs);
    match options {
        Options { incremental: true, .. } => incremental::print(modules, jobs, options.edits),
        Options { changed: true, .. } => changed::print(modules, jobs, options.edits),
        Options { guards: true, .. } => guards::print(modules),
        Options { scale: true, .. } => generated::print_scale(jobs),
        Options { slow_suites: true, .. } => generated::print_slow_suites(jobs),
        Options { no_peers, peer_cap, .. } => {
            whole::print(modules, jobs, (!no_peers && which::which("gremlins").is_ok()).then_some(peer_cap));
        }
    }
}
