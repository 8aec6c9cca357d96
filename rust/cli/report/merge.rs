//! `report merge`.

use camino::{Utf8Path, Utf8PathBuf};

use crate::cli::run::{Measured, deliver};
use crate::cli::shape::Shape;
use crate::cli::spelling::typed;
use crate::cli::{display, gates};
use crate::config::{Format, Settings};
use crate::error::Result;
use crate::report::documents::{RunReport, to_json};
use crate::report::merge::Shards;
use crate::{files, policy};

#[derive(clap::Args)]
pub struct Args {
    /// Each shard's run report
    #[arg(required = true, value_name = "FILE")]
    files: Vec<Utf8PathBuf>,
    /// Also write the merged run report here
    #[arg(short, long, value_name = "FILE")]
    output: Option<Utf8PathBuf>,
    /// What to write to the report directory [default: run,json,html]
    #[arg(long, value_name = "FORMATS", value_delimiter = ',')]
    report: Vec<Format>,
    #[command(flatten)]
    shape: Shape,
    #[command(flatten)]
    gates: gates::Flags,
    #[command(flatten)]
    display: display::Flags,
}

pub fn merge(start: &Utf8Path, args: &Args) -> Result<u8> {
    let mut settings = Settings::load_anywhere(start)?;
    if !args.report.is_empty() {
        settings.formats.clone_from(&args.report);
    }
    let mut shards = Shards::default();
    for file in &args.files {
        shards.add(file.as_str(), RunReport::read(&typed(start, file))?)?;
    }
    let mut report = shards.merge(policy::same_terms)?;
    args.gates.overrule(&mut report, &settings)?;
    policy::evaluate(&mut report);
    report.warnings.iter().for_each(crate::terminal::print_warning);
    // It is written after the report directory, which it may lie in, and whatever the gates say.
    let output = args.output.as_ref().map(|file| (settings.start.join(file), to_json(&report)));
    let code = deliver(Measured { report, cut_short: None }, &settings, &args.shape, &args.display);
    output.map_or(Ok(()), |(file, json)| files::write(file, json)).and(code)
}
