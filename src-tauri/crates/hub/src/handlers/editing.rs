//! Changing a saved server's definition or name.

use std::sync::Arc;

use api::requests::{EditServer, Event, Notes, RenameServer};
use api::{Caller, Definition, Error, Result};
use clients::{Instance, Only};
use config::{SecretId, Server, check_server_name};

use super::clients::file::ClientFile;
use super::clients::records;
use super::servers::{absolute, check_free, check_program, saved, store_tokens};
use crate::state::Hub;

pub fn definition(hub: &Hub, name: &str) -> Result<Definition> {
    let saved = hub.config().servers.get(name).cloned().ok_or_else(|| hub.unknown_server(name))?;
    let Server { command, args, env, cwd, url, headers, .. } = saved;
    Ok(Definition { command, args, env, cwd, url, headers })
}

pub fn edit(hub: &Arc<Hub>, caller: &Caller, request: EditServer) -> Result<Notes> {
    let EditServer { name, definition: Definition { command, args, env, cwd, url, headers } } =
        request;
    if env.keys().chain(headers.keys()).any(String::is_empty) {
        return Err(Error::invalid("A variable or header has no name.", "Write it as NAME=value."));
    }
    let (new, tokens) = match &url {
        Some(url) => remote::parse_url(url).map(|_| Server::extract_remote(url, headers))?,
        None => check_program(&command).map(|()| Server::extract(&command, &args, env))?,
    };
    let has_tokens = !tokens.is_empty();
    let (notes, is_same) = hub.edit(|draft| {
        let old = saved(draft, &name)?;
        // Without its placeholder, a token would be passed as a variable or header.
        let (dropped, mut secrets): (Vec<_>, Vec<_>) = (old.secrets.iter().cloned())
            .partition(|key| old.is_argument(key) && !new.is_argument(key));
        secrets.extend(new.secrets.iter().filter(|key| !old.secrets.contains(key)).cloned());
        let cwd = if cwd == old.cwd { cwd } else { cwd.map(|it| absolute(caller, &it)) };
        let Server { timeout_seconds, oauth, .. } = old.clone();
        let notes = store_tokens(hub, &name, tokens)?;
        let new = Server { secrets, cwd, timeout_seconds, oauth, ..new };
        draft.put_server(&name, &new);
        draft.save()?;

        // Uninstall may need them for the entry as it was.
        if records::check_unclaimed(&hub.home, &name).is_ok() {
            hub.keyring
                .delete(&Vec::from_iter(dropped.iter().map(|key| SecretId::new(&name, key))))?;
        }
        Ok((notes, new == old))
    })?;
    // Any other change has restarted it already, by way of config.toml.
    if is_same && has_tokens {
        hub.registry.order(&name, |orders| orders.revision += 1);
    }
    Ok(notes)
}

/// Until the last step the server has both names, so that stopping anywhere breaks no entry.
pub fn rename(
    hub: &Arc<Hub>,
    caller: &Caller,
    RenameServer { name, to }: RenameServer,
) -> Result<Notes> {
    check_server_name(&to)?;
    hub.edit(|draft| {
        let ids = saved(draft, &name)?.secret_ids(&name);
        check_free(hub, draft, &to)?;
        let knowing = records::knowing(&hub.home, &name)?;
        let (instances, mut files) = (Instance::all(&caller.env), Vec::new());
        for instance in &instances {
            let is_known = knowing.iter().any(|(id, _)| *id == instance.id);
            let planned = ClientFile::open(hub, instance, &caller.env).and_then(|mut file| {
                file.only = Some(Only::Rename { from: &name, to: &to });
                Ok((file.plan_install(&draft.config().servers)?, file))
            });
            match planned {
                Ok((plan, file)) if is_known || plan.text.is_some() => files.push(file),
                Err(error) if is_known => return Err(error),
                _ => {}
            }
        }
        files.iter().try_for_each(ClientFile::may_write)?;

        // Uninstall may need tokens that an edit has taken out of the server.
        let imported = knowing.iter().filter_map(|(_, record)| record.servers.get(&name));
        let ids = [ids, imported.flat_map(|it| it.secret_ids(&name)).collect()].concat();
        let tokens = hub.keyring.read(&ids)?.into_iter();
        hub.keyring
            .write(&Vec::from_iter(tokens.map(|(id, it)| (SecretId::new(&to, &id.key), it))))?;
        hub.catalog.copy(&name, &to)?;
        draft.copy_server(&name, &to);
        draft.save()?;

        let mut notes = Notes::default();
        for file in files {
            let (change, _) = file.install(draft, false)?;
            notes.warnings.extend(
                change
                    .changes_file
                    .then(|| format!("Restart {} to take up the new name.", change.client)),
            );
        }
        let _ = hub.events.send(Event::Clients);
        let _ = std::fs::rename(hub.home.server_home(&name), hub.home.server_home(&to));
        draft.remove_server(&name);
        draft.save()?;
        hub.catalog.forget(&name);
        hub.audit.note(&format!("Renamed the server {name} to {to}."));
        hub.keyring.delete(&ids).map(|()| notes)
    })
}
