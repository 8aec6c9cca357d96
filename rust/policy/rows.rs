//! Adds rows to the ledger in the user's file, and takes them out.

use std::collections::{BTreeMap, HashSet};

use toml_edit::TableLike;

use super::edit::{self, Change, text_of};
use crate::catalog::{Mutant, prefix};
use crate::config::Settings;
use crate::config::policy::short_id;
use crate::error::Result;

/// Gives the IDs of the mutants that had a row already.
pub fn add<'a>(
    settings: &Settings,
    survivors: impl IntoIterator<Item = (&'a Mutant, &'a str)>,
    replace_reasons: bool,
) -> Result<HashSet<String>> {
    let mut new = BTreeMap::new();
    for (mutant, reason) in survivors {
        new.entry(short_id(&mutant.id)).or_insert((mutant, reason));
    }
    let mut known = HashSet::new();
    edit::rewrite(settings, edit::LEDGER, |rows| {
        let change = |row: &&dyn TableLike| match new.remove(short_id(&id_of(*row))) {
            Some((mutant, reason)) if known.insert(mutant.id.clone()) && replace_reasons => {
                Change::Set("reason", reason.into())
            }
            _ => Change::Keep,
        };
        let changes = rows.iter().map(change).collect();
        let mut new: Vec<_> = new.into_values().collect();
        new.sort_by_key(|(mutant, _)| (&mutant.path, mutant.start_byte));
        let row = |(Mutant { id, path, rule, .. }, reason): (&Mutant, &str)| {
            vec![("id", id.into()), ("path", path.into()), ("rule", rule.into()), ("reason", reason.into())]
        };
        (changes, new.into_iter().map(row).collect())
    })?;
    Ok(known)
}

pub fn remove(settings: &Settings, is_dropped: impl Fn(&str) -> bool) -> Result<()> {
    let change = |row: &&dyn TableLike| if is_dropped(&id_of(*row)) { Change::Remove } else { Change::Keep };
    edit::rewrite(settings, edit::LEDGER, |rows| (rows.iter().map(change).collect(), Vec::new()))
}

fn id_of(row: &dyn TableLike) -> String {
    prefix::normalised(text_of(row, "id"))
}
