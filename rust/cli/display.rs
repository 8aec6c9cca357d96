//! What is shown of a run, while it lasts and when it ends.

use std::cell::RefCell;
use std::rc::Rc;

use camino::Utf8PathBuf;

use super::spelling::way_to_root;
use crate::config::Settings;
use crate::error::Result;
use crate::event::{Event, Events};
use crate::report::documents::{CatalogDocument, RunReport};
use crate::report::movement::Movement;
use crate::report::state::RunState;
use crate::session::Session;
use crate::terminal::board::Board;
use crate::terminal::commands::Commands;
use crate::terminal::dashboard::{Dashboard, View};
use crate::terminal::progress::Progress;
use crate::terminal::{Console, findings, listing, summary};

#[derive(Default, clap::Args)]
#[group(id = "display")]
pub struct Flags {
    /// Print only warnings, errors and the totals
    #[arg(short, long)]
    pub quiet: bool,
    /// Show every survivor however many there are, every other verdict, and each package's score
    #[arg(short, long, conflicts_with = "quiet")]
    pub verbose: bool,
    /// Print plain lines instead of drawing the dashboard
    #[arg(long)]
    pub no_tui: bool,
}

/// Hands each event, in order, to the run's state and to what is shown of it.
#[derive(Clone)]
pub struct Dispatcher {
    state: Rc<RefCell<RunState>>,
    progress: Option<Rc<Progress>>,
}

impl Dispatcher {
    pub fn for_run(flags: &Flags, console: Console, settings: &Settings) -> Self {
        let view = View {
            root: way_to_root(settings),
            high_score: settings.high_score,
            low_score: settings.low_score,
        };
        let is_plain = flags.no_tui || flags.quiet || console.beside_json || super::log::is_on();
        let dashboard = if is_plain { None } else { Dashboard::if_capable(view) };
        Self::showing(Progress::new((!flags.quiet).then_some(console), Board::of(settings), dashboard))
    }

    /// `None` shows only warnings.
    pub fn plain(console: Option<Console>) -> Self {
        Self::showing(Progress::new(console, Board::default(), None))
    }

    /// For work beside a run, which has given the same warnings.
    pub fn silent() -> Self {
        Self { state: Rc::new(RunState::starting_now().into()), progress: None }
    }

    fn showing(progress: Progress) -> Self {
        Self { progress: Some(progress.into()), ..Self::silent() }
    }

    /// Has the engine find the mutants. After a failure it can be asked again, and repeats no warning.
    pub async fn list(&self, settings: &Settings) -> Result<CatalogDocument> {
        Session::list(settings.clone(), self.events()).await?;
        Ok(self.state.replace(RunState::starting_now()).into_catalog(settings))
    }

    /// Has the engine find the mutants and judge them.
    pub async fn run(&self, settings: &Settings) -> Result<()> {
        Session::open(settings.clone(), self.events()).await?.run().await
    }

    pub fn events(&self) -> Events {
        let dispatcher = self.clone();
        Events::new(move |event| dispatcher.handle(event))
    }

    pub fn handle(&self, event: Event) {
        self.progress.iter().for_each(|progress| progress.observe(&event));
        if let (Some(news), Some(progress)) = (self.state.borrow_mut().apply(event), &self.progress) {
            progress.show(news);
        }
    }

    pub fn advance(&self, done: usize, total: usize) {
        self.progress.iter().for_each(|progress| progress.advance(done, total));
    }

    pub fn finish(self) -> RunState {
        self.state.replace(RunState::starting_now())
    }
}

/// A report, and what is known of it beyond its own content.
pub struct Closing<'a> {
    pub report: &'a RunReport,
    pub movement: Option<Movement>,
    /// Each file that was written, with its format's name.
    pub written: &'a [(&'static str, Utf8PathBuf)],
    pub explain: bool,
}

impl Closing<'_> {
    pub fn print(&self, flags: &Flags, console: Console, settings: &Settings) {
        let (report, root, movement) = (self.report, way_to_root(settings), self.movement.as_ref());
        let mut text = String::new();
        if !flags.quiet {
            let new = movement.map_or(&[][..], |movement| &movement.new_survivors);
            text += &findings::of_run(&root, report, new, flags.verbose);
        }
        // Where one mutant is asked for, why it got no verdict is the answer.
        if self.explain || !report.selection.mutants.is_empty() {
            text += &listing::rejections(&root, &report.rejected);
        }
        if self.explain {
            text += &listing::skips(&root, &report.skips);
        }
        if flags.verbose {
            text += &summary::details(&root, report);
        }
        text += &summary::totals(report, movement, self.written);
        // These settings have the flags in them, and a command to paste needs what differs from the file.
        if let (false, Ok(configured)) = (flags.quiet, Settings::load(&settings.start)) {
            text += &summary::next_steps(report, &Commands::new(configured));
        }
        console.print(&text);
    }
}
