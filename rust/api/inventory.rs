//! Describes a prepared workspace to the caller.

use std::collections::HashMap;

use super::results::{Catalog, Mutant, Rejection};
use super::targets::Targets;
use super::writes::{Writes, sha256};
use crate::error::Warning;

pub fn describe(targets: &Targets, writes: &Writes, warnings: Vec<Warning>) -> Catalog {
    let (workspace, catalog) = (&targets.revision.workspace, &targets.revision.catalog);
    let digests: HashMap<_, _> = catalog.sources.iter().map(|(path, text)| (path, sha256(text))).collect();
    let (mut mutants, mut rejections) = (Vec::new(), Vec::new());
    for (index, mutant) in catalog.mutants.iter().enumerate() {
        let diagnostic = targets.rejection(index);
        mutants.push(Mutant {
            index,
            edit: mutant.clone(),
            rule_version: 1,
            source_digest: digests[&mutant.path].clone(),
            accepted: diagnostic.is_none(),
        });
        rejections.extend(diagnostic.map(|diagnostic| Rejection {
            id: mutant.id.clone(),
            display_id: mutant.display_id.clone(),
            path: mutant.path.clone(),
            line: mutant.line,
            column: mutant.column,
            rule: mutant.rule.clone(),
            diagnostic,
        }));
    }
    let root = workspace.directory();
    let mut modules = targets.revision.discovery.scope.graph.own().map(|package| &package.module);
    let module = modules.find(|module| module.dir == root).cloned().unwrap_or_default();
    Catalog {
        workspace_digest: writes.frozen_digest(),
        digest: sha256(serde_json::to_vec(&mutants).expect("it has only string keys")),
        module_path: module.path,
        go_version: module.go_version,
        toolchain: workspace.toolchain.env.goversion.clone(),
        profile: workspace.settings.profile,
        mutants,
        rejections,
        skips: catalog.skips.clone(),
        test_packages: targets.binaries.iter().map(|binary| binary.name.clone()).collect(),
        warnings,
    }
}
