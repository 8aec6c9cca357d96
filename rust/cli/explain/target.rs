//! What the user asks `explain` about, and whose history has the answer.

use std::fmt::{self, Display};

use camino::{Utf8Path, Utf8PathBuf};

use crate::catalog::prefix;
use crate::config::Settings;
use crate::config::values::suggestion;
use crate::error::{Code, Error, Result};
use crate::report::history::History;
use crate::wording::{count, name_some};
use crate::{files, paths};

const MOST_FILES_NAMED: usize = 5;

pub enum Target {
    /// The start of one, in lower case.
    Id(String),
    Place(Place),
}

pub struct Place {
    /// From the root.
    pub path: String,
    /// The file's text as it is now.
    pub source: String,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path)?;
        [self.line, self.column].iter().flatten().try_for_each(|number| write!(f, ":{number}"))
    }
}

pub fn resolve(start: &Utf8Path, typed: &str) -> Result<(Settings, Target)> {
    let start = files::canonical(start)?;
    if !typed.is_empty() && typed.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok((settings_for(&start, &start)?, Target::Id(prefix::normalised(typed))));
    }
    let (name, line, column) = split(typed).ok_or_else(|| {
        let cause = format!("`{typed}` is neither a mutant's ID nor a Go file");
        Error::new(
            Code::Usage,
            cause,
            "give an ID such as 082311a029bf, a file such as parse.go, or parse.go:12",
        )
    })?;
    let file = find(&start, name)?;
    // The file itself may be a link, which still belongs to the package that it lies in.
    let directory = files::canonical(file.parent().expect("a file lies in a directory"))?;
    let (settings, file) =
        (settings_for(&directory, &start)?, directory.join(file.file_name().unwrap_or_default()));
    let (path, source) = (paths::relative(&file, &settings.root.directory), files::read_text(&file)?);
    let lines = source.lines().count();
    if let Some(line) = line.filter(|&line| !(1..=lines).contains(&(line as usize))) {
        let cause = format!("{path} has {}, and so no line {line}", count(lines, "line"));
        return Err(Error::new(
            Code::NoSuchMutant,
            cause,
            "leave the line out to see the whole file's mutants",
        ));
    }
    Ok((settings, Target::Place(Place { path, source, line, column })))
}

/// Takes a place as compilers print it, with or without the colon after it.
fn split(typed: &str) -> Option<(&str, Option<u32>, Option<u32>)> {
    let (name, rest) = typed.split_at(typed.rfind(".go")? + ".go".len());
    match rest.trim_end_matches(':').split(':').collect::<Vec<_>>()[..] {
        [""] => Some((name, None, None)),
        ["", line] => Some((name, Some(line.parse().ok()?), None)),
        ["", line, column] => Some((name, Some(line.parse().ok()?), Some(column.parse().ok()?))),
        _ => None,
    }
}

/// From where the command was typed; else as reports spell it; else by the end of a mutated file's path.
fn find(start: &Utf8Path, name: &str) -> Result<Utf8PathBuf> {
    if start.join(name).is_file() {
        return Ok(start.join(name));
    }
    let settings = settings_for(start, start)?;
    let root = &settings.root.directory;
    if root.join(name).is_file() {
        return Ok(root.join(name));
    }
    let history = History::of(&settings);
    let run =
        history.entries().find(|entry| entry.is_whole()).map(|entry| history.report(&entry)).transpose()?;
    let known: Vec<_> =
        run.iter().flat_map(|run| run.sources.keys()).filter(|path| root.join(path).is_file()).collect();
    let alike: Vec<_> = known.iter().filter(|path| Utf8Path::new(path).ends_with(name)).collect();
    let fix = match alike[..] {
        [only] => return Ok(root.join(only)),
        [] => suggestion(name, known.iter().map(|path| path.as_str())).map_or_else(
            || "give its path from here or from the root".to_owned(),
            |path| format!("did you mean {path}?"),
        ),
        _ => format!("say which: {}", name_some(alike.iter().map(ToString::to_string), MOST_FILES_NAMED)),
    };
    Err(Error::new(Code::NoSuchMutant, format!("there is no file {name} in {start}"), fix))
}

/// A module of a go.work is run by itself or with the others, and the later of those runs counts.
fn settings_for(directory: &Utf8Path, start: &Utf8Path) -> Result<Settings> {
    let nearest = Settings::load(directory)?;
    let module = &nearest.root.directory;
    let workspace = module.ancestors().skip(1).find(|outer| outer.join("go.work").is_file());
    let workspace = workspace
        .and_then(|outer| Settings::load(outer).ok())
        .filter(|outer| outer.root.modules.contains(module));
    let latest = |settings: &Settings| History::of(settings).entries().next().map(|entry| entry.run_id);
    let chosen = workspace.filter(|workspace| latest(workspace) > latest(&nearest)).unwrap_or(nearest);
    Ok(Settings { start: start.to_owned(), ..chosen })
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn a_place_is_taken_as_compilers_and_go_mutants_print_it() {
        assert_eq!(split("a.go"), Some(("a.go", None, None)));
        assert_eq!(split(r"C:\x.gone\a:1.go:12:"), Some((r"C:\x.gone\a:1.go", Some(12), None)));
        assert_eq!(split("a.go:12:5"), Some(("a.go", Some(12), Some(5))));
        assert_eq!(["a.go:x", "a.go:-1", "a.gold", "go.mod", "a.go:1:2:3", ""].map(split), [None; 6]);
    }
}
