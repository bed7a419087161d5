//! The app's place on the desktop: starting at login, and whether anything shows its tray icon.

use api::{Code, Error, Result};
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Wry};
use tauri_plugin_autostart::ManagerExt;

const AT_LOGIN: &str = "--at-login";

#[derive(serde::Serialize)]
pub struct Desktop {
    starts_at_login: bool,
    has_tray: bool,
}

impl Desktop {
    pub async fn of(app: &AppHandle) -> Self {
        Self {
            starts_at_login: app.autolaunch().is_enabled().unwrap_or(false),
            has_tray: has_tray().await,
        }
    }
}

pub fn autostart() -> TauriPlugin<Wry> {
    tauri_plugin_autostart::Builder::new().arg(AT_LOGIN).build()
}

pub fn is_login_launch(arguments: impl IntoIterator<Item = String>) -> bool {
    arguments.into_iter().any(|argument| argument == AT_LOGIN)
}

pub fn set_start_at_login(app: &AppHandle, wanted: bool) -> Result<()> {
    let changed = if wanted { app.autolaunch().enable() } else { app.autolaunch().disable() };
    changed.map_err(|error| {
        let cause = format!("Cannot change what starts at login: {error}.");
        Error::new(Code::FileAccess, cause, "Change it in the system's settings.")
    })
}

/// Making an icon succeeds even where nothing shows it, as on stock GNOME.
#[cfg(target_os = "linux")]
pub async fn has_tray() -> bool {
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";
    let asking = async {
        let bus = zbus::Connection::session().await?;
        let watcher = zbus::Proxy::new(&bus, WATCHER, "/StatusNotifierWatcher", WATCHER).await?;
        watcher.get_property("IsStatusNotifierHostRegistered").await
    };
    asking.await.unwrap_or(false)
}

#[cfg(not(target_os = "linux"))]
pub async fn has_tray() -> bool {
    true
}
