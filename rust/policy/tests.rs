//! Gates on made-up verdicts, which can be any that a real run gives only by chance.

use camino::Utf8Path;
use miette::Diagnostic;
use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::catalog::rules::Profile;
use crate::catalog::{Mutant, Skip};
use crate::config::{FILE_NAME, TestScope};
use crate::files;
use crate::report::documents::JudgedMutant;
use crate::report::gates::{Baseline, FloorState};
use crate::report::sample::OUT_OF_BUDGET;
use crate::report::selection::Shard;
use crate::report::state::RunState;
use crate::verdict::{Outcome, Survival, Verdict};

/// A module with the packages m, m/core and m/core/deep.
fn load(configuration: &str) -> Result<(Settings, TempDir)> {
    let scratch = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(scratch.path()).unwrap();
    for name in ["a.go", "core/a.go", "core/deep/a_plan9.go", "testdata/a.go", "nested/go.mod", "nested/a.go"]
    {
        files::write(root.join(name), "")?;
    }
    files::write(root.join("go.mod"), "// module no\r\nmodule \"m\" // yes\r\n")?;
    files::write(root.join(FILE_NAME), configuration)?;
    Ok((Settings::load(root)?, scratch))
}

fn id(position: usize) -> String {
    format!("{position:012x}{}", "f".repeat(52))
}

/// A mutant of m for each letter: killed, timed out, survived, uncovered, inconclusive or not run.
fn report(letters: &str, settings: &Settings) -> RunReport {
    let judged = |(position, letter)| {
        let (outcome, survival) = match letter {
            'k' => (Outcome::Killed, None),
            't' => (Outcome::TimedOut, None),
            's' => (Outcome::Survived, Some(Survival::Unasserted)),
            'u' => (Outcome::Survived, Some(Survival::Uncovered)),
            'i' => (Outcome::Inconclusive, None),
            _ => (Outcome::NotRun, None),
        };
        JudgedMutant {
            mutant: Mutant {
                id: id(position),
                package: "m".into(),
                path: "a.go".into(),
                ..Mutant::default()
            },
            verdict: Verdict { outcome, survival, ..Verdict::default() },
            ..JudgedMutant::default()
        }
    };
    let mutants = letters.chars().enumerate().map(judged).collect();
    RunReport { mutants, ..RunState::starting_now().into_report(settings, Status::Completed) }
}

fn held(mut report: RunReport, settings: &Settings) -> RunReport {
    let gates = Gates {
        strict: settings.policy.strict,
        minimum_score: settings.policy.minimum_score,
        ..Gates::default()
    };
    adopt(&mut report, settings, gates).unwrap();
    evaluate(&mut report);
    report
}

fn codes(report: &RunReport) -> Vec<&str> {
    report.gates.failures.iter().map(|failure| failure.code.as_str()).collect()
}

fn floor(efficacy: u8) -> String {
    format!("[[policy.floor]]\npackage = 'm'\nefficacy = {efficacy}\n")
}

fn row(position: usize) -> String {
    format!("[[mutation.expect]]\nid = '{}'\nreason = 'why'\n", id(position)[..14].to_uppercase())
}

#[test]
fn a_floor_is_met_by_its_equal_and_rises_only_by_whole_numbers() {
    let result = |letters: &str, efficacy| {
        let (settings, _scratch) = load(&floor(efficacy)).unwrap();
        let result = held(report(letters, &settings), &settings).gates.packages.remove(0).result;
        (result.state, result.suggested_floor)
    };
    let of_a_hundred = "k".repeat(29) + &"s".repeat(71);
    assert_eq!(result(&of_a_hundred, 29), (FloorState::Met, None));
    assert_eq!(result(&of_a_hundred, 30), (FloorState::Below, None));
    assert_eq!(result("kksut", 65), (FloorState::Met, Some(66)));
    assert_eq!(result("kksut", 66), (FloorState::Met, None));
    assert_eq!(result("kksut", 67), (FloorState::Below, None));
    assert_eq!(result("kkki", 70), (FloorState::Met, Some(75)));
    assert_eq!(result("uu", 1), (FloorState::Below, None));
    assert_eq!(result("t", 1), (FloorState::Met, None));
    assert_eq!(result("", 1), (FloorState::Unmeasured, None));
}

