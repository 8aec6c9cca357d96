//! What `explain` says of a mutant, of a line that has some, and of a file.

use super::absence::covers_file;
use super::commands::Commands;
use super::findings::{self, Finding, sentence};
use super::listing;
use super::text::{BOLD, DIM, code, colour_of, diff, labelled, numbered, place};
use crate::catalog::{Mutant, Skip};
use crate::config::Settings;
use crate::files;
use crate::go::naming::is_test;
use crate::report::documents::{JudgedMutant, Rejection, RunReport};
use crate::report::sample::OUT_OF_BUDGET;
use crate::verdict::Outcome;
use crate::wording::findings::{closest_tests, is_finding, test_name};
use crate::wording::inert::printable;
use crate::wording::totals::nonzero;
use crate::wording::{self, count, name_some};

const LINES_BEFORE: usize = 3;
const LINES_AFTER: usize = 2;
const MOST_TESTS_NAMED: usize = 12;
const MOST_TESTS_TO_EXTEND: usize = 3;

#[derive(Clone, Copy)]
pub enum Fate<'a> {
    Judged(&'a RunReport, &'a JudgedMutant),
    Rejected(&'a RunReport, &'a Rejection),
}

impl<'a> Fate<'a> {
    pub fn run(self) -> &'a RunReport {
        let (Self::Judged(run, _) | Self::Rejected(run, _)) = self;
        run
    }

    /// Where it stood in that run.
    pub fn mutant(self) -> &'a Mutant {
        let (Self::Judged(_, JudgedMutant { mutant, .. }) | Self::Rejected(_, Rejection { mutant, .. })) =
            self;
        mutant
    }
}

pub struct Entry<'a> {
    /// Where it stands in `source`.
    pub mutant: &'a Mutant,
    pub source: &'a str,
    /// `None` if no run has seen it.
    pub fate: Option<Fate<'a>>,
}

pub struct Teller<'a> {
    /// The way to the root.
    pub root: String,
    pub settings: &'a Settings,
    pub commands: Commands,
}

