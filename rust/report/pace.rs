//! Adds up where a run's time went, and names the few tests that took much of a slow run.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::{Cause, Event, Spending};

/// A run is slow if its processes cost this much, and this many times what one run of its tests does.
const LEAST_COST: Duration = Duration::from_secs(20);
const LEAST_RUNS_OF_THE_TESTS: u32 = 10;
const LEAST_PERCENT: u8 = 10;
const MOST_NAMED: usize = 3;
/// Any process takes some time to start, and no test can help that.
const SLOW_START: Duration = Duration::from_millis(50);

/// A test that took much of a slow run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SlowTest {
    pub package: String,
    /// Null for what runs outside the tests: initialisers and `TestMain`.
    pub test: Option<String>,
    /// Its share of the time that went to judging mutants.
    pub percent: u8,
    /// Why most of that went to it.
    pub cause: Cause,
    /// How many processes ran it for that cause. For `runaways` and `builds`, how many mutants.
    pub times: usize,
    /// The mean time that it took in one such process, or that one build took.
    pub each_ms: u64,
    /// It spent most of that time waiting.
    pub sleeps: bool,
}

#[derive(Default)]
pub struct Accounts {
    total: Duration,
    /// What one run of all the suites costs, and how long the slowest takes.
    tests_once: Duration,
    slowest_suite: Duration,
    by_test: BTreeMap<(Arc<str>, Option<String>), BTreeMap<Cause, Account>>,
    /// The number and cost of go commands since the suites were probed. Those before build no mutant.
    builds: Option<(u32, Duration)>,
}

#[derive(Default)]
struct Account {
    cost: Duration,
    busy: Duration,
    asleep: Duration,
    processes: u32,
    mutants: HashSet<usize>,
}

impl Accounts {
    pub fn observe(&mut self, event: &Event) {
        match event {
            // A run may start again.
            Event::Catalogued(_) => *self = Self::default(),
            &Event::MustRun { whole_run, duration, .. } => {
                self.tests_once += whole_run;
                self.slowest_suite = self.slowest_suite.max(duration);
            }
            Event::MustBuild { .. } => _ = self.builds.get_or_insert_default(),
            &Event::Compiled { cost } => {
                if let Some((count, spent)) = &mut self.builds {
                    (*count, *spent, self.total) = (*count + 1, *spent + cost, self.total + cost);
                }
            }
            Event::Spent(spending) => self.add(spending),
            _ => {}
        }
    }

    fn add(&mut self, Spending { suite, mutant, cost, tests, built_for, .. }: &Spending) {
        self.total += *cost;
        for part in tests {
            let account = self.account(suite, &part.test, part.cause);
            account.cost += part.cost;
            account.busy += part.busy;
            account.asleep += part.asleep;
            account.processes += 1;
            account.mutants.extend(mutant.filter(|_| part.cause == Cause::Runaways));
        }
        if built_for.is_some() {
            self.account(suite, built_for, Cause::Builds).mutants.extend(*mutant);
        }
    }

    fn account(&mut self, suite: &Arc<str>, test: &Option<String>, cause: Cause) -> &mut Account {
        self.by_test.entry((suite.clone(), test.clone())).or_default().entry(cause).or_default()
    }

