//! Works out which packages and files are mutated, and whose tests can judge them.

use std::collections::BTreeSet;
use std::path::Path;

use camino::Utf8Path;

use super::changed::Changed;
use crate::catalog::Skip;
use crate::config::Settings;
use crate::config::narrowing::Changes;
use crate::error::{Code, Error, Result};
use crate::go::naming::is_source;
use crate::go::packages::{self, Graph};
use crate::go::pattern::{Pattern, is_hidden};
use crate::paths;
use crate::workspace::Workspace;

#[derive(Default)]
pub struct Scope {
    pub graph: Graph,
    /// Import paths of the packages that have a file to mutate.
    pub mutated: BTreeSet<String>,
    /// Import paths of the packages that the test command names.
    pub tested: BTreeSet<String>,
    /// Those of them whose tests judge nothing, since they do not compile and link nothing that changed.
    pub left_out: BTreeSet<String>,
    /// Paths from the root.
    pub files: BTreeSet<String>,
    /// Whole files and modules that are passed over.
    pub skips: Vec<Skip>,
    pub(super) changed: Changed,
    /// Import paths of the packages that are custom mutators.
    mutators: BTreeSet<String>,
}

impl Scope {
    pub async fn resolve(workspace: &Workspace) -> Result<Self> {
        let settings = &workspace.settings;
        settings.check_tier()?;
        let root = &settings.root.directory;
        let parse = |texts: &[String], base| {
            texts.iter().map(|text| Pattern::new(text, base, root)).collect::<Vec<_>>()
        };
        let (chosen, testing) =
            (parse(&settings.packages, &settings.start), parse(&workspace.command.patterns, root));

        let whole = settings.root.patterns();
        let hidden = chosen
            .iter()
            .chain(&testing)
            .filter_map(Pattern::directory)
            .filter(|name| workspace.directory().join(name).is_dir());
        // With nothing to mutate, imports are left unresolved, which on a new machine would download them.
        let is_idle = settings.narrowing.changes.as_ref().is_some_and(Changes::is_empty);
        let flags =
            Graph::LIST_FLAGS.into_iter().filter(|flag| !is_idle || !["-deps", "-test"].contains(flag));
        let go = workspace.go("list").args(flags).args(is_idle.then_some("-find")).args(whole).args(hidden);
        let listed = packages::list(go, |words| workspace.in_user_terms(words)).await?;
        let modules: Vec<_> =
            settings.root.modules.iter().map(|module| workspace.tree.locate(module)).collect();
        let graph = Graph::new(listed, &workspace.directory(), &modules);

        let mutators = super::helper::mutators::mutator_packages(&graph, settings);
        let tested =
            &matching(&graph, &testing, Code::EmptyTestScope, "the test command's pattern")? - &mutators;
        let mut scope = Self {
            changed: Changed::new(&graph, &tested, settings),
            tested,
            mutators,
            graph,
            ..Self::default()
        };
        if chosen.is_empty() {
            scope.skips = outside_any_package(workspace, &scope.graph);
            let everything = scope.graph.own().filter(|package| !package.dep_only);
            scope.select_files(everything.map(|package| package.import_path.clone()).collect(), settings)?;
        } else {
            let mut packages = matching(&scope.graph, &chosen, Code::EmptySelection, "the pattern");
            if let (Err(error), Some(None)) = (&mut packages, &settings.narrowing.changed) {
                error.fix += &format!("; a base needs its `=`, as in --changed={}", settings.packages[0]);
            }
            scope.select_files(packages?, settings)?;
        }
        Ok(scope)
    }

