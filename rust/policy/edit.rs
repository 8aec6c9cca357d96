//! Changes rows of `.go-mutants.toml`. toml_edit says where they are and the text is spliced, so
//! that every other byte stays as its author saved it.

use std::fs;
use std::ops::Range;

use toml_edit::{Document, Item, TableLike, Value};

use crate::catalog::edit::splice;
use crate::config::{self, FILE_NAME, Settings};
use crate::error::{Code, Error, OnPath, Result};
use crate::{files, ownership};

/// The table and the key of a list of rows.
pub type List = (&'static str, &'static str);
pub const LEDGER: List = ("mutation", "expect");
pub const FLOORS: List = ("policy", "floor");

pub type NewRow = Vec<(&'static str, Value)>;

pub enum Change {
    Keep,
    /// Of a key that the row has.
    Set(&'static str, Value),
    Remove,
}

/// `decide` is given the rows as they are on disk, and says what becomes of each and which to add.
pub fn rewrite(
    settings: &Settings,
    list: List,
    decide: impl FnOnce(&[&dyn TableLike]) -> (Vec<Change>, Vec<NewRow>),
) -> Result<()> {
    // Without the lock, the later of two commands would undo the other's change.
    let lock = settings.cache_directory.join(ownership::CONFIGURATION_LOCK);
    files::create_directory(&settings.cache_directory)?;
    let _held = fs::File::create(&lock).and_then(|file| file.lock().map(|()| file)).on("lock", &lock)?;

    let text = config::file::read(&settings.root.directory)?;
    let new = edited(&text, list, decide)?;
    if new == text {
        return Ok(());
    }
    let path = settings.root.directory.join(FILE_NAME);
    if !path.exists() {
        return files::replace(path, new);
    }
    // Replacing a file would otherwise cut a link to it, and pay no heed to its permissions.
    let path = files::canonical(path)?;
    let metadata = fs::File::options().append(true).open(&path).and_then(|file| file.metadata());
    let permissions = metadata.on("write", &path)?.permissions();
    files::replace(&path, new)?;
    fs::set_permissions(&path, permissions).on("write", &path)
}

fn edited(
    saved: &str,
    (table, key): List,
    decide: impl FnOnce(&[&dyn TableLike]) -> (Vec<Change>, Vec<NewRow>),
) -> Result<String> {
    config::file::parse(saved)?;
    let text = saved.trim_start_matches('\u{feff}');
    let cannot = || {
        let fix = format!("write `{table}` as a [{table}] table and its rows as [[{table}.{key}]]");
        Error::new(Code::BadSetting, format!("{FILE_NAME} is laid out in a way that cannot be edited"), fix)
    };
    let document = Document::parse(text).map_err(|_| cannot())?;
    let list = document.get(table).and_then(|table| table.get(key));
    let inline = list.and_then(Item::as_array);
    let rows = list.map_or(Some(Vec::new()), |list| rows(text, list)).ok_or_else(cannot)?;
    let (changes, additions) = decide(&rows.iter().map(|row| row.0).collect::<Vec<_>>());

    let mut edits = Vec::new();
    for ((row, span), change) in rows.iter().zip(changes) {
        match change {
            Change::Keep => {}
            Change::Set(key, value) => {
                edits.push((row.get(key).and_then(Item::span).ok_or_else(cannot)?, value.to_string()));
            }
            Change::Remove => edits.push((span.clone(), String::new())),
        }
    }
    let newline = if text.matches("\r\n").count() * 2 > text.matches('\n').count() { "\r\n" } else { "\n" };
    let pairs = |row: &NewRow| row.iter().map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>();
    if let Some(array) = inline {
        let start = array.span().ok_or_else(cannot)?.start + 1;
        let added = additions.iter().map(|row| format!("{newline}  {{ {} }},", pairs(row).join(", ")));
        edits.insert(0, (start..start, added.collect()));
    } else if !additions.is_empty() {
        // After any other table, a new row would take over the keys that are commented out there.
        let end = rows.last().map_or(text.len(), |(_, span)| span.end);
        let lead = match &text[..end] {
            "" => format!("version = 1{newline}"),
            before if before.ends_with('\n') => String::new(),
            _ => newline.to_owned(),
        };
        let added = |row| format!("{newline}[[{table}.{key}]]{newline}{}{newline}", pairs(row).join(newline));
        edits.push((end..end, lead + &additions.iter().map(added).collect::<String>()));
    }
    let mark = &saved[..saved.len() - text.len()];
    let new = mark.to_owned()
        + &splice(text, edits.iter().map(|(span, with)| (span.clone(), with)).collect::<Vec<_>>());
    config::file::parse(&new).map(|_| new).map_err(|_| cannot())
}

/// Each row, with the bytes that go when it does. Comments above it stay, since they may head the list.
fn rows<'a>(text: &str, list: &'a Item) -> Option<Vec<(&'a dyn TableLike, Range<usize>)>> {
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = |at: usize| text[at..].find('\n').map_or(text.len(), |newline| at + newline + 1);
    if let Some(array) = list.as_array() {
        let row = |value: &'a Value| {
            let Range { start, end } = value.span()?;
            let end = text[end..].trim_start().strip_prefix(',').map_or(end, |rest| text.len() - rest.len());
            let is_alone = text[..start].trim_end_matches([' ', '\t']).ends_with('\n')
                && text[end..].trim_start_matches([' ', '\t', '\r']).starts_with('\n');
            let span = if is_alone { line_start(start)..line_end(end) } else { start..end };
            Some((value.as_inline_table()? as &dyn TableLike, span))
        };
        return array.iter().map(row).collect();
    }
    let row = |table: &'a toml_edit::Table| {
        let heading = line_start(table.span()?.start);
        let above = line_start(heading.saturating_sub(1));
        let start = if text[above..heading].trim().is_empty() { above } else { heading };
        let end = table.iter().filter_map(|(_, value)| Some(value.span()?.end)).max()?;
        Some((table as &dyn TableLike, start..line_end(end)))
    };
    list.as_array_of_tables()?.iter().map(row).collect()
}

