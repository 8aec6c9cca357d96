use camino::Utf8Path;

use super::display::Dispatcher;
use super::exit::SUCCESS;
use super::output::print_document;
use super::selection::Selection;
use super::shape::Shape;
use super::signals::interruptible;
use super::spelling::way_to_root;
use crate::catalog::rules;
use crate::config::Settings;
use crate::error::{Code, Result};
use crate::report::documents::to_json;
use crate::terminal::text::BOLD;
use crate::terminal::{STANDARD_OUTPUT, listing};
use crate::workspace::{WhenBusy, Workspace};
use crate::{changes, discover};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    shape: Shape,
    /// List the rules instead
    #[arg(long, conflicts_with_all = ["json", "explain"])]
    rules: bool,
}

pub async fn list(start: &Utf8Path, args: &Args) -> Result<u8> {
    let console = STANDARD_OUTPUT;
    if args.rules {
        return Ok(match interruptible(custom_rules(start)).await {
            Ok(custom) => {
                console.print(&(listing::rule_table() + &custom_table(&custom?)));
                SUCCESS
            }
            Err(code) => code,
        });
    }
    let mut settings = Settings::load(start)?;
    args.selection.apply(&mut settings);
    changes::resolve(&mut settings).await?;
    let mut document = match interruptible(Dispatcher::plain(None).list(&settings)).await {
        Ok(listed) => listed?,
        Err(code) => return Ok(code),
    };
    document.mutants.retain(|mutant| settings.narrowing.is_in_shard(&mutant.id));
    if args.shape.json {
        print_document(&to_json(&document))?;
    } else {
        console.print(&listing::catalog(&way_to_root(&settings), &document, args.shape.explain));
    }
    Ok(SUCCESS)
}

/// The built-in rules can be listed outside a module too, and without Go.
async fn custom_rules(start: &Utf8Path) -> Result<Vec<String>> {
    match Settings::load(start) {
        Ok(settings) if !settings.mutators.is_empty() => {
            discover::custom_rules(&Workspace::open(settings, WhenBusy::TakeAnother).await?).await
        }
        Err(error) if error.code != Code::NoModule => Err(error),
        _ => Ok(Vec::new()),
    }
}

fn custom_table(names: &[String]) -> String {
    let rows: String = names.iter().map(|name| format!("  {name}\n")).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("{BOLD}{}{BOLD:#} (`mutation.mutators`)\n{rows}", rules::CUSTOM)
    }
}
