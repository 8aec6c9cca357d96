//! Times what isolation adds to one test process, and what it costs once.

use std::collections::BTreeSet;
use std::fs;
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use go_mutants::internals::{Conditions, Exit, Isolation, Job, Level, Places, Sandbox, Writes, variable};

use crate::timed::median;

/// With no argument it does nothing.
const PROGRAM: &str = r#"package main

import "os"

func main() {
	for _, path := range os.Args[1:] {
		os.WriteFile(path, nil, 0o600)
	}
}
"#;

const STARTS: usize = 300;
const WORKERS: usize = 50;

const MEANS: [(Level, &str); 4] = [
    (Level::OwnNetwork, "Namespaces, with the worker's own network"),
    (Level::Namespaces, "Namespaces, on the machine's network"),
    (Level::Landlock, "Landlock"),
    (Level::Portable, "Portable"),
];

/// A made-up tree, home and temporary directory, and the program as a run at one level would build it.
struct Setup {
    isolation: Isolation,
    level: Level,
    places: Places,
    plain: Utf8PathBuf,
    guarded: Utf8PathBuf,
}

impl Setup {
    /// `None` if the machine does not allow the level.
    async fn new(top: &Utf8Path, level: Level) -> Option<Self> {
        let [work, temporary, root] = ["work", "tmp", "home"].map(|name| top.join(name));
        let places = Places {
            state: work.join("state"),
            scratch: temporary.join("ours"),
            builds: temporary.clone(),
            temporary,
            root,
            writable: vec![work.clone()],
            read_only: Vec::new(),
            modules: top.join("modules"),
        };
        [&work, &places.scratch, &places.root].iter().try_for_each(fs::create_dir_all).unwrap();
        let mut isolation = Isolation::find(places.clone(), level).unwrap();
        if !isolation.levels.contains(&level) {
            return None;
        }
        let go = async |args: &[&str]| {
            let captured = Job::new("go", &work).args(args).capture().await.unwrap();
            assert!(captured.success, "{}", captured.stderr);
            String::from_utf8(captured.stdout).unwrap()
        };
        if isolation.needs_guards() {
            isolation.add_guards(go(&["env", "GOROOT"]).await.trim().into()).unwrap();
        }
        fs::write(work.join("main.go"), PROGRAM).unwrap();
        let [plain, guarded] = ["plain.exe", "guarded.exe"].map(|name| work.join(name));
        for (program, overlay) in [(&plain, None), (&guarded, isolation.guards_flag.as_deref())] {
            go(&["build", overlay.unwrap_or("-overlay="), "-o", program.as_str(), "main.go"]).await;
        }
        Some(Self { isolation, level, places, plain, guarded })
    }

    fn job(&self, program: &Utf8Path, temporary: Option<&Utf8Path>) -> Job {
        let temporary = temporary.unwrap_or(&self.places.temporary);
        Job::new(program, &self.places.writable[0]).env(&[variable("TMPDIR", temporary)])
    }

    async fn start_plain(&self) {
        run(self.job(&self.plain, None)).await;
    }

    /// Does all that the runner does with a sandbox for one process with a mutant.
    async fn start_in(&self, sandbox: &mut Sandbox, watches_sockets: bool, written: Option<&Utf8Path>) {
        let (level, usual, ports) = (self.level, &Writes::default(), &BTreeSet::new());
        let program = sandbox.place_binary(level, &self.guarded).unwrap();
        let job = self.job(&program, sandbox.temporary(level)).args(written);
        let conditions = Conditions { level, has_mutant: true, watches_sockets, usual, ports };
        let (job, occupied) = sandbox.admit(&self.isolation, job, &conditions).unwrap();
        run(job).await;
        occupied.finish(None);
    }

    /// The medians of a plain start, and of what is added: to each start, to a worker's first, and by a write.
    async fn measure(&self, watches_sockets: bool) -> [f64; 4] {
        let [mut plain, mut contained, mut first, mut second, mut writing] = [(); 5].map(|()| Vec::new());
        let mut sandbox = Sandbox::new(&self.isolation, 0).unwrap();
        for _ in 0..STARTS {
            plain.push(milliseconds(self.start_plain()).await);
            contained.push(milliseconds(self.start_in(&mut sandbox, watches_sockets, None)).await);
        }
        let outside = self.places.root.join("notes");
        for worker in 1..=WORKERS {
            let start_first = async {
                sandbox = Sandbox::new(&self.isolation, worker).unwrap();
                self.start_in(&mut sandbox, watches_sockets, None).await;
            };
            first.push(milliseconds(start_first).await);
            second.push(milliseconds(self.start_in(&mut sandbox, watches_sockets, None)).await);
            // The next process pays for a new view of the files.
            let write_and_start_again = async {
                self.start_in(&mut sandbox, watches_sockets, Some(&outside)).await;
                self.start_in(&mut sandbox, watches_sockets, None).await;
            };
            writing.push(milliseconds(write_and_start_again).await);
            assert!(!outside.exists(), "a write outside has lasted");
        }
        let [plain, contained, first, second, writing] =
            [plain, contained, first, second, writing].map(|times| median(times, |time| *time));
        [plain, contained - plain, first - second, writing - 2.0 * second]
    }
}

async fn run(job: Job) {
    let finished = job.supervise(|_, _| None::<()>).await.unwrap();
    assert!(finished.exit == Ok(Exit::Code(0)), "{}", finished.output);
}

async fn milliseconds(work: impl Future<Output = ()>) -> f64 {
    let started = Instant::now();
    work.await;
    started.elapsed().as_secs_f64() * 1000.0
}

pub async fn print() {
    crate::print_heading(&[
        "Means",
        "Sockets watched",
        "Plain start ms",
        "Added to each process ms",
        "Once for each worker ms",
        "After a write outside ms",
    ]);
    for (level, name) in MEANS {
        let scratch = tempfile::tempdir().unwrap();
        let top = Utf8PathBuf::try_from(dunce::canonicalize(scratch.path()).unwrap()).unwrap();
        let Some(setup) = Setup::new(&top, level).await else {
            println!("| {name} | | not on this machine | | | |");
            continue;
        };
        for watches_sockets in [false, true] {
            if !watches_sockets || setup.isolation.can_watch_sockets_at(level) {
                let figures = setup.measure(watches_sockets).await.map(|figure| format!("{figure:.2}"));
                println!(
                    "| {name} | {} | {} |",
                    if watches_sockets { "yes" } else { "no" },
                    figures.join(" | ")
                );
            }
        }
    }
}
