//! Runs the tests with no mutant active: to see that they pass, and what each reaches and infects.

mod attempts;
mod command;
mod coverage;
mod describe;
mod package;

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use camino::Utf8PathBuf;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::reuse::TestDigests;
use super::revision::Revision;
use super::suite::Suite;
use crate::cache::SuiteCache;
use crate::error::{Code, Error, Result, Warning};
use crate::event::{Event, Phase};
use crate::go::packages::Package;
use crate::{compile, discover};

/// A suite whose baseline is complete, with its part of the cache.
pub struct ProbedSuite {
    pub suite: Suite,
    /// What the user was told while it was probed.
    pub warnings: Vec<Warning>,
    /// `None` if the cache is off.
    pub cache: Option<SuiteCache>,
    pub is_from_cache: bool,
    pub digests: OnceCell<TestDigests>,
}

impl ProbedSuite {
    /// Refuses tests that exceed the user's own limits with no mutant.
    pub fn new(revision: &Revision, suite: Suite, warnings: Vec<Warning>) -> Result<Self> {
        let (settings, usage) = (&revision.workspace.settings, suite.baseline.usage);
        let too_slow = settings.timeout.filter(|limit| usage.fair > limit.0);
        let too_slow = too_slow.map(|limit| format!("take {:.1?}, over the timeout of {limit}", usage.fair));
        let too_large = settings.memory.filter(|limit| usage.peak_memory > limit.0);
        if let Some(excess) =
            too_slow.or(too_large.map(|limit| format!("use more memory than the limit of {limit}")))
        {
            let cause = format!("with no mutant active, the tests of {} {excess}", suite.name());
            return Err(Error::new(
                Code::LimitTooLow,
                cause,
                "raise the limit, or remove it to have one worked out from the tests",
            ));
        }
        let weakness = revision.runner.isolation_warning(&suite.binary.program);
        warnings.iter().cloned().chain(weakness).for_each(|warning| revision.events.warn(warning));
        Ok(Self { suite, warnings, cache: None, is_from_cache: false, digests: OnceCell::new() })
    }
}

pub enum Probing {
    AllBuilt,
    Ready(Rc<ProbedSuite>),
}

pub struct Prober<'a> {
    revision: &'a Revision,
    mutant_in_slot: HashMap<u32, usize>,
}

impl<'a> Prober<'a> {
    pub fn new(revision: &'a Revision) -> Self {
        let guarded = (0..revision.catalog.mutants.len())
            .filter_map(|mutant| Some((revision.guards.slot(mutant)?, mutant)));
        Self { revision, mutant_in_slot: guarded.collect() }
    }

    /// The packages whose tests can judge the mutants, and apart from them the bystanders.
    pub fn packages(&self) -> (Vec<&'a Package>, Vec<&'a Package>) {
        let (scope, settings) = (&self.revision.discovery.scope, &self.revision.workspace.settings);
        let mutated: BTreeSet<&String> =
            self.revision.catalog.mutants.iter().map(|mutant| &mutant.package).collect();
        let mutated = mutated.into_iter().cloned().collect();
        scope
            .suites(&mutated, settings)
            .into_iter()
            .partition(|package| !scope.is_bystander(package, &mutated, settings))
    }

    pub async fn command(&self) -> Result<ProbedSuite> {
        let revision = self.revision;
        let message = format!(
            "`{}` is not `go test`, so all of it runs for each mutant and survivors get no diagnosis",
            revision.workspace.settings.command.join(" ")
        );
        let fix = "for speed, give the `go test` command that it runs, with its flags";
        revision.events.warn(Warning::new(Code::OtherCommand, message, fix));
        revision.events.emit(Event::Entered(Phase::Probe));
        match ProbedSuite::recall(revision, None)? {
            Some(probed) => Ok(probed),
            None => Ok(command::probe(revision).await?.stored(revision)),
        }
    }

