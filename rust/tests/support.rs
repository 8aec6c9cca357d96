//! A scratch module and the program to run on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const GO_MOD: (&str, &str) = ("go.mod", "module example.test/m\n\ngo 1.22\n");
pub const SUM: (&str, &str) = ("sum.go", "package m\n\nfunc Sum(a, b int) int {\n\treturn a + b\n}\n");
pub const SUM_TEST: (&str, &str) = (
    "sum_test.go",
    "package m\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(2, 3) != 5 {\n\t\tt.Fatal(\"wrong sum\")\n\t}\n}\n",
);

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// All tests share a cache directory, so that the helper is built once.
pub fn shared_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

pub struct Project {
    /// Where the files are.
    pub top: PathBuf,
    /// Where commands are typed.
    pub directory: PathBuf,
    /// A directory that is no part of the project, which its tests know as `$OUTSIDE`.
    pub outside: PathBuf,
    _scratch: TempDir,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::named("project", files)
    }

    pub fn named(name: &str, files: &[(&str, &str)]) -> Self {
        let _scratch = tempfile::tempdir().unwrap();
        let scratch = dunce::canonicalize(_scratch.path()).unwrap();
        let project = Self {
            top: scratch.join(name),
            directory: scratch.join(name),
            outside: scratch.join("outside"),
            _scratch,
        };
        fs::create_dir(&project.outside).unwrap();
        fs::create_dir(&project.top).unwrap();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn demo() -> Self {
        let project = Self::new(&[]);
        for name in ["go.mod", "checkout.go", "checkout_test.go"] {
            project.write(name, &fs::read_to_string(repository().join("testdata/demo").join(name)).unwrap());
        }
        project
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.top.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Empties `top` and `outside`, even if a test has removed them.
    pub fn clear(&self) {
        for directory in [&self.top, &self.outside] {
            let _ = fs::remove_dir_all(directory);
            fs::create_dir(directory).unwrap();
        }
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_go-mutants"));
        self.prepare(command.args(args.split_whitespace()));
        command
    }

    /// Gives a command this project's directory and environment.
    pub fn prepare(&self, command: &mut Command) {
        command
            .current_dir(&self.directory)
            .env("GO_MUTANTS_CACHE_DIR", shared_cache())
            .env("OUTSIDE", &self.outside)
            .env("GO_MUTANTS_WRITABLE", &self.outside)
            .env("NO_COLOR", "1");
        let is_from_ci = |name: &str| {
            name == "CI" || ["CI_", "GITHUB_", "GITLAB_"].iter().any(|start| name.starts_with(start))
        };
        for (name, _) in std::env::vars().filter(|(name, _)| name == "GOFLAGS" || is_from_ci(name)) {
            command.env_remove(name);
        }
    }

    pub fn run(&self, args: &str) -> Finished {
        finish(&mut self.command(args))
    }

    /// The document of a command that succeeds.
    pub fn json(&self, args: &str) -> Value {
        self.run(args).document()
    }

    /// Runs another program here, which must succeed.
    pub fn tool(&self, line: &str) -> String {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        let identity = ["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"];
        finish(command.args(words).current_dir(&self.top).envs(identity.map(|name| (name, "test"))))
            .succeeded()
            .stdout
    }

    pub fn commit_all(&self) {
        for line in ["git init -q", "git add -A", "git commit -qm test"] {
            self.tool(line);
        }
    }

    /// Every name under `top`, with each file's bytes.
    pub fn contents(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        contents(&self.top)
    }
}

pub fn contents(top: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let walk = ignore::WalkBuilder::new(top).standard_filters(false).build();
    walk.flatten()
        .map(|entry| (entry.path().strip_prefix(top).unwrap().to_owned(), fs::read(entry.path()).ok()))
        .collect()
}

/// A cache of the test's own, which starts with the helper so that it need not be built again.
pub fn private_cache(project: &Project) -> PathBuf {
    let cache = project.outside.join("cache");
    Project::new(&[("go.mod", "module m\n"), SUM]).run("list").succeeded();
    copy(&shared_cache().join("helper"), &cache.join("helper"));
    cache
}

pub fn copy(from: &Path, to: &Path) {
    for (name, _) in contents(from).into_iter().filter(|(_, bytes)| bytes.is_some()) {
        fs::create_dir_all(to.join(&name).parent().unwrap()).unwrap();
        let _ = fs::copy(from.join(&name), to.join(&name));
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn finish(command: &mut Command) -> Finished {
    command.output().unwrap().into()
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Finished {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn document(self) -> Value {
        parse_document(&self.succeeded().stdout)
    }

    /// It must have stopped with a coded error that mentions `words`, and given no score.
    #[track_caller]
    pub fn failed_with(&self, code: &str, words: &str) {
        let says = |text| self.stderr.contains(text);
        assert!(self.code == Some(2) && says(code) && says(words), "want {code} and {words:?} in {self:#?}");
        assert!(!self.stdout.contains("Score"), "{}", self.stdout);
    }
}

/// Parses a document, and holds it to its schema.
#[track_caller]
pub fn parse_document(text: &str) -> Value {
    let document: Value = serde_json::from_str(text).unwrap();
    let schema =
        repository().join(format!("schema/{}-v1.schema.json", document["document_type"].as_str().unwrap()));
    let schema = serde_json::from_slice(&fs::read(schema).unwrap()).unwrap();
    jsonschema::validate(&schema, &document).unwrap();
    document
}

/// One field of each element of a document's list.
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap_or("null")).collect()
}

/// Whether `whole` has all that `part` shows. Its objects may have more fields.
pub fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(name, part)| whole.get(name).is_some_and(|whole| holds(whole, part)))
        }
        (Value::Array(all), Value::Array(parts)) => {
            all.len() == parts.len() && all.iter().zip(parts).all(|(whole, part)| holds(whole, part))
        }
        _ => whole == part,
    }
}
