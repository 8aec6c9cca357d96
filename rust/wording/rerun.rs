//! The command that judges one mutant again.

use crate::config::Settings;
use crate::go::test_command::DEFAULT_COMMAND;
use crate::report::documents::RunReport;

/// With no report of its own, it leaves the one that the user is reading where it is.
pub const ONE_MUTANT: &str = "run --report none --mutant";

/// What follows the program's name, with a flag for each way in which the run differed from what is
/// `configured`, or from the defaults where that is not known.
pub fn arguments(id: &str, run: &RunReport, configured: Option<&Settings>) -> String {
    let RunReport { selection, test, .. } = run;
    let profile = configured.map(|settings| settings.profile).unwrap_or_default();
    let operators = configured.map(Settings::operator_names).unwrap_or_default();
    let timeout = configured.and_then(|settings| settings.timeout).map(|limit| limit.0.as_millis() as u64);
    let memory = configured.and_then(|settings| settings.memory).map(|limit| limit.0);
    let command = configured.map(|settings| settings.command.clone()).filter(|command| !command.is_empty());

    // `--profile` also drops the configured operators.
    let has_other_profile =
        selection.profile != profile || selection.operators.is_empty() && !operators.is_empty();
    let names_operators =
        !selection.operators.is_empty() && (has_other_profile || selection.operators != operators);
    let flags = [
        has_other_profile.then(|| format!("--profile={}", selection.profile.name())),
        names_operators.then(|| format!("--operator={}", selection.operators.join(","))),
        test.timeout_ms.filter(|&given| Some(given) != timeout).map(|given| format!("--timeout={given}ms")),
        test.memory_bytes.filter(|&given| Some(given) != memory).map(|given| format!("--memory={given}B")),
    ];
    let mut words: Vec<_> = flags.into_iter().flatten().collect();
    words.extend(test.build_flags.iter().map(|flag| format!("-{flag}")));
    if test.command != command.unwrap_or_else(|| DEFAULT_COMMAND.map(String::from).into()) {
        words.push("--".to_owned());
        words.extend(test.command.iter().cloned());
    }
    words.iter().fold(format!("{ONE_MUTANT} {id}"), |line, word| format!("{line} {}", quote(word)))
}

/// As one word for a shell.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./=,:+@".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
