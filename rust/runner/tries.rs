//! Divides what a process did among the tries that it made, which `gohelper/runtime/hook/tries.go` explains.

use std::time::Duration;

use super::{Ending, RunResult};
use crate::process::Usage;
use crate::record::LoggedTry;

/// A try, told as if it had had the process to itself.
pub struct TryResult {
    /// That of its mutant, if it had one.
    pub slot: Option<u32>,
    pub result: RunResult,
    /// If not, the process ended in it.
    pub is_finished: bool,
    /// None of what it printed was cut out of a flood.
    pub has_all_output: bool,
}

impl RunResult {
    /// Takes the tries out of the log.
    pub fn take_tries(&mut self) -> Vec<TryResult> {
        let tries = std::mem::take(&mut self.log.tries);
        let in_tests: Duration = tries.iter().map(|one| one.log.in_tests).sum();
        let (rest, count) = (self.usage.wall.saturating_sub(in_tests), tries.len() as u32);
        let was_cut_short = tries.last().is_some_and(|last| last.has_passed.is_none());
        let divide = |(number, LoggedTry { slot, mut log, has_passed }): (usize, LoggedTry)| {
            // The log ends where the test that did not end began.
            let wall = log.in_tests
                + match (was_cut_short, has_passed) {
                    (false, _) => rest / count,
                    (true, None) => rest,
                    (true, Some(_)) => Duration::ZERO,
                };
            let output = printed_by(number, has_passed.is_some(), &self.output);
            log.outside.extend(&self.log.outside);
            log.truncated = self.log.truncated;
            let ending = has_passed
                .map_or(self.ending, |has_passed| if has_passed { Ending::Passed } else { Ending::Failed });
            let result = RunResult {
                ending,
                output: output.unwrap_or_default().to_owned(),
                usage: part_of(self.usage, wall),
                log,
                refused: self.refused.clone(),
                opened: Default::default(),
                ..*self
            };
            TryResult { slot, result, is_finished: has_passed.is_some(), has_all_output: output.is_some() }
        };
        tries.into_iter().enumerate().map(divide).collect()
    }
}

fn printed_by(number: usize, is_finished: bool, output: &str) -> Option<&str> {
    let mark = |number| format!("\0try {number}\0");
    let (_, rest) = output.split_once(&mark(number))?;
    if is_finished { rest.split_once(&mark(number + 1)).map(|(own, _)| own) } else { Some(rest) }
}

fn part_of(whole: Usage, wall: Duration) -> Usage {
    let part = wall.div_duration_f64(whole.wall.max(wall).max(Duration::from_nanos(1)));
    let [cpu, idle, fair] = [whole.cpu, whole.idle, whole.fair].map(|time| time.mul_f64(part));
    Usage { wall, cpu, idle, fair, ..whole }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::Overrun;

    fn divided(output: &str, endings: &[Option<bool>]) -> Vec<TryResult> {
        let mut process = RunResult::sample(Ending::Stopped(Overrun::Steps), output, &[]);
        (process.usage.wall, process.usage.cpu) = (Duration::from_secs(8), Duration::from_secs(4));
        let logged = |&has_passed| LoggedTry { has_passed, ..LoggedTry::default() };
        process.log.tries = endings.iter().map(logged).collect();
        process.take_tries()
    }

    #[test]
    fn each_try_has_its_own_output_and_ending_and_the_last_has_the_time_that_no_test_logged() {
        let tries = divided("init\0try 0\0a\0try 1\0b\0try 2\0c", &[Some(true), Some(false), None]);
        let summary = |one: &TryResult| (one.result.output.clone(), one.result.ending, one.result.usage.cpu);
        let expected = [
            ("a".to_owned(), Ending::Passed, Duration::ZERO),
            ("b".to_owned(), Ending::Failed, Duration::ZERO),
            ("c".to_owned(), Ending::Stopped(Overrun::Steps), Duration::from_secs(4)),
        ];
        assert_eq!(Vec::from_iter(tries.iter().map(summary)), expected);
    }

    #[test]
    fn a_mark_that_a_flood_pushed_out_leaves_the_tries_on_both_sides_without_output() {
        let tries = divided("\0try 0\0a...b\0try 2\0c\0try 3\0", &[Some(false); 3]);
        assert_eq!(Vec::from_iter(tries.iter().map(|one| one.has_all_output)), [false, false, true]);
    }
}
