//! Opens the workspace, and tells the caller how that goes.

use crate::config::Settings;
use crate::error::Result;
use crate::event::{Emit, Event, Phase};
use crate::workspace::{WhenBusy, Workspace};

pub async fn open_for_tests(settings: Settings, emit: Emit<'_>) -> Result<Workspace> {
    open(settings, WhenBusy::Wait(&|| emit(Event::Entered(Phase::Wait))), emit).await
}

pub async fn open(settings: Settings, when_busy: WhenBusy<'_>, emit: Emit<'_>) -> Result<Workspace> {
    emit(Event::Entered(Phase::Snapshot));
    let workspace = Workspace::open(settings, when_busy).await?;
    workspace.warnings.iter().for_each(|warning| emit(Event::Warned(warning.clone())));
    Ok(workspace)
}
