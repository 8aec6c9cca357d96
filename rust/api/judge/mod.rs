//! Answers one request: picks the mutant and the test binaries, and sums up what each says.

mod bench;
mod flags;
mod fuzz;
mod hearing;
mod trial;
mod witness;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tokio::sync::Semaphore;

use super::call::bad_request;
use super::environment;
use super::options::{ExecRequest, or_default};
use super::results::MutantResult;
use crate::catalog::prefix;
use crate::error::{Code, Result};
use crate::go::pattern::Pattern;
use crate::lab::Lab;
use crate::verdict::{Outcome, Verdict};
use bench::Target;
pub use bench::{Bench, build_within};
use trial::{Case, Terms, Trials};
use witness::Controls;

pub struct Judge<'a> {
    bench: &'a Bench<'a>,
    timeout: Duration,
    /// Each ID with its place in the catalogue, sorted.
    ids: Vec<(&'a str, usize)>,
    /// For a mutated package, those whose tests can notice it.
    noticing: RefCell<HashMap<&'a str, HashSet<&'a str>>>,
    controls: Controls,
    /// Bounds the requests under way, so that one that has begun never queues behind thousands.
    under_way: Semaphore,
}

impl<'a> Judge<'a> {
    pub fn new(bench: &'a Bench<'a>, timeout: Duration) -> Self {
        let mut ids: Vec<_> = bench.lab.catalog.mutants.iter().map(|m| m.id.as_str()).zip(0..).collect();
        ids.sort_unstable();
        let under_way = Semaphore::new(Lab::most_processes(bench.lab.workspace));
        Self { bench, timeout, ids, noticing: RefCell::default(), controls: Controls::default(), under_way }
    }

    pub async fn judge(&self, request: ExecRequest) -> Result<MutantResult> {
        let lab = self.bench.lab;
        let case = Case::new(self.find(&request.mutant)?);
        let (likely, others) = self.targets(case.mutant, &request.package)?;
        let terms = self.terms(request)?;
        let _place = self.under_way.acquire().await.expect("it is never closed");
        // Boxed, so that a request takes little memory while it queues.
        let mut verdict = Box::pin(self.hear_all(&case, &likely, &terms)).await?;
        if verdict.outcome == Outcome::NotRun && flags::fuzz_pattern(&terms.args).is_none() {
            // These cannot fail because of the mutant, but they may hold the tests that were asked for.
            for target in others {
                verdict = Box::pin(self.hear_all(&case, &[target], &terms)).await?;
                if verdict.outcome != Outcome::NotRun {
                    break;
                }
            }
        }
        let mutant = &lab.catalog.mutants[case.mutant];
        Ok(MutantResult {
            id: mutant.id.clone(),
            display_id: mutant.display_id.clone(),
            outcome: verdict.outcome,
            killed_by: verdict.killed_by,
            kill_reason: verdict.kill_reason,
            detail: verdict.detail,
            rebuilt: case.rebuilt.get(),
            duration: case.spent.get(),
            output_tail: lab.workspace.in_user_terms(&verdict.output_tail.unwrap_or_default()),
            artifacts: case.artifacts.into_inner(),
        })
    }

    /// Stops at the first detection. Short of one, a doubt outweighs a pass.
    async fn hear_all(&self, case: &Case, targets: &[&'a Target<'a>], terms: &Terms) -> Result<Verdict> {
        let weight = |verdict: &Verdict| {
            let order = [Outcome::NotRun, Outcome::Survived, Outcome::Inconclusive, Outcome::Errored];
            order.iter().position(|&outcome| outcome == verdict.outcome).unwrap_or(order.len())
        };
        let mut verdict = hearing::undecided(Outcome::NotRun, "no test binary can notice the mutant", "");
        for &target in targets {
            let is_detected = matches!(verdict.outcome, Outcome::Killed | Outcome::TimedOut);
            if is_detected || self.bench.rejection(case.mutant).is_some() {
                break;
            }
            let trials = Trials { bench: self.bench, case, target, terms };
            let heard = match flags::fuzz_pattern(&terms.args) {
                Some(pattern) => fuzz::hear(trials, &self.controls, pattern).await?,
                None => hearing::hear(trials, &self.controls).await?,
            };
            verdict = std::cmp::max_by_key(verdict, heard, weight);
        }
        Ok(self.bench.rejection(case.mutant).map_or(verdict, |words| hearing::rejected(&words)))
    }

    fn find(&self, typed: &str) -> Result<usize> {
        let (typed, fix) =
            (&*prefix::normalised(typed), "give an ID from the catalogue, or enough of its start");
        if typed.is_empty() {
            return Err(bad_request("the request names no mutant", fix));
        }
        let from = &self.ids[self.ids.partition_point(|&(id, _)| id < typed)..];
        let named = from.iter().take_while(|(id, _)| id.starts_with(typed)).map(|&(_, mutant)| mutant);
        prefix::sole(typed, named, Code::BadRequest)?
            .ok_or_else(|| bad_request(format!("no mutant has an ID that starts with `{typed}`"), fix))
    }

    /// Gives the binaries to try, the mutant's own first, and those to fall back on.
    fn targets(&self, mutant: usize, package: &str) -> Result<(Vec<&'a Target<'a>>, Vec<&'a Target<'a>>)> {
        let (lab, all) = (self.bench.lab, &self.bench.targets);
        let (settings, own) = (&lab.workspace.settings, &lab.catalog.mutants[mutant].package);
        if let Some(named) = all.iter().find(|target| target.package.import_path == package) {
            return Ok((vec![named], Vec::new()));
        }
        let mut chosen: Vec<&Target> = all.iter().collect();
        if !package.is_empty() {
            let pattern = Pattern::new(package, &settings.root.directory, &settings.root.directory);
            chosen.retain(|target| pattern.matches(target.package));
            if chosen.is_empty() {
                let cause = format!("`{package}` matches no package with a test binary");
                return Err(bad_request(cause, "name one of the catalogue's test packages"));
            }
        }
        chosen.sort_by_key(|target| target.package.import_path != *own);
        let mut noticing = self.noticing.borrow_mut();
        let noticing = noticing.entry(own).or_insert_with(|| {
            let suites = lab.guards.discovery.scope.suites(&[own.clone()].into(), settings);
            suites.into_iter().map(|suite| suite.import_path.as_str()).collect()
        });
        Ok(chosen.into_iter().partition(|target| noticing.contains(target.package.import_path.as_str())))
    }

    fn terms(&self, request: ExecRequest) -> Result<Terms> {
        flags::check(&request.args)?;
        let environment = environment::parse(&request.env, &self.bench.lab.workspace.toolchain.environment)?;
        if environment.iter().any(|(name, _)| name == "GOFLAGS") {
            return Err(bad_request("GOFLAGS cannot change once the tests are built", "give it to `open`"));
        }
        let timeout = or_default(request.timeout, self.timeout);
        Ok(Terms { args: request.args, environment, timeout, inputs: Vec::new() })
    }
}
