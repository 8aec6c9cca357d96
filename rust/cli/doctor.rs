use camino::Utf8Path;

use super::exit::SUCCESS;
use super::output::print_document;
use super::signals::interruptible;
use crate::doctor::{self, Health};
use crate::error::{Code, Error, Result};
use crate::report::documents::to_json;
use crate::terminal::Console;
use crate::terminal::text::{GREEN, RED, YELLOW};
use crate::wording::inert::printable;

#[derive(clap::Args)]
pub struct Args {
    /// Write the checks as a document
    #[arg(long)]
    json: bool,
}

pub async fn doctor(start: &Utf8Path, args: &Args) -> Result<u8> {
    let report = match interruptible(doctor::examine(start)).await {
        Ok(report) => report?,
        Err(code) => return Ok(code),
    };
    let console = Console { beside_json: args.json };
    for check in &report.checks {
        let (style, word) = match check.status {
            Health::Ok => (GREEN, "ok"),
            Health::Warning => (YELLOW, "warning"),
            Health::Failed => (RED, "failed"),
        };
        let code = check.code.as_ref().map_or_else(String::new, |code| format!("{code}: "));
        console.print(&format!(
            "{:<15}{style}{word:<9}{style:#}{code}{}\n",
            check.name,
            printable(&check.detail)
        ));
        if let Some(fix) = &check.fix {
            console.print(&format!("{:<24}fix: {}\n", "", printable(fix)));
        }
    }
    if args.json {
        print_document(&to_json(&report))?;
    }
    if report.healthy {
        Ok(SUCCESS)
    } else {
        Err(Error::new(Code::Unhealthy, "a check failed", "follow its fix above"))
    }
}
