//! Lists of mutants, skips, rejections and rules.

use std::collections::BTreeMap;

use super::text::{BOLD, labelled, place};
use crate::catalog::{Mutant, Skip, rules};
use crate::report::documents::{CatalogDocument, Rejection};
use crate::wording::inert::printable;
use crate::wording::totals::changed_since;
use crate::wording::{count, edit};

/// An edit on one line.
pub fn brief(root: &str, mutant: &Mutant) -> String {
    let place = place(root, &mutant.path, mutant.line, mutant.column);
    let edit = printable(&format!("{}  {}", mutant.rule, edit::brief(mutant)));
    format!("{}  {place}  {edit}", mutant.display_id)
}

pub fn catalog(root: &str, document: &CatalogDocument, explain: bool) -> String {
    let mut text: String = document.mutants.iter().map(|mutant| brief(root, mutant) + "\n").collect();
    if explain {
        text += &skips(root, &document.skips);
    }
    text.extend(
        document.selection.changed.as_ref().map(|changed| labelled("Changed", &changed_since(changed))),
    );
    let hint = if explain || document.skips.is_empty() { "" } else { " (--explain says why)" };
    let scope = if document.mutants.is_empty() { " in scope" } else { "" };
    text + &format!(
        "{}{scope}, {} skipped{hint}\n",
        count(document.mutants.len(), "mutant"),
        document.skips.len()
    )
}

pub fn skips(root: &str, skips: &[Skip]) -> String {
    let mut by_reason: BTreeMap<&str, Vec<&Skip>> = BTreeMap::new();
    for skip in skips {
        by_reason.entry(&skip.reason).or_default().push(skip);
    }
    let mut text = String::new();
    for (reason, skips) in by_reason {
        text += &format!("\n{BOLD}Skipped: {reason} ({}){BOLD:#}\n", skips.len());
        for skip in skips {
            let rule = skip.rule.as_ref().map_or_else(String::new, |rule| format!("{rule}  "));
            text += &format!(
                "  {}  {rule}{}\n",
                place(root, &skip.path, skip.line, skip.column),
                printable(&skip.explanation)
            );
        }
    }
    text
}

pub fn rejections(root: &str, rejected: &[Rejection]) -> String {
    let mut text = if rejected.is_empty() {
        String::new()
    } else {
        format!("\n{BOLD}Rejected by the compiler ({}){BOLD:#}\n", rejected.len())
    };
    for rejection in rejected {
        text += &format!("  {}\n", brief(root, &rejection.mutant));
        text.extend(rejection.diagnostic.lines().map(|line| format!("    {}\n", printable(line))));
    }
    text
}

pub fn rule_table() -> String {
    let mut text = String::new();
    for family in rules::FAMILIES {
        text += &format!("{BOLD}{}{BOLD:#} ({})\n", family.name, family.profile.name());
        text.extend(family.rules.iter().map(|(rule, edit)| format!("  {rule:<30}{edit}\n")));
    }
    text
}
