//! The `explain` command. Verdicts come from the history; what the history cannot say about a
//! file as it is now comes from type-checking it again, which runs no test.

mod memory;
mod target;

use std::collections::HashSet;
use std::io::IsTerminal;

use camino::Utf8Path;

use super::display::Dispatcher;
use super::exit::SUCCESS;
use super::output::print_document;
use super::signals::interruptible;
use super::spelling::way_to_root;
use crate::catalog::rules::Profile;
use crate::catalog::{Mutant, Skip};
use crate::config::Settings;
use crate::error::{Code, Error, Result};
use crate::files;
use crate::go::naming::is_test;
use crate::paths::pattern_for;
use crate::report::documents::RunReport;
use crate::report::history::History;
use crate::terminal::absence::{Absence, covers_file};
use crate::terminal::commands::Commands;
use crate::terminal::story::{Entry, Teller};
use crate::terminal::{STANDARD_ERROR, STANDARD_OUTPUT, listing};
use crate::wording::count;
use crate::wording::inert::printable;
use crate::wording::patch::patch;
use memory::Memory;
use target::{Place, Target};

const MOST_CANDIDATES_NAMED: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A mutant's ID or the start of one, a Go file, or a place in one
    #[arg(value_name = "ID|FILE[:LINE[:COLUMN]]", value_hint = clap::ValueHint::FilePath)]
    target: String,
    /// Print only the mutant's diff, for `git apply`
    #[arg(long)]
    patch: bool,
}

pub async fn explain(start: &Utf8Path, args: &Args) -> Result<u8> {
    let (settings, target) = target::resolve(start, &args.target)?;
    let explainer = Explainer { settings, wants_patch: args.patch };
    let explained = interruptible(async {
        match &target {
            Target::Id(prefix) => explainer.mutant(prefix).await,
            Target::Place(place) => explainer.place(place).await,
        }
    });
    explained.await.map_or_else(Ok, |explained| explained.map(|()| SUCCESS))
}

struct Explainer {
    settings: Settings,
    wants_patch: bool,
}

impl Explainer {
    async fn mutant(&self, prefix: &str) -> Result<()> {
        let is_named = |mutant: &Mutant| mutant.id.starts_with(prefix);
        let memory = Memory::of(&self.settings, is_named)?;
        let mut known = memory.mutants(|_| true);
        if known.is_empty() {
            // `list` shows IDs too, which no run may have seen.
            known = list(with_every_rule(&self.settings), None).await?.0;
            known.retain(is_named);
        }
        if known.is_empty() {
            History::of(&self.settings).entries().next().ok_or_else(History::no_run)?;
            let cause = format!("no mutant has an ID that starts with `{prefix}`");
            return Err(Error::new(Code::NoSuchMutant, cause, "`go-mutants list` shows the IDs"));
        }
        let mutant = self.only(&known, &format!("have an ID that starts with `{prefix}`"))?;
        let current = files::read_text(self.settings.root.directory.join(&mutant.path));
        let fate = memory.fate(&mutant.id);
        let (mutant, source) = match fate {
            Some(fate) => (fate.mutant(), &fate.run().sources[&mutant.path]),
            None => (mutant, current.as_ref().map_err(Error::clone)?),
        };
        if !self.wants_patch {
            return self
                .print(|teller| teller.story(&Entry { mutant, source, fate }, current.as_deref().ok()));
        }
        if current.as_ref().ok() == Some(source) {
            return self.print_patch(mutant, source);
        }
        // An ID outlives moved lines, and the patch must fit the file as it is now.
        let mut settings = memory.settings_of_run(&self.settings);
        settings.operators = mutant.rule.parse().into_iter().collect();
        let (current, (now, _)) = (current?, list(settings, Some(&mutant.path)).await?);
        let gone = || {
            let cause =
                format!("{} has changed, and no longer has mutant {}", mutant.path, mutant.display_id);
            Error::new(Code::SourceChanged, cause, "undo the change, or run `go-mutants run` again")
        };
        self.print_patch(now.iter().find(|now| now.id == mutant.id).ok_or_else(gone)?, &current)
    }

