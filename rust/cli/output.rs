//! Standard output, for people and for programs.

use std::io::Write;

use crate::error::{OnPath, Result};
use crate::terminal::Console;

pub const CONSOLE: Console = Console { beside_json: false };

pub fn print_document(json: &[u8]) -> Result<()> {
    match std::io::stdout().write_all(json) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written.on("write", "standard output"),
    }
}