#[test]
fn only_the_measurement_that_the_file_describes_is_held_to_a_floor() {
    let (settings, _scratch) = load(&format!("mutation.exclude = ['gen.go']\n{}", floor(90))).unwrap();
    let is_judged = |vary: &dyn Fn(&mut Settings, &mut RunReport)| {
        let (mut settings, mut report) = (settings.clone(), report("ks", &settings));
        vary(&mut settings, &mut report);
        codes(&held(report, &settings)) == ["GOM6005"]
    };
    let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
    let excluded = |path: &str| Skip::whole_file(path.into(), "excluded", "");

    assert!(is_judged(&|settings, _| settings.packages = words(".")));
    assert!(is_judged(
        &|settings, _| (settings.profile, settings.scope) = (Profile::Gremlins, TestScope::Package)
    ));
    assert!(is_judged(&|settings, _| settings.command = words("go test -race -count=1 ./...")));
    assert!(is_judged(&|_, report| report.skips = vec![excluded("gen.go"), excluded("core/a.go")]));

    assert!(!is_judged(&|_, report| report.skips = vec![excluded("b.go")]));
    assert!(!is_judged(&|_, report| report.mutants[0].mutant.path = "gen.go".into()));
    assert!(!is_judged(&|settings, _| settings.profile = Profile::Strong));
    assert!(!is_judged(&|settings, _| settings.profile = Profile::Gremlins));
    assert!(!is_judged(&|settings, _| settings.yardstick.scope = TestScope::Package));
    assert!(!is_judged(&|settings, _| settings.operators = vec!["comparison".parse().unwrap()]));
    assert!(!is_judged(&|settings, _| settings.mutants = words("0")));
    assert!(!is_judged(&|settings, _| settings.command = words("go test -run TestOne ./...")));
    assert!(!is_judged(&|settings, _| settings.command = words("go test ./core")));
    assert!(!is_judged(&|_, report| report.shard = Some(Shard { index: 1, total: 2 })));
    assert!(!is_judged(&|_, report| report.status = Status::Interrupted));
    assert!(!is_judged(&|_, report| report.mutants[0].verdict.outcome = Outcome::NotRun));
}

#[test]
fn accepted_survivors_count_in_no_score_and_killed_rows_fail() {
    let (settings, _scratch) = load(&[1, 2, 5, 6, 9].map(row).concat()).unwrap();
    assert!(
        settings.is_in_ledger(&id(5)) && !settings.is_in_ledger(&id(4)) && !settings.is_in_ledger(&id(0))
    );
    let report = held(report("ksusutn", &settings), &settings);
    let figures = &report.summary;
    assert_eq!((figures.survived, figures.accepted, figures.score_percent), (4, 2, Some(50.0)));
    assert_eq!((figures.efficacy_percent, figures.mutant_coverage_percent), (Some(50.0), Some(200.0 / 3.0)));
    let states: Vec<_> = report.expectations.iter().map(|row| row.state).collect();
    use RowState::{Accepted, Killed, Unmeasured};
    assert_eq!(states, [Accepted, Accepted, Killed, Unmeasured, Unmeasured]);
    assert_eq!(codes(&report), ["GOM6002"]);
}

#[test]
fn a_baseline_excuses_only_its_own_survivors() {
    let (settings, _scratch) = load("policy.strict = true").unwrap();
    let mut report = held(report("sikui", &settings), &settings);
    assert!(report.gates.failures[0].message.starts_with("2 survivors and 2 inconclusive mutants: "));
    report.gates.baseline = Some(Baseline { run_id: String::new(), survivors: vec![id(0), id(1), id(2)] });
    evaluate(&mut report);
    assert!(report.gates.failures[0].message.starts_with("1 new survivor and 1 inconclusive mutant: "));
}

