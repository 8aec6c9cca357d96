//! The `init` command.

use std::io::{ErrorKind, Write};

use camino::{Utf8Path, Utf8PathBuf};
use similar::TextDiff;

use super::exit::{CHECK_FAILED, SUCCESS};
use super::output::print_document;
use crate::error::{Code, Error, OnPath, Result};
use crate::go::root::Root;
use crate::templates::{self, Ci, File, GITLAB_ENTRY, GITLAB_INCLUDE, Origin};
use crate::terminal::STANDARD_OUTPUT;
use crate::wording::inert::printable;
use crate::{checkout, files, paths};

#[derive(clap::Args)]
pub struct Args {
    /// Print what would be written, and write nothing
    #[arg(long, conflicts_with = "check")]
    dry_run: bool,
    /// Write nothing, and exit 1 if a file is missing or differs from what would be written
    #[arg(long)]
    check: bool,
    /// Write this CI system's jobs at the top of the repository, instead of the configuration
    #[arg(long, value_name = "SYSTEM")]
    ci: Option<Ci>,
    /// The jobs use the go-mutants at this path [default: the one on their PATH]
    #[arg(long, value_name = "PATH", requires = "ci", group = "origin", value_parser = literal)]
    binary: Option<String>,
    /// The jobs install the release whose archives are at this https URL or in this directory
    #[arg(long, value_name = "LOCATION", requires = "ci", group = "origin", value_parser = literal)]
    release: Option<String>,
    /// The jobs build the source in this directory, or at GIT-URL#FULL-COMMIT-HASH
    #[arg(long, value_name = "LOCATION", requires = "ci", group = "origin", value_parser = literal)]
    source: Option<String>,
}

fn literal(text: &str) -> std::result::Result<String, &'static str> {
    match text.is_empty() || text.contains(|character: char| character == '$' || character.is_control()) {
        true => Err("give a path or a URL on one line, with no `$`, which CI systems would expand"),
        false => Ok(text.to_owned()),
    }
}

impl Args {
    fn origin(&self) -> Option<Origin<'_>> {
        let given = [("binary", &self.binary), ("release", &self.release), ("source", &self.source)];
        given.into_iter().find_map(|(kind, location)| Some(Origin { kind, location: location.as_deref()? }))
    }
}

pub async fn init(start: &Utf8Path, args: &Args) -> Result<u8> {
    let start = files::canonical(start)?;
    let (top, mut files) = match args.ci {
        None => (Root::find(&start)?.directory, vec![templates::configuration()]),
        Some(ci) => (repository_top(&start)?, ci.files(args.origin())),
    };
    let place = Place { top, start };
    if args.check {
        return check(&place, &files);
    }
    let needs_include = args.ci == Some(Ci::Gitlab) && place.is_taken(GITLAB_ENTRY);
    if args.ci == Some(Ci::Gitlab) && !needs_include {
        files.push(File::new(GITLAB_ENTRY, GITLAB_INCLUDE));
    }
    if args.dry_run {
        return preview(&place, &files).map(|()| SUCCESS);
    }
    write(&place, &files)?;
    if needs_include {
        STANDARD_OUTPUT.print(&format!("\nAdd this to {}:\n\n{GITLAB_INCLUDE}", place.show(GITLAB_ENTRY)));
    }
    if let Some(ci) = args.ci.filter(|_| args.origin().is_none()) {
        STANDARD_OUTPUT.print(&format!(
            "\nThe jobs look for go-mutants on their PATH. To have them install it, name a binary,\n\
             a release or the source in {}.\n",
            place.show(ci.settings_path())
        ));
    }
    Ok(SUCCESS)
}

fn repository_top(start: &Utf8Path) -> Result<Utf8PathBuf> {
    checkout::top(start).map(Utf8Path::to_owned).ok_or_else(|| {
        let cause = format!("{start} is in no git repository, and CI files belong at the top of one");
        Error::new(Code::GitFailed, cause, "change to the repository, or create it with `git init`")
    })
}

struct Place {
    /// Where the files' paths start.
    top: Utf8PathBuf,
    /// Where the command was typed.
    start: Utf8PathBuf,
}

impl Place {
    fn show(&self, path: &str) -> String {
        paths::relative(&self.top.join(path), &self.start)
    }

    /// A link that leads nowhere takes its name too.
    fn is_taken(&self, path: &str) -> bool {
        self.top.join(path).symlink_metadata().is_ok()
    }
}

/// A single file is printed bare, so that it can be redirected.
fn preview(place: &Place, files: &[File]) -> Result<()> {
    let text = match files {
        [only] => only.text.clone(),
        _ => {
            files.iter().map(|file| format!("==> {} <==\n{}\n", place.show(&file.path), file.text)).collect()
        }
    };
    print_document(text.as_bytes())
}

fn write(place: &Place, files: &[File]) -> Result<()> {
    let taken: Vec<_> =
        files.iter().filter(|file| place.is_taken(&file.path)).map(|file| place.show(&file.path)).collect();
    if !taken.is_empty() {
        return Err(Error::new(
            Code::AlreadyExists,
            format!("init never overwrites, and found {}", taken.join(", ")),
            "compare with `--check`, or move the old away and run it again",
        ));
    }
    let mut created = Vec::new();
    let written = files.iter().try_for_each(|file| {
        let path = place.top.join(&file.path);
        files::create_directory(path.parent().expect("it is below the top"))?;
        let mut new = std::fs::File::create_new(&path).on("create", &path)?;
        created.push(path.clone());
        new.write_all(file.text.as_bytes()).on("write", &path)
    });
    if written.is_err() {
        // Half a set would block the next try.
        created.iter().try_for_each(files::remove)?;
        return written;
    }
    files.iter().for_each(|file| STANDARD_OUTPUT.print(&format!("wrote {}\n", place.show(&file.path))));
    Ok(())
}

fn check(place: &Place, files: &[File]) -> Result<u8> {
    let mut code = SUCCESS;
    for file in files {
        let (path, name) = (place.top.join(&file.path), place.show(&file.path));
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                STANDARD_OUTPUT.print(&format!("{name} is missing\n"));
                code = CHECK_FAILED;
                continue;
            }
            read => read.on("read", &path)?,
        };
        let found = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
        if found == file.text {
            STANDARD_OUTPUT.print(&format!("{name} is as init writes it\n"));
        } else {
            let diff =
                TextDiff::from_lines(&file.text, &found).unified_diff().header("init", &name).to_string();
            let diff: String = diff.lines().map(|line| printable(line) + "\n").collect();
            STANDARD_OUTPUT.print(&format!("{name} differs from what init writes\n{diff}"));
            code = CHECK_FAILED;
        }
    }
    Ok(code)
}
