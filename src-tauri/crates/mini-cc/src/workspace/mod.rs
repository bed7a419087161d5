//! The working folder: keeping hold of it, reading from it, and noticing its changes.

mod changes;
mod contents;

use std::path::PathBuf;
use std::sync::Arc;

use api::{Code, Context, Error, Result};
use cap_std::fs::Dir;
pub use changes::Changed;
pub use contents::Contents;
use parking_lot::Mutex;
use same_file::Handle;

use self::changes::{Feed, Watch};
use crate::setup::Setup;
use files::resolve;

/// One folder. If it is deleted or replaced, another `Workspace` takes over its path.
pub struct Workspace {
    pub path: PathBuf,
    /// Paths opened through this cannot lead out, whatever links a run makes meanwhile.
    folder: Dir,
    identity: Handle,
    watch: Watch,
}

pub struct Workspaces {
    setup: Arc<Setup>,
    current: Mutex<Option<Arc<Workspace>>>,
    feed: Arc<Feed>,
}

impl Workspaces {
    pub fn new(setup: Arc<Setup>) -> Self {
        Self { setup, current: Mutex::default(), feed: Arc::default() }
    }

    /// The folder that is at the path now. It is made if it is missing.
    pub fn current(&self) -> Result<Arc<Workspace>> {
        let (path, mut current) = (&self.setup.grants()?.workdir, self.current.lock());
        let is_there = |known: &&Arc<Workspace>| {
            Handle::from_path(path).is_ok_and(|now| now == known.identity)
        };
        if let Some(workspace) = current.as_ref().filter(is_there) {
            return Ok(workspace.clone());
        }
        if resolve(path) != *path {
            let cause = format!("{} has been replaced by a link.", path.display());
            return Err(Error::new(
                Code::WorkdirRefused,
                cause,
                "Remove the link, or run `mcp-tray restart mini-cc` to follow it.",
            ));
        }
        std::fs::create_dir_all(path).on_file("create", path)?;
        let workspace = Workspace {
            folder: Dir::open_ambient_dir(path, cap_std::ambient_authority())
                .on_file("open", path)?,
            identity: Handle::from_path(path).on_file("open", path)?,
            watch: Watch::new(path, self.feed.clone()).on_file("watch", path)?,
            path: path.clone(),
        };
        Ok(current.insert(workspace.into()).clone())
    }

    /// Waits for a burst of changes. There is one listener.
    pub async fn changed(&self) -> Changed {
        let changed = self.feed.next().await;
        // A folder that has taken the place of the old one needs watching too.
        if self.setup.grants().is_ok_and(|grants| grants.workdir.is_dir()) {
            let _ = self.current();
        }
        changed
    }
}
