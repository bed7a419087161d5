//! A remote entry is routed only once the hub has connected to its server, since the client may
//! hold a sign-in that the hub lacks.

use api::{Code, EntryAction, Error, Result, Unreached};
use config::{SecretId, Server, secret_placeholder};

use super::{Import, Launcher, Planner};
use crate::entry::{Route, describe};
use crate::remote_entry::RemoteEntry;
use crate::sections::Place;

/// What is known of the remote servers in a file.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// Each answers, unless it failed the last install.
    Remembered,
    /// Each answers.
    Assumed,
    /// How it went with each of [`Install::remotes`](super::Install::remotes).
    Tried(&'a [(Import, Result<()>)]),
}

impl Planner<'_> {
    pub(super) fn wrap_remote(&mut self, place: &Place, entry: &RemoteEntry) {
        let (server, tokens) = entry.extract();
        if place.is_off {
            return self.skip(place, "It is a remote server that is turned off.");
        }
        if !self.keyring && !tokens.is_empty() {
            return self
                .skip(place, "It is a remote server with a token, and no keyring could be used.");
        }
        // Clients with one key, one address and no token share a server, and so its sign-in. Two
        // keys for one address may be two accounts.
        let same = |name: &str| {
            self.setting
                .servers
                .get(name)
                .filter(|saved| tokens.is_empty() && saved.signed_out() == server)
        };
        let name = same(place.key)
            .map_or_else(|| self.name_for(place.key, None, &server), |_| place.key.into());
        let shared = same(&name);
        let is_signed_in = shared.is_some_and(Server::is_signed_in);
        let import = Import::new(&name, server.clone(), tokens);
        self.plan.routed.insert(name.clone());
        self.plan.remotes.push(import.clone());

        let remembered = self.setting.record.unreached.get(&place.label);
        let unreached = match self.setting.reach {
            Reach::Remembered => {
                remembered.filter(|it| !(is_signed_in && it.sign_in.is_some())).cloned()
            }
            Reach::Assumed => None,
            Reach::Tried(tried) => {
                let outcome = tried.iter().find(|(it, _)| *it == import).map(|(_, it)| it.clone());
                let changed = || {
                    Err(Error::new(
                        Code::FileAccess,
                        "Its entry changed meanwhile.",
                        "Install again.",
                    ))
                };
                outcome.unwrap_or_else(changed).err().map(|error| Unreached {
                    sign_in: (error.code == Code::SignInRequired && import.tokens.is_empty())
                        .then(|| name.clone()),
                    error,
                })
            }
        };
        if shared.is_none() && unreached.as_ref().is_none_or(|it| it.sign_in.is_some()) {
            self.save(import.clone());
        }
        match unreached {
            Some(unreached) => self.leave(place, &server, unreached),
            None => self.route(place, entry, &import),
        }
    }

    fn leave(&mut self, place: &Place, server: &Server, unreached: Unreached) {
        let note = match &unreached.sign_in {
            Some(name) => {
                format!("It needs a sign-in. Run `mcp-tray login {name}`, then install again.")
            }
            None => format!("MCP Tray could not connect to it. {}", unreached.error.cause),
        };
        let mut change = describe(&place.label, EntryAction::Skip, Some(server), Some(&note));
        (change.secrets, change.unreached) = (Vec::new(), Some(unreached.clone()));
        self.plan.entries.push(change);
        self.plan.record.unreached.insert(place.label.clone(), unreached);
    }

    fn route(
        &mut self,
        place: &Place,
        entry: &RemoteEntry,
        Import { name, server, tokens }: &Import,
    ) {
        for (id @ SecretId { key, .. }, _) in tokens {
            match entry.headers.iter().find(|(header, _)| header == key) {
                Some((_, literal)) => self.note_token(id, literal, secret_placeholder(key)),
                None => self.note_token(id, &entry.url, server.url.clone().unwrap_or_default()),
            }
        }
        let (route, env) = (Route::to(name), self.data_folder_variable());
        let launch = self.launch_fields(&route);
        entry.rewrite(&mut self.editor, &self.setting.client.shape, launch);
        self.plan.record.remotes.insert(name.clone(), (server.clone(), entry.form.clone()));
        self.plan.launchers.push(Launcher { key: place.label.clone(), args: route.args(), env });
        let is_proven = matches!(self.setting.reach, Reach::Tried(_));
        let note = (!is_proven).then_some("It is routed only if MCP Tray can connect to it.");
        self.plan.entries.push(describe(&place.label, EntryAction::Wrap, Some(server), note));
    }
}
