//! What a gremlins user asked for, and the engine's settings that give it.

use std::num::NonZeroUsize;

use camino::{Utf8Path, Utf8PathBuf};
use regex::Regex;

use super::file;
use super::keys::{self, Layer, Source};
use super::status::Status;
use crate::catalog::rules::{GREMLINS_TYPES, GremlinsType, Profile};
use crate::config::values::{Glob, Percent};
use crate::config::{Settings, TestScope};
use crate::error::{Code, Error, Result, Warning};
use crate::go::test_command::{DEFAULT_COMMAND, go_test_program};
use crate::paths;

/// More than any test could use, and too little for a budget to overflow.
const MOST_COEFFICIENT: u16 = 10_000;

pub struct Options {
    pub dry_run: bool,
    pub silent: bool,
    /// The statuses whose lines are printed.
    pub shown: Vec<Status>,
    pub output: Option<Utf8PathBuf>,
    pub least_efficacy: Option<Percent>,
    pub least_coverage: Option<Percent>,
    pub types: Vec<&'static GremlinsType>,
    pub diff: Option<String>,
    tags: Option<String>,
    integration: bool,
    excluded: Vec<Regex>,
    /// For these three, 0 leaves the default.
    workers: u16,
    test_cpu: u16,
    coefficient: u16,
}

/// Flags, the environment and the file. The first that states a key wins.
struct Layers<'a>([&'a Layer; 3]);

type Parsed<T> = std::result::Result<T, String>;

impl Layers<'_> {
    fn list<T>(&self, key: &str, parse: impl Fn(&str) -> Parsed<T>) -> Result<Vec<T>> {
        let Some(stated) = self.0.iter().find_map(|layer| layer.0.get(key)) else { return Ok(Vec::new()) };
        let (code, place) = match &stated.source {
            Source::Flag(name) => (Code::Usage, format!("--{name}")),
            Source::Variable(name) => (Code::BadGremlinsSetting, name.clone()),
            Source::File(name) => (Code::BadGremlinsSetting, format!("`{key}` in {name}")),
        };
        let refuse = |fault| Error::new(code, format!("{place}: {fault}"), "correct or remove it");
        stated.values.iter().map(|text| parse(text).map_err(refuse)).collect()
    }

    /// An empty text stands for the default.
    fn one<T>(&self, key: &str, parse: impl Fn(&str) -> Parsed<T>) -> Result<Option<T>> {
        Ok(self.list(key, |text| (!text.is_empty()).then(|| parse(text)).transpose())?.pop().flatten())
    }

    fn text(&self, key: &str) -> Result<Option<String>> {
        self.one(key, |text| Ok(text.to_owned()))
    }

    /// In the spellings of Go's `strconv.ParseBool`, and of YAML 1.1.
    fn switch(&self, key: &str, default: bool) -> Result<bool> {
        let parse = |text: &str| match text.to_lowercase().as_str() {
            "true" | "t" | "1" | "yes" | "on" => Ok(true),
            "false" | "f" | "0" | "no" | "off" => Ok(false),
            _ => Err(format!("`{text}` is neither true nor false")),
        };
        Ok(self.one(key, parse)?.unwrap_or(default))
    }

    fn number(&self, key: &str) -> Result<u16> {
        let parse =
            |text: &str| text.parse::<u64>().map_err(|_| format!("`{text}` is no whole number from 0"));
        Ok(self.one(key, parse)?.map_or(0, |number| number.try_into().unwrap_or(u16::MAX)))
    }
}

impl Options {
    /// `config` names the file to read instead of the one that is found from `start`.
    pub fn load(flags: &Layer, config: Option<&Utf8Path>, start: &Utf8Path) -> Result<(Self, Vec<Warning>)> {
        let mut warnings = Vec::new();
        let file = file::read(start, config, &mut warnings)?;
        let environment = Layer::of_environment(|name| std::env::var(name).ok());
        Ok((Self::of(&Layers([flags, &environment, &file]), &mut warnings)?, warnings))
    }

