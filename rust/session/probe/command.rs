//! Probes a test command that is not `go test`.

use std::collections::BTreeMap;

use super::ProbedSuite;
use super::attempts::{Attempts, distrust_all, run_unmutated};
use crate::baseline::Baseline;
use crate::error::{Code, Error, Result};
use crate::runner::{EditedFile, ProcessSpec, ServiceUse};
use crate::session::binary::TestBinary;
use crate::session::revision::Revision;
use crate::session::suite::Suite;

pub async fn probe(revision: &Revision) -> Result<ProbedSuite> {
    let (binary, argv) = (revision.binary_of(None), &revision.workspace.settings.command);
    let budget = binary.unmeasured_budget();
    let spec = binary.plain_spec(argv.clone(), &budget);
    let (pass, failures) = Attempts::make(&binary, spec.clone()).await?.into_pass(&binary)?;
    check_sees_edits(revision, &binary).await?;
    revision.runner.check_builds_with_guards(&spec)?;
    let suite = Suite::new(
        binary.into(),
        Baseline::unobserved(pass.usage),
        Default::default(),
        revision.events.clone(),
    );
    distrust_all(&suite, &failures);
    ProbedSuite::new(revision, suite, Vec::new())
}

/// A command that tests some other copy of the code would let every mutant survive.
async fn check_sees_edits(revision: &Revision, binary: &TestBinary) -> Result<()> {
    let (catalog, budget) = (&revision.catalog, binary.unmeasured_budget());
    let by_package: BTreeMap<_, _> =
        catalog.mutants.iter().map(|mutant| (&mutant.package, &mutant.path)).collect();
    for path in by_package.into_values() {
        let broken = EditedFile {
            path: revision.workspace.original(path),
            text: format!("{}\n)", catalog.sources[path]),
        };
        let spec = ProcessSpec {
            edits: &[broken],
            ..binary.plain_spec(revision.workspace.settings.command.clone(), &budget)
        };
        if !run_unmutated(binary, &spec, ServiceUse::Exclusive).await?.passed() {
            return Ok(());
        }
    }
    let cause = format!("`{}` passes even when the files to mutate do not parse", binary.name);
    Err(Error::new(
        Code::GuardsDead,
        cause,
        "make it build and test the code in its working directory, and exit non-zero on failure",
    ))
}
