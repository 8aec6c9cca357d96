//! Puts a request's mutant to one test binary: through its guard where that shows all, and else by its own build.

use std::rc::Rc;
use std::time::Duration;

use super::flags;
use super::results::Artifact;
use super::targets::{OwnBuild, Targets, build_within};
use crate::compile::Built;
use crate::error::{Code, Result};
use crate::instrument::Effects;
use crate::judge::{self, Finding, Mutants, RunRequest, Sharing, excerpt};
use crate::runner::{Ending, RunResult};
use crate::session::{CallOptions, Form, Subject, Suite, TestBinary, verdict_of};
use crate::verdict::{Outcome, Verdict};

/// What one request has come to so far.
pub struct MutantCall<'a> {
    pub targets: &'a Targets,
    pub mutant: usize,
    pub spent: Duration,
    pub rebuilt: bool,
    pub artifacts: Vec<Artifact>,
}

impl<'a> MutantCall<'a> {
    pub fn new(targets: &'a Targets, mutant: usize) -> Self {
        Self { targets, mutant, spent: Duration::ZERO, rebuilt: false, artifacts: Vec::new() }
    }

    pub async fn judge(&mut self, binary: &Rc<TestBinary>, options: &CallOptions) -> Result<Verdict> {
        let (targets, revision) = (self.targets, &self.targets.revision);
        if binary.guarded.initialized() {
            let suite = targets.suite(binary, true, options);
            match self.judge_guard(&suite, options).await {
                Ok(Some(finding)) => return Ok(self.verdict(&suite, finding, options)),
                Ok(None) => {}
                Err(error) if error.code == Code::GuardsDead => {
                    let why = "the test process ended without switching the mutant on";
                    return Ok(undecided(Outcome::Errored, why, &error.output.unwrap_or_default()));
                }
                Err(error) => return Err(error),
            }
        }
        let build = match self.own_build(binary, false).await? {
            Ok(build) => build,
            Err(verdict) => return Ok(verdict),
        };
        let (suite, edit) = (targets.suite(binary, false, options), revision.edited_file(self.mutant));
        let subject = Subject { mutant: Some(self.mutant), form: Form::Built(&build.binary), edits: &[edit] };
        let finding = suite.judge_alone(None, subject, &mut self.spent).await?;
        Ok(self.verdict(&suite, finding, options))
    }

    /// Gives `None` if the mutant has no guard, or if that may not do what the edit does.
    async fn judge_guard(&mut self, suite: &Suite, options: &CallOptions) -> Result<Option<Finding>> {
        let revision = &self.targets.revision;
        let Some(guard) = revision.guard_of(self.mutant) else { return Ok(None) };
        let subject = Subject { mutant: Some(self.mutant), form: Form::Guards(Some(guard.slot)), edits: &[] };
        let mut finding = suite.judge_alone(Some(guard), subject, &mut self.spent).await?;
        let source = revision.workspace.original(&revision.catalog.mutants[self.mutant].path);
        if matches!(&finding, Finding::Missed(Some(pass)) if pass.opened.contains(source.as_std_path())) {
            let edit = revision.edited_file(self.mutant);
            finding = suite.judge_alone(None, Subject { edits: &[edit], ..subject }, &mut self.spent).await?;
        }
        let counts_allocations = |result: &RunResult| {
            judge::effects_in(result, &suite.baseline).contains(Effects::COUNTS_ALLOCATIONS)
        };
        let misleads = match &finding {
            Finding::Missed(pass) => {
                suite.has_lost_a_process()
                    || pass.as_deref().is_some_and(counts_allocations)
                    || revision.discovery.is_embedded(self.mutant)
            }
            Finding::Detected(failure) => counts_allocations(failure),
            Finding::NeverPasses(control) => {
                control.ending == Ending::Failed && self.passes_without_guards(&suite.binary, options).await?
            }
            Finding::Doubtful(..) => false,
        };
        Ok((!misleads).then_some(finding))
    }

    async fn passes_without_guards(&self, binary: &Rc<TestBinary>, options: &CallOptions) -> Result<bool> {
        let original = build_within(self.targets.build_timeout, binary.original()).await?;
        let request = RunRequest::new("to see whether guards upset the tests", Mutants::None, None);
        let subject = Subject { mutant: None, form: Form::Built(original), edits: &[] };
        let suite = self.targets.suite(binary, false, options);
        Ok(suite.run(&RunRequest { sharing: Sharing::Any, ..request }, subject, &mut None).await?.passed())
    }

    /// Gives the binary, or the verdict on a build that made none.
    pub async fn own_build(
        &mut self,
        binary: &TestBinary,
        for_fuzzing: bool,
    ) -> Result<std::result::Result<Rc<OwnBuild>, Verdict>> {
        self.rebuilt = true;
        Ok(match self.targets.own_build(self.mutant, binary, for_fuzzing).await? {
            Built::Done(build) => Ok(build),
            Built::Rejected(words) => Err(rejected(&words)),
            Built::Failed(words) => Err(judge::build_failed(&words)),
        })
    }

    fn verdict(&self, suite: &Suite, finding: Finding, options: &CallOptions) -> Verdict {
        match finding {
            Finding::Detected(failure) => verdict_of(&self.targets.revision, suite, &failure),
            Finding::Missed(pass) => passed(&pass.expect("a call uses no pool"), options),
            Finding::NeverPasses(control) => {
                let bad_flag =
                    control.output.lines().find(|line| line.starts_with("flag provided but not defined"));
                let why = match (control.ending, bad_flag) {
                    (_, Some(words)) => format!("{words}; a test binary's own flags start with `-test.`"),
                    (Ending::Stopped(overrun), _) => format!("with no mutant too, {}", overrun.describe()),
                    _ => format!(
                        "{} fails with no mutant too",
                        control.failing_test().unwrap_or("the test binary")
                    ),
                };
                undecided(Outcome::Inconclusive, why, &control.output)
            }
            Finding::Doubtful(why, failure) => undecided(Outcome::Inconclusive, why, &failure.output),
        }
    }
}

pub fn passed(pass: &RunResult, options: &CallOptions) -> Verdict {
    let log = &pass.log;
    if !log.in_lone_test_main.is_empty() || started(&pass.output, !log.tests.is_empty(), &options.args) {
        return Verdict {
            outcome: Outcome::Survived,
            output_tail: excerpt(&pass.output),
            ..Verdict::default()
        };
    }
    undecided(Outcome::NotRun, "no test that was asked for started", &pass.output)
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