    fn of(layers: &Layers, warnings: &mut Vec<Warning>) -> Result<Self> {
        let mut types = Vec::new();
        for kind in GREMLINS_TYPES {
            types.extend(layers.switch(&keys::enabling(kind), kind.is_default)?.then_some(kind));
        }
        let letters = layers.text(keys::STATUSES)?.unwrap_or_default();
        let shown = letters.chars().map(Status::of_letter).collect::<Option<Vec<_>>>();
        if shown.is_none() {
            let message = format!("the output statuses `{letters}` are not understood, so all are printed");
            warnings.push(Warning::new(Code::BadGremlinsSetting, message, "use only the letters lctkvsr"));
        }
        Ok(Self {
            dry_run: layers.switch(keys::DRY_RUN, false)?,
            silent: layers.switch(keys::SILENT, false)?,
            shown: shown.filter(|shown| !shown.is_empty()).unwrap_or(Status::ALL.into()),
            output: layers.text(keys::OUTPUT)?.map(Utf8PathBuf::from),
            least_efficacy: layers.one(keys::EFFICACY, str::parse)?,
            least_coverage: layers.one(keys::COVERAGE, str::parse)?,
            types,
            diff: layers.text(keys::DIFF)?,
            tags: layers.text(keys::TAGS)?,
            integration: layers.switch(keys::INTEGRATION, false)?,
            excluded: layers
                .list(keys::EXCLUDE, |text| Regex::new(text).map_err(|error| error.to_string()))?,
            workers: layers.number(keys::WORKERS)?,
            test_cpu: layers.number(keys::TEST_CPU)?,
            coefficient: layers.number(keys::COEFFICIENT)?.min(MOST_COEFFICIENT),
        })
    }

    /// `settings.start` is gremlins' directory.
    pub fn apply(&self, settings: &mut Settings) {
        let below = way_to_start(settings);
        if !below.is_empty() {
            settings.packages = vec!["./...".to_owned()];
        }
        settings.exclude.extend(self.excluded.iter().map(|regex| Glob::from_regex(regex.clone(), &below)));

        (settings.profile, settings.as_gremlins) = (Profile::Gremlins, true);
        let defaults = GREMLINS_TYPES.iter().filter(|kind| kind.is_default).map(|kind| kind.name);
        settings.operators.clear();
        if !self.types.iter().map(|kind| kind.name).eq(defaults) {
            let rules = self.types.iter().flat_map(|kind| kind.rules);
            settings.operators.extend(rules.map(|rule| rule.parse().expect("the table names only rules")));
        }
        settings.mutators.clear();
        // The thresholds stand in for these.
        (settings.policy.strict, settings.policy.minimum_score) = (false, None);

        settings.narrowing.changed = self.diff.clone().map(Some);
        settings.scope = if self.integration { TestScope::Module } else { TestScope::Package };
        settings.build_flags.extend(self.tags.iter().map(|tags| format!("-tags={tags}")));
        settings.jobs = NonZeroUsize::new(self.workers.into()).unwrap_or(settings.jobs);
        settings.least_time_factor = self.coefficient.into();
        if self.test_cpu > 0 {
            if settings.command.is_empty() {
                settings.command = DEFAULT_COMMAND.map(String::from).into();
            }
            if go_test_program(&settings.command).is_some() {
                settings.command.insert(2, format!("-cpu={}", self.test_cpu));
            }
        }
    }
}

