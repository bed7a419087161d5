use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use api::requests::{AddRemoteServer, AddServer, ControlServer, Notes};
use api::{Caller, Code, Control, Error, MINI_CC, Result, ServerInfo, ServerState, expand_home};
use config::{Draft, SecretId, Server, check_server_name};

use super::clients::{file, records};
use crate::blocking;
use crate::connection::unknown_server;
use crate::state::Hub;

/// How long `start`, `stop` and `restart` wait to see their effect.
const SETTLE: Duration = Duration::from_secs(3);

pub fn saved(draft: &Draft, name: &str) -> Result<Server> {
    draft.config().servers.get(name).cloned().ok_or_else(|| match name {
        MINI_CC => Error::invalid(
            "mini-cc is built in, and has no command or secrets to change.",
            "To turn it off, run `mcp-tray stop mini-cc`.",
        ),
        _ => unknown_server(draft.config(), name),
    })
}

pub async fn add(hub: Arc<Hub>, caller: Caller, request: AddServer) -> Result<Notes> {
    let AddServer { name, command, env, cwd } = request;
    check_server_name(&name)?;
    let (program, args) =
        command.split_first().map_or(("", &[][..]), |(first, rest)| (first, rest));
    check_program(program)?;
    let (mut server, tokens) = Server::extract(program, args, env);
    server.cwd = cwd.map(|folder| absolute(&caller, &folder));

    let mut env = caller.env.clone();
    server.env.iter().for_each(|(name, value)| env.set(name, value));
    let folder = server.cwd.as_ref().map_or(Path::new(&caller.cwd), Path::new);
    let missing = upstream::locate(program, &mut env, folder).await.err();
    let warnings = Vec::from_iter(missing.map(|error| error.to_string()));
    blocking(move || save_new(&hub, &name, &server, tokens, warnings)).await
}

pub fn add_remote(
    hub: &Arc<Hub>,
    AddRemoteServer { name, url, headers }: AddRemoteServer,
) -> Result<Notes> {
    check_server_name(&name)?;
    let address = remote::parse_url(&url)?;
    let (server, tokens) = Server::extract_remote(&url, headers);
    let mut warnings = Vec::new();
    let is_local = address.host_str().is_some_and(endpoint::is_loopback);
    if address.scheme() == "http" && !is_local {
        warnings.push("Its calls and tokens will cross the network unencrypted. Use https if the server has it.".into());
    }
    save_new(hub, &name, &server, tokens, warnings)
}

pub fn check_program(program: &str) -> Result<()> {
    if program.is_empty() {
        return Err(Error::invalid(
            "The server has no command.",
            "Give the program that starts it.",
        ));
    }
    if redact::is_secret("", program) {
        return Err(Error::invalid(
            "The program's name holds a token.",
            "Give each argument by itself, without quotes around the whole command.",
        ));
    }
    Ok(())
}

pub fn check_free(hub: &Hub, draft: &Draft, name: &str) -> Result<()> {
    if draft.config().servers.contains_key(name) {
        let fix = "Change that one, remove it first, or choose another name.";
        return Err(Error::new(
            Code::ServerExists,
            format!("A server is called {name} already."),
            fix,
        ));
    }
    records::check_unclaimed(&hub.home, name)
}

pub fn store_tokens(hub: &Hub, name: &str, tokens: BTreeMap<String, String>) -> Result<Notes> {
    let keys = Vec::from_iter(tokens.keys().cloned());
    keys.iter().try_for_each(|key| config::check_secret_key(key))?;
    let tokens =
        Vec::from_iter(tokens.into_iter().map(|(key, it)| (SecretId::new(name, &key), it)));
    hub.keyring.write(&tokens).map_err(|error| Error {
        cause: format!(
            "{} looks like a token, and tokens are kept in the keyring only. {}",
            keys.join(", "),
            error.cause
        ),
        ..error
    })?;
    let notes = keys.iter().map(|key| format!("{key} is in the keyring.")).collect();
    Ok(Notes { notes, warnings: Vec::new() })
}

