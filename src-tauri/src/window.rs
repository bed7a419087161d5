//! The window is made on demand and destroyed on close, because a web view costs over 100 MB.

use std::sync::Once;

use api::CallId;
use parking_lot::Mutex;
use tauri::plugin::TauriPlugin;
use tauri::webview::PageLoadEvent;
use tauri::{
    AppHandle, Emitter, Manager, WebviewUrl, WebviewWindowBuilder, Window, WindowEvent, Wry,
};
use tauri_plugin_window_state::{AppHandleExt, StateFlags};

use crate::{desktop, notices, slots};

const REMEMBERED: StateFlags = StateFlags::SIZE.union(StateFlags::MAXIMIZED);

/// Each window gets a label of its own: Tauri may still list one that has just been closed.
static WINDOWS_MADE: Mutex<u32> = Mutex::new(0);

#[derive(serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Call(CallId),
    /// Of this server.
    Guard(String),
    Clients,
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

pub fn size_keeper() -> TauriPlugin<Wry> {
    tauri_plugin_window_state::Builder::new()
        .with_state_flags(REMEMBERED)
        .map_label(|_| "main")
        .build()
}

pub fn on_event(window: &Window, event: &WindowEvent) {
    static TOLD: Once = Once::new();
    if let WindowEvent::Destroyed = event {
        slots::abandon_all();
        desktop::show_in_dock(window.app_handle(), false);
        let app = window.app_handle().clone();
        // The plugin saves when the app quits, which one that runs until logout never does.
        let _ = app.save_window_state(REMEMBERED);
        tauri::async_runtime::spawn(async move {
            if !desktop::has_tray().await {
                TOLD.call_once(|| notices::still_running().show(&app));
            }
        });
    }
}

fn raise_or_create(app: &AppHandle) -> tauri::Result<()> {
    let mut made = WINDOWS_MADE.lock();
    let latest = app.get_webview_window(&format!("main-{made}"));
    if let Some(window) = latest.filter(|window| window.is_visible().is_ok()) {
        window.emit("raised", ())?;
        return window.show().and(window.unminimize()).and_then(|()| window.set_focus());
    }
    *made += 1;
    desktop::show_in_dock(app, true);
    WebviewWindowBuilder::new(app, format!("main-{made}"), WebviewUrl::default())
        .title("MCP Tray")
        .initialization_script(format!("window.LANGUAGE = {:?};", crate::language::tag()))
        .inner_size(1180.0, 740.0)
        .min_inner_size(760.0, 460.0)
        // Shown sooner, it flashes blank, and WebKitGTK may stall 500 ms waiting for a first paint.
        .visible(false)
        .on_page_load(|window, page| {
            if page.event() == PageLoadEvent::Finished {
                let _ = window.show().and_then(|()| window.set_focus());
            }
        })
        .build()
        .map(drop)
}
