//! What the other tools have in common: how they are run, and the record that spares running them again.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use go_mutants::internals::{Exit, Job, variable};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::module::Module;

/// More than any peer prints, so that nothing is cut from the middle.
const OUTPUT_KEPT: usize = 1 << 28;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Peer {
    Assay,
    Gremlins,
}

/// How peers are timed.
pub struct Terms {
    pub jobs: usize,
    /// For each module.
    pub cap: Duration,
    pub records: PathBuf,
}

pub struct PeerRun {
    pub seconds: f64,
    /// `None` if it was ended at its time limit.
    pub exit: Option<Exit>,
    pub output: String,
}

impl PeerRun {
    /// The error is what it printed.
    pub fn unless_failed(self) -> Result<Self, String> {
        if self.exit.is_none_or(|exit| exit == Exit::Code(0)) { Ok(self) } else { Err(self.output) }
    }
}

impl Peer {
    pub fn name(self) -> &'static str {
        ["assay", "gremlins"][self as usize]
    }

    pub fn program(self) -> Option<PathBuf> {
        which::which(self.name()).ok()
    }

    /// A peer can leave mutants' tests spinning, which would slow all that is timed later. So it runs as
    /// a job, which ends its process group, and by their IDs the members that left the group.
    pub fn run(self, module: &Module, args: &str, cap: Duration) -> PeerRun {
        let scratch = tempfile::tempdir().unwrap();
        // gremlins would refuse a module that vet dislikes, and the floor does not vet either.
        let flags = std::env::var("GOFLAGS").unwrap_or_default() + " -vet=off";
        let job = Job::new(self.program().unwrap(), module.directory.as_path().try_into().unwrap())
            .args(args.split_whitespace())
            .env(&[variable("GOFLAGS", flags), variable("TMPDIR", scratch.path())])
            .owned_by(scratch.path().try_into().unwrap())
            .may_start_daemons(true)
            .keeping(OUTPUT_KEPT);
        let started = Instant::now();
        let finished = crate::block_on(async {
            // Its group is not the terminal's, so it would not hear an interrupt.
            tokio::select! {
                finished = job.supervise(|usage, _| (usage.wall > cap).then_some(())) => Some(finished.unwrap()),
                _ = tokio::signal::ctrl_c() => None,
            }
        });
        let finished = finished.expect("interrupted");
        PeerRun {
            seconds: started.elapsed().as_secs_f64(),
            exit: finished.exit.ok(),
            output: finished.output,
        }
    }

    /// Gives `None` for a failure, which is not recorded, since its cause may be put right.
    pub fn recorded_or<T: Serialize + DeserializeOwned>(
        self,
        module: &Module,
        Terms { jobs, cap, records }: &Terms,
        measure: impl FnOnce() -> Result<T, String>,
    ) -> Option<T> {
        let programs =
            (module.run("go", "version").stdout, blake3::hash(&fs::read(self.program().unwrap()).unwrap()));
        let texts: Vec<_> = module.files.iter().map(|(_, text)| text).collect();
        let terms = format!("{:?}", (programs, texts, &module.subject.skipped, jobs, cap));
        let name = module.name.replace(['/', ' '], "-");
        let name = format!("{}-{name}-{:.12}.json", self.name(), blake3::hash(terms.as_bytes()).to_hex());
        let record = records.join(name);
        if let Ok(recorded) = fs::read(&record) {
            return Some(serde_json::from_slice(&recorded).unwrap());
        }
        // Better to learn that it cannot be written before the peer has run for minutes.
        fs::create_dir_all(records)
            .and_then(|()| tempfile::tempfile_in(records))
            .expect("--records can be written");
        let tell = |output: &String| eprintln!("{} failed on {}:\n{output}", self.name(), module.name);
        let measured = measure().inspect_err(tell).ok()?;
        fs::write(record, serde_json::to_vec(&measured).unwrap()).unwrap();
        Some(measured)
    }
}
