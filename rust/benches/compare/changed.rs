//! Times `--changed`, with no verdict cached, against `go test` after the same edit of twenty lines.

use std::collections::BTreeMap;
use std::fs;

use go_mutants::catalog::Mutant;

use crate::module::Module;
use crate::subject::Subject;

const LINES: usize = 20;

/// Puts a comment on each line from `first` on, and adds a last line that changes the compiled package.
/// Each call gives another text, so that no build finds its work done.
fn edit(original: &str, first: usize) -> String {
    let stamp = fastrand::u64(..);
    let mark = |(number, line): (usize, &str)| match (first..first + LINES - 1).contains(&number) {
        true => format!("{line} // {stamp}\n"),
        false => format!("{line}\n"),
    };
    (1..).zip(original.lines()).map(mark).collect::<String>() + &format!("var Edit{stamp} = 1\n")
}

pub fn print(subjects: &[Subject], jobs: usize, edits: usize) {
    crate::print_heading(&["Module", "Edit", "Mutants", "Survived", "go test s", "--changed s", "Ratio"]);
    for subject in subjects {
        let module = Module::copy(subject);
        module.commit();
        module.go_test("");
        let list = format!("list --json --profile balanced {}", subject.packages());
        let mut listed: BTreeMap<String, serde_json::Value> =
            serde_json::from_slice(&module.go_mutants(&list).stdout).unwrap();
        let mut mutants: Vec<Mutant> = serde_json::from_value(listed.remove("mutants").unwrap()).unwrap();
        fastrand::Rng::with_seed(1).shuffle(&mut mutants);
        // A comment would change what a raw string says.
        let places = mutants.iter().filter_map(|mutant| {
            let (text, first) =
                (fs::read_to_string(module.directory.join(&mutant.path)).ok()?, mutant.line as usize);
            let plain =
                text.lines().skip(first - 1).take(LINES - 1).filter(|line| !line.contains('`')).count();
            (plain == LINES - 1).then_some((&mutant.path, first, text))
        });
        for (path, first, original) in places.take(edits) {
            let write = |text: &str| fs::write(module.directory.join(path), text).unwrap();
            write(&edit(&original, first));
            let floor = module.go_test("").seconds;
            write(&edit(&original, first));
            let timed = module.judge(&format!("--changed=HEAD --cache off --jobs {jobs}"));
            write(&original);
            let figures = timed.report().summary;
            println!(
                "| {} | {path}:{first} | {} | {} | {floor:.1} | {:.1} | {:.1} |",
                module.name,
                figures.total,
                figures.survived,
                timed.seconds,
                timed.seconds / floor
            );
        }
    }
}
