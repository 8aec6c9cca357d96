//! Standard output, for programs.

use std::io::Write;

use crate::error::{OnPath, Result};

pub fn print_document(json: &[u8]) -> Result<()> {
    match std::io::stdout().write_all(json) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written.on("write", "standard output"),
    }
}
