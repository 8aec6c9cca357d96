//! The `unleash` command.

use camino::{Utf8Path, Utf8PathBuf};

use super::display::Dispatcher;
use super::exit::{CANNOT_GO_ON, SUCCESS};
use super::gates;
use super::run::{Measured, remember};
use super::signals::interruptible;
use crate::config::Settings;
use crate::error::Result;
use crate::event::{Event, Events};
use crate::gremlins::keys::Layer;
use crate::gremlins::options::Options;
use crate::gremlins::output;
use crate::gremlins::results::{Results, Shortfall};
use crate::report::documents::to_json;
use crate::report::history::History;
use crate::session::Session;
use crate::terminal::{STANDARD_ERROR, STANDARD_OUTPUT, print_warning};
use crate::wording::count;
use crate::{changes, files};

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
    // Standard output holds only what gremlins prints there.
    let say = |text: &str| {
        if !options.silent {
            STANDARD_OUTPUT.print(text);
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
        (Dispatcher::plain(None), Dispatcher::plain((!options.silent).then_some(STANDARD_ERROR)));
    let work = async {
        if let Some(settings) = &unnarrowed {
            let listing = listing.clone();
            let events = Events::new(move |event| {
                // The run itself warns of the same.
                if !matches!(event, Event::Warned(_)) {
                    listing.handle(event);
                }
            });
            Session::list(settings.clone(), events).await?;
        }
        let mut session = Session::open(settings.clone(), dispatcher.events()).await?;
        if options.dry_run { session.dry_run().await } else { session.run().await }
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
        STANDARD_ERROR.print(&format!(
            "{} got no verdict: SKIPPED above, and LIVED for the thresholds. `go-mutants report latest` says why.\n",
            count(results.undecided, "mutant")
        ));
    }
    let shortfall = results.shortfall(&options);
    if let Some(Shortfall(_, words)) = shortfall {
        STANDARD_ERROR.print(&format!("ERROR: {words}\n"));
    }
    let code = if options.dry_run { SUCCESS } else { gates::conclude(&report, STANDARD_ERROR)? };
    Ok(shortfall.filter(|_| code != CANNOT_GO_ON).map_or(code, |shortfall| shortfall.0))
}
