//! The `accept` command.

use std::collections::{BTreeMap, HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};

use super::census::take_census;
use super::display::Dispatcher;
use super::exit::SUCCESS;
use super::signals::interruptible;
use crate::catalog::{Mutant, prefix};
use crate::config::Settings;
use crate::config::policy::short_id;
use crate::error::{Code, Error, Result};
use crate::files;
use crate::policy::import::{self, Places};
use crate::policy::{census, edit, rows};
use crate::report::documents::Status;
use crate::report::gates::RowState;
use crate::report::history::History;
use crate::terminal::STANDARD_OUTPUT;
use crate::verdict::Outcome;
use crate::wording::edit::brief;
use crate::wording::inert::printable;
use crate::wording::{self, count};

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct Args {
    /// The survivors' IDs, or the start of each
    #[arg(value_name = "ID", group = "what", requires = "reason")]
    ids: Vec<String>,
    /// Why no test can kill it, or should. With --import, for the lines that give no reason
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Accept the survivors in a list of `file:line:col MUTATOR reason` lines
    #[arg(long, value_name = "FILE", group = "what")]
    import: Option<Utf8PathBuf>,
    /// Drop the rows that are stale, and those whose mutants the tests now kill
    #[arg(long, group = "what", conflicts_with = "reason")]
    prune: bool,
}

pub async fn accept(start: &Utf8Path, args: &Args) -> Result<u8> {
    let settings = as_last_tested(Settings::load(start)?);
    let reason = args.reason.as_deref().map(edit::one_line);
    if reason.as_deref() == Some("") {
        return Err(Error::new(
            Code::NotAcceptable,
            "the reason is empty",
            "say why no test can kill it, or should",
        ));
    }
    let work = async {
        match (&args.import, reason.as_deref()) {
            (Some(list), fallback) => accept_list(&settings, list, fallback).await,
            (None, Some(reason)) => accept_ids(&settings, &args.ids, reason).await,
            (None, None) => prune(&settings).await,
        }
    };
    interruptible(work).await.map_or_else(Ok, |done| done.map(|()| SUCCESS))
}

fn say(line: impl AsRef<str>) {
    STANDARD_OUTPUT.print(&(printable(line.as_ref()) + "\n"));
}

fn describe(mutant: &Mutant) -> String {
    let Mutant { display_id, path, line, column, .. } = mutant;
    format!("{display_id}, {} at {path}:{line}:{column}", brief(mutant))
}

/// The user acts on what the latest run showed, so its tags and test command hold here too.
fn as_last_tested(mut settings: Settings) -> Settings {
    let latest = History::of(&settings).latest().ok();
    if let Some(latest) = latest.filter(|latest| latest.gates.yardstick == settings.yardstick.digest) {
        let (timeout, memory) = (settings.timeout, settings.memory);
        latest.test.apply_to(&mut settings);
        (settings.timeout, settings.memory) = (timeout.or(settings.timeout), memory.or(settings.memory));
    }
    settings
}

/// Runs the tests on some mutants of a census. One that does not compile gets no outcome.
async fn judge(settings: &Settings, mutants: &[&Mutant]) -> Result<HashMap<String, Outcome>> {
    let ids: HashSet<_> = mutants.iter().map(|mutant| mutant.id.clone()).collect();
    if ids.is_empty() {
        return Ok(HashMap::new());
    }
    let many = count(ids.len(), "mutant");
    let settings = Settings { mutants: ids.into_iter().collect(), ..census::widest(settings) };
    let dispatcher = Dispatcher::plain(None);
    dispatcher.run(&settings).await?;
    let report = dispatcher.finish().into_report(&settings, Status::Completed);
    let command = [report.test.command, report.test.build_flags].concat().join(" ");
    say(format!("Judged {many} with `{command}`"));
    Ok(report.mutants.into_iter().map(|judged| (judged.mutant.id, judged.verdict.outcome)).collect())
}

/// Why a mutant that was just judged cannot be accepted.
fn objection(mutant: &Mutant, outcomes: &HashMap<String, Outcome>) -> Option<String> {
    match outcomes.get(&mutant.id) {
        Some(Outcome::Survived) => None,
        Some(&outcome) => Some(format!("{} is no survivor: {}", describe(mutant), wording::outcome(outcome))),
        None => Some(format!("{} does not compile", describe(mutant))),
    }
}

/// The one of some mutants whose ID starts with `typed`.
fn only<T>(typed: &str, mutants: impl IntoIterator<Item = T>, id: impl Fn(&T) -> &str) -> Result<Option<T>> {
    prefix::sole(
        typed,
        mutants.into_iter().filter(|mutant| id(mutant).starts_with(typed)),
        Code::NoSuchMutant,
    )
}

