//! The messages for one response. A caller that reads slowly holds up nobody else.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use api::limits::MIB;
use bytes::Bytes;
use tokio::sync::mpsc;

use crate::session::Session;

/// A caller that is further behind than this misses notifications.
const MOST_UNREAD: usize = 16 * MIB;

#[derive(Clone)]
pub struct Sink {
    lines: mpsc::UnboundedSender<Bytes>,
    unread: Arc<AtomicUsize>,
}

/// They end when each of their requests has been answered.
pub struct Replies {
    lines: mpsc::UnboundedReceiver<Bytes>,
    unread: Arc<AtomicUsize>,
    session: Session,
    pub ends_session: bool,
}

pub fn channel(session: Session) -> (Sink, Replies) {
    let ((sender, lines), unread) = (mpsc::unbounded_channel(), Arc::<AtomicUsize>::default());
    let sink = Sink { lines: sender, unread: unread.clone() };
    (sink, Replies { lines, unread, session, ends_session: false })
}

impl Sink {
    pub fn send(&self, line: Bytes) {
        self.unread.fetch_add(line.len(), Ordering::Relaxed);
        // Nobody is left to tell if the caller has gone.
        let _ = self.lines.send(line);
    }

    pub fn is_behind(&self) -> bool {
        self.unread.load(Ordering::Relaxed) > MOST_UNREAD
    }

    pub fn is_closed(&self) -> bool {
        self.lines.is_closed()
    }
}

impl Replies {
    pub async fn next(&mut self) -> Option<Bytes> {
        let line = self.lines.recv().await?;
        self.unread.fetch_sub(line.len(), Ordering::Relaxed);
        Some(line)
    }
}

impl Drop for Replies {
    fn drop(&mut self) {
        self.lines.close();
        if self.ends_session { self.session.close() } else { self.session.sweep() }
    }
}
