//! A module as one text: a txtar archive whose header says how to test it.
//!
//! Lines of the header may say:
//! `dir:` where to run, `args:` and `jobs:` for go-mutants, `flags:` for `go test` or a whole `command:`,
//! `env: NAME=VALUE`, `symlink: PATH -> TARGET`, `git: init`, `warns: CODE` or `warns: nothing`,
//! `needs:` `cgo`, `unix`, `root` or `modules`, and `inconclusive:` why a mutant may get no verdict.

use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::support::{Project, finish};

pub struct Archive<'a> {
    pub text: &'a str,
    header: &'a str,
    pub files: Vec<(&'a str, &'a str)>,
}

impl<'a> Archive<'a> {
    pub fn parse(text: &'a str) -> Self {
        let marker = Regex::new(r"(?m)^-- (.+) --\n").unwrap();
        let names = marker.captures_iter(text).map(|found| found.get(1).unwrap().as_str());
        let mut sections = marker.split(text);
        Self { text, header: sections.next().unwrap(), files: names.zip(sections).collect() }
    }

    pub fn setting(&self, key: &str) -> Option<&'a str> {
        self.header.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    /// What it needs that this machine lacks.
    pub fn unmet_need(&self) -> Option<&'a str> {
        let need = self.setting("needs").or(self.setting("symlink").and(Some("unix")))?;
        let ask = |line| Project::new(&[]).tool(line);
        let is_met = match need {
            "unix" => cfg!(unix),
            "root" => cfg!(unix) && ask("id -u").trim() == "0",
            "cgo" => ask("go env CGO_ENABLED").trim() == "1",
            "modules" => true,
            _ => panic!("unknown need: {need}"),
        };
        (!is_met).then_some(need)
    }

    /// Replaces whatever the project holds, inside and outside its tree.
    pub fn unpack(&self, project: &mut Project) {
        project.clear();
        self.files.iter().for_each(|(name, text)| project.write(name, text));
        project.directory = self.setting("dir").map_or(project.top.clone(), |dir| project.top.join(dir));
        #[cfg(unix)]
        if let Some((link, target)) = self.setting("symlink").and_then(|link| link.split_once(" -> ")) {
            std::os::unix::fs::symlink(target, project.top.join(link)).unwrap();
        }
        if self.setting("needs") == Some("modules") {
            project.tool("go mod tidy");
        }
        if self.setting("git").is_some() {
            project.commit_all();
        }
    }

    pub fn environment(&self) -> Option<(&'a str, &'a str)> {
        self.setting("env")?.split_once('=')
    }

    /// `None` stands for the default.
    pub fn test_command(&self) -> Option<String> {
        let with_flags = self.setting("flags").map(|flags| format!("go test {flags} ./..."));
        with_flags.or(self.setting("command").map(str::to_owned))
    }

    /// The `go-mutants run` that prints a report of all its mutants.
    pub fn run_command(&self, project: &Project, options: &str) -> Command {
        let jobs = self.setting("jobs").unwrap_or("4");
        let test_command = self.test_command().unwrap_or_default();
        self.command(project, "run", &format!("--report none --jobs {jobs} {options} -- {test_command}"))
    }

    /// The same mutants, found without running any test.
    pub fn mutants(&self, project: &Project) -> Vec<Value> {
        let mut list = self.command(project, "list", "");
        // `list` takes no test command, yet a build tag among the flags decides which files count.
        list.envs(self.setting("flags").map(|flags| ("GOFLAGS", flags)));
        serde_json::from_value(finish(&mut list).document()["mutants"].take()).unwrap()
    }

    fn command(&self, project: &Project, verb: &str, rest: &str) -> Command {
        let args = self.setting("args").unwrap_or("");
        let mut command = project.command(&format!("{verb} --profile all --json {args} {rest}"));
        command.envs(self.environment());
        command
    }
}
