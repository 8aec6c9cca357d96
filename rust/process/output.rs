//! Keeps the start and the end of what a process prints, in bounded memory.

use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::time::Instant;

/// The bytes kept at each end, unless a job asks for more.
pub const KEPT: usize = 64 << 10;
/// After a read of less, the pipe has room for what a process prints in the time that follows.
const SHORT_READ: usize = 4 << 10;
const GATHERING: Duration = Duration::from_millis(4);

pub struct Output<Pipe> {
    pipe: Pipe,
    closed: bool,
    bytes: Vec<u8>,
    kept: usize,
    dropped: usize,
    next_read: Option<Instant>,
}

impl<Pipe: AsyncRead + Unpin> Output<Pipe> {
    pub fn new(pipe: Pipe, kept: usize) -> Self {
        Self { pipe, closed: false, bytes: Vec::new(), kept, dropped: 0, next_read: None }
    }

    /// Lets short writes gather first. Tests that log make thousands, and waking for each costs more than they do.
    pub async fn read_later(&mut self) {
        if let Some(time) = self.next_read {
            tokio::time::sleep_until(time).await;
        }
        let before = self.bytes.len() + self.dropped;
        self.read_some().await;
        let is_short = self.bytes.len() + self.dropped - before < SHORT_READ;
        self.next_read = is_short.then(|| Instant::now() + GATHERING);
    }

    /// Never completes once the pipe has closed, so it can stand in a `select!`.
    pub async fn read_some(&mut self) {
        if self.closed {
            std::future::pending::<()>().await;
        }
        self.bytes.reserve(SHORT_READ);
        self.closed = !matches!(self.pipe.read_buf(&mut self.bytes).await, Ok(1..));
        if self.bytes.len() > 4 * self.kept {
            self.dropped += self.bytes.drain(self.kept..self.bytes.len() - self.kept).len();
            // A flood keeps the pipe ready, and must not starve the supervision of other trees.
            tokio::task::yield_now().await;
        }
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub async fn read_to_end(&mut self) {
        while !self.closed {
            self.read_some().await;
        }
    }

    pub fn into_text(mut self) -> String {
        if self.dropped > 0 {
            self.bytes.splice(self.kept..self.kept, format!("\n[{} bytes cut]\n", self.dropped).into_bytes());
        }
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_flood_keeps_its_first_and_last_words() {
        let flood = format!("first{}last", ".".repeat(50 * KEPT));
        let mut output = Output::new(flood.as_bytes(), KEPT);
        output.read_to_end().await;
        let text = output.into_text();
        assert!(text.starts_with("first") && text.ends_with("last") && text.contains(" bytes cut]"));
        assert!(text.len() < 5 * KEPT);
    }
}
