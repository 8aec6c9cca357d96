//! Makes, from a seed, a small module whose tests share state.
//!
//! `scenarios` picks what the tests do, `layout` arranges that into tests and subtests, and a simulation
//! of the unmutated code supplies each expected value. So the tests always pass, even where two scenarios
//! use one store. No result depends on timing, with or without a mutant.

mod functions;
mod layout;
mod scenarios;
mod steps;
mod stores;

use std::collections::BTreeSet;

use fastrand::Rng;

use scenarios::Program;
use stores::Kind;

/// With these rules, each function has as many mutants as `Function::mutants` says.
const RULES: &str =
    "add-to-sub sub-to-add mul-to-div negate-condition delete-call-statement delete-assignment";

/// The module, as an [`Archive`](crate::archive::Archive)'s text.
pub fn module(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (program, scenarios) = scenarios::choose(&mut rng);
    let tests = layout::render(&layout::arrange(scenarios, &program, &mut rng), &program);
    let uses = |kind| program.stores.iter().any(|store| store.kind == kind);

    let operators: String = RULES.split(' ').map(|rule| format!(" --operator {rule}")).collect();
    let mut text = format!("args: --include **/work.go{operators}\n");
    if !uses(Kind::WorkspaceModule) || rng.bool() {
        text += "dir: app\n";
    }
    let mut add = |name: &str, content: &str| text += &format!("-- {name} --\n{content}");
    let go_mod = |name: &str| format!("module example.test/{name}\n\ngo 1.22\n");
    let mut requirement = "";
    if uses(Kind::Dependency) {
        requirement = "\nrequire example.test/dep v0.0.0\n\nreplace example.test/dep => ../dep\n";
        add("dep/go.mod", &go_mod("dep"));
        add("dep/dep.go", stores::DEPENDENCY);
    }
    if uses(Kind::WorkspaceModule) {
        add("go.work", "go 1.22\n\nuse (\n\t./app\n\t./lib\n)\n");
        add("lib/go.mod", &go_mod("lib"));
        add("lib/lib.go", stores::WORKSPACE_MODULE);
    }
    add("app/go.mod", &(go_mod("app") + requirement));
    add("app/state.go", &state_file(&program));
    add("app/work.go", &work_file(&program));
    add("app/work_test.go", &tests);
    if uses(Kind::TemporaryFile) {
        add("app/main_test.go", stores::TEST_MAIN);
    }
    text
}

fn go_file<'a>(imports: impl IntoIterator<Item = &'a str>, code: &str) -> String {
    let imports: BTreeSet<_> = imports.into_iter().collect();
    let imports: String = imports.iter().map(|path| format!("\nimport \"{path}\"\n")).collect();
    format!("package app\n{imports}{code}")
}

fn state_file(Program { stores, .. }: &Program) -> String {
    let code: String = stores.iter().map(|store| store.declarations()).collect();
    go_file(stores.iter().flat_map(|store| store.imports()), &format!("\nvar scratch string\n{code}"))
}

fn work_file(program: &Program) -> String {
    let code: String = program.functions.iter().enumerate().map(|(i, it)| it.source(i)).collect();
    go_file(code.contains("sync.").then_some("sync"), &code)
}

#[test]
fn a_seed_always_gives_the_same_module_and_seeds_differ() {
    assert_eq!(module(7), module(7));
    assert_eq!((1..=50).map(module).collect::<BTreeSet<_>>().len(), 50);
}

#[test]
fn a_hundred_seeds_use_every_way_to_share_state() {
    let all: String = (1..=100).map(module).collect();
    let signs = "os.Setenv os.WriteFile TestMain log.SetFlags flag.Set dep.Set lib.Values time.AfterFunc \
                 chan sync.Once t.Run t.Parallel time.Sleep";
    let missing: Vec<_> = signs.split(' ').filter(|sign| !all.contains(sign)).collect();
    assert_eq!(missing, [""; 0]);
}
