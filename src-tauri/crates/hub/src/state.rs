use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use api::requests::{Event, HubStatus};
use api::{Environment, Error, Home, Result};
use audit::{Audit, Retention};
use config::{Config, Draft, Keyring};
use parking_lot::Mutex;
use redact::SharedMasker;
use tokio::sync::{broadcast, watch};

use crate::http::HttpEndpoint;
use crate::registry::Registry;
use crate::sign_ins::SignIns;

/// An observer further behind than this is told to look at everything again.
const EVENT_BACKLOG: usize = 256;
/// How long a locked keyring may hold up servers that need no secret.
const SECRETS_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Serving,
    Stopping,
    /// It accepts no more callers.
    Deaf,
}

/// Everything that requests and connections share.
pub struct Hub {
    pub home: Home,
    pub masker: SharedMasker,
    pub keyring: Keyring,
    pub audit: Arc<Audit>,
    pub registry: Registry,
    pub sign_ins: SignIns,
    pub http: HttpEndpoint,
    /// Observers only: a slow one loses events, and traffic never waits for it.
    pub events: broadcast::Sender<Event>,
    /// The last good config, and what is wrong with the file now.
    config: Mutex<(Arc<Config>, Option<Error>)>,
    /// Whether config.toml has ever been read. Until then the settings are not the user's.
    has_config: AtomicBool,
    editing: Mutex<()>,
    /// When the keyring began to be read for the masker, while that lasts.
    reading_secrets: watch::Sender<Option<tokio::time::Instant>>,
    /// Connections with a call in flight.
    busy: AtomicUsize,
    retiring: AtomicBool,
    stage: watch::Sender<Stage>,
}

impl Hub {
    pub fn open(home: Home) -> Result<Arc<Self>> {
        let masker = SharedMasker::default();
        let events = broadcast::Sender::new(EVENT_BACKLOG);
        let announce = events.clone();
        let audit = Audit::open(&home.audit_db(), masker.clone(), move |ids| {
            drop(announce.send(Event::Calls { ids }))
        })?;
        let hub = Arc::new(Self {
            keyring: Keyring::new(&home, masker.clone()),
            registry: Registry::new(&home, masker.clone(), events.clone()),
            sign_ins: SignIns::default(),
            http: HttpEndpoint::default(),
            config: Mutex::default(),
            has_config: AtomicBool::default(),
            editing: Mutex::default(),
            reading_secrets: watch::Sender::default(),
            busy: AtomicUsize::default(),
            retiring: AtomicBool::default(),
            stage: watch::Sender::new(Stage::Serving),
            home,
            masker,
            audit,
            events,
        });
        hub.keyring.note_session(&Environment::current());
        hub.reload_config();
        Ok(hub)
    }

    pub fn status(&self) -> HubStatus {
        let endpoint = self.http.state();
        HubStatus {
            endpoint: endpoint.clone().and_then(Result::ok),
            tokens: self.config().http.tokens.keys().cloned().collect(),
            pid: std::process::id(),
            version: api::version().to_string(),
            home: self.home.root().to_string_lossy().into(),
            connections: self.registry.connection_count(),
            problems: self
                .config_problem()
                .into_iter()
                .chain(self.audit.problem())
                .chain(endpoint.and_then(Result::err))
                .collect(),
        }
    }

    pub fn config(&self) -> Arc<Config> {
        self.config.lock().0.clone()
    }

    pub fn config_problem(&self) -> Option<Error> {
        self.config.lock().1.clone()
    }

    pub fn reload_config(self: &Arc<Self>) {
        let mut current = self.config.lock();
        let fresh = match Config::load(&self.home.config()) {
            Ok(config) => (Arc::new(config), None),
            Err(problem) => (current.0.clone(), Some(problem)),
        };
        if let (config, None) = &fresh {
            let [days, mib] =
                [config.log.keep_days, config.log.keep_mib].map(|set| set.map(u32::from));
            if self.has_config.swap(true, Ordering::SeqCst) && fresh != *current {
                crate::changes::between(&current.0, config)
                    .iter()
                    .for_each(|it| self.audit.note(it));
            }
            self.audit.keep(Retention { days, mib });
        }
        if fresh != *current {
            let before = std::mem::replace(&mut *current, fresh).0;
            let after = current.0.clone();
            drop(current);
            let is_signed_in = |config: &Config, name| {
                config.servers.get(name).is_some_and(config::Server::is_signed_in)
            };
            for name in before
                .servers
                .keys()
                .filter(|&name| is_signed_in(&before, name) && !is_signed_in(&after, name))
            {
                self.sign_ins.forget(name);
            }
            self.registry.config_changed(&before, &after);
            self.read_secrets();
            self.http.apply(self);
            let _ = self.events.send(Event::Settings);
        }
    }

    /// Changes config.toml, and whatever must change with it. Edits take turns.
    pub fn edit<T>(self: &Arc<Self>, change: impl FnOnce(&mut Draft) -> Result<T>) -> Result<T> {
        let _turn = self.editing.lock();
        let changed = change(&mut Draft::open(&self.home.config())?);
        self.reload_config();
        changed
    }

    /// Teaches the masker every stored secret, since any server's call may carry any of them.
    pub fn read_secrets(self: &Arc<Self>) {
        let ids = self.config().secret_ids();
        if !ids.is_empty() {
            let (hub, began) = (self.clone(), Some(tokio::time::Instant::now()));
            self.reading_secrets.send_replace(began);
            tokio::task::spawn_blocking(move || {
                // A server that needs one of them reports the failure.
                let _ = hub.keyring.load(&ids);
                hub.reading_secrets.send_if_modified(|latest| {
                    latest.take_if(|latest| Some(*latest) == began).is_some()
                });
            });
        }
    }

    pub async fn secrets_read(&self) {
        let mut reading = self.reading_secrets.subscribe();
        let began = *reading.borrow();
        if let Some(began) = began {
            let _ = tokio::time::timeout_at(
                began + SECRETS_PATIENCE,
                reading.wait_for(Option::is_none),
            )
            .await;
        }
    }

    pub fn set_busy(&self, busy: bool) {
        if busy {
            self.busy.fetch_add(1, Ordering::SeqCst);
        } else if self.busy.fetch_sub(1, Ordering::SeqCst) == 1
            && self.retiring.load(Ordering::SeqCst)
        {
            self.stop();
        }
    }

    /// Makes way for a newer hub as soon as no call is in flight. Returns whether that is now.
    pub fn retire(&self) -> bool {
        self.retiring.store(true, Ordering::SeqCst);
        self.busy.load(Ordering::SeqCst) == 0
    }

    pub fn stop(&self) {
        self.advance(Stage::Stopping);
    }

    pub fn advance(&self, to: Stage) {
        self.stage.send_modify(|stage| *stage = to.max(*stage));
    }

    pub async fn reached(&self, wanted: Stage) {
        let _ = self.stage.subscribe().wait_for(|&stage| stage >= wanted).await;
    }
}
