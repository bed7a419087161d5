//! What the window may invoke.

use std::collections::BTreeMap;

use api::requests::{Request, SaveLog};
use api::{Error, ExportFormat, Result, Saving};
use parking_lot::Mutex;
use serde_json::Value;
use tauri::ipc::Channel;
use tauri::{AppHandle, State};
use tauri_plugin_dialog::DialogExt;
use tokio::sync::oneshot;

use crate::hub::{self, Hub};

/// The last request in each slot. Dropping its sender abandons it.
static SLOTS: Mutex<BTreeMap<String, oneshot::Sender<()>>> = Mutex::new(BTreeMap::new());

/// A request with a `slot` is abandoned when the next one takes that slot.
#[tauri::command]
pub async fn ask(hub: State<'_, Hub>, request: Request, slot: Option<String>) -> Result<Value> {
    let answer = async { Ok(hub.client().await?.open(request).await?.0) };
    let Some(slot) = slot else { return answer.await };
    let (holder, replaced) = oneshot::channel();
    SLOTS.lock().insert(slot, holder);
    tokio::select! {
        answer = answer => answer,
        _ = replaced => Err(Error::invalid("The request was abandoned.", "Try again.")),
    }
}

#[tauri::command]
pub async fn start_hub(app: AppHandle) -> Result<()> {
    hub::start(&app).await
}

#[tauri::command]
pub async fn pick_folder(app: AppHandle) -> Option<String> {
    let (sender, picked) = oneshot::channel();
    app.dialog().file().pick_folder(|folder| drop(sender.send(folder)));
    Some(picked.await.ok()??.to_string())
}

/// Asks for a file, whose extension chooses the format, and saves the matching calls in it.
#[tauri::command]
pub async fn export(
    app: AppHandle,
    hub: State<'_, Hub>,
    query: String,
    protocol: bool,
    progress: Channel<Saving>,
) -> Result<()> {
    let (sender, picked) = oneshot::channel();
    let dialog =
        app.dialog().file().set_title("Export as .csv, .jsonl or .html").set_file_name("calls.csv");
    dialog.save_file(|file| drop(sender.send(file)));
    let Some(path) = picked.await.ok().flatten().map(|file| file.to_string()) else {
        return Ok(());
    };
    let format: ExportFormat =
        path.rsplit('.').next().unwrap_or_default().to_lowercase().parse().map_err(|_| {
            Error::invalid(
                "That file's name does not say which format to write.",
                "End it in .csv, .jsonl or .html.",
            )
        })?;
    let request = SaveLog { query, protocol, format, path };
    let (mut saving, mut replies) = hub.client().await?.open::<Saving>(request.into()).await?;
    loop {
        let _ = progress.send(saving);
        if saving.is_done {
            return Ok(());
        }
        saving = replies.next().await?;
    }
}

#[tauri::command]
pub fn take_wanted_place() -> Option<crate::window::Place> {
    crate::window::take_wanted_place()
}

#[tauri::command]
pub fn quit(app: AppHandle) {
    app.exit(0);
}
