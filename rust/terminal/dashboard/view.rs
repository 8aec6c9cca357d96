//! What the dashboard looks like. The smaller the terminal, the more is left out.

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::symbols::line::THICK_HORIZONTAL;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, LineGauge, Row, Table, Widget};

use crate::catalog::Mutant;
use crate::event::Phase;
use crate::terminal::board::{Board, Standing, Task, clock, phase_name, purpose};
use crate::terminal::text::place;
use crate::wording::inert::printable;
use crate::wording::{edit, percent};

/// Most processes last milliseconds, and a worker between two is not idle.
const IDLE_AFTER: Duration = Duration::from_millis(300);
const MOST_WARNINGS: usize = 2;

pub struct View {
    /// The way to the root.
    pub root: String,
    pub high_score: u8,
    pub low_score: u8,
}

impl View {
    pub fn render(&self, board: &Board, buffer: &mut Buffer) {
        let area = buffer.area.inner(Margin::new(u16::from(buffer.area.width >= 60), 0));
        if area.height < 4 {
            return Line::from(board.status()).render(area, buffer);
        }
        let air = u16::from(area.height >= 16);
        let warnings = board.warnings.len().min(MOST_WARNINGS).min(area.height as usize / 8) as u16;
        let heights = [
            Length(1),
            Length(1),
            Length(air),
            Length(1),
            Length(1),
            Length(air),
            Fill(1),
            Length(warnings),
            Length(air),
        ];
        let [title, phases, _, progress, score, _, lists, warned, keys] =
            Layout::vertical(heights).areas(area);

        let [name, time] = Layout::horizontal([Fill(1), Length(7)]).areas(title);
        Line::from_iter(["go-mutants  ".bold(), printable(&board.modules).into()]).render(name, buffer);
        Line::from(clock(board.elapsed)).right_aligned().render(time, buffer);
        steps(board, area.width).render(phases, buffer);
        if board.total > 0 {
            gauge(board).render(progress, buffer);
            self.score(board).render(score, buffer);
        }
        self.lists(board, air, lists, buffer);
        for (warning, row) in board.warnings.iter().rev().zip(warned.rows()) {
            let code = format!("warning {}: ", warning.code).yellow();
            Line::from_iter([code, printable(&warning.message).into()]).render(row, buffer);
        }
        Line::from("Ctrl-C stops, and reports what is judged so far").dim().render(keys, buffer);
    }

    fn score(&self, board: &Board) -> Line<'static> {
        let colour = match board.score() {
            None => Color::Reset,
            Some(score) if score >= self.high_score.into() => Color::Green,
            Some(score) if score >= self.low_score.into() => Color::Yellow,
            Some(_) => Color::Red,
        };
        let (killed, survived) = (board.killed(), board.survived());
        let rare = [(board.count(Standing::TimedOut), "timed out"), (board.cached, "from the cache")];
        let rare = rare.iter().filter(|rare| rare.0 > 0).map(|(number, what)| format!(", {number} {what}"));
        let counts = format!("  {killed} killed, {survived} survived{}", rare.collect::<String>());
        Line::from_iter(["Score so far ".into(), percent(board.score()).fg(colour).bold(), counts.into()])
    }

    /// The workers get up to half of the room, and the survivors the rest.
    fn lists(&self, board: &Board, air: u16, area: Rect, buffer: &mut Buffer) {
        let room = (area.height as usize / 2).saturating_sub(1).min(board.workers.len());
        let (height, gap) = if room == 0 { (0, 0) } else { (room as u16 + 1, air) };
        let [top, _, bottom] = Layout::vertical([Length(height), Length(gap), Fill(1)]).areas(area);

        let is_busy = |task: &&Task| task.ended.is_none_or(|ended| board.elapsed - ended < IDLE_AFTER);
        let mut workers: Vec<_> =
            board.workers.iter().map(|task| task.as_ref().filter(is_busy)).enumerate().collect();
        let title = format!("Workers: {} busy", workers.iter().filter(|worker| worker.1.is_some()).count());
        // With too little room, those that have been at one process for longest tell the most.
        workers.sort_by_key(|(_, task)| task.map_or(Duration::MAX, |task| task.started));
        workers.truncate(room);
        workers.sort_by_key(|&(number, _)| number);
        let worker = |(number, task): (usize, Option<&Task>)| {
            let Some(task) = task else {
                return [format!("{number:<2}    idle").dim(), "".into(), "".into()];
            };
            let seconds = (task.ended.unwrap_or(board.elapsed) - task.started).as_secs_f32();
            let state = format!("{number:<2}{seconds:>6.1} s").dim();
            match task.mutant {
                Some(mutant) => self.row(state, &board.catalog.mutants[mutant]),
                None => {
                    [state, "no mutant".into(), format!("the tests of {}", printable(&task.suite)).into()]
                }
            }
        };
        table(&title, workers.into_iter().map(worker).collect(), top, buffer);

        let survivors = board
            .survivors
            .iter()
            .take(bottom.height.into())
            .map(|&(mutant, state)| self.row(state.yellow(), &board.catalog.mutants[mutant]));
        if board.total > 0 && bottom.height > 1 {
            table("Latest survivors", survivors.collect(), bottom, buffer);
        }
    }

    fn row(&self, state: Span<'static>, mutant: &Mutant) -> [Span<'static>; 3] {
        let edit = printable(&format!("{} in {}", edit::brief(mutant), mutant.declaration));
        [state, place(&self.root, &mutant.path, mutant.line, mutant.column).into(), edit.into()]
    }
}

