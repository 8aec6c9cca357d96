//! The `report` command.

mod history;
mod merge;

use camino::{Utf8Path, Utf8PathBuf};

use super::exit::SUCCESS;
use super::spelling::typed;
use crate::error::{Code, Error, Result};
use crate::report::documents::RunReport;
use crate::report::figures::Figures;
use crate::terminal::STANDARD_OUTPUT;
use crate::wording::count;
use crate::wording::inert::printable;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List this module's runs, newest first
    List,
    /// Show the latest run again
    Latest {
        /// Write its run report instead
        #[arg(long)]
        json: bool,
    },
    /// Forget this module's runs
    Clean,
    /// Check that a file is a sound run report
    Validate { file: Utf8PathBuf },
    /// Join the reports of all shards, and end as one run would have
    Merge(merge::Args),
    /// Write a run report in another format
    Convert(super::convert::Args),
}

pub async fn report(start: &Utf8Path, args: &Args) -> Result<u8> {
    match &args.action {
        Action::List => history::list(start).map(|()| SUCCESS),
        Action::Latest { json } => history::latest(start, *json).map(|()| SUCCESS),
        Action::Clean => history::clean(start).map(|()| SUCCESS),
        Action::Validate { file } => validate(&typed(start, file)).map(|()| SUCCESS),
        Action::Merge(args) => merge::merge(start, args),
        Action::Convert(args) => super::convert::convert(start, args).await,
    }
}

fn validate(file: &Utf8Path) -> Result<()> {
    let mut report = RunReport::read(file)?;
    let figures = |report: &RunReport| {
        // JSON need not keep a score's last bit.
        let exact = |name: &str, figures: &Figures| {
            let scores = [figures.score_percent, figures.efficacy_percent, figures.mutant_coverage_percent];
            (
                name.to_owned(),
                figures.clone().without_scores(),
                format!("{:.6?}", (scores, figures.score_interval)),
            )
        };
        let packages = report.packages.iter().map(|one| exact(&one.package, &one.figures));
        [("summary", vec![exact("", &report.summary)]), ("packages", packages.collect())]
    };
    let stated = figures(&report);
    report.count();
    if let Some(((field, _), _)) =
        stated.iter().zip(&figures(&report)).find(|(stated, counted)| stated != counted)
    {
        let cause = format!("{file} is a damaged run report: `{field}` does not add up to `mutants`");
        return Err(Error::new(Code::BadReport, cause, "fetch or write the file again"));
    }
    let mutants = count(report.mutants.len(), "mutant");
    STANDARD_OUTPUT.print(
        &(printable(&format!("{file} is a valid report of run {}, with {mutants}", report.run_id)) + "\n"),
    );
    Ok(())
}
