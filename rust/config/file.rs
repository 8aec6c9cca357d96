//! Reads `.go-mutants.toml` strictly.

use std::num::NonZeroU16;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use toml::Spanned;

use super::format::{DEFAULT_HIGH_SCORE, DEFAULT_LOW_SCORE, Format};
use super::policy::{ExpectRow, Fault, PolicyTable};
use super::values::{CacheMode, Glob, Memory, Operator, TestScope, Timeout, WholePercent, suggestion};
use crate::catalog::rules::Profile;
use crate::error::{Code, Error, Result};
use crate::files;

pub const FILE_NAME: &str = ".go-mutants.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    version: Option<Spanned<u32>>,
    pub mutation: Mutation,
    pub test: Test,
    pub execution: Execution,
    pub cache: Cache,
    pub policy: PolicyTable,
    pub report: Report,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mutation {
    pub profile: Profile,
    pub include: Vec<Glob>,
    pub exclude: Vec<Glob>,
    pub operators: Vec<Spanned<Operator>>,
    pub skip_calls: Vec<Spanned<String>>,
    pub mutators: Vec<Spanned<String>>,
    pub expect: Vec<ExpectRow>,
}

impl Mutation {
    fn check(&self) -> std::result::Result<(), Fault> {
        for operator in self.operators.iter().filter(|_| self.mutators.is_empty()) {
            let fix = "correct it, or list its package in `mutation.mutators` if it is a custom mutator";
            operator.get_ref().check(&[]).map_err(|cause| Fault::new(operator, cause, fix))?;
        }
        if let Some(call) = self.skip_calls.iter().find(|call| !call.get_ref().contains(char::is_alphabetic))
        {
            let cause = format!("`{call}` in `skip_calls` names no function, and would skip every call");
            return Err(Fault::new(
                call,
                cause,
                "name a package, a type or a function, such as `zap.Logger`",
            ));
        }
        match self.mutators.iter().find(|package| package.get_ref().trim().is_empty()) {
            Some(empty) => Err(Fault::new(empty, "an entry of `mutators` is empty", "name a Go package")),
            None => Ok(()),
        }
    }
}

pub fn values<T>(placed: Vec<Spanned<T>>) -> Vec<T> {
    placed.into_iter().map(Spanned::into_inner).collect()
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Test {
    pub command: Vec<String>,
    pub timeout: Option<Timeout>,
    pub memory: Option<Memory>,
    pub scope: TestScope,
    pub baseline_runs: u16,
    pub reset: Vec<String>,
    pub inputs: Vec<Utf8PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Execution {
    pub jobs: Option<NonZeroU16>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cache {
    pub mode: CacheMode,
    pub directory: Option<Utf8PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Report {
    pub directory: Option<Utf8PathBuf>,
    pub formats: Option<Vec<Format>>,
    high: Option<Spanned<WholePercent>>,
    low: Option<Spanned<WholePercent>>,
}

impl Report {
    /// `low` and `high`. One that is left out gives way to the other.
    pub fn thresholds(&self) -> std::result::Result<(u8, u8), Fault> {
        let [low, high] = [&self.low, &self.high].map(|given| given.as_ref().map(|given| given.get_ref().0));
        let low = low.unwrap_or(high.unwrap_or(100).min(DEFAULT_LOW_SCORE));
        let high = high.unwrap_or(low.max(DEFAULT_HIGH_SCORE));
        match &self.low {
            Some(place) if low > high => {
                let cause = format!("`report.low` is {low}, above `report.high`, which is {high}");
                Err(Fault::new(place, cause, "scores below `low` show as bad, and from `high` up as good"))
            }
            _ => Ok((low, high)),
        }
    }
}

/// Empty if there is no file.
pub fn read(root: &Utf8Path) -> Result<String> {
    let path = root.join(FILE_NAME);
    if path.symlink_metadata().is_ok() { files::read_text(path) } else { Ok(String::new()) }
}

pub fn bad_setting(text: &str, Fault { span, cause, fix }: Fault) -> Error {
    Error::new(Code::BadSetting, format!("{FILE_NAME}: {cause}"), fix).at(FILE_NAME, text, span)
}

pub fn parse(text: &str) -> Result<File> {
    let file: File = toml::from_str(text).map_err(|error| {
        let cause = format!("{FILE_NAME}: {}", error.message().replace(" field `", " key `"));
        Error::new(Code::BadSetting, cause, fix_for(error.message())).at(
            FILE_NAME,
            text,
            error.span().unwrap_or(0..0),
        )
    })?;
    match &file.version {
        Some(version) if *version.get_ref() != 1 => {
            let cause = format!("it is of version {version}, and this go-mutants reads version 1");
            Err(bad_setting(text, Fault::new(version, cause, "upgrade go-mutants, or write `version = 1`")))
        }
        _ => file.mutation.check().map(|()| file).map_err(|fault| bad_setting(text, fault)),
    }
}

/// serde says "unknown field `typed`, expected one of `a`, `b`".
fn fix_for(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let near =
        quoted.next().filter(|_| message.starts_with("unknown")).and_then(|typed| suggestion(typed, quoted));
    match near {
        Some(name) => format!("did you mean `{name}`?"),
        None if message.contains("string") && message.ends_with("expected f64") => {
            "write a bare number, such as 80, with no quotes or percent sign".to_owned()
        }
        None if message.starts_with("missing") => "add it to this row".to_owned(),
        None if message.contains("map, expected a sequence") => {
            "a row's heading has two brackets, such as [[policy.floor]]".to_owned()
        }
        None if message.contains("expected a sequence") => {
            "write a list, such as [\"go\", \"test\", \"./...\"]".to_owned()
        }
        None => "correct or remove it; `go-mutants init --dry-run` shows every key".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_in_a_key_or_a_value_gets_a_suggestion() {
        assert_eq!(parse("[mutation]\nprofil = 'all'").unwrap_err().fix, "did you mean `profile`?");
        assert_eq!(parse("[mutation]\nprofile = 'Strong'").unwrap_err().fix, "did you mean `strong`?");
        assert!(parse("[mutation]\noperators = ['bitwize']").unwrap_err().cause.contains("`bitwise`?"));
    }

    #[test]
    fn a_later_version_is_refused() {
        assert!(parse("version = 2").unwrap_err().cause.contains("version 2"));
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        let file = parse("\u{feff}version = 1\r\n\r\n# note\r\n[execution]\r\njobs = 3\r\n").unwrap();
        assert_eq!(file.execution.jobs, NonZeroU16::new(3));
    }
}
