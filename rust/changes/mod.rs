//! What changed since a commit, as git tells it.

mod base;
mod diff;
mod moment;
mod patch;
mod repository;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use camino::Utf8Path;
use regex::Regex;

use crate::config::Settings;
use crate::config::narrowing::Changes;
use crate::error::Result;
use crate::go::naming::{is_source, is_test_data};
use crate::paths;
pub use base::Base;
pub use repository::Repository;

/// Fills in `settings.narrowing.changes`, if the narrowing asks for what changed.
pub async fn resolve(settings: &mut Settings) -> Result<()> {
    let (narrowing, root) = (&settings.narrowing, &settings.root);
    if narrowing.changed.is_none() && narrowing.since.is_none() && !narrowing.changed_tests {
        return Ok(());
    }
    let since = narrowing
        .since
        .as_ref()
        .map(|when| moment::parse(when, &jiff::ZonedDateTime::now()).map(|at| (when, at)));
    let since = since.transpose()?;
    let repository = Repository::holding(&root.directory).await?;
    let Base { name, commit } = match (since, &narrowing.changed) {
        (Some((when, moment)), _) => repository.base_before(when, moment).await?,
        (None, Some(Some(reference))) => repository.merge_base(reference).await?,
        (None, _) => repository.default_base().await?,
    };
    // GitLab can keep only caches that lie in the checkout. Go's has versions in its paths, as no package may.
    let caches = settings.own_paths();
    let matters = |path: &Utf8Path| {
        let is_in = |module| path.strip_prefix(module).is_ok_and(|inside| !inside.as_str().contains("@v"));
        root.modules.iter().any(is_in) && !caches.iter().any(|cache| path.starts_with(cache))
    };
    let in_root = |path: &Option<String>| {
        let path = repository.top.join(path.as_ref()?);
        matters(&path).then(|| paths::relative(&path, &root.directory))
    };
    let mut changes = Changes { base: name, commit, ..Changes::default() };
    let mut files = repository.differences(&changes.commit, diff::GO_FILES, matters).await?;
    if narrowing.changed_tests {
        files.extend(repository.differences(&changes.commit, diff::OTHER_FILES, matters).await?);
    }
    for file in files {
        let (before, after) = (in_root(&file.before), in_root(&file.after));
        let was_never_mutated =
            file.before.as_deref().is_some_and(|path| !is_source(path) || is_test_data(path));
        let is_promoted = was_never_mutated && file.after.as_deref().is_some_and(|path| !is_test_data(path));
        let lines = if is_promoted { Vec::from_iter(Some(1..=u32::MAX)) } else { file.lines };
        if let Some(path) = after.clone().filter(|path| is_source(path) && !lines.is_empty()) {
            changes.lines.insert(path, lines);
        }
        if narrowing.changed_tests {
            if let Some(path) = after {
                changes.touched.entry(path).or_default();
            }
            if let Some(path) = before {
                let text = match path.ends_with(".go") {
                    true => repository.text_at(&changes.commit, &root.directory.join(&path)).await?,
                    false => None,
                };
                changes.touched.insert(path, imports(&text.unwrap_or_default()));
            }
        }
    }
    settings.narrowing.changes = Some(changes);
    Ok(())
}

/// The strings before a Go file's first declaration, which include all its imports.
fn imports(source: &str) -> BTreeSet<String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"//.*|/\*(?s:.*?)\*/|["`]([^"`\n]*)["`]|\b(func|var|const|type)\b"#).unwrap()
    });
    let heading = TOKEN.captures_iter(source).take_while(|token| token.get(2).is_none());
    heading.filter_map(|token| Some(token.get(1)?.as_str().to_owned())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn imports_are_found_in_every_form() {
        let source = "// A func \"a\".\npackage p\n/*\ntype\n*/\nimport \"b/type\"\nimport (\n\tx \"c\" // \"d\"\r\n\t_ `e`\n)\nvar s = \"f\"";
        assert_eq!(Vec::from_iter(super::imports(source)), ["b/type", "c", "e"]);
    }
}
