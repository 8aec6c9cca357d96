//! A copy of a module that can be edited between runs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::subject::Subject;
use crate::timed::{Timed, median_of_quick};

pub struct Module {
    pub name: String,
    pub subject: Subject,
    pub directory: PathBuf,
    /// One source file of each package that is mutated, with its text.
    pub files: Vec<(PathBuf, String)>,
    _scratch: TempDir,
}

impl Module {
    /// Also warms the build cache for the module's dependencies, and go-mutants' helper.
    pub fn copy(subject: &Subject) -> Self {
        let module = Self::copy_cold(subject);
        module.go_test("-run=^$");
        module.go_mutants(&format!("list {}", subject.packages()));
        module
    }

    /// Another copy of the same, for a tool that needs changes of its own.
    pub fn duplicate(&self) -> Self {
        Self::copy_cold(&self.subject)
    }

    fn copy_cold(subject: &Subject) -> Self {
        let original = subject.directory.canonicalize().unwrap();
        let (_scratch, name) =
            (tempfile::tempdir().unwrap(), original.file_name().unwrap().to_string_lossy());
        let directory = _scratch.path().join(&*name);
        Timed::run(Command::new("cp").arg("-RPp").arg(original.join(".")).arg(&directory)).succeeded();
        subject.skip_tests_in(&directory);
        let name = subject.pattern.as_ref().map_or(name.to_string(), |pattern| format!("{name} {pattern}"));
        let mut module = Self { name, subject: subject.clone(), directory, files: Vec::new(), _scratch };
        let first_file = "{{if .GoFiles}}{{.Dir}}/{{index .GoFiles 0}}{{end}}";
        let listed = module.run_with(Command::new("go").args(["list", "-f", first_file, subject.packages()]));
        let files = String::from_utf8(listed.stdout).unwrap();
        module.files = files.lines().map(|file| (file.into(), fs::read_to_string(file).unwrap())).collect();
        module
    }

    pub fn go_test(&self, flags: &str) -> Timed {
        self.run("go", &format!("test -vet=off -count=1 {flags} {}", self.subject.packages()))
    }

    /// `go-mutants run`, with the tests of the packages that it mutates.
    pub fn judge(&self, options: &str) -> Timed {
        let scope = self.subject.pattern.as_ref().map(|pattern| format!("{pattern} -- go test {pattern}"));
        self.go_mutants(&format!("run --json --profile balanced {options} {}", scope.unwrap_or_default()))
    }

    pub fn commit(&self) {
        // A file of that name leads to the original's repository.
        let git = self.directory.join(".git");
        if git.is_file() {
            fs::remove_file(git).unwrap();
        }
        for args in
            ["init -q", "add -A", "-c user.name=bench -c user.email=bench commit -qm base --allow-empty"]
        {
            self.run("git", args);
        }
    }

    pub fn run(&self, program: &str, args: &str) -> Timed {
        self.run_with(Command::new(program).args(args.split_whitespace()))
    }

    /// Its cache is the module's own, and goes when the module does.
    pub fn go_mutants(&self, args: &str) -> Timed {
        let mut command = Command::new(env!("CARGO_BIN_EXE_go-mutants"));
        command.env("GO_MUTANTS_CACHE_DIR", self.directory.with_extension("cache"));
        self.run_with(command.args(args.split_whitespace()))
    }

    fn run_with(&self, command: &mut Command) -> Timed {
        Timed::run(command.current_dir(&self.directory)).succeeded()
    }

    /// Leaves nothing of the module itself in any build cache.
    pub fn edit_each_package(&self) {
        for (file, text) in &self.files {
            fs::write(file, format!("{text}\nvar Edit{} = 1\n", fastrand::u64(..))).unwrap();
        }
    }

    /// The seconds of one `go test` just after an edit to each package.
    pub fn floor(&self) -> f64 {
        let test = || {
            self.edit_each_package();
            self.go_test("")
        };
        median_of_quick(test).seconds
    }
}
