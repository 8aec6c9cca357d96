//! Settings: defaults, then `.go-mutants.toml`, then flags.

pub(crate) mod file;
pub mod format;
pub mod narrowing;
pub(crate) mod packages;
pub mod policy;
pub mod values;

use std::num::NonZeroUsize;

use camino::{Utf8Path, Utf8PathBuf};

use crate::catalog::rules::Profile;
use crate::error::{Code, Error, Result};
use crate::go::root::Root;
use crate::{files, ownership, paths};
pub use file::FILE_NAME;
pub use format::Format;
use narrowing::Narrowing;
use packages::Packages;
use policy::{LedgerRow, Policy};
pub use values::{CacheMode, TestScope};
use values::{Glob, Memory, Operator, Timeout};

/// The measurement that the file describes, whatever the flags say. Floors are figures of this one.
#[derive(Clone, Debug)]
pub struct Yardstick {
    pub profile: Profile,
    pub operators: Vec<String>,
    pub include: Vec<Glob>,
    pub exclude: Vec<Glob>,
    pub mutators: Vec<String>,
    pub command: Vec<String>,
    pub scope: TestScope,
    /// Of these and all else in the file that bears on efficacy.
    pub digest: String,
}

impl Yardstick {
    fn of(mutation: &file::Mutation, test: &file::Test) -> Self {
        fn texts<T: ToString>(values: &[T]) -> Vec<String> {
            values.iter().map(T::to_string).collect()
        }
        let file::Mutation { profile, operators, include, exclude, skip_calls, mutators, .. } = mutation;
        let lists = [texts(operators), texts(include), texts(exclude), texts(skip_calls), texts(mutators)];
        let described = serde_json::json!([profile, lists, test.command, test.scope]);
        Self {
            profile: *profile,
            operators: texts(operators),
            include: include.clone(),
            exclude: exclude.clone(),
            mutators: texts(mutators),
            command: test.command.clone(),
            scope: test.scope,
            digest: files::short_digest(described.to_string()),
        }
    }

    pub fn mutates(&self, path: &str) -> bool {
        is_mutated(path, &self.include, &self.exclude)
    }
}

pub fn is_mutated(path: &str, include: &[Glob], exclude: &[Glob]) -> bool {
    let any = |globs: &[Glob]| globs.iter().any(|glob| glob.matches(path));
    !any(exclude) && (include.is_empty() || any(include))
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub root: Root,
    /// Where the command was typed, which is where `packages` start from.
    pub start: Utf8PathBuf,

    pub packages: Vec<String>,
    pub profile: Profile,
    pub operators: Vec<Operator>,
    pub include: Vec<Glob>,
    pub exclude: Vec<Glob>,
    /// Prefixes of IDs.
    pub mutants: Vec<String>,

    pub narrowing: Narrowing,
    /// The number of the one tier whose packages are mutated.
    pub tier: Option<u32>,
    /// Functions whose arguments are not mutated.
    pub skip_calls: Vec<String>,
    /// The packages that register custom mutators.
    pub mutators: Vec<String>,
    /// Offer a mutant wherever gremlins would: merge no equal edits, and skip no constants or noise.
    pub as_gremlins: bool,
    /// A line for which the skips also say why no rule applies. Only `explain` sets it.
    pub explain_line: Option<u32>,
    /// Sorted by ID.
    pub ledger: Vec<LedgerRow>,
    pub policy: Policy,
    pub yardstick: Yardstick,
    /// Empty for `go test ./...`.
    pub command: Vec<String>,
    /// What `--tags` and `--race` stand for.
    pub build_flags: Vec<String>,
    pub timeout: Option<Timeout>,
    /// Time budgets are at least this many times the baseline's. Only `unleash` sets it.
    pub least_time_factor: u32,
    pub memory: Option<Memory>,
    pub scope: TestScope,
    pub baseline_runs: u16,
    pub reset: Vec<String>,
    pub inputs: Vec<Utf8PathBuf>,
    pub jobs: NonZeroUsize,
    /// The time after which a run makes do with a sample.
    pub budget: Option<Timeout>,

    pub cache: CacheMode,
    pub cache_directory: Utf8PathBuf,
    pub report_directory: Utf8PathBuf,
    pub formats: Vec<Format>,
    /// A score from here up is shown as good.
    pub high_score: u8,
    /// A score below this is shown as bad.
    pub low_score: u8,
}

impl Settings {
    /// The settings of the root at or above `start`, before any flag.
    pub fn load(start: &Utf8Path) -> Result<Self> {
        let start = files::canonical(start)?;
        Self::of(Root::find(&start)?, start)
    }

    /// For a command that needs no module: with none, `start` stands in for the root.
    pub fn load_anywhere(start: &Utf8Path) -> Result<Self> {
        let start = files::canonical(start)?;
        let root = match Root::find(&start) {
            Err(error) if error.code == Code::NoModule => Root { directory: start.clone(), modules: vec![] },
            found => found?,
        };
        Self::of(root, start)
    }

