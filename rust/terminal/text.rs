//! Small pieces of text.

use anstyle::{AnsiColor, Style};

use crate::catalog::Mutant;
use crate::verdict::Outcome;
use crate::wording::edit::changed_lines;
use crate::wording::inert::printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

const MOST_CHARACTERS: usize = 200;

/// `root` is the way from the current directory to the root, so that the place can be clicked.
pub fn place(root: &str, path: &str, line: u32, column: u32) -> String {
    printable(&format!("{root}{path}:{line}:{column}"))
}

/// A line such as "Score     80.0%".
pub fn labelled(label: &str, value: &str) -> String {
    format!("{BOLD}{label:<10}{BOLD:#}{}\n", printable(value))
}

pub fn colour_of(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Killed | Outcome::TimedOut => GREEN,
        Outcome::Survived | Outcome::Inconclusive => YELLOW,
        Outcome::Errored => RED,
        Outcome::NotRun => DIM,
    }
}

/// Behind a margin, tabs would not line up.
pub fn code(line: &str) -> String {
    printable(&line.replace('\t', "    "))
}

/// The lines from `first` to `last` that the file has, with their numbers.
pub fn numbered(source: &str, first: usize, last: usize) -> String {
    let lines = (1..).zip(source.lines()).take(last).skip(first.saturating_sub(1));
    let line = |(number, line): (usize, &str)| {
        let shown: String = line.chars().take(MOST_CHARACTERS).collect();
        let cut = if shown.len() < line.len() { "..." } else { "" };
        format!("{DIM}  {number:>5} |{DIM:#}{}{cut}\n", format!(" {}", code(&shown)).trim_end())
    };
    lines.map(line).collect()
}

/// Each line of an edit in its colour, with what differs underlined. `margin` gets the sign and
/// the line's position among those with that sign.
pub fn diff(mutant: &Mutant, source: &str, margin: impl Fn(char, usize) -> String) -> String {
    let (before, after) = changed_lines(mutant, source);
    let [before, after] =
        [before, after].map(|lines| lines.iter().map(|line| code(line)).collect::<Vec<_>>());
    let (head, tail) = match (&before[..], &after[..]) {
        ([old], [new]) => shared_ends(old, new),
        _ => (usize::MAX, 0),
    };
    let mut text = String::new();
    for (lines, sign, style) in [(before, '-', RED), (after, '+', GREEN)] {
        for (position, line) in lines.iter().enumerate() {
            let (head, rest) = line.split_at(head.min(line.len()));
            let (middle, tail) = rest.split_at(rest.len() - tail);
            let (margin, strong) = (margin(sign, position), style.bold().underline());
            text += &format!("{style}{margin}{head}{strong}{middle}{strong:#}{style}{tail}{style:#}\n");
        }
    }
    text
}

/// The bytes that two lines share at their start, and then at their end, in whole words and operators.
fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    fn tokens(line: &str) -> Vec<&[u8]> {
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
        let is_operator = |byte: u8| b"<>=!&|+-*/%^".contains(&byte);
        line.as_bytes()
            .chunk_by(|&a, &b| is_word(a) && is_word(b) || is_operator(a) && is_operator(b))
            .collect()
    }
    let (old, new) = (tokens(old), tokens(new));
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    (old[..head].concat().len(), old[old.len() - tail..].concat().len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn underlining_changes_no_text(head in "a[aéè< ]{0,6}", old in "[aéè<]{1,4}", new in "[aéè<]{0,3}", rest in "[aéè< ]{0,6}") {
            let (start_byte, end_byte) = (head.len(), head.len() + old.len());
            let mutant = Mutant { start_byte, end_byte, original: old.clone(), replacement: new.clone(), ..Mutant::default() };
            let shown = diff(&mutant, &format!("{head}{old}{rest}"), |sign, _| sign.into());
            prop_assert_eq!(anstream::adapter::strip_str(&shown).to_string(), format!("-{head}{old}{rest}\n+{head}{new}{rest}\n"));
        }
    }
}
