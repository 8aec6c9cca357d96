//! Puts many edits on disk at once, for tests that read the source.
//!
//! A test that prints a stack trace opens each file in it, and so might notice any edit to those files. Few
//! do. The guard has already shown that the tests miss what the mutant does, so one run with all the edits
//! and no mutant on can show that they miss its text too.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use tokio::sync::Mutex;

use super::binary::Subject;
use super::revision::Revision;
use super::suite::Suite;
use crate::catalog::Mutant;
use crate::error::Result;
use crate::judge::{Mutants, RunRequest};
use crate::runner::EditedFile;

#[derive(Default)]
pub struct TextPools {
    waiting: RefCell<Vec<usize>>,
    /// Whether each mutant's pool passed. Held while a pool runs, so that the next one fills meanwhile.
    answers: Mutex<HashMap<usize, bool>>,
}

impl TextPools {
    /// Whether the tests have passed with a mutant's edit among others. If not, it needs a run of its own.
    pub async fn passes(&self, mutant: usize, revision: &Revision, suite: &Suite) -> Result<bool> {
        self.waiting.borrow_mut().push(mutant);
        tokio::task::yield_now().await;
        let mut answers = self.answers.lock().await;
        if let Some(has_passed) = answers.remove(&mutant) {
            return Ok(has_passed);
        }
        let (all, mut pool) = (&revision.catalog.mutants, vec![mutant]);
        self.waiting.borrow_mut().retain(|&other| {
            let joins = other != mutant && pool.iter().all(|&member| can_share(&all[member], &all[other]));
            pool.extend(joins.then_some(other));
            other != mutant && !joins
        });
        if pool.len() == 1 {
            return Ok(false);
        }
        let request = RunRequest::new(
            "to see that tests ignore the text of edits",
            Mutants::Together(Vec::new()),
            None,
        );
        let subject = Subject { edits: &edited_files(&pool, revision), ..Subject::GUARDS };
        let result = suite.run(&request, subject, &mut None).await?;
        answers.extend(pool[1..].iter().map(|&other| (other, result.passed_in_full())));
        Ok(result.passed_in_full())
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
