//! The steps of each command, in order. Dropping one of these futures ends its processes and
//! removes its scratch files.

mod open;
mod probing;
mod replay;
mod schedule;
mod verify;

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::cache::{Exposure, Inputs, Keys, Store};
use crate::catalog::Catalog;
use crate::config::{CacheMode, Settings};
use crate::discover::{self, Discovery, Purpose};
use crate::error::{Code, Result, Warning};
use crate::event::{Emit, Event, Found, Phase};
use crate::instrument::Guards;
use crate::lab::Lab;
use crate::workspace::{WhenBusy, Workspace};
use open::{open, open_for_tests};
use replay::Replay;
use schedule::Depth;
pub use verify::{Truth, verify};

/// Finds the mutants, and runs no test.
pub async fn list(settings: Settings, emit: Emit<'_>) -> Result<()> {
    let workspace = open(settings, WhenBusy::TakeAnother, emit).await?;
    catalogue(&workspace, &Inputs::read(&workspace), Purpose::Listing, emit).await.map(drop)
}

/// Finds the mutants and judges them.
pub async fn run(settings: Settings, emit: Emit<'_>) -> Result<()> {
    examine(settings, Depth::Verdicts, emit).await
}

/// Finds the mutants and the tests that reach them, and judges only those that none does.
pub async fn dry_run(settings: Settings, emit: Emit<'_>) -> Result<()> {
    examine(settings, Depth::Reach, emit).await
}

async fn examine(settings: Settings, depth: Depth, emit: Emit<'_>) -> Result<()> {
    let workspace = open_for_tests(settings, emit).await?;
    let inputs = Inputs::read(&workspace);
    let Some(store) = open_store(&workspace, emit) else {
        return judge(&workspace, &inputs, None, depth, emit).await.map(drop);
    };
    let replay = Replay::new(&store, &inputs, &workspace.settings);
    if depth == Depth::Verdicts && replay.play(emit) {
        return Ok(());
    }
    let recording = |event| {
        replay.record(&event);
        emit(event);
    };
    let exposure = judge(&workspace, &inputs, Some(&store), depth, &recording).await?;
    if let Some(exposure) = exposure.filter(|_| depth == Depth::Verdicts) {
        replay.keep(exposure == Exposure::Everything);
    }
    store.warning().into_iter().map(Event::Warned).for_each(emit);
    Ok(())
}

fn open_store(workspace: &Workspace, emit: Emit) -> Option<Store> {
    match (workspace.settings.cache, &workspace.command.other) {
        (CacheMode::Off, _) => None,
        (CacheMode::Auto, Some(argv)) => {
            let message =
                format!("verdicts are not cached, since `{}` could depend on anything", argv.join(" "));
            let fix = "if it depends only on the module's files and the environment, pass `--cache on`";
            emit(Event::Warned(Warning::new(Code::CacheOff, message, fix)));
            None
        }
        _ => Some(Store::open(&workspace.settings)),
    }
}

/// Gives what the tests may have read, unless another run with the same inputs could find otherwise.
async fn judge(
    workspace: &Workspace,
    inputs: &Inputs,
    store: Option<&Store>,
    depth: Depth,
    emit: Emit<'_>,
) -> Result<Option<Exposure>> {
    let (catalog, discovery) = catalogue(workspace, inputs, Purpose::Running, emit).await?;
    if catalog.mutants.is_empty() {
        return Ok(Some(Exposure::Nothing));
    }
    let guards = Guards::install(workspace, &catalog, &discovery)?;
    let keys = store.map(|_| Keys::new(workspace, &guards, inputs)).transpose()?;
    schedule::judge_all(&Lab::new(workspace, &catalog, &guards, emit)?, store.zip(keys.as_ref()), depth).await
}

async fn catalogue(
    workspace: &Workspace,
    inputs: &Inputs,
    purpose: Purpose,
    emit: Emit<'_>,
) -> Result<(Arc<Catalog>, Discovery)> {
    emit(Event::Entered(Phase::Discover));
    let (catalog, discovery) = discover::discover(workspace, purpose).await?;
    discovery.warnings.iter().cloned().map(Event::Warned).for_each(emit);
    let (catalog, go) = (Arc::new(catalog), &workspace.toolchain.env);
    let modules: BTreeSet<_> =
        discovery.scope.graph.own().map(|package| package.module.path.clone()).collect();
    emit(Event::Catalogued(Found {
        catalog: catalog.clone(),
        sameness: discovery.sites.iter().map(|site| site.sameness.clone()).collect(),
        modules: modules.into_iter().collect(),
        go_version: go.goversion.clone(),
        digest: inputs.source_digest(&discovery.scope.graph),
        platform: format!("{}/{}", go.goos, go.goarch),
    }));
    Ok((catalog, discovery))
}
