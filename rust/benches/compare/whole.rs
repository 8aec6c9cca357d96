//! Times a whole run with no cached verdict, against one `go test` and against the peers.

use std::time::Duration;

use go_mutants::report::documents::RunReport;
use go_mutants::verdict::Outcome;

use crate::module::Module;
use crate::peer::{Peer, Terms};
use crate::subject::Subject;
use crate::timed::{Timed, median_of_quick};
use crate::{assay, gremlins};

/// How many times the floor and the needed work together a run may take, where those rule a target out.
const ACCEPTED_MISS: f64 = 1.5;

fn after_an_edit(module: &Module, run: impl Fn() -> Timed) -> Timed {
    median_of_quick(|| {
        module.edit_each_package();
        run()
    })
}

fn geometric_mean(ratios: &[f64]) -> String {
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    if ratios.is_empty() { "none".to_owned() } else { format!("{mean:.1}, of {}", ratios.len()) }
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

const OWN_COLUMNS: [&str; 11] = [
    "Module",
    "Mutants",
    "Floor s",
    "Run s",
    "Run / floor",
    "Needed work s",
    "Accepted miss s",
    "Peak MB",
    "Phases ms",
    "Killed / timed out / survived s",
    "Own CPU ms a process (processes)",
];

fn own_cells(module: &Module, floor: f64, run: &Timed, jobs: usize) -> Vec<String> {
    let report = run.report();
    let (timing, processes) = (&report.timing, report.timing.test_processes);
    let phases = timing.phases_ms.iter().map(|(phase, time)| format!("{phase:?} {time}").to_lowercase());
    let own = run.own_cpu.map_or(f64::NAN, |cpu| cpu.as_secs_f64() * 1000.0 / processes as f64);
    let work = Duration::from_micros(timing.needed_work_us).as_secs_f64();
    let figures =
        [floor, run.seconds, run.seconds / floor, work, ACCEPTED_MISS * (floor + work / jobs as f64)];
    let mut cells = vec![module.name.clone(), report.summary.total.to_string()];
    cells.extend(figures.map(|figure| format!("{figure:.2}")));
    cells.extend([run.peak_megabytes(), phases.collect::<Vec<_>>().join(", "), profile(&report)]);
    cells.push(format!("{own:.2} ({processes})"));
    cells
}

/// One peer's part of the table.
struct Comparison<'a> {
    peer: Peer,
    terms: &'a Terms,
    ratios: Vec<f64>,
}

impl Comparison<'_> {
    fn columns(&self) -> &'static [&'static str] {
        match self.peer {
            Peer::Assay => &["assay s", "assay's mutants", "assay / run"],
            Peer::Gremlins => &[
                "gremlins s (judged of runnable)",
                "unleash s (judged)",
                "gremlins / run",
                "gremlins / unleash",
            ],
        }
    }

    fn cells(&mut self, module: &Module, run: &Timed) -> Vec<String> {
        let cells = match self.peer {
            Peer::Assay => self.assay_cells(module, run),
            Peer::Gremlins => self.gremlins_cells(module, run),
        };
        let mut cells = cells.unwrap_or_else(|| vec!["failed".to_owned()]);
        cells.resize(self.columns().len(), String::new());
        cells
    }

    fn assay_cells(&mut self, module: &Module, run: &Timed) -> Option<Vec<String>> {
        let assay::Measured { seconds, mutants } = assay::recorded_or_run(module, self.terms)?;
        let ratio = seconds / run.seconds;
        self.ratios.extend(mutants.map(|_| ratio));
        Some(match mutants {
            Some(mutants) => vec![format!("{seconds:.2}"), mutants.to_string(), format!("{ratio:.1}")],
            None => vec![format!("over {seconds:.0}"), "unfinished".to_owned(), format!("over {ratio:.1}")],
        })
    }

    fn gremlins_cells(&mut self, module: &Module, run: &Timed) -> Option<Vec<String>> {
        let unleash = gremlins::unleash_args(module, self.terms.jobs);
        let matched = after_an_edit(module, || module.go_mutants(&unleash));
        let count = |statuses: &[&str]| gremlins::count(&String::from_utf8_lossy(&matched.stdout), statuses);
        let peer = gremlins::recorded_or_run(module, self.terms, count(&["TIMED OUT"]))?;
        let (seconds, about) = (peer.projected_seconds(), if peer.judged < peer.runnable { "~" } else { "" });
        self.ratios.push(seconds / matched.seconds);
        let mut cells = vec![format!("{about}{seconds:.0} ({} of {})", peer.judged, peer.runnable)];
        cells.push(format!("{:.2} ({})", matched.seconds, count(&gremlins::JUDGED)));
        cells.extend([run, &matched].map(|ours| format!("{about}{:.0}", seconds / ours.seconds)));
        Some(cells)
    }

    fn conclusion(&self) -> String {
        let what = match self.peer {
            Peer::Assay => "assay / run, where assay finished",
            Peer::Gremlins => "gremlins / unleash, projections (~) included",
        };
        format!("Geometric mean of {what}: {}", geometric_mean(&self.ratios))
    }
}

pub fn print(subjects: &[Subject], peers: &[Peer], terms: &Terms) {
    let jobs = terms.jobs;
    let mut comparisons: Vec<_> =
        peers.iter().map(|&peer| Comparison { peer, terms, ratios: Vec::new() }).collect();
    let columns = OWN_COLUMNS.iter().chain(comparisons.iter().flat_map(Comparison::columns));
    crate::print_heading(&columns.copied().collect::<Vec<_>>());
    let mut over_floor = Vec::new();
    for subject in subjects {
        let module = Module::copy(subject);
        let floor = module.floor();
        let options = format!("--report none --cache off --jobs {jobs}");
        let run = after_an_edit(&module, || module.judge(&options));
        over_floor.push(run.seconds / floor);
        let mut cells = own_cells(&module, floor, &run, jobs);
        cells.extend(comparisons.iter_mut().flat_map(|comparison| comparison.cells(&module, &run)));
        println!("| {} |", cells.join(" | "));
    }
    println!("\nGeometric mean of run / floor: {}", geometric_mean(&over_floor));
    comparisons.iter().for_each(|comparison| println!("{}", comparison.conclusion()));
}
