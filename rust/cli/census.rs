//! Has the engine list every mutant that the ledger could name.

use std::sync::Mutex;

use crate::config::Settings;
use crate::engine;
use crate::error::Result;
use crate::policy::census::{Census, widest};
use crate::report::state::RunState;

pub async fn take_census(settings: &Settings) -> Result<Census> {
    let (settings, state) = (widest(settings), Mutex::new(RunState::starting_now()));
    engine::list(settings.clone(), &|event| drop(state.lock().unwrap().apply(event))).await?;
    Ok(Census::of(state.into_inner().unwrap().into_catalog(&settings), &settings))
}
