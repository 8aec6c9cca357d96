//! Times reruns with the cache: unchanged, after an edit to a function, and after adding a test.

use std::fs;

use go_mutants::event::Phase;
use go_mutants::report::documents::{JudgedMutant, RunReport};
use go_mutants::verdict::{Outcome, Survival};

use crate::module::Module;
use crate::subject::Subject;
use crate::timed::{Timed, median_of_quick};

struct Rerun {
    seconds: f64,
    /// The share of those that went on survivors which had to be confirmed again.
    confirming: f64,
}

fn run(module: &Module, jobs: usize) -> Timed {
    module.judge(&format!("--jobs {jobs}"))
}

fn rerun(module: &Module, jobs: usize) -> Rerun {
    let timed = run(module, jobs);
    let report = timed.report();
    let spent = |wanted: fn(&JudgedMutant) -> bool| -> f64 {
        report
            .mutants
            .iter()
            .filter(|judged| !judged.cached && wanted(judged))
            .map(|judged| judged.verdict.duration_ms as f64)
            .sum()
    };
    let surviving = spent(|judged| judged.verdict.outcome == Outcome::Survived);
    // The later phases overlap, so none of them alone is the time in which mutants ran.
    let executing = report.timing.phases_ms.range(Phase::Build..).map(|(_, &time)| time as f64).sum::<f64>();
    let confirming = (surviving / jobs as f64).min(executing * surviving / spent(|_| true).max(1.0)) / 1000.0;
    eprintln!(
        "{}: {:.1} s, {confirming:.1} s confirming, {} of {} cached",
        module.name, timed.seconds, report.summary.cached, report.summary.total
    );
    Rerun { seconds: timed.seconds, confirming }
}

/// Puts a statement that does nothing at the end of a line that opens a covered function.
fn edit_a_function(module: &Module, cold: &RunReport, random: &mut fastrand::Rng) {
    let covered = cold.mutants.iter().filter(|judged| judged.verdict.survival != Some(Survival::Uncovered));
    let mut openings: Vec<(&String, usize)> = covered
        .filter_map(|judged| {
            let before = &cold.sources[&judged.mutant.path][..judged.mutant.start_byte];
            let opening = before
                .rfind("\nfunc ")
                .filter(|&at| !before[at..].contains("\n}") && before[at..].contains(" {\n"))?;
            Some((
                &judged.mutant.path,
                before[..opening + before[opening..].find(" {\n")?].matches('\n').count(),
            ))
        })
        .collect();
    openings.dedup();
    let (path, line) = random.choice(openings).expect("some function is covered");
    let path = module.directory.join(path);
    let mut lines: Vec<String> = fs::read_to_string(&path).unwrap().split('\n').map(str::to_owned).collect();
    lines[line] += &format!(" _ = {};", random.u16(..));
    fs::write(path, lines.join("\n")).unwrap();
}

fn add_a_test(module: &Module, cold: &RunReport) {
    let (path, source) = cold.sources.iter().max_by_key(|(_, source)| source.len()).unwrap();
    let package = source.lines().find(|line| line.starts_with("package ")).unwrap();
    let test = format!("{package}\n\nimport \"testing\"\n\nfunc TestAddedByTheBenchmark(*testing.T) {{}}\n");
    fs::write(module.directory.join(path).with_file_name("added_test.go"), test).unwrap();
}

pub fn print(subjects: &[Subject], jobs: usize, edits: usize) {
    crate::print_heading(&[
        "Module",
        "Floor s",
        "Cold s",
        "Peak MB",
        "Unchanged s (processes)",
        "Allowed s",
        "Median edit s (confirming)",
        "Worst edit s (confirming)",
        "Added test s (confirming)",
    ]);
    for subject in subjects {
        let module = Module::copy(subject);
        let (floor, cold) = (module.floor(), run(&module, jobs));
        let (unchanged, report) = (median_of_quick(|| run(&module, jobs)), cold.report());
        eprintln!(
            "{}: {:.1} s cold, {} s by outcome",
            module.name,
            cold.seconds,
            crate::whole::profile(&report)
        );
        let mut random = fastrand::Rng::with_seed(1);
        let edited = |_| {
            edit_a_function(&module, &report, &mut random);
            rerun(&module, jobs)
        };
        let mut reruns: Vec<Rerun> = (0..edits).map(edited).collect();
        reruns.sort_by(|a, b| (a.seconds - a.confirming).total_cmp(&(b.seconds - b.confirming)));
        add_a_test(&module, &report);
        let shown = [&reruns[edits / 2], &reruns[edits - 1], &rerun(&module, jobs)]
            .map(|Rerun { seconds, confirming }| format!("{seconds:.1} ({confirming:.1})"));
        println!(
            "| {} | {floor:.1} | {:.1} | {} | {:.2} ({}) | {:.1} | {} |",
            module.name,
            cold.seconds,
            cold.peak_megabytes(),
            unchanged.seconds,
            unchanged.report().timing.test_processes,
            2.0 * floor + cold.seconds / 10.0,
            shown.join(" | ")
        );
    }
}
