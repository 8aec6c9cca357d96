//! What the history knows of some mutants. The latest run may have judged only one, so each
//! mutant's verdict is that of the latest run that settled it, or failing that a provisional one.

use std::collections::{HashMap, HashSet};

use crate::catalog::Mutant;
use crate::config::Settings;
use crate::error::Result;
use crate::report::documents::{RunReport, Status};
use crate::report::history::History;
use crate::terminal::story::Fate;
use crate::verdict::Outcome;

#[derive(Default)]
pub struct Memory {
    /// Newest first, each with only the wanted mutants.
    runs: Vec<RunReport>,
    /// The last of them is not narrowed, so no earlier run was read.
    has_whole_run: bool,
    /// By ID: the run, and the position among its mutants and then its rejections.
    fates: HashMap<String, (usize, usize)>,
}

impl Memory {
    pub fn of(settings: &Settings, is_wanted: impl Fn(&Mutant) -> bool) -> Result<Self> {
        let (history, mut memory) = (History::of(settings), Self::default());
        for entry in history.entries().filter(|entry| entry.status != Status::Failed) {
            let mut run = history.report(&entry)?;
            run.mutants.retain(|judged| is_wanted(&judged.mutant));
            run.rejected.retain(|rejection| is_wanted(&rejection.mutant));
            let paths: HashSet<_> = run.catalogue().map(|mutant| mutant.path.clone()).collect();
            if paths.is_empty() {
                continue;
            }
            run.sources.retain(|path, _| paths.contains(path));
            // The ledger may have changed since.
            for judged in run.mutants.iter_mut().filter(|judged| judged.verdict.outcome == Outcome::Survived)
            {
                let row = settings.ledger.iter().find(|row| judged.mutant.id.starts_with(&row.id));
                judged.accepted = row.map(|row| row.reason.clone());
            }
            memory.learn(run);
            if entry.is_whole() && entry.selection.operators == settings.operator_names() {
                memory.has_whole_run = true;
                break;
            }
        }
        Ok(memory)
    }

    fn learn(&mut self, run: RunReport) {
        for (position, mutant) in run.catalogue().enumerate() {
            let earlier = run.mutants.get(position);
            let says_less = |later| match later {
                Fate::Judged(_, later) if later.provisional => {
                    earlier.is_none_or(|earlier| earlier.settled_outcome() != Outcome::NotRun)
                }
                Fate::Judged(_, later) => later.verdict.outcome == Outcome::NotRun,
                Fate::Rejected(..) => false,
            };
            if self.fate(&mutant.id).is_none_or(says_less) {
                self.fates.insert(mutant.id.clone(), (self.runs.len(), position));
            }
        }
        self.runs.push(run);
    }

    pub fn fate(&self, id: &str) -> Option<Fate<'_>> {
        let &(run, position) = self.fates.get(id)?;
        let run = self.runs.get(run)?;
        Some(match run.mutants.get(position) {
            Some(judged) => Fate::Judged(run, judged),
            None => Fate::Rejected(run, &run.rejected[position - run.mutants.len()]),
        })
    }

    /// Each mutant once, where it stood in the latest of the runs that count.
    pub fn mutants(&self, counts: impl Fn(&RunReport) -> bool) -> Vec<Mutant> {
        let mut seen = HashSet::new();
        let all = self.runs.iter().filter(|run| counts(run)).flat_map(RunReport::catalogue);
        all.filter(|mutant| seen.insert(&mutant.id)).cloned().collect()
    }

    pub fn whole_run(&self) -> Option<&RunReport> {
        self.runs.last().filter(|_| self.has_whole_run)
    }

    /// Settings that find again what the widest of the runs found.
    pub fn settings_of_run(&self, configured: &Settings) -> Settings {
        let mut settings = configured.clone();
        if let Some(RunReport { selection, test, .. }) = self.whole_run().or(self.runs.first()) {
            settings.profile = selection.profile;
            test.apply_to(&mut settings);
        }
        settings
    }
}
