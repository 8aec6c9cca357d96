//! Shares out the machine's CPUs and memory among the running trees.

use std::sync::Mutex;

use tokio::sync::Semaphore;

use crate::process::{self, Usage};

pub struct Capacity {
    cpus: Semaphore,
    /// Whether an idle tree lends its CPU to another.
    lends: bool,
    memory_limit: u64,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    /// CPUs in use beyond the permitted number, by trees that woke after lending theirs.
    overdrawn: usize,
    memory: u64,
    trees: u64,
}

/// One tree's part of the machine.
pub struct Share<'a> {
    capacity: &'a Capacity,
    holds_cpu: bool,
    memory: u64,
}

impl Capacity {
    pub fn new(jobs: usize) -> Self {
        let memory_limit = process::available_memory().map_or(u64::MAX, |available| available / 4 * 3);
        Self { cpus: Semaphore::new(jobs), lends: jobs > 1, memory_limit, ledger: Mutex::default() }
    }

    pub fn memory_limit(&self) -> u64 {
        self.memory_limit
    }

    pub async fn share(&self) -> Share<'_> {
        self.cpus.acquire().await.expect("it is never closed").forget();
        self.ledger.lock().unwrap().trees += 1;
        Share { capacity: self, holds_cpu: true, memory: 0 }
    }
}

impl Share<'_> {
    /// Says whether the tree must go: memory is short, and it has more than its part.
    pub fn is_crowding(&mut self, usage: &Usage) -> bool {
        let capacity = self.capacity;
        let mut ledger = capacity.ledger.lock().unwrap();
        self.hold_cpu(&mut ledger, !capacity.lends || usage.idle_streak.is_zero());
        ledger.memory = ledger.memory - self.memory + usage.memory;
        self.memory = usage.memory;
        ledger.memory > capacity.memory_limit && self.memory >= ledger.memory / ledger.trees
    }

    fn hold_cpu(&mut self, ledger: &mut Ledger, wanted: bool) {
        match (std::mem::replace(&mut self.holds_cpu, wanted), wanted) {
            (true, false) if ledger.overdrawn > 0 => ledger.overdrawn -= 1,
            (true, false) => self.capacity.cpus.add_permits(1),
            (false, true) => ledger.overdrawn += 1 - self.capacity.cpus.forget_permits(1),
            _ => {}
        }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let mut ledger = self.capacity.ledger.lock().unwrap();
        self.hold_cpu(&mut ledger, false);
        ledger.memory -= self.memory;
        ledger.trees -= 1;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn a_sleeper_lends_its_cpu_and_takes_it_back_on_credit() {
        let capacity = Capacity::new(2);
        let (mut sleeper, busy) = (capacity.share().await, capacity.share().await);
        sleeper.is_crowding(&Usage { idle_streak: Duration::from_millis(20), ..Usage::default() });
        let borrower = capacity.share().await;
        sleeper.is_crowding(&Usage::default());
        drop(borrower);
        assert_eq!(capacity.cpus.available_permits(), 0);
        drop((sleeper, busy));
        assert_eq!(capacity.cpus.available_permits(), 2);
    }

    #[tokio::test]
    async fn only_the_larger_tree_goes_when_memory_is_short() {
        let capacity = Capacity { memory_limit: 100, ..Capacity::new(2) };
        let (mut small, mut large) = (capacity.share().await, capacity.share().await);
        let using = |memory| Usage { memory, ..Usage::default() };
        assert!(!large.is_crowding(&using(90)));
        assert!(!small.is_crowding(&using(20)));
        assert!(large.is_crowding(&using(90)));
    }
}
