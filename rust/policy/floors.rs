//! Each package against its floor, and the floors against those of the base.

use std::collections::HashMap;

use camino::Utf8Path;

use super::survivors::{KILL_OR_ACCEPT, counting};
use crate::changes::Repository;
use crate::config::packages::Packages;
use crate::config::{FILE_NAME, Settings};
use crate::error::{Code, Result, Warning};
use crate::go::modfile::module_path;
use crate::report::documents::{RunReport, Status};
use crate::report::figures::{Figures, percent};
use crate::report::gates::{Attainment, FloorState, LoweredFloor, Standing};
use crate::report::sample::Ratio;
use crate::{files, paths, wording};

/// What a package is held to, with no result yet.
pub fn standing(package: &str, settings: &Settings) -> Standing {
    let policy = &settings.policy;
    let tier = policy.tiers.get(package).copied();
    Standing {
        package: package.to_owned(),
        tier,
        target: tier.and_then(|tier| policy.targets[&tier]),
        floor: policy.floors.get(package).map(|floor| floor.efficacy),
        ..Standing::default()
    }
}

/// Fills in each package's result, and gives the failures.
pub fn apply(report: &mut RunReport) -> Vec<Warning> {
    let is_whole = report.status == Status::Completed && report.shard.is_none();
    let by_package: HashMap<_, _> = report.packages.iter().map(|one| (&one.package, &one.figures)).collect();
    let mut failures = Vec::new();
    for standing in &mut report.gates.packages {
        let figures = by_package.get(&standing.package).copied();
        let figures =
            figures.filter(|one| is_whole && standing.partial.is_none() && one.not_run + one.errored == 0);
        standing.result = figures.map(|figures| attainment(standing, figures)).unwrap_or_default();
        if standing.result.state == FloorState::Below {
            failures.extend(figures.map(|figures| below(standing, figures)));
        }
    }
    failures.extend(report.gates.lowered_floors.iter().map(lowered));
    failures
}

fn attainment(standing: &Standing, figures: &Figures) -> Attainment {
    let Ratio { favourable: killed, unfavourable: missed } = figures.proven(Figures::efficacy);
    let whole_percent = (killed * 100).checked_div(killed + missed).map(|whole| whole as u8);
    // Deleting a package's tests leaves it no efficacy, and must not be a way past its floor.
    let is_untested = figures.open_uncovered() > 0 && figures.timed_out == 0;
    let state = match (standing.floor, whole_percent.or(is_untested.then_some(0))) {
        (None, _) => FloorState::NoFloor,
        (Some(floor), Some(reached)) if reached < floor => FloorState::Below,
        (Some(_), _) => FloorState::Met,
    };
    Attainment {
        state,
        proven_efficacy_percent: percent(killed, missed),
        meets_target: whole_percent
            .and(standing.target)
            .map(|target| target.is_met_by(killed, killed + missed)),
        suggested_floor: whole_percent.filter(|&reached| standing.floor.is_none_or(|floor| floor < reached)),
    }
}

fn below(Standing { package, floor, result, .. }: &Standing, figures: &Figures) -> Warning {
    let floor = floor.unwrap_or_default();
    let message = match result.proven_efficacy_percent {
        None => format!("no test reaches a mutant of {package}, which has a floor of {floor}%"),
        efficacy => format!(
            "the efficacy of {package} is {} ({} of {}{}), below its floor of {floor}%",
            wording::percent(efficacy),
            figures.killed,
            figures.proven(Figures::efficacy).whole(),
            counting(figures.inconclusive)
        ),
    };
    Warning::new(Code::BelowFloor, message, KILL_OR_ACCEPT)
}

fn lowered(LoweredFloor { package, from, to }: &LoweredFloor) -> Warning {
    let (message, fix) = match to {
        Some(to) => (
            format!("the floor of {package} was lowered from {from}% to {to}% with no new reason"),
            format!("restore it, or say why in that row's `reason` in {FILE_NAME}"),
        ),
        None => (
            format!("the {from}% floor of {package} was removed"),
            format!("restore its row in {FILE_NAME}; to let it go, write `efficacy = 0` and a `reason`"),
        ),
    };
    Warning::new(Code::FloorLowered, message, fix)
}

pub async fn lowered_since(commit: &str, settings: &Settings) -> Result<Vec<LoweredFloor>> {
    let root = &settings.root;
    let repository = Repository::holding(&root.directory).await?;
    // git holds a link's target in place of its text.
    let file = root.directory.join(FILE_NAME);
    let Some(text) = repository.text_at(commit, &files::canonical(&file).unwrap_or(file)).await? else {
        return Ok(Vec::new());
    };
    let earlier = floors_in(&text);
    if earlier.is_empty() {
        return Ok(Vec::new());
    }
    // A floor follows its package through a move, and through a new name for the module.
    let (packages, moves, mut modules) =
        (Packages::of(root)?, repository.moves_since(commit).await?, Vec::new());
    for module in &root.modules {
        let go_mod = repository.text_at(commit, &module.join("go.mod")).await?;
        modules.extend(go_mod.as_deref().and_then(module_path).map(|path| (path, module)));
    }
    let today = |name: &str| {
        let in_modules = modules
            .iter()
            .filter_map(|(path, module)| Some(module.join(Utf8Path::new(name).strip_prefix(path).ok()?)));
        let then: Vec<_> =
            in_modules.chain([root.directory.join(name)]).map(|path| paths::normalise(&path)).collect();
        let mut places = then.iter().chain(then.iter().filter_map(|directory| moves.get(directory)));
        places.find_map(|directory| packages.named(directory.as_str()).map(str::to_owned))
    };
    let lowered = |(name, from, old_reason): (String, u8, Option<String>)| {
        let package = today(&name)?;
        let now = settings.policy.floors.get(&package);
        // The reason for one lowering does not excuse the next.
        let is_fine =
            now.is_some_and(|now| now.efficacy >= from || (now.reason.is_some() && now.reason != old_reason));
        (!is_fine).then(|| LoweredFloor { package, from, to: now.map(|now| now.efficacy) })
    };
    Ok(earlier.into_iter().filter_map(lowered).collect())
}

/// Reads all that it can, since the change under test may be the one that mends the file.
fn floors_in(text: &str) -> Vec<(String, u8, Option<String>)> {
    let file: toml::Table = toml::from_str(text).unwrap_or_default();
    let rows = file.get("policy").and_then(|policy| policy.get("floor")?.as_array());
    let floor = |row: &toml::Value| {
        let reason = row.get("reason").and_then(toml::Value::as_str).map(|reason| reason.trim().to_owned());
        let efficacy: f64 = row.get("efficacy")?.clone().try_into().ok()?;
        Some((row.get("package")?.as_str()?.to_owned(), efficacy as u8, reason))
    };
    rows.into_iter().flatten().filter_map(floor).collect()
}
