//! The window is made on demand and destroyed on close, because a web view costs over 100 MB.

use api::CallId;
use parking_lot::Mutex;
use tauri::{AppHandle, Emitter, Manager, WebviewUrl, WebviewWindowBuilder};

const LABEL: &str = "main";

/// The call that the window should show. The page collects it, as it may not be listening yet.
static WANTED_CALL: Mutex<Option<CallId>> = Mutex::new(None);

pub fn take_wanted_call() -> Option<CallId> {
    WANTED_CALL.lock().take()
}

/// Brings the window up, on `call` if one is given.
pub fn show(app: &AppHandle, call: Option<CallId>) {
    *WANTED_CALL.lock() = call;
    let app = app.clone();
    // On Windows, making a web view from within an event handler deadlocks.
    tauri::async_runtime::spawn(async move {
        if let Err(error) = raise_or_create(&app) {
            eprintln!("Cannot show the window: {error}");
        }
    });
}

fn raise_or_create(app: &AppHandle) -> tauri::Result<()> {
    if let Some(window) = app.get_webview_window(LABEL) {
        window.emit("raised", ())?;
        return window.unminimize().and_then(|()| window.set_focus());
    }
    WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("MCP Tray")
        .inner_size(1180.0, 740.0)
        .min_inner_size(760.0, 460.0)
        .build()
        .map(drop)
}
