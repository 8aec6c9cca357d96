//! Times each module's tests with idle guards against the same tests built plain.

use std::fs;
use std::process::Command;
use std::time::Duration;

use go_mutants::api::{ExecRequest, OpenOptions, Outcome, PrepareOptions, Workspace};

use crate::module::Module;
use crate::subject::Subject;
use crate::timed::Timed;

/// Its mutant can be switched on and leave every guard that runs idle.
const NEVER_CALLED: &str = "\nfunc neverCalled(a int) int { return a - 31415926 }\n";
const RUNS: usize = 3;

/// The best times of the first package's tests, plain and with guards.
async fn measure(module: &Module) -> (f64, f64) {
    let (file, text) = module.files.first().expect("the module has a package");
    fs::write(file, format!("{text}{NEVER_CALLED}")).unwrap();
    let (binary, package) = (module.directory.with_extension("test"), file.parent().unwrap());
    let mut build = Command::new("go");
    Timed::run(build.args(["test", "-vet=off", "-c", "-o"]).arg(&binary).current_dir(package)).succeeded();

    let workspace =
        Workspace::open(module.directory.to_str().unwrap(), OpenOptions::default()).await.unwrap();
    let verify = go_mutants::api::Command { argv: vec!["true".into()], ..Default::default() };
    let session = workspace.prepare(PrepareOptions { verify, ..Default::default() }).await.unwrap();
    let mut mutants = session.catalog().mutants.iter();
    let idle = mutants.find(|m| file.ends_with(&m.path) && m.start_byte > text.len()).unwrap();
    let request = ExecRequest {
        mutant: idle.id.clone(),
        package: idle.package.clone(),
        timeout: Duration::from_secs(600),
        ..Default::default()
    };
    let (mut plain, mut guarded) = (f64::MAX, f64::MAX);
    for _ in 0..RUNS {
        plain = plain.min(Timed::run(Command::new(&binary).current_dir(package)).succeeded().seconds);
        let result = session.exec(request.clone()).await.unwrap();
        assert!(result.outcome == Outcome::Survived && !result.rebuilt, "{result:?}");
        guarded = guarded.min(result.duration.as_secs_f64());
    }
    session.close().await.unwrap();
    (plain, guarded)
}

pub fn print(subjects: &[Subject]) {
    crate::print_heading(&["Module", "Plain s", "With guards s", "Ratio"]);
    for subject in subjects {
        let module = Module::copy(subject);
        let (plain, guarded) = crate::block_on(measure(&module));
        println!("| {} | {plain:.3} | {guarded:.3} | {:.2} |", module.name, guarded / plain);
    }
}
