//! Times a whole run with no cached verdict, against one `go test` and against gremlins.

use std::path::PathBuf;
use std::time::Duration;

use go_mutants::report::documents::RunReport;
use go_mutants::verdict::Outcome;

use crate::gremlins;
use crate::module::Module;
use crate::timed::{Timed, median_of_quick};

fn after_an_edit(module: &Module, args: &str) -> Timed {
    median_of_quick(|| {
        module.edit_each_package();
        module.go_mutants(args)
    })
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// The time that test processes ran, by what came of them.
pub fn profile(report: &RunReport) -> String {
    let seconds = |outcome| {
        let verdicts = report.mutants.iter().map(|judged| &judged.verdict);
        let spent = verdicts.filter(|verdict| verdict.outcome == outcome).map(|verdict| verdict.duration_ms);
        format!("{:.1}", spent.sum::<u64>() as f64 / 1000.0)
    };
    [Outcome::Killed, Outcome::TimedOut, Outcome::Survived].map(seconds).join(" / ")
}

/// gremlins gets `peer_cap` for each module, and is left out without one.
pub fn print(modules: &[PathBuf], jobs: usize, peer_cap: Option<Duration>) {
    let mut columns = vec!["Module", "Mutants", "Floor s", "Run s", "Run / floor", "Peak MB", "Phases ms"];
    columns.extend(["Killed / timed out / survived s", "Own CPU ms a process (processes)"]);
    if peer_cap.is_some() {
        columns.extend(["gremlins s (judged of runnable)", "unleash s (judged)"]);
        columns.extend(["gremlins / run", "gremlins / unleash"]);
    }
    crate::print_heading(&columns);
    let (mut over_floor, mut under_peer) = (Vec::new(), Vec::new());
    for path in modules {
        let module = Module::copy(path);
        let floor = module.floor();
        let run = after_an_edit(&module, &format!("run --json --report none --cache off --jobs {jobs}"));
        let report = run.report();
        let (timing, processes) = (&report.timing, report.timing.test_processes);
        let phases = timing.phases_ms.iter().map(|(phase, time)| format!("{phase:?} {time}").to_lowercase());
        let own = run.own_cpu.map_or(f64::NAN, |cpu| cpu.as_secs_f64() * 1000.0 / processes as f64);
        over_floor.push(run.seconds / floor);
        let mut cells = vec![module.name.clone(), report.summary.total.to_string()];
        cells.extend([floor, run.seconds, run.seconds / floor].map(|figure| format!("{figure:.2}")));
        cells.extend([run.peak_megabytes(), phases.collect::<Vec<_>>().join(", "), profile(&report)]);
        cells.push(format!("{own:.2} ({processes})"));
        if let Some(cap) = peer_cap {
            let matched = after_an_edit(&module, &format!("unleash --workers {jobs}"));
            let peer =
                gremlins::recorded_or_run(&module, jobs, cap, gremlins::count(&matched, &["TIMED OUT"]));
            let (seconds, about) =
                (peer.projected_seconds(), if peer.judged < peer.runnable { "~" } else { "" });
            under_peer.push(seconds / matched.seconds);
            cells.push(format!("{about}{seconds:.0} ({} of {})", peer.judged, peer.runnable));
            cells.push(format!("{:.2} ({})", matched.seconds, gremlins::count(&matched, &gremlins::JUDGED)));
            cells.extend([run, matched].map(|ours| format!("{about}{:.0}", seconds / ours.seconds)));
        }
        println!("| {} |", cells.join(" | "));
    }
    println!("\nGeometric mean of run / floor: {:.1}", geometric_mean(&over_floor));
    if peer_cap.is_some() {
        println!(
            "Geometric mean of gremlins / unleash, projections (~) included: {:.0}",
            geometric_mean(&under_peer)
        );
    }
}