/// The latest verdict on a mutant serves if it is a survival in a file that is as it was. Any other
/// mutant is judged now.
async fn accept_ids(settings: &Settings, typed: &[String], reason: &str) -> Result<()> {
    let mut sought: Vec<_> = typed.iter().map(|id| prefix::normalised(id)).collect();
    if sought.iter().any(String::is_empty) {
        return Err(Error::new(
            Code::NoSuchMutant,
            "an ID is empty",
            "`go-mutants run` shows each survivor's ID",
        ));
    }
    let (mut survivors, mut doubtful) = (Vec::new(), Vec::new());
    for report in History::of(settings).reports().flatten() {
        for typed in std::mem::take(&mut sought) {
            let found = only(&typed, &report.mutants, |judged| &judged.mutant.id)?;
            let Some(judged) = found.filter(|judged| judged.settled_outcome() != Outcome::NotRun) else {
                sought.push(typed);
                continue;
            };
            let source = files::read_text(settings.root.directory.join(&judged.mutant.path)).ok();
            let is_current = source.as_ref() == report.sources.get(&judged.mutant.path);
            match judged.verdict.outcome {
                Outcome::Survived if is_current => survivors.push(judged.mutant.clone()),
                _ => doubtful.push(judged.mutant.id.clone()),
            }
        }
        if sought.is_empty() {
            break;
        }
    }
    doubtful.extend(sought);
    if !doubtful.is_empty() {
        survivors.extend(survivors_now(settings, &doubtful).await?);
    }
    let replaced = rows::add(settings, survivors.iter().map(|mutant| (mutant, reason)), true)?;
    for mutant in &survivors {
        let verb = if replaced.contains(&mutant.id) { "Gave a new reason for" } else { "Accepted" };
        say(format!("{verb} {}", describe(mutant)));
    }
    Ok(())
}

async fn survivors_now(settings: &Settings, ids: &[String]) -> Result<Vec<Mutant>> {
    let census = take_census(settings).await?;
    let find = |typed: &String| {
        only(typed, &census.mutants, |mutant| &mutant.id)?.ok_or_else(|| {
            let cause = format!(
                "no mutant of the code as it is now has an ID that starts with `{}`",
                short_id(typed)
            );
            Error::new(Code::NoSuchMutant, cause, "`go-mutants run` shows each survivor's ID")
        })
    };
    let mutants = ids.iter().map(find).collect::<Result<Vec<_>>>()?;
    let outcomes = judge(settings, &mutants).await?;
    match mutants.iter().find_map(|mutant| objection(mutant, &outcomes)) {
        Some(cause) => Err(Error::new(Code::NotAcceptable, cause, "the ledger is only for survivors")),
        None => Ok(mutants.into_iter().cloned().collect()),
    }
}

async fn accept_list(settings: &Settings, list: &Utf8Path, fallback: Option<&str>) -> Result<()> {
    let entries = import::parse(list.as_str(), &files::read_text(settings.start.join(list))?, fallback)?;
    let census = take_census(settings).await?;
    let places = Places::of(&census.mutants);
    let named: Vec<_> = entries.iter().map(|entry| places.named_by(entry, settings)).collect();
    let outcomes = judge(settings, &named.concat()).await?;
    let (mut survivors, mut left_out) = (Vec::new(), 0);
    for (entry, mutants) in entries.iter().zip(named) {
        let import::Entry { number, file, line, column, mutator, reason } = entry;
        let before = survivors.len();
        let accepted = mutants.iter().filter(|mutant| objection(mutant, &outcomes).is_none());
        survivors.extend(accepted.map(|&mutant| (mutant, reason.as_str())));
        if survivors.len() == before {
            let why = mutants.first().and_then(|mutant| objection(mutant, &outcomes));
            let why =
                why.map_or_else(|| "matches no mutant".to_owned(), |why| format!("is left out, since {why}"));
            say(format!("{list}:{number}: {file}:{line}:{column} {mutator} {why}"));
            left_out += 1;
        }
    }
    let distinct = survivors.iter().map(|(mutant, _)| &mutant.id).collect::<HashSet<_>>().len();
    let known = rows::add(settings, survivors, false)?.len();
    let (added, left_out) = (count(distinct - known, "row"), count(left_out, "line"));
    say(format!("Added {added} to the ledger; {known} already there, {left_out} left out"));
    Ok(())
}

/// Goes by the code and the tests as they are now: a kill in the history may since have lost its test.
async fn prune(settings: &Settings) -> Result<()> {
    let mut dropped = BTreeMap::new();
    if !settings.ledger.is_empty() {
        let census = take_census(settings).await?;
        let index = census.index();
        let found: Vec<_> =
            settings.ledger.iter().map(|row| Some(&census.mutants[index.find(&row.id)?])).collect();
        let outcomes = judge(settings, &found.iter().copied().flatten().collect::<Vec<_>>()).await?;
        for (row, mutant) in settings.ledger.iter().zip(found) {
            let name = format!("{} ({})", short_id(&row.id), row.reason);
            let why = match mutant.map(|mutant| outcomes.get(&mutant.id)) {
                Some(Some(Outcome::Killed | Outcome::TimedOut)) => "its mutant is killed",
                Some(_) => continue,
                None => match census.state_of_missing(row, settings) {
                    RowState::Stale => "it is stale",
                    _ => {
                        say(format!("Kept {name}: it may be for a file that this build leaves out"));
                        continue;
                    }
                },
            };
            dropped.insert(row.id.as_str(), format!("Dropped {name}: {why}"));
        }
    }
    rows::remove(settings, |id| dropped.contains_key(id))?;
    dropped.values().for_each(say);
    say(format!("The ledger has {}", count(settings.ledger.len() - dropped.len(), "row")));
    Ok(())
}
