//! Starting the hub, and passing its events on to the tray and the window.

use api::requests::{Event, Watch};
use api::{Code, Error, Home, Result};
use ipc::HubClient;
use serde::Deserialize;
use tauri::{AppHandle, Emitter, Manager};
use tauri_plugin_shell::ShellExt;
use tokio::sync::watch;

use crate::tray::Tray;

pub struct Hub {
    client: HubClient,
    /// How the last attempt to start it ended; `None` while one is under way.
    started: watch::Sender<Option<Result<()>>>,
}

impl Hub {
    pub fn new() -> Result<Self> {
        Ok(Self { client: HubClient::current()?, started: watch::Sender::new(None) })
    }

    pub fn home(&self) -> &Home {
        &self.client.home
    }

    /// Waits while the hub is being started, and fails with the reason if it could not be.
    pub async fn client(&self) -> Result<&HubClient> {
        let started = self
            .started
            .subscribe()
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|end| end.clone());
        started.unwrap_or(Ok(())).map(|()| &self.client)
    }
}

pub async fn start(app: &AppHandle) -> Result<()> {
    let started = run_sidecar(app).await;
    app.state::<Hub>().started.send_replace(Some(started.clone()));
    started
}

async fn run_sidecar(app: &AppHandle) -> Result<()> {
    #[derive(Deserialize)]
    struct Failure {
        error: Error,
    }
    let broken = |error: &dyn std::error::Error| {
        let cause = format!("Cannot run mcp-tray, which should be beside this app: {error}.");
        Error::new(Code::HubUnavailable, cause, "Install MCP Tray again.")
    };
    let sidecar = app.shell().sidecar("mcp-tray").map_err(|error| broken(&error))?;
    let output =
        sidecar.args(["hub", "start", "--json"]).output().await.map_err(|error| broken(&error))?;
    if output.status.success() {
        return Ok(());
    }
    Err(serde_json::from_slice(&output.stderr)
        .map_or_else(|error| broken(&error), |Failure { error }| error))
}

/// Follows one hub after another for as long as the app runs.
pub async fn observe(app: AppHandle, tray: Tray) {
    let hub = app.state::<Hub>();
    let announce = |event: Event| {
        tray.refresh(&event);
        let _ = app.emit("hub", event);
    };
    // The window and the tray show a failure when they ask.
    let _ = start(&app).await;
    loop {
        announce(Event::Everything);
        hub.client.wait_until_running().await;
        hub.started.send_replace(Some(Ok(())));
        match hub.client.open::<Event>(Watch {}.into()).await {
            Ok((first, mut events)) => {
                announce(first);
                while let Ok(event) = events.next().await {
                    announce(event);
                }
            }
            Err(error) if error.code == Code::HubOutdated => drop(start(&app).await),
            Err(_) => tokio::time::sleep(std::time::Duration::from_secs(1)).await,
        }
    }
}
