//! Judges generated modules whose tests share state, by `run` and by plain edit.
//!
//! `SEEDS=FROM..TO` names the modules, both ends included.

use std::fs;
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::archive::Archive;
use crate::generator;
use crate::support::{Project, copy, finish};
use crate::truths::{Truths, digest};

const FEW_SEEDS: RangeInclusive<u64> = 1..=4;

fn kept(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated").join(name);
    fs::create_dir_all(&directory).unwrap();
    directory
}

fn seeds() -> RangeInclusive<u64> {
    let Ok(range) = std::env::var("SEEDS") else { return FEW_SEEDS };
    let (from, to) = range.split_once("..").unwrap_or((&range, &range));
    let number = |text: &str| text.parse().expect("SEEDS is a number or FROM..TO");
    number(from)..=number(to)
}

/// Each worker keeps one project for all its modules, so that Go's build cache hits.
fn for_each_module(visit: impl Fn(u64, &Archive, &mut Project) + Sync) {
    let seeds = Mutex::new(seeds());
    let next = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                let mut project = Project::new(&[]);
                while let Some(seed) = next() {
                    visit(seed, &Archive::parse(&generator::module(seed)), &mut project);
                }
            });
        }
    });
}

/// The plain edits are made once for each text of a module.
fn truths(archive: &Archive, project: &mut Project) -> Truths {
    let directory = kept("plain-edits");
    let record = directory.join(digest(archive));
    fs::read_to_string(&record).ok().and_then(|text| Truths::parse(&text, archive)).unwrap_or_else(|| {
        let truths = Truths::by_plain_edits(archive, project);
        // Another process may be reading the records.
        let draft = tempfile::NamedTempFile::new_in(directory).unwrap();
        fs::write(&draft, truths.to_string()).unwrap();
        draft.persist(record).unwrap();
        truths
    })
}

/// A module this small has too few verdicts to be confirmed in pools, unless that is forced.
fn disagreements(archive: &Archive, project: &mut Project) -> Vec<String> {
    let truths = truths(archive, project);
    archive.unpack(project);
    let mut found = Vec::new();
    for (mode, pools) in [("by default", None), ("with GO_MUTANTS_POOLS=always", Some("always"))] {
        let mut command = archive.run_command(project, "--cache off");
        command.env_remove("GO_MUTANTS_POOLS").envs(pools.map(|value| ("GO_MUTANTS_POOLS", value)));
        // With no directory in which writes last, tests are ended sooner and controls are shared.
        if pools.is_some() {
            command.env_remove("GO_MUTANTS_WRITABLE");
        }
        let run = finish(&mut command);
        let lines = match run.code {
            Some(0) => truths.disagreements(&run.document(), archive),
            _ => vec![format!("the run failed: {}", run.stderr)],
        };
        found.extend(lines.iter().map(|line| format!("{mode}: {line}")));
    }
    found
}

#[test]
fn every_verdict_is_that_of_the_plain_edit() {
    let wrong = Mutex::new(Vec::new());
    for_each_module(|seed, archive, project| {
        let found = disagreements(archive, project);
        if found.is_empty() {
            return println!("seed {seed} agrees");
        }
        let left = kept(&format!("seed-{seed}"));
        copy(&project.top, &left);
        fs::write(left.join("module.txtar"), archive.text).unwrap();
        let lines: String = found.iter().map(|line| format!("seed {seed}, {line}\n")).collect();
        println!("{lines}seed {seed} is in {}", left.display());
        wrong.lock().unwrap().push(seed);
    });
    assert_eq!(wrong.into_inner().unwrap(), [0; 0], "these seeds disagree");
}

/// It also makes the plain edits ahead of a comparison, without running the engine.
#[test]
#[ignore = "checks the generator and not the program"]
fn every_module_passes_and_has_a_few_mutants_that_all_compile() {
    for_each_module(|seed, archive, project| {
        let truths = truths(archive, project).to_string();
        assert!((8..=12).contains(&truths.lines().skip(1).count()), "seed {seed}:\n{truths}");
        assert!(!truths.contains("does-not-compile"), "seed {seed}:\n{truths}");
    });
}
