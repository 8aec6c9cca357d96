//! Holds mutants back from other packages' suites until they make a batch. Each batch runs the whole suite for
//! its pools, so a few large ones cost less than many small ones.

use std::collections::{BTreeMap, HashMap};

/// So many fill their pools, and gain little from waiting for more.
const ENOUGH: usize = 128;

#[derive(Default)]
pub struct Queues<'a> {
    /// By the suite's name.
    waiting: BTreeMap<&'a str, Vec<usize>>,
    /// The mutants that are in a batch, each with the suites that it needs next if that batch misses it.
    in_batches: HashMap<usize, Vec<&'a str>>,
    /// How many of those name each suite.
    may_come: HashMap<&'a str, usize>,
}

impl<'a> Queues<'a> {
    pub fn push(&mut self, suite: &'a str, mutant: usize) {
        self.waiting.entry(suite).or_default().push(mutant);
    }

    pub fn enter_batch(&mut self, mutant: usize, later_suites: Vec<&'a str>) {
        later_suites.iter().for_each(|suite| *self.may_come.entry(suite).or_default() += 1);
        self.in_batches.insert(mutant, later_suites);
    }

    pub fn leave_batch(&mut self, mutant: usize) {
        for suite in self.in_batches.remove(&mutant).into_iter().flatten() {
            self.may_come.entry(suite).and_modify(|count| *count -= 1);
        }
    }

    pub fn awaits_an_answer(&self) -> bool {
        !self.in_batches.is_empty()
    }

    /// All that wait for a suite, whether or not more may come.
    pub fn take(&mut self, suite: &str) -> Vec<usize> {
        self.waiting.remove(suite).unwrap_or_default()
    }

    /// A suite with nothing worth waiting for, and its mutants. Only mutants in a batch are waited for, so two
    /// queues never wait for each other.
    pub fn take_ready(&mut self) -> Option<(&'a str, Vec<usize>)> {
        let is_ready = |(suite, mutants): &(&&str, &Vec<usize>)| {
            mutants.len() >= ENOUGH || self.may_come.get(*suite).is_none_or(|&count| count == 0)
        };
        let suite = *self.waiting.iter().find(is_ready)?.0;
        Some((suite, self.take(suite)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_waits_only_for_mutants_that_may_come_to_it() {
        let mut queues = Queues::default();
        queues.enter_batch(0, vec!["shared"]);
        queues.enter_batch(1, vec![]);
        queues.push("shared", 2);
        queues.push("unrelated", 3);
        assert_eq!(queues.take_ready(), Some(("unrelated", vec![3])));
        assert_eq!(queues.take_ready(), None);
        queues.leave_batch(0);
        queues.push("shared", 0);
        assert_eq!(queues.take_ready(), Some(("shared", vec![2, 0])));
    }

    #[test]
    fn a_long_queue_waits_for_nobody() {
        let mut queues = Queues::default();
        queues.enter_batch(0, vec!["shared"]);
        (1..ENOUGH).for_each(|mutant| queues.push("shared", mutant));
        assert_eq!(queues.take_ready(), None);
        queues.push("shared", ENOUGH);
        assert_eq!(queues.take_ready().unwrap().1.len(), ENOUGH);
    }
}
