//! The relay's effects, carried out.

use std::pin::Pin;
use std::sync::Arc;

use api::{CallId, Result};
use audit::{Audit, Origin};
use bytes::Bytes;
use ipc::{Activity, Link};
use relay::{Ending, Port, Side};
use upstream::{Process, ServerLog};

pub struct Wires {
    pub client: Link,
    pub upstream: Upstream,
    pub audit: Arc<Audit>,
    pub origin: Origin,
    pub log: Arc<ServerLog>,
    /// Whether the current process has answered anything.
    pub has_answered: bool,
}

#[derive(Default)]
pub enum Upstream {
    #[default]
    Down,
    Starting(Pin<Box<dyn Future<Output = Result<Process>> + Send>>),
    Up(Box<Process>),
}

pub enum UpstreamEvent {
    Started(Result<Box<Process>>),
    Activity(Activity),
}

impl Upstream {
    /// Safe to cancel.
    pub async fn next(&mut self, reading: bool) -> UpstreamEvent {
        match self {
            Self::Down => std::future::pending().await,
            Self::Starting(start) => UpstreamEvent::Started(start.await.map(Box::new)),
            Self::Up(process) => UpstreamEvent::Activity(process.exchange(reading).await),
        }
    }

    pub fn process(&self) -> Option<&Process> {
        if let Self::Up(process) = self { Some(process) } else { None }
    }

    /// Leaves it down, and gives the process if there was one.
    pub fn take(&mut self) -> Option<Box<Process>> {
        if let Self::Up(process) = std::mem::take(self) { Some(process) } else { None }
    }
}

impl Port for Wires {
    fn send(&mut self, to: Side, line: Bytes) {
        match (to, &mut self.upstream) {
            (Side::Client, _) => self.client.outbox.push(line),
            (Side::Server, Upstream::Up(process)) => process.link.outbox.push(line),
            (Side::Server, _) => {}
        }
    }

    fn record(&mut self, from: Side, client: &str, request: Bytes) -> Result<CallId> {
        self.audit.record(&mut self.origin, from, client, request)
    }

    fn finish(&mut self, call: CallId, ending: Ending) {
        self.has_answered |= matches!(ending, Ending::Answered(_));
        self.audit.finish(call, ending);
    }

    fn stray(&mut self, line: &[u8]) {
        self.log.write(line);
    }
}
