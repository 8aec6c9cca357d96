//! Gets each suite probed: from the cache, or by building and running it.

use std::collections::{BTreeSet, HashMap};

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::cache::{Keys, Shelf, Store};
use crate::error::{Code, Error, Result};
use crate::event::{Event, Phase, ProbedPackage, ProbedTest};
use crate::go::packages::Package;
use crate::lab::Lab;
use crate::probe::{self, Suite};
use crate::{compile, discover};

pub type Cache<'a> = Option<(&'a Store, &'a Keys<'a>)>;

pub struct Prober<'a> {
    lab: &'a Lab<'a>,
    cache: Cache<'a>,
    mutant_in_slot: HashMap<u32, usize>,
}

impl<'a> Prober<'a> {
    pub fn new(lab: &'a Lab<'a>, cache: Cache<'a>) -> Self {
        let guarded =
            (0..lab.catalog.mutants.len()).filter_map(|mutant| Some((lab.guards.slot(mutant)?, mutant)));
        Self { lab, cache, mutant_in_slot: guarded.collect() }
    }

    /// The packages whose tests can judge the mutants, and apart from them the bystanders.
    pub fn packages(&self) -> (Vec<&'a Package>, Vec<&'a Package>) {
        let (scope, settings) = (&self.lab.guards.discovery.scope, &self.lab.workspace.settings);
        let mutated: BTreeSet<&String> =
            self.lab.catalog.mutants.iter().map(|mutant| &mutant.package).collect();
        let mutated = mutated.into_iter().cloned().collect();
        scope
            .suites(&mutated, settings)
            .into_iter()
            .partition(|package| !scope.is_bystander(package, &mutated, settings))
    }

    pub fn shelf(&self, package: Option<&Package>) -> Option<Shelf<'a>> {
        self.cache.map(|(store, keys)| Shelf::new(store, keys, package))
    }

    fn recall(&self, package: Option<&'a Package>) -> Result<Option<Suite<'a>>> {
        self.shelf(package).map_or(Ok(None), |shelf| Suite::recall(self.lab, package, shelf))
    }

    fn shelve(&self, mut suite: Suite<'a>) -> Suite<'a> {
        suite.shelf = self.shelf(suite.package);
        suite.store(self.lab);
        suite
    }

    pub async fn command(&self, argv: &[String]) -> Result<Suite<'a>> {
        let message = format!(
            "`{}` is not `go test`, so all of it runs for each mutant and survivors get no diagnosis",
            argv.join(" ")
        );
        self.lab.warn(
            Code::OtherCommand,
            message,
            "for speed, give the `go test` command that it runs, with its flags",
        );
        (self.lab.emit)(Event::Entered(Phase::Probe));
        match self.recall(None)? {
            Some(suite) => Ok(suite),
            None => Ok(self.shelve(probe::probe_command(self.lab, argv).await?)),
        }
    }

    /// Hands each suite to `ready` as soon as it is probed, while later ones are still being built.
    pub async fn probe(
        &self,
        packages: Vec<&'a Package>,
        are_bystanders: bool,
        ready: impl AsyncFn(&Suite<'a>) -> Result<()>,
    ) -> Result<Vec<Suite<'a>>> {
        let lab = self.lab;
        let (mut recalled, mut unknown) = (Vec::new(), Vec::new());
        for package in packages {
            match self.recall(Some(package))? {
                Some(suite) => recalled.push(suite),
                None => unknown.push(package),
            }
        }
        let announce = async |suite: Suite<'a>| {
            (lab.emit)(Event::Probed(self.describe(&suite)));
            ready(&suite).await.map(|()| Some(suite))
        };
        let built = stream::iter(compile::waves(lab, &unknown)).then(|wave| async move {
            (lab.emit)(Event::Entered(Phase::Build));
            let built = match compile::build_guarded(lab, &wave).await {
                Err(error) if are_bystanders && error.code == Code::DoesNotCompile => {
                    self.build_those_that_compile(wave).await?
                }
                binaries => wave.into_iter().zip(binaries?).collect(),
            };
            Ok::<_, Error>(stream::iter(built.into_iter().map(Ok::<_, Error>)))
        });
        let probed = built.try_flatten().map_ok(async |(package, binary)| {
            (lab.emit)(Event::Entered(Phase::Probe));
            match probe::probe_package(lab, package, binary).await {
                Err(error)
                    if are_bystanders && [Code::RedBaseline, Code::LimitTooLow].contains(&error.code) =>
                {
                    (lab.emit)(Event::Warned(discover::left_out(&package.import_path, "fail")));
                    Ok(None)
                }
                probed => announce(self.shelve(probed?)).await,
            }
        });
        let (probed, recalled): (Vec<_>, _) = tokio::try_join!(
            probed.try_buffer_unordered(usize::MAX).try_collect(),
            try_join_all(recalled.into_iter().map(&announce)),
        )?;
        let mut suites: Vec<Suite> = probed.into_iter().chain(recalled).flatten().collect();
        suites.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(suites)
    }

    async fn build_those_that_compile(
        &self,
        bystanders: Vec<&'a Package>,
    ) -> Result<Vec<(&'a Package, Option<camino::Utf8PathBuf>)>> {
        let mut built = Vec::new();
        for package in bystanders {
            match compile::build_guarded(self.lab, &[package]).await {
                Err(error) if error.code == Code::DoesNotCompile => {
                    (self.lab.emit)(Event::Warned(discover::left_out(
                        &package.import_path,
                        "do not compile",
                    )));
                }
                binaries => built.extend(binaries?.pop().map(|binary| (package, binary))),
            }
        }
        Ok(built)
    }

    /// Mutants that none of the module's tests could reach are simply uncovered.
    pub fn check_that_a_test_ran(&self, suites: &[Suite]) -> Result<()> {
        let scope = &self.lab.guards.discovery.scope;
        let has_tests = || scope.graph.own().any(|p| p.has_tests() && scope.tested.contains(&p.import_path));
        if suites.iter().any(Suite::ran_a_test) || (suites.is_empty() && has_tests()) {
            return Ok(());
        }
        let fix = "write a test, or check the test command's packages, -run, -skip and -tags, and why tests skip themselves";
        Err(Error::new(Code::NoTestRan, "no test ran, so there is nothing to score", fix))
    }

    fn describe(&self, suite: &Suite) -> ProbedPackage {
        let reach = suite.baseline.all_reach();
        let reach =
            reach.filter_map(|(slot, reach)| Some((*self.mutant_in_slot.get(slot)?, reach.tests.clone())));
        let subtests = suite.baseline.skipped_subtests.iter().map(|name| (name.clone(), true));
        let tests = suite.baseline.tests.iter().map(|test| (test.name.clone(), test.skipped)).chain(subtests);
        let tests = tests.map(|(name, skipped)| ProbedTest { name, skipped, location: None });
        ProbedPackage { package: suite.name.clone(), tests: tests.collect(), reach: reach.collect() }
    }
}
