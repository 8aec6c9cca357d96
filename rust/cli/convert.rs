//! The `report convert` command.

use camino::{Utf8Path, Utf8PathBuf};

use super::exit::SUCCESS;
use super::output::print_document;
use crate::config::{Format, Settings};
use crate::error::{Code, Error, Result};
use crate::files;
use crate::formats::{self, Subject, Thresholds, directory};
use crate::report::documents::RunReport;
use crate::terminal::STANDARD_OUTPUT;
use crate::wording::inert::printable;

#[derive(clap::Args)]
pub struct Args {
    /// A run report
    file: Utf8PathBuf,
    /// What to write; more than one needs --directory
    #[arg(long, value_name = "FORMATS", value_delimiter = ',', required = true)]
    format: Vec<Format>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", conflicts_with = "report_directory")]
    output: Option<Utf8PathBuf>,
    /// Write to this report directory, in place of any other run's reports
    // The ID `directory` is that of the global `-C`.
    #[arg(long = "directory", value_name = "DIR")]
    report_directory: Option<Utf8PathBuf>,
}

pub async fn convert(start: &Utf8Path, args: &Args) -> Result<u8> {
    let refuse = |cause, fix| Err(Error::new(Code::Usage, cause, fix));
    let (file, output) = (start.join(&args.file), args.output.as_ref().map(|output| start.join(output)));
    let real = |path: &Utf8Path| files::canonical(path).ok();
    if args.format.contains(&Format::None) {
        return refuse("`none` is no format to convert to", "name one, such as `--format html`");
    } else if args.format.len() > 1 && args.report_directory.is_none() {
        return refuse(
            "several formats cannot go to one output",
            "add `--directory DIR`, or name one format",
        );
    } else if output.as_deref().and_then(real).is_some_and(|output| Some(output) == real(&file)) {
        return refuse("the output would replace the run report", "give --output another file");
    }
    let thresholds = match Settings::load(start) {
        Err(error) if error.code == Code::NoModule => Thresholds::DEFAULT,
        settings => Thresholds::of(&settings?),
    };
    let report = RunReport::read(&file)?;
    let subject = Subject::new(&report, thresholds);
    if let Some(named) = &args.report_directory {
        for (format, path) in directory::replace(&start.join(named), &args.format, &subject)? {
            let path = printable(path.strip_prefix(".").unwrap_or(&path).as_str());
            STANDARD_OUTPUT.print(&format!("Report    {path} ({format})\n"));
        }
        return Ok(SUCCESS);
    }
    let mut document = Vec::new();
    formats::write(args.format[0], &subject, &mut document).expect("memory takes any write");
    output.map_or_else(|| print_document(&document), |path| files::write(path, &document)).map(|()| SUCCESS)
}
