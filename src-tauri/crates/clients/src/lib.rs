//! MCP clients' config files: where they are, and how to route their entries through the hub and
//! back. Planning is pure: it takes a file's text and gives the new text.

mod backup;
mod catalog;
mod client;
mod document;
mod editor;
mod entry;
#[cfg(test)]
mod format_tests;
mod install;
mod instance;
mod lock;
mod pasted;
mod places;
mod record;
mod remote_entry;
#[cfg(test)]
mod remote_tests;
mod render;
mod running;
mod sections;
#[cfg(test)]
mod tests;
mod uninstall;

use std::collections::BTreeMap;
use std::path::Path;

pub use backup::{mask_backup, without_tokens};
pub use catalog::CLIENTS;
pub use client::Client;
pub use document::{Format, read_file};
pub use install::{Import, Install, Launcher, Only, Reach, UNKNOWN_SERVER, plan_install};
pub use instance::Instance;
pub use lock::FileLock;
pub use pasted::read_pasted;
pub use record::Record;
pub use uninstall::{Uninstall, plan_uninstall};

/// What planning needs to know besides the file's text.
pub struct Setting<'a> {
    pub client: &'a Client,
    pub file: &'a Path,
    /// The `mcp-tray` that entries should launch.
    pub program: &'a str,
    /// The data folder, if the client would not find it by itself.
    pub data_folder: Option<&'a str>,
    pub servers: &'a BTreeMap<String, config::Server>,
    pub record: &'a Record,
    /// A change to make in place of a whole install.
    pub only: Option<Only<'a>>,
    pub reach: Reach<'a>,
}
