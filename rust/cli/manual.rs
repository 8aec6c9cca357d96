//! Completions, the manual page and the examples in the help.

use std::io::Write;

use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::exit::SUCCESS;
use super::output::print_document;
use crate::error::Result;
use crate::terminal::text::BOLD;

const NAME: &str = "go-mutants";

/// By command, with "" for the program itself: arguments, and what they are for.
pub const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    (
        "",
        &[
            ("run", "Find the edits that this module's tests miss"),
            ("run --changed=main", "Only on the lines that differ from main"),
            ("explain 082311a029bf", "See why a mutant survived, and which test to extend"),
            ("run --report none --mutant 082311a029bf", "Check that a new test kills it"),
        ],
    ),
    (
        "run",
        &[
            ("run ./internal/parse", "Mutate one package; any package's tests may kill"),
            ("run --changed=main --strict", "Fail on a survivor in the lines that differ from main"),
            ("run --report none --mutant 082311a029bf", "Check that a new test kills one mutant"),
            ("run --shard 2/4 --report run", "Do a quarter of the work, for `report merge`"),
            ("run -- go test -short ./...", "Choose the tests and their flags"),
        ],
    ),
    (
        "list",
        &[
            ("list --explain", "Also say why each other candidate is skipped"),
            ("list --operator comparison --json", "One family's mutants, for a script"),
        ],
    ),
    (
        "explain",
        &[
            ("explain 0823", "The mutant whose ID starts like this"),
            ("explain checkout.go", "Every survivor in a file"),
            ("explain checkout.go:56", "The mutants on a line, or why it has none"),
            ("explain 0823 --patch | git apply", "Make the edit by hand; `git apply -R` undoes it"),
        ],
    ),
    ("verify", &[("verify --sample 20", "Check 20 verdicts of the latest run")]),
    (
        "accept",
        &[
            ("accept 082311a029bf --reason equivalent", "Take a survivor out of the score"),
            ("accept --prune", "Drop the rows that are stale or now killed"),
        ],
    ),
    ("floors", &[("floors --raise", "Keep each package at the efficacy that it has now")]),
    (
        "init",
        &[
            ("init --dry-run", "Show the configuration file without writing it"),
            ("init --ci github", "Write workflows for GitHub Actions"),
        ],
    ),
    (
        "report",
        &[
            ("report latest", "Show the latest run again"),
            ("report merge shard1.json shard2.json", "Join the shards of one run"),
            ("report convert run-report.json --format sarif", "Write a stored run in another format"),
        ],
    ),
    ("cache", &[("cache gc --days 7", "Remove what no run has used for a week")]),
    (
        "completions",
        &[
            ("completions bash > ~/.local/share/bash-completion/completions/go-mutants", "For bash"),
            ("completions zsh > \"${fpath[1]}/_go-mutants\"", "For zsh"),
            ("completions fish > ~/.config/fish/completions/go-mutants.fish", "For fish"),
        ],
    ),
    ("man", &[("man > ~/.local/share/man/man1/go-mutants.1", "Install it for `man go-mutants`")]),
];

/// The sections that end the manual page, each with its terms.
const SECTIONS: &[(&str, &[(&str, &str)])] = &[
    (
        "EXIT STATUS",
        &[
            ("0", "The command completed and no gate failed. Survivors alone never fail a run."),
            ("1", "A gate or a check that was asked for failed."),
            (
                "2",
                "Bad usage or configuration, a fault of the machine, a test that fails with no mutant, or a ledger row that no longer holds.",
            ),
            ("130, 143", "SIGINT or SIGTERM ended the run, after a partial report."),
        ],
    ),
    (
        "ENVIRONMENT",
        &[
            ("GO_MUTANTS_CACHE_DIR", "Where the cache and the history are kept."),
            ("NO_COLOR", "No colours and no dashboard."),
            ("CI", "No dashboard. A line on standard error shows the progress now and then."),
        ],
    ),
    (
        "FILES",
        &[
            (".go-mutants.toml", "The configuration, beside go.mod or go.work."),
            ("reports/mutation/", "The reports of the latest run."),
        ],
    ),
];

pub fn with_examples(program: clap::Command) -> clap::Command {
    EXAMPLES.iter().fold(program, |command, &(name, examples)| {
        let heading = BOLD.underline();
        let lines = examples
            .iter()
            .map(|(arguments, purpose)| format!("\n  # {purpose}\n  {BOLD}{NAME} {arguments}{BOLD:#}"));
        let help = format!("{heading}Examples:{heading:#}{}", lines.collect::<String>());
        match name {
            "" => command.after_help(help),
            name => command.mut_subcommand(name, |subcommand| subcommand.after_help(help)),
        }
    })
}

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

pub fn completions(args: &Completions, mut program: clap::Command) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, NAME, &mut script);
    print_document(&script).map(|()| SUCCESS)
}

/// One page for all commands, so that there is one file to install.
pub fn man(program: clap::Command) -> Result<u8> {
    let mut page = Vec::new();
    write_page(&mut page, program).expect("vectors grow");
    print_document(&page).map(|()| SUCCESS)
}

fn write_page(page: &mut dyn Write, program: clap::Command) -> std::io::Result<()> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let top = Man::new(program.clone()).manual("User Commands");
    top.render_title(page)?;
    top.render_name_section(page)?;
    top.render_synopsis_section(page)?;
    top.render_options_section(page)?;
    let mut roff = Roff::new();
    terms(roff.control("SH", ["EXAMPLES"]), examples("")).control("SH", ["COMMANDS"]).to_writer(page)?;
    program.get_subcommands().try_for_each(|command| write_command(page, command))?;
    SECTIONS.iter().try_for_each(|&(title, rows)| {
        terms(Roff::new().control("SH", [title]), rows.iter().map(|&(term, text)| (term.to_owned(), text)))
            .to_writer(page)
    })
}

fn write_command(page: &mut dyn Write, command: &clap::Command) -> std::io::Result<()> {
    let name = command.get_bin_name().unwrap_or_default();
    let usage = command.clone().render_usage().to_string();
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    let mut roff = Roff::new();
    roff.control("SS", [name]).text([roman(about)]).control("PP", []).text([roman(usage)]).to_writer(page)?;
    let is_shared = |arg: &clap::Arg| arg.is_global_set() || arg.get_id() == "help";
    let own = command.clone().mut_args(|arg| if is_shared(&arg) { arg.hide(true) } else { arg });
    let mut options = Vec::new();
    Man::new(own).render_options_section(&mut options)?;
    // A heading of theirs would end the section that all commands share.
    for line in String::from_utf8_lossy(&options).lines().filter(|line| !line.starts_with(".SH")) {
        writeln!(page, "{line}")?;
    }
    let examples: Vec<_> = examples(name.trim_start_matches(NAME).trim()).collect();
    if !examples.is_empty() {
        terms(Roff::new().control("PP", []).text([roman("Examples:")]), examples.into_iter())
            .to_writer(page)?;
    }
    command.get_subcommands().try_for_each(|command| write_command(page, command))
}

fn examples(command: &str) -> impl Iterator<Item = (String, &'static str)> {
    let examples =
        EXAMPLES.iter().filter(move |(name, _)| *name == command).flat_map(|(_, examples)| *examples);
    examples.map(|&(arguments, purpose)| (format!("{NAME} {arguments}"), purpose))
}

fn terms<'a>(roff: &mut Roff, rows: impl Iterator<Item = (String, &'a str)>) -> &mut Roff {
    rows.fold(roff, |roff, (term, text)| roff.control("TP", []).text([bold(term)]).text([roman(text)]))
}
