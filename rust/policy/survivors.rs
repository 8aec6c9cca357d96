//! The gates on a run as a whole. An inconclusive mutant counts as the survivor that it may be.

use std::collections::HashSet;

use crate::error::{Code, Warning};
use crate::report::documents::{JudgedMutant, RunReport};
use crate::report::figures::Figures;
use crate::report::sample::Ratio;
use crate::verdict::Outcome;
use crate::wording::{self, count, name_some};

const MOST_NAMED: usize = 10;

pub fn strict(report: &RunReport) -> Option<Warning> {
    let baseline = report.gates.baseline.as_ref();
    let known: HashSet<&String> = baseline.iter().flat_map(|baseline| &baseline.survivors).collect();
    let counts = |judged: &&JudgedMutant| {
        matches!(judged.verdict.outcome, Outcome::Survived | Outcome::Inconclusive)
            && judged.accepted.is_none()
            && !known.contains(&judged.mutant.id)
    };
    let found: Vec<_> = report.mutants.iter().filter(counts).collect();
    if !report.gates.strict || found.is_empty() {
        return None;
    }
    let survived = found.iter().filter(|judged| judged.verdict.outcome == Outcome::Survived).count();
    let noun = if baseline.is_some() { "new survivor" } else { "survivor" };
    let kinds = [(survived, noun), (found.len() - survived, "inconclusive mutant")];
    let kinds: Vec<_> =
        kinds.iter().filter(|kind| kind.0 > 0).map(|&(many, noun)| count(many, noun)).collect();
    let name = |JudgedMutant { mutant, .. }: &JudgedMutant| {
        let (path, declaration) = (&mutant.path, &mutant.declaration);
        format!("{path}:{}:{} in {declaration} ({})", mutant.line, mutant.column, mutant.display_id)
    };
    let message = format!("{}: {}", kinds.join(" and "), name_some(found.into_iter().map(name), MOST_NAMED));
    let fix = match survived {
        0 => "`go-mutants explain ID` says why there is no verdict",
        _ => "add a test that kills each, or run `go-mutants accept ID --reason TEXT`",
    };
    Some(Warning::new(Code::Survivors, message, fix))
}

pub fn minimum_score(report: &RunReport) -> Option<Warning> {
    let (minimum, figures) = (report.gates.minimum_score?, &report.summary);
    let proven @ Ratio { favourable: detected, .. } = figures.proven(Figures::score);
    if !report.gates_its_score() || minimum.is_met_by(detected, proven.whole()) {
        return None;
    }
    let score = wording::percent(proven.percent());
    let ratio = format!("{detected} of {}{}", proven.whole(), counting(figures.inconclusive));
    let message = format!("the score is {score} ({ratio}), below the minimum of {minimum}");
    Some(Warning::new(Code::BelowMinimumScore, message, KILL_OR_ACCEPT))
}

pub const KILL_OR_ACCEPT: &str = "add tests for the survivors, or accept those that no test can kill";

/// Explains a figure that is lower than the summary's.
pub fn counting(inconclusive: usize) -> String {
    match inconclusive {
        0 => String::new(),
        _ => format!(", counting {} as survived", count(inconclusive, "inconclusive mutant")),
    }
}

impl RunReport {
    /// A shard's score, or that of a run with mutants left to judge, is not the selection's.
    pub fn gates_its_score(&self) -> bool {
        self.shard.is_none() && self.summary.not_run + self.summary.errored == 0
    }
}
