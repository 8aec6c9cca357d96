use proptest::prelude::*;

use super::*;
use crate::error::Warning;
use crate::report::documents::{Rejection, to_json};
use crate::report::history::sample::report;
use crate::verdict::Outcome::{Errored, Inconclusive, Killed, NotRun, Survived, TimedOut};

fn test(number: u32) -> Test {
    Test {
        location: None,
        package: format!("p{}", number / 3),
        test: format!("Test{}", number % 2),
        skipped: false,
        flaky: false,
    }
}

/// What a shard of `whole` would have written. A mutant marked `NotRun` there is one that does not compile.
fn shard_of(whole: &RunReport, index: u32, total: u32) -> RunReport {
    let (mut part, shard) = (whole.clone(), Shard { index, total });
    let is_rejected = |m: &mut JudgedMutant| m.verdict.outcome == NotRun && shard.holds(&m.mutant.id);
    let rejected = part.mutants.extract_if(.., is_rejected);
    part.rejected =
        rejected.map(|m| Rejection { diagnostic: m.mutant.id.clone(), mutant: m.mutant }).collect();
    for judged in part.mutants.iter_mut().filter(|judged| !shard.holds(&judged.mutant.id)) {
        (judged.verdict, judged.not_run_reason) = (Default::default(), Some("other-shard".to_owned()));
    }
    RunReport { shard: Some(shard), ..part }
}

fn merge(parts: impl IntoIterator<Item = RunReport>) -> Result<RunReport> {
    let mut shards = Shards::default();
    parts.into_iter().zip('a'..).try_for_each(|(part, file)| shards.add(&file.to_string(), part))?;
    shards.merge(|a, b| a.gates == b.gates)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn shards_in_any_order_merge_to_the_whole(
        mutants in prop::collection::vec(
            (prop::sample::select(&[Killed, Survived, TimedOut, Inconclusive, Errored, NotRun][..]), prop::collection::btree_set(0u32..6, 0..4)),
            0..24,
        ),
        order in (1u32..7).prop_flat_map(|total| Just(Vec::from_iter(1..=total)).prop_shuffle()),
    ) {
        let mut whole = report("1", &mutants.iter().map(|mutant| mutant.0).collect::<Vec<_>>());
        whole.test.tests = (0..6).map(test).collect();
        whole.warnings = vec![Warning::new(Code::Serialised, "in every shard", "")];
        for (judged, (_, tests)) in whole.mutants.iter_mut().zip(&mutants) {
            judged.reached_by = tests.iter().copied().collect();
        }
        let mut merged = merge(order.iter().map(|&index| shard_of(&whole, index, order.len() as u32))).unwrap();
        let mut want = RunReport { shard: None, run_id: merged.run_id.clone(), ..shard_of(&whole, 1, 1) };
        want.count();
        merged.count();
        prop_assert_eq!(String::from_utf8(to_json(&merged)), String::from_utf8(to_json(&want)));
    }
}

#[test]
fn a_test_that_one_shard_alone_saw_moves_no_other() {
    let mut whole = report("1", &[Killed; 8]);
    whole.test.tests = vec![test(0), test(3)];
    whole.mutants.iter_mut().for_each(|judged| judged.infected_by = vec![1]);
    let (first, mut second) = (shard_of(&whole, 1, 2), shard_of(&whole, 2, 2));
    second.test.tests = vec![Test { flaky: true, ..test(0) }, test(1), test(3)];
    second.mutants.iter_mut().for_each(|judged| judged.infected_by = vec![2]);
    second.warnings.push(Warning::new(Code::FlakyTest, "Test0", ""));
    (second.timing.total_ms, second.timing.test_processes) = (7, 9);
    let merged = merge([first, second]).unwrap();
    let tests = merged.test.tests.iter().map(|test| (&test.package[..], &test.test[..], test.flaky));
    assert_eq!(
        Vec::from_iter(tests),
        [("p0", "Test0", true), ("p0", "Test1", false), ("p1", "Test1", false)]
    );
    assert!(merged.mutants.iter().all(|judged| judged.infected_by == [2]));
    assert_eq!((merged.warnings.len(), merged.timing.total_ms, merged.timing.test_processes), (1, 7, 9));
}

#[test]
fn the_odd_shard_is_named_with_what_is_odd_even_if_it_comes_first() {
    let whole = report("1", &[Killed; 12]);
    let refusal = |spoil: fn(&mut RunReport)| {
        let mut parts = [1, 2, 3].map(|index| shard_of(&whole, index, 3));
        spoil(&mut parts[0]);
        merge(parts).unwrap_err().cause
    };
    let foreign = |spoil, words: &str| {
        let cause = refusal(spoil);
        assert!(
            cause.starts_with("a (shard 1/") && cause.contains(words) && !cause.contains("c ("),
            "{cause}"
        );
    };
    foreign(
        |r| r.workspace.digest = "e".to_owned(),
        "as b (shard 2/3): its source tree's digest is e, not d",
    );
    foreign(|r| r.workspace.go_version = "go1.25.0".to_owned(), "Go version is go1.25.0, not go1.26.0");
    foreign(|r| *r = shard_of(&report("1", &[Killed; 12]), 1, 4), "number of shards is 4, not 3");
    foreign(|r| r.test.timeout_ms = Some(5), "is 5, not unset");
    foreign(|r| r.test.command.push("-short".to_owned()), "test command");
    foreign(|r| r.selection.exclude.push("x".to_owned()), "excludes");
    foreign(|r| drop(r.mutants.pop()), "catalogue");
    foreign(|r| r.mutants[0].mutant.replacement.push('*'), "catalogue");
    foreign(|r| r.gates.strict = true, "other gates");
    foreign(|r| r.status = Status::Interrupted, "was interrupted");
    foreign(|r| r.mutants.iter_mut().for_each(|m| m.verdict.outcome = NotRun), "did not judge all");
    assert_eq!(refusal(|r| r.shard = None), "a is not the report of a shard");
}

#[test]
fn missing_and_repeated_shards_are_named() {
    let whole = report("1", &[Killed; 12]);
    let refusal = |indexes: &[u32], total| {
        merge(indexes.iter().map(|&k| shard_of(&whole, k, total))).unwrap_err().cause
    };
    assert_eq!(refusal(&[3, 1], 4), "shard 2/4 is missing; shard 4/4 is missing");
    assert_eq!(refusal(&[1, 2, 1], 2), "shard 1/2 is repeated, in a and c");
    assert!(refusal(&[1], u32::MAX).ends_with("21/4294967295 is missing; so are 4294967274 more"));
}
