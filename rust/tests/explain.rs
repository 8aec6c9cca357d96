//! From a survivor to the test that kills it.

use std::fs;
use std::process::{Command, Stdio};

use crate::support::{GO_MOD, Project, column, finish};

#[track_caller]
pub fn assert_says(shown: &str, words: &[&str]) {
    words.iter().for_each(|want| assert!(shown.contains(want), "want {want:?} in:\n{shown}"));
}

const AT_THE_LIMIT: &str = "package checkout\n\nimport \"testing\"\n\nfunc TestLimit(t *testing.T) {\n\tif shipping(5000) != 0 {\n\t\tt.Fatal(\"not free\")\n\t}\n}\n";

#[test]
fn the_output_leads_from_a_survivor_to_its_kill() {
    let mut project = Project::demo();
    project.run("explain 0823f").failed_with("GOM5001", "go-mutants run");
    project.run("run --tags extra").succeeded();
    project.write("docs/notes", "");
    project.directory = project.top.join("docs");
    let shown = |line: &str| project.run(line).succeeded().stdout;

    let story = shown("explain 0823");
    let rerun = "run --report none --mutant 082311a029bf --tags=extra";
    assert_says(
        &story,
        &[
            "../checkout.go:56:14  survived, uninfected  ge-to-gt in shipping",
            "     55 | func shipping(subtotal int) int {\n-    56 |     if subtotal >= freeShippingFrom {\n+    56 |     if subtotal > f",
            "Reached   by 1 test: TestPrice\nInfected  in no test\n",
            "\nExtend    TestPrice at ../checkout_test.go:",
            &format!("Rerun     go-mutants {rerun}\n"),
            "--patch | git -C .. apply\n",
        ],
    );
    assert_eq!(shown("explain ../checkout.go:56:14:"), story);
    assert_eq!(shown("explain checkout.go:56:14"), story);
    assert_says(&shown("explain checkout.go:56"), &[&story, "\nDetected (1)\n", "    TestPrice in "]);
    assert_says(&shown(rerun), &["Verdict   082311a029bf still survives"]);

    project.write("limit_test.go", AT_THE_LIMIT);
    assert_says(&shown(&format!("{rerun} -q")), &["Verdict   082311a029bf is killed: TestLimit in "]);
    assert!(project.top.join("reports/mutation/run-report.json").exists());
    assert_says(&shown("explain 0823"), &["Killed    by TestLimit in ", "|     limit_test.go:7: not free"]);
    // The narrow runs hide nothing of the whole one, and nor do moved lines.
    assert_says(
        &shown("explain checkout.go"),
        &["\n  Refund\n    ../checkout.go:64:", " detected, 3 survived\n"],
    );
    project.write(
        "checkout.go",
        &format!("\n\n{}", fs::read_to_string(project.top.join("checkout.go")).unwrap()),
    );
    assert_says(
        &shown("explain checkout.go:66"),
        &["../checkout.go:66:23  survived, uncovered", "before the file changed"],
    );
    assert_says(
        &shown("explain 0823 --patch"),
        &["--- a/checkout.go\n+++ b/checkout.go\n@@ -55,7 +55,7 @@\n"],
    );

    project.run("explain 0823f").failed_with("GOM5005", "no mutant has an ID");
    project.run("explain checkout.go:66 --patch").failed_with("GOM5005", "2 mutants are at checkout.go:66");
    project.run("explain checkout.go:999").failed_with("GOM5005", "no line 999");
    project.run("explain chekout.go").failed_with("GOM5005", "did you mean checkout.go?");
    project.run("explain shipping").failed_with("GOM1001", "neither");
}

