//! Numbered things that are costly to make, lent out one holder at a time, lowest number first.

use std::collections::BTreeMap;
use std::sync::Mutex;

use tokio::sync::{Semaphore, SemaphorePermit};

pub struct Pool<T> {
    vacancies: Semaphore,
    idle: Mutex<BTreeMap<usize, Option<T>>>,
}

pub struct Lease<'a, T> {
    pub number: usize,
    /// `None` until a holder of this number has made it.
    pub item: Option<T>,
    pool: &'a Pool<T>,
    _vacancy: SemaphorePermit<'a>,
}

impl<T> Pool<T> {
    pub fn new(size: usize) -> Self {
        Self {
            vacancies: Semaphore::new(size),
            idle: Mutex::new((0..size).map(|number| (number, None)).collect()),
        }
    }

    pub async fn lease(&self) -> Lease<'_, T> {
        let _vacancy = self.vacancies.acquire().await.expect("it is never closed");
        let (number, item) = self.idle.lock().unwrap().pop_first().expect("each vacancy has its item");
        Lease { number, item, pool: self, _vacancy }
    }
}

impl<T> Drop for Lease<'_, T> {
    fn drop(&mut self) {
        self.pool.idle.lock().unwrap().insert(self.number, self.item.take());
    }
}
