//! Finds the mutants: `go list` gives the packages, and the Go helper the sites in them.

mod changed;
mod helper;
pub mod protocol;
mod request;
mod scope;
mod suites;
mod unlinked;

use std::collections::{BTreeSet, HashMap};

use camino::Utf8PathBuf;

use crate::catalog::edit::Edit;
use crate::catalog::{Catalog, Mutant, Skip, prefix, rules};
use crate::config::narrowing::Changes;
use crate::error::{Code, Error, Result, Warning};
use crate::files;
use crate::go::packages::Package;
use crate::workspace::Workspace;
use changed::Changed;
pub use helper::custom_rules;
pub use request::{RUNTIME, does_not_compile};
pub use scope::Scope;
pub use suites::left_out;
pub use unlinked::may_start_programs;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Listing,
    Running,
}

/// A file as the helper saw it.
pub struct AnalysedFile {
    pub package: String,
    /// From the root.
    pub path: String,
    pub analysis: protocol::File,
}

/// Where a mutant sits in the program.
pub struct Site {
    /// An index into [`Discovery::files`].
    pub file: usize,
    pub guard: Option<protocol::Guard>,
    /// The file-local slot of the function that must be entered for the edit to matter.
    pub function: Option<u32>,
    /// The variable whose data it changes, if only the functions of its package that list that can tell.
    pub table: Option<String>,
    /// What held in every test if the mutant is never infected.
    pub sameness: Option<String>,
    /// The place in the catalogue of the mutant that its `same_as` names.
    pub twin_of: Option<usize>,
}

#[derive(Default)]
pub struct Discovery {
    pub scope: Scope,
    pub files: Vec<AnalysedFile>,
    /// One for each mutant of the catalogue.
    pub sites: Vec<Site>,
    /// Packages with functions whose entry is not recorded.
    pub opaque: BTreeSet<String>,
    pub warnings: Vec<Warning>,
}

impl Discovery {
    /// Embedded text is fixed when a binary is built, so a test sees such an edit only in a build of its own.
    pub fn is_embedded(&self, mutant: usize) -> bool {
        let path = &self.files[self.sites[mutant].file].analysis.path;
        self.scope.graph.own().any(|package| {
            let name = path.strip_prefix(&package.dir);
            name.is_ok_and(|name| package.embedded_names().any(|embedded| name == embedded))
        })
    }
}

/// What the helper made of the scope.
#[derive(Default)]
struct Analysed {
    packages: Vec<protocol::Analysis>,
    /// Packages with a file that must stay as it is.
    verbatim: BTreeSet<String>,
}

