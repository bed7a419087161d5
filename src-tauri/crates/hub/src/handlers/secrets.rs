use std::sync::Arc;

use api::limits::SECRET_BYTES;
use api::requests::{RemoveSecret, SetSecret};
use api::{Code, Error, Result};
use config::{Draft, OTLP, SecretId, Server, check_secret_key};

use super::servers::saved;
use crate::state::Hub;

pub fn set(hub: &Arc<Hub>, SetSecret { server, key, value }: SetSecret) -> Result<()> {
    check_secret_key(&key)?;
    if value.is_empty() || value.contains('\0') {
        return Err(Error::invalid(
            "The value is empty or holds a NUL character.",
            "Give the token as text.",
        ));
    }
    if value.len() > SECRET_BYTES {
        let cause = format!("A secret may have {} KiB.", SECRET_BYTES / 1024);
        return Err(Error::new(Code::LimitExceeded, cause, "Check that this is the token alone."));
    }
    hub.edit(|draft| {
        let Server { mut env, mut headers, .. } = owner(draft, &server)?;
        let (id, plain) = (SecretId::new(&server, &key), env.remove(&key).or(headers.remove(&key)));
        hub.keyring.write(&[(id.clone(), value)])?;
        draft.set_has_secret(&server, &key, true);
        draft.save()?;
        plain.map_or(Ok(()), |old| super::clients::records::scrub(&hub.home, &id, &old))
    })?;
    hub.audit.note(&format!("Set the secret {key} of {server}."));
    hub.registry.order(&server, |orders| orders.revision += 1);
    if server == OTLP {
        hub.otlp.apply(hub);
    }
    Ok(())
}

fn owner(draft: &Draft, name: &str) -> Result<Server> {
    let collector = Server { secrets: draft.config().otlp.secrets.clone(), ..Server::default() };
    saved(draft, name).or_else(|unknown| (name == OTLP).then_some(collector).ok_or(unknown))
}

pub fn remove(hub: &Arc<Hub>, RemoveSecret { server, key }: &RemoveSecret) -> Result<()> {
    hub.edit(|draft| {
        let definition = owner(draft, server)?;
        if !definition.secrets.contains(key) {
            let cause = format!("{server} has no secret called {key}.");
            return Err(Error::new(
                Code::SecretMissing,
                cause,
                "`mcp-tray list` shows each server's secrets.",
            ));
        }
        if definition.is_argument(key) {
            let cause = format!("{key} is part of the command line of {server}.");
            return Err(Error::invalid(
                cause,
                "Take it out of the server's args first, or set a new value.",
            ));
        }
        hub.keyring.delete(&[SecretId::new(server, key)])?;
        hub.audit.note(&format!("Removed the secret {key} of {server}."));
        draft.set_has_secret(server, key, false);
        draft.save()
    })
}

pub fn sign_out(hub: &Arc<Hub>, server: &str) -> Result<()> {
    let is_signed_in = hub.edit(|draft| saved(draft, server))?.is_signed_in();
    let request = RemoveSecret { server: server.into(), key: config::SIGN_IN_KEY.into() };
    if is_signed_in { remove(hub, &request) } else { Ok(()) }
}
