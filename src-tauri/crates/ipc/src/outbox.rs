use std::collections::VecDeque;
use std::io;

use bytes::Bytes;
use tokio::io::AsyncWriteExt;

use crate::Writer;

/// Queues lines for a peer, so that one that reads slowly never blocks the other direction.
pub struct Outbox {
    writer: Writer,
    queue: VecDeque<Bytes>,
    backlog: usize,
    unflushed: bool,
}

impl Outbox {
    pub fn new(writer: Writer) -> Self {
        Self { writer, queue: VecDeque::new(), backlog: 0, unflushed: false }
    }

    pub fn push(&mut self, line: Bytes) {
        self.backlog += line.len();
        self.unflushed = true;
        self.queue.push_back(line);
    }

    pub fn is_empty(&self) -> bool {
        !self.unflushed
    }

    /// Bytes queued and not yet written.
    pub fn backlog(&self) -> usize {
        self.backlog
    }

    /// Writes everything queued, or drops it on failure. Safe to cancel.
    pub async fn drain(&mut self) -> io::Result<()> {
        let written = self.write_queue().await;
        self.queue.clear();
        self.backlog = 0;
        self.unflushed = false;
        written
    }

    async fn write_queue(&mut self) -> io::Result<()> {
        while let Some(line) = self.queue.front_mut() {
            match self.writer.write_buf(line).await? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                written => self.backlog -= written,
            }
            if line.is_empty() {
                self.queue.pop_front();
            }
        }
        self.writer.flush().await
    }

    /// Drops the writer, which for a pipe tells the peer that its input has ended.
    pub fn close(&mut self) {
        *self = Self::new(Box::new(tokio::io::sink()));
    }
}
