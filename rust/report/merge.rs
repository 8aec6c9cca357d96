//! Joins the reports of one run's shards.

mod likeness;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use super::documents::{JudgedMutant, RunReport, Status, Test, Timing};
use super::history::new_run_id;
use super::selection::Shard;
use crate::catalog::{Mutant, rules};
use crate::error::{Code, Error, Result};
use crate::verdict::Outcome;
use likeness::Likeness;

const MOST_MISSING_NAMED: usize = 20;

/// Shards' reports. Each lists every mutant, so only the first is kept whole.
#[derive(Default)]
pub struct Shards {
    parts: Vec<Part>,
    /// The place of each ID in the first report's `mutants`.
    order: HashMap<String, usize>,
}

/// A report with only the mutants that it judged.
struct Part {
    file: String,
    shard: Shard,
    likeness: Likeness,
    report: RunReport,
}

impl Shards {
    /// `file` is what the user calls the report.
    pub fn add(&mut self, file: &str, mut report: RunReport) -> Result<()> {
        let Some(shard) = report.shard else {
            let fix = "give only the reports of `run --shard K/N`";
            return Err(Error::new(Code::BadShards, format!("{file} is not the report of a shard"), fix));
        };
        let likeness = Likeness::of(&report);
        let unjudged = |m: &JudgedMutant| m.verdict.outcome == Outcome::NotRun && shard.holds(&m.mutant.id);
        let flaw = match report.status {
            Status::Interrupted => Some("was interrupted"),
            Status::Failed => Some("failed"),
            Status::Completed => {
                report.mutants.iter().any(unjudged).then_some("did not judge all its mutants")
            }
        };
        if let Some(flaw) = flaw {
            return Err(Error::new(
                Code::BadShards,
                format!("{file} (shard {shard}) {flaw}"),
                "run that shard again",
            ));
        }
        if self.parts.is_empty() {
            self.order = report.mutants.iter().map(|judged| judged.mutant.id.clone()).zip(0..).collect();
        } else {
            (report.sources, report.skips) = Default::default();
        }
        report.mutants.retain(|judged| shard.holds(&judged.mutant.id));
        report.mutants.shrink_to_fit();
        self.parts.push(Part { file: file.to_owned(), shard, likeness, report });
        Ok(())
    }

    /// The report of one run, yet to be evaluated. `same_terms` tells whether two were held to the same gates.
    pub fn merge(mut self, same_terms: impl Fn(&RunReport, &RunReport) -> bool) -> Result<RunReport> {
        self.refuse_foreign(same_terms)?;
        let first = &mut self.parts[0].report;
        let (sources, skips) = (std::mem::take(&mut first.sources), std::mem::take(&mut first.skips));
        self.parts.sort_by_key(|part| part.shard.index);
        self.refuse_incomplete()?;

        let mut reports: Vec<RunReport> = self.parts.into_iter().map(|part| part.report).collect();
        let tests = renumber_tests(&mut reports);
        let mut merged = reports.into_iter().reduce(absorb).expect("the set is complete");
        merged.mutants.sort_by_cached_key(|judged| self.order.get(&judged.mutant.id).copied());
        merged.rejected.sort_by_cached_key(|rejection| place(&rejection.mutant));
        merged.warnings = BTreeSet::from_iter(merged.warnings).into_iter().collect();
        merged.test.tests = tests;
        Ok(RunReport { run_id: new_run_id(Timestamp::now()), shard: None, sources, skips, ..merged })
    }

    /// The foreign ones are those that differ from the most.
    fn refuse_foreign(&self, same_terms: impl Fn(&RunReport, &RunReport) -> bool) -> Result<()> {
        let difference = |part: &Part, other: &Part| {
            let gates = || {
                (!same_terms(&part.report, &other.report))
                    .then(|| "it has other gates or another ledger".to_owned())
            };
            part.likeness.difference(&other.likeness).or_else(gates)
        };
        let mut kinds: Vec<Vec<&Part>> = Vec::new();
        for part in &self.parts {
            match kinds.iter_mut().find(|kind| difference(part, kind[0]).is_none()) {
                Some(kind) => kind.push(part),
                None => kinds.push(vec![part]),
            }
        }
        kinds.sort_by_key(|kind| std::cmp::Reverse(kind.len()));
        let Some((usual, others)) = kinds.split_first() else {
            return Err(Error::new(
                Code::BadShards,
                "there is no report to merge",
                "give every shard's report",
            ));
        };
        let name = |part: &Part| format!("{} (shard {})", part.file, part.shard);
        let blame = |part: &&Part| {
            Some(format!(
                "{} is not of the same run as {}: {}",
                name(part),
                name(usual[0]),
                difference(part, usual[0])?
            ))
        };
        refuse(
            others.iter().flatten().filter_map(blame).collect(),
            "run every shard on the same commit, with the same go-mutants, Go, configuration and flags",
        )
    }

