//! Runs each module in `testdata/traps` and `testdata/cases`, and checks its `// want RULE VERDICT` marks.
//!
//! A module is a txtar archive. Lines of its header may say:
//! `dir:` where to run, `args:` and `jobs:` for go-mutants, `flags:` for `go test` or a whole `command:`, `env: NAME=VALUE`,
//! `symlink: PATH -> TARGET`, `git: init`, `warns: CODE` or `warns: nothing`, and `needs:` `cgo`, `unix` or `modules`.

use std::fs;

use regex::Regex;
use serde_json::Value;

use crate::support::{Project, column, finish, repository};

fn check(archive: &str) {
    let text = fs::read_to_string(repository().join("testdata").join(archive)).unwrap();
    let marker = Regex::new(r"(?m)^-- (.+) --\n").unwrap();
    let names = marker.captures_iter(&text).map(|found| found.get(1).unwrap().as_str());
    let files: Vec<(&str, &str)> = names.zip(marker.split(&text).skip(1)).collect();
    let header = marker.split(&text).next().unwrap();
    let setting = |key: &str| header.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "));

    let mut project = Project::new(&files);
    let inside = setting("dir").map_or_else(String::new, |dir| format!("{dir}/"));
    project.directory = project.top.join(&inside);
    let needs_unix = setting("needs") == Some("unix") || setting("symlink").is_some();
    if (needs_unix && !cfg!(unix))
        || (setting("needs") == Some("cgo") && project.tool("go env CGO_ENABLED").trim() != "1")
    {
        return eprintln!("{archive} cannot run on this machine");
    }
    #[cfg(unix)]
    if let Some((link, target)) = setting("symlink").and_then(|link| link.split_once(" -> ")) {
        std::os::unix::fs::symlink(target, project.top.join(link)).unwrap();
    }
    if setting("needs") == Some("modules") {
        project.tool("go mod tidy");
    }
    if setting("git").is_some() {
        project.commit_all();
    }

    let command = setting("flags")
        .map(|flags| format!("go test {flags} ./..."))
        .or(setting("command").map(str::to_owned));
    let args = format!(
        "run --profile all --json --report none {} --jobs {} -- {}",
        setting("args").unwrap_or(""),
        setting("jobs").unwrap_or("4"),
        command.unwrap_or_default()
    );
    let before = project.contents();
    let report = finish(project.command(&args).envs(setting("env").and_then(|entry| entry.split_once('='))))
        .document();
    assert!(project.contents() == before, "the run changed the tree");

    let (mark, mut checked) = (Regex::new(r"// want (\S+) (\w+)").unwrap(), 0);
    for (name, source) in files {
        for (line, found) in
            (1..).zip(source.lines()).filter_map(|(line, text)| Some((line, mark.captures(text)?)))
        {
            let is_it = |mutant: &&Value| {
                mutant["path"] == name.strip_prefix(&inside).unwrap()
                    && mutant["line"] == line
                    && mutant["rule"] == found[1]
            };
            let list = if &found[2] == "rejected" { "rejected" } else { "mutants" };
            let mutant = report[list]
                .as_array()
                .unwrap()
                .iter()
                .rfind(is_it)
                .unwrap_or_else(|| panic!("{name}:{line}: not among the {list}"));
            let holds = match &found[2] {
                "detected" => mutant["outcome"] == "killed" || mutant["outcome"] == "timed-out",
                "rejected" => mutant["diagnostic"].as_str().unwrap().contains(".go:"),
                want => mutant["outcome"] == want || mutant["survival"] == want,
            };
            assert!(
                holds,
                "{name}:{line}: want {}, got {mutant:#}\nwarnings: {:#}",
                &found[2], report["warnings"]
            );
            checked += 1;
        }
    }
    assert!(checked > 0, "{archive} has no mark");
    let warnings = column(&report["warnings"], "code");
    let is_given = |code| if code == "nothing" { warnings.is_empty() } else { warnings.contains(&code) };
    assert!(setting("warns").is_none_or(is_given), "{warnings:?}");
    assert!(
        !warnings.contains(&"GOM7602") && !warnings.contains(&"GOM7607"),
        "guards failed: {:#}",
        report["warnings"]
    );
}

macro_rules! archives {
    ($($folder:ident: $($name:ident)*;)*) => {$(
        mod $folder {
            $(
                #[test]
                fn $name() {
                    super::check(&format!("{}/{}.txtar", stringify!($folder), stringify!($name).replace('_', "-")));
                }
            )*

            #[test]
            fn every_archive_is_a_test() {
                let archives = std::fs::read_dir(super::repository().join("testdata").join(stringify!($folder))).unwrap();
                assert_eq!(archives.count(), [$(stringify!($name)),*].len());
            }
        }
    )*};
}

archives! {
    traps:
        build_tag_and_flags
        cleanup_empties_package_dir
        cleared_env_and_reexec
        const_array_length
        embed_symlink_git
        endless_versus_longer_loop
        example_fuzz_and_odd_subtest
        exit_zero_mid_test
        fixed_loopback_port
        guard_expression_types
        guard_precedence
        guard_statement_shapes
        initialisers_and_testmain
        killed_from_another_package
        line_directive_and_own_source
        lock_file_left_behind
        main_and_renamed_package
        old_language_version
        once_built_table
        order_dependent_tests
        replace_sibling_module
        runaway_memory_stack_deadlock
        state_leak_between_tests
        tagless_switch_cases
        test_builds_command
        vet_disliked_mutant
        workspace_two_modules
        zero_allocs_needs_inlining;
    cases:
        another_test_command
        cgo_and_assembly
        clash_that_the_probe_misses
        damage_through_links_and_callers
        flaky_teardown
        flaky_test
        flood_sleep_and_listener
        frameworks
        leftover_that_never_clears
        newest_syntax
        order_and_lines_under_guards
        parallel_setup_and_namesakes
        parallel_tests_and_teardown
        paths_from_runtime_caller
        race_detector
        reader_after_a_leak
        rejected_by_another_package
        server_from_testmain
        server_left_on_a_fixed_port
        server_on_a_fixed_port
        setup_that_changes_no_path
        setup_that_fingerprints_miss
        setup_through_a_file
        shared_store_outside
        slow_tests_share_state
        state_behind_aliases
        teardown_that_counts_tests
        test_flags
        tests_that_call_tools
        tests_that_read_the_source
        vendor_nested_and_neighbours
        workspace_above_with_a_replace
        workspace_from_its_root;
}
