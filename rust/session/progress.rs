//! One mutant's way through the binaries whose tests could notice it.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::location;
use super::revision::Revision;
use super::suite::Suite;
use crate::judge::Finding;
use crate::verdict::{Judgement, Outcome, Survival, Verdict};

/// What one binary's tests, or the compiler, said of a mutant. The numbers are the milliseconds that its processes ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    Detected(Box<Verdict>),
    Missed(Survival, u64),
    /// Its guard cannot show what the edit would do to a test.
    NeedsBuild(u64),
    Doubtful(String, u64),
    /// The compiler's words.
    Rejected(String),
    Errored(Box<Verdict>),
}

impl Answer {
    pub fn new(revision: &Revision, suite: &Suite, finding: Finding, spent: Duration) -> Self {
        let duration_ms = spent.as_millis() as u64;
        match finding {
            Finding::Detected(failure) => {
                let verdict = location::verdict_of(revision, suite, &failure);
                let output_tail = verdict.output_tail.map(|output| revision.workspace.in_root_terms(&output));
                Self::Detected(Verdict { output_tail, duration_ms, ..verdict }.into())
            }
            Finding::Missed(_) => Self::Missed(Survival::Unasserted, duration_ms),
            Finding::Doubtful(why, _) => Self::Doubtful(why, duration_ms),
            Finding::NeverPasses(_) => Self::Doubtful(suite.no_longer_passes(), duration_ms),
        }
    }

    /// Whether the same inputs would give it again.
    pub fn is_repeatable(&self) -> bool {
        !matches!(self, Self::Doubtful(..) | Self::Errored(_))
    }
}

pub struct MutantProgress {
    /// Each binary that has answered, and the epoch of its health then.
    asked: Vec<(String, u32)>,
    pub survival: Survival,
    doubt: Option<String>,
    /// The binaries in which its guard was seen to be no good.
    pub needs_build_in: Vec<String>,
    pub rebuilt: bool,
    spent_ms: u64,
    /// No process had to run for it.
    pub is_from_cache: bool,
    pub is_judged: bool,
    /// It was found to survive while every program that tests started had found its record.
    pub assumes_no_lost_process: bool,
}

impl MutantProgress {
    pub fn new(may_be_cached: bool) -> Self {
        let (asked, doubt, needs_build_in, rebuilt, spent_ms, is_judged) = Default::default();
        Self {
            asked,
            survival: Survival::Uncovered,
            doubt,
            needs_build_in,
            rebuilt,
            spent_ms,
            is_from_cache: may_be_cached,
            is_judged,
            assumes_no_lost_process: false,
        }
    }

    pub fn has_asked(&self, suite: &Suite) -> bool {
        self.asked.iter().any(|(name, _)| name == suite.name())
    }

    pub fn has_asked_any(&self) -> bool {
        !self.asked.is_empty()
    }

    /// Whether one of its binaries has since been found flaky or in need of running alone.
    pub fn is_stale(&self, epochs: &HashMap<&str, u32>) -> bool {
        self.asked.iter().any(|(suite, epoch)| epochs[suite.as_str()] != *epoch)
    }

    /// `from` is the binary that answered and its epoch. Gives a judgement if the answer settles the mutant.
    pub fn add(
        &mut self,
        from: Option<(&Suite, u32)>,
        answer: Answer,
        is_from_cache: bool,
    ) -> Option<Judgement> {
        self.asked.extend(from.map(|(suite, epoch)| (suite.name().to_owned(), epoch)));
        self.is_from_cache &= is_from_cache;
        self.spent_ms += match answer {
            Answer::Detected(verdict) | Answer::Errored(verdict) => {
                return Some(Ok(self.completed(*verdict)));
            }
            Answer::Rejected(words) => return Some(Err(words)),
            Answer::Missed(survival, spent_ms) => {
                self.survival = self.survival.max(survival);
                spent_ms
            }
            Answer::NeedsBuild(spent_ms) => {
                self.survival = Survival::Unasserted;
                self.needs_build_in.extend(from.map(|(suite, _)| suite.name().to_owned()));
                spent_ms
            }
            Answer::Doubtful(why, spent_ms) => {
                self.doubt = Some(why);
                spent_ms
            }
        };
        None
    }

    /// The verdict once every binary has answered and none has detected it.
    pub fn undetected(&self, reach_is_known: bool) -> Verdict {
        self.completed(match &self.doubt {
            Some(why) => {
                Verdict { outcome: Outcome::Inconclusive, detail: Some(why.clone()), ..Verdict::default() }
            }
            None => Verdict {
                outcome: Outcome::Survived,
                survival: reach_is_known.then_some(self.survival),
                ..Verdict::default()
            },
        })
    }

    fn completed(&self, verdict: Verdict) -> Verdict {
        Verdict { rebuilt: self.rebuilt, duration_ms: self.spent_ms + verdict.duration_ms, ..verdict }
    }
}
