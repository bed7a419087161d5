use std::collections::HashMap;

use zbus::zvariant::{OwnedValue, Value};

use crate::{Bus, eventually, until};

/// An item's id, properties and children.
type Layout = (i32, HashMap<String, OwnedValue>, Vec<OwnedValue>);

/// The app's real tray menu, which it publishes on the session bus.
pub struct Tray<'a> {
    bus: &'a Bus,
    owner: String,
    path: String,
}

impl<'a> Tray<'a> {
    pub fn find(bus: &'a Bus) -> Self {
        let registry = zbus::blocking::fdo::DBusProxy::new(&bus.connection).unwrap();
        let is_app = |name: &String| {
            let pid = registry.get_connection_unix_process_id(name.as_str().try_into().unwrap());
            pid.is_ok_and(|pid| {
                std::fs::read_link(format!("/proc/{pid}/exe"))
                    .is_ok_and(|exe| exe.ends_with("mcp-tray-app"))
            })
        };
        eventually("the tray menu", || {
            let mut names = registry
                .list_names()
                .unwrap()
                .into_iter()
                .map(|name| name.to_string())
                .filter(is_app);
            names.find_map(|owner| {
                Some(Self { path: menu_path(bus, &owner, "/org/ayatana")?, owner, bus })
            })
        })
    }

    pub fn pid(&self) -> u64 {
        let registry = zbus::blocking::fdo::DBusProxy::new(&self.bus.connection).unwrap();
        registry
            .get_connection_unix_process_id(self.owner.as_str().try_into().unwrap())
            .unwrap()
            .into()
    }

    fn menu(&self) -> zbus::blocking::Proxy<'_> {
        self.bus.proxy(&self.owner, &self.path, "com.canonical.dbusmenu")
    }

    /// Each item's id and label. One in a submenu is labelled `parent > item`.
    fn items(&self) -> Vec<(i32, String)> {
        fn collect(children: Vec<OwnedValue>, prefix: &str, items: &mut Vec<(i32, String)>) {
            for child in children {
                let (id, mut properties, children) = Layout::try_from(child).unwrap();
                let label =
                    properties.remove("label").and_then(|label| String::try_from(label).ok());
                // A doubled underscore is a plain one; a single one marks a shortcut.
                let label = format!("{prefix}{}", label.unwrap_or_default().replace("__", "_"));
                collect(children, &format!("{label} > "), items);
                items.push((id, label));
            }
        }
        let (_, (_, _, children)): (u32, Layout) =
            self.menu().call("GetLayout", &(0, -1, Vec::<&str>::new())).unwrap();
        let mut items = Vec::new();
        collect(children, "", &mut items);
        items
    }

    #[track_caller]
    pub fn shows(&self, label: &str) -> i32 {
        eventually(label, || self.items().into_iter().find(|(_, shown)| shown == label)).0
    }

    /// Tries again if the menu was rebuilt between reading and clicking.
    #[track_caller]
    pub fn click(&self, label: &str) {
        until(label, || {
            let clicked = self
                .menu()
                .call_method("Event", &(self.shows(label), "clicked", Value::from(0), 0u32));
            !clicked.is_err_and(|error| error.to_string().contains("does not refer to a menu item"))
        });
    }
}

fn menu_path(bus: &Bus, owner: &str, path: &str) -> Option<String> {
    if path.ends_with("/Menu") {
        return Some(path.to_owned());
    }
    let xml: String = bus
        .proxy(owner, path, "org.freedesktop.DBus.Introspectable")
        .call("Introspect", &())
        .ok()?;
    let mut children = xml.split("<node name=\"").skip(1).filter_map(|rest| rest.split('"').next());
    children.find_map(|child| menu_path(bus, owner, &format!("{path}/{child}")))
}
