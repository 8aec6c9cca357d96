//! Points variables that name the user's tree, such as `PROJECT_ROOT=$PWD`, at its copy.

use std::collections::BTreeMap;
use std::ffi::OsString;

use camino::{Utf8Path, Utf8PathBuf};
use regex::Regex;

use super::tree::Tree;
use crate::process::{Environment, variable};

/// These say where caches, temporary files and the toolchain are, which a copy must not change.
const LEFT_ALONE: &str = "HOME USERPROFILE LOCALAPPDATA XDG_CACHE_HOME TMPDIR TMP TEMP GOTMPDIR GOROOT GOPATH \
    GOCACHE GOMODCACHE GOENV GOFLAGS GOWORK PWD OLDPWD _";

enum Part {
    Text(String),
    /// The real path of one of the user's files or directories.
    Path(Utf8PathBuf),
}

#[derive(Default)]
pub struct RootVariables(Vec<(String, Vec<Part>)>);

impl RootVariables {
    /// `project` is the top of what was copied whole. `changes` apply to this process's environment.
    pub fn find(project: &Utf8Path, changes: &Environment) -> Self {
        let mut values: BTreeMap<OsString, Option<OsString>> =
            std::env::vars_os().map(|(name, value)| (name, Some(value))).collect();
        values.extend(changes.iter().cloned());
        let values =
            values.iter().filter_map(|(name, value)| Some((name.to_str()?, value.as_ref()?.to_str()?)));
        // A shell keeps the links that were in the path which the user typed.
        let typed = std::env::var("PWD").unwrap_or_default();
        let is_project = |path: &&Utf8Path| dunce::canonicalize(path).is_ok_and(|real| real == project);
        let spellings = [project, Utf8Path::new(&typed).ancestors().find(is_project).unwrap_or(project)];
        let paths = paths_below(spellings);
        let is_left_alone =
            |name: &str| name.starts_with("GO_MUTANTS_") || LEFT_ALONE.split(' ').any(|known| known == name);
        let split = values
            .filter(|(name, _)| !is_left_alone(name) && project.parent().is_some())
            .map(|(name, value)| (name.to_owned(), split(value, &paths, project)));
        Self(split.filter(|(_, parts)| parts.len() > 1).collect())
    }

    pub fn in_tree(&self, tree: &Tree) -> Environment {
        let spell = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Path(path) => tree.locate(path).into_string(),
        };
        self.0
            .iter()
            .map(|(name, parts)| variable(name, String::from_iter(parts.iter().map(spell))))
            .collect()
    }
}

/// Matches a path in a list, a flag or a URL. The groups are the top directory and the rest of the name.
fn paths_below(tops: [&Utf8Path; 2]) -> Regex {
    let tops = tops.map(|top| regex::escape(top.as_str())).join("|");
    Regex::new(&format!(r#"(?:^|[\s:;,="']|://|-[IL])({tops})([^\s:;,"'?&]*)"#)).expect("they are escaped")
}

fn split(value: &str, paths: &Regex, project: &Utf8Path) -> Vec<Part> {
    let (mut parts, mut done) = (Vec::new(), 0);
    for found in paths.captures_iter(value) {
        let (top, rest) = (found.get(1).expect("it is not optional"), &found[2]);
        let is_below = rest.starts_with(std::path::is_separator);
        if rest.is_empty() || (is_below && !leads_to_a_socket(project, &project.join(&rest[1..]))) {
            parts.extend([Part::Text(value[done..top.start()].to_owned()), Part::Path(project.to_owned())]);
            done = top.end();
        }
    }
    parts.push(Part::Text(value[done..].to_owned()));
    parts
}

/// No snapshot holds a socket, so `PGHOST=$PWD/.postgres` must go on naming the real directory.
#[cfg(unix)]
fn leads_to_a_socket(project: &Utf8Path, path: &Utf8Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    let mut inside = path.read_dir().into_iter().flatten().flatten();
    path.metadata().is_ok_and(|found| found.file_type().is_socket())
        || (path != project && inside.any(|entry| entry.file_type().is_ok_and(|kind| kind.is_socket())))
}

#[cfg(windows)]
fn leads_to_a_socket(_: &Utf8Path, _: &Utf8Path) -> bool {
    false
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::process::value_after;
    use crate::snapshot::manifest::Manifest;

    fn in_copy(project: &str, name: &str, value: &str) -> Option<OsString> {
        let variables = RootVariables::find(project.into(), &vec![variable(name, value)]);
        let changes = variables.in_tree(&Tree::new("/copy".into(), Manifest::default()));
        changes.iter().any(|(changed, _)| changed == name).then(|| value_after(&changes, name))?
    }

    #[test]
    fn the_root_is_found_in_lists_flags_and_urls() {
        let value = "/app:/app/bin -I/app/c --data=/app/ file:///app/db?x /application /srv/app";
        let copied = "/copy/app:/copy/app/bin -I/copy/app/c --data=/copy/app/ file:///copy/app/db?x /application /srv/app";
        assert_eq!(in_copy("/app", "ANY", value), Some(copied.into()));
    }

    #[test]
    fn caches_and_sockets_stay_where_they_are() {
        assert_eq!(in_copy("/app", "GOPATH", "/app/.go"), None);
        let project = tempfile::tempdir().unwrap();
        let top = project.path().to_str().unwrap();
        std::fs::create_dir(format!("{top}/pg")).unwrap();
        let _server = std::os::unix::net::UnixListener::bind(format!("{top}/pg/socket")).unwrap();
        assert_eq!(in_copy(top, "PGHOST", &format!("{top}/pg")), None);
    }
}
