//! The least that a Tauri tray app can be, for the benchmarks to compare with.

use tauri::http::Response;
use tauri::menu::MenuBuilder;
use tauri::tray::TrayIconBuilder;
use tauri::{RunEvent, WebviewUrl, WebviewWindowBuilder};

fn main() -> tauri::Result<()> {
    let builder = tauri::Builder::default().setup(|app| {
        let icon = tauri::image::Image::from_bytes(include_bytes!("../../icons/tray-good.png"))?;
        let menu = MenuBuilder::new(app).text("quit", "Quit").build()?;
        TrayIconBuilder::new().icon(icon).menu(&menu).build(app)?;
        WebviewWindowBuilder::new(
            app,
            "main",
            WebviewUrl::CustomProtocol("page://localhost".parse()?),
        )
        .title("MCP Tray")
        .inner_size(1180.0, 740.0)
        .build()?;
        Ok(())
    });
    // Green, so that the benchmark can see it on the screen.
    let builder = builder.register_uri_scheme_protocol("page", |_, _| {
        let page = Response::builder().header("Content-Type", "text/html");
        page.body(b"<body bgcolor=green>MCP Tray".to_vec()).unwrap_or_default()
    });
    builder.build(tauri::generate_context!())?.run(|_, event| {
        if let RunEvent::ExitRequested { code: None, api, .. } = event {
            api.prevent_exit();
        }
    });
    Ok(())
}
