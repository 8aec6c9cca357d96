//! Takes one mutant through the suites that could notice it, and sums up what they say.

use std::collections::HashMap;
use std::sync::Mutex;

use super::hearing::{Answer, Hearing};
use super::panel::Panel;
use super::precedent::{Docket, Finding};
use super::{detection, guarded};
use crate::error::Result;
use crate::lab::Lab;
use crate::probe::{Subject, Suite};
use crate::record::Arming;
use crate::verdict::{Judgement, Outcome, Survival, Verdict};

/// Each restart follows a discovery about the suite, of which there can be only so many.
pub(super) const MOST_RESTARTS: usize = 20;
/// The test that killed a mutant last time counts for this many kills of its neighbours.
const LAST_WITNESS: u32 = 1000;

/// A suite, the slot of a mutated function, and a test.
type Neighbourhood = (String, Option<u32>, usize);

/// How often each slow test has killed a mutant in each function.
#[derive(Default)]
pub struct Killers(Mutex<HashMap<Neighbourhood, u32>>);

/// One mutant's way through the suites.
pub struct Case {
    pub mutant: usize,
    /// Each suite that has had its say through the guard or otherwise, and its epoch then.
    pub(super) heard: Vec<(String, u32)>,
    pub survival: Survival,
    doubt: Option<String>,
    pub(super) rebuilt: bool,
    spent_ms: u64,
    /// Nothing had to be found out that earlier runs had not.
    pub is_from_cache: bool,
}

impl Case {
    pub fn new(lab: &Lab, mutant: usize) -> Self {
        Self {
            mutant,
            heard: Vec::new(),
            survival: Survival::Uncovered,
            doubt: None,
            rebuilt: false,
            spent_ms: 0,
            is_from_cache: !lab.workspace.settings.is_in_ledger(&lab.catalog.mutants[mutant].id),
        }
    }

    /// Whether one of its suites has since been found flaky or in need of serialising.
    pub fn is_stale(&self, epochs: &HashMap<&str, u32>) -> bool {
        self.heard.iter().any(|(suite, epoch)| epochs[suite.as_str()] != *epoch)
    }

    /// Tries the guard in one suite, which is all that can be done before every suite is probed.
    pub async fn hear_guarded(
        &mut self,
        lab: &Lab<'_>,
        suite: &Suite<'_>,
        killers: &Killers,
    ) -> Result<Option<Judgement>> {
        let Some(slot) = lab.guards.slot(self.mutant) else { return Ok(None) };
        let Some(reach) = suite.baseline.reach(slot) else { return Ok(None) };
        if self.heard.iter().any(|(name, _)| *name == suite.name) {
            return Ok(None);
        }
        let docket = Docket::new(lab, suite.shelf.as_ref(), &lab.catalog.mutants[self.mutant], "guarded");
        if let Some((finding, _)) = docket.as_ref().and_then(|docket| docket.recall(suite, reach)) {
            self.heard.push((suite.name.clone(), suite.epoch()));
            return Ok(self.take(finding));
        }
        let last_witness = docket.as_ref().and_then(|docket| docket.last_witness(suite));
        let function = lab.guards.function_slot(self.mutant);
        let key = |test| (suite.name.clone(), function, test);
        let promise = |test| match last_witness == Some(test) {
            true => LAST_WITNESS,
            false => killers.0.lock().unwrap().get(&key(test)).copied().unwrap_or(0),
        };
        let hearing = Hearing::new(
            lab,
            suite,
            self.mutant,
            Subject::Guarded { arming: Arming::Active(slot), edit: None },
        );
        let (mut answer, mut epoch, mut survival) = (Some(Answer::Restart), 0, Survival::Uninfected);
        for _ in 0..MOST_RESTARTS {
            if matches!(answer, Some(Answer::Restart)) {
                epoch = suite.epoch();
                answer = guarded::hear(&hearing, slot, reach, &mut survival, promise).await?;
            }
        }
        if let Some(Answer::Detected(ran)) = &answer
            && let Some(test) = ran.culprit().and_then(|name| suite.baseline.named(name))
            && !suite.baseline.tests[test].is_quick()
        {
            *killers.0.lock().unwrap().entry(key(test)).or_default() += 1;
        }
        let Some(finding) = self.sum_up(&hearing, epoch, answer, survival) else { return Ok(None) };
        if let Some(docket) = docket.filter(|_| epoch == suite.epoch()) {
            docket.keep(suite, reach, &hearing.trace.lock().unwrap(), finding.clone());
        }
        Ok(self.take(finding))
    }

