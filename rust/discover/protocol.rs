//! The helper's JSON. `gohelper/internal/protocol` says what each field means.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

pub const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Request<'a> {
    pub schema: u32,
    pub goarch: &'a str,
    pub rules: Vec<&'a str>,
    pub mutators: Vec<String>,
    pub groups: BTreeMap<&'a str, Vec<&'a str>>,
    pub skip_noise: bool,
    pub skip_calls: &'a [String],
    pub explain_line: u32,
    pub constants: bool,
    pub as_gremlins: bool,
    pub instrument: bool,
    pub packages: Vec<Package<'a>>,
}

#[derive(Serialize)]
pub struct Package<'a> {
    pub import_path: &'a str,
    pub export: String,
    pub source: Option<Source<'a>>,
}

#[derive(Serialize)]
pub struct Source<'a> {
    pub go_version: String,
    pub runtime: String,
    pub files: Vec<SourceFile>,
    pub test_files: Vec<SourceFile>,
    pub xtest_files: Vec<SourceFile>,
    pub cgo_types: String,
    pub import_map: &'a BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct SourceFile {
    pub path: Utf8PathBuf,
    pub mutate: bool,
    pub verbatim: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Analysis {
    pub import_path: String,
    pub errors: Vec<String>,
    pub files: Vec<File>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct File {
    pub path: Utf8PathBuf,
    pub mutants: Vec<Mutant>,
    pub skips: Vec<Skip>,
    pub problems: Vec<Problem>,
    pub slots: u32,
    pub splices: Vec<Splice>,
    pub functions: Vec<Function>,
    pub outline: Vec<(usize, usize)>,
    pub effects: u16,
}

#[derive(Deserialize)]
pub struct Splice {
    pub start: usize,
    pub end: usize,
    pub text: String,
    pub guard: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Mutant {
    pub start: usize,
    pub end: usize,
    pub text: String,
    pub rule: String,
    pub line: u32,
    pub column: u32,
    pub fixups: Vec<Splice>,
    pub declaration: String,
    pub identity: String,
    pub sameness: Option<String>,
    pub twins: Option<u32>,
    pub guard: Option<Guard>,
    pub function: Option<u32>,
    pub table: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Guard {
    pub index: u32,
    pub slot: u32,
}

#[derive(Deserialize)]
pub struct Skip {
    pub rule: Option<String>,
    pub line: u32,
    pub column: u32,
    pub reason: String,
    pub explanation: String,
}

#[derive(Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub start: usize,
    pub end: usize,
    pub line: u32,
    pub cause: String,
    pub fix: String,
    pub unknown: Option<String>,
    pub output: Option<String>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProblemKind {
    Comment,
    ForeignComment,
    Mutator,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Function {
    pub slot: u32,
    pub line: u32,
    pub end_line: u32,
    pub text: Vec<(usize, usize)>,
    pub tables: Vec<String>,
    pub effects: u16,
}
