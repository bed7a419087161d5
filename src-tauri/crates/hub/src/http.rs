//! Keeps the HTTP endpoint as the settings want it.

use std::sync::Arc;

use api::{Caller, Result};
use config::Http;
use endpoint::Endpoint;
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
        let listening = Http { tokens: Default::default(), ..wanted.clone() };
        if let Some((settings, Ok(endpoint))) = &*running
            && *settings == listening
        {
            return endpoint.set_tokens(&wanted.tokens);
        }
        let hub = Arc::downgrade(hub);
        let connect = Box::new(move |server: &str, token: &str| {
            let (hub, mut caller) = (hub.upgrade().ok_or_else(ipc::hub_lost)?, Caller::current());
            // No client launched this, so it gets the hub's short environment and the home folder.
            caller.cwd = caller.env.user_home().unwrap_or_default().into();
            Ok(Connection::admit(
                &hub,
                Target { client: Some(token.into()), ..Target::saved(server, caller) },
            )?
            .spawn())
        });
        let previous = running.take().and_then(|(_, endpoint)| endpoint.ok());
        let listener = previous.and_then(|endpoint| endpoint.into_listener(wanted));
        *running = wanted.enabled.then(|| (listening, Endpoint::start(wanted, listener, connect)));
    }
}
