//! What a module argument names: a module or a part of one, and the tests to leave out of it.

use std::convert::Infallible;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use regex::Regex;

#[derive(Clone)]
pub struct Subject {
    pub directory: PathBuf,
    /// Limits both what is mutated and which tests run.
    pub pattern: Option<String>,
    /// The names of tests.
    pub skipped: Vec<String>,
}

impl FromStr for Subject {
    type Err = Infallible;

    fn from_str(argument: &str) -> Result<Self, Infallible> {
        let (directory, pattern) = match argument.split_once(":.") {
            Some((directory, rest)) => (directory, Some(format!(".{rest}"))),
            None => (argument, None),
        };
        Ok(Self { directory: directory.into(), pattern, skipped: Vec::new() })
    }
}

impl Subject {
    pub fn packages(&self) -> &str {
        self.pattern.as_deref().unwrap_or("./...")
    }

    pub fn has_test(&self, name: &str) -> bool {
        without_test(&self.directory, name).next().is_some()
    }

    /// Edits the tests in a copy, since no flag reaches those of every tool.
    pub fn skip_tests_in(&self, copy: &Path) {
        let edits = self.skipped.iter().flat_map(|name| without_test(copy, name));
        edits.for_each(|(file, text)| fs::write(file, text).unwrap());
    }
}

/// Each file that declares a test, with the text in which it does not run. An X before the name makes a
/// function no test, and makes a Ginkgo node pending.
fn without_test(directory: &Path, name: &str) -> impl Iterator<Item = (PathBuf, String)> + use<> {
    let name = regex::escape(name);
    let nodes = "Describe|DescribeTable|Context|When|It|Specify|Entry";
    let declaration = Regex::new(&format!(r#"(?m)(^func )({name}\()|\b((?:{nodes})\("{name}")"#)).unwrap();
    let entries = ignore::WalkBuilder::new(directory).standard_filters(false).build().flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let tests =
        files.map(|entry| entry.into_path()).filter(|path| path.to_string_lossy().ends_with("_test.go"));
    tests.filter_map(move |file| {
        let text = fs::read_to_string(&file).ok().filter(|text| declaration.is_match(text))?;
        Some((file, declaration.replace_all(&text, "${1}X${2}${3}").into_owned()))
    })
}
