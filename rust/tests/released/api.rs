//! The names and signatures of the Rust and Go libraries.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Duration;

use camino::Utf8PathBuf;
use go_mutants::api::{self, Call, Canceller, Session, Workspace};
use go_mutants::catalog::{self, Skip};
use go_mutants::error::{Result, Warning};
use go_mutants::verdict::{KillReason, Witness};
use serde_json::json;

use crate::support::{finish, repository};

/// Compiles only while each type has these public fields.
macro_rules! fields {
    ($($owner:ty { $($field:ident: $kind:ty),* })*) => {
        $($(const _: fn($owner) -> $kind = |value| value.$field;)*)*
    };
}

fields! {
    api::OpenOptions {
        go_binary: Option<String>, report_directory: Option<Utf8PathBuf>, temp_directory: Option<Utf8PathBuf>,
        env: Vec<String>
    }
    api::Command { argv: Vec<String>, dir: String, env: Vec<String>, timeout: Duration, output_limit: usize }
    api::PrepareOptions {
        profile: api::Profile, operators: Vec<String>, include: Vec<String>, exclude: Vec<String>,
        packages: Vec<String>, jobs: usize, build_timeout: Duration, mutant_timeout: Duration, verify: api::Command
    }
    api::ExecRequest { mutant: String, package: String, args: Vec<String>, env: Vec<String>, timeout: Duration }
    api::CommandResult { exit_code: i32, timed_out: bool, duration: Duration, output: String, truncated: bool }
    api::Catalog {
        workspace_digest: String, digest: String, module_path: String, go_version: String, toolchain: String,
        profile: api::Profile, mutants: Vec<api::Mutant>, rejections: Vec<api::Rejection>, skips: Vec<Skip>,
        test_packages: Vec<String>, warnings: Vec<Warning>
    }
    api::Mutant { index: usize, edit: catalog::Mutant, rule_version: u32, source_digest: String, accepted: bool }
    catalog::Mutant {
        id: String, display_id: String, path: String, package: String, declaration: String, family: String,
        rule: String, line: u32, column: u32, start_byte: usize, end_byte: usize, original: String,
        replacement: String
    }
    api::Rejection {
        id: String, display_id: String, path: String, line: u32, column: u32, rule: String, diagnostic: String
    }
    api::MutantResult {
        id: String, display_id: String, outcome: api::Outcome, killed_by: Option<Witness>,
        kill_reason: Option<KillReason>, detail: Option<String>, rebuilt: bool, duration: Duration,
        output_tail: String, artifacts: Vec<api::Artifact>
    }
    Witness { package: String, test: Option<String> }
    api::Artifact { path: String, sha256: String, data: Vec<u8>, truncated: bool }
    api::Change { kind: api::ChangeKind, path: String, before_sha256: Option<String>, after_sha256: Option<String> }
}

const _: fn(&'static str, api::OpenOptions) -> Call<Workspace> = Workspace::open;
const _: fn(&Workspace, api::Command) -> Call<api::CommandResult> = Workspace::exec;
const _: fn(&Workspace, api::PrepareOptions) -> Call<Session> = Workspace::prepare;
const _: fn(&Workspace) -> Call<()> = Workspace::close;
const _: fn(&Session) -> &api::Catalog = Session::catalog;
const _: fn(&Session, api::ExecRequest) -> Call<api::MutantResult> = Session::exec;
const _: fn(&Session) -> Result<Vec<api::Change>> = Session::changes;
const _: fn(&Session) -> Call<()> = Session::close;
const _: fn(&Call<()>) -> Canceller = Call::canceller;
const _: fn(&Canceller) = Canceller::cancel;

const fn is_shared<T: Clone + Send + Sync>() {}
const fn is_call<T: Future<Output = Result<()>> + Send>() {}
const fn has_default<T: Default>() {}
const _: () = {
    is_shared::<(Workspace, Session, Canceller)>();
    is_call::<Call<()>>();
    has_default::<(api::OpenOptions, api::Command, api::PrepareOptions, api::ExecRequest)>();
};

#[test]
fn the_rust_enums_keep_their_variants_and_their_spelling() {
    use api::ChangeKind::{Added, Modified, Removed};
    use api::Outcome::{Errored, Inconclusive, Killed, NotRun, Survived, TimedOut};
    use api::Profile::{All, Balanced, Gremlins, Strong};

    assert_eq!(
        json!([Killed, Survived, TimedOut, Inconclusive, Errored, NotRun]),
        json!(["killed", "survived", "timed-out", "inconclusive", "errored", "not-run"])
    );
    assert_eq!(json!([Balanced, Strong, All, Gremlins]), json!(["balanced", "strong", "all", "gremlins"]));
    assert_eq!(json!([Added, Removed, Modified]), json!(["added", "removed", "modified"]));
}

/// One line for each exported function, type, field and constant that `go doc` shows.
fn go_declarations(package: &str) -> BTreeSet<String> {
    let mut go = Command::new("go");
    go.args(["doc", "-all", package]).current_dir(repository().join("gohelper")).env_remove("GOFLAGS");
    let (page, mut found, mut owner) = (finish(&mut go).succeeded().stdout, BTreeSet::new(), String::new());
    for line in page.lines() {
        let code = line.split("//").next().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        if ["func ", "type ", "const ", "var "].iter().any(|word| line.starts_with(word)) {
            found.insert(format!("{package}: {code}"));
            owner = if code.ends_with(['{', '(']) { code } else { String::new() };
        } else if line.starts_with(['}', ')']) {
            owner.clear();
        } else if !owner.is_empty() && !code.is_empty() {
            found.insert(format!("{package}: {owner} {code}"));
        }
    }
    found
}

#[test]
fn the_go_packages_keep_every_declaration() {
    let now = &go_declarations(".") | &go_declarations("./mutator");
    let then = super::text("go-api.txt");
    assert_eq!(then.lines().filter(|line| !now.contains(*line)).collect::<Vec<_>>(), [""; 0]);
}
