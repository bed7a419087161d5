//! Which desktop notifications a change of state calls for.

use api::text::{counted, harmless};

use crate::menu::{Snapshot, needs_sign_in};

/// Names go in the title, which is plain text everywhere. The body is not.
pub struct Notice {
    pub title: String,
    pub body: &'static str,
}

pub fn between(before: Option<&Snapshot>, after: &Snapshot) -> Vec<Notice> {
    let mut notices = Vec::new();
    let mut add = |title: String, body| {
        notices.push(Notice { title: harmless(&title).chars().take(100).collect(), body })
    };
    let is_new = |held: &&api::Approval| before.is_none_or(|before| !before.held.contains(held));
    let body = "Open MCP Tray to see what is asked. Without an answer it is denied.";
    match &Vec::from_iter(after.held.iter().filter(is_new))[..] {
        [] => {}
        [held] => add(format!("Allow {} on {}?", held.tool, held.server), body),
        several => add(format!("Allow {}?", counted(several.len(), "call")), body),
    }
    for server in &after.servers {
        let was = before.and_then(|before| before.servers.iter().find(|it| it.name == server.name));
        if needs_sign_in(server) && !was.is_some_and(needs_sign_in) {
            add(
                format!("Sign in to {}", server.name),
                "Its calls fail until you do. Choose Sign in from the tray menu.",
            );
        }
        if server.changed_tools > 0 && was.is_none_or(|was| was.changed_tools == 0) {
            add(
                format!("{} has changed its tools", server.name),
                "Review them from the tray menu.",
            );
        }
    }
    notices
}