#[test]
fn a_line_without_a_mutant_says_why() {
    let source = "package m\n\nconst Size = 2 * 4\n\ntype Point struct{ X int }\n\nfunc Same[T any](value T, a, b string) T {\n\tname := a + b\n\tuse(name)\n\treturn value\n}\n\nfunc use(string) {}\n";
    let project = Project::new(&[
        GO_MOD,
        ("m.go", source),
        ("m_test.go", "package m\n"),
        ("never/n.go", "//go:build never\n\npackage never\n"),
    ]);
    for (place, want) in [
        ("m.go:3", &["is skipped (const-decl)", "--profile all has mul-to-div: `*` to `/`"][..]),
        ("m.go:8", &["      8 |     name := a + b\n", "`+` joins strings here: `b` is a string"]),
        ("m.go:9", &["--profile all has delete-call-statement"]),
        ("m.go:10", &["Column 9   `value` is returned as `T`, a type parameter that no literal suits"]),
        ("m_test.go:1", &["tests judge mutants"]),
        ("never/n.go", &["Mutants   none: its name or its //go:build line"]),
    ] {
        assert_says(&project.run(&format!("explain {place}")).succeeded().stdout, want);
    }
}

#[test]
fn a_rejected_mutant_comes_with_the_compilers_words() {
    let test = "package m\n\nimport \"testing\"\n\nfunc TestSlots(*testing.T) { _ = [Slots]int{} }\n";
    let project =
        Project::new(&[GO_MOD, ("m.go", "package m\n\nconst Slots = 1 + 2\n"), ("m_test.go", test)]);
    project.run("run --profile all --operator add-to-sub").succeeded();
    let story = project.run("explain m.go:3").succeeded().stdout;
    assert_says(
        &story,
        &[
            "m.go:3:17  rejected by the compiler",
            "Compiler  | ",
            "invalid array length",
            " --profile=all --operator=add-to-sub\n",
        ],
    );
}

#[test]
fn git_applies_each_patch_to_a_module_below_the_top_of_its_repository() {
    let (name, source) = (
        "api/é ü.go",
        "package m\r\n\r\nimport \"errors\"\r\n\r\nfunc Check(n int) error {\r\n\tif n < 0 {\r\n\t\treturn errors.New(\"negative\")\r\n\t}\r\n\treturn nil }",
    );
    let test = "package m\n\nimport \"testing\"\n\nfunc TestCheck(*testing.T) { Check(1) }\n";
    let mut project = Project::new(&[("api/go.mod", GO_MOD.1), (name, source), ("api/m_test.go", test)]);
    project.commit_all();
    project.directory = project.top.join("api");
    let mutants = project.json("run --json --report none")["mutants"].take();
    assert!(mutants.as_array().unwrap().iter().any(|mutant| mutant["fixups"][0].is_object()));
    for (index, id) in column(&mutants, "display_id").into_iter().enumerate() {
        let mutant: go_mutants::catalog::Mutant = serde_json::from_value(mutants[index].clone()).unwrap();
        for directory in [&project.top, &project.directory] {
            let mut explain =
                project.command(&format!("explain {id} --patch")).stdout(Stdio::piped()).spawn().unwrap();
            finish(
                Command::new("git").arg("apply").current_dir(directory).stdin(explain.stdout.take().unwrap()),
            )
            .succeeded();
            assert!(explain.wait().unwrap().success());
            assert_eq!(fs::read_to_string(project.top.join(name)).unwrap(), mutant.apply(source));
            project.write(name, source);
        }
    }
}

#[test]
fn a_module_of_a_workspace_is_explained_from_anywhere() {
    let mut project = Project::new(&[
        ("go.work", "go 1.22\n\nuse ./a\n"),
        ("a/go.mod", GO_MOD.1),
        ("a/deep/sum.go", crate::support::SUM.1),
        ("a/deep/sum_test.go", crate::support::SUM_TEST.1),
    ]);
    let id = column(&project.json("run --json --operator add-to-sub")["mutants"], "display_id").concat();
    project.directory = project.top.join("a");
    assert_says(
        &project.run(&format!("explain {id}")).succeeded().stdout,
        &["deep/sum.go:4:11  killed", "go-mutants -C .. run "],
    );
    project.directory = project.outside.clone();
    assert_says(
        &project.run("explain ../project/a/deep/sum.go:4:11").succeeded().stdout,
        &["Killed    by TestSum"],
    );
}
