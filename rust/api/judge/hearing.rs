//! Puts a mutant to one test binary: through its guard where that shows all, and else by its own build.

use std::rc::Rc;

use super::bench::OwnBuild;
use super::flags;
use super::trial::{Subject, Trials};
use super::witness::{Answer, Controls};
use crate::compile::Built;
use crate::error::Result;
use crate::execute::{self, excerpt};
use crate::lab::{Ending, Ran};
use crate::record::Arming;
use crate::verdict::{Outcome, Verdict};

pub async fn hear(trials: Trials<'_, '_>, controls: &Controls) -> Result<Verdict> {
    let (lab, target, mutant) = (trials.bench.lab, trials.target, trials.case.mutant);
    if let Some((binary, slot)) = target.guarded.as_deref().zip(lab.guards.slot(mutant)) {
        let subject = Subject { binary, arming: Some(Arming::Active(slot)), edit: None };
        let mut answer = controls.put(trials, subject).await?;
        let reads_the_source = |ran: &Ran| {
            ran.opened.contains(lab.workspace.original(&lab.catalog.mutants[mutant].path).as_std_path())
        };
        if matches!(&answer, Answer::Passed(ran) if reads_the_source(ran)) {
            answer =
                controls.put(trials, Subject { edit: Some(&lab.edited_file(mutant)), ..subject }).await?;
        }
        let guard_misleads = match &answer {
            Answer::Passed(_) => target.program.may_start_programs && lab.lost_a_process(),
            // Guards can upset a test, such as one that counts allocations.
            Answer::NeverPasses(ran) => ran.ending == Ending::Failed && controls.passes_plain(trials).await?,
            _ => false,
        };
        if !guard_misleads {
            return Ok(conclude(trials, answer));
        }
    }
    let build = match own_build(trials, false).await? {
        Ok(build) => build,
        Err(verdict) => return Ok(verdict),
    };
    let subject = Subject { binary: &build.binary, arming: None, edit: Some(&lab.edited_file(mutant)) };
    Ok(conclude(trials, controls.put(trials, subject).await?))
}

/// Gives the binary, or the verdict on a build that made none.
pub async fn own_build<'a>(
    trials: Trials<'a, '_>,
    for_fuzzing: bool,
) -> Result<std::result::Result<Rc<OwnBuild<'a>>, Verdict>> {
    trials.case.rebuilt.set(true);
    Ok(match trials.bench.own_build(trials.case.mutant, trials.target, for_fuzzing).await? {
        Built::Done(build) => Ok(build),
        Built::Rejected(words) => Err(rejected(&words)),
        Built::Failed(words) => Err(execute::build_failed(&words)),
    })
}

pub fn conclude(trials: Trials, answer: Answer) -> Verdict {
    match answer {
        Answer::Detected(ran) => execute::verdict(&trials.target.package.import_path, &ran),
        Answer::Passed(ran) if started(&ran.output, !ran.log.tests.is_empty(), &trials.terms.args) => {
            Verdict { outcome: Outcome::Survived, output_tail: excerpt(&ran.output), ..Verdict::default() }
        }
        Answer::Passed(ran) => undecided(Outcome::NotRun, "no test that was asked for started", &ran.output),
        Answer::GuardsDead(ran) => {
            undecided(Outcome::Errored, "the test process ended without switching the mutant on", &ran.output)
        }
        Answer::NeverPasses(ran) => {
            let bad_flag = ran.output.lines().find(|line| line.starts_with("flag provided but not defined"));
            let why = match (ran.ending, bad_flag) {
                (_, Some(words)) => format!("{words}; a test binary's own flags start with `-test.`"),
                (Ending::Stopped(overrun), _) => format!("with no mutant too, {}", overrun.describe()),
                _ => format!("{} fails with no mutant too", ran.culprit().unwrap_or("the test binary")),
            };
            undecided(Outcome::Inconclusive, why, &ran.output)
        }
        Answer::Doubtful(why, ran) => undecided(Outcome::Inconclusive, why, &ran.output),
    }
}

pub fn rejected(words: &str) -> Verdict {
    undecided(Outcome::NotRun, "it does not compile", words)
}

pub fn undecided(outcome: Outcome, why: impl Into<String>, output: &str) -> Verdict {
    Verdict { outcome, detail: Some(why.into()), output_tail: excerpt(output), ..Verdict::default() }
}

/// Package testing exits with 0 when nothing matches, and warns on the line before its `PASS`. A
/// warning further up is that of some child process.
fn started(output: &str, a_test_logged_itself: bool, args: &[String]) -> bool {
    // A test that prints no last newline leaves its words before the `PASS`.
    let stands_alone = output.lines().any(|line| line == "PASS");
    let is_pass = |line: &str| if stands_alone { line == "PASS" } else { line.ends_with("PASS") };
    let mut from_the_pass = output.lines().rev().skip_while(|line| !is_pass(line));
    let has_passed = from_the_pass.next().is_some();
    let before = from_the_pass.next().unwrap_or_default();
    if ["warning: no tests to run", "warning: no fuzz tests to fuzz"]
        .iter()
        .any(|words| before.ends_with(words))
    {
        return false;
    }
    // Asking for benchmarks silences the warning.
    let ran_nothing = flags::asks_for_benchmarks(args) && !output.contains("Benchmark");
    a_test_logged_itself || (has_passed && !ran_nothing)
}

#[cfg(test)]
mod tests {
    use super::started;

    #[test]
    fn an_exit_code_of_zero_does_not_show_that_tests_started() {
        let warned = "testing: warning: no tests to run\nPASS\n";
        assert!(started("PASS\n", false, &[]) && started("", true, &[]));
        assert!(started(&format!("{warned}PASS\ntorn down\n"), false, &[]));
        assert!(!started(warned, true, &[]) && !started("TestListed\n", false, &[]));
        assert!(!started(&format!("{warned}teardown: PASS\n"), false, &[]));
        assert!(!started("testing: warning: no fuzz tests to fuzz\nPASS\n", true, &[]));
        let benchmarks = ["-test.bench=X".to_owned()];
        assert!(
            !started("PASS\n", false, &benchmarks) && started("BenchmarkX 1\nPASS\n", false, &benchmarks)
        );
    }
}
