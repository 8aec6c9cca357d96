//! A run that uses the cache gives what one without it does, whatever was edited in between.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Project, SUM, SUM_TEST, column, contents, copy, finish, private_cache};

/// Each of these supplies the input for one function. At 10 it kills `n >= 10` and `n - n`. At 11 the first is
/// uninfected and the second unasserted.
const KNOBS: [(&str, &str); 20] = [
    ("Body", "body()"),
    ("Constant", "constant"),
    ("Type", "len(array{})"),
    ("Method", "sized(box{})"),
    ("Test", "<Test>"),
    ("Helper", "helper()"),
    ("Testdata", "number(os.ReadFile(\"testdata/n\"))"),
    ("Embedded", "number(embedded, nil)"),
    ("Imported", "inner.N()"),
    ("Version", "dep.N"),
    ("Replaced", "dep.M()"),
    ("Flag", "*flagged"),
    ("Variable", "number([]byte(os.Getenv(\"KNOB\")), nil)"),
    ("Volatile", "number([]byte(os.Getenv(\"GITHUB_KNOB\")), nil)"),
    ("Setup", "leftBehind"),
    ("Initialiser", "early.N"),
    ("Template", "rendered()"),
    ("Order", "lastSet"),
    ("Line", "line()"),
    ("Prefixed", "number([]byte(os.Getenv(\"TERM_\"+\"KNOB\")), nil)"),
];

const FILES: [(&str, &str); 13] = [
    ("testdata/n.tmpl", "<Template>"),
    (
        "b_test.go",
        "package m\n\nimport (\n\t\"runtime\"\n\t\"text/template\"\n)\n\n\n<Padding>\n\
         func line() int { _, _, n, _ := runtime.Caller(0); return n }\n\n\
         var lastSet int\n\nfunc init() { lastSet = <Other> }\nfunc init() { lastSet = <Order> }\n\n\
         func rendered() int {\n\tt, err := template.New(\"n.tmpl\").ParseFiles(\"testdata/n.tmpl\")\n\
         \treturn number([]byte(t.Root.String()), err)\n}\n",
    ),
    (
        "go.mod",
        "module knobs.test\n\ngo 1.22\n\nrequire dep.test v0.0.0\n\nreplace dep.test => ./dep<Version>\n",
    ),
    ("dep10/go.mod", "module dep.test\n"),
    ("dep10/dep.go", "package dep\n\nconst N = 10\n\nfunc M() int { return <Replaced> }\n"),
    ("dep11/go.mod", "module dep.test\n"),
    ("dep11/dep.go", "package dep\n\nconst N = 11\n\nfunc M() int { return <Replaced> }\n"),
    ("inner/inner.go", "package inner\n\nfunc N() int { return <Imported> }\n"),
    ("early/early.go", "package early\n\nimport \"os\"\n\nvar N = len(os.Getenv(\"LETTERS\"))\n"),
    ("testdata/n", "<Testdata>"),
    ("n.txt", "<Embedded>"),
    (
        "knobs.go",
        "package m\n\nimport _ \"embed\"\n\nconst constant = <Constant>\n\ntype array [<Type>]int\n\ntype box struct{}\n\n\
         //go:embed n.txt\nvar embedded []byte\n\nfunc body() int { return <Body> }\n\n\
         func (box) Size<Method>() {}\n\n\
         func sized(v any) int {\n\tif _, ok := v.(interface{ Size10() }); ok {\n\t\treturn 10\n\t}\n\treturn 11\n}\n",
    ),
    (
        "a_test.go",
        "package m\n\nimport (\n\t\"flag\"\n\t\"strconv\"\n\t\"testing\"\n)\n\nvar flagged = flag.Int(\"n\", 0, \"\")\n\n\
         var leftBehind = 11\n\nfunc TestFirst(*testing.T) { leftBehind = <Setup> }\n\n\
         func helper() int { return <Helper> }\n\nfunc neverCalled() string { return \"knobs.go\" }\n\n\
         func number(text []byte, _ error) int {\n\tn, _ := strconv.Atoi(string(text))\n\treturn n\n}\n",
    ),
];

struct Bench {
    project: Project,
    cache: PathBuf,
    values: [usize; KNOBS.len()],
}

impl Bench {
    fn value(&self, knob: &str) -> usize {
        self.values[KNOBS.iter().position(|known| known.0 == knob).unwrap()]
    }

