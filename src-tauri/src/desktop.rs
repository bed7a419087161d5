//! The app's place on the desktop: starting at login, the Dock, and what Linux desktops lack.

use std::path::Path;

use api::{Code, Error, Result};
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Wry};
use tauri_plugin_autostart::ManagerExt;

const AT_LOGIN: &str = "--at-login";

#[derive(serde::Serialize)]
pub struct Desktop {
    starts_at_login: bool,
    has_tray: bool,
}

impl Desktop {
    pub async fn of(app: &AppHandle) -> Self {
        Self {
            starts_at_login: app.autolaunch().is_enabled().unwrap_or(false),
            has_tray: has_tray().await,
        }
    }
}

pub fn autostart() -> TauriPlugin<Wry> {
    tauri_plugin_autostart::Builder::new().arg(AT_LOGIN).build()
}

pub fn is_login_launch(arguments: impl IntoIterator<Item = String>) -> bool {
    arguments.into_iter().any(|argument| argument == AT_LOGIN)
}

pub fn set_start_at_login(app: &AppHandle, wanted: bool) -> Result<()> {
    if wanted && std::env::current_exe().is_ok_and(|program| is_fleeting(&program)) {
        let cause = "MCP Tray runs from a place that will be gone at the next login.";
        return Err(Error::invalid(cause, "Move it to Applications, and open it from there."));
    }
    let changed = if wanted { app.autolaunch().enable() } else { app.autolaunch().disable() };
    changed.map_err(|error| {
        let cause = format!("Cannot change what starts at login: {error}.");
        Error::new(Code::FileAccess, cause, "Change it in the system's settings.")
    })
}

/// macOS runs a downloaded app from a random path until it is moved, or else from its disk image.
fn is_fleeting(program: &Path) -> bool {
    program.iter().any(|part| part == "AppTranslocation")
        || program.starts_with("/Volumes/MCP Tray")
}

#[cfg(target_os = "macos")]
pub fn show_in_dock(app: &AppHandle, shown: bool) {
    use tauri::ActivationPolicy::{Accessory, Regular};
    let _ = app.set_activation_policy(if shown { Regular } else { Accessory });
}

#[cfg(not(target_os = "macos"))]
pub fn show_in_dock(_: &AppHandle, _: bool) {}

/// With NVIDIA's driver, WebKitGTK's GPU renderer paints nothing. With no GPU it would emulate one,
/// which is far slower than painting directly. Call this before any thread starts.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn choose_renderer() {
    let has_gpu = std::fs::read_dir("/dev/dri").is_ok_and(|devices| {
        devices.flatten().any(|it| it.file_name().to_string_lossy().starts_with("renderD"))
    });
    if has_gpu && !Path::new("/sys/module/nvidia").exists() {
        return;
    }
    const SWITCH: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";
    if std::env::var_os(SWITCH).is_none() {
        // SAFETY: there is no other thread yet that could read the environment.
        unsafe {
            std::env::set_var(SWITCH, "1");
            std::env::set_var("GDK_GL", "disable");
        }
    }
}

/// Making an icon succeeds even where nothing shows it, as on stock GNOME.
#[cfg(target_os = "linux")]
pub async fn has_tray() -> bool {
    const WATCHER: &str = "org.kde.StatusNotifierWatcher";
    let asking = async {
        let bus = zbus::Connection::session().await?;
        let watcher = zbus::Proxy::new(&bus, WATCHER, "/StatusNotifierWatcher", WATCHER).await?;
        watcher.get_property("IsStatusNotifierHostRegistered").await
    };
    asking.await.unwrap_or(false)
}

#[cfg(not(target_os = "linux"))]
pub async fn has_tray() -> bool {
    true
}

#[test]
fn only_an_app_that_was_moved_may_start_at_login() {
    let folders =
        ["/private/var/folders/x/T/AppTranslocation/1/d", "/Volumes/MCP Tray", "/Applications"];
    assert_eq!(
        folders.map(|it| is_fleeting(&Path::new(it).join("MCP Tray.app"))),
        [true, true, false]
    );
}
