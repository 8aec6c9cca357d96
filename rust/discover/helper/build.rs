//! Builds the Go helper with the user's toolchain, and keeps it.

use std::env::consts::EXE_SUFFIX;

use camino::{Utf8Path, Utf8PathBuf};

use super::mutators::{self, Linked, host_go};
use crate::error::{Code, Error, OnPath, Result};
use crate::process::variable;
use crate::workspace::Workspace;
use crate::{files, gohelper, ownership};

pub const REPORT_IT: &str =
    "check that `go build` works here; if it does, this is a fault in go-mutants, so please report it";

/// Export data and syntax change with each Go release, so each toolchain gets a helper of its own,
/// and so does each state of the custom mutators.
pub async fn program(workspace: &Workspace, linked: &Linked) -> Result<Utf8PathBuf> {
    let go = &workspace.toolchain.env;
    let own = gohelper::FILES.iter().map(|&(name, text)| (name, text.as_bytes()));
    let sources = own.chain(linked.files.iter().map(|(name, content)| (name.as_str(), content.as_slice())));
    let mut key = format!("{} {} {}", go.goversion, go.gohostos, go.gohostarch).into_bytes();
    for (name, content) in sources.clone() {
        key.extend(format!(" {name} {} ", content.len()).bytes().chain(content.iter().copied()));
    }
    // Work on a mutator makes many helpers, which must not push out the plain ones.
    let kind = if linked.files.is_empty() { "helper-" } else { "linked-" };
    let helpers = workspace.settings.cache_directory.join(ownership::HELPERS);
    let home = helpers.join(format!("{kind}{}", files::short_digest(key)));
    let mut kept = home.read_dir_utf8().into_iter().flatten().flatten().map(|entry| entry.into_path());
    if let Some(program) = kept.find(|file| is_intact(file)) {
        // This records the use, which a read-only cache can do without.
        let _ = ownership::mark(&home, &workspace.settings.root.directory);
        return Ok(program);
    }

    let source = workspace.slot.directory.join("helper");
    files::empty(&source)?;
    for (name, content) in sources {
        files::write(source.join(name), content)?;
    }
    let go_work = if linked.files.is_empty() { "off".to_owned() } else { source.join("go.work").into() };
    let go_in_source = || host_go(workspace, &source).env(&[variable("GOWORK", &go_work)]);
    let failed = |words: &str| match linked.files.is_empty() {
        true => {
            Error::new(Code::Helper, format!("the Go helper does not build with {}", go.goversion), REPORT_IT)
                .with_output(words)
        }
        false => mutators::does_not_build("a custom mutator does not compile", words),
    };
    if !linked.files.is_empty() {
        let answer = go_in_source().args(["work", "init", "."]).args(linked.modules()).capture().await?;
        if !answer.success {
            return Err(failed(&answer.stderr));
        }
    }
    let built = source.join(format!("built{EXE_SUFFIX}"));
    let flags = ["build", "-buildvcs=false", "-ldflags=-s -w", "-gcflags=gomutants/...=-dwarf=false", "-o"];
    let answer = go_in_source().args(flags).args([built.as_str(), "./cmd/helper"]).capture().await?;
    if !answer.success {
        return Err(failed(&answer.stderr));
    }
    let keep = || {
        let program = home.join(checksum_name(&built)?);
        ownership::mark(&home, &workspace.settings.root.directory)?;
        std::fs::rename(&built, &program).on("write", &program).map(|()| program)
    };
    let Ok(program) = keep() else { return Ok(built) };
    files::remove(&source)?;
    remove_oldest(&helpers, kind)?;
    Ok(program)
}

fn checksum_name(program: &Utf8Path) -> Result<String> {
    Ok(files::short_digest(std::fs::read(program).on("read", program)?) + EXE_SUFFIX)
}

/// A cache that CI restored may have lost bytes or permissions.
fn is_intact(program: &Utf8Path) -> bool {
    which::which(program).is_ok() && checksum_name(program).is_ok_and(|name| program.ends_with(name))
}

fn remove_oldest(helpers: &Utf8Path, kind: &str) -> Result<()> {
    const KEPT: usize = 8;
    let mut homes: Vec<_> = ownership::marked_in(helpers).map(|owned| owned.directory).collect();
    homes.retain(|home| home.file_name().is_some_and(|name| name.starts_with(kind)));
    homes.sort_by_key(|home| std::cmp::Reverse(home.metadata().and_then(|m| m.modified()).ok()));
    homes.iter().skip(KEPT).try_for_each(files::remove)
}
