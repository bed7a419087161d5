//! The owner's side of a confined tree.

use std::path::PathBuf;

use api::{Context, Result};
use ipc::{Line, Link};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio::process::{Child, ChildStderr, ChildStdout};

use crate::{Policy, Program, platform, unavailable};

/// The keeper's instructions, as the first line of its control channel.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub policy: Policy,
    pub program: Program,
    pub temp: PathBuf,
}

/// How a tree ended. By then no process of it is left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    Exceeded(Limit),
    /// By [`Confined::stop`].
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Limit {
    Memory,
    Processes,
    FileSize,
}

/// Dropping this ends the tree and removes its temp folder.
pub struct Confined {
    control: Link,
    _keeper: Child,
}

impl Confined {
    /// A private folder to fill before [`start`](Self::start).
    pub fn temp_folder() -> Result<TempDir> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder
            .prefix("mcp-tray-run-")
            .tempdir()
            .on_file("create a folder in", &std::env::temp_dir())
    }

    pub async fn start(
        policy: Policy,
        program: Program,
        temp: TempDir,
    ) -> Result<(Self, ChildStdout, ChildStderr)> {
        let (mut keeper, mut control) = platform::start_keeper().map_err(unavailable)?;
        let job = Job { policy, program, temp: temp.path().to_owned() };
        control.send(&job).await.map_err(unavailable)?;
        // The keeper removes it, even if this process is killed.
        let _ = temp.keep();
        let (stdout, stderr) =
            keeper.stdout.take().zip(keeper.stderr.take()).expect("both are piped");
        Ok((Self { control, _keeper: keeper }, stdout, stderr))
    }

    /// Safe to cancel.
    pub async fn wait(&mut self) -> Result<End> {
        let Some(Line::Whole(report)) = self.control.lines.next().await else {
            return Err(unavailable("its keeper process was ended"));
        };
        serde_json::from_slice::<Result<End, String>>(&report)
            .map_err(unavailable)?
            .map_err(unavailable)
    }

    pub async fn stop(&mut self) -> Result<End> {
        self.control.outbox.close();
        self.wait().await
    }
}
