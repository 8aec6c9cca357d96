//! Has the engine list every mutant that the ledger could name.

use super::display::Dispatcher;
use crate::config::Settings;
use crate::error::Result;
use crate::policy::census::{Census, widest};

pub async fn take_census(settings: &Settings) -> Result<Census> {
    let settings = widest(settings);
    Ok(Census::of(Dispatcher::silent().list(&settings).await?, &settings))
}
