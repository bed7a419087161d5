use std::fs::File;
use std::io::{self, PipeReader};
use std::path::Path;

use api::Environment;

use crate::platform;

/// Tells [`settle_daemon`](crate::settle_daemon) that it has yet to do its part.
pub const UNSETTLED: &str = "MCP_TRAY_UNSETTLED";

/// A program that outlives its starter, and holds nothing of its starter's open. It must call
/// [`settle_daemon`](crate::settle_daemon) before anything else.
pub struct Daemon<'a> {
    pub program: &'a Path,
    pub args: &'a [&'a str],
    /// Its whole environment.
    pub env: Environment,
    pub cwd: &'a Path,
    pub stderr: Option<File>,
}

impl Daemon<'_> {
    /// Gives its stdout.
    pub fn start(mut self) -> io::Result<PipeReader> {
        self.env.set(UNSETTLED, "1");
        let (reader, stdout) = io::pipe()?;
        platform::start_daemon(self, stdout).map(|()| reader)
    }
}

/// Completes when this process is asked to end.
pub async fn termination() {
    #[cfg(unix)]
    if let Ok(mut signal) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        signal.recv().await;
        return;
    }
    std::future::pending().await
}
