mod check;
pub mod file;
pub mod records;
pub mod snippets;

use std::sync::Arc;
use std::time::Duration;

use api::EntryAction::{Add, Mend, Wrap};
use api::requests::{ChangeClient, Event};
use api::{Caller, ClientChange, ClientInfo, ClientState, Environment, Operation, Result, Share};
use clients::{Client, Install, Instance, Only, Reach};

use self::check::Checker;
use self::file::ClientFile;
use crate::blocking;
use crate::state::Hub;

const EXIT_POLL: Duration = Duration::from_millis(250);
const EXIT_POLLS: usize = 8;

pub fn list(hub: &Hub, env: &Environment) -> Vec<ClientInfo> {
    Instance::all(env).into_iter().map(|instance| describe(hub, env, instance)).collect()
}

fn describe(hub: &Hub, env: &Environment, instance: Instance) -> ClientInfo {
    let (config, present) = (hub.config(), instance.is_present(env));
    let (plan, error) = match ClientFile::open(hub, &instance, env)
        .and_then(|it| it.plan_install(&config.servers))
    {
        Ok(plan) => (plan, None),
        Err(error) => (Install::default(), Some(error)),
    };
    // A client that has overwritten every entry of ours was installed all the same.
    let was_installed = !plan.found.is_empty() || records::path(&hub.home, &instance.id).exists();
    let has_work = plan.entries.iter().any(|entry| [Add, Wrap, Mend].contains(&entry.action));
    let state = match (was_installed, has_work) {
        _ if error.is_some() => ClientState::Unreadable,
        _ if !present => ClientState::NotFound,
        (true, true) => ClientState::Partial,
        (true, false) => ClientState::Installed,
        (false, _) => ClientState::NotInstalled,
    };
    let is_lost =
        |name: &&String| !plan.routed.contains(*name) && config.servers.contains_key(*name);
    ClientInfo {
        running: instance.client.is_running(env),
        awaited: !plan.found.is_empty() && records::awaited_mark(&hub.home, &instance.id).exists(),
        config_file: instance.file.to_string_lossy().into(),
        not_covered: instance.client.not_covered.into(),
        lost: plan.record.names().into_iter().filter(is_lost).cloned().collect(),
        given: plan.record.given.into_iter().collect(),
        servers: plan.found.into_iter().collect(),
        entries: plan.entries,
        warnings: plan.warnings,
        id: instance.id,
        name: instance.name,
        present,
        state,
        error,
    }
}

pub async fn change(hub: Arc<Hub>, caller: Caller, request: ChangeClient) -> Result<ClientChange> {
    let ChangeClient { client, operation, dry_run, share } = request;
    let instance = Instance::find(&client, &caller.env)?;
    let is_whole_install = operation == Operation::Install && share.is_none() && !dry_run;
    let mut checker = Checker::new(&hub, &caller, &instance);
    let tried = if is_whole_install { checker.try_remotes().await? } else { Vec::new() };

    let editor = hub.clone();
    let (mut change, launchers) = blocking(move || {
        editor.edit(|draft| {
            if let Some(Share { server, has: true }) = &share {
                super::servers::saved(draft, server)?;
            }
            let mut file = ClientFile::open(&editor, &instance, &caller.env)?;
            file.only = share.as_ref().map(Only::Share);
            file.reach = if dry_run { Reach::Assumed } else { Reach::Tried(&tried) };
            let (change, launchers) = match operation {
                Operation::Install => file.install(draft, dry_run)?,
                Operation::Uninstall => (file.uninstall(draft, dry_run)?, Vec::new()),
            };
            if change.changes_file && !dry_run {
                editor.audit.note(&account(operation, share.as_ref(), &instance.name));
            }
            Ok((change, launchers))
        })
    })
    .await?;
    if !dry_run {
        let _ = hub.events.send(Event::Clients);
    }
    if is_whole_install {
        change.checks = checker.launch_all(launchers).await;
    }
    Ok(change)
}

fn account(operation: Operation, share: Option<&Share>, client: &str) -> String {
    match (operation, share) {
        (_, Some(Share { server, has: true })) => format!("Gave {server} to {client}."),
        (_, Some(Share { server, .. })) => format!("Took {server} from {client}."),
        (Operation::Install, _) => format!("Installed into {client}."),
        (Operation::Uninstall, _) => format!("Uninstalled from {client}."),
    }
}

/// Notes that a client has given this name in a handshake.
pub fn arrived(hub: &Hub, name: &str) {
    for id in records::awaited(&hub.home) {
        if Client::of(&id).is_some_and(|client| client.goes_by(name))
            && std::fs::remove_file(records::awaited_mark(&hub.home, &id)).is_ok()
        {
            let _ = hub.events.send(Event::Clients);
        }
    }
}

/// No system tells us when an unrelated program quits, so this looks, but only while asked.
pub fn await_exit(env: &Environment, client: &str) -> Result<bool> {
    let client = Instance::find(client, env)?.client;
    Ok((0..EXIT_POLLS).any(|_| {
        std::thread::sleep(EXIT_POLL);
        !client.is_running(env)
    }))
}
