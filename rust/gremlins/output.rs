//! gremlins' console lines and its JSON, which users' scripts read.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::options::Options;
use super::results::{Results, Row};
use super::status::Status;
use crate::event::Phase;
use crate::report::documents::RunReport;
use crate::terminal::text::{DIM, GREEN, RED, YELLOW, place};
use crate::wording::count;

/// All that follows "Starting...".
pub fn lines(results: &Results, options: &Options, report: &RunReport) -> String {
    let executing = report.timing.phases_ms.get(&Phase::Execute).copied().unwrap_or(0);
    let preparing = Duration::from_millis(report.timing.total_ms.saturating_sub(executing));
    let mut text = format!("Gathering coverage... done in {preparing:?}\n");
    for Row { file, line, column, kind, status } in &results.rows {
        if options.shown.contains(status) {
            let style = match status {
                Status::Killed | Status::TimedOut | Status::Runnable => GREEN,
                Status::Lived => RED,
                Status::NotCovered => YELLOW,
                Status::NotViable | Status::Skipped => DIM,
            };
            text += &format!(
                "{style}{:>12}{style:#} {kind} at {}\n",
                status.name(),
                place("", file, *line, *column)
            );
        }
    }
    text + "\n" + &totals(results, options.dry_run, report.timing.total_ms)
}

fn totals(results: &Results, dry_run: bool, milliseconds: u64) -> String {
    let [lived, uncovered, timed_out, killed, not_viable, skipped, runnable] =
        Status::ALL.map(|status| results.count(status));
    let (time, efficacy, coverage) = (in_words(milliseconds), results.efficacy(), results.coverage());
    if results.rows.is_empty() {
        NO_RESULTS.to_owned()
    } else if dry_run {
        format!(
            "Dry run completed in {time}\nRunnable: {runnable}, Not covered: {uncovered}\n\
             Mutator coverage: {coverage:.2}%\n"
        )
    } else {
        format!(
            "Mutation testing completed in {time}\nKilled: {killed}, Lived: {lived}, Not covered: {uncovered}\n\
             Timed out: {timed_out}, Not viable: {not_viable}, Skipped: {skipped}\n\
             Test efficacy: {efficacy:.2}%\nMutator coverage: {coverage:.2}%\n"
        )
    }
}

pub const NO_RESULTS: &str = "No results to report.\n";

/// The two largest units that are not zero.
fn in_words(milliseconds: u64) -> String {
    let (mut left, mut words) = (milliseconds.max(1), Vec::new());
    for (size, unit) in [(3_600_000, "hour"), (60_000, "minute"), (1000, "second"), (1, "millisecond")] {
        words.extend((left >= size).then(|| count((left / size) as usize, unit)));
        left %= size;
    }
    words.truncate(2);
    words.join(" ")
}

#[derive(Serialize)]
struct Document<'a> {
    go_module: &'a str,
    files: Vec<File<'a>>,
    test_efficacy: GoFloat,
    mutations_coverage: GoFloat,
    mutants_total: usize,
    mutants_killed: usize,
    mutants_lived: usize,
    mutants_not_viable: usize,
    mutants_not_covered: usize,
    elapsed_time: GoFloat,
    mutator_statistics: BTreeMap<String, usize>,
}

#[derive(Serialize)]
struct File<'a> {
    file_name: &'a str,
    mutations: Vec<Mutation>,
}

#[derive(Serialize)]
struct Mutation {
    r#type: &'static str,
    status: &'static str,
    line: u32,
    column: u32,
}

/// Go writes 75 where serde would write 75.0, which a shell's `-ge` refuses.
struct GoFloat(f64);

impl Serialize for GoFloat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 {
            serializer.serialize_u64(self.0 as u64)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

pub fn json(results: &Results, report: &RunReport) -> Vec<u8> {
    let mut mutator_statistics = BTreeMap::new();
    for row in &results.rows {
        let name = match row.kind {
            "INVERT_BWASSIGN" => "invert_bitwise_assignments".to_owned(),
            "INVERT_LOOPCTRL" => "invert_loop_ctrl".to_owned(),
            other => other.to_lowercase(),
        };
        *mutator_statistics.entry(name).or_default() += 1;
    }
    let mutation = |row: &Row| Mutation {
        r#type: row.kind,
        status: row.status.name(),
        line: row.line,
        column: row.column,
    };
    let files = results.rows.chunk_by(|a, b| a.file == b.file);
    let [killed, lived, not_viable] =
        [Status::Killed, Status::Lived, Status::NotViable].map(|status| results.count(status));
    let document = Document {
        go_module: report.workspace.modules.first().map_or("", String::as_str),
        files: files
            .map(|rows| File { file_name: &rows[0].file, mutations: rows.iter().map(mutation).collect() })
            .collect(),
        test_efficacy: GoFloat(results.efficacy()),
        mutations_coverage: GoFloat(results.coverage()),
        mutants_total: killed + lived + not_viable,
        mutants_killed: killed,
        mutants_lived: lived,
        mutants_not_viable: not_viable,
        mutants_not_covered: results.count(Status::NotCovered),
        elapsed_time: GoFloat(report.timing.total_ms as f64 / 1000.0),
        mutator_statistics,
    };
    serde_json::to_vec(&document).expect("it has only string keys")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_told_in_its_two_largest_units() {
        assert_eq!(
            [1520, 60_002, 7_325_009, 0].map(in_words),
            ["1 second 520 milliseconds", "1 minute 2 milliseconds", "2 hours 2 minutes", "1 millisecond"]
        );
    }
}