    fn lay_out(&self) {
        let fill = |text: &str| {
            let text = text.replace("<Padding>", &"\n".repeat(self.value("Line") - 10));
            let text = text.replace("<Other>", &(21 - self.value("Order")).to_string());
            KNOBS.iter().fold(text, |text, (knob, _)| {
                text.replace(&format!("<{knob}>"), &self.value(knob).to_string())
            })
        };
        FILES.iter().for_each(|(name, text)| self.project.write(name, &fill(text)));
        let imports = "import (\n\t\"os\"\n\t\"testing\"\n\n\t\"dep.test\"\n\t\"knobs.test/inner\"\n)\n";
        let header = |package: &str, imports: &str| {
            (format!("package {package}\n"), format!("package {package}\n\n{imports}"))
        };
        // The initialiser makes all its package's tests depend on the environment, so it stands apart.
        let mut packages =
            [header("m", imports), header("late", "import (\n\t\"testing\"\n\n\t\"knobs.test/early\"\n)\n")];
        for (knob, input) in KNOBS {
            let (source, tests) = &mut packages[usize::from(knob == "Initialiser")];
            *source +=
                &format!("\nfunc Over{knob}(n int, sum *int) bool {{ *sum = n + n; return n > 10 }}\n");
            *tests += &fill(&format!(
                "\nfunc Test{knob}(t *testing.T) {{\n\tvar sum int\n\
                 \tif n := {input}; Over{knob}(n, &sum) != (n > 10) || n == 10 && sum != 20 {{\n\t\tt.Fail()\n\t}}\n}}\n"
            ));
        }
        for (directory, (source, tests)) in ["", "late/"].into_iter().zip(packages) {
            self.project.write(&format!("{directory}over.go"), &source);
            self.project.write(&format!("{directory}over_test.go"), &tests);
        }
        self.project.write(
            "late/flag_test.go",
            "package late\n\nimport \"flag\"\n\nvar _ = flag.Int(\"n\", 0, \"\")\n",
        );
    }

    fn run(&self) -> Value {
        self.run_with("--cache auto")
    }

    fn run_with(&self, flags: &str) -> Value {
        let line = format!(
            "run --json --report none --operator gt-to-ge,add-to-sub {flags} -- go test ./... -args -n={}",
            self.value("Flag")
        );
        let mut command = self.project.command(&line);
        command
            .env("KNOB", self.value("Variable").to_string())
            .env("TERM_KNOB", self.value("Prefixed").to_string())
            .env("GITHUB_KNOB", self.value("Volatile").to_string());
        command
            .env("LETTERS", "x".repeat(self.value("Initialiser")))
            .env("GITHUB_RUN_ID", fastrand::u64(..).to_string());
        let report =
            finish(command.env("GO_MUTANTS_CACHE_DIR", &self.cache).env_remove("OUTSIDE")).document();
        for mutant in report["mutants"].as_array().unwrap() {
            let knob = &mutant["declaration"].as_str().unwrap()["Over".len()..];
            let survival = if mutant["rule"] == "gt-to-ge" { "uninfected" } else { "unasserted" };
            let want = if self.value(knob) == 10 { ("killed", None) } else { ("survived", Some(survival)) };
            assert_eq!(
                (mutant["outcome"].as_str().unwrap(), mutant["survival"].as_str()),
                want,
                "{knob}: {:?}",
                self.values
            );
        }
        assert_eq!(report["summary"]["total"], 2 * KNOBS.len());
        report
    }
}

fn fresh(report: &Value) -> Vec<&str> {
    fresh_among(report, |_| true)
}

fn fresh_among(report: &Value, counts: fn(&Value) -> bool) -> Vec<&str> {
    let mutants = report["mutants"].as_array().unwrap().iter();
    let mut names: Vec<_> = mutants
        .filter(|mutant| mutant["cached"] == false && counts(mutant))
        .map(|mutant| mutant["declaration"].as_str().unwrap())
        .collect();
    names.dedup();
    names
}

fn verdicts(report: &Value) -> Vec<[&Value; 5]> {
    let mutants = report["mutants"].as_array().unwrap().iter();
    mutants
        .map(|mutant| ["id", "outcome", "survival", "killed_by", "kill_reason"].map(|key| &mutant[key]))
        .collect()
}

/// The functions with a kill that needed a process, apart from those in the package that links no other.
fn killed_afresh(report: &Value) -> Vec<&str> {
    fresh_among(report, |mutant| mutant["outcome"] == "killed" && mutant["path"] == "over.go")
}

