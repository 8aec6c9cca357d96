//! Checks that a run could work here.

mod canary;

use camino::Utf8Path;
use schemars::JsonSchema;
use serde::Serialize;

use crate::config::{self, FILE_NAME, Settings};
use crate::error::{Code, Error, OnPath, Result};
use crate::files;
use crate::go::root::Root;
use crate::go::test_command::TestCommand;
use crate::go::toolchain::Toolchain;
use crate::isolation::{Isolation, Level, Places};
use crate::process::Job;
use crate::report::documents::{DocumentType, Heading};

/// What `go-mutants doctor --json` writes.
#[derive(Serialize, JsonSchema)]
pub struct DoctorReport {
    #[serde(flatten)]
    pub heading: Heading,
    /// No check failed.
    pub healthy: bool,
    pub checks: Vec<Check>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize, JsonSchema)]
pub struct Check {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
    /// Null if the status is `ok`, as is `fix`.
    pub code: Option<String>,
    pub fix: Option<String>,
}

impl Check {
    fn new(name: &'static str, if_not: Health, found: Result<String>) -> Self {
        match found {
            Ok(detail) => Self { name, status: Health::Ok, detail, code: None, fix: None },
            Err(error) => Self {
                name,
                status: if_not,
                detail: error.cause,
                code: Some(error.code.to_string()),
                fix: Some(error.fix),
            },
        }
    }
}

pub async fn examine(start: &Utf8Path) -> Result<DoctorReport> {
    let start = files::canonical(start)?;
    let root = Root::find(&start);
    let directory = root.as_ref().map_or(&start, |root| &root.directory);
    let settings = Settings::load(&start);
    let toolchain = Toolchain::find(directory, settings.as_ref().map_or(&[], |s| &s.command)).await;
    let cache = settings
        .as_ref()
        .map_or_else(|_| config::cache_directory(&start, None), |s| Ok(s.cache_directory.clone()));

    let version = toolchain.clone().map(|found| format!("{} at {}", found.env.goversion, found.go));
    let modules = root.clone().map(|root| format!("{}, modules: {}", root.directory, root.modules.len()));
    let mut checks = vec![
        Check::new("toolchain", Health::Failed, version),
        Check::new("module", Health::Failed, modules),
        Check::new("git", Health::Warning, git_version(directory).await),
        Check::new("cache", Health::Failed, cache.clone().and_then(|cache| writable(&cache))),
    ];
    if let Ok(toolchain) = &toolchain {
        checks.push(Check::new("platform", Health::Warning, platform(toolchain)));
    }
    if root.is_ok() {
        let goflags = toolchain.as_ref().map_or("", |found| &found.env.goflags);
        checks.push(Check::new(
            "configuration",
            Health::Failed,
            settings.and_then(|settings| configuration(&settings, goflags)),
        ));
    }
    if let Ok(cache) = &cache {
        checks.push(Check::new("isolation", Health::Failed, isolation(directory, cache)));
    }
    if let (Ok(_), Ok(cache)) = (&toolchain, cache) {
        checks.push(Check::new("canary", Health::Failed, canary::fly(&cache).await));
    }
    let healthy = checks.iter().all(|check| check.status != Health::Failed);
    Ok(DoctorReport { heading: Heading::new(DocumentType::Doctor), healthy, checks })
}

async fn git_version(directory: &Utf8Path) -> Result<String> {
    let answer =
        Job::new("git", directory).args(["--version"]).capture().await.ok().filter(|answer| answer.success);
    let missing =
        || Error::new(Code::NoGit, "there is no working `git` on PATH", "install git if the tests call it");
    Ok(String::from_utf8_lossy(&answer.ok_or_else(missing)?.stdout).trim().to_owned())
}

fn writable(cache: &Utf8Path) -> Result<String> {
    files::create_directory(cache)?;
    tempfile::tempfile_in(cache).on("write to", cache)?;
    Ok(format!("{cache}, {} free", bytesize::ByteSize(fs4::available_space(cache).on("measure", cache)?)))
}

fn isolation(root: &Utf8Path, cache: &Utf8Path) -> Result<String> {
    let state = tempfile::tempdir_in(cache).on("write to", cache)?;
    let (state, temporary) = (files::canonical(state.path())?, files::canonical(std::env::temp_dir())?);
    let (root, writable) = (root.to_owned(), Places::named_writable()?);
    let exceptions: String = writable.iter().map(|path| format!("; {path} is writable")).collect();
    let places = Places { state, builds: temporary.clone(), temporary, root, writable, ..Places::default() };
    Ok(format!("{}{exceptions}", Isolation::find(places, Level::permitted()?)?.strongest().describe()))
}

fn platform(toolchain: &Toolchain) -> Result<String> {
    let go = &toolchain.env;
    let (target, host) = (format!("{}/{}", go.goos, go.goarch), format!("{}/{}", go.gohostos, go.gohostarch));
    let cause = format!("go builds for {target}, but this machine is {host}");
    if target == host {
        Ok(host)
    } else {
        Err(Error::new(Code::OtherPlatform, cause, "unset GOOS and GOARCH"))
    }
}

fn configuration(settings: &Settings, goflags: &str) -> Result<String> {
    TestCommand::parse(&settings.command, goflags, &[])?;
    let file = settings.root.directory.join(FILE_NAME);
    Ok(if file.exists() { file.into_string() } else { format!("no {FILE_NAME}, so the defaults apply") })
}
