//! What installs have left in the backups folder, by client.

use std::path::PathBuf;

use api::{Code, Context, Error, Home, Result};
use clients::{Client, Record};
use config::SecretId;
use redact::Masker;

const RECORD: &str = ".undo.json";
/// An empty file, from when we change a client's file until that client connects.
const AWAITED: &str = ".awaited";

pub fn path(home: &Home, id: &str) -> PathBuf {
    home.backups().join(format!("{id}{RECORD}"))
}

pub fn awaited_mark(home: &Home, id: &str) -> PathBuf {
    home.backups().join(format!("{id}{AWAITED}"))
}

fn file_names(home: &Home) -> impl Iterator<Item = String> + use<> {
    let files = std::fs::read_dir(home.backups()).into_iter().flatten().flatten();
    files.filter_map(|file| file.file_name().into_string().ok())
}

fn ids(home: &Home, suffix: &str) -> Vec<String> {
    file_names(home).filter_map(|name| Some(name.strip_suffix(suffix)?.to_owned())).collect()
}

pub fn awaited(home: &Home) -> Vec<String> {
    ids(home, AWAITED)
}

pub fn backups(home: &Home, id: &str) -> Vec<PathBuf> {
    let stamped = file_names(home).filter(|name| name.starts_with(&format!("{id}.2")));
    stamped.map(|name| home.backups().join(name)).collect()
}

pub fn client_name(id: &str) -> &str {
    Client::of(id).map_or(id, |client| client.name)
}

pub fn all(home: &Home) -> Result<Vec<(String, Record)>> {
    let load = |id: String| Record::load(&path(home, &id)).map(|record| (id, record));
    ids(home, RECORD).into_iter().map(load).collect()
}

/// The clients that have, or should have, an entry for this server.
pub fn knowing(home: &Home, server: &str) -> Result<Vec<(String, Record)>> {
    let mut all = all(home)?;
    all.retain(|(_, record)| record.knows(server));
    Ok(all)
}

/// Refuses a name whose tokens uninstall still needs.
pub fn check_unclaimed(home: &Home, name: &str) -> Result<()> {
    let owner = knowing(home, name)?.into_iter().find(|(_, it)| it.servers.contains_key(name));
    owner.map_or(Ok(()), |(id, _)| {
        Err(Error::new(
            Code::ServerExists,
            format!("An entry in {} still goes by the name {name}.", client_name(&id)),
            "Uninstall from that client first, or choose another name.",
        ))
    })
}

/// Takes a value that install did not recognise as a token out of everything that install kept.
pub fn scrub(home: &Home, secret: &SecretId, value: &str) -> Result<()> {
    let masker = Masker::new([value.to_owned()].into());
    for (id, mut record) in knowing(home, &secret.server)? {
        if record.reclassify(secret) {
            record.save(&path(home, &id))?;
            for backup in backups(home, &id) {
                let text = std::fs::read_to_string(&backup).on_file("read", &backup)?;
                files::replace(&backup, clients::mask_backup(&text, &backup, &masker).as_bytes())?;
            }
        }
    }
    Ok(())
}
