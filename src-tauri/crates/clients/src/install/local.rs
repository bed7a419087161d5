//! Routing an entry that starts a program, and taking in edits to one that is routed.

use std::collections::BTreeMap;

use api::{EntryAction, Home, MINI_CC};
use config::{SecretId, Server, secret_placeholder};

use super::{Import, Launcher, Planner, UNKNOWN_SERVER};
use crate::entry::{Entry, Route, bare_server, describe};
use crate::remote_entry::has_headers;

const EXPANDED: &str =
    "Its command and variables stay in this file, as the client fills in parts of them.";
const TOKEN_STAYS: &str = "Its token stays in this file, as no keyring could be used.";
const EDITED: &str = "What its entry now holds is taken in: tokens, variables and arguments.";
const HEADERS_UNUSED: &str = "The headers in its entry are not sent. Set them under Servers.";
const OVERWRITTEN: &str = "The client has put its own entry back.";

impl Planner<'_> {
    /// Looks at an entry that is routed already.
    pub(super) fn review(&mut self, entry: &Entry, route: &Route) {
        let saved = self.setting.servers.get(&route.server);
        let meant = route.meant(saved);
        if meant.is_none() && route.server != MINI_CC {
            return self.plan.entries.push(describe(
                &entry.label,
                EntryAction::Skip,
                None,
                Some(UNKNOWN_SERVER),
            ));
        }
        let in_entry = [&route.inline[..], &route.extra].concat();
        let holds_token = !Server::extract("", &in_entry, entry.env_values()).1.is_empty();
        // The saved value wins at launch, so an edit to the entry would do nothing.
        let is_overruled = |(name, _): &(&str, _)| {
            meant.as_ref().is_some_and(|server| {
                server.env.contains_key(*name) || server.secrets.iter().any(|key| key == name)
            })
        };
        let is_edited =
            holds_token || !route.extra.is_empty() || entry.env.iter().any(is_overruled);
        let may_take_in = !entry.has_placeholder && (self.keyring || !holds_token);
        let note =
            (!may_take_in).then_some(if entry.has_placeholder { EXPANDED } else { TOKEN_STAYS });
        let note = note.or(has_headers(entry.object).then_some(HEADERS_UNUSED));
        match meant {
            Some(server) if is_edited && may_take_in && server.url.is_none() => {
                let name = if route.inline.is_empty() {
                    route.server.clone()
                } else {
                    self.name_for(entry.key, Some(&route.server), &server)
                };
                self.take_in(entry, &name, server, EntryAction::Mend);
            }
            server => {
                // As after a renamed home folder, or with a file synced from another machine.
                let is_stale = entry.command.value != self.setting.program;
                if is_stale {
                    self.editor.set_text(entry.command.node, self.setting.program);
                }
                let action = if is_stale { EntryAction::Mend } else { EntryAction::Keep };
                self.plan.entries.push(describe(&entry.label, action, server.as_ref(), note));
                self.will_launch(entry, entry.arg_values(), entry.env_values().collect());
            }
        }
    }

    pub(super) fn wrap(&mut self, entry: &Entry) {
        let line: Vec<String> =
            std::iter::once(entry.command.value.to_string()).chain(entry.arg_values()).collect();
        let server = bare_server(&line).expect("it holds the command");
        let (extracted, _) = Server::extract(&server.command, &server.args, entry.env_values());
        let name = self.name_for(entry.key, None, &extracted);
        self.plan.routed.insert(name.clone());
        if !entry.has_placeholder && (self.keyring || extracted.args == server.args) {
            return self.take_in(entry, &name, server, EntryAction::Wrap);
        }
        // A token or placeholder in its arguments has to stay, and so the whole command does.
        self.reroute(entry, &Route { inline: line, ..Route::to(&name) }, &[]);
        self.plan.entries.push(describe(
            &entry.label,
            EntryAction::Wrap,
            Some(&server),
            Some(if entry.has_placeholder { EXPANDED } else { TOKEN_STAYS }),
        ));
    }

    /// Saves `server` with the entry's variables, and leaves the entry only its route.
    fn take_in(&mut self, entry: &Entry, name: &str, mut server: Server, action: EntryAction) {
        let variables = entry
            .env_values()
            .filter(|(name, _)| action == EntryAction::Wrap || name != Home::VARIABLE);
        let (replacing, others): (Vec<_>, Vec<_>) =
            variables.partition(|(name, _)| server.secrets.contains(name));
        let (extracted, mut tokens) = Server::extract(&server.command, &server.args, others);
        tokens.extend(replacing);
        let note = if self.keyring || tokens.is_empty() {
            let was_ours = self.setting.record.servers.contains_key(name);
            (action == EntryAction::Mend).then_some(EDITED).or(was_ours.then_some(OVERWRITTEN))
        } else {
            Some(TOKEN_STAYS)
        };
        tokens.retain(|_, _| self.keyring);

        let moved: Vec<&str> =
            extracted.env.keys().chain(tokens.keys()).map(String::as_str).collect();
        self.reroute(entry, &Route::to(name), &moved);
        server.args = extracted.args;
        server.env.extend(extracted.env);
        server.env.retain(|name, _| !tokens.contains_key(name));
        server.secrets.retain(|key| !tokens.contains_key(key));
        server.secrets.extend(tokens.keys().cloned());
        self.plan.entries.push(describe(&entry.label, action, Some(&server), note));
        self.import(entry, name, server, tokens);
    }

    fn reroute(&mut self, entry: &Entry, route: &Route, moved: &[&str]) {
        let added = self.data_folder_variable();
        entry.rewrite(&mut self.editor, self.setting.program, &route.args(), moved, &added);
        let env = entry.env_values().filter(|(name, _)| !moved.contains(&name.as_str()));
        self.will_launch(entry, route.args(), env.chain(added).collect());
    }

    fn will_launch(&mut self, entry: &Entry, args: Vec<String>, env: Vec<(String, String)>) {
        self.plan.launchers.extend(entry.can_be_checked.then(|| Launcher {
            key: entry.key.into(),
            args,
            env,
        }));
    }

    fn import(
        &mut self,
        entry: &Entry,
        name: &str,
        server: Server,
        tokens: BTreeMap<String, String>,
    ) {
        for key in tokens.keys() {
            let placeholder = secret_placeholder(key);
            // Whatever stands before them, the entry's arguments end with the server's.
            let mut args = entry.args.iter().rev().zip(server.args.iter().rev());
            let in_env = entry
                .env
                .iter()
                .find(|(name, _)| name == key)
                .map(|(_, literal)| (literal, &placeholder));
            let in_args = args.find(|(literal, saved)| {
                saved.contains(&placeholder) && literal.value.contains(&tokens[key])
            });
            if let Some((literal, template)) = in_args.or(in_env) {
                self.note_token(&SecretId::new(name, key), literal, template.clone());
            }
        }
        self.save(Import::new(name, server, tokens));
    }
}
