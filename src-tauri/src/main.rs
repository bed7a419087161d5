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
    // First, so that servers do not inherit what is set for the window.
    let hub = hub::Hub::new();
    #[cfg(target_os = "linux")]
    desktop::choose_renderer();
    #[allow(unused_mut, reason = "only macOS changes it")]
    let mut app = tauri::Builder::default()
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
        .setup(move |app| {
            app.manage(hub?);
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
    #[cfg(target_os = "macos")]
    app.set_activation_policy(tauri::ActivationPolicy::Accessory);
    app.run(|_app, event| match event {
        // Closing the window leaves the tray. Quit exits with a code.
        RunEvent::ExitRequested { code: None, api, .. } => api.prevent_exit(),
        // There, opening the app again starts no second process.
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::show(_app, None),
        _ => {}
    });
    Ok(())
}
