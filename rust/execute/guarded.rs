//! Judges a mutant in one suite through its guard, with as few tests as will do.

use super::hearing::{Answer, Hearing};
use super::plan::{self, Stage};
use super::precedent::SlowProof;
use crate::error::Result;
use crate::probe::{Alone, Reach, TestSet};
use crate::verdict::Survival;

/// `infection` is raised to [`Survival::Unasserted`] once the mutant is known to change a value.
/// `None` means that no process was needed.
pub async fn hear(
    hearing: &Hearing<'_>,
    slot: u32,
    reach: &Reach,
    infection: &mut Survival,
    promise: impl Fn(usize) -> u32,
) -> Result<Option<Answer>> {
    let (suite, baseline) = (hearing.suite, &hearing.suite.baseline);
    let trusted = suite.trusted();
    let reaching: TestSet = reach.tests.iter().map(|&(test, _)| test).collect();
    let mut affected: TestSet =
        reach.tests.iter().filter(|(_, infected)| *infected).map(|&(test, _)| test).collect();
    let mut is_ambient = reach.ambient == Some(true);
    if affected.is_empty() && !is_ambient {
        let mut sample = worth_sampling(hearing, &(&reaching & &trusted)).await?;
        if sample.is_empty() && reach.ambient.is_none() {
            return Ok(None);
        }
        // With tests that tell nothing of themselves, there is no running fewer than all.
        sample.extend(
            trusted.iter().filter(|&&test| reaching.is_empty() && baseline.tests[test].is_quick()).take(1),
        );
        match hearing.try_tests(&sample, false).await? {
            Answer::Passed(ran) if !ran.log.is_infected(slot) => return Ok(None),
            Answer::Passed(_) => *infection = Survival::Unasserted,
            Answer::Unclear => {}
            settled => return Ok(Some(settled)),
        }
        (affected, is_ambient) = (reaching, reach.ambient.is_some());
    } else {
        *infection = Survival::Unasserted;
    }

    let mut doubt = None;
    let mut stages = plan::stages(
        baseline,
        (!is_ambient && !suite.is_entangled()).then_some(&(&affected & &trusted)),
        &trusted,
        promise,
    );
    stages.reverse();
    let mut needs_whole = false;
    while let Some(stage) = stages.pop().or_else(|| needs_whole.then_some(Stage::Whole)) {
        let (tests, observe) = match &stage {
            Stage::Guess(tests) => (tests, false),
            Stage::Proof(tests) => (tests, true),
            Stage::Whole => (&trusted, false),
        };
        let proof = observe.then(|| SlowProof::new(hearing.lab, suite, hearing.number, tests)).flatten();
        if let Some(trace) = proof.as_ref().and_then(SlowProof::recall) {
            hearing.trace.lock().unwrap().absorb(trace);
            continue;
        }
        match (hearing.try_tests(tests, observe).await?, &stage) {
            (answer @ (Answer::Detected(_) | Answer::Restart), _) => return Ok(Some(answer)),
            (Answer::Doubtful(why), _) => doubt = Some(why),
            (Answer::Passed(ran), Stage::Proof(_)) => {
                needs_whole |= suite.objects_to_parts()
                    || !plan::is_settled(baseline, tests, slot, &ran.log, &hearing.lab.guards.functions);
                proof.filter(|_| !needs_whole).inspect(|proof| proof.keep(slot, &ran));
            }
            (Answer::Unclear, Stage::Proof(_)) => needs_whole = true,
            _ => {}
        }
        if stage == Stage::Whole {
            break;
        }
        // The whole suite will run the slow tests that are left, so they need not run apart too.
        if needs_whole {
            stages.clear();
        }
    }
    let flaky = suite.flaky();
    for test in flaky.iter().filter(|test| is_ambient || affected.contains(test)) {
        let mut tests = &plan::with_setup(baseline, [*test].into()) - &flaky;
        tests.insert(*test);
        if let Answer::Doubtful(why) = hearing.try_flaky_tests(&tests).await? {
            doubt = Some(why);
        }
    }
    Ok(doubt.map(Answer::Doubtful))
}

/// Map order, clocks and randomness make a probe a sample, so tests that never infected the mutant
/// run with it anyway, unless they are slow and known to do the same every time.
async fn worth_sampling(hearing: &Hearing<'_>, reaching: &TestSet) -> Result<TestSet> {
    let baseline = &hearing.suite.baseline;
    let mut sample = TestSet::new();
    for &test in reaching {
        let is_deterministic =
            || baseline.effects(&plan::with_setup(baseline, [test].into())).is_deterministic();
        if baseline.tests[test].is_quick()
            || !(is_deterministic() || hearing.suite.alone(hearing.lab, test).await? == Alone::Alike)
        {
            sample.insert(test);
        }
    }
    Ok(sample)
}
