//! The process that talks to the OS keyring, started anew for each access.
//!
//! A process of its own can be given a deadline, which a call into a locked keyring cannot. It can
//! be given another D-Bus address, and it does not remember that an earlier access failed.

use serde::{Deserialize, Serialize};

use crate::parts;

/// The hidden subcommand of `mcp-tray` that calls [`run`].
pub const COMMAND: &str = "keyring-helper";
const SERVICE: &str = "mcp-tray";
/// Windows holds 1,280 UTF-16 units in a credential.
const ITEM_UNITS: usize = if cfg!(windows) { 1200 } else { usize::MAX };

#[derive(Serialize, Deserialize)]
pub(crate) enum Action {
    Read,
    Write(String),
    Delete,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Failure {
    Locked(String),
    Absent(String),
}

/// What each item holds after its action.
pub(crate) type Report = Result<Vec<Option<String>>, Failure>;

/// Reads a list of accounts and actions from stdin, and writes a report to stdout.
pub fn run() -> serde_json::Result<()> {
    let mut input = serde_json::Deserializer::from_reader(std::io::stdin());
    let actions = Vec::<(String, Action)>::deserialize(&mut input)?;
    // A killed hub sets no deadline, and a locked keyring may never answer.
    std::thread::spawn(move || {
        let _ = input.end();
        std::process::exit(1)
    });
    let report: Report = actions.into_iter().map(|step| perform(step).map_err(classify)).collect();
    serde_json::to_writer(std::io::stdout().lock(), &report)
}

fn perform((account, action): (String, Action)) -> keyring::Result<Option<String>> {
    match action {
        Action::Read => {}
        Action::Write(value) => parts::write(&Os, &account, Some(&value), ITEM_UNITS)?,
        Action::Delete => parts::write(&Os, &account, None, ITEM_UNITS)?,
    }
    parts::read(&Os, &account, ITEM_UNITS)
}

struct Os;

impl parts::Items for Os {
    fn get(&self, account: &str) -> keyring::Result<Option<String>> {
        match keyring::Entry::new(SERVICE, account)?.get_password() {
            Err(keyring::Error::NoEntry) => Ok(None),
            held => held.map(Some),
        }
    }

    /// In place: a new Keychain item would ask for the password again.
    fn set(&self, account: &str, value: &str) -> keyring::Result<()> {
        keyring::Entry::new(SERVICE, account)?.set_password(value)
    }

    fn delete(&self, account: &str) -> keyring::Result<bool> {
        match keyring::Entry::new(SERVICE, account)?.delete_credential() {
            Err(keyring::Error::NoEntry) => Ok(false),
            deleted => deleted.map(|()| true),
        }
    }
}

fn classify(error: keyring::Error) -> Failure {
    match (keyring::Entry::store_status(), error) {
        (Err(no_store), _) => Failure::Absent(no_store.to_string()),
        (_, keyring::Error::NoStorageAccess(refusal)) => Failure::Locked(refusal.to_string()),
        // A Mac always has a Keychain. This is a prompt that was refused, or could not be shown.
        (_, keyring::Error::PlatformFailure(refusal)) if cfg!(target_os = "macos") => {
            Failure::Locked(refusal.to_string())
        }
        (_, other) => Failure::Absent(other.to_string()),
    }
}