#[test]
fn the_first_tier_that_matches_wins_and_packages_go_by_any_name() {
    let tiers = "[[policy.tier]]\nnumber = 2\npackages = ['core/...']\ntarget = 62.5\n\
                 [[policy.tier]]\nnumber = 1\npackages = ['./...']\n[[policy.tier]]\nnumber = 3\npackages = ['m']\n";
    let floors = ["./core/", "core/deep", "."].map(|name| floor(5).replace("'m'", &format!("'{name}'")));
    let (mut settings, _scratch) = load(&(tiers.to_owned() + &floors.concat())).unwrap();
    let placed = [("m", 1), ("m/core", 2), ("m/core/deep", 2)].map(|(name, tier)| (name.to_owned(), tier));
    assert_eq!(settings.policy.tiers, placed.into());
    assert!(settings.policy.floors.keys().eq(settings.policy.tiers.keys()));
    for (tier, is_valid) in [(2, true), (3, false), (4, false)] {
        settings.tier = Some(tier);
        assert_eq!((settings.check_tier().is_ok(), settings.tier_holds("m/core")), (is_valid, is_valid));
    }
}

#[test]
fn a_bad_setting_is_pointed_at() {
    let tier = |rest: &str| format!("[[policy.tier]]\nnumber = 7\n{rest}\n");
    let cases = [
        ("policy.minimum_score = 100.5".to_owned(), "100.5", "from 0 to 100"),
        (floor(80).replace("80", "79.5"), "79.5", "write 79"),
        (floor(80).replace("80", "-1"), "-1", "from 0 to 100"),
        (floor(80).replace("'m'", "'./nested'"), "'./nested'", "not a package"),
        (floor(80).replace("'m'", "''"), "''", "not a package"),
        (floor(80) + &floor(70).replace("'m'", "'.'"), "'.'", "two floors"),
        (floor(80) + "reason = ' '", "' '", "reason is empty"),
        (tier("packages = ['m', './testdata']"), "'./testdata'", "matches no package"),
        (tier("packages = []"), "[]", "names no package"),
        (tier("packages = ['m']").repeat(2), "7", "two rows"),
        (row(1).replace("why", ""), "''", "reason is empty"),
        (row(1).replace("000000", ""), "'000001FF'", "12 to 64 hex digits"),
        (row(1) + &row(1).replace("FF", ""), "'000000000001'", "two rows"),
        ("report = { low = 70, high = 65 }".to_owned(), "70", "above `report.high`"),
        ("mutation.skip_calls = ['*.*']".to_owned(), "'*.*'", "every call"),
    ];
    for (clean, place, words) in cases {
        for text in [format!("\u{feff}# é\r\n\r\n{}", clean.replace('\n', "\r\n")), clean] {
            let error = load(&text).unwrap_err();
            let label = error.labels().unwrap().next().unwrap();
            assert_eq!(&text[label.offset()..][..label.len()], place);
            assert!(error.cause.contains(words), "{error}");
        }
    }
    let (settings, _scratch) = load("report.high = 50").unwrap();
    assert_eq!((settings.low_score, settings.high_score), (50, 50));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::seeded() })]

    #[test]
    fn a_gate_passes_only_if_it_would_whatever_the_inconclusive_mutants_are(
        letters in "[kkktsuii]{1,9}", truths in "[ktsu]{9}", threshold in 0u8..=100, strict: bool,
    ) {
        let policy = format!("[policy]\nstrict = {strict}\nminimum_score = {threshold}\n{}", floor(threshold));
        let (settings, _scratch) = load(&policy).unwrap();
        let known: String = letters.chars().zip(truths.chars()).map(|(is, may)| if is == 'i' { may } else { is }).collect();
        let [doubtful, known] = [letters, known].map(|letters| held(report(&letters, &settings), &settings));
        prop_assert!(codes(&known).iter().all(|code| codes(&doubtful).contains(code)));
    }

    #[test]
    fn a_shard_that_is_given_the_other_verdicts_ends_as_one_run_does(letters in "[kksui]{4}", threshold in 0u8..=100) {
        let policy = format!("[policy]\nstrict = true\nminimum_score = {threshold}\n{}{}", floor(threshold), row(3));
        let (settings, _scratch) = load(&policy).unwrap();
        let whole = held(report(&letters, &settings), &settings);
        let shard = Some(Shard { index: 1, total: 2 });
        let mut merged = held(RunReport { shard, ..report(&format!("{}nn", &letters[..2]), &settings) }, &settings);
        prop_assert!(same_terms(&merged, &whole) && codes(&merged).iter().all(|&code| code == "GOM6003"));
        (merged.shard, merged.mutants) = (None, report(&letters, &settings).mutants);
        evaluate(&mut merged);
        prop_assert_eq!((&merged.gates, &merged.expectations), (&whole.gates, &whole.expectations));
        merged.expectations[0].reason.push('!');
        prop_assert!(!same_terms(&merged, &whole));
    }
}

