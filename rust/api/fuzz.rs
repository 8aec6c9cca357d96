//! Fuzzes a mutant, and judges it by what the fuzzer found.
//!
//! The fuzzer gets a build with the plain edit. So its workers have the mutant too, and its coverage
//! counters follow the program's own branches rather than those of the guards.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use camino::Utf8Path;

use super::flags;
use super::mutant_call::{MutantCall, passed, undecided};
use super::results::{Artifact, Change, ChangeKind};
use super::writes::{Writes, sha256};
use crate::error::{OnPath, Result};
use crate::judge::{Mutants, RunRequest};
use crate::runner::{EditedFile, Ending, Overrun, RunResult, ServiceUse};
use crate::session::{CallOptions, Form, Subject, TestBinary};
use crate::snapshot::{Activity, Tree};
use crate::verdict::{Outcome, Verdict};
use crate::workspace::Workspace;

/// The text of each input that the fuzzer wrote, by its path from the root.
type Inputs = BTreeMap<String, String>;

/// The fuzzer stops at its first failure, so more than one input is rare.
const MOST_INPUTS: usize = 8;
const MOST_DATA: usize = 1 << 20;
/// What each of the fuzzer's processes is expected to take.
const USUAL_MEMORY: u64 = 128 << 20;

pub async fn judge(
    call: &mut MutantCall<'_>,
    binary: &Rc<TestBinary>,
    options: &CallOptions,
    writes: &Arc<Writes>,
    pattern: &str,
) -> Result<Verdict> {
    let build = match call.own_build(binary, true).await? {
        Ok(build) => build,
        Err(verdict) => return Ok(verdict),
    };
    let (result, found) = search(call, binary, &build.binary, options, writes.clone()).await?;
    if result.passed() {
        return Ok(passed(&result, options));
    }
    call.artifacts.extend(found.iter().map(|(path, text)| Artifact {
        path: path.clone(),
        sha256: sha256(text),
        data: text.as_bytes()[..text.len().min(MOST_DATA)].to_vec(),
        truncated: text.len() > MOST_DATA,
    }));

    // Fuzzing again with no mutant would try other inputs. The witness is the failing one, as a test.
    for replay in replays(&call.targets.revision.workspace, options, &found, pattern) {
        let verdict = call.judge(binary, &replay).await?;
        if !matches!(verdict.outcome, Outcome::Survived | Outcome::NotRun) {
            return Ok(verdict);
        }
    }
    let why = match result.ending {
        Ending::Stopped(Overrun::Timeout(_)) => {
            "the fuzzer was still running: keep -test.fuzztime below the timeout"
        }
        _ => "the fuzzer failed, but no input makes the test fail again",
    };
    Ok(undecided(Outcome::Inconclusive, why, &result.output))
}

async fn search(
    call: &mut MutantCall<'_>,
    binary: &Rc<TestBinary>,
    built: &Utf8Path,
    options: &CallOptions,
    writes: Arc<Writes>,
) -> Result<(Rc<RunResult>, Inputs)> {
    let revision = &call.targets.revision;
    let (workspace, parent) = (revision.workspace.clone(), &revision.workspace.slot.records());
    let cache = tempfile::tempdir_in(parent).on("create a directory in", parent)?;
    let cache_flag = format!("-test.fuzzcachedir={}", cache.path().display());
    let mut options = vary(options, Some(cache_flag), options.args.clone(), Vec::new());

    let (corpus, found) =
        (binary.package().relative_path("testdata/fuzz/"), Rc::new(RefCell::new(Inputs::new())));
    let collected = found.clone();
    options.on_writes = Rc::new(move |tree: &Tree, activity: &Activity, planted: &[&Path]| {
        let changes = writes.note(tree, activity, planted).into_iter();
        let inputs =
            changes.filter(|change| change.kind != ChangeKind::Removed && change.path.starts_with(&corpus));
        let read = |change: Change| {
            let text = std::fs::read_to_string(tree.locate(&workspace.original(&change.path))).ok()?;
            Some((change.path, text))
        };
        collected.borrow_mut().extend(inputs.filter_map(read).take(MOST_INPUTS));
    });
    let suite = call.targets.new_suite(binary, &options);
    let processes = std::thread::available_parallelism().map_or(1, |cpus| cpus.get() as u64) + 1;
    suite.health.borrow_mut().usage.peak_memory = processes * USUAL_MEMORY;
    let subject = Subject {
        mutant: Some(call.mutant),
        form: Form::Built(built),
        edits: &[revision.edited_file(call.mutant)],
    };
    // A failure that must be confirmed alone does not wait for a fuzzer, which may run for hours.
    let mut turn = Some(revision.runner.turn(ServiceUse::None).await);
    let result =
        suite.run_in_turn(&RunRequest::new("to fuzz", Mutants::Own, None), subject, &mut turn).await?;
    call.spent += result.usage.wall;
    Ok((result, found.take()))
}

/// Each input alone. With none, the failure lay in the tests that run first, or in the seeds.
fn replays(workspace: &Workspace, options: &CallOptions, found: &Inputs, pattern: &str) -> Vec<CallOptions> {
    let args = flags::without(&options.args, "test.fuzz");
    let only = |tests: &str, inputs| {
        vary(options, Some(format!("-test.run={tests}")), flags::without(&args, "test.run"), inputs)
    };
    if found.is_empty() {
        return vec![vary(options, None, args.clone(), Vec::new()), only(pattern, Vec::new())];
    }
    let replay = |(path, text): (&String, &String)| {
        let mut names = path.rsplit('/').map(regex::escape);
        let (input, test) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        let file = EditedFile { path: workspace.original(path), text: text.clone() };
        only(&format!("^{test}$/^{input}$"), vec![file])
    };
    found.iter().map(replay).collect()
}

/// The flag comes first, since none is read after a word that is not one.
fn vary(
    options: &CallOptions,
    flag: Option<String>,
    args: Vec<String>,
    files: Vec<EditedFile>,
) -> CallOptions {
    CallOptions { args: flag.into_iter().chain(args).collect(), files, ..options.clone() }
}
