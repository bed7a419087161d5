//! The messages for one response. A caller that reads slowly holds up no other session.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use api::limits::{MESSAGE_BYTES, MIB};
use bytes::Bytes;
use tokio::sync::{mpsc, watch};

use crate::session::Session;

/// A caller that is further behind than this misses notifications.
const MOST_UNREAD: usize = 16 * MIB;
/// Past this a session's server is not read. No one reply can take it so far.
const MOST_UNWRITTEN: usize = MESSAGE_BYTES + MIB;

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

/// The bytes of a session's replies that have yet to be written to their callers.
#[derive(Default)]
pub struct Unwritten(watch::Sender<usize>);

struct Counted(Bytes, watch::Sender<usize>);

impl Unwritten {
    /// It counts until the last copy of what this gives is dropped.
    pub fn count(&self, reply: Bytes) -> Bytes {
        self.0.send_modify(|bytes| *bytes += reply.len());
        Bytes::from_owner(Counted(reply, self.0.clone()))
    }

    pub fn has_room(&self) -> bool {
        *self.0.borrow() < MOST_UNWRITTEN
    }

    pub async fn room(&self) {
        let _ = self.0.subscribe().wait_for(|bytes| *bytes < MOST_UNWRITTEN).await;
    }
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.1.send_modify(|bytes| *bytes -= self.0.len());
    }
}
