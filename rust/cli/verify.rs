use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use camino::Utf8Path;

use super::display::Dispatcher;
use super::exit::{CHECK_FAILED, SUCCESS};
use super::signals::interruptible;
use super::spelling::way_to_root;
use crate::catalog::{Catalog, Mutant};
use crate::config::Settings;
use crate::error::{Code, Error, Result};
use crate::report::documents::RunReport;
use crate::report::history::History;
use crate::session::{self, Truth};
use crate::terminal::{STANDARD_OUTPUT, listing};
use crate::verdict::Outcome;
use crate::wording::count;

#[derive(clap::Args)]
pub struct Args {
    /// Check this many verdicts, half of them survivors [default: all]
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    /// How many to check at once [default: as many as the run did]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub async fn verify(start: &Utf8Path, args: &Args) -> Result<u8> {
    let mut settings = Settings::load(start)?;
    let report = History::of(&settings).latest()?;
    let (mutants, claims): (Vec<Mutant>, Vec<Truth>) = claims(&report, args.sample).into_iter().unzip();
    if claims.is_empty() {
        return Err(Error::new(
            Code::NoRun,
            format!("run {} has no verdict to check", report.run_id),
            "run `go-mutants run` to its end first",
        ));
    }
    report.test.apply_to(&mut settings);
    // The run may have been made on a larger machine.
    let as_the_run =
        NonZeroUsize::new(report.test.jobs).map_or(settings.jobs, |jobs| jobs.min(settings.jobs));
    settings.jobs = args.jobs.unwrap_or(as_the_run);

    let (console, root) = (STANDARD_OUTPUT, way_to_root(&settings));
    console.print(&format!(
        "Checking {} of run {} by plain edit and `{}`\n",
        count(claims.len(), "verdict"),
        report.run_id,
        settings.command.join(" ")
    ));
    let catalog = Arc::new(Catalog { mutants, skips: Vec::new(), sources: report.sources });
    let dispatcher = Dispatcher::plain(Some(console));
    let truths = Mutex::new(Vec::new());
    let found = |mutant, truth| {
        let mut truths = truths.lock().unwrap();
        truths.push((mutant, truth));
        dispatcher.advance(truths.len(), claims.len());
    };
    let ended = interruptible(session::verify(
        settings,
        catalog.clone(),
        &report.workspace.digest,
        &claims,
        dispatcher.events(),
        found,
    ))
    .await;
    drop(dispatcher);
    let interrupt = ended.map_or_else(|code| Ok(Some(code)), |verified| verified.map(|()| None))?;

    let mut truths = truths.into_inner().unwrap();
    truths.sort_by_key(|&(mutant, _)| mutant);
    for (mutant, _) in truths.extract_if(.., |(_, truth)| *truth == Truth::Unknown) {
        let edit = listing::brief(&root, &catalog.mutants[mutant]);
        console.print(&format!("{edit}: not checked, since it writes outside the snapshot\n"));
    }
    let wrong: Vec<_> = truths.iter().filter(|&&(mutant, truth)| claims[mutant] != truth).collect();
    for &&(mutant, truth) in &wrong {
        let edit = listing::brief(&root, &catalog.mutants[mutant]);
        console.print(&format!(
            "{edit}: reported as {}, but by hand it is {}\n",
            word(claims[mutant]),
            word(truth)
        ));
    }
    console.print(&format!("{} of {} verdicts agree\n", truths.len() - wrong.len(), truths.len()));
    Ok(interrupt.unwrap_or(if wrong.is_empty() { SUCCESS } else { CHECK_FAILED }))
}

fn word(truth: Truth) -> &'static str {
    match truth {
        Truth::Detected => "detected",
        Truth::Survived => "a survivor",
        Truth::DoesNotCompile => "refused by the compiler",
        Truth::Unknown => "unknown",
    }
}

/// A sample is half survivors where there are enough, since wrong verdicts hide on both sides.
fn claims(report: &RunReport, sample: Option<NonZeroUsize>) -> Vec<(Mutant, Truth)> {
    let judged = report.mutants.iter().filter_map(|judged| match judged.settled_outcome() {
        Outcome::Killed | Outcome::TimedOut => Some((judged.mutant.clone(), Truth::Detected)),
        Outcome::Survived => Some((judged.mutant.clone(), Truth::Survived)),
        _ => None,
    });
    let mut all: Vec<_> =
        judged.chain(report.rejected.iter().map(|r| (r.mutant.clone(), Truth::DoesNotCompile))).collect();
    let Some(size) = sample.map(NonZeroUsize::get) else { return all };
    fastrand::shuffle(&mut all);
    let (mut survivors, mut others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|(_, claim)| *claim == Truth::Survived);
    survivors.truncate((size / 2).max(size.saturating_sub(others.len())));
    others.truncate(size - survivors.len());
    [survivors, others].concat()
}
