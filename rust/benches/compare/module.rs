//! A copy of a module that can be edited between runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::timed::{Timed, median_of_quick};

pub struct Module {
    pub name: String,
    pub directory: PathBuf,
    /// One source file of each package, with its text.
    pub files: Vec<(PathBuf, String)>,
    _scratch: TempDir,
}

impl Module {
    /// Also warms the build cache for the module's dependencies, and go-mutants' helper.
    pub fn copy(original: &Path) -> Self {
        let name = original.canonicalize().unwrap().file_name().unwrap().to_string_lossy().into_owned();
        let _scratch = tempfile::tempdir().unwrap();
        let directory = _scratch.path().join(&name);
        Timed::run(Command::new("cp").arg("-RPp").arg(original.join(".")).arg(&directory), None).succeeded();
        let mut module = Self { name, directory, files: Vec::new(), _scratch };
        module.run("go", "test -vet=off -run=^$ ./...");
        module.go_mutants("list");
        let first_file = "{{if .GoFiles}}{{.Dir}}/{{index .GoFiles 0}}{{end}}";
        let listed = module.run_with(Command::new("go").args(["list", "-f", first_file, "./..."]));
        let files = String::from_utf8(listed.stdout).unwrap();
        module.files = files.lines().map(|file| (file.into(), fs::read_to_string(file).unwrap())).collect();
        module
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
        Timed::run(command.current_dir(&self.directory), None).succeeded()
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
            self.run("go", "test -vet=off -count=1 ./...")
        };
        median_of_quick(test).seconds
    }
}