/// A reason on one line keeps the file's line endings, and reads well in every report.
pub fn one_line(reason: &str) -> String {
    reason.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A row's text under a key.
pub fn text_of<'a>(row: &'a dyn TableLike, key: &str) -> &'a str {
    row.get(key).and_then(Item::as_str).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn add(text: &str, id: &str, reason: &str) -> Result<String> {
        edited(text, LEDGER, |_| (Vec::new(), vec![vec![("id", id.into()), ("reason", reason.into())]]))
    }

    fn remove(text: &str, id: &str) -> String {
        let change =
            |row: &&dyn TableLike| if text_of(*row, "id") == id { Change::Remove } else { Change::Keep };
        edited(text, LEDGER, |rows| (rows.iter().map(change).collect(), Vec::new())).unwrap()
    }

    fn reasons(text: &str) -> Vec<String> {
        let ledger = config::policy::ledger(config::file::parse(text).unwrap().mutation.expect).unwrap();
        ledger.into_iter().map(|row| row.reason).collect()
    }

    #[test]
    fn a_row_joins_the_others_and_takes_no_comment_with_it() {
        let head = "[mutation]\n# profile = 'all'\n\n# Accepted:\n";
        let (first, tail) =
            ("[[mutation.expect]]\nid = 'aaaaaaaaaaaa'\nreason = 'a' # x\n", "\n# Tests\n[test]");
        let second = "\n[[mutation.expect]]\nid = \"bbbbbbbbbbbb\"\nreason = \"b\"\n";
        let both = add(&[head, first, tail].concat(), "bbbbbbbbbbbb", "b").unwrap();
        assert_eq!(both, [head, first, second, tail].concat());
        assert_eq!(remove(&both, "aaaaaaaaaaaa"), [head, second, tail].concat());
        assert_eq!(add(head, "bbbbbbbbbbbb", "b").unwrap(), [head, second].concat());
        assert_eq!(add("", "bbbbbbbbbbbb", "b").unwrap(), ["version = 1\n", second].concat());
        assert_eq!(add("[test]", "bbbbbbbbbbbb", "b").unwrap(), ["[test]\n", second].concat());
    }

    #[test]
    fn only_the_number_of_a_floor_changes() {
        let file = |floor| format!("\u{feff}[[policy.floor]]\r\npackage='.'\nefficacy  =  {floor}  # é\r\n");
        let raised = edited(&file(7), FLOORS, |_| (vec![Change::Set("efficacy", 100.into())], Vec::new()));
        assert_eq!(raised.unwrap(), file(100));
    }

    #[test]
    fn rows_written_inline_stay_inline() {
        let row = "{ id = 'aaaaaaaaaaaa', reason = 'a' }";
        for list in [format!("[{row}]"), format!("[ # old\n  {row} ,\n]"), format!("[\n{row} # old\n]")] {
            let both = add(&format!("mutation.expect = {list}\n"), "bbbbbbbbbbbb", "b").unwrap();
            assert_eq!(reasons(&both), ["a", "b"]);
            let one = remove(&both, "aaaaaaaaaaaa");
            assert_eq!((reasons(&one), one.contains("# old")), (vec!["b".to_owned()], list.contains('#')));
            assert!(reasons(&remove(&one, "bbbbbbbbbbbb")).is_empty());
        }
        assert!(
            add("mutation = { profile = 'all' }", "bbbbbbbbbbbb", "b")
                .unwrap_err()
                .fix
                .contains("[mutation]")
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn adding_a_row_and_removing_it_gives_back_the_same_bytes(
            mark in "\u{feff}?",
            newline in "\r?\n",
            parts in prop::sample::subsequence(vec![
                "# é\n", "version = 1\n", "\n", "[mutation] # m\n# profile = 'all'\n",
                "[[mutation.expect]]\nid = 'aaaaaaaaaaaa'\nreason = '''\n[a]\n'''\n", "\n\n# t\n", "[test]\n", "# end\n",
            ], 1..8),
            reason in r#"x[a\\"'#é\[\] \x00-\x09]{0,9}x"#,
        ) {
            let text = mark + &parts.concat().replace('\n', &newline);
            let added = add(&text, "bbbbbbbbbbbb", &reason).unwrap();
            prop_assert_eq!(reasons(&added).pop(), Some(reason));
            prop_assert_eq!(added.matches(newline.as_str()).count(), added.matches('\n').count());
            prop_assert_eq!(remove(&added, "bbbbbbbbbbbb"), text);
        }
    }
}
