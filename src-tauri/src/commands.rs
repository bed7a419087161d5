//! What the window may invoke.

use api::requests::Request;
use api::{CallId, Error, ExportFormat, Result};
use serde_json::{Value, json};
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

/// The file's extension chooses the format.
#[tauri::command]
pub async fn pick_export_file(app: AppHandle) -> Result<Option<Value>> {
    let (sender, picked) = tokio::sync::oneshot::channel();
    let dialog =
        app.dialog().file().set_title("Export as .csv, .jsonl or .html").set_file_name("calls.csv");
    dialog.save_file(|file| drop(sender.send(file)));
    let Some(path) = picked.await.ok().flatten().map(|file| file.to_string()) else {
        return Ok(None);
    };
    let format: ExportFormat =
        path.rsplit('.').next().unwrap_or_default().to_lowercase().parse().map_err(|_| {
            Error::invalid(
                "That file's name does not say which format to write.",
                "End it in .csv, .jsonl or .html.",
            )
        })?;
    Ok(Some(json!({ "path": path, "format": format })))
}

#[tauri::command]
pub fn take_wanted_call() -> Option<CallId> {
    crate::window::take_wanted_call()
}

#[tauri::command]
pub fn quit(app: AppHandle) {
    app.exit(0);
}
