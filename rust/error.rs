//! Coded errors and warnings. An error means that the tool cannot go on; a mutant's result is data.

use std::fmt::{self, Display};
use std::io;
use std::ops::Range;
use std::path::Path;

use miette::{Diagnostic, LabeledSpan, NamedSource, SourceCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($name:ident = $number:literal, $meaning:literal;)*) => {
        /// What went wrong, as users and scripts know it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $(#[doc = $meaning] $name = $number,)*
        }

        impl Code {
            /// Every code with its meaning, for the manual.
            pub const ALL: &[(Code, &str)] = &[$((Code::$name, $meaning)),*];
        }
    };
}

codes! {
    Usage = 1001, "The command line is not valid.";
    BadSetting = 1002, "`.go-mutants.toml` or a flag holds an unknown key or a bad value.";
    BadTestCommand = 1003, "The test command cannot be used.";
    BadIgnoreComment = 1004, "An ignore comment cannot be understood.";
    BadGremlinsSetting = 1005, "`.gremlins.yaml` or a `GREMLINS_` variable holds a bad value.";
    AlreadyExists = 1006, "`init` would overwrite a file.";
    BadImport = 1007, "A list for `accept --import` cannot be understood.";
    NoGo = 2001, "There is no working `go` on `PATH`.";
    OldGo = 2002, "The Go toolchain is older than 1.27.";
    NoModule = 2003, "There is no `go.mod` or `go.work` at or above the current directory.";
    GoFailed = 2004, "The go command could not load the packages.";
    Helper = 2005, "The Go helper could not be built or failed.";
    MutatorDoesNotBuild = 2006, "A custom mutator cannot be found or does not compile.";
    MutatorFailed = 2007, "A custom mutator panics, does not reset its node or reuses a name.";
    GitFailed = 2008, "git cannot say what changed.";
    NoBase = 2009, "There is no commit to compare with.";
    ShallowClone = 2010, "The clone lacks the history that is needed to say what changed.";
    FileSystem = 3001, "A file could not be read or written.";
    DiskFull = 3002, "The disk is full.";
    Spawn = 3003, "A process could not be started or supervised.";
    SourceChanged = 3004, "A file changed while a run needed its earlier content.";
    TooLarge = 3005, "The module is past a stated limit.";
    DoesNotCompile = 4001, "The code or its tests do not compile before any mutation.";
    RedBaseline = 4002, "A test fails with no mutant active.";
    NoTestRan = 4003, "The test scope holds no test that runs.";
    GuardsDead = 4004, "The tests ran without seeing their mutant.";
    LimitTooLow = 4005, "The tests exceed `--timeout` or `--memory` with no mutant active.";
    ResetFailed = 4006, "The `test.reset` command failed.";
    MutantErrored = 4007, "A mutant could not be judged because of the machine.";
    EmptySelection = 4021, "A package pattern, `--include` or `--mutant` matches nothing.";
    EmptyTestScope = 4022, "A package pattern in the test command matches nothing.";
    NoRun = 5001, "The history holds no run that fits.";
    BadReport = 5002, "A file is not a run report that this version reads.";
    Unhealthy = 5003, "A check of `doctor` failed.";
    BadShards = 5004, "The reports are not the whole set of one run's shards.";
    NoSuchMutant = 5005, "The latest run has no such mutant, file or line.";
    StaleExpectation = 6001, "A row of the ledger names no mutant.";
    KilledExpectation = 6002, "A row of the ledger names a mutant that the tests now detect.";
    Survivors = 6003, "`--strict` found a survivor or an inconclusive mutant.";
    BelowMinimumScore = 6004, "The score is below the minimum.";
    BelowFloor = 6005, "A package's efficacy is below its floor.";
    FloorLowered = 6006, "A floor was lowered or removed without a reason.";
    NotAcceptable = 6007, "Only a survivor can be accepted, and only with a reason.";
    StrictUndecided = 6008, "`--budget` left out mutants that would fail `--strict` if they survived.";
    ScoreUndecided = 6009, "The minimum score lies within the interval of the sample.";
    FloorUndecided = 6010, "A package's floor lies within the interval of the sample.";
    BadRequest = 6501, "A call of the engine API is not valid, or comes at the wrong time.";
    Cancelled = 6502, "A call of the engine API was cancelled.";
    BuildTimedOut = 6503, "A build for the engine API exceeded its time limit.";
    NoGit = 7101, "There is no working `git` on `PATH`.";
    OtherPlatform = 7102, "Go builds for another platform than this machine's.";
    SettingsUnread = 7103, "A member of the workspace has a `.go-mutants.toml` that only its own runs read.";
    NotCopied = 7301, "Something outside the module is too large for the snapshot.";
    OtherCommand = 7601, "The test command is not `go test`, so each mutant runs all of it.";
    ProbingFailed = 7602, "A package could not be probed, so all its tests run for every mutant.";
    FlakyTest = 7603, "A test passes and fails with no mutant active. Its failures are not kills.";
    Serialised = 7604, "Tests disturb each other when run at once, so they run one at a time.";
    GuardSensitive = 7605, "A test fails only when instrumented, so what it reaches is built mutant by mutant.";
    StateLeftBehind = 7606, "Tests keep failing after a mutant ran, so later mutants are inconclusive.";
    GuardsDropped = 7607, "Some guards do not compile, so their mutants are built one by one.";
    SuiteLeftOut = 7608, "Tests that import no changed package fail or do not compile, so they judge no mutant.";
    WeakIsolation = 7609, "Tests do not work in the strongest isolation, so their mutants can do more harm.";
    CacheOff = 7901, "The cache is off, since it cannot tell what the test command depends on.";
    CacheUnusable = 7902, "The cache cannot be written, so the next run starts afresh.";
}