fn save_new(
    hub: &Arc<Hub>,
    name: &str,
    server: &Server,
    tokens: BTreeMap<String, String>,
    warnings: Vec<String>,
) -> Result<Notes> {
    hub.edit(|draft| {
        check_free(hub, draft, name)?;
        let notes = store_tokens(hub, name, tokens)?;
        draft.put_server(name, server);
        draft.save().map(|()| Notes { warnings, ..notes })
    })
}

pub fn list(hub: &Hub, measure: bool) -> Vec<ServerInfo> {
    let mut servers = hub.registry.list(&hub.config());
    for server in &mut servers {
        server.changed_tools = hub.catalog.with(&server.name, |it| it.count_changes()).unwrap_or(0);
    }
    let mut running: Vec<_> =
        servers.iter_mut().filter(|server| measure && !server.pids.is_empty()).collect();
    if !running.is_empty() {
        let sizes = upstream::memory_of_trees(
            &running.iter().map(|server| &server.pids[..]).collect::<Vec<_>>(),
        );
        running.iter_mut().zip(sizes).for_each(|(server, bytes)| server.memory_bytes = Some(bytes));
    }
    servers
}

pub fn remove(hub: &Arc<Hub>, caller: &Caller, name: &str) -> Result<Notes> {
    hub.edit(|draft| {
        let server = saved(draft, name)?;
        let mut notes = Notes::default();
        match file::release(hub, &caller.env, name)? {
            // Uninstall needs the tokens to give the entry back.
            Some(id) => notes.warnings.push(format!(
                "{} still has an entry for {name}, which will fail. Delete it there, or get it back with `mcp-tray uninstall {id}`.",
                records::client_name(&id)
            )),
            None => hub.keyring.delete(&server.secret_ids(name))?,
        }
        notes.warnings.extend(records::knowing(&hub.home, name)?.iter().filter(|(_, it)| !it.servers.contains_key(name)).map(|(id, _)| {
            format!("{} has {name} too, and its entry will fail until you uninstall.", records::client_name(id))
        }));
        let had_guard = draft.config().guards.contains_key(name);
        notes.notes.extend(had_guard.then(|| "Its guard rails have gone with it.".into()));
        hub.catalog.forget(name);
        let _ = std::fs::remove_dir_all(hub.home.server_home(name));
        draft.remove_server(name);
        draft.save().map(|()| notes)
    })
}

pub async fn control(
    hub: Arc<Hub>,
    ControlServer { name, action }: ControlServer,
) -> Result<ServerInfo> {
    let info = || hub.registry.list(&hub.config()).into_iter().find(|server| server.name == name);
    let before = info().ok_or_else(|| hub.unknown_server(&name))?;
    let mut events = hub.events.subscribe();
    let stop = action == Control::Stop;
    if stop != (before.state == ServerState::Stopped) {
        let (hub, name) = (hub.clone(), name.clone());
        blocking(move || {
            hub.edit(|draft| {
                draft.set_stopped(&name, stop);
                draft.save()
            })
        })
        .await?;
    } else if action == Control::Restart || before.state == ServerState::Failing {
        // A token may have been changed in the keyring itself.
        hub.keyring.forget(&name);
        hub.registry.order(&name, |orders| orders.restarts += 1);
    } else {
        return Ok(before);
    }

    let has_settled = |now: &ServerInfo| {
        let all_up =
            now.up_since.is_some() && (now.url.is_some() || now.pids.len() == now.clients.len());
        let is_old = now.pids.iter().any(|pid| before.pids.contains(pid))
            || now.up_since.is_some_and(|since| Some(since) == before.up_since);
        !is_old && (stop || all_up || now.clients.is_empty() || now.error.is_some())
    };
    let settling = async {
        while !info().as_ref().is_none_or(has_settled) {
            let _ = events.recv().await;
        }
    };
    let _ = tokio::time::timeout(SETTLE, settling).await;
    Ok(info().unwrap_or(ServerInfo { state: ServerState::Idle, ..before }))
}

/// A folder as the caller means it.
pub fn absolute(caller: &Caller, folder: &str) -> String {
    let path = Path::new(&caller.cwd)
        .join(expand_home(folder, &caller.env.user_home().unwrap_or_default()));
    path.components().collect::<std::path::PathBuf>().to_string_lossy().into()
}
