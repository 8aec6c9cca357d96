//! A probe in the cache. It holds while the test binary would be the same, and all that its tests
//! may have read.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, TestSet};
use super::doubts::Doubts;
use super::suite::{HiddenReach, Suite};
use super::{command, package};
use crate::cache::digest::{self, Digest};
use crate::cache::{Exposure, Shelf};
use crate::error::Result;
use crate::event::Event;
use crate::go::packages::Package;
use crate::instrument::Effects;
use crate::lab::Lab;
use crate::paths;
use crate::record::Hit;

#[derive(Serialize, Deserialize)]
struct Stored {
    exposure: Exposure,
    outside: Digest,
    doubts: Doubts,
    hidden: HiddenReach,
    /// From the root.
    read_sources: BTreeSet<String>,
    /// The mutated files, from the root. Whether the tests read any other was not watched.
    watched: BTreeSet<String>,
    opens_go_files: bool,
    ran_unseen: bool,
    serial: bool,
    reads_shared_tree: bool,
    lost_a_process: bool,
    spares_initialisers: bool,
}

impl<'a> Suite<'a> {
    /// `package` is `None` for the test command.
    pub fn recall(lab: &'a Lab<'a>, package: Option<&'a Package>, shelf: Shelf<'a>) -> Result<Option<Self>> {
        let holds = |(stored, _): &(Stored, Baseline)| {
            let was_watched = |path| stored.exposure == Exposure::Nothing || stored.watched.contains(path);
            shelf.keys.outside(stored.exposure) == stored.outside
                && lab.catalog.sources.keys().all(was_watched)
        };
        let Some((stored, baseline)) = shelf.probe().filter(holds) else { return Ok(None) };
        let mut suite = match package {
            Some(package) => package::unprobed(lab, package, None),
            None => command::unprobed(lab, &lab.workspace.settings.command),
        };
        stored.doubts.warnings.iter().for_each(|warning| (lab.emit)(Event::Warned(warning.clone())));
        suite.program.serial.fetch_or(stored.serial, Ordering::Relaxed);
        suite.program.reads_shared_tree.store(stored.reads_shared_tree, Ordering::Relaxed);
        if stored.spares_initialisers {
            suite.program.overlay = lab.guards.sparing_initialisers(&suite.name)?;
        }
        suite.read_sources =
            stored.read_sources.iter().map(|path| lab.workspace.original(path).into()).collect();
        (suite.baseline, suite.doubts, suite.hidden) = (baseline, stored.doubts.into(), stored.hidden);
        (suite.ran_unseen, suite.lost_a_process) = (stored.ran_unseen, stored.lost_a_process);
        suite.opens_go_files = stored.opens_go_files;
        (suite.shelf, suite.is_from_cache) = (Some(shelf), true);
        suite.finish(lab).map(Some)
    }

    /// Whether another probe could only find the same. Flakiness may have come from a busy machine,
    /// and a test that skips itself after a look outside may have found a service missing.
    pub fn is_repeatable(&self) -> bool {
        let baseline = &self.baseline;
        let parents =
            baseline.skipped_subtests.iter().filter_map(|name| baseline.named(name.split('/').next()?));
        let skipped = (0..baseline.tests.len()).filter(|&test| baseline.tests[test].skipped).chain(parents);
        let skipped: TestSet = skipped.collect();
        let at_start = Effects(self.shelf.as_ref().map_or(0, |shelf| shelf.program.start_effects));
        self.flaky().is_empty()
            && !self.is_unreliable()
            && (skipped.is_empty() || !baseline.effects(&skipped).and(at_start).is_external())
    }

    pub fn store(&self, lab: &Lab) {
        let Some(shelf) = self.shelf.as_ref().filter(|_| self.is_repeatable()) else { return };
        let (exposure, root) = (self.whole_exposure(), &lab.workspace.settings.root.directory);
        let from_root = |path: &std::path::PathBuf| {
            paths::relative_native(path, root.as_ref()).to_string_lossy().into_owned()
        };
        let doubts = self.doubts.lock().unwrap().clone();
        let stored = Stored {
            exposure,
            outside: shelf.keys.outside(exposure),
            doubts,
            hidden: self.hidden.clone(),
            read_sources: self.read_sources.iter().map(from_root).collect(),
            watched: lab.catalog.sources.keys().filter(|_| exposure > Exposure::Nothing).cloned().collect(),
            opens_go_files: self.opens_go_files,
            ran_unseen: self.ran_unseen,
            // With one job every suite is serial, which says nothing about it.
            serial: self.program.is_serial() && self.epoch() > 0,
            reads_shared_tree: self.program.reads_shared_tree.load(Ordering::Relaxed),
            lost_a_process: self.has_lost_a_process(lab),
            spares_initialisers: self.program.overlay.is_some(),
        };
        shelf.keep_probe(&(stored, &self.baseline));
    }

    /// What a process of this suite may have read, given what the functions that it entered may do.
    pub fn exposure(&self, effects: Effects) -> Exposure {
        let Some(program) = self.shelf.as_ref().map(|shelf| &shelf.program) else {
            return Exposure::Everything;
        };
        let effects = effects.and(Effects(program.start_effects));
        let may_read_sources = program.names_go_files && effects.names_source()
            || !self.read_sources.is_empty()
            || self.opens_go_files;
        if effects.starts_programs() && self.program.may_start_programs
            || effects.reads_world() && program.names_git
        {
            Exposure::Everything
        } else if effects.reads_line_numbers() || effects.reads_world() && may_read_sources {
            Exposure::Sources
        } else if effects.reads_world() || program.includes_files {
            Exposure::Data
        } else {
            Exposure::Nothing
        }
    }

    pub fn whole_exposure(&self) -> Exposure {
        let is_all_seen = matches!(self.hidden, HiddenReach::Nothing);
        self.exposure(if is_all_seen {
            self.baseline.effects(&self.baseline.everything())
        } else {
            Effects::ALL
        })
    }

    /// Stands for the text of all that a test entered with no mutant, or that ran outside any test.
    pub fn print(&self, shelf: &Shelf, test: Option<usize>) -> Digest {
        let print = |hits: &Vec<Hit>| {
            digest::of(
                &hits.iter().filter_map(|hit| shelf.keys.function(hit.slot())).collect::<BTreeSet<_>>(),
            )
        };
        let all = || {
            self.baseline
                .tests
                .iter()
                .map(|test| &test.hits)
                .chain([&self.baseline.ambient])
                .map(print)
                .collect()
        };
        self.prints.get_or_init(all)[test.unwrap_or(self.baseline.tests.len())]
    }
}
