//! The reports of a root's latest runs, kept in the cache directory. Beside each report lie two small
//! files, so that listing runs and comparing with one never parse a report.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use camino::{Utf8DirEntry, Utf8PathBuf};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::documents::{RunReport, Status, to_json};
use super::figures::Figures;
use super::movement::{self, Movement};
use super::selection::{Selection, Shard};
use crate::config::Settings;
use crate::error::{Code, Error, Result};
use crate::{files, ownership};

const RUNS_KEPT: usize = 50;
const BYTES_KEPT: u64 = 256 << 20;
const HOUR: Duration = Duration::from_secs(3600);

const REPORT: &str = "json";
const STANDINGS: &str = "standings";
/// Written last and removed first, so a run that has one is whole.
const ENTRY: &str = "entry";

/// Later runs sort after earlier ones.
pub fn new_run_id(started_at: Timestamp) -> String {
    format!("{}-{:04x}", started_at.strftime("%Y%m%dT%H%M%S%3fZ"), fastrand::u16(..))
}

pub struct History {
    directory: Utf8PathBuf,
    root: Utf8PathBuf,
}

/// What is known of a run without reading its report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub run_id: String,
    pub status: Status,
    pub selection: Selection,
    pub shard: Option<Shard>,
    pub summary: Figures,
    pub total_ms: u64,
    /// The same for runs with the same rules, globs and tests.
    setup: String,
    /// The same for runs that were narrowed in the same way.
    part: String,
}

impl Entry {
    fn of(report: &RunReport) -> Self {
        let RunReport { selection, shard, test, workspace, .. } = report;
        let Selection { profile, operators, include, exclude, packages, mutants, tier, changed } = selection;
        // A base moves on, and is still the same base.
        let base = changed.as_ref().map(|changed| (&changed.base, changed.tests));
        let tests = (&test.command, &test.build_flags, test.scope, &workspace.platform);
        Self {
            run_id: report.run_id.clone(),
            status: report.status,
            selection: selection.clone(),
            shard: *shard,
            summary: report.summary.clone(),
            total_ms: report.timing.total_ms,
            setup: files::short_digest(to_json(&(profile, operators, include, exclude, tests))),
            part: files::short_digest(to_json(&(packages, mutants, tier, base, shard))),
        }
    }

    /// It judged all its mutants, and no package pattern, `--mutant`, `--tier`, change or shard narrowed it.
    pub fn is_whole(&self) -> bool {
        self.status == Status::Completed && self.summary.not_run == 0 && !self.selection.is_narrowed()
    }
}

impl History {
    pub fn of(settings: &Settings) -> Self {
        Self {
            root: settings.root.directory.clone(),
            directory: settings
                .cache_directory
                .join(ownership::HISTORY)
                .join(files::short_digest(settings.root.directory.as_str())),
        }
    }

    /// `json` is the report's.
    pub fn record(&self, report: &RunReport, json: &[u8]) -> Result<()> {
        ownership::mark(&self.directory, &self.root)?;
        files::replace(self.file(&report.run_id, REPORT), json)?;
        files::replace(self.file(&report.run_id, STANDINGS), movement::standings(report))?;
        files::replace(self.file(&report.run_id, ENTRY), to_json(&Entry::of(report)))?;
        // A root that is missing may only be on a disk that is not mounted today.
        let histories = ownership::marked_in(self.directory.parent().expect("it lies in the cache"));
        histories
            .filter(|owned| owned.root_is_gone && owned.is_long_unused)
            .try_for_each(|owned| files::remove(owned.directory))?;
        self.trim(&report.run_id, RUNS_KEPT, BYTES_KEPT)
    }

