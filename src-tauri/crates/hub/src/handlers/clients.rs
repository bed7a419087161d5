use std::sync::Arc;
use std::time::Duration;

use api::EntryAction::{Add, Keep, Mend, Wrap};
use api::requests::{ChangeClient, Event};
use api::{
    ClientChange, ClientInfo, ClientState, Code, Environment, Error, Operation, Result, Share,
};
use clients::{CLIENTS, Client};

use super::check::check_all;
use super::install::ClientFile;
use crate::blocking;
use crate::state::Hub;

const EXIT_POLL: Duration = Duration::from_millis(250);
const EXIT_POLLS: usize = 8;

pub fn list(hub: &Hub, env: &Environment) -> Vec<ClientInfo> {
    let describe = |client: &'static Client| {
        let present = client.is_present(env);
        let preview = ClientFile::open(hub, client, env)
            .and_then(|file| file.plan_install(&hub.config().servers));
        let (servers, given) = preview.as_ref().map_or_else(
            |_| Default::default(),
            |plan| {
                let wrapped = |name: &&String| {
                    plan.imports
                        .iter()
                        .any(|it| it.name == **name && !hub.config().servers.contains_key(*name))
                };
                (
                    plan.routed.iter().filter(|it| !wrapped(it)).cloned().collect(),
                    plan.record.given.iter().cloned().collect(),
                )
            },
        );
        let (entries, warnings, error) = match preview {
            Ok(plan) => (plan.entries, plan.warnings, None),
            Err(error) => (Vec::new(), Vec::new(), Some(error)),
        };
        let any = |action| entries.iter().any(|entry| entry.action == action);
        let state = match (any(Keep) || any(Mend), any(Add) || any(Wrap) || any(Mend)) {
            _ if error.is_some() => ClientState::Unreadable,
            (true, true) => ClientState::Partial,
            (true, false) => ClientState::Installed,
            (false, _) if present => ClientState::NotInstalled,
            (false, _) => ClientState::NotFound,
        };
        ClientInfo {
            id: client.id.into(),
            name: client.name.into(),
            present,
            running: client.is_running(env),
            state,
            config_file: client.config_file(env).to_string_lossy().into(),
            entries,
            servers,
            given,
            not_covered: client.not_covered.into(),
            warnings,
            error,
        }
    };
    CLIENTS.iter().map(describe).collect()
}

pub async fn change(
    hub: Arc<Hub>,
    env: Environment,
    request: ChangeClient,
) -> Result<ClientChange> {
    let client = Client::find(&request.client)?;
    let (editor, editor_env, share) = (hub.clone(), env.clone(), request.share.clone());
    let (mut change, launchers) = blocking(move || {
        editor.edit(|draft| {
            let mut file = ClientFile::open(&editor, client, &editor_env)?;
            share
                .iter()
                .filter(|it| it.has)
                .try_for_each(|it| super::servers::saved(draft, &it.server).map(drop))?;
            file.share = share;
            let may_write = || match client.is_running(&editor_env) {
                false => Ok(()),
                true => Err(Error::new(
                    Code::ClientRunning,
                    format!("{} is running, and would overwrite the change.", client.name),
                    "Quit it fully, from its menu or tray icon.",
                )),
            };
            match request.operation {
                Operation::Install => file.install(draft, request.dry_run, &may_write),
                Operation::Uninstall => {
                    Ok((file.uninstall(draft, request.dry_run, &may_write)?, Vec::new()))
                }
            }
        })
    })
    .await?;
    if !request.dry_run {
        if change.changes_file {
            hub.audit.note(&match (request.operation, &request.share) {
                (_, Some(Share { server, has: true })) => {
                    format!("Gave {server} to {}.", client.name)
                }
                (_, Some(Share { server, .. })) => format!("Took {server} from {}.", client.name),
                (Operation::Install, _) => format!("Installed into {}.", client.name),
                (Operation::Uninstall, _) => format!("Uninstalled from {}.", client.name),
            });
        }
        let _ = hub.events.send(Event::Clients);
        if request.share.is_none() {
            change.checks = check_all(&hub, client, &env, launchers).await;
        }
    }
    Ok(change)
}

/// No system tells us when an unrelated program quits, so this looks, but only while asked.
pub fn await_exit(env: &Environment, client: &str) -> Result<bool> {
    let client = Client::find(client)?;
    Ok((0..EXIT_POLLS).any(|_| {
        std::thread::sleep(EXIT_POLL);
        !client.is_running(env)
    }))
}
