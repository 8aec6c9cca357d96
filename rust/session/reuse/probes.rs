//! A probe in the cache. It holds while the test binary would be the same, and all that its tests
//! may have read.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::baseline::{Baseline, Health, TestSet};
use crate::cache::Exposure;
use crate::cache::digest::Digest;
use crate::error::{Result, Warning};
use crate::go::packages::Package;
use crate::instrument::Effects;
use crate::runner::Needs;
use crate::session::blind_spots::{BlindSpots, HiddenReach};
use crate::session::probe::ProbedSuite;
use crate::session::revision::Revision;
use crate::session::suite::Suite;

#[derive(Serialize, Deserialize)]
struct Stored {
    exposure: Exposure,
    outside: Digest,
    health: Health,
    blind_spots: BlindSpots,
    warnings: Vec<Warning>,
    /// The mutated files, from the root. Whether the tests read any other was not watched.
    watched: BTreeSet<String>,
    reads_shared_tree: bool,
    spares_initialisers: bool,
    needs: Needs,
}

impl ProbedSuite {
    /// `package` is `None` for the test command.
    pub fn recall(revision: &Revision, package: Option<&Package>) -> Result<Option<Self>> {
        let Some(cache) = revision.cache_of(package) else { return Ok(None) };
        let holds = |(stored, _): &(Stored, Baseline)| {
            let was_watched = |path| stored.exposure == Exposure::Nothing || stored.watched.contains(path);
            cache.keys.outside(stored.exposure) == stored.outside
                && stored.needs.may_be_reused()
                && revision.catalog.sources.keys().all(was_watched)
        };
        let Some((stored, baseline)) = cache.probe().filter(holds) else { return Ok(None) };
        let mut binary = revision.binary_of(package);
        binary.program.reads_shared_tree.set(stored.reads_shared_tree);
        binary.program.needs.replace(stored.needs);
        if stored.spares_initialisers {
            binary.program.overlay = revision.guards.sparing_initialisers(&binary.name)?;
        }
        let suite = Suite::new(binary.into(), baseline, stored.blind_spots, revision.events.clone());
        suite.consult(|known| *known.health = stored.health);
        Ok(Some(Self {
            cache: Some(cache),
            is_from_cache: true,
            ..Self::new(revision, suite, stored.warnings)?
        }))
    }

    /// Gives a new probe its part of the cache, and keeps it there.
    pub fn stored(mut self, revision: &Revision) -> Self {
        self.cache = revision.cache_of(self.suite.binary.package.as_ref());
        self.store(revision);
        self
    }

    /// Running mutants may have taught more about a suite than its probe did.
    pub fn store_what_was_learnt(&self, revision: &Revision) {
        if !self.is_repeatable() && self.suite.epoch() > 0 {
            self.cache.iter().for_each(|cache| cache.clear());
        } else if self.suite.epoch() > 0 || self.suite.has_lost_a_process() {
            self.store(revision);
        }
    }

    /// Whether another probe could only find the same. Flakiness may have come from a busy machine,
    /// and a test that skips itself after a look outside may have found a service missing.
    pub fn is_repeatable(&self) -> bool {
        let (baseline, health) = (&self.suite.baseline, self.suite.health.borrow());
        let skipped: TestSet =
            baseline.tests.iter().filter(|(_, test)| test.skipped).map(|(test, _)| test).collect();
        let at_start = self.cache.as_ref().map(|cache| cache.program.start_effects).unwrap_or_default();
        health.flaky.is_empty()
            && !health.is_unreliable
            && (skipped.is_empty() || !(baseline.effects(Some(&skipped)) | at_start).is_external())
    }

    fn store(&self, revision: &Revision) {
        let Some(cache) = self.cache.as_ref().filter(|_| self.is_repeatable()) else { return };
        let (suite, exposure) = (&self.suite, self.whole_exposure());
        let stored = Stored {
            exposure,
            outside: cache.keys.outside(exposure),
            health: suite.health.borrow().lasting(),
            blind_spots: BlindSpots {
                lost_a_process: suite.has_lost_a_process(),
                ..suite.blind_spots.clone()
            },
            warnings: self.warnings.clone(),
            watched: revision
                .catalog
                .sources
                .keys()
                .filter(|_| exposure > Exposure::Nothing)
                .cloned()
                .collect(),
            reads_shared_tree: suite.binary.program.reads_shared_tree.get(),
            needs: suite.binary.program.needs.borrow().clone(),
            spares_initialisers: suite.binary.program.overlay.is_some(),
        };
        cache.keep_probe(&(stored, &suite.baseline));
    }

    /// What a process of this suite may have read, given what the functions that it entered may do.
    pub fn exposure(&self, effects: Effects) -> Exposure {
        let Some(program) = self.cache.as_ref().map(|cache| &cache.program) else {
            return Exposure::Everything;
        };
        let (effects, spots) = (effects | program.start_effects, &self.suite.blind_spots);
        let may_read_sources = program.names_go_files && effects.contains(Effects::NAMES_SOURCE)
            || !spots.read_sources.is_empty()
            || spots.opens_go_files;
        if effects.starts_programs() && self.suite.binary.program.may_start_programs
            || effects.reads_world() && program.names_git
        {
            Exposure::Everything
        } else if effects.contains(Effects::LOCATES) || effects.reads_world() && may_read_sources {
            Exposure::Sources
        } else if effects.reads_world() || program.includes_files {
            Exposure::Data
        } else {
            Exposure::Nothing
        }
    }

    pub fn whole_exposure(&self) -> Exposure {
        let is_all_seen = self.suite.blind_spots.hidden == HiddenReach::Nothing;
        self.exposure(if is_all_seen { self.suite.baseline.effects(None) } else { Effects::UNKNOWN })
    }
}
