//! The tray app: a view of the hub, with no logic of its own.
#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod commands;
mod desktop;
mod hub;
mod language;
mod menu;
mod notices;
mod slots;
mod tray;
mod window;

use tauri::{Manager, RunEvent};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(|app, arguments, _| {
            if !desktop::is_login_launch(arguments) {
                window::show(app, None);
            }
        }))
        .plugin(desktop::autostart())
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .plugin(tauri_plugin_shell::init())
        .plugin(window::size_keeper())
        .invoke_handler(tauri::generate_handler![
            commands::ask,
            commands::follow,
            commands::abandon,
            commands::get_desktop,
            commands::set_start_at_login,
            commands::start_hub,
            commands::pick_folder,
            commands::export,
            commands::take_wanted_place,
            commands::quit
        ])
        .on_window_event(window::on_event)
        .setup(|app| {
            app.manage(hub::Hub::new()?);
            tauri::async_runtime::spawn(hub::observe(
                app.handle().clone(),
                tray::create(app.handle())?,
            ));
            if !desktop::is_login_launch(std::env::args()) {
                window::show(app.handle(), None);
            }
            Ok(())
        })
        .build(tauri::generate_context!())?;
    app.run(|_, event| {
        // Closing the window leaves the tray. Quit exits with a code.
        if let RunEvent::ExitRequested { code: None, api, .. } = event {
            api.prevent_exit();
        }
    });
    Ok(())
}
