//! The window is made on demand and destroyed on close, because a web view costs over 100 MB.

use api::CallId;
use parking_lot::Mutex;
use tauri::{AppHandle, Emitter, Manager, WebviewUrl, WebviewWindowBuilder};

/// Each window gets a label of its own: Tauri may still list one that has just been closed.
static WINDOWS_MADE: Mutex<u32> = Mutex::new(0);

#[derive(serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Call(CallId),
    /// Of this server.
    Guard(String),
}

/// What the window should show. The page collects it, as it may not be listening yet.
static WANTED: Mutex<Option<Place>> = Mutex::new(None);

pub fn take_wanted_place() -> Option<Place> {
    WANTED.lock().take()
}

/// Brings the window up, at `place` if one is given.
pub fn show(app: &AppHandle, place: Option<Place>) {
    *WANTED.lock() = place;
    let app = app.clone();
    // On Windows, making a web view from within an event handler deadlocks.
    tauri::async_runtime::spawn_blocking(move || {
        if let Err(error) = raise_or_create(&app) {
            eprintln!("Cannot show the window: {error}");
        }
    });
}

fn raise_or_create(app: &AppHandle) -> tauri::Result<()> {
    let mut made = WINDOWS_MADE.lock();
    let latest = app.get_webview_window(&format!("main-{made}"));
    if let Some(window) = latest.filter(|window| window.is_visible().is_ok()) {
        window.emit("raised", ())?;
        return window.unminimize().and_then(|()| window.set_focus());
    }
    *made += 1;
    WebviewWindowBuilder::new(app, format!("main-{made}"), WebviewUrl::default())
        .title("MCP Tray")
        .inner_size(1180.0, 740.0)
        .min_inner_size(760.0, 460.0)
        .build()
        .map(drop)
}
