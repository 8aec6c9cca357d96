//! Tells the helper what to type-check from source, and where the rest is compiled.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use camino::Utf8PathBuf;

use super::protocol::{self, Request, Source, SourceFile};
use super::scope::Scope;
use crate::catalog::rules::{self, Profile};
use crate::error::{Code, Error, Result};
use crate::go::packages::{self, Package};
use crate::workspace::Workspace;

/// The directory in each module, seen only through the overlay, that holds the guard runtime. The
/// underscore hides it from `./...`.
pub const RUNTIME: &str = "_gomutants";

/// cgo's generated declarations import these.
const CGO_IMPORTS: [&str; 2] = ["runtime/cgo", "syscall"];

pub fn does_not_compile(output: &str) -> Error {
    Error::new(Code::DoesNotCompile, "the code does not compile", "make `go test` build it first")
        .with_output(output)
}

/// `suites` is `None` for a listing.
pub async fn prepare<'a>(
    workspace: &'a Workspace,
    scope: &'a Scope,
    suites: Option<&[&'a Package]>,
) -> Result<Request<'a>> {
    let with_tests = suites.unwrap_or_default();
    let test_imports =
        with_tests.iter().flat_map(|suite| suite.imports_with_tests().chain([&suite.import_path]));
    let needed = scope.graph.closure(scope.mutated.iter().chain(test_imports));
    if let Some(problem) = needed.iter().find_map(|package| package.error.as_ref()) {
        let words = format!("{}: {}", problem.pos, problem.err);
        return Err(does_not_compile(&workspace.in_user_terms(words.trim_start_matches(": "))));
    }

    // Export data that mentions one of our packages would bring a second copy of its types.
    let mut from_source: HashSet<&str> = HashSet::new();
    let mut sources = Vec::new();
    for package in &needed {
        if package.is_own() || package.imports.iter().any(|import| from_source.contains(import.as_str())) {
            from_source.insert(&package.import_path);
            sources.push(*package);
        }
    }
    let imports =
        sources.iter().flat_map(|p| &p.imports).chain(with_tests.iter().flat_map(|p| p.imports_with_tests()));
    let imports =
        imports.flat_map(|path| if path == "C" { CGO_IMPORTS.to_vec() } else { vec![path.as_str()] });
    let compiled: BTreeSet<&str> =
        imports.filter(|path| !from_source.contains(path) && *path != "unsafe").collect();
    let with_cgo =
        sources.iter().filter(|p| !p.cgo_files.is_empty()).map(|p| p.import_path.as_str()).collect();
    let (exports, cgo) = tokio::try_join!(
        list(workspace, ["-export", "-json=ImportPath,Export,Error"], &compiled),
        list(workspace, ["-compiled", "-json=ImportPath,CompiledGoFiles,Error"], &with_cgo),
    )?;

    // A file with guards is embedded with them, which a test that uses the text would notice.
    let embedders = scope.graph.own().filter(|package| !package.embeds_code_by_accident());
    let embedded: HashSet<Utf8PathBuf> = embedders.flat_map(Package::embedded).collect();
    let tested: HashSet<&str> = with_tests.iter().map(|suite| suite.import_path.as_str()).collect();
    let describe = |package: &'a Package| {
        let file = |name: &String| SourceFile {
            path: package.dir.join(name),
            mutate: package.is_own() && scope.files.contains(&package.relative_path(name)),
            verbatim: embedded.contains(&package.dir.join(name)),
        };
        let tests = |names: &[String]| {
            names.iter().filter(|_| tested.contains(package.import_path.as_str())).map(file).collect()
        };
        let generated = cgo.get(&package.import_path).map(|listed| &listed.compiled_go_files);
        let source = Source {
            // A go.mod without a `go` line means 1.16.
            go_version: format!(
                "go{}",
                if package.module.go_version.is_empty() { "1.16" } else { &package.module.go_version }
            ),
            runtime: if package.is_own() {
                format!("{}/{RUNTIME}", package.module.path)
            } else {
                String::new()
            },
            files: package.source_files().map(file).collect(),
            test_files: tests(&package.test_go_files),
            xtest_files: tests(&package.x_test_go_files),
            // The plain Go files come first, and the declarations first of what cgo generates.
            cgo_types: generated
                .and_then(|files| files.get(package.go_files.len()))
                .cloned()
                .unwrap_or_default(),
            import_map: &package.import_map,
        };
        protocol::Package { import_path: &package.import_path, export: String::new(), source: Some(source) }
    };
    let export = |import_path: &'a str| {
        let export = exports.get(import_path).map(|listed| listed.export.clone()).unwrap_or_default();
        protocol::Package { import_path, export, source: None }
    };
    let settings = &workspace.settings;
    let as_gremlins = settings.as_gremlins || settings.profile == Profile::Gremlins;
    let operators = settings.operator_names();
    // A census counts as gremlins does, and must know the mutants of runs with `--race` too.
    let has_race_rules = workspace.command.has_build_flag("-race") || settings.as_gremlins;
    Ok(Request {
        schema: protocol::SCHEMA,
        goarch: &workspace.toolchain.env.goarch,
        rules: rules::offered(settings.profile, &operators, has_race_rules)?,
        mutators: if operators.is_empty() && !as_gremlins {
            vec![rules::CUSTOM.to_owned()]
        } else {
            operators
        },
        groups: groups(),
        skip_noise: !as_gremlins,
        skip_calls: &settings.skip_calls,
        explain_line: settings.explain_line.unwrap_or(0),
        constants: settings.profile == Profile::All,
        as_gremlins,
        instrument: suites.is_some(),
        packages: compiled.into_iter().map(export).chain(sources.into_iter().map(describe)).collect(),
    })
}

/// The rules for each name that an ignore comment may use: ours, and other tools' operators.
pub fn groups() -> BTreeMap<&'static str, Vec<&'static str>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (rule, family) in rules::all() {
        groups.entry(rule).or_default().push(rule);
        groups.entry(family.name).or_default().push(rule);
    }
    for (operator, ours) in rules::peer_operators() {
        let rules: Vec<_> = ours.iter().flat_map(|name| groups[name].clone()).collect();
        groups.entry(operator).or_default().extend(rules);
    }
    groups
}

async fn list(
    workspace: &Workspace,
    flags: [&str; 2],
    paths: &BTreeSet<&str>,
) -> Result<HashMap<String, Package>> {
    if paths.is_empty() {
        return Ok(HashMap::new());
    }
    let listed = packages::list(workspace.go("list").args(["-e"]).args(flags).args(paths), |words| {
        workspace.in_user_terms(words)
    })
    .await?;
    if let Some(problem) = listed.iter().find_map(|package| package.error.as_ref()) {
        return Err(does_not_compile(&workspace.in_user_terms(&problem.err)));
    }
    Ok(listed.into_iter().map(|package| (package.import_path.clone(), package)).collect())
}
