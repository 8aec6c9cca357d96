//! Puts a failure that is believed into words.

use crate::runner::{Ending, Overrun, RunResult};
use crate::verdict::{KillReason, Outcome, Verdict, Witness};

const OUTPUT_KEPT: usize = 2000;

pub fn verdict(suite: &str, result: &RunResult) -> Verdict {
    let says = |words: &str| result.output.contains(words);
    let killed = |reason| (Outcome::Killed, Some(reason), None);
    let timed_out = |detail: &str| (Outcome::TimedOut, None, Some(detail.to_owned()));
    // What happens after the first failure, such as another test hanging, does not matter.
    let has_failed = !result.failed_tests().is_empty();
    let (outcome, kill_reason, detail) = match result.ending {
        Ending::Stopped(overrun @ (Overrun::Memory(_) | Overrun::Disk(_))) if !has_failed => {
            (Outcome::Killed, Some(KillReason::Memory), Some(overrun.describe()))
        }
        Ending::Stopped(overrun) if !has_failed => timed_out(&overrun.describe()),
        _ if !has_failed && says("fatal error: all goroutines are asleep") => {
            timed_out(&Overrun::Stuck.describe())
        }
        _ if !has_failed && says("panic: test timed out after") => {
            timed_out("it ran past the test command's -timeout")
        }
        _ if says("WARNING: DATA RACE") => killed(KillReason::Race),
        _ if ran_out_of_memory(result) => killed(KillReason::Memory),
        _ if says("unexpected call to os.Exit(0) during test") => killed(KillReason::Exit),
        _ if result
            .output
            .lines()
            .any(|line| line.starts_with("panic: ") || line.starts_with("fatal error: ")) =>
        {
            killed(KillReason::Panic)
        }
        _ if has_failed => killed(KillReason::Assertion),
        _ => killed(KillReason::Exit),
    };
    let test = result.failing_test();
    let subtest = result.innermost_failure().filter(|&innermost| Some(innermost) != test).map(str::to_owned);
    let killed_by =
        Some(Witness { package: suite.to_owned(), test: test.map(str::to_owned), subtest, location: None });
    Verdict {
        outcome,
        kill_reason,
        detail,
        killed_by,
        output_tail: excerpt(&result.output),
        ..Verdict::default()
    }
}

pub fn ran_out_of_memory(result: &RunResult) -> bool {
    let is_said = ["fatal error: stack overflow", "runtime: out of memory"]
        .iter()
        .any(|words| result.output.contains(words));
    is_said
        || matches!(result.ending, Ending::Stopped(Overrun::Memory(_) | Overrun::Disk(_)))
            && result.failed_tests().is_empty()
}

pub fn build_failed(words: &str) -> Verdict {
    Verdict {
        outcome: Outcome::Errored,
        detail: Some("its build failed, though not because of the code".to_owned()),
        output_tail: excerpt(words),
        ..Verdict::default()
    }
}

/// From the first sign of failure on, or the end of the output if there is none.
pub fn excerpt(output: &str) -> Option<String> {
    let signs = ["--- FAIL", "[FAILED]", "panic: ", "fatal error: ", "WARNING: DATA RACE"]
        .iter()
        .filter_map(|sign| output.find(sign));
    let start = signs.chain([output.len().saturating_sub(OUTPUT_KEPT)]).min().unwrap_or(0);
    let bytes = &output.as_bytes()[start..output.len().min(start + OUTPUT_KEPT)];
    Some(String::from_utf8_lossy(bytes).trim_end().to_owned()).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Status;

    #[test]
    fn the_first_thing_that_went_wrong_names_the_outcome() {
        let (memory, steps) = (Ending::Stopped(Overrun::Memory(1)), Ending::Stopped(Overrun::Steps));
        let (asleep, late) = ("fatal error: all goroutines are asleep", "panic: test timed out after 1s");
        let cases = [
            (memory, "", Some(KillReason::Memory), Some(KillReason::Assertion)),
            (steps, "", None, Some(KillReason::Assertion)),
            (Ending::Failed, asleep, None, Some(KillReason::Panic)),
            (Ending::Failed, late, None, Some(KillReason::Panic)),
            (Ending::Failed, "WARNING: DATA RACE", Some(KillReason::Race), Some(KillReason::Race)),
            (
                Ending::Failed,
                "fatal error: stack overflow",
                Some(KillReason::Memory),
                Some(KillReason::Memory),
            ),
            (Ending::Failed, "runtime: out of memory", Some(KillReason::Memory), Some(KillReason::Memory)),
            (
                Ending::Failed,
                "panic: unexpected call to os.Exit(0) during test",
                Some(KillReason::Exit),
                Some(KillReason::Exit),
            ),
            (Ending::Failed, "a\npanic: no", Some(KillReason::Panic), Some(KillReason::Panic)),
            (Ending::Failed, "no panic: here", Some(KillReason::Exit), Some(KillReason::Assertion)),
        ];
        for (ending, output, by_itself, after_a_failure) in cases {
            for (status, reason) in [(Status::Unfinished, by_itself), (Status::Failed, after_a_failure)] {
                let verdict = verdict("p", &RunResult::sample(ending, output, &[("TestA", status)]));
                let outcome = if reason.is_some() { Outcome::Killed } else { Outcome::TimedOut };
                assert_eq!((verdict.outcome, verdict.kill_reason), (outcome, reason), "{ending:?} {output}");
                assert!(reason.is_some() || verdict.detail.is_some());
                assert_eq!(verdict.output_tail.unwrap_or_default(), output);
                assert_eq!(verdict.killed_by.unwrap().test.as_deref(), Some("TestA"));
            }
        }
    }

    #[test]
    fn a_failed_build_keeps_its_words() {
        let verdict = build_failed("signal: killed");
        assert!(verdict.outcome == Outcome::Errored && verdict.detail.is_some());
        assert_eq!(verdict.output_tail.as_deref(), Some("signal: killed"));
    }

    #[test]
    fn the_excerpt_starts_at_the_failure_however_much_surrounds_it() {
        let noise = "é".repeat(3 * OUTPUT_KEPT);
        let kept = excerpt(&format!("{noise}--- FAIL: TestA\n{noise}")).unwrap();
        assert!(kept.starts_with("--- FAIL: TestA") && kept.len() <= OUTPUT_KEPT + 3);
        assert!(excerpt(&format!("{noise}the end")).unwrap().ends_with("the end"));
    }
}
