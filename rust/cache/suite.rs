//! One test binary's part of the cache.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use camino::Utf8PathBuf;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::journal::{self, Entry, Writer};
use super::keys::{Keys, ProgramKeys};
use super::store::Store;
use crate::error::OnPath;
use crate::files;
use crate::go::packages::Package;

const PROBE: &str = "probe";

pub struct SuiteCache {
    pub keys: Rc<Keys>,
    pub program: ProgramKeys,
    store: Rc<Store>,
    directory: Utf8PathBuf,
    /// What earlier runs found.
    earlier: OnceCell<HashMap<u128, Vec<Entry>>>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    writer: Option<Writer>,
    was_cleared: bool,
}

impl SuiteCache {
    /// Without a package it holds what depends on the whole snapshot.
    pub fn new(store: Rc<Store>, keys: Rc<Keys>, package: Option<&Package>) -> Self {
        let name = files::short_digest(package.map_or("", |package| &package.import_path));
        let (earlier, state) = Default::default();
        Self {
            program: keys.program(package),
            keys,
            directory: store.directory.join(name),
            store,
            earlier,
            state,
        }
    }

    pub fn probe<T: DeserializeOwned>(&self) -> Option<T> {
        self.store.load(&self.directory, PROBE, self.program.instrumented)
    }

    pub fn keep_probe(&self, probe: &impl Serialize) {
        self.store.save(&self.directory, PROBE, self.program.instrumented, probe);
    }

    /// What earlier runs found under a key, newest first, each with the functions that it depends on.
    pub fn findings<T: DeserializeOwned>(&self, key: u128) -> impl Iterator<Item = (&[u64], T)> {
        let read = || journal::read(&self.directory, |function| self.keys.slot(function).is_some());
        let entries =
            (!self.state.borrow_mut().was_cleared).then(|| self.earlier.get_or_init(read).get(&key));
        let entries = entries.flatten().into_iter().flatten();
        entries.filter_map(|entry| Some((&entry.functions[..], postcard::from_bytes(&entry.body).ok()?)))
    }

    pub fn keep_finding(&self, key: u128, functions: Vec<u64>, finding: &impl Serialize) {
        let entry = Entry { functions, body: postcard::to_vec(finding).expect("it is plain data") };
        let mut state = self.state.borrow_mut();
        let writer = state.writer.take().map_or_else(|| Writer::create(&self.directory), Ok);
        // Nothing can follow half an entry, so a writer that has failed is not used again.
        let written =
            writer.and_then(|mut writer| writer.append(key, entry).map(|()| state.writer = Some(writer)));
        self.store.note(written.on("write in", &self.directory));
    }

    /// For tests that turn out to be less reliable than they seemed.
    pub fn clear(&self) {
        *self.state.borrow_mut() = State { writer: None, was_cleared: true };
        self.store.note(files::remove(&self.directory));
    }
}
