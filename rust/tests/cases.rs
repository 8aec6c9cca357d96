//! Runs each module in `testdata/traps` and `testdata/cases`. Every verdict must agree with the plain
//! edit recorded in `testdata/plain-edits`, and with the `// want RULE VERDICT` mark on its line.
//!
//! With `PLAIN_EDITS` set, the same tests make the plain edits again and write the records.

use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::archive::Archive;
use crate::support::{Project, column, finish, repository};
use crate::truths::Truths;

/// These depend on the isolation, so they run under the portable layer as well as under the machine's.
const ALSO_PORTABLE: [&str; 7] = [
    "traps/beside-executable",
    "traps/binary-under-go-build",
    "traps/port-as-a-number",
    "traps/socket-in-tempdir",
    "traps/tmp-spelt-out",
    "cases/server-from-testmain",
    "cases/tests-that-call-tools",
];

fn check(name: &str) {
    let text = fs::read_to_string(repository().join(format!("testdata/{name}.txtar"))).unwrap();
    let archive = Archive::parse(&text);
    if let Some(need) = archive.unmet_need() {
        return eprintln!("{name} is skipped, since it needs {need}");
    }
    let record = repository().join(format!("testdata/plain-edits/{name}.txt"));
    let recorded = fs::read_to_string(&record).ok().and_then(|text| Truths::parse(&text, &archive));
    let mut project = Project::new(&[]);
    if std::env::var_os("PLAIN_EDITS").is_some() {
        return replace_record(&record, recorded, &Truths::by_plain_edits(&archive, &mut project));
    }
    let refresh = format!("`make plain-edits CASES={}`", name.replace('/', "::").replace('-', "_"));
    let truths = recorded.unwrap_or_else(|| panic!("{name} is new or has changed: run {refresh}"));

    let portable = ALSO_PORTABLE.contains(&name).then_some(Some(("GO_MUTANTS_ISOLATION", "portable")));
    for isolation in [None].into_iter().chain(portable) {
        archive.unpack(&mut project);
        let before = project.contents();
        let report = finish(archive.run_command(&project, "").envs(isolation)).document();
        assert!(project.contents() == before, "the run changed the tree");
        let disagreements = truths.disagreements(&report, &archive).join("\n");
        assert!(
            disagreements.is_empty(),
            "{isolation:?}: {disagreements}\nwarnings: {:#}\nIf the mutants have changed, run {refresh}.",
            report["warnings"]
        );
        check_marks(&archive, &report);
        check_warnings(&archive, &report);
    }
}

fn replace_record(path: &Path, old: Option<Truths>, new: &Truths) {
    fs::write(path, new.to_string()).unwrap();
    assert!(old.is_none_or(|old| old == *new), "{} changed although its archive did not", path.display());
}

fn check_marks(archive: &Archive, report: &Value) {
    let inside = archive.setting("dir").map_or_else(String::new, |dir| format!("{dir}/"));
    let (mark, mut checked) = (Regex::new(r"// want (\S+) (\w+)").unwrap(), 0);
    for (name, source) in &archive.files {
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
                "guarded" => mutant["outcome"] == "killed" && mutant["rebuilt"] == false,
                "spinning" => mutant["detail"].as_str().is_some_and(|detail| detail.contains("loops")),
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
    assert!(checked > 0, "the archive has no mark");
}

fn check_warnings(archive: &Archive, report: &Value) {
    let warnings = column(&report["warnings"], "code");
    let is_given = |code| if code == "nothing" { warnings.is_empty() } else { warnings.contains(&code) };
    assert!(archive.setting("warns").is_none_or(is_given), "{warnings:?}");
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
                    super::check(&format!("{}/{}", stringify!($folder), stringify!($name).replace('_', "-")));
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
        afterfunc_left
        allocation_count
        beside_executable
        binary_under_go_build
        build_tag_and_flags
        child_holds_output
        cleanup_empties_package_dir
        cleared_env_and_reexec
        const_array_length
        embed_symlink_git
        endless_versus_longer_loop
        example_fuzz_and_odd_subtest
        exit_zero_mid_test
        failfast_runtests
        features_run_by_testmain
        fixed_loopback_port
        foreign_table
        guard_expression_types
        guard_precedence
        guard_statement_shapes
        initialiser_order
        initialisers_and_testmain
        killed_from_another_package
        line_directive_and_own_source
        lock_file_left_behind
        main_and_renamed_package
        netgo_in_dependency
        old_language_version
        once_built_table
        order_dependent_tests
        poll_without_its_pause
        port_as_a_number
        program_in_a_container
        replace_sibling_module
        runaway_memory_stack_deadlock
        setup_through_closure
        setup_through_file
        shuffle_seed
        socket_in_tempdir
        state_leak_between_tests
        tagless_switch_cases
        test_builds_command
        tmp_spelt_out
        vet_disliked_mutant
        workspace_state
        workspace_two_modules
        zero_allocs_needs_inlining;
    cases:
        another_test_command
        bolt_in_a_variable
        cgo_and_assembly
        clash_that_the_probe_misses
        damage_through_links_and_callers
        edit_that_moves_a_call
        edits_read_as_text_in_pools
        embed_star
        flaky_teardown
        flaky_test
        flood_sleep_and_listener
        frameworks
        killers_that_change_state
        generic_methods_and_inferred_values
        tables_that_few_functions_read
        constant_that_spins_beside_a_slow_test
        tries_that_share_a_process
        leftover_that_never_clears
        newest_syntax
        order_and_lines_under_guards
        parallel_setup_and_namesakes
        parallel_tests_and_teardown
        paths_from_runtime_caller
        pools_and_shared_state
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
        specs_with_odd_needs
        state_behind_aliases
        state_from_a_test_that_guards_upset
        teardown_that_counts_tests
        test_flags
        tests_that_call_tools
        tests_that_read_the_source
        text_embedded_by_a_star
        vendor_nested_and_neighbours
        workspace_above_with_a_replace
        workspace_from_its_root;
}
