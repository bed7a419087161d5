//! Carrying out an install or uninstall. The steps are ordered so that stopping after any of them
//! loses nothing: a token is never out of the client's file before it is in the keyring, nor out
//! of the keyring before it is back.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use api::{
    ClientChange, Code, Context, EntryAction, EntryChange, Environment, Error, Home, Result, Share,
};
use clients::{CLIENTS, Client, Install, Launcher, Record, Setting};
use config::{Draft, SecretId, Server};
use redact::Masker;

use crate::state::Hub;

/// A client's config file, as it was when it was opened.
pub struct ClientFile<'a> {
    hub: &'a Hub,
    client: &'static Client,
    path: PathBuf,
    text: Option<String>,
    record: Record,
    program: String,
    data_folder: Option<String>,
    pub share: Option<Share>,
}

fn record_path(home: &Home, client: &Client) -> PathBuf {
    home.backups().join(format!("{}.undo.json", client.id))
}

/// Refuses a name whose tokens uninstall still needs.
pub fn check_unclaimed(home: &Home, name: &str) -> Result<()> {
    for client in CLIENTS {
        if Record::load(&record_path(home, client))?.servers.contains_key(name) {
            let cause = format!("An entry in {} still goes by the name {name}.", client.name);
            return Err(Error::new(
                Code::ServerExists,
                cause,
                "Uninstall from that client first, or choose another name.",
            ));
        }
    }
    Ok(())
}

/// A client that has been given the server `name`.
pub fn borrower(home: &Home, name: &str) -> Option<&'static Client> {
    let has_it = |client: &&Client| {
        Record::load(&record_path(home, client)).is_ok_and(|it| it.given.contains(name))
    };
    CLIENTS.iter().find(has_it)
}

/// Gives the client whose file still leads to the server `name`. Any other forgets about it.
pub fn release(hub: &Hub, env: &Environment, name: &str) -> Result<Option<&'static Client>> {
    for client in CLIENTS {
        let (path, no_servers) = (record_path(&hub.home, client), BTreeMap::new());
        let mut record = Record::load(&path)?;
        if record.servers.remove(name).is_some() {
            let file = ClientFile::open(hub, client, env)?;
            let plan = clients::plan_uninstall(
                file.text.as_deref(),
                &file.setting(&no_servers),
                &HashMap::new(),
            )?;
            if plan.restored.iter().any(|(restored, _)| restored == name) {
                return Ok(Some(client));
            }
            record.save(&path)?;
        }
    }
    Ok(None)
}

/// Takes a value that install did not recognise as a token out of everything that install kept.
pub fn scrub(home: &Home, id: &SecretId, value: &str) -> Result<()> {
    let masker = Masker::new([value.to_owned()].into());
    for client in CLIENTS {
        let mut record = Record::load(&record_path(home, client))?;
        if record.reclassify(id) {
            record.save(&record_path(home, client))?;
            for backup in backups(home, client) {
                let text = std::fs::read_to_string(&backup).on_file("read", &backup)?;
                files::replace(&backup, clients::mask_backup(&text, &backup, &masker).as_bytes())?;
            }
        }
    }
    Ok(())
}

fn backups(home: &Home, client: &Client) -> impl Iterator<Item = PathBuf> {
    let (files, prefix) = (
        std::fs::read_dir(home.backups()).into_iter().flatten().flatten(),
        format!("{}.2", client.id),
    );
    files
        .filter(move |file| file.file_name().to_string_lossy().starts_with(&prefix))
        .map(|file| file.path())
}

impl<'a> ClientFile<'a> {
    pub fn open(hub: &'a Hub, client: &'static Client, env: &Environment) -> Result<Self> {
        let (home, path) = (&hub.home, client.config_file(env));
        Ok(Self {
            text: clients::read_file(&path)?,
            record: Record::load(&record_path(home, client))?,
            program: home.program().to_string_lossy().into(),
            data_folder: (!home.is_default(env)).then(|| home.root().to_string_lossy().into()),
            share: None,
            hub,
            client,
            path,
        })
    }

    fn setting<'b>(&'b self, servers: &'b BTreeMap<String, Server>) -> Setting<'b> {
        Setting {
            client: self.client,
            file: &self.path,
            program: &self.program,
            data_folder: self.data_folder.as_deref(),
            servers,
            record: &self.record,
            share: self.share.as_ref(),
        }
    }

    pub fn plan_install(&self, servers: &BTreeMap<String, Server>) -> Result<Install> {
        self.plan_with_keyring(servers, |_| self.hub.keyring.probe())
    }

    /// Plans to move the tokens, or to leave them if `try_keyring` fails.
    fn plan_with_keyring(
        &self,
        servers: &BTreeMap<String, Server>,
        try_keyring: impl FnOnce(&Install) -> Result<()>,
    ) -> Result<Install> {
        let plan =
            |keyring| clients::plan_install(self.text.as_deref(), &self.setting(servers), keyring);
        let moving = plan(true)?;
        if moving.imports.iter().all(|import| import.tokens.is_empty()) {
            return Ok(moving);
        }
        let Err(error) = try_keyring(&moving) else { return Ok(moving) };
        let mut leaving = plan(false)?;
        leaving.warnings.push(format!("Tokens stay in {}'s file. {error}", self.client.name));
        Ok(leaving)
    }

