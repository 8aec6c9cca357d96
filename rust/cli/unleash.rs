//! The `unleash` command, and the link named `gremlins`.

use std::ffi::OsString;

use camino::{Utf8Path, Utf8PathBuf};

use super::display::Dispatcher;
use super::exit::{CANNOT_GO_ON, CHECK_FAILED, SUCCESS};
use super::gates;
use super::run::{Measured, remember};
use super::signals::interruptible;
use crate::config::Settings;
use crate::error::Result;
use crate::event::Event;
use crate::gremlins::keys::Layer;
use crate::gremlins::options::Options;
use crate::gremlins::output;
use crate::gremlins::results::{Results, Shortfall};
use crate::report::documents::to_json;
use crate::report::history::History;
use crate::terminal::text::count;
use crate::terminal::{Console, print_warning};
use crate::{changes, engine, files};

/// Standard output holds only what gremlins prints there.
const ASIDE: Console = Console { beside_json: true };

#[derive(clap::Args)]
pub struct Args {
    /// Mutate the packages in this directory and below it
    #[arg(value_name = "DIR", default_value = ".")]
    path: String,
    #[command(flatten)]
    flags: Layer,
    /// Read this file instead of .gremlins.yaml
    #[arg(long, value_name = "FILE", overrides_with = "config")]
    config: Option<Utf8PathBuf>,
}

pub async fn unleash(start: &Utf8Path, args: &Args) -> Result<u8> {
    let start = files::canonical(start)?;
    let (options, warnings) = Options::load(&args.flags, args.config.as_deref(), &start)?;
    warnings.iter().for_each(print_warning);
    let say = |text: &str| {
        if !options.silent {
            Console { beside_json: false }.print(text);
        }
    };
    say("Starting...\n");
    let mut settings = Settings::load(&start.join(args.path.strip_suffix("/...").unwrap_or(&args.path)))?;
    if options.types.is_empty() {
        say(&format!("\n{}", output::NO_RESULTS));
        return Ok(SUCCESS);
    }
    options.apply(&mut settings);
    // Before the diff is resolved, these settings select every line.
    let unnarrowed = options.diff.is_some().then(|| settings.clone());
    if options.diff.is_some() {
        say("Gathering files diff...\n");
        changes::resolve(&mut settings).await?;
    }
    let gates = gates::Flags::default().resolve(&settings)?;

    let (listing, dispatcher) =
        (Dispatcher::plain(None), Dispatcher::plain((!options.silent).then_some(ASIDE)));
    let work = async {
        if let Some(settings) = &unnarrowed {
            let emit = |event| {
                // The run itself warns of the same.
                if !matches!(event, Event::Warned(_)) {
                    listing.handle(event);
                }
            };
            engine::list(settings.clone(), &emit).await?;
        }
        let emit = |event| dispatcher.handle(event);
        match options.dry_run {
            true => engine::dry_run(settings.clone(), &emit).await,
            false => engine::run(settings.clone(), &emit).await,
        }
    };
    let ended = interruptible(work).await;
    let whole = unnarrowed.map(|settings| listing.finish().into_catalog(&settings));
    let Measured { report, cut_short } = Measured::new(dispatcher, ended, &settings, gates).await?;
    if !options.dry_run {
        remember(&History::of(&settings), &report, &to_json(&report));
    }
    // gremlins' JSON has no way to say that it is partial.
    if let Some(code) = cut_short {
        return code;
    }

    let results = Results::of(&report, whole.as_ref(), &settings);
    say(&output::lines(&results, &options, &report));
    if let Some(path) = options.output.as_ref().filter(|_| !results.rows.is_empty()) {
        files::write(start.join(path), output::json(&results, &report))?;
    }
    if results.undecided > 0 {
        ASIDE.print(&format!(
            "{} got no verdict: SKIPPED above, and LIVED for the thresholds. `go-mutants report latest` says why.\n",
            count(results.undecided, "mutant")
        ));
    }
    let shortfall = results.shortfall(&options);
    if let Some(Shortfall(_, words)) = shortfall {
        ASIDE.print(&format!("ERROR: {words}\n"));
    }
    let code = if options.dry_run { SUCCESS } else { gates::conclude(&report, ASIDE)? };
    Ok(shortfall.filter(|_| code != CANNOT_GO_ON).map_or(code, |shortfall| shortfall.0))
}

/// The process's arguments, as `unleash` ones if it was started through a link named `gremlins`.
pub fn arguments() -> Vec<OsString> {
    let words = std::env::args_os().collect();
    if is_called_gremlins() { as_unleash(words) } else { words }
}

/// gremlins takes `--config` and `--silent` before its command too.
fn as_unleash(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_command =
        |&at: &usize| !words[at].to_string_lossy().starts_with('-') && words[at - 1] != "--config";
    match (1..words.len()).find(is_command) {
        Some(at) if ["unleash", "run", "r"].iter().any(|name| words[at] == *name) => {
            words.remove(at);
            words.insert(1, "unleash".into());
        }
        None if words.iter().any(|word| word == "-v" || word == "--version") => {
            words.splice(1.., ["--version".into()]);
        }
        None => drop(words.splice(1..1, ["unleash".into(), "--help".into()])),
        Some(_) => {}
    }
    words
}

/// Scripts that call `gremlins` know only one code for all errors.
pub fn exit_code(code: u8) -> u8 {
    if code == CANNOT_GO_ON && is_called_gremlins() { CHECK_FAILED } else { code }
}

fn is_called_gremlins() -> bool {
    let program = std::env::args_os().next().unwrap_or_default();
    std::path::Path::new(&program).file_stem().is_some_and(|name| name == "gremlins")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_link_takes_gremlins_command_line() {
        let translated =
            |line: &str| as_unleash(line.split(' ').map(OsString::from).collect()).join(" ".as_ref());
        assert_eq!(translated("g r run -d"), "g unleash run -d");
        assert_eq!(translated("g -s --config r run ./a"), "g unleash -s --config r ./a");
        assert_eq!(translated("g -v"), "g --version");
        assert_eq!(translated("g"), "g unleash --help");
        assert_eq!(translated("g help unleash"), "g help unleash");
    }
}
