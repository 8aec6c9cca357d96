//! Answers one request: picks the mutant and the test binaries, and sums up what each says.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::call::bad_request;
use super::mutant_call::{MutantCall, rejected, undecided};
use super::options::{ExecRequest, or_default};
use super::results::MutantResult;
use super::targets::Targets;
use super::writes::Writes;
use super::{environment, flags, fuzz};
use crate::catalog::prefix;
use crate::error::{Code, Result};
use crate::go::pattern::Pattern;
use crate::runner::Runner;
use crate::session::{CallOptions, TestBinary};
use crate::snapshot::{Activity, Tree};
use crate::verdict::{Outcome, Verdict};

type Binaries<'a> = Vec<&'a Rc<TestBinary>>;

pub struct Executor {
    targets: Targets,
    writes: Arc<Writes>,
    timeout: Duration,
    /// Each ID with its place in the catalogue, sorted.
    ids: Vec<(String, usize)>,
    /// For a mutated package, those whose tests can notice it.
    noticing: RefCell<HashMap<String, HashSet<String>>>,
    /// Bounds the requests under way, so that one that has begun never queues behind thousands.
    under_way: Semaphore,
}

impl Executor {
    pub fn new(targets: Targets, writes: Arc<Writes>, timeout: Duration) -> Self {
        let mut ids: Vec<_> =
            targets.revision.catalog.mutants.iter().map(|m| m.id.clone()).zip(0..).collect();
        ids.sort_unstable();
        let under_way = Semaphore::new(Runner::most_processes(&targets.revision.workspace));
        Self { targets, writes, timeout, ids, noticing: RefCell::default(), under_way }
    }

    pub async fn exec(&self, request: ExecRequest) -> Result<MutantResult> {
        let revision = &self.targets.revision;
        let mut call = MutantCall::new(&self.targets, self.find(&request.mutant)?);
        let (likely, others) = self.binaries(call.mutant, &request.package)?;
        let options = self.options(request)?;
        let _place = self.under_way.acquire().await.expect("it is never closed");
        // Boxed, so that a request takes little memory while it queues.
        let mut verdict = Box::pin(self.ask_all(&mut call, &likely, &options)).await?;
        if verdict.outcome == Outcome::NotRun && flags::fuzz_pattern(&options.args).is_none() {
            // These cannot fail because of the mutant, but they may hold the tests that were asked for.
            for binary in others {
                verdict = Box::pin(self.ask_all(&mut call, &[binary], &options)).await?;
                if verdict.outcome != Outcome::NotRun {
                    break;
                }
            }
        }
        let mutant = &revision.catalog.mutants[call.mutant];
        Ok(MutantResult {
            id: mutant.id.clone(),
            display_id: mutant.display_id.clone(),
            outcome: verdict.outcome,
            killed_by: verdict.killed_by,
            kill_reason: verdict.kill_reason,
            detail: verdict.detail,
            rebuilt: call.rebuilt,
            duration: call.spent,
            output_tail: revision.workspace.in_user_terms(&verdict.output_tail.unwrap_or_default()),
            artifacts: call.artifacts,
        })
    }

    /// Stops at the first detection. Short of one, a doubt outweighs a pass.
    async fn ask_all(
        &self,
        call: &mut MutantCall<'_>,
        binaries: &[&Rc<TestBinary>],
        options: &CallOptions,
    ) -> Result<Verdict> {
        let weight = |verdict: &Verdict| {
            let order = [Outcome::NotRun, Outcome::Survived, Outcome::Inconclusive, Outcome::Errored];
            order.iter().position(|&outcome| outcome == verdict.outcome).unwrap_or(order.len())
        };
        let mut verdict = undecided(Outcome::NotRun, "no test binary can notice the mutant", "");
        for &binary in binaries {
            let is_detected = matches!(verdict.outcome, Outcome::Killed | Outcome::TimedOut);
            if is_detected || self.targets.rejection(call.mutant).is_some() {
                break;
            }
            let answer = match flags::fuzz_pattern(&options.args) {
                Some(pattern) => fuzz::judge(call, binary, options, &self.writes, pattern).await?,
                None => call.judge(binary, options).await?,
            };
            verdict = std::cmp::max_by_key(verdict, answer, weight);
        }
        Ok(self.targets.rejection(call.mutant).map_or(verdict, |words| rejected(&words)))
    }

    fn find(&self, typed: &str) -> Result<usize> {
        let (typed, fix) =
            (&*prefix::normalised(typed), "give an ID from the catalogue, or enough of its start");
        if typed.is_empty() {
            return Err(bad_request("the request names no mutant", fix));
        }
        let from = &self.ids[self.ids.partition_point(|(id, _)| id.as_str() < typed)..];
        let named = from.iter().take_while(|(id, _)| id.starts_with(typed)).map(|&(_, mutant)| mutant);
        prefix::sole(typed, named, Code::BadRequest)?
            .ok_or_else(|| bad_request(format!("no mutant has an ID that starts with `{typed}`"), fix))
    }

    /// Gives the binaries to try, the mutant's own first, and those to fall back on.
    fn binaries(&self, mutant: usize, package: &str) -> Result<(Binaries<'_>, Binaries<'_>)> {
        let (revision, all) = (&self.targets.revision, &self.targets.binaries);
        let (settings, own) = (&revision.workspace.settings, &revision.catalog.mutants[mutant].package);
        if let Some(named) = all.iter().find(|binary| binary.name == package) {
            return Ok((vec![named], Vec::new()));
        }
        let mut chosen: Binaries = all.iter().collect();
        if !package.is_empty() {
            let pattern = Pattern::new(package, &settings.root.directory, &settings.root.directory);
            chosen.retain(|binary| pattern.matches(binary.package()));
            if chosen.is_empty() {
                let cause = format!("`{package}` matches no package with a test binary");
                return Err(bad_request(cause, "name one of the catalogue's test packages"));
            }
        }
        chosen.sort_by_key(|binary| binary.name != *own);
        let mut noticing = self.noticing.borrow_mut();
        let noticing = noticing.entry(own.clone()).or_insert_with(|| {
            let suites = revision.discovery.scope.suites(&[own.clone()].into(), settings);
            suites.into_iter().map(|suite| suite.import_path.clone()).collect()
        });
        Ok(chosen.into_iter().partition(|binary| noticing.contains(&binary.name)))
    }

    fn options(&self, request: ExecRequest) -> Result<CallOptions> {
        flags::check(&request.args)?;
        let environment =
            environment::parse(&request.env, &self.targets.revision.workspace.toolchain.environment)?;
        if environment.iter().any(|(name, _)| name == "GOFLAGS") {
            return Err(bad_request("GOFLAGS cannot change once the tests are built", "give it to `open`"));
        }
        let writes = self.writes.clone();
        Ok(CallOptions {
            stops_at_failure: !flags::runs_to_the_end(&request.args),
            args: request.args,
            environment,
            timeout: or_default(request.timeout, self.timeout),
            files: Vec::new(),
            on_writes: Rc::new(move |tree: &Tree, activity: &Activity, planted: &[&Path]| {
                drop(writes.note(tree, activity, planted))
            }),
        })
    }
}