impl Teller<'_> {
    /// `current` is the file's text now, if it still exists.
    pub fn story(&self, entry: &Entry, current: Option<&str>) -> String {
        let &Entry { mutant, source, fate } = entry;
        let (label, colour) = match fate {
            Some(Fate::Judged(_, judged)) => (wording::label(judged), colour_of(judged.verdict.outcome)),
            Some(Fate::Rejected(..)) => ("rejected by the compiler".to_owned(), DIM),
            None => ("in no run yet".to_owned(), DIM),
        };
        let place = place(&self.root, &mutant.path, mutant.line, mutant.column);
        let name = printable(&format!("{} in {}, {}", mutant.rule, mutant.declaration, mutant.display_id));
        let mut text = format!(
            "{BOLD}{place}{BOLD:#}  {colour}{label}{colour:#}  {name}\n\n{}\n",
            in_context(mutant, source)
        );
        if !mutant.fixups.is_empty() {
            let more = count(mutant.fixups.len(), "more edit");
            text += &labelled("Fixups", &format!("It takes {more} to compile, which --patch includes."));
        }
        if let Some(twin) = &mutant.same_as {
            let twin = printable(Mutant::display_id_of(twin));
            text += &labelled("Same as", &format!("{twin}, on every input, so one test kills both."));
        }
        match fate {
            Some(Fate::Judged(run, judged)) => text += &self.verdict(run, judged),
            Some(Fate::Rejected(_, rejection)) => text += &quoted("Compiler", &rejection.diagnostic),
            None => {}
        }
        if let Some(run) = fate.map(Fate::run) {
            let has_changed = run.sources.get(&mutant.path).map(String::as_str) != current;
            let note = if has_changed { ", before the file changed" } else { "" };
            text += &labelled("Run", &format!("{}{note}", run.run_id));
        }
        let id = &mutant.display_id;
        text += &match fate {
            Some(fate) => labelled("Rerun", &self.commands.rerun(id, fate.run())),
            None => labelled("Run it", &self.commands.first_run(mutant)),
        };
        let apply = self.commands.git_apply(&mutant.path).1;
        text += &labelled("By hand", &self.commands.line(&format!("explain {id} --patch | {apply}")));
        if matches!(fate, Some(Fate::Judged(_, judged)) if judged.settled_outcome() == Outcome::Survived && is_finding(judged))
        {
            text += &labelled(
                "Accept",
                &self.commands.line(&format!("accept {id} --reason 'why no test can tell'")),
            );
        }
        text
    }

    fn verdict(&self, run: &RunReport, judged: &JudgedMutant) -> String {
        let JudgedMutant { mutant, verdict, .. } = judged;
        let tests = |tests: &[u32]| {
            let names = tests.iter().map(|&test| test_name(&run.test.tests[test as usize], &mutant.package));
            match tests.len() {
                0 => "no test".to_owned(),
                number => format!("{}: {}", count(number, "test"), name_some(names, MOST_TESTS_NAMED)),
            }
        };
        let not_run = judged.not_run_reason.as_deref().map(|reason| match reason {
            "other-shard" => "It belongs to another shard.".to_owned(),
            OUT_OF_BUDGET => "The run's budget left it out of the sample.".to_owned(),
            _ => format!("The run was {reason} first."),
        });
        let is_reached = !judged.reached_by.is_empty();
        let how = [(judged.cached, "came from the cache"), (verdict.rebuilt, "needed a build of its own")];
        let how: Vec<_> = how.iter().filter(|how| how.0).map(|how| how.1).collect();
        let lines = [
            (
                if verdict.outcome == Outcome::Killed { "Killed" } else { "Detected" },
                wording::witness_and_deed(verdict).map(|(who, how)| format!("by {who}, which {how}")),
            ),
            ("Why", judged.diagnosis.clone().or(verdict.detail.as_deref().map(sentence)).or(not_run)),
            ("Accepted", judged.accepted.clone()),
            ("Reached", is_reached.then(|| format!("by {}", tests(&judged.reached_by)))),
            (
                "Infected",
                is_reached.then(|| match judged.infected_by == judged.reached_by {
                    true => "in each test that reached it".to_owned(),
                    false => format!("in {}", tests(&judged.infected_by)),
                }),
            ),
            ("Verdict", (!how.is_empty()).then(|| how.join(", and "))),
        ];
        let mut text: String =
            lines.iter().filter_map(|(label, value)| Some(labelled(label, value.as_ref()?))).collect();
        if verdict.outcome == Outcome::Survived {
            for (index, test) in closest_tests(run, judged).iter().take(MOST_TESTS_TO_EXTEND).enumerate() {
                let place =
                    (test.package == mutant.package).then(|| self.find_test(mutant, &test.test)).flatten();
                let place = place.or_else(|| Some(format!("{}{}", self.root, test.location.as_ref()?)));
                let place = place.map_or_else(String::new, |place| format!(" at {place}"));
                text += &labelled(
                    if index == 0 { "Extend" } else { "" },
                    &(test_name(test, &mutant.package) + &place),
                );
            }
        }
        text + &verdict.output_tail.as_ref().map_or_else(String::new, |output| quoted("Output", output))
    }

    /// Where a test of the mutant's own package is declared now.
    fn find_test(&self, mutant: &Mutant, test: &str) -> Option<String> {
        let file = self.settings.root.directory.join(&mutant.path);
        let directory = mutant.path.trim_end_matches(|c| c != '/');
        let opening = format!("func {test}(");
        let entries = file.parent()?.read_dir_utf8().ok()?.flatten();
        let found = entries.filter(|entry| is_test(entry.file_name())).filter_map(|entry| {
            let line =
                files::read_text(entry.path()).ok()?.lines().position(|line| line.starts_with(&opening))?;
            Some(format!("{}{directory}{}:{}", self.root, entry.file_name(), line + 1))
        });
        found.min()
    }

    /// Among several, a detected mutant gets one line, so that its test's output buries no survivor.
    pub fn line(&self, line: u32, entries: &[Entry], skips: &[Skip]) -> String {
        let (mut stories, mut detected) = (Vec::new(), Vec::new());
        for entry in entries {
            let witness = match entry.fate {
                Some(Fate::Judged(_, judged)) if entries.len() > 1 => wording::witness(&judged.verdict),
                _ => None,
            };
            match witness {
                Some(witness) => detected.push(format!(
                    "  {}\n    {}\n",
                    listing::brief(&self.root, entry.mutant),
                    printable(&witness)
                )),
                None => stories.push(self.story(entry, Some(entry.source))),
            }
        }
        let skips: Vec<_> = skips.iter().filter(|skip| skip.line == line).cloned().collect();
        stories.join("\n") + &section("Detected", &detected) + &listing::skips(&self.root, &skips)
    }

    pub fn file(&self, path: &str, entries: &[Entry], skips: &[Skip]) -> String {
        let (mut findings, mut accepted, mut unjudged, mut rejected) = (vec![], vec![], vec![], vec![]);
        let mut detected = 0;
        for &Entry { mutant, source, fate } in entries {
            let brief = listing::brief(&self.root, mutant);
            match fate {
                Some(Fate::Judged(run, judged)) if is_finding(judged) => {
                    findings.push(Finding { mutant, source, run, judged, is_new: false });
                }
                Some(Fate::Judged(_, JudgedMutant { accepted: Some(reason), .. })) => {
                    accepted.push(format!("  {brief}\n    {}\n", printable(reason)));
                }
                Some(Fate::Judged(_, judged)) if judged.verdict.outcome != Outcome::NotRun => detected += 1,
                Some(Fate::Rejected(_, rejection)) => {
                    rejected.push(Rejection { mutant: mutant.clone(), ..rejection.clone() })
                }
                _ => unjudged.push(format!("  {brief}\n")),
            }
        }
        let survived =
            findings.iter().filter(|finding| finding.judged.verdict.outcome == Outcome::Survived).count();
        let counts = nonzero(&[
            (detected, "detected"),
            (survived, "survived"),
            (accepted.len(), "accepted"),
            (findings.len() - survived, "without a verdict"),
            (rejected.len(), "rejected"),
            (unjudged.len(), "not judged yet"),
        ]);
        let why_none = || match skips.iter().find(|skip| covers_file(skip)) {
            Some(skip) => format!("none: {}", skip.explanation),
            None => "none; `explain FILE:LINE` says why for each line".to_owned(),
        };
        let has_changed = |entry: &Entry| {
            entry
                .fate
                .is_some_and(|fate| fate.run().sources.get(path).is_some_and(|then| then != entry.source))
        };
        let mut text = findings::grouped(&self.root, &findings);
        text += &section("Accepted", &accepted);
        text += &section("Not judged yet", &unjudged);
        text += &listing::rejections(&self.root, &rejected);
        text += &listing::skips(&self.root, skips);
        text += &format!("\n{}", labelled("File", &format!("{}{path}", self.root)));
        text += &labelled(
            "Mutants",
            &counts.map_or_else(why_none, |counts| format!("{}: {counts}", entries.len())),
        );
        if entries.iter().any(has_changed) {
            text += &labelled("Note", "Some verdicts are from before the file changed.");
        }
        text
    }
}

fn section(title: &str, items: &[String]) -> String {
    match items.len() {
        0 => String::new(),
        number => format!("\n{BOLD}{title} ({number}){BOLD:#}\n{}", items.concat()),
    }
}

/// Another program's words, behind a bar, so that none of them starts a line.
fn quoted(label: &str, output: &str) -> String {
    let line = |(index, line)| labelled(if index == 0 { label } else { "" }, &format!("| {line}"));
    output.lines().enumerate().map(line).collect()
}

fn in_context(mutant: &Mutant, source: &str) -> String {
    let first = mutant.line as usize;
    let last = first + mutant.original.matches('\n').count();
    let line = source.lines().nth(first.saturating_sub(1)).unwrap_or_default();
    let indentation = code(&line[..line.len() - line.trim_start().len()]);
    let margin = |sign, position| {
        let number = if position == 0 { first.to_string() } else { String::new() };
        format!("{sign} {number:>5} | {indentation}")
    };
    numbered(source, first.saturating_sub(LINES_BEFORE), first.saturating_sub(1))
        + &diff(mutant, source, margin)
        + &numbered(source, last + 1, last + LINES_AFTER)
}
