//! Carrying out an install or uninstall. The steps are ordered so that stopping after any of them
//! loses nothing: a token is never out of the client's file before it is in the keyring, nor out
//! of the keyring before it is back.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use api::{ClientChange, Code, Context, EntryAction, EntryChange, Environment, Error, Result};
use clients::{FileLock, Install, Instance, Launcher, Only, Reach, Record, Setting, Uninstall};
use config::{Draft, Server};

use super::records;
use crate::state::Hub;

/// A client's config file, as it was when it was opened.
pub struct ClientFile<'a> {
    hub: &'a Hub,
    instance: &'a Instance,
    env: &'a Environment,
    text: Option<String>,
    record: Record,
    program: String,
    data_folder: Option<String>,
    pub only: Option<Only<'a>>,
    pub reach: Reach<'a>,
}

/// Gives the client whose file still leads to the server `name`. Any other forgets about it.
pub fn release(hub: &Hub, env: &Environment, name: &str) -> Result<Option<String>> {
    for (id, mut record) in records::knowing(&hub.home, name)? {
        if record.servers.remove(name).is_some() {
            if let Ok(instance) = Instance::find(&id, env) {
                let (file, no_servers) = (ClientFile::open(hub, &instance, env)?, BTreeMap::new());
                let plan = clients::plan_uninstall(
                    file.text.as_deref(),
                    &file.setting(&no_servers),
                    &HashMap::new(),
                )?;
                if plan.restored.iter().any(|(restored, _)| restored == name) {
                    return Ok(Some(id));
                }
            }
            record.save(&records::path(&hub.home, &id))?;
        }
    }
    Ok(None)
}

impl<'a> ClientFile<'a> {
    pub fn open(hub: &'a Hub, instance: &'a Instance, env: &'a Environment) -> Result<Self> {
        let home = &hub.home;
        Ok(Self {
            text: clients::read_file(&instance.file)?,
            record: Record::load(&records::path(home, &instance.id))?,
            program: home.program().to_string_lossy().into(),
            data_folder: (!home.is_default(env)).then(|| home.root().to_string_lossy().into()),
            only: None,
            reach: Reach::Remembered,
            hub,
            instance,
            env,
        })
    }

    fn setting<'b>(&'b self, servers: &'b BTreeMap<String, Server>) -> Setting<'b> {
        Setting {
            client: self.instance.client,
            file: &self.instance.file,
            program: &self.program,
            data_folder: self.data_folder.as_deref(),
            servers,
            record: &self.record,
            only: self.only,
            reach: self.reach,
        }
    }

    pub fn may_write(&self) -> Result<()> {
        if !self.instance.client.is_running(self.env) {
            return Ok(());
        }
        Err(Error::new(
            Code::ClientRunning,
            format!("{} is running, and would overwrite the change.", self.instance.name),
            "Quit it fully, from its menu or tray icon.",
        ))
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
        if moving.imports.iter().chain(&moving.remotes).all(|import| import.tokens.is_empty()) {
            return Ok(moving);
        }
        let Err(error) = try_keyring(&moving) else { return Ok(moving) };
        let mut leaving = plan(false)?;
        leaving.warnings.push(format!("Tokens stay in {}'s file. {error}", self.instance.name));
        Ok(leaving)
    }

    pub fn install(
        &self,
        draft: &mut Draft,
        dry_run: bool,
    ) -> Result<(ClientChange, Vec<Launcher>)> {
        let (servers, home, id) =
            (draft.config().servers.clone(), &self.hub.home, &self.instance.id);
        let may_write = (!dry_run).then(|| self.may_write());
        let plan = self.plan_with_keyring(&servers, |plan| {
            let (keyring, imports) = (&self.hub.keyring, plan.imports.iter());
            let tokens = Vec::from_iter(imports.flat_map(|import| import.tokens.clone()));
            let will_write = matches!(may_write, Some(Ok(()))) && plan.text.is_some();
            // Writing nothing succeeds even with no keyring.
            if will_write && !tokens.is_empty() { keyring.write(&tokens) } else { keyring.probe() }
        })?;
        let mut backup = None;
        if let Some(may_write) = may_write.filter(|_| plan.text.is_some()) {
            may_write?;
            backup = self.back_up()?;
        }
        if !dry_run && (plan.text.is_some() || plan.record != self.record) {
            plan.record.save(&records::path(home, id))?;
            plan.imports.iter().for_each(|import| draft.put_server(&import.name, &import.server));
            draft.save()?;
        }
        if !dry_run && plan.text.is_some() {
            files::replace(&records::awaited_mark(home, id), b"")?;
            self.replace(plan.text.as_deref())?;
        }
        let mut change = self.describe(plan.text.is_some(), plan.entries, plan.warnings);
        change.backup = backup.map(|path| path.to_string_lossy().into());
        Ok((change, plan.launchers))
    }

