//! What is shown while the engine works. The engine's thread prints the plain lines, which never
//! depend on timing. All that does is up to a thread of its own, since the engine's may be busy.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use tracing::debug;

use super::board::{Board, phase_name, purpose};
use super::dashboard::Dashboard;
use super::text::DIM;
use super::{Console, STANDARD_ERROR, is_in_ci, warning_text};
use crate::event::{Event, Phase};
use crate::report::state::News;
use crate::wording::count;
use crate::wording::inert::printable;

const TICK: Duration = Duration::from_millis(100);
/// A longer gap between two ticks is a suspension.
const LONGEST_TICK: Duration = Duration::from_secs(2);
const FIRST_HEARTBEAT: Duration = Duration::from_secs(10);
const HEARTBEAT: Duration = Duration::from_secs(30);

pub struct Progress {
    /// `None` leaves the phases out.
    console: Option<Console>,
    spinner: ProgressBar,
    shared: Arc<Shared>,
    /// Dropping the sender ends the thread.
    ticker: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

struct Shared(Mutex<Live>);

struct Live {
    board: Board,
    /// Once the dashboard has the screen, plain lines wait here for its end.
    held: Option<Vec<(Console, String)>>,
}

impl Shared {
    /// A panic while drawing need not end the run.
    fn lock(&self) -> MutexGuard<'_, Live> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How a run shows that it is alive.
enum Sign {
    Dashboard(Dashboard),
    Spinner(ProgressBar),
    /// A line in a log, which is next due then.
    Heartbeat(Duration),
}

impl Progress {
    pub fn new(console: Option<Console>, board: Board, dashboard: Option<Dashboard>) -> Self {
        let shared = Arc::new(Shared(Mutex::new(Live { board, held: None })));
        // indicatif itself hides a spinner that has no terminal.
        let may_spin = console.is_some() && dashboard.is_none() && !is_in_ci();
        let spinner = if may_spin { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        spinner
            .set_style(ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid"));
        let ticker = console.map(|_| {
            let mut sign = match dashboard {
                Some(dashboard) => Sign::Dashboard(dashboard),
                None if spinner.is_hidden() => Sign::Heartbeat(FIRST_HEARTBEAT),
                None => Sign::Spinner(spinner.clone()),
            };
            let ((stop, stopped), shared) = (mpsc::channel(), shared.clone());
            let tick = move || {
                let mut last = Instant::now();
                while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    let mut live = shared.lock();
                    let board = &mut live.board;
                    let second = board.elapsed.as_secs();
                    board.elapsed += std::mem::replace(&mut last, Instant::now()).elapsed().min(LONGEST_TICK);
                    if board.elapsed.as_secs() > second {
                        debug!(answered = board.answered(), left = ?board.time_left(), "estimated");
                    }
                    sign.give(live);
                }
            };
            (stop, thread::spawn(tick))
        });
        Self { console, spinner, shared, ticker }
    }

    pub fn observe(&self, event: &Event) {
        if self.ticker.is_some() {
            self.shared.lock().board.observe(event);
        }
    }

    pub fn show(&self, news: News) {
        match news {
            News::Entered(phase) => self.line(phase_name(phase), purpose(phase)),
            News::Catalogued(found) => {
                let mutants = count(found.catalog.mutants.len(), "mutant");
                let files = count(found.catalog.sources.len(), "file");
                self.line("", &format!("{mutants} in {files} of {}", printable(&found.modules.join(", "))));
            }
            News::Warned(warning) => self.print(STANDARD_ERROR, warning_text(&warning)),
        }
    }

    /// For work that is not told by events.
    pub fn advance(&self, done: usize, total: usize) {
        let board = &mut self.shared.lock().board;
        (board.phase, board.judged, board.total) = (Some(Phase::Execute), done, total);
    }

    fn line(&self, label: &str, text: &str) {
        if let Some(console) = self.console {
            self.print(console, format!("{DIM}{label:<10}{text}{DIM:#}\n"));
        }
    }

    fn print(&self, console: Console, text: String) {
        match &mut self.shared.lock().held {
            Some(held) => held.push((console, text)),
            None => self.spinner.suspend(|| console.print(&text)),
        }
    }
}

impl Sign {
    /// Lets go of the lock before it writes, so that a slow terminal does not hold up the engine.
    fn give(&mut self, mut live: MutexGuard<'_, Live>) {
        match self {
            Self::Dashboard(dashboard) => {
                if let Some(frame) = dashboard.compose(&live.board) {
                    live.held.get_or_insert_default();
                    drop(live);
                    dashboard.show(frame);
                }
            }
            Self::Spinner(spinner) => {
                let status = live.board.status();
                drop(live);
                spinner.set_message(status);
                spinner.tick();
            }
            Self::Heartbeat(due) if live.board.elapsed >= *due => {
                *due = live.board.elapsed + HEARTBEAT;
                let status = live.board.status();
                drop(live);
                STANDARD_ERROR.print(&format!("{DIM}{:10}{status}{DIM:#}\n", ""));
            }
            Self::Heartbeat(_) => {}
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, ticker)) = self.ticker.take() {
            drop(stop);
            // Its panic has been printed already.
            let _ = ticker.join();
        }
        self.spinner.finish_and_clear();
        self.shared.lock().held.take().into_iter().flatten().for_each(|(console, text)| console.print(&text));
    }
}
