//! What a suite said of a mutant in an earlier run, and whether it would say the same now.
//!
//! A process does the same again if every function that it entered has the same text, in a program with
//! the same outline, reading the same things. An answer is kept in two parts. As a whole it rests on the
//! suite up to its killer, or on all of the suite. What the mutant's own tests showed rests on far less, so
//! after most edits that part is still a claim that a pool can confirm.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::digests::{Prefix, TestDigests};
use crate::baseline::{Baseline, Reach, TestId, TestSet};
use crate::cache::SuiteCache;
use crate::cache::digest::{self, Digest};
use crate::instrument::Effects;
use crate::judge::{Claim, Guard, KillClaim, RunRequest, SurvivorClaim};
use crate::record::Hit;
use crate::runner::RunResult;
use crate::session::probe::ProbedSuite;
use crate::session::progress::Answer;
use crate::session::revision::Revision;
use crate::verdict::Outcome;

/// The slots of the functions that ran with a mutant.
#[derive(Default)]
pub struct Entered {
    /// In runs of some of the tests, and in those of the whole suite.
    in_part: BTreeSet<u32>,
    in_whole: BTreeSet<u32>,
    is_incomplete: bool,
}

impl Entered {
    pub fn add(&mut self, request: &RunRequest, result: &RunResult, baseline: &Baseline) {
        self.is_incomplete |= result.log.truncated;
        let functions = if request.tests.is_some() { &mut self.in_part } else { &mut self.in_whole };
        functions.extend(functions_among(result.log.all_hits(), baseline));
    }

    pub fn add_from_pool(&mut self, hits: impl Iterator<Item = Hit>, baseline: &Baseline) {
        self.in_whole.extend(functions_among(hits, baseline));
    }
}

fn functions_among(hits: impl Iterator<Item = Hit>, baseline: &Baseline) -> impl Iterator<Item = u32> {
    hits.map(Hit::slot).filter(|slot| baseline.functions.contains_key(slot))
}

/// What is left of an answer that no longer holds as a whole: a claim, with the answer that it would confirm.
pub type Recalled = Option<(Claim, Answer, Entered)>;

#[derive(Serialize, Deserialize)]
struct Stored {
    answer: Answer,
    /// The function that holds the failed assertion, and how far down in it that lies. An edit above it moves the line.
    assertion: Option<(u64, u32)>,
    /// For a survivor's claim, the names of the tests that passed and of those that it infected.
    tests: [Vec<String>; 2],
    /// A digest of the answer's other inputs: declarations, tests, files and the environment.
    context: Digest,
}

/// The entries of one mutant in one suite's part of the cache.
struct Entries<'a> {
    revision: &'a Revision,
    cache: &'a SuiteCache,
    mutant: usize,
}

impl<'a> Entries<'a> {
    /// The ledger's mutants are measured on every run.
    fn new(revision: &'a Revision, cache: Option<&'a SuiteCache>, mutant: usize) -> Option<Self> {
        let is_in_ledger = revision.workspace.settings.is_in_ledger(&revision.catalog.mutants[mutant].id);
        cache.filter(|_| !is_in_ledger).map(|cache| Self { revision, cache, mutant })
    }

    fn key(&self, kind: &str) -> u128 {
        let mutant = &self.revision.catalog.mutants[self.mutant];
        let fixups: Vec<_> = mutant.fixups.iter().map(|fixup| &fixup.replacement).collect();
        let key = digest::of(&(&mutant.id, &mutant.original, &mutant.replacement, fixups, kind));
        u128::from_le_bytes(*key.first_chunk().expect("it has 32 bytes"))
    }

    /// Newest first, each with the slots of its functions if they all still have their text.
    fn load(&self, kind: &str) -> impl Iterator<Item = (Stored, Option<BTreeSet<u32>>)> {
        self.cache.findings(self.key(kind)).map(|(functions, mut stored): (_, Stored)| {
            if let (Answer::Detected(verdict), Some((function, lines))) =
                (&mut stored.answer, stored.assertion)
            {
                let place = self
                    .cache
                    .keys
                    .slot(function)
                    .and_then(|slot| self.revision.guards.place_in(slot, lines));
                verdict.killed_by.iter_mut().for_each(|witness| witness.location.clone_from(&place));
            }
            (stored, functions.iter().map(|&function| self.cache.keys.slot(function)).collect())
        })
    }