    fn select_files(&mut self, packages: BTreeSet<String>, settings: &Settings) -> Result<()> {
        let mut unused_includes: Vec<_> = settings.include.iter().collect();
        for package in packages.iter().filter_map(|path| self.graph.get(path)) {
            if !settings.tier_holds(&package.import_path) {
                continue;
            }
            let mut unreadable = package.unreadable_files().map(|name| package.relative_path(name));
            if let Some(path) = unreadable.find(|path| self.changed.holds(path, 1..=u32::MAX)) {
                let words = package.error.as_ref().map_or(&path, |problem| &problem.err);
                return Err(super::does_not_compile(
                    &words.replace(package.dir.as_str(), &package.relative_dir),
                ));
            }
            for path in package.source_files().map(|name| package.relative_path(name)) {
                unused_includes.retain(|glob| !glob.matches(&path));
                if self.mutators.contains(&package.import_path) {
                    self.skips.push(Skip::whole_file(
                        path,
                        "mutator",
                        "the package is part of a custom mutator",
                    ));
                } else if let Some(glob) = settings.exclude.iter().find(|glob| glob.matches(&path)) {
                    self.skips.push(Skip::whole_file(
                        path,
                        "excluded",
                        format!("the file matches the exclude `{glob}`"),
                    ));
                } else if settings.include.is_empty()
                    || settings.include.iter().any(|glob| glob.matches(&path))
                {
                    if self.changed.holds(&path, 1..=u32::MAX) {
                        self.files.insert(path);
                        self.mutated.insert(package.import_path.clone());
                    }
                } else {
                    self.skips.push(Skip::whole_file(path, "excluded", "the file matches no include"));
                }
            }
            let constrained = package.ignored_go_files.iter().filter(|name| is_source(name));
            self.skips.extend(constrained.map(|name| constrained_skip(package.relative_path(name))));
        }
        // Includes from the configuration need not all match when a pattern or a tier narrows the run.
        let all_unused = unused_includes.len() == settings.include.len();
        let is_narrowed = !settings.packages.is_empty() || settings.tier.is_some();
        match unused_includes.first().filter(|_| !is_narrowed || all_unused) {
            Some(glob) => Err(Error::new(
                Code::EmptySelection,
                format!("the include `{glob}` matches no Go file in scope"),
                format!(
                    "globs match paths from {}, such as `internal/**` or `parse*.go`",
                    settings.root.directory
                ),
            )),
            None => Ok(()),
        }
    }
}

fn matching(graph: &Graph, patterns: &[Pattern], code: Code, what: &str) -> Result<BTreeSet<String>> {
    let mut matched = BTreeSet::new();
    for pattern in patterns {
        let mut found =
            graph.own().filter(|package| !package.dep_only && pattern.matches(package)).peekable();
        if found.peek().is_none() {
            let cause = format!("{what} `{}` matches no package of the module", pattern.text);
            return Err(Error::new(
                code,
                cause,
                "`go list ./...` names the packages; a directory needs its `./`",
            ));
        }
        matched.extend(found.map(|package| package.import_path.clone()));
    }
    Ok(matched)
}

fn constrained_skip(path: String) -> Skip {
    Skip::whole_file(
        path,
        "build-constraint",
        "its name or its //go:build line leaves the file out of this build",
    )
}

/// Nested modules, directories in which build constraints leave no file, and imported packages that
/// `./...` does not match.
fn outside_any_package(workspace: &Workspace, graph: &Graph) -> Vec<Skip> {
    let root = &workspace.settings.root;
    let manifest = workspace.tree.manifest();
    let packages: BTreeSet<&str> = graph.own().map(|package| package.relative_dir.as_str()).collect();
    let is_module = |directory: &&Utf8Path| manifest.get(directory.join("go.mod").as_ref()).is_some();
    let skip = |file: &Path| {
        let file = Utf8Path::from_path(file).filter(|file| matches!(file.extension(), Some("go" | "mod")))?;
        let (path, directory) = (paths::relative(file, &root.directory), file.parent()?);
        let is_own =
            root.modules.iter().any(|own| Some(own.as_path()) == directory.ancestors().find(is_module));
        if path.split('/').any(is_hidden) {
            None
        } else if file.ends_with("go.mod") && !is_own {
            Some(Skip::whole_file(path, "nested-module", "this is another module; run go-mutants there too"))
        } else {
            let in_no_package = || !packages.contains(paths::relative(directory, &root.directory).as_str());
            (is_own && is_source(&path) && in_no_package()).then(|| constrained_skip(path))
        }
    };
    let passed_over = graph.own().filter(|package| package.dep_only);
    let passed_over =
        passed_over.flat_map(|package| package.source_files().map(|name| package.relative_path(name)));
    let explanation = "`./...` does not match its directory; name the package to mutate it";
    let passed_over = passed_over.map(|path| Skip::whole_file(path, "hidden-directory", explanation));
    manifest.files_below(root.directory.as_ref()).filter_map(|file| skip(file)).chain(passed_over).collect()
}
