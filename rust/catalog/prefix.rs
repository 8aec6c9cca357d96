//! The start of an ID, as users give it to name a mutant.

use crate::error::{Code, Error, Result};

pub fn normalised(typed: &str) -> String {
    typed.trim().to_lowercase()
}

/// The one of the mutants that have the prefix, if any has. Each command has its own `code` for too many.
pub fn sole<T>(prefix: &str, named: impl IntoIterator<Item = T>, code: Code) -> Result<Option<T>> {
    let mut named = named.into_iter();
    match (named.next(), named.count()) {
        (found, 0) => Ok(found),
        (_, more) => {
            let cause = format!("{} mutants have an ID that starts with `{prefix}`", more + 1);
            Err(Error::new(code, cause, "give more of the ID"))
        }
    }
}
