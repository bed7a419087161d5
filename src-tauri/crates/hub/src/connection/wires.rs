//! The relay's effects, carried out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use api::{CallId, Result};
use audit::{Audit, Origin};
use bytes::Bytes;
use ipc::Link;
use relay::{Ending, Port, Side};
use tokio::time::Instant;
use upstream::ServerLog;

use super::server::Upstream;

pub struct Wires {
    pub client: Link,
    pub upstream: Upstream,
    pub audit: Arc<Audit>,
    pub origin: Origin,
    /// What the log calls the client, whatever it calls itself.
    pub client_name: Option<String>,
    pub log: Arc<ServerLog>,
    /// Whether the current server has answered anything.
    pub has_answered: bool,
    pub call_timeout: Option<Duration>,
    /// When each of the client's open calls began. Later calls have higher ids.
    pub begun: BTreeMap<CallId, Instant>,
}

impl Wires {
    /// When the oldest call times out.
    pub fn deadline(&self) -> Option<Instant> {
        self.call_timeout.and_then(|time| Some(*self.begun.values().next()? + time))
    }
}

impl Port for Wires {
    fn send(&mut self, to: Side, line: Bytes) {
        match (to, &mut self.upstream) {
            (Side::Client, _) => self.client.outbox.push(line),
            (Side::Server, Upstream::Up(server)) => server.link().outbox.push(line),
            (Side::Server, _) => {}
        }
    }

    fn record(&mut self, from: Side, client: &str, request: Bytes) -> Result<CallId> {
        let call = self.audit.record(
            &mut self.origin,
            from,
            self.client_name.as_deref().unwrap_or(client),
            request,
        )?;
        if from == Side::Client {
            self.begun.insert(call, Instant::now());
        }
        Ok(call)
    }

    fn finish(&mut self, call: CallId, ending: Ending) {
        self.has_answered |= matches!(ending, Ending::Answered(_));
        self.begun.remove(&call);
        self.audit.finish(call, ending);
    }

    fn notice(&mut self, call: CallId, notification: &str) {
        self.audit.notice(call, notification);
    }

    fn stray(&mut self, line: &[u8]) {
        self.log.write_stray(line);
    }
}