    fn of(root: Root, start: Utf8PathBuf) -> Result<Self> {
        let text = if root.modules.is_empty() { String::new() } else { file::read(&root.directory)? };
        let file::File { mutation, test, execution, cache, policy, report, .. } = file::parse(&text)?;
        let yardstick = Yardstick::of(&mutation, &test);
        let bad_setting = |fault| file::bad_setting(&text, fault);
        let (low_score, high_score) = report.thresholds().map_err(bad_setting)?;
        let packages = if policy.names_packages() { Packages::of(&root)? } else { Packages::default() };
        let from_root = |path: Utf8PathBuf| paths::normalise(&root.directory.join(path));
        let report_directory = from_root(report.directory.unwrap_or_else(|| "reports/mutation".into()));
        let cache_directory = cache_directory(&start, cache.directory.map(from_root))?;
        for (directory, key) in [(&report_directory, "report"), (&cache_directory, "cache")] {
            if *directory == root.directory || root.modules.contains(directory) {
                let cause = format!("the {key} directory {directory} is the module itself");
                return Err(Error::new(
                    Code::BadSetting,
                    cause,
                    format!("give `{key}.directory` a directory of its own"),
                ));
            }
        }
        let inputs: Vec<_> = test.inputs.into_iter().map(from_root).collect();
        if let Some(missing) = inputs.iter().find(|input| !input.exists()) {
            let cause = format!("`test.inputs` names {missing}, which does not exist");
            return Err(Error::new(Code::BadSetting, cause, "correct the path, which starts from the root"));
        }
        Ok(Self {
            yardstick,
            packages: Vec::new(),
            profile: mutation.profile,
            operators: file::values(mutation.operators),
            include: mutation.include,
            exclude: mutation.exclude,
            mutants: Vec::new(),
            narrowing: Narrowing::default(),
            tier: None,
            skip_calls: file::values(mutation.skip_calls),
            mutators: file::values(mutation.mutators),
            as_gremlins: false,
            explain_line: None,
            ledger: policy::ledger(mutation.expect).map_err(bad_setting)?,
            policy: policy.resolve(&packages).map_err(bad_setting)?,
            budget: None,
            cache: cache.mode,
            high_score,
            low_score,
            command: test.command,
            build_flags: Vec::new(),
            timeout: test.timeout,
            least_time_factor: 0,
            memory: test.memory,
            scope: test.scope,
            baseline_runs: test.baseline_runs,
            reset: test.reset,
            inputs,
            jobs: execution
                .jobs
                .map(NonZeroUsize::from)
                .or(std::thread::available_parallelism().ok())
                .unwrap_or(NonZeroUsize::MIN),
            formats: report.formats.unwrap_or_else(|| Format::DEFAULTS.to_vec()),
            cache_directory,
            report_directory,
            start,
            root,
        })
    }

    /// What go-mutants itself writes, and no snapshot may hold. The directories may be shared with
    /// the user's own files, unless the report directory is one that git ignores whole.
    pub fn own_paths(&self) -> Vec<Utf8PathBuf> {
        let reports = &self.report_directory;
        let is_all_ours =
            files::read_text(reports.join(".gitignore")).is_ok_and(|ignored| ignored == format::IGNORE_ALL);
        let caches = ownership::IN_CACHE.map(|name| self.cache_directory.join(name));
        let files = Format::written_in(reports);
        caches.into_iter().chain(is_all_ours.then(|| reports.clone())).chain(files).collect()
    }

    /// Whether the tier that was asked for, if any, holds a package.
    pub fn tier_holds(&self, import_path: &str) -> bool {
        self.tier.is_none_or(|tier| self.policy.tiers.get(import_path) == Some(&tier))
    }

    /// A tier that holds nothing would make a run that passes by selecting nothing.
    pub fn check_tier(&self) -> Result<()> {
        let holds_a_package = |tier: &u32| self.policy.tiers.values().any(|held| held == tier);
        let Some(tier) = self.tier.filter(|tier| !holds_a_package(tier)) else { return Ok(()) };
        let (cause, fix) = match self.policy.targets.contains_key(&tier) {
            true => (
                format!("earlier tiers take every package of tier {tier}"),
                "the first match wins, so move its row up",
            ),
            false => (
                format!("{FILE_NAME} has no tier {tier}"),
                "give `--tier` the `number` of a [[policy.tier]] row",
            ),
        };
        Err(Error::new(Code::EmptySelection, cause, fix))
    }

    pub fn is_in_ledger(&self, id: &str) -> bool {
        let up_to = self.ledger.partition_point(|row| row.id.as_str() <= id);
        self.ledger[..up_to].last().is_some_and(|row| id.starts_with(&row.id))
    }

    pub fn operator_names(&self) -> Vec<String> {
        self.operators.iter().map(Operator::to_string).collect()
    }
}

/// `GO_MUTANTS_CACHE_DIR`, then the configured directory, then the system's.
pub fn cache_directory(start: &Utf8Path, configured: Option<Utf8PathBuf>) -> Result<Utf8PathBuf> {
    let moved = std::env::var("GO_MUTANTS_CACHE_DIR").ok().filter(|path| !path.is_empty());
    if let Some(directory) = moved.map(|path| paths::normalise(&start.join(path))).or(configured) {
        return Ok(directory);
    }
    let system = directories::BaseDirs::new().ok_or_else(|| {
        Error::new(Code::BadSetting, "this user has no cache directory", "set GO_MUTANTS_CACHE_DIR")
    })?;
    files::utf8(system.cache_dir().join("go-mutants"))
}
