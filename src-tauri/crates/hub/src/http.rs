//! Keeps the HTTP endpoint as the settings want it.

use std::sync::{Arc, Weak};

use api::{Caller, Result};
use config::Http;
use endpoint::{Backend, Endpoint};
use ipc::Link;
use parking_lot::Mutex;

use crate::connection::{Connection, Target};
use crate::state::Hub;

#[derive(Default)]
pub struct HttpEndpoint(Mutex<Option<(Http, Result<Endpoint>)>>);

impl HttpEndpoint {
    /// `None` while it is off; else its address, or why it has none.
    pub fn state(&self) -> Option<Result<String>> {
        let running = self.0.lock();
        Some(
            running.as_ref()?.1.as_ref().map(|endpoint| endpoint.url.clone()).map_err(Clone::clone),
        )
    }

    pub fn apply(&self, hub: &Arc<Hub>) {
        let mut running = self.0.lock();
        let wanted = &hub.config().http;
        let listening =
            Http { tokens: Default::default(), rate_limits: Default::default(), ..wanted.clone() };
        if let Some((settings, Ok(endpoint))) = &*running
            && *settings == listening
        {
            return endpoint.set_tokens(&wanted.tokens);
        }
        let backend = Box::new(Served(Arc::downgrade(hub)));
        let previous = running.take().and_then(|(_, endpoint)| endpoint.ok());
        let listener = previous.and_then(|endpoint| endpoint.into_listener(wanted));
        *running = wanted.enabled.then(|| (listening, Endpoint::start(wanted, listener, backend)));
    }
}

struct Served(Weak<Hub>);

impl Backend for Served {
    fn connect(&self, server: &str, token: &str) -> Result<Link> {
        let (hub, mut caller) = (self.0.upgrade().ok_or_else(ipc::hub_lost)?, Caller::current());
        // No client launched this, so it gets the hub's short environment and the home folder.
        caller.cwd = caller.env.user_home().unwrap_or_default().into();
        let target = Target { client: Some(token.into()), ..Target::saved(server, caller) };
        Ok(Connection::admit(&hub, target)?.spawn())
    }

    fn metrics(&self) -> String {
        let Some(hub) = self.0.upgrade() else { return String::new() };
        let _ = tokio::task::block_in_place(|| hub.audit.flush());
        hub.metrics.text()
    }
}
