//! Mutants and skips as plain data, apart from how they are found or judged.

pub mod edit;
pub mod prefix;
pub mod rules;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use edit::Edit;

const DISPLAY_ID_LENGTH: usize = 12;

/// One small edit. Replacing the span and the fixups gives exactly the program that is judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mutant {
    /// Stays the same across moved lines, gofmt, line endings and edits to other statements.
    #[schemars(regex(pattern = "^[0-9a-f]{64}$"))]
    pub id: String,
    /// The start of `id`.
    pub display_id: String,
    /// From the root, with forward slashes.
    pub path: String,
    /// The import path.
    pub package: String,
    /// The enclosing top-level declaration.
    pub declaration: String,
    pub family: String,
    pub rule: String,
    /// Physical and 1-based, whatever line directives say.
    pub line: u32,
    /// In bytes, 1-based.
    pub column: u32,
    pub start_byte: usize,
    pub end_byte: usize,
    pub original: String,
    pub replacement: String,
    /// Further edits in the same file that keep it compiling.
    pub fixups: Vec<Edit>,
    /// The ID of the first mutant in the same catalogue that behaves as this one does on every input.
    #[serde(default)]
    pub same_as: Option<String>,
}

impl Mutant {
    /// `identity` tells the mutant from every other one of its rule in the file. Gives `id` and `display_id`.
    pub fn identify(package: &str, file_name: &str, rule: &str, identity: &str) -> (String, String) {
        let mut hasher = blake3::Hasher::new();
        for part in [package, file_name, rule, identity] {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
        }
        let id = hasher.finalize().to_hex();
        (id.to_string(), Self::display_id_of(&id).to_owned())
    }

    pub fn display_id_of(id: &str) -> &str {
        id.get(..DISPLAY_ID_LENGTH).unwrap_or(id)
    }

    /// The text of its file with the edit made.
    pub fn apply(&self, source: &str) -> String {
        Self::apply_all([self], source)
    }

    /// Its own edit and its fixups.
    pub fn edits(&self) -> impl Iterator<Item = (std::ops::Range<usize>, &String)> {
        let fixups = self.fixups.iter().map(|fixup| (fixup.start_byte..fixup.end_byte, &fixup.replacement));
        fixups.chain([(self.start_byte..self.end_byte, &self.replacement)])
    }

    /// The mutants must be of this file, and their edits must not overlap.
    pub fn apply_all<'a>(mutants: impl IntoIterator<Item = &'a Self>, source: &str) -> String {
        let mut edits: Vec<_> = mutants.into_iter().flat_map(Self::edits).collect();
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        edit::splice(source, edits)
    }
}

/// A candidate that is not offered.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Skip {
    pub path: String,
    pub line: u32,
    pub column: u32,
    /// Null where the skip covers a whole file or module.
    pub rule: Option<String>,
    pub reason: String,
    /// Why, in terms of the types there.
    pub explanation: String,
}

impl Skip {
    pub fn whole_file(path: String, reason: &str, explanation: impl Into<String>) -> Self {
        Self {
            path,
            line: 1,
            column: 1,
            rule: None,
            reason: reason.to_owned(),
            explanation: explanation.into(),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    /// By path, then position.
    pub mutants: Vec<Mutant>,
    pub skips: Vec<Skip>,
    /// The text of each file that has a mutant, by path.
    pub sources: BTreeMap<String, String>,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn moving_a_boundary_between_the_parts_changes_the_id(text in "[ab]{2,8}", at in 0usize..2) {
            let id = |cut: usize| Mutant::identify("p", &text[..cut], &text[cut..], "x");
            prop_assert_ne!(id(at).0, id(at + 1).0);
            prop_assert!(id(at).0.starts_with(&id(at).1));
        }
    }

    #[test]
    fn ids_are_stored_in_ledgers_and_so_never_change() {
        assert_eq!(Mutant::identify("example.test/m", "m.go", "add-to-sub", "F a + b").1, "d734f3f18748");
    }
}