    fn save(
        &self,
        kind: &str,
        answer: &Answer,
        functions: &BTreeSet<u32>,
        tests: [Vec<String>; 2],
        context: Digest,
    ) {
        let assertion = || {
            let Answer::Detected(verdict) = answer else { return None };
            let (path, line) = verdict.killed_by.as_ref()?.location.as_ref()?.rsplit_once(':')?;
            let (function, lines) = self.revision.guards.function_at(path, line.parse().ok()?)?;
            Some((self.cache.keys.function(function)?, lines))
        };
        let stored = Stored { answer: answer.clone(), assertion: assertion(), tests, context };
        let functions = functions.iter().filter_map(|&slot| self.cache.keys.function(slot)).collect();
        self.cache.keep_finding(self.key(kind), functions, &stored);
    }
}

/// What the user is warned of changes how a suite is run, and so what it answers.
fn health_of(probed: &ProbedSuite) -> Digest {
    let health = probed.suite.health.borrow();
    digest::of(&(
        &health.flaky,
        health.is_unreliable,
        health.runs_one_at_a_time,
        probed.suite.has_lost_a_process(),
    ))
}

/// For answers that came with no record of the functions entered, and so depend on all of them.
pub struct EditCache<'a> {
    entries: Entries<'a>,
    /// `None` for the compiler's answer.
    probed: Option<&'a ProbedSuite>,
}

impl<'a> EditCache<'a> {
    const KIND: &'static str = "edited";

    pub fn new(
        revision: &'a Revision,
        cache: Option<&'a SuiteCache>,
        probed: Option<&'a ProbedSuite>,
        mutant: usize,
    ) -> Option<Self> {
        Some(Self { entries: Entries::new(revision, cache, mutant)?, probed })
    }

    fn context(&self) -> Digest {
        let cache = self.entries.cache;
        let of_tests = self
            .probed
            .map(|probed| (cache.keys.outside(probed.exposure(Effects::UNKNOWN)), health_of(probed)));
        digest::of(&(cache.program.sources, of_tests))
    }

    pub fn recall(&self) -> Option<Answer> {
        let context = self.context();
        self.entries
            .load(Self::KIND)
            .find(|(stored, _)| stored.context == context)
            .map(|(stored, _)| stored.answer)
    }

    pub fn keep(&self, answer: &Answer) {
        self.entries.save(Self::KIND, answer, &BTreeSet::new(), Default::default(), self.context());
    }
}

/// For answers that came through a mutant's guard.
pub struct GuardCache<'a> {
    entries: Entries<'a>,
    probed: &'a ProbedSuite,
    baseline: &'a Baseline,
    digests: &'a TestDigests,
}

impl ProbedSuite {
    pub fn verdicts<'a>(&'a self, revision: &'a Revision, mutant: usize) -> Option<GuardCache<'a>> {
        let (entries, baseline) =
            (Entries::new(revision, self.cache.as_ref(), mutant)?, &self.suite.baseline);
        let digests = self.digests.get_or_init(|| TestDigests::new(baseline, &entries.cache.keys));
        Some(GuardCache { entries, probed: self, baseline, digests })
    }
}

