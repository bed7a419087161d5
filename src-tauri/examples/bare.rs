//! The least that a Tauri tray app can be, for the benchmarks to compare with.

use tauri::menu::MenuBuilder;
use tauri::tray::TrayIconBuilder;
use tauri::{RunEvent, WebviewUrl, WebviewWindowBuilder};

fn main() -> tauri::Result<()> {
    let builder = tauri::Builder::default().setup(|app| {
        let icon = tauri::image::Image::from_bytes(include_bytes!("../../icons/tray-good.png"))?;
        let menu = MenuBuilder::new(app).text("quit", "Quit").build()?;
        TrayIconBuilder::new().icon(icon).menu(&menu).build(app)?;
        WebviewWindowBuilder::new(app, "main", WebviewUrl::External("about:blank".parse()?))
            .title("MCP Tray")
            .inner_size(1180.0, 740.0)
            .build()?;
        Ok(())
    });
    builder.build(tauri::generate_context!())?.run(|_, event| {
        if let RunEvent::ExitRequested { code: None, api, .. } = event {
            api.prevent_exit();
        }
    });
    Ok(())
}