#[test]
fn after_each_random_edit_the_cached_run_equals_a_cold_one_and_is_right() {
    let mut random = fastrand::Rng::with_seed(1);
    let project = Project::new(&[]);
    let mut bench =
        Bench { cache: private_cache(&project), project, values: KNOBS.map(|_| random.usize(10..=11)) };
    bench.lay_out();
    assert_eq!(fresh(&bench.run()).len(), KNOBS.len());
    let mut edits: Vec<usize> = (0..KNOBS.len()).collect();
    random.shuffle(&mut edits);
    edits.extend((0..4).map(|_| random.usize(..KNOBS.len())));
    for (step, knob) in edits.into_iter().enumerate() {
        bench.values[knob] = 21 - bench.values[knob];
        bench.lay_out();
        let (report, name) = (bench.run(), KNOBS[knob].0);
        assert_eq!(verdicts(&report), verdicts(&bench.run_with("--cache off")), "{name}");
        if step < KNOBS.len() && ["Body", "Test", "Helper", "Imported", "Setup"].contains(&name) {
            let edited = if name == "Setup" { 0 } else { knob };
            let is_later = |function: &&str| KNOBS[edited..].iter().any(|later| function.ends_with(later.0));
            assert!(
                killed_afresh(&report).iter().all(is_later),
                "a kill rests only on the tests up to its killer"
            );
        }
    }

    let added = "package m\n\nimport \"testing\"\n\nfunc TestNew(*testing.T) { OverBody(3, new(int)) }\n";
    bench.project.write("z_test.go", added);
    // Any edit may move the line that one test asks for, and so reopens what it and the tests after it killed.
    assert!(killed_afresh(&bench.run()).iter().all(|name| ["OverLine", "OverPrefixed"].contains(name)));

    let elsewhere = Project::named("elsewhere", &[]);
    copy(&bench.project.top, &elsewhere.top);
    copy(&bench.cache.join("outcomes"), &private_cache(&elsewhere).join("outcomes"));
    let moved = Bench { cache: elsewhere.outside.join("cache"), project: elsewhere, values: bench.values };
    assert_eq!(moved.run()["timing"]["test_processes"], 0);
    moved.project.write(".go-mutants.toml", "# Any other file rules out a replay of the whole run.\n");
    let report = moved.run();
    assert!(fresh(&report).is_empty() && report["timing"]["test_processes"] == 0, "{:?}", fresh(&report));
    assert!(
        report["timing"]["phases_ms"]["discover"].is_u64()
            && report["timing"]["phases_ms"]["build"].is_null()
    );
}

#[test]
fn a_damaged_or_unwritable_cache_costs_only_time_and_cleaning_spares_what_is_not_ours() {
    let project = Project::new(&[("go.mod", "module damaged.test\n\ngo 1.22\n"), SUM, SUM_TEST]);
    let cache = private_cache(&project);
    let run = |args: &str| finish(project.command(args).env("GO_MUTANTS_CACHE_DIR", &cache));
    let counts = |args: &str| {
        let report = run(&format!("run --json --report none {args}")).document();
        assert_eq!(report["summary"]["killed"], 2);
        (report["summary"]["cached"].as_u64().unwrap(), column(&report["warnings"], "code").concat())
    };
    assert_eq!([counts("-j1").0, counts("").0, counts("--cache off").0], [0, 2, 0]);
    for (name, bytes) in contents(&cache.join("outcomes")) {
        if let Some(mut bytes) = bytes.filter(|bytes| bytes.len() > 20 && name.extension().is_some()) {
            bytes[20] ^= 1;
            fs::write(cache.join("outcomes").join(name), bytes).unwrap();
        }
    }
    assert_eq!([counts("").0, counts("").0], [0, 2]);

    for (name, bytes) in contents(&cache.join("helper")) {
        if let Some(bytes) = bytes.filter(|bytes| bytes.len() > 100_000) {
            fs::write(cache.join("helper").join(name), &bytes[..100_000]).unwrap();
        }
    }
    assert_eq!(counts("--cache off"), (0, String::new()));

    fs::write(cache.join("helper/notes"), "kept").unwrap();
    fs::create_dir(cache.join("outcomes/theirs")).unwrap();
    fs::write(cache.join("outcomes/theirs/file"), "kept").unwrap();
    run("cache gc --days 1").succeeded();
    assert!(!run("cache status").succeeded().stdout.contains("Outcomes  0 B"));
    assert!(run("cache clean").succeeded().stdout.contains("Outcomes  0 B\nSnapshots 0 B"));
    assert!(cache.join("outcomes/theirs/file").exists() && cache.join("helper/notes").exists());

    private_cache(&project);
    fs::remove_dir_all(cache.join("outcomes")).unwrap();
    fs::write(cache.join("outcomes"), "a file is in the way").unwrap();
    assert_eq!(counts(""), (0, "GOM7902".to_owned()));
    fs::remove_dir_all(&cache).unwrap();
    fs::write(&cache, "a file is in the way").unwrap();
    assert_eq!(counts(""), (0, "GOM7902GOM7902".to_owned()));
}

