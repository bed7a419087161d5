//! What the window may invoke.

use api::requests::{Request, SaveLog};
use api::{Error, ExportFormat, Result, Saving};
use serde_json::Value;
use tauri::ipc::Channel;
use tauri::{AppHandle, State};
use tauri_plugin_dialog::DialogExt;
use tokio::sync::oneshot;

use crate::desktop::{self, Desktop};
use crate::hub::{self, Hub};
use crate::slots;

#[tauri::command]
pub async fn ask(hub: State<'_, Hub>, request: Request, slot: Option<String>) -> Result<Value> {
    let answer = async { Ok(hub.client().await?.open(request).await?.0) };
    let Some(slot) = slot else { return answer.await };
    let abandoned = || Err(Error::invalid("The request was abandoned.", "Try again."));
    slots::run(slot, answer).await.unwrap_or_else(abandoned)
}

/// Passes on each reply until the request fails or is abandoned.
#[tauri::command]
pub async fn follow(
    hub: State<'_, Hub>,
    request: Request,
    slot: String,
    replies: Channel<Value>,
) -> Result<()> {
    let following = async {
        let (mut reply, mut rest) = hub.client().await?.open(request).await?;
        while replies.send(reply).is_ok() {
            reply = rest.next().await?;
        }
        Ok(())
    };
    slots::run(slot, following).await.unwrap_or(Ok(()))
}

#[tauri::command]
pub fn abandon(slot: String) {
    slots::abandon(&slot);
}

#[tauri::command]
pub async fn get_desktop(app: AppHandle) -> Desktop {
    Desktop::of(&app).await
}

#[tauri::command]
pub async fn set_start_at_login(app: AppHandle, wanted: bool) -> Result<()> {
    desktop::set_start_at_login(&app, wanted)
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
