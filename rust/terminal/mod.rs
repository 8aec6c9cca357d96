//! What a person reads. Nothing here knows of processes.

pub mod absence;
pub mod board;
pub mod commands;
pub mod dashboard;
mod estimate;
pub mod findings;
pub mod gates;
pub mod listing;
pub mod progress;
pub mod story;
pub mod summary;
pub mod text;

use std::io::Write;

use miette::{GraphicalReportHandler, GraphicalTheme};

use crate::error::{Error, Warning};
use crate::wording::inert::printable;
use text::YELLOW;

/// Where text for people goes: standard error while standard output carries a document.
#[derive(Clone, Copy)]
pub struct Console {
    pub beside_json: bool,
}

impl Console {
    /// A closed pipe is the reader's choice, not an error.
    pub fn print(self, text: &str) {
        let _ = match self.beside_json {
            true => anstream::stderr().write_all(text.as_bytes()),
            false => anstream::stdout().write_all(text.as_bytes()),
        };
    }
}

pub const STANDARD_OUTPUT: Console = Console { beside_json: false };
pub const STANDARD_ERROR: Console = Console { beside_json: true };

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// Some CI services give a job a terminal, and still keep all that is drawn on it.
fn is_in_ci() -> bool {
    is_set("CI")
}

fn warning_text(warning: &Warning) -> String {
    let (message, fix) = (printable(&warning.message), printable(&warning.fix));
    format!("{YELLOW}warning {}{YELLOW:#}: {message}\n  fix: {fix}\n", warning.code)
}

pub fn print_warning(warning: &Warning) {
    STANDARD_ERROR.print(&warning_text(warning));
}

pub fn print_error(error: &Error) {
    let mut text = error.output.as_ref().map_or_else(String::new, |output| format!("{output}\n\n"));
    let handler =
        GraphicalReportHandler::new_themed(GraphicalTheme::unicode_nocolor()).with_wrap_lines(false);
    handler.render_report(&mut text, error).expect("strings grow");
    STANDARD_ERROR.print(&text.lines().map(|line| printable(line) + "\n").collect::<String>());
}
