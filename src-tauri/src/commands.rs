//! What the window may invoke.

use api::requests::Request;
use api::{CallId, Result};
use serde_json::Value;
use tauri::{AppHandle, State};
use tauri_plugin_dialog::DialogExt;

use crate::hub::{self, Hub};

#[tauri::command]
pub async fn ask(hub: State<'_, Hub>, request: Request) -> Result<Value> {
    Ok(hub.client().await?.open(request).await?.0)
}

#[tauri::command]
pub async fn start_hub(app: AppHandle) -> Result<()> {
    hub::start(&app).await
}

#[tauri::command]
pub async fn pick_folder(app: AppHandle) -> Option<String> {
    let (sender, picked) = tokio::sync::oneshot::channel();
    app.dialog().file().pick_folder(|folder| drop(sender.send(folder)));
    Some(picked.await.ok()??.to_string())
}

#[tauri::command]
pub fn take_wanted_call() -> Option<CallId> {
    crate::window::take_wanted_call()
}

#[tauri::command]
pub fn quit(app: AppHandle) {
    app.exit(0);
}
