//! The go command that the user's module selects.

use std::collections::BTreeMap;
use std::ffi::OsString;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use super::test_command::go_test_program;
use crate::error::{Code, Error, Result};
use crate::files;
use crate::process::{Environment, Job, value_after, variable};

const OLDEST_MINOR: u32 = 27;

/// What `go env` says.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub struct GoEnv {
    pub goversion: String,
    pub goroot: Utf8PathBuf,
    pub goos: String,
    pub goarch: String,
    pub gohostos: String,
    pub gohostarch: String,
    pub goflags: String,
    pub gowork: String,
    pub gocache: Utf8PathBuf,
    pub gomodcache: Utf8PathBuf,
    pub gotmpdir: Utf8PathBuf,
    /// The rest of what decides how code is compiled.
    #[serde(flatten)]
    pub build_settings: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The selected toolchain's own go command, so a `toolchain` line holds outside the module too.
    pub go: Utf8PathBuf,
    pub env: GoEnv,
    /// What it and the tests get beyond the environment of this process.
    pub environment: Environment,
}

impl Toolchain {
    /// `command` is the test command, which may name a go command by its path.
    pub async fn find(root: &Utf8Path, command: &[String]) -> Result<Self> {
        Self::named(go_test_program(command).unwrap_or("go"), root, Environment::new()).await
    }

    pub async fn named(name: &str, root: &Utf8Path, mut environment: Environment) -> Result<Self> {
        let install = "install Go 1.27 or later from https://go.dev/dl and put its bin directory on PATH";
        let launcher = which::which_in(name, value_after(&environment, "PATH"), root)
            .map_err(|_| Error::new(Code::NoGo, format!("there is no `{name}` on PATH"), install))?;
        let launcher = files::utf8(launcher)?;
        let names = "GOVERSION GOROOT GOOS GOARCH GOHOSTOS GOHOSTARCH GOFLAGS GOWORK GOCACHE GOMODCACHE \
                     GOTMPDIR GOEXPERIMENT GOFIPS140 GO386 GOAMD64 GOARM GOARM64 GOPPC64 GORISCV64 \
                     CGO_ENABLED CC CXX CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_LDFLAGS";
        let go = Job::new(&launcher, root).env(&environment);
        let answer = go.args(["env", "-json"]).args(names.split(' ')).capture().await?;
        let env: GoEnv = serde_json::from_slice(&answer.stdout).map_err(|_| {
            Error::new(Code::NoGo, format!("`{launcher} env` fails in {root}"), "make `go env` work there")
                .with_output(&answer.stderr)
        })?;
        if minor_version(&env.goversion).is_none_or(|minor| minor < OLDEST_MINOR) {
            return Err(Error::new(Code::OldGo, format!("{launcher} is {}", env.goversion), install));
        }
        // When the go command hands over to the toolchain that the module selects, it does this too.
        if value_after(&environment, "GOROOT").is_some() {
            environment.push(variable("GOROOT", &env.goroot));
        }
        let selected = env.goroot.join("bin").join(format!("go{}", std::env::consts::EXE_SUFFIX));
        Ok(Self { go: if selected.is_file() { selected } else { launcher }, env, environment })
    }

    /// The go command refuses to overlay a file in its module cache, which is where a toolchain that
    /// it has downloaded lies. Reached through a link at `link`, the standard library can be overlaid.
    pub fn leave_module_cache(&mut self, link: Utf8PathBuf) -> Result<()> {
        if self.env.goroot.starts_with(&self.env.gomodcache) {
            files::remove(&link)?;
            files::link(self.env.goroot.as_ref(), link.as_ref(), self.env.goroot.as_ref())?;
            self.environment.push(variable("GOROOT", &link));
            self.env.goroot = link;
        }
        Ok(())
    }

    /// The go.work file in force, which may lie above the root.
    pub fn workspace(&self) -> Option<&Utf8Path> {
        (!["", "off"].contains(&self.env.gowork.as_str())).then(|| Utf8Path::new(&self.env.gowork))
    }

    /// `go test` puts its own toolchain first on the PATH of the tests.
    pub fn test_path(&self, environment: &Environment) -> OsString {
        let mut path = OsString::from(self.env.goroot.join("bin"));
        path.push(if cfg!(windows) { ";" } else { ":" });
        path.push(value_after(environment, "PATH").unwrap_or_default());
        path
    }
}

fn minor_version(version: &str) -> Option<u32> {
    version.split_once("go1.")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn releases_candidates_and_development_builds_have_a_minor_version() {
        let versions = ["go1.24.3", "go1.25rc1", "devel go1.27-abcdef Tue", "go1.26.0 X:jsonv2", "gccgo"];
        assert_eq!(versions.map(super::minor_version), [Some(24), Some(25), Some(27), Some(26), None]);
    }
}
