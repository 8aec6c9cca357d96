//! The command lines that are suggested to the user, ready to paste.

use camino::Utf8PathBuf;

use crate::catalog::Mutant;
use crate::catalog::rules::{self, Profile};
use crate::config::Settings;
use crate::go::root::Root;
use crate::report::documents::RunReport;
use crate::wording::rerun::{self, quote};
use crate::{checkout, files, paths};

pub struct Commands {
    /// Where the shell is, whatever `-C` said.
    here: Utf8PathBuf,
    /// With `-C` where that directory belongs to another root.
    program: String,
    /// What applies without any flag.
    configured: Settings,
}

impl Commands {
    pub fn new(configured: Settings) -> Self {
        let here = files::canonical(".").unwrap_or_else(|_| configured.start.clone());
        let root = &configured.root.directory;
        let program = match Root::find(&here) {
            Ok(nearest) if nearest.directory == *root => "go-mutants".to_owned(),
            _ => format!("go-mutants -C {}", quote(&paths::relative(root, &here))),
        };
        Self { here, program, configured }
    }

    /// What a patch must call a file, and the command that applies it. In a repository git takes
    /// paths from the top, and silently passes over those outside the current directory.
    pub fn git_apply(&self, path: &str) -> (String, String) {
        let root = &self.configured.root.directory;
        let (file, from_top) = (root.join(path), checkout::way_from_top(root));
        let top = checkout::top(root);
        let is_below = file.starts_with(&self.here) && top.is_none_or(|top| self.here.starts_with(top));
        let name =
            if top.is_none() && is_below { paths::relative(&file, &self.here) } else { from_top + path };
        let elsewhere = || format!("git -C {} apply", quote(&paths::relative(root, &self.here)));
        (name, if is_below { "git apply".to_owned() } else { elsewhere() })
    }

    pub fn line(&self, arguments: &str) -> String {
        format!("{} {arguments}", self.program)
    }

    pub fn rerun(&self, id: &str, run: &RunReport) -> String {
        self.line(&rerun::arguments(id, run, Some(&self.configured)))
    }

    /// Judges a mutant that no run has seen. Its rule does not show whether it lies in a constant,
    /// which only `all` mutates.
    pub fn first_run(&self, mutant: &Mutant) -> String {
        let profile = profile_of(mutant).max(Profile::All).name();
        self.line(&format!("{} {} --profile={profile}", rerun::ONE_MUTANT, mutant.display_id))
    }
}

/// The smallest profile that has a mutant's rule.
pub fn profile_of(mutant: &Mutant) -> Profile {
    let has_it = |&profile: &Profile| rules::enabled(profile, &[]).contains(&mutant.rule.as_str());
    // A custom mutator's rule is on under every profile.
    [Profile::Balanced, Profile::Strong, Profile::All, Profile::Gremlins]
        .into_iter()
        .find(has_it)
        .unwrap_or_default()
}
