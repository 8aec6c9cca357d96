//! Values that flags and the configuration file spell alike, each checked in one place.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use globset::{GlobBuilder, GlobSet};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::catalog::rules;

/// The nearest name, if it is near enough to be a slip.
pub fn suggestion<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = names.into_iter().map(|name| (strsim::jaro_winkler(&typed.to_lowercase(), name), name));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

macro_rules! spelled_as_text {
    ($($value:ident => |$this:ident| $shown:expr;)*) => {$(
        impl<'de> Deserialize<'de> for $value {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl Display for $value {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $this = self;
                $shown.fmt(f)
            }
        }
    )*};
}

spelled_as_text! {
    Operator => |this| this.0;
    Glob => |this| this.text;
    Timeout => |this| humantime::format_duration(this.0);
    Memory => |this| ByteSize(this.0);
}

/// Which tests judge a mutant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TestScope {
    /// All that the test command names.
    #[default]
    Module,
    /// Only those of its own package.
    Package,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum CacheMode {
    /// For `go test` commands
    #[default]
    Auto,
    /// For another command too, which must depend only on the module's files and the environment
    On,
    Off,
}

/// A family, a rule or a custom mutator.
#[derive(Clone, Debug)]
pub struct Operator(String);

impl Operator {
    /// `custom` holds the names of the custom mutators, which are known only once they are built.
    pub fn check(&self, custom: &[String]) -> Result<(), String> {
        let mut names: Vec<&str> = rules::operator_names().chain([rules::CUSTOM]).collect();
        names.extend(custom.iter().map(String::as_str));
        if names.contains(&self.0.as_str()) {
            return Ok(());
        }
        let hint = suggestion(&self.0, names).map_or_else(
            || "`go-mutants list --rules` names them".to_owned(),
            |name| format!("did you mean `{name}`?"),
        );
        Err(format!("`{self}` is no family or rule; {hint}"))
    }
}

impl FromStr for Operator {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let operator = Self(text.to_owned());
        if text.is_empty() { operator.check(&[]).map(|()| operator) } else { Ok(operator) }
    }
}

/// Matches paths from the root as a line of .gitignore would: a name without a slash matches at any
/// depth, and a directory matches all that is in it.
#[derive(Clone, Debug)]
pub struct Glob {
    text: String,
    matcher: Matcher,
}

#[derive(Clone, Debug)]
enum Matcher {
    Set(GlobSet),
    Regex { below: String, regex: Regex },
}

impl Glob {
    /// Matches the paths that start with `below` and whose rest `regex` matches, as gremlins excludes files.
    pub fn from_regex(regex: Regex, below: &str) -> Self {
        Self { text: regex.to_string(), matcher: Matcher::Regex { below: below.to_owned(), regex } }
    }

    pub fn matches(&self, path: &str) -> bool {
        match &self.matcher {
            Matcher::Set(set) => set.is_match(path),
            Matcher::Regex { below, regex } => {
                path.strip_prefix(below.as_str()).is_some_and(|rest| regex.is_match(rest))
            }
        }
    }
}

impl FromStr for Glob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim_end_matches('/');
        let anchored = name.strip_prefix("./").or(name.strip_prefix('/'));
        let stem = anchored
            .or(name.contains('/').then_some(name))
            .map_or_else(|| format!("**/{name}"), str::to_owned);
        let build = |glob: &str| GlobBuilder::new(glob).literal_separator(true).build();
        let set = build(&stem).and_then(|whole| GlobSet::new([whole, build(&format!("{stem}/**"))?]));
        let set = set.map_err(|error| format!("`{text}` is no glob: {}", error.kind()))?;
        Ok(Self { text: text.to_owned(), matcher: Matcher::Set(set) })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Timeout(pub Duration);

impl FromStr for Timeout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let duration = humantime::parse_duration(text).ok().filter(|duration| !duration.is_zero());
        duration.map(Self).ok_or_else(|| format!("`{text}` is no time limit; write one such as 30s or 2m"))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Memory(pub u64);

impl FromStr for Memory {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // No Go test binary fits in less, so a bare `512` is a missing unit.
        let size = text.parse::<ByteSize>().ok().filter(|size| *size >= ByteSize::mib(16));
        size.map(|size| Self(size.0))
            .ok_or_else(|| format!("`{text}` is no memory limit; write 16MiB or more, such as 2GiB"))
    }
}

/// From 0 to 100.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
pub struct Percent(f64);

impl Percent {
    /// Whether `part` of `whole` is at least this. The sum is done in integers, to nine decimals of
    /// the threshold, since 29.0 / 100.0 * 100.0 is less than 29.
    pub fn is_met_by(self, part: usize, whole: usize) -> bool {
        const SCALE: u128 = 1_000_000_000;
        part as u128 * 100 * SCALE >= (self.0 * SCALE as f64) as u128 * whole as u128
    }
}

impl TryFrom<f64> for Percent {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let is_valid = (0.0..=100.0).contains(&value);
        is_valid.then_some(Self(value)).ok_or_else(|| format!("{value} is no percentage from 0 to 100"))
    }
}

impl FromStr for Percent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.strip_suffix('%').unwrap_or(text).parse::<f64>();
        number.map_err(|_| format!("`{text}` is no percentage; write one such as 80 or 72.5"))?.try_into()
    }
}

impl Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.0)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Percent")]
pub struct WholePercent(pub u8);

impl TryFrom<Percent> for WholePercent {
    type Error = String;

    fn try_from(Percent(value): Percent) -> Result<Self, String> {
        let whole = value as u8;
        let fraction = || format!("{value} is not a whole number; write {whole}");
        (f64::from(whole) == value).then_some(Self(whole)).ok_or_else(fraction)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_as_gitignore_lines_do() {
        let matched = |glob: &str| {
            let glob: Glob = glob.parse().unwrap();
            ["x.go", "a/x.go", "a/b/y.go", "b/z.go"]
                .into_iter()
                .filter(|path| glob.matches(path))
                .collect::<Vec<_>>()
        };
        assert_eq!(matched("x.go"), ["x.go", "a/x.go"]);
        assert_eq!(matched("./x.go"), ["x.go"]);
        assert_eq!(matched("a/*.go"), ["a/x.go"]);
        assert_eq!(matched("a/**"), ["a/x.go", "a/b/y.go"]);
        assert_eq!(matched("b/"), ["a/b/y.go", "b/z.go"]);
    }

    #[test]
    fn a_threshold_is_met_by_its_own_value_and_by_nothing_less() {
        for hundredths in 1..=10_000 {
            let threshold: Percent = format!("{}.{:02}", hundredths / 100, hundredths % 100).parse().unwrap();
            assert!(threshold.is_met_by(hundredths, 10_000), "{threshold}");
            assert!(!threshold.is_met_by(hundredths * 1000 - 1, 10_000_000), "{threshold}");
        }
        assert!(Percent(200.0 / 3.0).is_met_by(2, 3) && !Percent(66.6667).is_met_by(2, 3));
        assert!(["101", "-1", "NaN", "", "8o"].iter().all(|text| text.parse::<Percent>().is_err()));
    }

    #[test]
    fn limits_need_a_unit_and_a_size() {
        assert!(["30", "0s", "-1s"].iter().all(|text| text.parse::<Timeout>().is_err()));
        assert!("512".parse::<Memory>().is_err());
        assert_eq!("1.5s".parse::<Timeout>().unwrap().0, Duration::from_millis(1500));
        assert_eq!("2GiB".parse::<Memory>().unwrap().0, 2 << 30);
    }
}