#[test]
fn a_new_fuzz_seed_or_a_new_check_for_leaks_reopens_a_survivor() {
    let source = "package m\n\nfunc Over(n int) bool { return n > 10 }\n\n\
                  func Work(n int) {\n\tstop := make(chan int)\n\tgo func() { <-stop }()\n\
                  \tif n > 10 {\n\t\treturn\n\t}\n\tstop <- 0\n}\n";
    let tests = "package m\n\nimport \"testing\"\n\nfunc TestWork(*testing.T) { Work(10) }\n\n\
                 func FuzzOver(f *testing.F) {\n\tf.Add(1)\n\tf.Fuzz(func(t *testing.T, n int) {\n\
                 \t\tif Over(n) != (n > 10) {\n\t\t\tt.Fail()\n\t\t}\n\t})\n}\n";
    let leaks = "package m\n\nimport (\n\t\"runtime\"\n\t\"testing\"\n\t\"time\"\n)\n\n\
                 func TestLeaks(t *testing.T) {\n\tfor tries := 0; runtime.NumGoroutine() > 2; tries++ {\n\
                 \t\tif time.Sleep(time.Millisecond); tries > 300 {\n\t\t\tt.Fatal()\n\t\t}\n\t}\n}\n";
    let project = Project::new(&[
        ("go.mod", "module reopened.test\n\ngo 1.22\n"),
        ("m.go", source),
        ("m_test.go", tests),
    ]);
    let outcomes = || {
        column(&project.json("run --json --report none --operator gt-to-ge")["mutants"], "outcome").join(" ")
    };
    assert_eq!(outcomes(), "survived survived");
    project.write("z_test.go", leaks);
    assert_eq!(outcomes(), "survived killed");
    project.write("testdata/fuzz/FuzzOver/ten", "go test fuzz v1\nint(10)\n");
    assert_eq!(outcomes(), "killed killed");
}

#[cfg(unix)]
#[test]
fn another_command_is_cached_only_when_the_user_vouches_for_it() {
    let project = Project::new(&[
        ("go.mod", "module vouched.test\n\ngo 1.22\n"),
        SUM,
        SUM_TEST,
        ("test.sh", "go test"),
    ]);
    let run = |mode: &str| {
        project.json(&format!("run --json --report none --operator add-to-sub --cache {mode} -- sh test.sh"))
    };
    assert_eq!(column(&run("auto")["warnings"], "code"), ["GOM7601", "GOM7901"]);
    assert_eq!([run("on"), run("on")].map(|report| fresh(&report).len()), [1, 0]);
    project.write("test.sh", "go build");
    assert_eq!(run("on")["summary"]["survived"], 1);
}

#[test]
fn after_an_edit_elsewhere_pools_confirm_what_each_mutant_s_own_tests_showed() {
    const FUNCTIONS: usize = 25;
    let source: String =
        (0..FUNCTIONS).map(|n| format!("func F{n}(a int) (int, int) {{ return a + 1, a * 2 }}\n")).collect();
    let test = |n| {
        format!(
            "func TestF{n}(t *testing.T) {{\n\tif sum, _ := F{n}(4); sum != 5 {{\n\t\tt.Error()\n\t}}\n}}\n"
        )
    };
    let tests: String = (0..FUNCTIONS).map(test).collect();
    let project = Project::new(&[
        ("go.mod", "module pooled.test\n\ngo 1.22\n"),
        ("m.go", &format!("package m\n{source}")),
    ]);
    let cache = private_cache(&project);
    let run = |first_test: &str, flags: &str| {
        let first = format!(
            "func TestFirst(*testing.T) {{\n\t{first_test}\n\ttime.Sleep(100 * time.Millisecond)\n}}\n"
        );
        project
            .write("m_test.go", &format!("package m\nimport \"testing\"\nimport \"time\"\n{first}{tests}"));
        let mut command =
            project.command(&format!("run --json --report none --operator add-to-sub,mul-to-div {flags}"));
        finish(command.env("GO_MUTANTS_CACHE_DIR", &cache).env("GO_MUTANTS_POOLS", "always")).document()
    };
    let processes = |report: &Value| report["timing"]["test_processes"].as_u64().unwrap() as usize;
    assert!(processes(&run("", "")) > FUNCTIONS);
    let edit = "// This moves every assertion down.\n\t_ = 0";
    let again = run(edit, "");
    assert_eq!([&again["summary"]["killed"], &again["summary"]["survived"]], [FUNCTIONS; 2]);
    assert!(processes(&again) < FUNCTIONS, "{}", processes(&again));
    assert_eq!(verdicts(&again), verdicts(&run(edit, "--cache off")));
}