pub async fn discover(workspace: &Workspace, purpose: Purpose) -> Result<(Catalog, Discovery)> {
    let (mut scope, Analysed { packages, verbatim: mut opaque }) =
        resolve_and_analyse(workspace, purpose).await?;
    let mut catalog = Catalog { skips: std::mem::take(&mut scope.skips), ..Catalog::default() };
    let mut files = Vec::new();
    for result in packages {
        let package = scope.graph.get(&result.import_path).expect("the helper answers for what it was asked");
        if let Some(error) = result.errors.first() {
            catalog.skips.extend(skip_unless_broken(workspace, &scope, package, error).await?);
            opaque.insert(result.import_path);
            continue;
        }
        files.extend(result.files.into_iter().map(|analysis| AnalysedFile {
            package: package.import_path.clone(),
            path: package.relative_path(analysis.path.file_name().unwrap_or_default()),
            analysis,
        }));
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let sites = fill_catalog(&mut catalog, &mut files, &scope.changed, &workspace.settings.mutants)?;
    let warnings = scope.left_out.iter().map(|package| left_out(package, "do not compile"));
    let warnings =
        warnings.chain(files.iter().flat_map(|file| helper::warnings(&file.path, &file.analysis))).collect();
    Ok((catalog, Discovery { scope, files, sites, opaque, warnings }))
}

async fn resolve_and_analyse(workspace: &Workspace, purpose: Purpose) -> Result<(Scope, Analysed)> {
    if workspace.settings.narrowing.changes.as_ref().is_some_and(Changes::is_empty) {
        return Ok((Scope::resolve(workspace).await?, Analysed::default()));
    }
    let (program, mut scope) = tokio::try_join!(helper::ensure_built(workspace), Scope::resolve(workspace))?;
    let analyse = async |scope: &Scope| {
        let suites = (purpose == Purpose::Running).then(|| scope.suites(&scope.mutated, &workspace.settings));
        let request = request::prepare(workspace, scope, suites.as_deref()).await?;
        let has_verbatim_file = |package: &&protocol::Package| {
            let files = package.source.iter().flat_map(|s| [&s.files, &s.test_files, &s.xtest_files]);
            files.flatten().any(|file| file.verbatim)
        };
        let verbatim = request.packages.iter().filter(has_verbatim_file).map(|p| p.import_path.to_owned());
        let verbatim = verbatim.collect();
        Ok::<_, Error>(Analysed { packages: helper::analyse(workspace, &program, &request).await?, verbatim })
    };
    let mut analysed = analyse(&scope).await;
    let may_not_compile = match &analysed {
        Ok(analysed) => analysed.packages.iter().any(|package| !package.errors.is_empty()),
        Err(error) => error.code == Code::DoesNotCompile,
    };
    if may_not_compile && purpose == Purpose::Running && scope.leave_out_broken_bystanders(workspace).await? {
        analysed = analyse(&scope).await;
    }
    Ok((scope, analysed?))
}

/// The compiler has the last word on a package that go/types refuses.
async fn skip_unless_broken(
    workspace: &Workspace,
    scope: &Scope,
    package: &Package,
    error: &str,
) -> Result<Vec<Skip>> {
    let compiled = workspace.go("list").args(["-export", &package.import_path]).capture().await?;
    if !compiled.success {
        return Err(does_not_compile(&workspace.in_user_terms(&compiled.stderr)));
    }
    let explanation = format!("the package compiles, but go/types says: {}", workspace.in_user_terms(error));
    let paths = package
        .source_files()
        .map(|name| package.relative_path(name))
        .filter(|path| scope.files.contains(path));
    Ok(paths.map(|path| Skip::whole_file(path, "not-analysed", &explanation)).collect())
}

fn fill_catalog(
    catalog: &mut Catalog,
    files: &mut [AnalysedFile],
    changed: &Changed,
    prefixes: &[String],
) -> Result<Vec<Site>> {
    let families: HashMap<&str, &str> = rules::all().map(|(rule, family)| (rule, family.name)).collect();
    let mut sites = Vec::new();
    // The ledger's commands name thousands.
    let mut named: HashMap<&str, usize> = prefixes.iter().map(|prefix| (prefix.as_str(), 0)).collect();
    let lengths: BTreeSet<usize> = prefixes.iter().map(String::len).collect();
    for (index, file) in files.iter_mut().enumerate() {
        catalog.skips.extend(file.analysis.skips.drain(..).map(|skip| {
            let protocol::Skip { rule, line, column, reason, explanation } = skip;
            Skip { path: file.path.clone(), line, column, rule, reason, explanation }
        }));
        let mut found = std::mem::take(&mut file.analysis.mutants);
        found.sort_by_key(|mutant| (mutant.start, mutant.end));
        let copy: &Utf8PathBuf = &file.analysis.path;
        let source = if found.is_empty() { String::new() } else { files::read_text(copy)? };
        let known = sites.len();
        let mut first_twins = HashMap::new();
        for mutant in found {
            let original = &source[mutant.start..mutant.end];
            let last_line = mutant.line + original.trim_end().matches('\n').count() as u32;
            if !changed.holds(&file.path, mutant.line..=last_line) {
                continue;
            }
            let (id, display_id) = Mutant::identify(
                &file.package,
                copy.file_name().unwrap_or_default(),
                &mutant.rule,
                &mutant.identity,
            );
            let mut is_chosen = prefixes.is_empty();
            for prefix in lengths.iter().filter_map(|&length| id.get(..length)) {
                is_chosen |= named.get_mut(prefix).map(|count| *count += 1).is_some();
            }
            if !is_chosen {
                continue;
            }
            let fixups = mutant.fixups.into_iter().map(|f| Edit {
                start_byte: f.start,
                end_byte: f.end,
                replacement: f.text,
            });
            let first_twin = mutant.twins.map(|group| *first_twins.entry(group).or_insert(sites.len()));
            let twin_of = first_twin.filter(|&first| first < sites.len());
            sites.push(Site {
                file: index,
                guard: mutant.guard,
                function: mutant.function,
                table: mutant.table,
                sameness: mutant.sameness,
                twin_of,
            });
            catalog.mutants.push(Mutant {
                id,
                display_id,
                path: file.path.clone(),
                package: file.package.clone(),
                declaration: mutant.declaration,
                family: families.get(mutant.rule.as_str()).copied().unwrap_or(rules::CUSTOM).to_owned(),
                rule: mutant.rule,
                line: mutant.line,
                column: mutant.column,
                start_byte: mutant.start,
                end_byte: mutant.end,
                original: original.to_owned(),
                replacement: mutant.text,
                fixups: fixups.collect(),
                same_as: twin_of.map(|first| catalog.mutants[first].id.clone()),
            });
        }
        if sites.len() > known {
            catalog.sources.insert(file.path.clone(), source);
        }
    }
    catalog.skips.retain(|skip| changed.holds_skip(skip));
    catalog.skips.sort();
    prefixes.iter().try_for_each(|prefix| names_one_mutant(prefix, named[prefix.as_str()])).map(|()| sites)
}

fn names_one_mutant(typed: &str, matches: usize) -> Result<()> {
    prefix::sole(typed, 0..matches, Code::EmptySelection)?.map(drop).ok_or_else(|| {
        let fix = "`go-mutants list` shows the IDs; a rule of another profile needs its --profile";
        Error::new(
            Code::EmptySelection,
            format!("no mutant in scope has an ID that starts with `{typed}`"),
            fix,
        )
    })
}
