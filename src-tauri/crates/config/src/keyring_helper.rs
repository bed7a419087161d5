//! The process that talks to the OS keyring, started anew for each access.
//!
//! A process of its own can be given a deadline, which a call into a locked keyring cannot. It can
//! be given another D-Bus address, and it does not remember that an earlier access failed.

use serde::{Deserialize, Serialize};

/// The hidden subcommand of `mcp-tray` that calls [`run`].
pub const COMMAND: &str = "keyring-helper";
const SERVICE: &str = "mcp-tray";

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
    let actions: Vec<(String, Action)> = serde_json::from_reader(std::io::stdin().lock())?;
    let report: Report = actions.into_iter().map(|step| perform(step).map_err(classify)).collect();
    serde_json::to_writer(std::io::stdout().lock(), &report)
}

fn perform((account, action): (String, Action)) -> keyring::Result<Option<String>> {
    let entry = keyring::Entry::new(SERVICE, &account)?;
    let held = match action {
        Action::Read => entry.get_password().map(Some),
        Action::Write(value) => {
            entry.set_password(&value).and_then(|()| entry.get_password()).map(Some)
        }
        Action::Delete => entry.delete_credential().map(|()| None),
    };
    match held {
        Err(keyring::Error::NoEntry) => Ok(None),
        held => held,
    }
}

fn classify(error: keyring::Error) -> Failure {
    match (keyring::Entry::store_status(), error) {
        (Err(no_store), _) => Failure::Absent(no_store.to_string()),
        (_, keyring::Error::NoStorageAccess(refusal)) => Failure::Locked(refusal.to_string()),
        (_, other) => Failure::Absent(other.to_string()),
    }
}