    pub fn uninstall(&self, draft: &mut Draft, dry_run: bool) -> Result<ClientChange> {
        let servers = draft.config().servers.clone();
        let plan =
            |tokens| clients::plan_uninstall(self.text.as_deref(), &self.setting(&servers), tokens);
        let no_tokens = HashMap::new();
        let preview = plan(&no_tokens)?;
        let (changes_file, home, id) =
            (preview.text != self.text, &self.hub.home, &self.instance.id);
        if dry_run || !(changes_file || records::path(home, id).exists()) {
            return Ok(self.describe(changes_file, preview.entries, Vec::new()));
        }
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
        let plan = if tokens.is_empty() { preview } else { plan(&tokens)? };
        if changes_file {
            self.may_write()?;
            self.replace(plan.text.as_deref())?;
        }
        self.forget(draft, &plan, &mut warnings)?;
        let stranded = plan.entries.iter().filter(|entry| entry.action == EntryAction::Skip);
        warnings.extend(stranded.map(|entry| {
            format!(
                "{} could not be given back, and will fail. Write its entry again by hand.",
                entry.key
            )
        }));
        Ok(self.describe(changes_file, plan.entries, warnings))
    }

    /// Removes what install saved, now that the file has it back.
    fn forget(
        &self,
        draft: &mut Draft,
        plan: &Uninstall,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let (home, id, mut obsolete) = (&self.hub.home, &self.instance.id, Vec::new());
        let mut records = records::all(home)?;
        for (name, imported) in &self.record.servers {
            let is_in_file =
                plan.restored.iter().any(|(it, _)| it == name) || self.record.awaits_sign_in(name);
            let other =
                records.iter_mut().find(|(other, record)| other != id && record.knows(name));
            match (draft.config().servers.get(name).cloned(), other) {
                // It goes with the last client that shares it.
                (Some(_), Some((other, record))) if imported.url.is_some() && !record.given.contains(name) => {
                    record.servers.insert(name.clone(), imported.clone());
                    record.save(&records::path(home, other))?;
                }
                (Some(_), Some((other, _))) => warnings.push(format!(
                    "{name} stays saved in MCP Tray, as {} has it too.", records::client_name(other)
                )),
                // It holds the only copy of what the user changed, or of an entry that is gone.
                (Some(saved), _) if saved.signed_out() != *imported || !is_in_file => warnings.push(format!(
                    "{name} stays saved in MCP Tray, as it differs from what is in the file. `mcp-tray remove {name}` deletes it."
                )),
                (saved, _) => {
                    draft.leave_guard(name, self.record.first_names.get(name).unwrap_or(name));
                    obsolete.extend(saved.as_ref().unwrap_or(imported).secret_ids(name));
                }
            }
        }
        draft.save()?;
        let backups = records::backups(home, id).into_iter().filter(|_| warnings.is_empty());
        for kept in backups.chain([records::awaited_mark(home, id), records::path(home, id)]) {
            let _ = std::fs::remove_file(kept);
        }
        if let Err(error) = self.hub.keyring.delete(&obsolete) {
            warnings.push(format!("Copies of the tokens are still in the keyring. {error}"));
        }
        Ok(())
    }

    fn back_up(&self) -> Result<Option<PathBuf>> {
        let Some(text) = &self.text else { return Ok(None) };
        let stamp = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        let name = format!(
            "{}.{stamp}.{}",
            self.instance.id,
            clients::Format::of(&self.instance.file).extension()
        );
        let path = self.hub.home.backups().join(name);
        files::replace(
            &path,
            clients::without_tokens(text, &self.setting(&BTreeMap::new()), &self.hub.masker.get())?
                .as_bytes(),
        )?;
        Ok(Some(path))
    }

    fn replace(&self, text: Option<&str>) -> Result<()> {
        let _lock = self
            .instance
            .client
            .locks_file
            .then(|| FileLock::take(&self.instance.file))
            .transpose()?;
        if clients::read_file(&self.instance.file)? != self.text {
            let cause = format!(
                "{} changed while MCP Tray was working on it, so it was left alone.",
                self.instance.file.display()
            );
            return Err(Error::new(Code::FileAccess, cause, "Try again."));
        }
        match text {
            Some(text) => files::replace(&self.instance.file, text.as_bytes()),
            None => std::fs::remove_file(files::link_target(&self.instance.file))
                .on_file("remove", &self.instance.file),
        }
    }

    fn describe(
        &self,
        changes_file: bool,
        entries: Vec<EntryChange>,
        warnings: Vec<String>,
    ) -> ClientChange {
        ClientChange {
            client: self.instance.name.clone(),
            config_file: self.instance.file.to_string_lossy().into(),
            changes_file,
            entries,
            backup: None,
            checks: Vec::new(),
            warnings,
        }
    }
}