/// What the paths from the root start with that lie in gremlins' directory.
pub fn way_to_start(settings: &Settings) -> String {
    paths::prefix(&settings.start, &settings.root.directory)
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;

    fn load(flags: &str, variables: &[(&str, &str)], yaml: &[u8]) -> Result<(Options, Vec<Warning>)> {
        let command = Layer::augment_args(clap::Command::new("unleash").no_binary_name(true));
        let flags = Layer::from_arg_matches(&command.try_get_matches_from(flags.split_whitespace()).unwrap());
        let read = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        let mut warnings = Vec::new();
        let file = file::parse(yaml, "f.yaml", &mut warnings)?;
        let layers = Layers([&flags.unwrap(), &Layer::of_environment(read), &file]);
        Ok((Options::of(&layers, &mut warnings)?, warnings))
    }

    fn patterns(options: &Options) -> Vec<&str> {
        options.excluded.iter().map(Regex::as_str).collect()
    }

    #[test]
    fn flags_win_over_variables_and_those_over_the_file() {
        let yaml = b"unleash: {workers: 1, test-cpu: 1, timeout-coefficient: 1, tags: a, exclude-files: [x]}";
        let variables = [
            ("GREMLINS_UNLEASH_WORKERS", "2"),
            ("GREMLINS_UNLEASH_TEST_CPU", "2"),
            ("GREMLINS_UNLEASH_TIMEOUT_COEFFICIENT", ""),
            ("GREMLINS_UNLEASH_EXCLUDE_FILES", "a,b c"),
            ("GREMLINS_UNLEASH_THRESHOLD_MUTANT_COVERAGE", "72.5"),
        ];
        let (options, _) = load("--workers 9 --workers=3 --tags=", &variables, yaml).unwrap();
        assert_eq!((options.workers, options.test_cpu, options.coefficient), (3, 2, 1));
        assert_eq!(patterns(&options), ["a,b", "c"]);
        assert_eq!((options.tags, options.least_coverage), (None, "72.5".parse().ok()));
    }

    #[test]
    fn flags_are_spelled_as_gremlins_takes_them() {
        let flags = "-dis -Slc -E -mock.go -E b --remove_self-assignments --arithmetic_base=false \
                     --conditionals-boundary=0 --invert-negatives=F --conditionals_negation=False";
        let (options, _) = load(flags, &[], b"").unwrap();
        assert!(options.dry_run && options.integration && options.silent);
        assert_eq!(options.shown, [Status::Lived, Status::NotCovered]);
        assert_eq!(patterns(&options), ["-mock.go", "b"]);
        let names: Vec<_> = options.types.iter().map(|kind| kind.name).collect();
        assert_eq!(names, ["INCREMENT_DECREMENT", "REMOVE_SELF_ASSIGNMENTS"]);
    }

    #[test]
    fn a_file_means_the_same_however_it_was_saved() {
        let clean = "# é\nunleash:\n  Dry-Run: true\n  tags:\n\n  exclude-files:\n    - _gen.go$\n    - n\n    - 010\n  \
                     threshold:\n    efficacy: 80\nmutants.invert-logical:\n  enabled: true\n";
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [clean.as_bytes(), windows.as_bytes(), &wide] {
            let (options, warnings) = load("", &[], saved).unwrap();
            assert!(options.dry_run && options.tags.is_none() && warnings.is_empty());
            assert_eq!((options.least_efficacy, options.types.len()), ("80".parse().ok(), 6));
            assert_eq!(patterns(&options), ["_gen.go$", "n", "010"]);
        }
        assert_eq!(load("", &[], b"# nothing yet\n").unwrap().0.types.len(), 5);
    }

    #[test]
    fn what_gremlins_passes_over_is_a_warning() {
        let (options, warnings) = load("-S x", &[], b"unleash: {dryrun: true}").unwrap();
        assert_eq!((options.dry_run, options.shown.len()), (false, 7));
        let fixes: Vec<_> = warnings.iter().map(|warning| warning.fix.as_str()).collect();
        assert_eq!(fixes, ["did you mean `unleash.dry-run`?", "use only the letters lctkvsr"]);
    }

    #[test]
    fn a_bad_value_is_named_with_its_source() {
        let refusals = [
            (load("--threshold-efficacy 101", &[], b""), Code::Usage, "--threshold-efficacy: 101"),
            (load("-E (", &[], b""), Code::Usage, "--exclude-files: "),
            (
                load("", &[("GREMLINS_SILENT", "maybe")], b""),
                Code::BadGremlinsSetting,
                "GREMLINS_SILENT: `maybe`",
            ),
            (
                load("", &[], b"unleash: {workers: -1}"),
                Code::BadGremlinsSetting,
                "`unleash.workers` in f.yaml",
            ),
            (load("", &[], b"unleash: {tags: [a]}"), Code::BadGremlinsSetting, "f.yaml: `unleash.tags`"),
            (load("", &[], b"unleash: ["), Code::BadGremlinsSetting, "f.yaml: "),
            (load("", &[], b"silent = true"), Code::BadGremlinsSetting, "f.yaml: it holds no keys"),
        ];
        for (loaded, code, start) in refusals {
            let error = loaded.err().expect(start);
            assert!(error.code == code && error.cause.starts_with(start), "{error:?}");
        }
    }
}
