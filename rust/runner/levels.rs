//! Finds the strongest isolation in which a program's tests do as well as they do with none.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{ProcessSpec, Program, RunResult, Runner, Turn};
use crate::error::{Code, Error, Result, Warning};
use crate::isolation::{Level, Writes};
use crate::record::{NameHash, Orders, Status};

/// What a program's tests have shown with no mutant. It is stored with their baseline.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Needs {
    /// No stronger level works for them.
    pub(super) level: Option<Level>,
    pub(super) writes: Writes,
    /// They are built with the guards in `os`.
    pub(super) saw_guards: bool,
    /// They connect to a Unix socket that may be a server's on the machine.
    pub(super) shares_a_socket: bool,
    /// They have passed, so a later failure is not the isolation's doing.
    pub(super) is_settled: bool,
    /// The tests that do no better without isolation.
    #[serde(skip)]
    compared: BTreeSet<Option<String>>,
    /// Calls of the API each bring their own arguments, and run their mutant first.
    #[serde(skip)]
    lacks_baseline: bool,
}

impl Needs {
    pub fn without_baseline() -> Self {
        Self { level: Some(Level::Namespaces), lacks_baseline: true, ..Self::default() }
    }

    /// Mutants may do anything below what the tests created, and the user may have put files there since.
    pub fn may_be_reused(&self) -> bool {
        !self.writes.created.iter().any(|path| path.exists())
    }
}

/// The tests that failed or skipped themselves. `None` stands for the process as a whole.
fn shortfalls(result: &RunResult) -> BTreeSet<Option<String>> {
    let skipped = result.log.tests.iter().filter(|test| test.status == Status::Skipped);
    let names =
        skipped.map(|test| test.name.as_str()).chain(result.failed_tests()).chain(result.failing_test());
    names.map(|name| Some(name.to_owned())).chain((!result.passed()).then_some(None)).collect()
}

impl Runner {
    pub(super) fn level_for(&self, spec: &ProcessSpec) -> Level {
        let needed = spec.program.needs.borrow().level;
        let mut levels = self.workspace.isolation.levels.iter().copied();
        levels.find(|&level| Some(level) >= needed).expect("every machine has the weakest")
    }

    /// Whether all that a program's tests leave behind goes with their process.
    pub fn undoes_all_of(&self, program: &Program) -> bool {
        let (needs, isolation) = (program.needs.borrow(), &self.workspace.isolation);
        let level = needs.level.unwrap_or(isolation.strongest());
        level == Level::OwnNetwork
            && needs.is_settled
            && !needs.shares_a_socket
            && !isolation.has_named_writable()
            && self.workspace.settings.reset.is_empty()
    }

    /// Runs a process in the isolation that its program needs, and finds that out if it is not known.
    pub async fn run(&self, spec: &ProcessSpec<'_>, turn: &Turn) -> Result<RunResult> {
        self.check_protected(spec)?;
        let (needs, level) = (&spec.program.needs, self.level_for(spec));
        let writes_before =
            (!spec.has_mutant() && !needs.borrow().is_settled).then(|| needs.borrow().writes.clone());
        let result = self.run_at(spec, level, turn).await?;
        let Some(mut writes_before) = writes_before else {
            // Nothing has shown yet whether the tests make that write anyway.
            let may_be_usual =
                result.refused.is_some() && needs.borrow().lacks_baseline && spec.edits.is_empty();
            if let Some(orders) = spec.orders.clone().filter(|_| may_be_usual) {
                let orders = Some(Orders { active: Vec::new(), ..orders });
                Box::pin(self.run(&ProcessSpec { mutant: None, orders, ..spec.clone() }, turn)).await?;
                return self.run_at(spec, self.level_for(spec), turn).await;
            }
            return Ok(result);
        };
        if needs.borrow().is_settled {
            return Ok(result);
        }
        // Landlock has refused these writes, and will permit them from now on.
        let was_hindered = level == Level::Landlock && writes_before.add(&needs.borrow().writes);
        let result = self.compare_levels(spec, result, was_hindered, turn).await?;
        self.check_protected(spec)?;
        let mut needs = needs.borrow_mut();
        needs.is_settled = result.passed() && !needs.lacks_baseline;
        Ok(result)
    }