    /// Tries the guard in each suite that reaches it.
    pub async fn hear_reaching(
        &mut self,
        lab: &Lab<'_>,
        panel: &Panel<'_>,
        killers: &Killers,
    ) -> Result<Option<Judgement>> {
        for suite in panel.reaching(self.mutant) {
            if let Some(judgement) = self.hear_guarded(lab, suite, killers).await? {
                return Ok(Some(judgement));
            }
        }
        Ok(None)
    }

    /// Goes through all that is left, and always ends in a judgement.
    pub async fn conclude(
        &mut self,
        lab: &Lab<'_>,
        panel: &Panel<'_>,
        killers: &Killers,
    ) -> Result<Judgement> {
        if let Some(judgement) = self.hear_reaching(lab, panel, killers).await? {
            return Ok(judgement);
        }
        if let Some(judgement) = self.hear_with_edit(lab, panel).await? {
            return Ok(judgement);
        }
        // That nothing reaches it is known from the probes alone.
        self.is_from_cache &= panel.builds.is_some() && (!self.heard.is_empty() || panel.is_from_cache);
        Ok(Ok(self.undetected(lab.workspace.command.other.is_none())))
    }

    pub fn is_uncovered(&self, lab: &Lab, panel: &Panel) -> bool {
        panel.reaching(self.mutant).is_empty()
            && !panel.beyond_guards(self.mutant).iter().any(|suite| self.needs_build(lab, suite))
    }

    /// Ends a hearing. One that leaves a doubt has found nothing.
    pub(super) fn sum_up(
        &mut self,
        hearing: &Hearing,
        epoch: u32,
        answer: Option<Answer>,
        survival: Survival,
    ) -> Option<Finding> {
        let (suite, duration_ms) = (hearing.suite, hearing.spent.lock().unwrap().as_millis() as u64);
        self.heard.push((suite.name.clone(), epoch));
        self.is_from_cache = false;
        self.doubt = Some(match answer {
            None | Some(Answer::Passed(_)) => return Some(Finding::Undetected(survival, duration_ms)),
            Some(Answer::Detected(ran)) => {
                let verdict = detection::verdict(&suite.name, &ran);
                let output_tail =
                    verdict.output_tail.map(|output| hearing.lab.workspace.in_root_terms(&output));
                return Some(Finding::Detected(Verdict { output_tail, duration_ms, ..verdict }));
            }
            Some(Answer::Doubtful(why)) => why,
            Some(Answer::Unclear | Answer::Restart) => {
                format!("the tests of {} gave no steady answer", suite.name)
            }
        });
        self.spent_ms += duration_ms;
        None
    }

    /// Gives a judgement if the finding settles the case.
    pub(super) fn take(&mut self, finding: Finding) -> Option<Judgement> {
        match finding {
            Finding::Detected(verdict) | Finding::Errored(verdict) => Some(Ok(self.stamp(verdict))),
            Finding::Rejected(words) => Some(Err(words)),
            Finding::Undetected(survival, duration_ms) => {
                self.survival = self.survival.max(survival);
                self.spent_ms += duration_ms;
                None
            }
        }
    }

    fn undetected(&self, reach_is_known: bool) -> Verdict {
        self.stamp(match &self.doubt {
            Some(why) => {
                Verdict { outcome: Outcome::Inconclusive, detail: Some(why.clone()), ..Verdict::default() }
            }
            None => Verdict {
                outcome: Outcome::Survived,
                survival: reach_is_known.then_some(self.survival),
                ..Verdict::default()
            },
        })
    }

    fn stamp(&self, verdict: Verdict) -> Verdict {
        Verdict { rebuilt: self.rebuilt, duration_ms: self.spent_ms + verdict.duration_ms, ..verdict }
    }
}
