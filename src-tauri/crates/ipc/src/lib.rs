//! Moving lines between processes: framing, the hub's local socket, and a client of its API.

mod client;
mod lines;
mod outbox;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
#[cfg(all(test, not(windows)))]
#[path = "windows/names.rs"]
mod windows_names;

pub use client::{HubClient, Replies, hub_lost};
pub use lines::{Line, Lines};
pub use outbox::Outbox;
pub use platform::{Listener, stdio};
use tokio::io::{AsyncRead, AsyncWrite};

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// Both directions of a line-based connection.
pub struct Link {
    pub lines: Lines,
    pub outbox: Outbox,
}

impl Link {
    pub fn new(reader: Reader, writer: Writer) -> Self {
        Self { lines: Lines::new(reader), outbox: Outbox::new(writer) }
    }

    /// Two ends of a connection within this process.
    pub fn pair() -> (Self, Self) {
        let (near, far) = tokio::io::duplex(64 * 1024);
        (Self::over(near), Self::over(far))
    }

    fn over(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        Self::new(Box::new(reader), Box::new(writer))
    }

    /// Writes `value` as one line of JSON.
    pub async fn send(&mut self, value: &impl serde::Serialize) -> std::io::Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.outbox.push(line.into());
        self.outbox.drain().await
    }

    /// Writes what is queued while waiting for the next line, which is read only if `reading`.
    /// Safe to cancel.
    pub async fn exchange(&mut self, reading: bool) -> Activity {
        tokio::select! {
            biased;
            written = self.outbox.drain(), if !self.outbox.is_empty() => match written {
                Ok(()) => Activity::Written,
                Err(_) => Activity::WriteFailed,
            },
            line = self.lines.next(), if reading => line.map_or(Activity::Ended, Activity::Read),
            else => std::future::pending().await,
        }
    }
}

pub enum Activity {
    Read(Line),
    /// The peer will send nothing more.
    Ended,
    /// The outbox has emptied.
    Written,
    /// The peer no longer reads. What was queued is dropped.
    WriteFailed,
}
