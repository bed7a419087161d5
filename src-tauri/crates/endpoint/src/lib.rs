//! The local HTTP endpoint: each server over Streamable HTTP, in both eras, and the older SSE.
//! A session is an ordinary connection to the hub, so its calls take the same path as on stdio.

mod access;
mod old_sse;
mod replies;
mod reply;
mod session;
mod streamable;

use std::collections::{BTreeMap, HashMap};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use access::{hash_token, is_loopback, new_token};
use api::limits::MESSAGE_BYTES;
use api::{Code, Context, Error, Result};
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum_server::tls_rustls::RustlsConfig;
use config::Http;
use ipc::Link;
use parking_lot::Mutex;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::access::{Bearer, Who};
use crate::session::Session;

/// Scripts never end their sessions, and must not use up the connections of other clients.
const SESSIONS_PER_TOKEN: usize = 32;
/// For the errors of open calls to be delivered.
const CLOSING_TIME: Duration = Duration::from_secs(1);

/// What the endpoint serves.
pub trait Backend: Send + Sync {
    /// On behalf of the token with that name.
    fn connect(&self, server: &str, token: &str) -> Result<Link>;
    /// In the OpenMetrics text format.
    fn metrics(&self) -> String;
}

/// Listens until it is dropped.
pub struct Endpoint {
    /// Its base address.
    pub url: String,
    listener: (std::net::SocketAddr, TcpListener),
    shared: Arc<Shared>,
    server: axum_server::Handle<std::net::SocketAddr>,
}

struct Shared {
    backend: Box<dyn Backend>,
    hosts: Vec<String>,
    tokens: Mutex<BTreeMap<String, String>>,
    /// By caller and session id. Requests without a session share the one with no id.
    sessions: Mutex<Sessions>,
}

type Sessions = HashMap<(Who, Option<String>), Session>;

impl Endpoint {
    /// `listener` is the one that an earlier endpoint had at the same address.
    pub fn start(
        settings: &Http,
        listener: Option<TcpListener>,
        backend: Box<dyn Backend>,
    ) -> Result<Self> {
        let unavailable = |error: std::io::Error| {
            let cause =
                format!("The HTTP endpoint cannot listen on {}: {error}.", settings.address);
            Error::new(
                Code::EndpointUnavailable,
                cause,
                "Choose another with `mcp-tray set http.address`.",
            )
        };
        let listener = listener
            .map_or_else(|| TcpListener::bind(settings.address), Ok)
            .map_err(unavailable)?;
        let kept = (settings.address, listener.try_clone().map_err(unavailable)?);
        let address = listener
            .set_nonblocking(true)
            .and_then(|()| listener.local_addr())
            .map_err(unavailable)?;
        let shared = Arc::new(Shared {
            backend,
            hosts: settings.hosts.iter().cloned().chain([address.ip().to_string()]).collect(),
            tokens: Mutex::new(settings.tokens.clone()),
            sessions: Mutex::default(),
        });
        let service = axum::Router::new()
            .route(
                "/servers/{server}/mcp",
                post(streamable::post).get(streamable::get).delete(streamable::delete),
            )
            .route("/servers/{server}/sse", get(old_sse::open))
            .route("/servers/{server}/messages", post(old_sse::post))
            .route("/metrics", get(metrics))
            .layer(axum::extract::DefaultBodyLimit::max(MESSAGE_BYTES))
            .with_state(shared.clone())
            .into_make_service();

        let handle = axum_server::Handle::new();
        let plain = axum_server::from_tcp(listener).map_err(unavailable)?.handle(handle.clone());
        let prompt = axum_server::accept::NoDelayAcceptor::new();
        let scheme = match settings.certificate.as_ref().zip(settings.key.as_ref()) {
            Some((certificate, key)) => {
                let tls = RustlsConfig::from_config(tls_settings(certificate, key)?.into());
                tokio::spawn(
                    plain
                        .acceptor(
                            axum_server::tls_rustls::RustlsAcceptor::new(tls).acceptor(prompt),
                        )
                        .serve(service),
                );
                "https"
            }
            None => {
                tokio::spawn(plain.acceptor(prompt).serve(service));
                "http"
            }
        };
        Ok(Self { url: format!("{scheme}://{address}"), shared, server: handle, listener: kept })
    }

    /// Stops, and gives its socket if `next` can use it. The port would not be free at once.
    pub fn into_listener(self, next: &Http) -> Option<TcpListener> {
        self.listener.1.try_clone().ok().filter(|_| self.listener.0 == next.address)
    }

    /// The sessions of a token that has gone end at once.
    pub fn set_tokens(&self, tokens: &BTreeMap<String, String>) {
        let before = std::mem::replace(&mut *self.shared.tokens.lock(), tokens.clone());
        let revoked =
            |(who, _): &(Who, _), _: &mut Session| tokens.get(&who.token) != before.get(&who.token);
        self.shared.sessions.lock().extract_if(revoked).for_each(|(_, session)| session.close());
    }
}

async fn metrics(_: Bearer, State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(CONTENT_TYPE, format)], shared.backend.metrics())
}

fn tls_settings(certificate: &Path, key: &Path) -> Result<rustls::ServerConfig> {
    let chain = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect)
        .on_file("read", certificate)?;
    let builder = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::aws_lc_rs::default_provider().into(),
    );
    let builder = builder
        .with_safe_default_protocol_versions()
        .on_file("use", certificate)?
        .with_no_client_auth();
    builder
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key).on_file("read", key)?)
        .on_file("use", certificate)
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.server.graceful_shutdown(Some(CLOSING_TIME));
        self.set_tokens(&BTreeMap::new());
    }
}

impl Shared {
    fn session(&self, who: &Who, id: Option<&str>) -> Option<Session> {
        self.sessions
            .lock()
            .get(&(who.clone(), id.map(String::from)))
            .filter(|session| session.is_open())
            .cloned()
    }

    /// Gives the open session with that id, or else connects.
    fn open(&self, who: &Who, id: Option<&str>) -> Result<Session> {
        let mut sessions = self.sessions.lock();
        sessions.retain(|_, session| session.is_open());
        let key = (who.clone(), id.map(String::from));
        if !sessions.contains_key(&key) {
            make_room(&mut sessions, &who.token)?;
            sessions.insert(
                key.clone(),
                Session::start(self.backend.connect(&who.server, &who.token)?),
            );
        }
        Ok(sessions[&key].clone())
    }
}

/// At its limit, a token loses the session that has been idle longest.
fn make_room(sessions: &mut Sessions, token: &str) -> Result<()> {
    let own = || sessions.iter().filter(|((who, _), _)| who.token == token);
    if own().count() < SESSIONS_PER_TOKEN {
        return Ok(());
    }
    let idle = own().filter_map(|(key, session)| Some((session.idle_since()?, key)));
    let oldest = idle.min_by_key(|(since, _)| *since).map(|(_, key)| key.clone());
    oldest.and_then(|key| sessions.remove(&key)).map(|session| session.close()).ok_or_else(|| {
        let cause = format!("This token has {SESSIONS_PER_TOKEN} sessions in use.");
        Error::new(Code::LimitExceeded, cause, "End some, or use another token.")
    })
}