impl GuardCache<'_> {
    const CONFIRMED: &'static str = "confirmed";
    const CLAIMED: &'static str = "claimed";

    fn killer(&self, answer: &Answer) -> Option<TestId> {
        let Answer::Detected(verdict) = answer else { return None };
        let witness = verdict.killed_by.as_ref()?;
        [&witness.subtest, &witness.test]
            .into_iter()
            .flatten()
            .find_map(|name| self.baseline.tests.named(name))
    }

    fn prefix(&self, answer: &Answer) -> Prefix {
        self.digests.up_to(self.baseline, self.killer(answer))
    }

    /// `tests` stands for the tests that had a part, which may do `effects`.
    fn context(&self, tests: Digest, effects: Effects, functions: &BTreeSet<u32>) -> Digest {
        let entered =
            Effects::of(functions.iter().map(|&slot| Hit::new(slot, false)), &self.baseline.functions);
        let (cache, exposure) = (self.entries.cache, self.probed.exposure(effects | entered));
        digest::of(&(cache.program.outline, tests, cache.keys.outside(exposure), health_of(self.probed)))
    }

    fn context_of_confirmed(&self, answer: &Answer, functions: &BTreeSet<u32>) -> Digest {
        let (tests, effects) = self.digests.digest_and_effects(self.prefix(answer));
        self.context(tests, effects, functions)
    }

    /// A claim is about the tests that infect the mutant, so one more of those undoes it.
    fn context_of_claim(&self, functions: &BTreeSet<u32>) -> Digest {
        let names =
            |reach: &Reach| Vec::from_iter(reach.infecting().map(|test| &self.baseline.tests[test].name));
        let infecting = self.reach().map(|reach| (reach.outside, names(reach)));
        self.context(digest::of(&infecting), self.baseline.outside_effects, functions)
    }

    fn reach(&self) -> Option<&Reach> {
        self.baseline.reach(self.entries.revision.guards.slot(self.entries.mutant)?)
    }

    pub fn recall_confirmed(&self) -> Option<Answer> {
        let mut entries = self.entries.load(Self::CONFIRMED);
        entries.find_map(|(stored, functions)| {
            (self.context_of_confirmed(&stored.answer, &functions?) == stored.context)
                .then_some(stored.answer)
        })
    }

    pub fn recall_unconfirmed(&self, guard: Guard) -> Recalled {
        self.entries.load(Self::CLAIMED).find_map(|(stored, functions)| {
            let in_part = functions.filter(|functions| self.context_of_claim(functions) == stored.context)?;
            Some((self.claim(&stored, guard)?, stored.answer, Entered { in_part, ..Entered::default() }))
        })
    }

    fn claim(&self, stored: &Stored, guard: Guard) -> Option<Claim> {
        let suite = &self.probed.suite;
        if let Answer::Detected(_) = stored.answer {
            // Such a claim rests on the earlier tests that change the same state, which its key leaves out.
            let tests = &self.baseline.tests;
            let killer =
                self.killer(&stored.answer).filter(|&test| !tests[tests.outer(test)].changes_state())?;
            return suite.consult(|known| KillClaim::new(guard.slot, killer, known)).map(Claim::Kill);
        }
        let [passed, infected] = stored
            .tests
            .each_ref()
            .map(|names| names.iter().map(|name| self.baseline.tests.named(name)).collect::<Option<_>>());
        // A flaky test would have to get its chances too.
        let claim = SurvivorClaim { guard, passed: passed?, infected: infected? };
        suite.health.borrow().flaky.is_empty().then_some(Claim::Survival(claim))
    }

    pub fn keep(&self, answer: &Answer, entered: &Entered, survival: Option<&SurvivorClaim>) {
        if entered.is_incomplete {
            return;
        }
        let (prefix, all) = (self.prefix(answer), entered.in_part.union(&entered.in_whole));
        let unusual: BTreeSet<u32> =
            all.copied().filter(|&slot| !self.digests.holds_function(prefix, slot)).collect();
        self.entries.save(
            Self::CONFIRMED,
            answer,
            &unusual,
            Default::default(),
            self.context_of_confirmed(answer, &unusual),
        );

        let names =
            |tests: &TestSet| tests.iter().map(|&test| self.baseline.tests[test].name.clone()).collect();
        let (functions, tests) = match (answer, self.killer(answer), survival) {
            (Answer::Missed(..), _, Some(claim)) => {
                (entered.in_part.clone(), [&claim.passed, &claim.infected].map(names))
            }
            (Answer::Detected(verdict), Some(killer), _) if verdict.outcome == Outcome::Killed => {
                let tree = &self.baseline.tests;
                let infecting =
                    self.reach().into_iter().flat_map(Reach::infecting).map(|test| tree.outer(test));
                let with_a_part: TestSet = infecting
                    .filter(|&test| test < killer || tree[tree.outer(killer)].is_parallel)
                    .chain([tree.outer(killer)])
                    .collect();
                let mut functions = &unusual | &entered.in_part;
                with_a_part.into_iter().for_each(|test| functions.extend(self.digests.functions_of(test)));
                (functions, Default::default())
            }
            _ => return,
        };
        self.entries.save(Self::CLAIMED, answer, &functions, tests, self.context_of_claim(&functions));
    }
}