/// As `report`, where the mutants that were not run are those that a budget left out.
fn sampled(letters: &str, settings: &Settings) -> RunReport {
    let mut report = report(letters, settings);
    for judged in &mut report.mutants {
        judged.in_population = judged.verdict.survival != Some(Survival::Uncovered);
        judged.not_run_reason = (judged.verdict.outcome == Outcome::NotRun).then(|| OUT_OF_BUDGET.to_owned());
    }
    held(report, settings)
}

/// Of 1,000 mutants that tests reach, 80 of a sample of 100 were killed, so from 71% to 87% are.
fn a_tenth() -> String {
    "k".repeat(80) + &"s".repeat(20) + &"n".repeat(900)
}

#[test]
fn a_sample_passes_a_minimum_score_only_with_all_of_its_interval() {
    let failures = |minimum: u8, letters: &str| {
        let (settings, _scratch) = load(&format!("policy.minimum_score = {minimum}")).unwrap();
        codes(&sampled(letters, &settings)).join(" ")
    };
    assert_eq!(
        [70, 75, 85, 90].map(|minimum| failures(minimum, &a_tenth())),
        ["", "GOM6009", "GOM6009", "GOM6004"]
    );
    assert_eq!(failures(50, &(a_tenth() + &"u".repeat(1000))), "GOM6004");
    assert_eq!(failures(90, &a_tenth().replace('s', "i")), "GOM6004");
    assert_eq!(failures(1, "nnn"), "GOM6009");
}

#[test]
fn a_sample_decides_a_floor_only_with_all_of_its_interval_and_raises_none() {
    let result = |efficacy| {
        let (settings, _scratch) = load(&floor(efficacy)).unwrap();
        let report = sampled(&(a_tenth() + "uuu"), &settings);
        let result = &report.gates.packages[0].result;
        assert_eq!(result.suggested_floor, None);
        (result.state, codes(&report).join(" "))
    };
    assert_eq!(result(70), (FloorState::Met, String::new()));
    assert_eq!(result(80), (FloorState::Unmeasured, "GOM6010".to_owned()));
    assert_eq!(result(90), (FloorState::Below, "GOM6005".to_owned()));
}

#[test]
fn a_sample_passes_strict_only_if_nothing_that_it_left_out_could_fail_it() {
    let (settings, _scratch) = load("policy.strict = true").unwrap();
    assert_eq!(codes(&sampled("ksn", &settings)), ["GOM6003"]);
    let mut report = sampled("kkn", &settings);
    assert_eq!(codes(&report), ["GOM6008"]);
    report.gates.baseline = Some(Baseline { run_id: String::new(), survivors: vec![id(2)] });
    evaluate(&mut report);
    assert!(codes(&report).is_empty());
}
