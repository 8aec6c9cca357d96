//! Times generated modules: at two sizes, and with tests that sleep or are slow to start.

use std::fs;

use go_mutants::report::documents::RunReport;

use crate::module::Module;

/// `slow_part` is put among each package's tests, and can use package time.
fn generate(packages: usize, functions: usize, slow_part: &str) -> Module {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("generated");
    for package in 0..packages {
        let mut source = "package p\n".to_owned();
        let mut tests = "package p\n\nimport \"testing\"\n".to_owned();
        for k in (0..functions).map(|function| package * functions + function + 9) {
            source += &format!(
                "\nfunc F{k}(a, b int) int {{\n\tif a < b && b != {k} {{\n\t\treturn a*2 + b\n\t}}\n\treturn a - b + {k}\n}}\n"
            );
            tests += &format!(
                "\nfunc TestF{k}(t *testing.T) {{\n\tif F{k}(3, 4) != 10 || F{k}(4, 3) != {k}+1 {{\n\t\tt.Fail()\n\t}}\n}}\n"
            );
        }
        let directory = root.join(format!("p{package}"));
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("p.go"), source).unwrap();
        fs::write(directory.join("p_test.go"), tests).unwrap();
        if !slow_part.is_empty() {
            let header = "package p\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\n";
            fs::write(directory.join("slow_test.go"), format!("{header}{slow_part}\n")).unwrap();
        }
    }
    fs::write(root.join("go.mod"), "module generated.test\n\ngo 1.22\n").unwrap();
    Module::copy(&root.to_str().unwrap().parse().unwrap())
}

/// Each function has ten mutants in `balanced`.
pub fn print_scale(jobs: usize) {
    crate::print_heading(&["Command", "Packages", "Mutants", "Seconds", "Peak MB"]);
    for (packages, functions) in [(1, 100), (1, 1000), (10, 100), (100, 100)] {
        let module = generate(packages, functions, "");
        for (command, options) in [("list", String::new()), ("run", format!("--cache off --jobs {jobs}"))] {
            module.edit_each_package();
            let timed = module.go_mutants(&format!("{command} --json --profile balanced {options}"));
            let document: serde_json::Value = serde_json::from_slice(&timed.stdout).unwrap();
            let mutants = document["mutants"].as_array().unwrap().len();
            println!(
                "| {command} | {packages} | {mutants} | {:.2} | {} |",
                timed.seconds,
                timed.peak_megabytes()
            );
        }
    }
}

pub fn print_slow_suites(jobs: usize) {
    let suites = [
        (
            "A test that sleeps for 30 s and then calls everything",
            "func TestLate(t *testing.T) { time.Sleep(30 * time.Second); F9(9, 9); F10(1, 10); F11(11, 11) }",
        ),
        (
            "A TestMain that sleeps for 2 s",
            "func TestMain(m *testing.M) { time.Sleep(2 * time.Second); m.Run() }",
        ),
        (
            "A TestMain that computes",
            "var sum time.Duration\nfunc TestMain(m *testing.M) { for i := range 300_000_000 { sum ^= time.Duration(i) }; m.Run() }",
        ),
    ];
    crate::print_heading(&["Suite", "Mutants", "Processes", "Floor s", "Run s"]);
    for (name, slow_part) in suites {
        let module = generate(1, 3, slow_part);
        let (floor, timed) = (module.floor(), module.judge(&format!("--cache off --jobs {jobs}")));
        let RunReport { summary, timing, .. } = timed.report();
        println!(
            "| {name} | {} | {} | {floor:.1} | {:.1} |",
            summary.total, timing.test_processes, timed.seconds
        );
    }
}
