//! Which desktop notifications a change of state calls for: at most one of each kind.

use api::text::harmless;
use api::{ClientInfo, ClientState, ServerInfo};
use tauri::AppHandle;
use tauri_plugin_notification::NotificationExt;

use crate::language::{counted, fill, t};
use crate::menu::{Snapshot, needs_sign_in};

/// Names go in the title, which is plain text everywhere. The body is not.
pub struct Notice {
    title: String,
    body: &'static str,
}

impl Notice {
    pub fn show(&self, app: &AppHandle) {
        let title: String = harmless(&self.title).chars().take(100).collect();
        let _ = app.notification().builder().title(title).body(t(self.body)).show();
    }
}

pub fn still_running() -> Notice {
    Notice {
        title: t("MCP Tray is still running"),
        body: "This desktop shows no tray icons. Open MCP Tray again to get its window back.",
    }
}

pub fn between(before: Option<&Snapshot>, after: &Snapshot) -> Vec<Notice> {
    let held = after.held.iter().filter(|it| before.is_none_or(|before| !before.held.contains(it)));
    let servers = |holds: fn(&ServerInfo) -> bool| {
        let held_before = |name: &String| {
            before.iter().flat_map(|it| &it.servers).any(|it| it.name == *name && holds(it))
        };
        let names = after.servers.iter().filter(|it| holds(it)).map(|it| it.name.clone());
        Vec::from_iter(names.filter(|name| !held_before(name)))
    };
    let clients = |is_news: fn(&ClientInfo, &ClientInfo) -> bool| {
        let was = |now: &&ClientInfo| {
            before
                .iter()
                .flat_map(|it| &it.clients)
                .any(|was| was.id == now.id && is_news(was, now))
        };
        Vec::from_iter(after.clients.iter().filter(was).map(|it| it.name.clone()))
    };
    let kinds = [
        (
            held.map(|it| format!("{}: {}", it.server, it.tool)).collect(),
            ["Allow {name}?", "Allow {count} calls?"],
            "Open MCP Tray to see what is asked. Without an answer it is denied.",
        ),
        (
            servers(needs_sign_in),
            ["Sign in to {name}", "Sign in to {count} servers"],
            "Calls fail until you do. Open MCP Tray to sign in.",
        ),
        (
            servers(|it| it.changed_tools > 0),
            ["{name} has changed its tools", "{count} servers have changed their tools"],
            "Open MCP Tray to review them.",
        ),
        (
            clients(|was, now| was.awaited && !now.awaited && !now.servers.is_empty()),
            ["{name} has connected", "{count} clients have connected"],
            "Calls are on record from now on.",
        ),
        (
            clients(|was, now| {
                was.state == ClientState::Installed && now.state == ClientState::Partial
            }),
            ["The servers of {name} have changed", "The servers of {count} clients have changed"],
            "Open MCP Tray to bring them on record.",
        ),
    ];
    let notice = |(names, [one, many], body): (Vec<String>, [&str; 2], _)| {
        let title = match &names[..] {
            [] => return None,
            [name] => fill(one, name),
            _ => counted(names.len(), one, many),
        };
        Some(Notice { title, body })
    };
    kinds.into_iter().filter_map(notice).collect()
}

#[cfg(test)]
mod tests {
    use api::ServerState::Running;

    use super::*;
    use crate::menu::tests::snapshot;

    #[test]
    fn news_of_one_kind_is_one_notice_and_is_told_once() {
        let mut now = snapshot(&[Running; 3]);
        now.servers.iter_mut().for_each(|it| it.changed_tools = 1);
        let titles = |before| Vec::from_iter(between(before, &now).into_iter().map(|it| it.title));
        assert_eq!(titles(None), ["3 servers have changed their tools"]);
        assert_eq!(titles(Some(&now)), [""; 0]);
    }
}