    /// A machine with namespaces builds without the guards in `os`, which tests outside them need.
    /// A session answers this error by adding the guards and starting again.
    fn check_protected(&self, spec: &ProcessSpec) -> Result<()> {
        let isolation = &self.workspace.isolation;
        if self.level_for(spec).has_namespaces() || isolation.has_guards() || isolation.needs_guards() {
            return Ok(());
        }
        let cause = format!("the tests of {} fail or skip in namespaces", spec.program.name);
        Err(Error::new(Code::WeakIsolation, cause, "set GO_MUTANTS_ISOLATION=landlock"))
    }

    /// For a test command that has passed with no mutant. It builds the tests itself, maybe without the guards.
    pub fn check_builds_with_guards(&self, spec: &ProcessSpec) -> Result<()> {
        let isolation = &self.workspace.isolation;
        let has_only_guards = self.level_for(spec) >= Level::Portable && isolation.has_guards();
        if !has_only_guards || isolation.is_waived() || spec.program.needs.borrow().saw_guards {
            return Ok(());
        }
        let cause = format!(
            "`{}` ran no Go test that was built with our GOFLAGS, so its mutants could change your files",
            spec.program.name
        );
        let fix = "make it add to GOFLAGS instead of replacing it; or, on a machine that you can lose, set GO_MUTANTS_WRITABLE=/";
        Err(Error::new(Code::BadTestCommand, cause, fix))
    }

    /// Gives the run that stands for the tests at the level that is chosen.
    async fn compare_levels(
        &self,
        spec: &ProcessSpec<'_>,
        first: RunResult,
        was_hindered: bool,
        turn: &Turn,
    ) -> Result<RunResult> {
        let (needs, start, lacking) = (&spec.program.needs, self.level_for(spec), shortfalls(&first));
        if start == Level::SharedTemporary || (lacking.is_subset(&needs.borrow().compared) && !was_hindered) {
            return Ok(first);
        }
        // Most suites skip something, and need not run whole again for that.
        let mut narrowed = spec.clone();
        if let Some(orders) = narrowed.orders.as_mut().filter(|_| first.passed() && !was_hindered) {
            let skipped =
                (0..first.log.tests.len()).filter(|&at| first.log.tests[at].status == Status::Skipped);
            let tops: BTreeSet<_> = skipped.map(|at| NameHash::of(&first.log.top_level(at).name)).collect();
            orders.only = tops.into_iter().collect();
        }
        let by_hand = shortfalls(&self.run_at(&narrowed, Level::SharedTemporary, turn).await?);
        needs.borrow_mut().compared.extend(by_hand.iter().cloned());
        let cured = &lacking - &by_hand;
        if cured.is_empty() && !was_hindered {
            return Ok(first);
        }
        for &level in self.workspace.isolation.levels.iter().filter(|&&level| level >= start) {
            let result = self.run_at(spec, level, turn).await?;
            if !shortfalls(&result).is_disjoint(&cured) {
                continue;
            }
            if level == start && !was_hindered {
                // It was chance, and the caller must get to see the failure.
                break;
            }
            debug!(suite = &*spec.program.name, ?level, ?cured, "chose the isolation");
            needs.borrow_mut().level = Some(level.max(self.level_for(spec)));
            return Ok(result);
        }
        Ok(first)
    }

    /// For a program whose tests have been run with no mutant.
    pub fn isolation_warning(&self, program: &Program) -> Option<Warning> {
        let (level, strongest) = (program.needs.borrow().level?, self.workspace.isolation.strongest());
        let consequence = match level {
            _ if level <= strongest || level.has_namespaces() => return None,
            Level::Landlock => "a write that is refused can count as a kill",
            _ if strongest <= Level::Landlock => "programs that their mutants start can change your files",
            _ => "they share the temporary directory and run one process at a time",
        };
        let message =
            format!("the tests of {} fail or skip in full isolation, so {consequence}", program.name);
        let fix =
            "if they share a directory with a service, name it in GO_MUTANTS_WRITABLE; or skip those tests";
        Some(Warning::new(Code::WeakIsolation, message, fix))
    }
}
