//! `make bench`: times go-mutants against its peers and against one `go test`, on copies of modules.
//! docs/performance.md gives the method.

mod assay;
mod changed;
mod generated;
mod gremlins;
mod guards;
mod incremental;
mod isolation;
mod module;
mod peer;
mod subject;
mod timed;
mod whole;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, ValueEnum};

use peer::{Peer, Terms};
use subject::Subject;

#[derive(Parser)]
struct Options {
    /// Module directories, which are copied and never changed. DIR:./PACKAGE mutates and tests only that pattern
    #[arg(required_unless_present_any = ["scale", "slow_suites", "isolation"])]
    modules: Vec<Subject>,
    /// Leave out the test function of this name, or the Ginkgo node with this text, for every tool (repeatable)
    #[arg(long, value_name = "NAME")]
    skip: Vec<String>,
    /// Workers, for every tool
    #[arg(long, default_value_t = std::thread::available_parallelism().map_or(1, usize::from))]
    jobs: usize,
    /// The peers to run [default: those on PATH]
    #[arg(long, value_delimiter = ',', conflicts_with = "no_peers")]
    peers: Vec<Peer>,
    /// Leave the peers out
    #[arg(long)]
    no_peers: bool,
    /// How long a peer may run on each module. The rest of gremlins' time is projected
    #[arg(long, default_value = "20m", value_parser = humantime::parse_duration)]
    peer_cap: Duration,
    /// Where the peers' times are recorded, and taken from if they are there
    #[arg(long, value_name = "DIR", default_value = env!("CARGO_TARGET_TMPDIR"))]
    records: PathBuf,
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
    /// Time what isolation adds to a process instead
    #[arg(long, group = "instead")]
    isolation: bool,
    /// cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn subjects(&self) -> Vec<Subject> {
        for name in &self.skip {
            assert!(self.modules.iter().any(|module| module.has_test(name)), "no module has a test `{name}`");
        }
        let with_skips = |module: &Subject| {
            let skipped = self.skip.iter().filter(|name| module.has_test(name)).cloned().collect();
            Subject { skipped, ..module.clone() }
        };
        self.modules.iter().map(with_skips).collect()
    }

    fn peers(&self) -> Vec<Peer> {
        self.peers
            .iter()
            .for_each(|peer| assert!(peer.program().is_some(), "{} is not on PATH", peer.name()));
        let is_wanted = |peer: &Peer| !self.no_peers && (self.peers.is_empty() || self.peers.contains(peer));
        Peer::value_variants()
            .iter()
            .copied()
            .filter(is_wanted)
            .filter(|peer| peer.program().is_some())
            .collect()
    }
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

fn print_heading(columns: &[&str]) {
    println!("| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}

fn main() {
    let options = Options::parse();
    let (modules, jobs) = (&options.subjects(), options.jobs);
    match options {
        Options { incremental: true, .. } => incremental::print(modules, jobs, options.edits),
        Options { changed: true, .. } => changed::print(modules, jobs, options.edits),
        Options { guards: true, .. } => guards::print(modules),
        Options { scale: true, .. } => generated::print_scale(jobs),
        Options { slow_suites: true, .. } => generated::print_slow_suites(jobs),
        Options { isolation: true, .. } => block_on(isolation::print()),
        _ => {
            let terms = Terms { jobs, cap: options.peer_cap, records: options.records.clone() };
            whole::print(modules, &options.peers(), &terms);
        }
    }
}
