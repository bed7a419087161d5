//! Shows a [`Menu`] in the system tray, and carries out its actions.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use api::ClientInfo;
use api::requests::{
    Ask, BeginSignIn, ControlServer, Decide, Event, GetStatus, ListApprovals, ListCalls,
    ListClients, ListServers,
};
use tauri::image::Image;
use tauri::menu::{IsMenuItem, MenuItem, PredefinedMenuItem, Submenu};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{AppHandle, Manager, Wry};
use tokio::sync::{Notify, watch};

use crate::hub::{self, Hub};
use crate::menu::{Action, Health, Item, Menu, Snapshot};
use crate::window::Place;
use crate::{notices, window};

/// macOS takes only the shape, and colours it to suit the menu bar.
const IS_TEMPLATE: bool = cfg!(target_os = "macos");
const RECENT_CALLS: u32 = 5;
/// A menu that is rebuilt more often cannot be used while calls stream in.
const PAUSE: Duration = Duration::from_millis(400);

/// What happens within this time of a notification is told together, after it.
const QUIET: Duration = Duration::from_secs(4);

#[derive(Clone, Default)]
pub struct Tray {
    stale: Arc<Notify>,
    /// Reading every client's file is too much to do for each call.
    clients_are_stale: Arc<AtomicBool>,
}

impl Tray {
    pub fn refresh(&self, event: &Event) {
        if matches!(event, Event::Everything | Event::Clients) {
            self.clients_are_stale.store(true, Ordering::SeqCst);
        }
        self.stale.notify_one();
    }
}

pub fn create(app: &AppHandle) -> tauri::Result<Tray> {
    let icon = TrayIconBuilder::new()
        .icon_templated(image(Health::Good)?)
        // Otherwise in /tmp/tray-icon, which belongs to whichever user came first.
        .temp_dir_path(app.state::<Hub>().home().run().join("icons"))
        // On Linux an icon that starts without a menu never gets one.
        .menu(&tauri::menu::Menu::new(app)?)
        .on_menu_event(|app, event| {
            if let Ok(action) = serde_json::from_str(event.id().as_ref()) {
                tauri::async_runtime::spawn(perform(app.clone(), action));
            }
        })
        .build(app)?;
    let (tray, (latest, snapshots)) = (Tray::default(), watch::channel(None));
    tauri::async_runtime::spawn(keep_current(app.clone(), icon, tray.clone(), latest));
    tauri::async_runtime::spawn(notify(app.clone(), snapshots));
    Ok(tray)
}

async fn notify(app: AppHandle, mut snapshots: watch::Receiver<Option<Snapshot>>) {
    let mut told = None;
    while snapshots.changed().await.is_ok() {
        let now = snapshots.borrow_and_update().clone();
        let news = Vec::from_iter(now.iter().flat_map(|now| notices::between(told.as_ref(), now)));
        told = now;
        news.iter().for_each(|notice| notice.show(&app));
        if !news.is_empty() {
            tokio::time::sleep(QUIET).await;
        }
    }
}

async fn keep_current(
    app: AppHandle,
    icon: TrayIcon,
    tray: Tray,
    latest: watch::Sender<Option<Snapshot>>,
) {
    let mut shown = None;
    loop {
        tray.stale.notified().await;
        let clients = latest.borrow().as_ref().map(|it| it.clients.clone());
        let are_stale = tray.clients_are_stale.swap(false, Ordering::SeqCst);
        let snapshot = snapshot(&app, clients.filter(|_| !are_stale)).await.ok();
        let menu = Menu::of(snapshot.as_ref());
        if snapshot.is_some() {
            latest.send_replace(snapshot);
        }
        if shown.as_ref() != Some(&menu) {
            match display(&app, &icon, &menu) {
                Ok(()) => shown = Some(menu),
                Err(error) => eprintln!("Cannot update the tray: {error}"),
            }
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn snapshot(app: &AppHandle, clients: Option<Vec<ClientInfo>>) -> api::Result<Snapshot> {
    let hub = app.state::<Hub>().inner().client().await?;
    let recent = ListCalls {
        query: String::new(),
        protocol: false,
        before: None,
        ids: None,
        limit: RECENT_CALLS,
    };
    Ok(Snapshot {
        servers: hub.ask(ListServers { measure: false }).await?,
        clients: match clients {
            Some(clients) => clients,
            None => hub.ask(ListClients {}).await?,
        },
        recent_calls: hub.ask(recent).await?,
        held: hub.ask(ListApprovals {}).await?,
        has_problems: !hub.ask(GetStatus {}).await?.problems.is_empty(),
    })
}

fn display(app: &AppHandle, icon: &TrayIcon, menu: &Menu) -> tauri::Result<()> {
    let native = tauri::menu::Menu::new(app)?;
    for item in &menu.items {
        native.append(&*native_item(app, item)?)?;
    }
    icon.set_menu(Some(native))?;
    icon.set_tooltip(Some(format!("MCP Tray: {}", menu.headline)))?;
    icon.set_icon_templated(Some(image(menu.health)?))
}

fn native_item(app: &AppHandle, item: &Item) -> tauri::Result<Box<dyn IsMenuItem<Wry>>> {
    Ok(match item {
        Item::Text(text) => Box::new(MenuItem::new(app, text, false, None::<&str>)?),
        Item::Button(text, action) => Box::new(MenuItem::with_id(
            app,
            serde_json::to_string(action)?,
            text,
            true,
            None::<&str>,
        )?),
        Item::Separator => Box::new(PredefinedMenuItem::separator(app)?),
        Item::Submenu(text, items) => {
            let submenu = Submenu::new(app, text, true)?;
            for item in items {
                submenu.append(&*native_item(app, item)?)?;
            }
            Box::new(submenu)
        }
    })
}

fn image(health: Health) -> tauri::Result<Image<'static>> {
    Image::from_bytes(match health {
        Health::Good if IS_TEMPLATE => include_bytes!("../../icons/menu-bar/good.png"),
        Health::NeedsAttention if IS_TEMPLATE => {
            include_bytes!("../../icons/menu-bar/attention.png")
        }
        Health::Off if IS_TEMPLATE => include_bytes!("../../icons/menu-bar/off.png"),
        Health::Good => include_bytes!("../../icons/tray-good.png"),
        Health::NeedsAttention => include_bytes!("../../icons/tray-attention.png"),
        Health::Off => include_bytes!("../../icons/tray-off.png"),
    })
}

async fn ask<A: Ask>(app: &AppHandle, request: A) -> api::Result<A::Reply> {
    app.state::<Hub>().client().await?.ask(request).await
}

async fn perform(app: AppHandle, action: Action) {
    let done = match action {
        Action::Open => return window::show(&app, None),
        Action::ShowCall(call) => return window::show(&app, Some(Place::Call(call))),
        Action::ShowGuard(server) => return window::show(&app, Some(Place::Guard(server))),
        Action::ShowClients => return window::show(&app, Some(Place::Clients)),
        Action::Deny(id) => ask(&app, Decide { id, decision: api::Decision::Deny }).await,
        Action::Quit => return app.exit(0),
        Action::StartHub => hub::start(&app).await,
        Action::Control(name, action) => ask(&app, ControlServer { name, action }).await.map(drop),
        Action::SignIn(server) => ask(&app, BeginSignIn { server }).await.map(drop),
    };
    // The window has room to show what is wrong.
    if done.is_err() {
        window::show(&app, None);
    }
}
