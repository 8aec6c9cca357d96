//! The `cache` command.

use std::time::Duration;

use bytesize::ByteSize;
use camino::Utf8Path;

use super::exit::SUCCESS;
use crate::cache::upkeep::{self, DAY, DAYS_KEPT, Part};
use crate::config::Settings;
use crate::error::Result;
use crate::terminal::STANDARD_OUTPUT;
use crate::wording::inert::printable;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show where the cache is and what it holds
    Status,
    /// Remove what no run has used lately
    Gc {
        /// Keep what was used within this many days
        #[arg(long, value_name = "N", default_value_t = DAYS_KEPT)]
        days: u32,
    },
    /// Remove all outcomes, snapshots and helpers; the history stays
    Clean,
}

pub async fn cache(start: &Utf8Path, args: &Args) -> Result<u8> {
    let directory = Settings::load_anywhere(start)?.cache_directory;
    let sizes = || Part::ALL.map(|part| part.size(&directory));
    let mut text = format!("{:<10}{}\n", "Directory", printable(directory.as_str()));
    let age = match args.action {
        Action::Status => None,
        Action::Gc { days } => Some(DAY * days),
        Action::Clean => Some(Duration::ZERO),
    };
    if let Some(age) = age {
        let before: u64 = sizes().iter().sum();
        upkeep::collect_garbage(&directory, age)?;
        text += &format!("{:<10}{}\n", "Removed", ByteSize(before.saturating_sub(sizes().iter().sum())));
    }
    for (label, size) in ["Outcomes", "Snapshots", "Helpers", "History"].into_iter().zip(sizes()) {
        text += &format!("{label:<10}{}\n", ByteSize(size));
    }
    STANDARD_OUTPUT.print(&text);
    Ok(SUCCESS)
}
