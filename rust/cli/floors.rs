//! The `floors` command.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use camino::Utf8Path;
use toml_edit::TableLike;

use super::exit::SUCCESS;
use crate::config::packages::Packages;
use crate::config::{FILE_NAME, Settings};
use crate::error::{Code, Error, Result};
use crate::policy::edit::{self, Change, text_of};
use crate::report::documents::{RunReport, Status};
use crate::report::gates::{FloorState, Standing};
use crate::report::history::{Entry, History};
use crate::terminal::{STANDARD_OUTPUT, gates};
use crate::wording::inert::printable;
use crate::wording::name_some;
use crate::{files, policy};

const MOST_RUNS_NAMED: usize = 5;
const NOT_RUN: &str = "no run in the history judged all of a package";

#[derive(clap::Args)]
pub struct Args {
    /// Raise each floor to the efficacy that was measured, and give one to each package that has none
    #[arg(long)]
    raise: bool,
}

pub async fn floors(start: &Utf8Path, args: &Args) -> Result<u8> {
    let settings = Settings::load(start)?;
    let packages = Packages::of(&settings.root)?;
    let (standings, runs) = latest_standings(&settings, &packages)?;
    let standings: Vec<_> = standings.values().collect();
    if runs.is_empty() && (args.raise || settings.policy.floors.is_empty()) {
        let why = standings.iter().find_map(|standing| standing.partial.as_deref()).unwrap_or(NOT_RUN);
        let fix = format!("run `go-mutants run` with the profile, files and test command of {FILE_NAME}");
        return Err(Error::new(Code::NoRun, format!("no package has been measured: {why}"), fix));
    }
    let console = STANDARD_OUTPUT;
    if !runs.is_empty() {
        let runs = name_some(runs.into_iter().rev(), MOST_RUNS_NAMED);
        console.print(&format!("As measured by run {}\n", printable(&runs)));
    }
    console.print(&match args.raise {
        true => raise(&settings, &packages, &standings)?,
        false => gates::floors(&standings, NOT_RUN),
    });
    Ok(SUCCESS)
}

/// Each package as the latest run that measured it whole left it, and the IDs of those runs.
fn latest_standings(
    settings: &Settings,
    packages: &Packages,
) -> Result<(BTreeMap<String, Standing>, BTreeSet<String>)> {
    let (mut standings, mut runs) = (BTreeMap::<String, Standing>::new(), BTreeSet::new());
    let history = History::of(settings);
    let may_measure = |entry: &Entry| {
        let selection = &entry.selection;
        entry.status == Status::Completed
            && entry.shard.is_none()
            && !entry.summary.is_of_a_sample()
            && selection.changed.is_none()
            && selection.mutants.is_empty()
    };
    for entry in history.entries().filter(may_measure) {
        let mut report = history.report(&entry)?;
        // Nothing older can add to a run that took everything.
        let mut is_last = entry.is_whole() && report.gates.yardstick == settings.yardstick.digest;
        is_last &= !report.packages.is_empty();
        disqualify_outdated(&mut report, settings);
        policy::review(&mut report, settings);
        for standing in report.gates.packages.into_iter().filter(|one| packages.named(&one.package).is_some())
        {
            let is_measured = |one: &Standing| one.result.state != FloorState::Unmeasured;
            is_last &= is_measured(&standing);
            if standings
                .get(&standing.package)
                .is_none_or(|newer| !is_measured(newer) && is_measured(&standing))
            {
                runs.extend(is_measured(&standing).then(|| report.run_id.clone()));
                standings.insert(standing.package.clone(), standing);
            }
        }
        if is_last {
            break;
        }
    }
    for package in settings.policy.floors.keys() {
        standings.entry(package.clone()).or_insert_with(|| policy::standing(package, settings));
    }
    Ok((standings, runs))
}

/// A floor that came from other code or other settings might be one that today's cannot meet.
fn disqualify_outdated(report: &mut RunReport, settings: &Settings) {
    let differs = |(path, source): &(&String, &String)| {
        files::read_text(settings.root.directory.join(path)).ok().as_ref() != Some(source)
    };
    let edited: HashSet<_> = report.sources.iter().filter(differs).map(|(path, _)| path).collect();
    let mutants = report.mutants.iter().map(|judged| &judged.mutant);
    let edited: HashSet<_> =
        mutants.filter(|one| edited.contains(&one.path)).map(|one| &one.package).collect();
    for standing in &mut report.gates.packages {
        if report.gates.yardstick != settings.yardstick.digest {
            standing.partial = Some(format!("{FILE_NAME} asked for another measurement then"));
        } else if edited.contains(&standing.package) {
            standing.partial = Some("the code has changed since the run".to_owned());
        }
    }
}

fn raise(settings: &Settings, packages: &Packages, standings: &[&Standing]) -> Result<String> {
    let mut higher: BTreeMap<&str, i64> = standings
        .iter()
        .filter_map(|standing| Some((standing.package.as_str(), standing.result.suggested_floor?.into())))
        .collect();
    let mut lines = Vec::new();
    edit::rewrite(settings, edit::FLOORS, |rows| {
        let change = |row: &&dyn TableLike| {
            let package = packages.named(text_of(*row, "package"))?;
            let old = row.get("efficacy")?;
            let old = old.as_integer().or(old.as_float().map(|whole| whole as i64))?;
            let new = higher.remove(package).filter(|&new| new > old)?;
            lines.push(format!("Raised the floor of {package} from {old}% to {new}%"));
            Some(Change::Set("efficacy", new.into()))
        };
        let changes = rows.iter().map(change).map(|change| change.unwrap_or(Change::Keep)).collect();
        lines.extend(higher.iter().map(|(package, new)| format!("Gave {package} a floor of {new}%")));
        let row = |(package, new): (&str, i64)| vec![("package", package.into()), ("efficacy", new.into())];
        (changes, higher.into_iter().map(row).collect())
    })?;
    if lines.is_empty() {
        lines.push("No floor can rise".to_owned());
    }
    for Standing { package, partial, floor, result, .. } in standings {
        match (result.state, floor) {
            (FloorState::Below, Some(floor)) => {
                lines.push(format!("{package} is below its floor of {floor}%"))
            }
            (FloorState::Unmeasured, _) => {
                lines.push(format!("{package} was not measured: {}", partial.as_deref().unwrap_or(NOT_RUN)));
            }
            _ => {}
        }
    }
    Ok(lines.iter().map(|line| printable(line) + "\n").collect())
}