    pub fn install(
        &self,
        draft: &mut Draft,
        dry_run: bool,
        may_write: &dyn Fn() -> Result<()>,
    ) -> Result<(ClientChange, Vec<Launcher>)> {
        let servers = draft.config().servers.clone();
        let mut plan = self.plan_install(&servers)?;
        let mut backup = None;
        if !dry_run && plan.text.is_some() {
            may_write()?;
            plan = self.plan_with_keyring(&servers, |plan| {
                self.hub.keyring.write(
                    &plan
                        .imports
                        .iter()
                        .flat_map(|import| import.tokens.clone())
                        .collect::<Vec<_>>(),
                )
            })?;
            backup = self.back_up()?;
            plan.record.save(&record_path(&self.hub.home, self.client))?;
            plan.imports.iter().for_each(|import| draft.put_server(&import.name, &import.server));
            draft.save()?;
            self.replace(plan.text.as_deref())?;
        }
        let mut change = self.describe(plan.text.is_some(), plan.entries, plan.warnings);
        change.backup = backup.map(|path| path.to_string_lossy().into());
        Ok((change, plan.launchers))
    }

    pub fn uninstall(
        &self,
        draft: &mut Draft,
        dry_run: bool,
        may_write: &dyn Fn() -> Result<()>,
    ) -> Result<ClientChange> {
        let servers = draft.config().servers.clone();
        let plan =
            |tokens| clients::plan_uninstall(self.text.as_deref(), &self.setting(&servers), tokens);
        let no_tokens = HashMap::new();
        let preview = plan(&no_tokens)?;
        if dry_run || preview.text == self.text {
            return Ok(self.describe(preview.text != self.text, preview.entries, Vec::new()));
        }
        may_write()?;
        let ids = preview.secret_ids();
        let tokens = self.hub.keyring.read(&ids)?;
        let missing = ids.iter().filter(|id| !tokens.contains_key(id));
        let mut warnings: Vec<String> = missing
            .map(|id| {
                format!(
                    "The keyring has no {} for {}, so it is empty in the file.",
                    id.key, id.server
                )
            })
            .collect();
        let plan = plan(&tokens)?;
        self.replace(plan.text.as_deref())?;

        let mut obsolete = Vec::new();
        for (name, imported) in &self.record.servers {
            let is_restored = plan.restored.iter().any(|(restored, _)| restored == name);
            match servers.get(name) {
                Some(_) if let Some(other) = borrower(&self.hub.home, name) => {
                    warnings.push(format!("{name} stays saved in MCP Tray, as {} has it too.", other.name))
                }
                // It holds the only copy of what the user changed, or of an entry that is gone.
                Some(saved) if saved != imported || !is_restored => warnings.push(format!(
                    "{name} stays saved in MCP Tray, as it differs from what is in the file. `mcp-tray remove {name}` deletes it."
                )),
                _ => {
                    // Its guard rails stay, for the next install.
                    match draft.config().guards.contains_key(name) {
                        true => draft.put_server(name, &Server::default()),
                        false => draft.remove_server(name),
                    }
                    obsolete.extend(imported.secret_ids(name));
                }
            }
        }
        draft.save()?;
        for kept in backups(&self.hub.home, self.client)
            .filter(|_| warnings.is_empty())
            .chain([record_path(&self.hub.home, self.client)])
        {
            let _ = std::fs::remove_file(kept);
        }
        let deleted = self.hub.keyring.delete(&obsolete);
        warnings.extend(
            deleted
                .err()
                .map(|error| format!("Copies of the tokens are still in the keyring. {error}")),
        );
        let stranded = plan.entries.iter().filter(|entry| entry.action == EntryAction::Skip);
        warnings.extend(stranded.map(|entry| {
            format!(
                "{} could not be given back, and will fail. Write its entry again by hand.",
                entry.key
            )
        }));
        Ok(self.describe(true, plan.entries, warnings))
    }

    fn back_up(&self) -> Result<Option<PathBuf>> {
        let Some(text) = &self.text else { return Ok(None) };
        let stamp = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        let name =
            format!("{}.{stamp}.{}", self.client.id, clients::Format::of(&self.path).extension());
        let path = self.hub.home.backups().join(name);
        files::replace(
            &path,
            clients::without_tokens(text, &self.setting(&BTreeMap::new()), &self.hub.masker.get())?
                .as_bytes(),
        )?;
        Ok(Some(path))
    }

    fn replace(&self, text: Option<&str>) -> Result<()> {
        if clients::read_file(&self.path)? != self.text {
            let cause = format!(
                "{} changed while MCP Tray was working on it, so it was left alone.",
                self.path.display()
            );
            return Err(Error::new(Code::FileAccess, cause, "Try again."));
        }
        match text {
            Some(text) => files::replace(&self.path, text.as_bytes()),
            None => {
                std::fs::remove_file(files::link_target(&self.path)).on_file("remove", &self.path)
            }
        }
    }

    fn describe(
        &self,
        changes_file: bool,
        entries: Vec<EntryChange>,
        warnings: Vec<String>,
    ) -> ClientChange {
        ClientChange {
            client: self.client.name.into(),
            config_file: self.path.to_string_lossy().into(),
            changes_file,
            entries,
            backup: None,
            checks: Vec::new(),
            warnings,
        }
    }
}