    /// Tells of each suite as soon as it is probed, while later ones are still being built.
    pub async fn probe(
        &self,
        packages: Vec<&'a Package>,
        are_bystanders: bool,
        tell: impl Fn(Probing),
    ) -> Result<Vec<Rc<ProbedSuite>>> {
        let (revision, events) = (self.revision, &self.revision.events);
        let (mut recalled, mut unknown) = (Vec::new(), Vec::new());
        for package in packages {
            match ProbedSuite::recall(revision, Some(package))? {
                Some(probed) => recalled.push(probed),
                None => unknown.push(package),
            }
        }
        let announce = |probed: ProbedSuite| {
            events.emit(Event::Probed(describe::describe(revision, &probed.suite, &self.mutant_in_slot)));
            let probed = Rc::new(probed);
            tell(Probing::Ready(probed.clone()));
            probed
        };
        let mut suites: Vec<_> = recalled.into_iter().map(announce).collect();
        let (waves, tell) = (compile::waves(&revision.builder, &unknown), &tell);
        let count = waves.len();
        let built = stream::iter(waves.into_iter().zip(1..)).then(|(wave, number)| async move {
            events.emit(Event::Entered(Phase::Build));
            let built = match compile::build_guarded(&revision.builder, &wave).await {
                Err(error) if are_bystanders && error.code == Code::DoesNotCompile => {
                    self.build_those_that_compile(wave).await?
                }
                binaries => wave.into_iter().zip(binaries?).collect(),
            };
            if number == count {
                tell(Probing::AllBuilt);
            }
            Ok::<_, Error>(stream::iter(built.into_iter().map(Ok::<_, Error>)))
        });
        let probed = built.try_flatten().map_ok(async |(package, binary)| {
            events.emit(Event::Entered(Phase::Probe));
            match package::probe(revision, package, binary).await {
                Err(error)
                    if are_bystanders && [Code::RedBaseline, Code::LimitTooLow].contains(&error.code) =>
                {
                    events.warn(discover::left_out(&package.import_path, "fail"));
                    Ok(None)
                }
                probed => Ok(Some(announce(probed?.stored(revision)))),
            }
        });
        let probed: Vec<_> = probed.try_buffer_unordered(usize::MAX).try_collect().await?;
        suites.extend(probed.into_iter().flatten());
        suites.sort_by(|a, b| a.suite.name().cmp(b.suite.name()));
        Ok(suites)
    }

    pub fn infected_by(&self, probed: &ProbedSuite) -> Vec<usize> {
        let infected = probed.suite.baseline.all_reach().filter(|(_, reach)| reach.is_infected());
        infected.filter_map(|(slot, _)| self.mutant_in_slot.get(&slot).copied()).collect()
    }

    async fn build_those_that_compile(
        &self,
        bystanders: Vec<&'a Package>,
    ) -> Result<Vec<(&'a Package, Option<Utf8PathBuf>)>> {
        let mut built = Vec::new();
        for package in bystanders {
            match compile::build_guarded(&self.revision.builder, &[package]).await {
                Err(error) if error.code == Code::DoesNotCompile => {
                    self.revision.events.warn(discover::left_out(&package.import_path, "do not compile"));
                }
                binaries => built.extend(binaries?.pop().map(|binary| (package, binary))),
            }
        }
        Ok(built)
    }

    /// Mutants that none of the module's tests could reach are simply uncovered.
    pub fn check_that_a_test_ran(&self, suites: &[Rc<ProbedSuite>]) -> Result<()> {
        let scope = &self.revision.discovery.scope;
        let has_tests = || scope.graph.own().any(|p| p.has_tests() && scope.tested.contains(&p.import_path));
        if suites.iter().any(|probed| probed.suite.ran_a_test()) || (suites.is_empty() && has_tests()) {
            return Ok(());
        }
        let fix = "write a test, or check the test command's packages, -run, -skip and -tags, and why tests skip themselves";
        Err(Error::new(Code::NoTestRan, "no test ran, so there is nothing to score", fix))
    }
}
