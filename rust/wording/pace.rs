//! Why a test set the pace of a run, and what to do about it.

use super::count;
use crate::event::Cause;
use crate::report::documents::{JudgedMutant, RunReport};
use crate::report::pace::SlowTest;
use crate::verdict::Outcome;

/// Such as "TestRetry took 62% of the time: it sleeps for 1.0 s in each of 40 runs of the whole suite".
pub fn why(slow: &SlowTest, report: &RunReport) -> String {
    let SlowTest { package, test, percent, cause, times, each_ms, sleeps } = slow;
    let each =
        if *each_ms < 1000 { format!("{each_ms} ms") } else { format!("{:.1} s", *each_ms as f64 / 1e3) };
    let takes = format!("it {} {each}", if *sleeps { "sleeps for" } else { "takes" });
    let reason = match (cause, test) {
        (Cause::Runaways, _) => {
            let deed = if *sleeps { "hung" } else { "ran away" };
            format!("{} {deed} in it, for {each} at a time", count(*times, "mutant"))
        }
        (Cause::Builds, _) => {
            format!("because of it, {} needed a build of {each} each", count(*times, "mutant"))
        }
        (_, None) => format!("{takes} in each process"),
        (Cause::Tries, _) => {
            format!("{takes} in each of {} for mutants that it infects", count(*times, "run"))
        }
        (Cause::WholeSuite, _) => format!("{takes} in each of {} of the whole suite", count(*times, "run")),
    };
    let survivors = match survivors_infected(slow, report) {
        number @ 1.. if matches!(cause, Cause::Tries | Cause::WholeSuite) => {
            format!(", and it infects {}", count(number, "survivor"))
        }
        _ => String::new(),
    };
    let name = test.as_deref().unwrap_or("Start-up");
    format!("{name} in {package} took {percent}% of the time: {reason}{survivors}")
}

pub fn fix(slow: &SlowTest) -> String {
    let Some(test) = &slow.test else {
        return "have `TestMain` and initialisers set up only what every test needs, and the rest on first use"
            .to_owned();
    };
    let remedy = match (slow.cause, slow.sleeps) {
        (Cause::Runaways, true) => "give what it waits for a short deadline",
        (Cause::Runaways, false) => "give it smaller inputs, or fail it after a bounded number of steps",
        (Cause::Builds, _) => "move its check of allocations or timing to a benchmark",
        (_, true) => "give it a fake clock or shorter waits",
        (Cause::Tries, false) => "split it into subtests, or check the same code in a quicker test",
        (Cause::WholeSuite, false) => "give it less to do, or move it to a package of its own",
    };
    format!(
        "{remedy}; or add `-skip '^{test}$'` to the test command, which loses the kills that only it makes"
    )
}

fn survivors_infected(slow: &SlowTest, report: &RunReport) -> usize {
    let is_it = |&position: &u32| {
        let test = &report.test.tests[position as usize];
        test.package == slow.package && Some(&test.test) == slow.test.as_ref()
    };
    let counts = |judged: &&JudgedMutant| {
        judged.verdict.outcome == Outcome::Survived && judged.infected_by.iter().any(is_it)
    };
    report.mutants.iter().filter(counts).count()
}
