//! Works out whose tests can judge the mutants of some packages.

use std::collections::BTreeSet;

use super::scope::Scope;
use super::unlinked::{may_start_programs, reads_go_source};
use crate::config::{Settings, TestScope};
use crate::error::{Code, Result, Warning};
use crate::go::packages::{self, Package};
use crate::workspace::Workspace;

impl Scope {
    /// The packages whose tests may notice a mutant in one of `mutated`.
    pub fn suites<'a>(&'a self, mutated: &BTreeSet<String>, settings: &Settings) -> Vec<&'a Package> {
        let can_notice = |suite: &&Package| {
            self.noticed_by(suite, settings)
                .is_none_or(|seen| seen.iter().any(|one| mutated.contains(&one.import_path)))
        };
        let is_judge = |path| self.tested.contains(path) && !self.left_out.contains(path);
        let judges =
            self.graph.own().filter(|p| !mutated.is_empty() && p.has_tests() && is_judge(&p.import_path));
        judges.filter(can_notice).collect()
    }

    /// The packages whose mutants a suite may notice, or `None` for any.
    fn noticed_by<'a>(&'a self, suite: &'a Package, settings: &Settings) -> Option<Vec<&'a Package>> {
        if settings.scope == TestScope::Package {
            return Some(vec![suite]);
        }
        let linked = self.graph.test_closure(suite);
        let sees_more =
            linked.iter().any(|one| reads_go_source(one, suite)) || may_start_programs(&linked, suite);
        (!sees_more).then_some(linked)
    }

    /// Those of some suites whose package no other may notice.
    pub fn sole_judges<'a>(&'a self, suites: &[&'a Package], settings: &Settings) -> BTreeSet<&'a str> {
        let mut sole: BTreeSet<&str> = suites.iter().map(|suite| suite.import_path.as_str()).collect();
        for suite in suites {
            match self.noticed_by(suite, settings) {
                None => sole.retain(|path| *path == suite.import_path),
                Some(seen) => {
                    for other in seen.iter().filter(|one| one.import_path != suite.import_path) {
                        sole.remove(other.import_path.as_str());
                    }
                }
            }
        }
        sole
    }

    /// Whether a suite is in a run of changed lines only because it might read a mutated file or start
    /// a program built from one. If it is broken, the change is hardly to blame.
    pub fn is_bystander(&self, suite: &Package, mutated: &BTreeSet<String>, settings: &Settings) -> bool {
        settings.narrowing.changes.is_some() && !self.links_any(suite, mutated)
    }

    pub fn links_any(&self, suite: &Package, packages: &BTreeSet<String>) -> bool {
        self.graph.test_closure(suite).iter().any(|one| packages.contains(&one.import_path))
    }

    /// Has the compiler say which bystanders are broken, and tells whether any is.
    pub(super) async fn leave_out_broken_bystanders(&mut self, workspace: &Workspace) -> Result<bool> {
        let mut bystanders = self.suites(&self.mutated, &workspace.settings);
        bystanders.retain(|suite| self.is_bystander(suite, &self.mutated, &workspace.settings));
        let mut broken: BTreeSet<String> = bystanders.iter().map(|suite| suite.import_path.clone()).collect();
        if broken.is_empty() {
            return Ok(false);
        }
        let go =
            workspace.go("list").args(["-e", "-export", "-test", "-json=ImportPath,Export"]).args(&broken);
        for package in packages::list(go, |words| workspace.in_user_terms(words)).await? {
            // A test binary's main package compiles only once all else in it has.
            if let Some(suite) =
                package.import_path.strip_suffix(".test").filter(|_| !package.export.is_empty())
            {
                broken.remove(suite);
            }
        }
        self.left_out = broken;
        Ok(!self.left_out.is_empty())
    }
}

/// `how` is what a bystander's tests do, such as "fail".
pub fn left_out(package: &str, how: &str) -> Warning {
    Warning::new(
        Code::SuiteLeftOut,
        format!(
            "the tests of {package} {how}; they import nothing that changed, so the run goes on without them"
        ),
        format!("make `go test {package}` pass, if it is meant to test the changed code"),
    )
}