    /// Every run, newest first.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.sizes().into_keys().rev().filter_map(|run_id| {
            let entry =
                serde_json::from_slice::<Entry>(&std::fs::read(self.file(&run_id, ENTRY)).ok()?).ok()?;
            (entry.run_id == run_id && self.path(&entry).exists()).then_some(entry)
        })
    }

    /// Where a run's report is.
    pub fn path(&self, entry: &Entry) -> Utf8PathBuf {
        self.file(&entry.run_id, REPORT)
    }

    pub fn report(&self, entry: &Entry) -> Result<RunReport> {
        RunReport::read(&self.path(entry))
            .map_err(|error| Error::new(error.code, error.cause, "run `go-mutants run` again"))
    }

    /// The runs that have verdicts to show, newest first. Each is read when it is asked for.
    pub fn reports(&self) -> impl Iterator<Item = Result<RunReport>> {
        self.entries().filter(|entry| entry.status != Status::Failed).map(|entry| self.report(&entry))
    }

    /// The latest run that has verdicts to show.
    pub fn latest(&self) -> Result<RunReport> {
        self.reports().next().unwrap_or_else(|| Err(Self::no_run()))
    }

    pub fn no_run() -> Error {
        Error::new(Code::NoRun, "this module has no run in the history", "run `go-mutants run` first")
    }

    /// Compares with the last completed run that had the same setup, was no sample, and was whole or narrowed alike.
    pub fn movement(&self, report: &RunReport) -> Option<Movement> {
        let this = Entry::of(report);
        let is_comparable =
            |entry: &Entry| entry.setup == this.setup && (entry.part == this.part || entry.is_whole());
        let mut completed = self
            .entries()
            .filter(|entry| entry.status == Status::Completed && !entry.summary.is_of_a_sample());
        let earlier = completed.find(|entry| entry.run_id != this.run_id && is_comparable(entry))?;
        let standings = std::fs::read(self.file(&earlier.run_id, STANDINGS)).ok()?;
        Some(Movement::between(earlier.run_id, &standings, report))
    }

    /// Forgets every run, and says how many there were and how many bytes they took.
    pub fn clean(&self) -> Result<(usize, u64)> {
        let removed = (self.entries().count(), self.sizes().into_values().sum());
        let mut histories = ownership::marked_in(self.directory.parent().expect("it lies in the cache"));
        match histories.find(|owned| owned.directory == self.directory) {
            Some(owned) => files::remove(owned.directory).map(|()| removed),
            None => Ok((0, 0)),
        }
    }

    /// The run just stored and the last whole one stay whatever their size: no number of narrow runs
    /// may push out what `explain`, `accept` and `floors` read.
    fn trim(&self, stored: &str, most_runs: usize, most_bytes: u64) -> Result<()> {
        self.remove_abandoned_files()?;
        let whole = self.entries().find(Entry::is_whole).map(|entry| entry.run_id);
        let pinned: HashSet<&str> = whole.as_deref().into_iter().chain([stored]).collect();
        let mut runs: Vec<_> = self.sizes().into_iter().rev().collect();
        runs.sort_by_key(|(run_id, _)| !pinned.contains(run_id.as_str()));
        let mut bytes = 0;
        for (place, (run_id, size)) in runs.iter().enumerate() {
            bytes += size;
            if (place >= most_runs || bytes > most_bytes) && !pinned.contains(run_id.as_str()) {
                [ENTRY, STANDINGS, REPORT]
                    .iter()
                    .try_for_each(|kind| files::remove(self.file(run_id, kind)))?;
            }
        }
        Ok(())
    }

    /// What a run that was killed in the middle of [`files::replace`] left.
    fn remove_abandoned_files(&self) -> Result<()> {
        let age = |file: &Utf8DirEntry| file.metadata().ok()?.modified().ok()?.elapsed().ok();
        let abandoned =
            self.files().filter(|file| file.file_name().starts_with(".tmp") && age(file) > Some(HOUR));
        abandoned.map(Utf8DirEntry::into_path).try_for_each(files::remove)
    }

    fn files(&self) -> impl Iterator<Item = Utf8DirEntry> {
        self.directory.read_dir_utf8().into_iter().flatten().flatten()
    }

    /// The bytes that each run takes, by its ID, even if only part of it was written.
    fn sizes(&self) -> BTreeMap<String, u64> {
        let mut sizes = BTreeMap::new();
        for file in self.files() {
            if let Some((run_id, REPORT | STANDINGS | ENTRY)) = file.file_name().rsplit_once('.') {
                *sizes.entry(run_id.to_owned()).or_default() += file.metadata().map_or(0, |file| file.len());
            }
        }
        sizes
    }

    fn file(&self, run_id: &str, kind: &str) -> Utf8PathBuf {
        self.directory.join(format!("{run_id}.{kind}"))
    }
}

#[cfg(test)]
pub mod sample;
#[cfg(test)]
mod tests;
