use api::{CallId, Outcome, Result};
use bytes::Bytes;

use crate::Guard;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Client,
    Server,
}

impl Side {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Client { "client" } else { "server" }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

/// How a recorded request ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// With this reply from the other side.
    Answered(Bytes),
    /// With this error reply of the relay's own.
    Failed(Outcome, Bytes),
    Unanswered(Outcome),
}

/// The relay's effects. A request is always recorded before it is sent on, and finished before
/// its reply is.
pub trait Port {
    fn send(&mut self, to: Side, line: Bytes);

    /// Stores a request. If this fails, the request is refused.
    fn record(&mut self, from: Side, client: &str, request: Bytes) -> Result<CallId>;

    fn finish(&mut self, call: CallId, ending: Ending);

    fn guard(&mut self) -> Option<&mut dyn Guard> {
        None
    }

    /// Progress, or a log message, while `call` is open.
    fn notice(&mut self, _call: CallId, _notification: &str) {}

    /// A line on the server's stdout that is not a message.
    fn stray(&mut self, line: &[u8]);
}
