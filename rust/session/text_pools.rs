//! Puts many edits on disk at once, for tests that read the source.
//!
//! A test that prints a stack trace opens each file in it, and so might notice any edit to those files. Few
//! do. The guard has already shown that the tests miss what the mutant does, so one run with all the edits
//! and no mutant on can show that they miss its text too.

use std::collections::{BTreeMap, HashSet};

use tokio::sync::Mutex;

use super::binary::Subject;
use super::confirmation::forced_pooling;
use super::revision::Revision;
use super::suite::Suite;
use crate::catalog::Mutant;
use crate::error::Result;
use crate::judge::{FEW_MUTANTS, Mutants, RunRequest};
use crate::runner::EditedFile;

const LARGEST_POOL: usize = 1024;

/// Locked while a pool runs, since that may answer for those that wait.
#[derive(Default)]
pub struct TextPools(Mutex<Progress>);

#[derive(Default)]
struct Progress {
    passed: HashSet<usize>,
    /// Each one makes later pools four times smaller, so tests that do check the text cost only a few runs.
    failures: u32,
}

impl TextPools {
    /// Whether the tests pass with a mutant's edit among others. If not, it needs a run of its own.
    pub async fn passes(&self, mutant: usize, revision: &Revision, suite: &Suite) -> Result<bool> {
        let all = &revision.catalog.mutants;
        if !forced_pooling().unwrap_or(all.len() > FEW_MUTANTS) || !suite.health.borrow().flaky.is_empty() {
            return Ok(false);
        }
        let mut progress = self.0.lock().await;
        while !progress.passed.contains(&mutant) {
            let is_read = |&other: &usize| suite.blind_spots.read_sources.contains(&all[other].path);
            // A test may pass over a file that does not compile, and with it all the other edits.
            let compiles = |&other: &usize| other == mutant || !revision.guards.may_not_compile(other);
            let mut open: Vec<usize> = (0..all.len())
                .filter(|other| is_read(other) && compiles(other) && !progress.passed.contains(other))
                .collect();
            open.sort_by_key(|other| other.abs_diff(mutant));
            let mut pool: Vec<usize> = Vec::new();
            for other in open.into_iter().take(LARGEST_POOL >> (2 * progress.failures)) {
                if pool.iter().all(|&member| can_share(&all[member], &all[other])) {
                    pool.push(other);
                }
            }
            if pool.len() < 2 {
                return Ok(false);
            }
            let why = "to see that tests ignore the text of edits";
            let request = RunRequest::tentative(why, Mutants::Together(Vec::new()), None);
            let subject = Subject { edits: &edited_files(&pool, revision), ..Subject::GUARDS };
            let result = suite.run(&request, subject, &mut None).await?;
            match result.passed_in_full() && !suite.baseline.skips_more_in(&result.log) {
                true => progress.passed.extend(pool),
                false => progress.failures += 1,
            }
        }
        Ok(true)
    }
}

/// Opposite edits, such as `==` to `!=` and `!=` to `==`, would cancel for a test that counts or sums.
fn can_share(one: &Mutant, other: &Mutant) -> bool {
    let direction = |mutant: &Mutant| mutant.original < mutant.replacement;
    let touches = |(span, _): (std::ops::Range<usize>, _)| {
        other.edits().any(|(others, _)| span.start <= others.end && others.start <= span.end)
    };
    direction(one) == direction(other) && (one.path != other.path || !one.edits().any(touches))
}

fn edited_files(pool: &[usize], revision: &Revision) -> Vec<EditedFile> {
    let mut by_path: BTreeMap<&String, Vec<&Mutant>> = BTreeMap::new();
    for mutant in pool.iter().map(|&mutant| &revision.catalog.mutants[mutant]) {
        by_path.entry(&mutant.path).or_default().push(mutant);
    }
    let edited = |(path, mutants): (&String, Vec<&Mutant>)| EditedFile {
        path: revision.workspace.original(path),
        text: Mutant::apply_all(mutants, &revision.catalog.sources[path]),
    };
    by_path.into_iter().map(edited).collect()
}