    async fn place(&self, place: &Place) -> Result<()> {
        let Place { path, source, line, .. } = place;
        let memory = Memory::of(&self.settings, |mutant| mutant.path == *path)?;
        let is_current = |run: &RunReport| run.sources.get(path) == Some(source);
        let mut mutants = memory.mutants(is_current);
        let is_here = |mutant: &Mutant| line.is_none_or(|line| mutant.line == line);
        let skips = match memory.whole_run().filter(|run| is_current(run)) {
            _ if is_test(path) => {
                vec![Skip::whole_file(path.clone(), "test", "tests judge mutants, and are never mutated")]
            }
            Some(run) if mutants.iter().any(is_here) => {
                run.skips.iter().filter(|skip| skip.path == *path).cloned().collect()
            }
            _ => {
                let (now, skips) = list(memory.settings_of_run(&self.settings), Some(path)).await?;
                let known: HashSet<_> = mutants.iter().map(|mutant| mutant.id.clone()).collect();
                mutants.extend(now.into_iter().filter(|mutant| !known.contains(&mutant.id)));
                skips
            }
        };
        mutants.sort_by_key(|mutant| (mutant.start_byte, mutant.end_byte));
        let (mut here, elsewhere): (Vec<_>, Vec<_>) = mutants.into_iter().partition(is_here);
        if here.iter().any(|mutant| Some(mutant.column) == place.column) {
            here.retain(|mutant| Some(mutant.column) == place.column);
        }
        if self.wants_patch {
            return self.print_patch(self.only(&here, &format!("are at {place}"))?, source);
        }
        let entries: Vec<_> =
            here.iter().map(|mutant| Entry { mutant, source, fate: memory.fate(&mutant.id) }).collect();
        let Some(line) = *line else { return self.print(|teller| teller.file(path, &entries, &skips)) };
        if !entries.is_empty() {
            return self.print(|teller| teller.line(line, &entries, &skips));
        }
        let (mut offered, mut notes) = (Vec::new(), Vec::new());
        if !skips.iter().any(covers_file) {
            let settings = Settings {
                explain_line: Some(line),
                ..with_every_rule(&memory.settings_of_run(&self.settings))
            };
            (offered, notes) = list(settings, Some(path)).await?;
        }
        let absence = Absence {
            path,
            source,
            line,
            skips: &skips,
            offered: &offered,
            notes: &notes,
            elsewhere: &elsewhere,
        };
        self.print(|teller| absence.explain(&teller.root))
    }

    /// `which` ends a sentence that starts "2 mutants".
    fn only<'a>(&self, mutants: &'a [Mutant], which: &str) -> Result<&'a Mutant> {
        if let [only] = mutants {
            return Ok(only);
        }
        let (root, cause) =
            (way_to_root(&self.settings), format!("{} {which}", count(mutants.len(), "mutant")));
        let named: Vec<_> =
            mutants.iter().take(MOST_CANDIDATES_NAMED).map(|mutant| listing::brief(&root, mutant)).collect();
        Err(match named.is_empty() {
            true => Error::new(Code::NoSuchMutant, cause, "leave out --patch to see why"),
            false => {
                Error::new(Code::NoSuchMutant, cause, "name one by its ID").with_output(named.join("\n"))
            }
        })
    }

    fn print(&self, tell: impl FnOnce(&Teller) -> String) -> Result<()> {
        let teller = Teller {
            root: way_to_root(&self.settings),
            settings: &self.settings,
            commands: Commands::new(self.settings.clone()),
        };
        STANDARD_OUTPUT.print(&tell(&teller));
        Ok(())
    }

    fn print_patch(&self, mutant: &Mutant, source: &str) -> Result<()> {
        let (path, apply) = Commands::new(self.settings.clone()).git_apply(&mutant.path);
        if apply != "git apply" {
            let note = format!("note: git passes over files outside the current directory, so use `{apply}`");
            STANDARD_ERROR.print(&(printable(&note) + "\n"));
        }
        let patch = patch(mutant, source, &path);
        // Only a program may be given a file's bytes as they are.
        match std::io::stdout().is_terminal() {
            true => print_document(
                patch.lines().map(|line| printable(line) + "\n").collect::<String>().as_bytes(),
            ),
            false => print_document(patch.as_bytes()),
        }
    }
}

fn with_every_rule(settings: &Settings) -> Settings {
    Settings { profile: Profile::All, operators: Vec::new(), ..settings.clone() }
}

/// The mutants and skips of one file as it is now, or of all.
async fn list(mut settings: Settings, path: Option<&str>) -> Result<(Vec<Mutant>, Vec<Skip>)> {
    settings.start = settings.root.directory.clone();
    settings.packages.extend(path.map(pattern_for));
    let dispatcher = Dispatcher::plain(None);
    let mut catalog = match dispatcher.list(&settings).await {
        // Nothing in the file's directory is mutated, and the whole module's skips say why.
        Err(error) if error.code == Code::EmptySelection && path.is_some() => {
            dispatcher.list(&Settings { packages: Vec::new(), ..settings }).await?
        }
        listed => listed?,
    };
    catalog.mutants.retain(|mutant| path.is_none_or(|path| mutant.path == path));
    catalog.skips.retain(|skip| path == Some(&skip.path));
    Ok((catalog.mutants, catalog.skips))
}
