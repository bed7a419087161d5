//! A server's OAuth tokens, shared by all its connections so that only one refreshes them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use api::{Code, Error, Result};
use reqwest::Client;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, CredentialStore,
    InMemoryCredentialStore, OAuthClientConfig, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::{Mutex, MutexGuard, watch};

use crate::http;

/// A token this close to its end is not worth sending.
const MARGIN_SECONDS: u64 = 10;

/// Where one server's sign-in is kept. Both methods may block.
pub trait Vault: Send + Sync {
    /// Reads the keyring itself, never a cache. `None` if the user has not signed in.
    fn load(&self) -> Result<Option<String>>;
    fn save(&self, sign_in: String) -> Result<()>;
}

/// All that a refresh needs. Tokens only ever go back to the issuer that is recorded here.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Grant {
    /// The server that the tokens are for.
    pub url: String,
    pub metadata: AuthorizationMetadata,
    pub client_secret: Option<String>,
    pub credentials: StoredCredentials,
}

impl Grant {
    fn access_token(&self) -> Option<String> {
        json!(self.credentials.token_response)["access_token"].as_str().map(String::from)
    }

    fn has_expired(&self) -> bool {
        let lifetime = json!(self.credentials.token_response)["expires_in"].as_u64();
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        lifetime.zip(self.credentials.token_received_at).is_some_and(|(lifetime, from)| {
            now + MARGIN_SECONDS.min(lifetime / 2) >= from.saturating_add(lifetime)
        })
    }
}

pub struct Authorizer {
    server: String,
    pub(crate) url: String,
    vault: Box<dyn Vault>,
    /// `None` until the vault has been read.
    grant: Mutex<Option<Option<Grant>>>,
    is_signed_out: AtomicBool,
    sign_ins: watch::Sender<()>,
    /// What the server last said it wants, for the next sign-in.
    pub(crate) challenge: parking_lot::Mutex<Option<String>>,
}

impl Authorizer {
    pub fn new(server: &str, url: &str, vault: impl Vault + 'static) -> Arc<Self> {
        Arc::new(Self {
            server: server.into(),
            url: url.into(),
            vault: Box::new(vault),
            grant: Mutex::default(),
            is_signed_out: AtomicBool::default(),
            sign_ins: watch::Sender::default(),
            challenge: Default::default(),
        })
    }

    pub fn is_for(&self, url: &str) -> bool {
        self.url == url
    }

    /// For when its tokens have been deleted. Open connections stop sending them.
    pub fn forget(&self) {
        self.is_signed_out.store(true, Ordering::SeqCst);
    }

    async fn grant(&self) -> MutexGuard<'_, Option<Option<Grant>>> {
        let mut known = self.grant.lock().await;
        if self.is_signed_out.swap(false, Ordering::SeqCst) {
            *known = None;
        }
        known
    }

    /// Changes whenever the user signs in.
    pub(crate) fn sign_ins(&self) -> watch::Receiver<()> {
        self.sign_ins.subscribe()
    }

    pub fn has_challenge(&self) -> bool {
        self.challenge.lock().is_some()
    }

    pub(crate) fn note_challenge(&self, challenge: Option<&str>) {
        *self.challenge.lock() = challenge.map(String::from);
    }

    pub(crate) fn sign_in_required(&self, challenge: Option<&str>) -> Error {
        self.note_challenge(challenge);
        self.ask_user()
    }

    fn ask_user(&self) -> Error {
        let server = &self.server;
        let fix = format!(
            "Sign in from the MCP Tray window or with `mcp-tray login {server}`, or check its secret header."
        );
        Error::new(
            Code::SignInRequired,
            format!("The server {server} wants the user to sign in."),
            fix,
        )
    }

    pub(crate) async fn last_token(&self) -> Option<String> {
        self.grant().await.as_ref()?.as_ref()?.access_token()
    }

    /// The token to send, if the user has signed in. `refused` is one that the server turned down.
    pub(crate) async fn token(
        self: &Arc<Self>,
        client: &Client,
        refused: Option<String>,
    ) -> Result<Option<String>> {
        let is_good = move |grant: &Grant| !grant.has_expired() && grant.access_token() != refused;
        if let Some(known) =
            self.grant().await.as_ref().filter(|known| known.as_ref().is_none_or(&is_good))
        {
            return Ok(known.as_ref().and_then(Grant::access_token));
        }
        // A task of its own: if this call is cancelled, a rotated token must still be saved.
        let (this, client) = (self.clone(), client.clone());
        let renewing = tokio::spawn(async move {
            let mut known = this.grant().await;
            let stale = |known: &Option<Option<Grant>>| {
                known.clone().flatten().filter(|grant| !is_good(grant))
            };
            if known.is_none() || stale(&known).is_some() {
                // If saving failed last time, ours is newer than the vault's.
                let age = |grant: &Grant| grant.credentials.token_received_at;
                *known = Some(this.load()?.map(|stored| {
                    known.take().flatten().filter(|ours| age(ours) > age(&stored)).unwrap_or(stored)
                }));
            }
            if let Some(old) = stale(&known) {
                let fresh = this.refresh(&client, old).await?;
                *known = Some(Some(fresh.clone()));
                this.save(&fresh)?;
            }
            Ok(known.clone().flatten().and_then(|grant| grant.access_token()))
        });
        renewing.await.unwrap_or_else(|error| Err(http::lost(&error.to_string())))
    }

    pub(crate) fn load(&self) -> Result<Option<Grant>> {
        let stored = tokio::task::block_in_place(|| self.vault.load())?;
        Ok(stored
            .and_then(|text| serde_json::from_str::<Grant>(&text).ok())
            .filter(|grant| grant.url == self.url))
    }

    fn save(&self, grant: &Grant) -> Result<()> {
        tokio::task::block_in_place(|| self.vault.save(json!(grant).to_string()))
    }

    pub(crate) async fn accept(&self, grant: Grant) -> Result<()> {
        self.note_challenge(None);
        let mut known = self.grant().await;
        self.save(&grant)?;
        *known = Some(Some(grant));
        self.sign_ins.send_replace(());
        Ok(())
    }

    pub(crate) async fn manager(
        &self,
        client: &Client,
    ) -> Result<(AuthorizationManager, InMemoryCredentialStore), AuthError> {
        let (mut manager, store) = (
            AuthorizationManager::new_allowing_private_addresses(&self.url).await?,
            InMemoryCredentialStore::new(),
        );
        manager.with_client(client.clone())?;
        manager.set_credential_store(store.clone());
        Ok((manager, store))
    }

    async fn refresh(&self, client: &Client, old: Grant) -> Result<Grant> {
        let refreshing = async {
            let (mut manager, store) = self.manager(client).await?;
            store.save(old.credentials.clone()).await?;
            manager.set_metadata(old.metadata.clone());
            let mut identity =
                OAuthClientConfig::new(&old.credentials.client_id, "http://127.0.0.1");
            identity.client_secret = old.client_secret.clone();
            manager.configure_client(identity)?;
            manager.refresh_token().await?;
            store.load().await?.ok_or(AuthError::AuthorizationRequired)
        };
        match http::in_time(refreshing).await? {
            Ok(credentials) => Ok(Grant { credentials, ..old }),
            Err(AuthError::TokenRefreshFailed(cause)) if !cause.contains("invalid_client") => {
                Err(Error::new(
                    Code::RemoteUnreachable,
                    format!("The sign-in to {} could not be renewed: {cause}.", self.server),
                    "Check the network. The next call tries again.",
                ))
            }
            Err(_) => Err(self.ask_user()),
        }
    }
}
