//! Every mutant that any selection could give. An ID that a run does not hold may be of another
//! profile or an excluded file, so only a census can show that it names nothing.

use crate::catalog::rules::{self, Profile};
use crate::catalog::{Mutant, Skip};
use crate::config::Settings;
use crate::config::policy::{IdIndex, LedgerRow};
use crate::files;
use crate::go::pattern::is_hidden;
use crate::report::documents::CatalogDocument;
use crate::report::gates::RowState;

pub struct Census {
    pub mutants: Vec<Mutant>,
    /// The files that this build could not look into, sorted.
    unseen: Vec<String>,
}

/// The same build and tests, with every rule in every file.
pub fn widest(settings: &Settings) -> Settings {
    let mutators = settings.yardstick.mutators.clone();
    let custom = (!mutators.is_empty()).then_some(rules::CUSTOM);
    let names = rules::all().map(|(rule, _)| rule).chain(custom);
    Settings {
        packages: Vec::new(),
        profile: Profile::All,
        operators: names.map(|name| name.parse().expect("it is not empty")).collect(),
        include: Vec::new(),
        exclude: Vec::new(),
        mutants: Vec::new(),
        narrowing: Default::default(),
        tier: None,
        skip_calls: Vec::new(),
        mutators,
        as_gremlins: true,
        ..settings.clone()
    }
}

impl Census {
    /// `catalog` is what the [`widest`] settings list.
    pub fn of(catalog: CatalogDocument, settings: &Settings) -> Self {
        // By convention no build sets the `ignore` tag, so no mutant of such a file was ever accepted.
        let is_never_built = |path: &str| {
            let text = files::read_text(settings.root.directory.join(path)).unwrap_or_default();
            let mut header = text.lines().take_while(|line| !line.starts_with("package "));
            header.any(|line| matches!(line.trim(), "//go:build ignore" | "// +build ignore"))
        };
        let is_unseen = |skip: &Skip| {
            matches!(skip.reason.as_str(), "build-constraint" | "not-analysed" | "hidden-directory")
                && !is_never_built(&skip.path)
        };
        let mut unseen: Vec<_> = catalog.skips.into_iter().filter(is_unseen).map(|skip| skip.path).collect();
        unseen.sort();
        Self { mutants: catalog.mutants, unseen }
    }

    pub fn index(&self) -> IdIndex<'_> {
        IdIndex::of(self.mutants.iter().map(|mutant| &mutant.id))
    }

    /// What to make of a row that names none of these mutants.
    pub fn state_of_missing(&self, row: &LedgerRow, settings: &Settings) -> RowState {
        let is_out_of_sight = |path: &String| {
            let is_passed_over = self.unseen.binary_search(path).is_ok() || path.split('/').any(is_hidden);
            is_passed_over && settings.root.directory.join(path).exists()
        };
        match &row.path {
            Some(path) if is_out_of_sight(path) => RowState::Unmeasured,
            None if !self.unseen.is_empty() => RowState::Unplaced,
            _ => RowState::Stale,
        }
    }
}