impl Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GOM{}", *self as u16)
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// A cause and its fix.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    pub code: Code,
    pub cause: String,
    pub fix: String,
    /// What the compiler or a test printed.
    pub output: Option<String>,
    place: Option<Box<(NamedSource<String>, Range<usize>)>>,
}

impl Error {
    pub fn new(code: Code, cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { code, cause: cause.into(), fix: fix.into(), output: None, place: None }
    }

    pub fn with_output(self, output: impl AsRef<str>) -> Self {
        Self { output: Some(output.as_ref().trim_end().to_owned()), ..self }
    }

    /// Points at the bytes of a file that are at fault.
    pub fn at(self, name: &str, text: &str, span: Range<usize>) -> Self {
        Self { place: Some(Box::new((NamedSource::new(name, text.to_owned()), span))), ..self }
    }

    pub fn disk_full(path: impl AsRef<Path>) -> Self {
        Self::new(
            Code::DiskFull,
            format!("the disk that holds {} is full", path.as_ref().display()),
            "free some space, or point GO_MUTANTS_CACHE_DIR and TMPDIR at another disk",
        )
    }
}

impl Diagnostic for Error {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(self.code))
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(&self.fix))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.place.as_ref().map(|place| &place.0 as &dyn SourceCode)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let span = self.place.as_ref()?.1.clone();
        Some(Box::new([LabeledSpan::at(span, "here")].into_iter()))
    }
}

/// Turns an I/O error into one that names the file.
pub trait OnPath<T> {
    fn on(self, verb: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> OnPath<T> for io::Result<T> {
    fn on(self, verb: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::disk_full(path),
            _ => Error::new(
                Code::FileSystem,
                format!("cannot {verb} {}: {error}", path.as_ref().display()),
                "check that the path exists and that you may use it",
            ),
        })
    }
}

/// Something that the user should know about a run that went on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    #[schemars(regex(pattern = r"^GOM\d{4}$"))]
    pub code: String,
    pub message: String,
    pub fix: String,
}

impl Warning {
    pub fn cache_unusable(loss: &str, error: &Error) -> Self {
        let fix = "make room there, or set GO_MUTANTS_CACHE_DIR";
        Self::new(Code::CacheUnusable, format!("{loss}: {}", error.cause), fix)
    }

    pub fn new(code: Code, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { code: code.to_string(), message: message.into(), fix: fix.into() }
    }
}
