//! Keeps the start and the end of what a process prints, in bounded memory.

use tokio::io::{AsyncRead, AsyncReadExt};

/// The bytes kept at each end, unless a job asks for more.
pub const KEPT: usize = 64 << 10;

pub struct Output<Pipe> {
    pipe: Pipe,
    closed: bool,
    bytes: Vec<u8>,
    kept: usize,
    dropped: usize,
}

impl<Pipe: AsyncRead + Unpin> Output<Pipe> {
    pub fn new(pipe: Pipe, kept: usize) -> Self {
        Self { pipe, closed: false, bytes: Vec::with_capacity(4096), kept, dropped: 0 }
    }

    /// Never completes once the pipe has closed, so it can stand in a `select!`.
    pub async fn read_some(&mut self) {
        if self.closed {
            std::future::pending::<()>().await;
        }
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