fn steps(board: &Board, width: u16) -> Line<'static> {
    let current = board.phase.unwrap_or(Phase::Snapshot);
    let all = [Phase::Snapshot, Phase::Discover, Phase::Build, Phase::Probe, Phase::Execute];
    let earlier = all.into_iter().filter(|&phase| phase < current && width >= 70);
    let mut line: Line = earlier.map(|phase| format!("{} > ", phase_name(phase)).dim()).collect();
    line.extend([phase_name(current).cyan().bold(), format!(": {}", purpose(current)).into()]);
    line
}

fn gauge(board: &Board) -> LineGauge<'static> {
    // The label keeps its width, or the bar would jump about.
    let width = 2 * board.total.to_string().len() + " of , about 10 min left".len();
    LineGauge::default()
        .ratio((board.answered() as f64 / board.total as f64).min(1.0))
        .label(format!("{:<width$}", board.progress()))
        .filled_symbol(THICK_HORIZONTAL)
        .filled_style(Style::new().cyan())
        .unfilled_style(Style::new().dim())
}

fn table(title: &str, rows: Vec<[Span<'static>; 3]>, area: Rect, buffer: &mut Buffer) {
    // In steps, so that the columns stand still while the rows come and go.
    let widest = rows.iter().map(|row| row[1].width()).max().unwrap_or(0).max(24).next_multiple_of(12);
    let places = widest.min(area.width as usize / 2);
    let row = |[state, place, edit]: [Span<'static>; 3]| {
        // A place that is too long keeps its end, which has the file's name and the line.
        let is_cut = place.width() > places;
        let place = if is_cut { Line::from(place).right_aligned() } else { place.into() };
        Row::new([state.into(), place, edit.into()])
    };
    let rule = Block::new().borders(Borders::TOP).border_style(Style::new().dim());
    Table::new(rows.into_iter().map(row), [Length(10), Length(places as u16), Fill(1)])
        .column_spacing(2)
        .block(rule.title(format!("{title} ").bold().not_dim()))
        .render(area, buffer);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::board::tests::under_way;

    fn drawn(board: &Board, width: u16, height: u16) -> String {
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        View { root: String::new(), high_score: 80, low_score: 60 }.render(board, &mut buffer);
        let line = |row: &[ratatui::buffer::Cell]| row.iter().map(|cell| cell.symbol()).collect::<String>();
        buffer.content.chunks(width.into()).map(|row| line(row).trim_end().to_owned() + "\n").collect()
    }

    #[test]
    fn it_shows_the_phase_the_progress_the_score_the_workers_and_the_latest_survivors() {
        let shown = drawn(&under_way("m.go"), 80, 24);
        let lines: Vec<_> =
            shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        for (row, want) in [
            (0, "go-mutants m 0:10"),
            (1, "snapshot > discover > build > probe > execute: judging"),
            (3, "20 of 100, about 18 s left ━━━━━━━━━─"),
            (4, "Score so far 75.0% 15 killed, 5 survived"),
            (7, "0 10.0 s m.go:30:2 `<` to `<=` in F"),
            (8, "1 10.0 s no mutant the tests of m"),
            (11, "unasserted m.go:19:2 `<` to `<=` in F"),
        ] {
            assert!(lines[row].starts_with(want), "want {want:?} on row {row} of:\n{shown}");
        }
    }

    #[test]
    fn any_size_shows_the_progress_and_no_name_acts_on_the_terminal() {
        let board = under_way("a/very/long/way/to/日本語/\x1b[2J\n.go");
        for (width, height) in
            [1, 2, 9, 30, 59, 60, 200].into_iter().flat_map(|w| (1..20).map(move |h| (w, h)))
        {
            let shown = drawn(&board, width, height);
            assert!(!shown.contains('\x1b') && shown.lines().count() == height as usize);
            assert!(width < 30 || shown.contains("20 of 100"), "{shown}");
        }
        assert!(drawn(&board, 50, 12).contains("\\u{1b}[2J\\n.go:19:2"));
    }
}