    /// The parts must be in order.
    fn refuse_incomplete(&self) -> Result<()> {
        let total = self.parts[0].shard.total;
        let mut faults = Vec::new();
        for same in self.parts.chunk_by(|a, b| a.shard == b.shard).filter(|same| same.len() > 1) {
            let names: Vec<&str> = same.iter().map(|part| part.file.as_str()).collect();
            faults.push(format!("shard {} is repeated, in {}", same[0].shard, names.join(" and ")));
        }
        let given: BTreeSet<u32> = self.parts.iter().map(|part| part.shard.index).collect();
        let missing = (1..=total).filter(|index| !given.contains(index)).take(MOST_MISSING_NAMED);
        faults.extend(missing.map(|index| format!("shard {} is missing", Shard { index, total })));
        if let Some(more @ 1..) = (total as usize - given.len()).checked_sub(MOST_MISSING_NAMED) {
            faults.push(format!("so are {more} more"));
        }
        refuse(faults, &format!("give the report of each shard from 1/{total} to {total}/{total} once"))
    }
}

fn refuse(faults: Vec<String>, fix: &str) -> Result<()> {
    if faults.is_empty() { Ok(()) } else { Err(Error::new(Code::BadShards, faults.join("; "), fix)) }
}

/// The catalogue's order. No shard's `mutants` tells it for edits that several rejected.
fn place(mutant: &Mutant) -> (String, usize, usize, usize) {
    let rule = rules::all().position(|(rule, _)| rule == mutant.rule).unwrap_or(usize::MAX);
    (mutant.path.clone(), mutant.start_byte, mutant.end_byte, rule)
}

/// Gives one list of all the shards' tests, and makes their mutants refer to it. The lists differ
/// where a test skipped itself or was flaky on one machine alone.
fn renumber_tests(reports: &mut [RunReport]) -> Vec<Test> {
    // A package and its external tests may each have a test of one name.
    let keys = |tests: &[Test]| -> Vec<(String, String, usize)> {
        let mut namesakes: HashMap<(&str, &str), usize> = HashMap::new();
        let numbered = tests.iter().map(|Test { package, test, .. }| {
            (
                package.clone(),
                test.clone(),
                *namesakes.entry((package, test)).and_modify(|n| *n += 1).or_default(),
            )
        });
        numbered.collect()
    };
    let mut union: BTreeMap<_, (usize, Test)> = BTreeMap::new();
    for report in reports.iter() {
        for (key, test) in keys(&report.test.tests).into_iter().zip(&report.test.tests) {
            let seen = union.len();
            let (_, known) = union.entry(key).or_insert_with(|| (seen, test.clone()));
            (known.flaky, known.skipped) = (known.flaky | test.flaky, known.skipped | test.skipped);
        }
    }
    let mut union: Vec<_> = union.into_iter().collect();
    union.sort_by(|(a, (a_seen, _)), (b, (b_seen, _))| (&a.0, a_seen).cmp(&(&b.0, b_seen)));
    let numbers: HashMap<_, u32> = union.iter().map(|(key, _)| key).zip(0..).collect();
    for report in reports {
        let number: Vec<u32> = keys(&report.test.tests).iter().map(|key| numbers[key]).collect();
        for tests in report.mutants.iter_mut().flat_map(|m| [&mut m.reached_by, &mut m.infected_by]) {
            tests.iter_mut().for_each(|test| *test = number[*test as usize]);
        }
    }
    union.into_iter().map(|(_, (_, test))| test).collect()
}

fn absorb(mut merged: RunReport, shard: RunReport) -> RunReport {
    merged.mutants.extend(shard.mutants);
    merged.rejected.extend(shard.rejected);
    merged.warnings.extend(shard.warnings);
    // Shards run side by side, so the run takes as long as the slowest.
    let (timing, Timing { started_at, total_ms, phases_ms, test_processes, slow_tests, needed_work_us }) =
        (&mut merged.timing, shard.timing);
    if started_at.parse::<Timestamp>().ok() < timing.started_at.parse().ok() {
        timing.started_at = started_at;
    }
    if total_ms > timing.total_ms {
        (timing.total_ms, timing.phases_ms, timing.slow_tests) = (total_ms, phases_ms, slow_tests);
    }
    timing.test_processes = timing.test_processes.saturating_add(test_processes);
    timing.needed_work_us = timing.needed_work_us.saturating_add(needed_work_us);
    merged
}
