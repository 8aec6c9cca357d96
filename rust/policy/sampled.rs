//! The gates on a run that judged only a sample. One passes only if all of its figure's 95% interval does.

use std::collections::{HashMap, HashSet};

use super::survivors::KILL_OR_ACCEPT;
use crate::error::{Code, Warning};
use crate::report::documents::{JudgedMutant, RunReport, Status};
use crate::report::figures::Figures;
use crate::report::gates::FloorState;
use crate::report::sample::{Ratio, Sample};
use crate::wording::{self, count};

const JUDGE_MORE: &str = "raise `--budget`, or leave it out";

/// A figure that a sample does not show to reach its threshold.
struct Shortfall {
    is_certain: bool,
    /// The interval, in words.
    interval: String,
}

impl Shortfall {
    fn of(sample: &Sample, figure: fn(&Figures) -> Ratio, is_enough: impl Fn(Ratio) -> bool) -> Option<Self> {
        let ends @ [worst, best] = sample.interval(|figures| figures.proven(figure));
        let interval = wording::interval(ends.map(|end| end.percent().unwrap_or_default()));
        (!is_enough(worst)).then(|| Self { is_certain: !is_enough(best), interval })
    }

    fn failure(&self, figure: &str, threshold: &str, [below, undecided]: [Code; 2]) -> Warning {
        let range = format!("{figure} is from {} by the sample", self.interval);
        match self.is_certain {
            true => Warning::new(below, format!("{range}, below {threshold}"), KILL_OR_ACCEPT),
            false => {
                Warning::new(undecided, format!("{range}, which does not decide {threshold}"), JUDGE_MORE)
            }
        }
    }
}

/// For a run in which nothing that was judged fails the gate. No sample shows that nothing else would.
pub fn strict(report: &RunReport) -> Option<Warning> {
    let old: HashSet<&String> =
        report.gates.baseline.iter().flat_map(|baseline| &baseline.survivors).collect();
    let may_fail = |judged: &&JudgedMutant| {
        judged.is_left_out() && judged.in_population && !old.contains(&judged.mutant.id)
    };
    let unknown = report.mutants.iter().filter(may_fail).count();
    (report.gates.strict && unknown > 0).then(|| {
        let message = format!(
            "the sample does not decide `--strict`, since it leaves out {}",
            count(unknown, "mutant")
        );
        Warning::new(Code::StrictUndecided, message, JUDGE_MORE)
    })
}

pub fn minimum_score(report: &RunReport) -> Option<Warning> {
    let minimum = report.gates.minimum_score?;
    let sample = report.sample().filter(|sample| sample.all.errored == 0)?;
    let shortfall =
        Shortfall::of(&sample, Figures::score, |end| minimum.is_met_by(end.favourable, end.whole()))?;
    let codes = [Code::BelowMinimumScore, Code::ScoreUndecided];
    Some(shortfall.failure("the score", &format!("the minimum of {minimum}"), codes))
}

/// Fills in the state of each floor that the sample decides. It gives no efficacy, so no floor can rise by it.
pub fn floors(report: &mut RunReport) -> Vec<Warning> {
    if !report.summary.is_of_a_sample() || report.status != Status::Completed {
        return Vec::new();
    }
    let mut by_package: HashMap<&String, Vec<&JudgedMutant>> = HashMap::new();
    report
        .mutants
        .iter()
        .for_each(|judged| by_package.entry(&judged.mutant.package).or_default().push(judged));
    let mut failures = Vec::new();
    for standing in report.gates.packages.iter_mut().filter(|standing| standing.partial.is_none()) {
        standing.result.suggested_floor = None;
        let mutants = by_package.get(&standing.package).into_iter().flatten().copied();
        let sample = Sample::of(mutants).filter(|sample| sample.all.errored == 0);
        let Some((floor, sample)) = standing.floor.zip(sample) else { continue };
        let is_enough = |end: Ratio| end.favourable * 100 >= usize::from(floor) * end.whole();
        let shortfall = Shortfall::of(&sample, Figures::efficacy, is_enough);
        standing.result.state = match shortfall {
            None => FloorState::Met,
            Some(Shortfall { is_certain: true, .. }) => FloorState::Below,
            Some(_) => FloorState::Unmeasured,
        };
        let (figure, threshold) =
            (format!("the efficacy of {}", standing.package), format!("its floor of {floor}%"));
        let codes = [Code::BelowFloor, Code::FloorUndecided];
        failures.extend(shortfall.map(|shortfall| shortfall.failure(&figure, &threshold, codes)));
    }
    failures
}
