//! Spares test binaries the C library where only package net asks for it.
//!
//! A program that imports net, if only for `net.IP`, is linked against libc for its resolver, and
//! then takes half as long again to start. Go's own resolver is the default on Linux anyway.

use std::collections::HashSet;

use crate::files;
use crate::go::packages::{Graph, Package};
use crate::workspace::Workspace;

const TAG: &str = "netgo";
/// The tag has Go compile everything that imports net once more, which must stay cheap.
const MOST_RECOMPILED: usize = 4;

/// The flag that replaces the user's `-tags`, if it is worth it and changes nothing else.
pub fn static_flag(workspace: &Workspace, graph: &Graph) -> Option<String> {
    let command = &workspace.command;
    let own_choice = ["-race", "-msan", "-asan", "-buildmode", "-linkshared", "-ldflags"];
    if workspace.toolchain.env.goos != "linux" || own_choice.iter().any(|flag| command.has_build_flag(flag)) {
        return None;
    }
    let all = graph.closure(graph.own().flat_map(|own| own.imports_with_tests().chain([&own.import_path])));
    let with_cgo: Vec<&str> =
        all.iter().filter(|p| !p.cgo_files.is_empty()).map(|p| p.import_path.as_str()).collect();
    let mut recompiled = HashSet::from(["net"]);
    for package in all.iter().filter(|package| !package.is_own()) {
        if package.imports.iter().any(|import| recompiled.contains(import.as_str())) {
            recompiled.insert(&package.import_path);
        }
    }
    let only_net_needs_it =
        with_cgo.contains(&"net") && with_cgo.iter().all(|path| ["net", "runtime/cgo"].contains(path));
    if !only_net_needs_it || recompiled.len() > MOST_RECOMPILED || graph.own().any(minds_the_resolver) {
        return None;
    }
    let tags = command.build_flag("-tags");
    Some(format!("-tags={TAG},{}", tags.unwrap_or_default()))
}

fn minds_the_resolver(package: &Package) -> bool {
    let names = package.go_files.iter().chain(package.test_files()).chain(&package.ignored_go_files);
    let mut texts = names.map(|name| files::read_text(package.dir.join(name)).unwrap_or_default());
    texts.any(|text| {
        [TAG, "net.Lookup", "Resolver", "net.Resolve", "net.Dial"].iter().any(|word| text.contains(word))
    })
}