    /// The costliest first, and none unless the run was slow. `jobs` builds run at once.
    pub fn slow_tests(&self, jobs: u32) -> Vec<SlowTest> {
        if self.total < LEAST_COST.max(self.tests_once.max(self.slowest_suite) * LEAST_RUNS_OF_THE_TESTS) {
            return Vec::new();
        }
        let build = self.builds.and_then(|(count, spent)| spent.checked_div(count)).unwrap_or_default();
        let cost = |(&cause, account): (&Cause, &Account)| match cause {
            Cause::Builds => build * account.mutants.len() as u32,
            _ => account.cost,
        };
        let slow = self.by_test.iter().filter_map(|((package, test), accounts)| {
            let (&cause, main) = accounts.iter().max_by_key(|&account| cost(account))?;
            let each = (main.busy + main.asleep).checked_div(main.processes).unwrap_or(build * jobs);
            let share = accounts.iter().map(cost).sum::<Duration>().div_duration_f64(self.total);
            let slow = SlowTest {
                package: package.to_string(),
                test: test.clone(),
                percent: (share * 100.0).min(100.0) as u8,
                cause,
                times: if main.mutants.is_empty() { main.processes as usize } else { main.mutants.len() },
                each_ms: each.as_millis() as u64,
                sleeps: main.asleep > main.busy,
            };
            (slow.percent >= LEAST_PERCENT && (test.is_some() || each >= SLOW_START)).then_some(slow)
        });
        let mut slow: Vec<_> = slow.collect();
        slow.sort_by_key(|test| std::cmp::Reverse(test.percent));
        slow.truncate(MOST_NAMED);
        slow
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::TestSpending;

    /// One process of a single test, in milliseconds. The test without a name is the start-up.
    fn process(test: &str, cause: Cause, mutant: usize, cost: u64) -> Spending {
        let (cost, test) =
            (Duration::from_millis(cost), Some(test.to_owned()).filter(|test| !test.is_empty()));
        let tests = vec![TestSpending { test, cause, cost, busy: cost, asleep: Duration::ZERO }];
        Spending { suite: "m".into(), mutant: Some(mutant), cost, tests, ..Spending::default() }
    }

    /// Each run is a test, a cause, how many processes, and the milliseconds of each.
    fn accounts(tests_once: u64, runs: &[(&str, Cause, usize, u64)]) -> Accounts {
        let mut accounts = Accounts { tests_once: Duration::from_secs(tests_once), ..Accounts::default() };
        for &(test, cause, times, cost) in runs {
            (0..times).for_each(|mutant| accounts.add(&process(test, cause, mutant, cost)));
        }
        accounts
    }

    fn named(accounts: &Accounts) -> Vec<String> {
        let words = |slow: SlowTest| {
            let SlowTest { test, percent, cause, times, each_ms, .. } = slow;
            format!("{} {percent}% {cause:?} {times} x {each_ms}", test.unwrap_or_default())
        };
        accounts.slow_tests(2).into_iter().map(words).collect()
    }

    #[test]
    fn a_run_is_slow_only_if_it_is_long_and_many_times_as_long_as_its_tests() {
        let is_slow = |once, times| !named(&accounts(once, &[("A", Cause::Tries, times, 1000)])).is_empty();
        assert_eq!([is_slow(1, 19), is_slow(1, 20)], [false, true]);
        assert_eq!([is_slow(5, 49), is_slow(5, 50)], [false, true]);
        let sleepy = Accounts {
            slowest_suite: Duration::from_secs(5),
            ..accounts(1, &[("A", Cause::Tries, 49, 1000)])
        };
        assert!(named(&sleepy).is_empty());
    }

    #[test]
    fn each_test_with_a_large_share_is_named_with_its_main_cause() {
        let runs = [
            ("A", Cause::Tries, 10, 1000),
            ("A", Cause::Runaways, 2, 10_000),
            ("B", Cause::WholeSuite, 61, 1000),
            ("Minor", Cause::Tries, 9, 1000),
        ];
        assert_eq!(named(&accounts(1, &runs)), ["B 61% WholeSuite 61 x 1000", "A 30% Runaways 2 x 10000"]);
    }

    #[test]
    fn only_the_costliest_few_are_named() {
        let runs =
            [("A", 20), ("B", 30), ("C", 10), ("D", 40)].map(|(test, n)| (test, Cause::Tries, n, 1000));
        let initials: String = named(&accounts(1, &runs)).iter().map(|words| &words[..1]).collect();
        assert_eq!(initials, "DBA");
    }

    #[test]
    fn start_up_is_blamed_only_if_it_is_slow() {
        assert!(named(&accounts(1, &[("", Cause::Tries, 9000, 3)])).is_empty());
        assert_eq!(named(&accounts(1, &[("", Cause::Tries, 90, 300)])), [" 100% Tries 90 x 300"]);
    }

    #[test]
    fn a_test_is_charged_for_the_builds_that_it_made_necessary() {
        let mut accounts = Accounts::default();
        accounts.observe(&Event::Compiled { cost: Duration::from_secs(99) });
        accounts.observe(&Event::MustBuild { mutants: Vec::new() });
        for mutant in 0..40 {
            accounts.observe(&Event::Compiled { cost: Duration::from_secs(1) });
            let built_for = (mutant < 30).then(|| "TestAllocs".to_owned());
            accounts.add(&Spending { built_for, ..process("A", Cause::WholeSuite, mutant, 0) });
        }
        assert_eq!(named(&accounts), ["TestAllocs 75% Builds 30 x 2000"]);
    }
}
