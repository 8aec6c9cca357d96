//! What is learnt about a suite from its failures with no mutant to blame.

use std::sync::atomic::Ordering;
use std::time::Instant;

use super::baseline::TestSet;
use super::doubts::Doubts;
use super::steadiness::{Steadiness, Trouble};
use super::suite::{Subject, Suite};
use crate::cache::Shelf;
use crate::error::{Code, Error, Result};
use crate::event::Event;
use crate::lab::{Lab, Turn};
use crate::record::Arming;

impl Suite<'_> {
    /// Runs `set` with no mutant until it has passed so many times in a row, and marks a test that proves flaky.
    pub async fn check_steady(
        &self,
        lab: &Lab<'_>,
        control: Subject<'_>,
        set: &TestSet,
        passes: u32,
        turn: &Turn<'_>,
    ) -> Result<Steadiness> {
        let run = async || match self.run(lab, None, control, set, false, turn).await? {
            ran if ran.passed() => Ok(None),
            ran if ran.output.contains("no space left on device") => {
                Err(Error::disk_full(&lab.workspace.slot.temporary))
            }
            ran => Ok(Some(ran)),
        };
        let is_external = self.baseline.effects(set).is_external();
        let steadiness = Steadiness::check(passes, is_external, turn.is_exclusive(), run).await?;
        if let Steadiness::Unsteady(Trouble::Flaky, ran) = &steadiness {
            self.distrust(lab, ran.culprit(), false);
        }
        Ok(steadiness)
    }

    /// As one pass of [`Self::check_steady`] with idle guards. Failures that wait for a control at the
    /// same time share one, since any that begins after `since` and passes says the same.
    pub async fn check_steady_since(
        &self,
        lab: &Lab<'_>,
        set: &TestSet,
        since: Instant,
        turn: &Turn<'_>,
    ) -> Result<Steadiness> {
        let shared = self.controls.lock().unwrap().entry(set.clone()).or_default().clone();
        let mut last_began = shared.lock().await;
        if last_began.is_some_and(|began| began > since) {
            return Ok(Steadiness::Steady { needed_clearing: false });
        }
        let (began, control) = (Instant::now(), Subject::Guarded { arming: Arming::Idle, edit: None });
        let steadiness = self.check_steady(lab, control, set, 1, turn).await?;
        *last_began = matches!(steadiness, Steadiness::Steady { .. }).then_some(began);
        Ok(steadiness)
    }

    /// The tests that can be believed.
    pub fn trusted(&self) -> TestSet {
        &self.baseline.everything() - &self.flaky()
    }

    pub fn epoch(&self) -> u32 {
        self.doubts.lock().unwrap().epoch
    }

    pub fn is_entangled(&self) -> bool {
        self.doubts.lock().unwrap().entangled
    }

    /// From now on only the whole suite proves anything.
    pub fn mark_entangled(&self) {
        let mut doubts = self.doubts.lock().unwrap();
        if !std::mem::replace(&mut doubts.entangled, true) {
            self.begin_epoch(&mut doubts);
        }
    }

    fn begin_epoch(&self, doubts: &mut Doubts) {
        doubts.epoch += 1;
        self.shelf.iter().for_each(Shelf::clear);
    }

    pub fn is_unreliable(&self) -> bool {
        self.doubts.lock().unwrap().unreliable
    }

    pub fn flaky(&self) -> TestSet {
        self.doubts.lock().unwrap().flaky.iter().filter_map(|name| self.baseline.named(name)).collect()
    }

    /// Draws the conclusion from tests that failed with no mutant to blame. If another process can
    /// have disturbed them, they run one at a time from now on; if not, they are flaky.
    pub fn distrust(&self, lab: &Lab, culprit: Option<&str>, may_have_been_disturbed: bool) {
        let mut doubts = self.doubts.lock().unwrap();
        let what = culprit.map_or_else(|| self.name.clone(), |test| format!("{test} in {}", self.name));
        if may_have_been_disturbed {
            if self.program.serial.swap(true, Ordering::Relaxed) {
                return;
            }
            let message = format!(
                "{what} failed with no mutant to blame, so tests there that use shared services run one at a time"
            );
            doubts.warn(
                lab,
                Code::Serialised,
                message,
                "for speed, give each GO_MUTANTS_WORKER its own port, files or database",
            );
        } else {
            let can_be_left_out = culprit.filter(|test| self.baseline.named(test).is_some());
            let is_news = match can_be_left_out {
                Some(test) => doubts.flaky.insert(test.to_owned()),
                None => !std::mem::replace(&mut doubts.unreliable, true),
            };
            if !is_news {
                return;
            }
            if let Some(test) = culprit {
                (lab.emit)(Event::FoundFlaky { package: self.name.clone(), test: test.to_owned() });
            }
            doubts.warn(
                lab,
                Code::FlakyTest,
                format!("{what} is flaky, so its failures are not kills"),
                "make it pass every time, or skip it",
            );
        }
        self.begin_epoch(&mut doubts);
    }
}
