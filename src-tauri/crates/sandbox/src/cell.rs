//! The owner's side of a confined tree.

use std::path::{Path, PathBuf};

use api::{Context, Result};
use ipc::{Line, Link};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, ChildStdout};

use crate::protocol::{Job, PROGRAM_FOLDER, Report};
use crate::{End, Policy, Program, Start, platform, unavailable};

const READ_SIZE: usize = 32 * 1024;
/// More than a pipe can be made to hold, so that a flood cannot keep a drain going.
const MOST_READS: usize = 64;

/// A cell's folder before it starts. Its program can read the files, and never change them.
pub struct Kit {
    cell: TempDir,
    files: PathBuf,
}

impl Kit {
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let cell = builder
            .prefix("mcp-tray-")
            .tempdir()
            .on_file("create a folder in", &std::env::temp_dir())?;
        let files = cell.path().join(PROGRAM_FOLDER);
        std::fs::create_dir(&files).on_file("create", &files)?;
        Ok(Self { cell, files })
    }

    pub fn files(&self) -> &Path {
        &self.files
    }

    /// Gives its folder, which a keeper must now remove.
    pub(crate) fn keep(self) -> PathBuf {
        self.cell.keep()
    }
}

pub enum Output<'a> {
    Stdout(&'a [u8]),
    Stderr(&'a [u8]),
    Attachment(String),
}

/// A confined program. Dropping this ends its tree and removes its folder.
pub struct Cell {
    files: PathBuf,
    start: Start,
    control: Link,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    buffers: [Vec<u8>; 2],
    _keeper: Child,
}

impl Cell {
    pub async fn start(policy: Policy, program: Program, kit: Kit) -> Result<Self> {
        let (mut keeper, mut control) = platform::start_keeper().map_err(unavailable)?;
        let start = program.start;
        control
            .send(&Job { policy, program, cell: kit.cell.path().to_owned() })
            .await
            .map_err(unavailable)?;
        // The keeper removes it, even if this process is killed.
        let files = kit.files.clone();
        kit.keep();
        let (stdout, stderr, buffers) =
            (keeper.stdout.take(), keeper.stderr.take(), [(); 2].map(|()| vec![0; READ_SIZE]));
        Ok(Self { files, start, control, stdout, stderr, buffers, _keeper: keeper })
    }

    /// The kit's files, which may be changed between runs.
    pub fn files(&self) -> &Path {
        &self.files
    }

    /// Waits for a warm worker. What it printed while warming up is dropped.
    pub async fn ready(&mut self) -> Result<()> {
        match self.next_report(&mut |_| {}).await? {
            Report::Ready => Ok(()),
            _ => Err(unavailable("its program ended while warming up")),
        }
    }

    /// Follows one run to its end, or until `stop` completes, which also ends the cell.
    pub async fn run(
        &mut self,
        stop: impl Future<Output = ()>,
        mut take: impl FnMut(Output),
    ) -> Result<End> {
        if self.start != Start::AtOnce && self.control.send(&"go").await.is_err() {
            return Ok(End::NotBegun);
        }
        let (mut stop, mut is_stopping) = (std::pin::pin!(stop), false);
        loop {
            tokio::select! {
                report = self.next_report(&mut take) => match report? {
                    Report::Attachment(text) => take(Output::Attachment(text)),
                    // The cell is ending too, even if the run got there first.
                    Report::Ended(_) if is_stopping => return Ok(End::Stopped),
                    Report::Ended(end) => return Ok(end),
                    _ => {}
                },
                () = &mut stop, if !is_stopping => {
                    self.control.outbox.close();
                    is_stopping = true;
                }
            }
        }
    }

    /// Passes on all output that came before the report. Safe to cancel.
    async fn next_report(&mut self, take: &mut impl FnMut(Output)) -> Result<Report> {
        let Self { control, stdout, stderr, buffers: [out, err], .. } = self;
        let line = loop {
            tokio::select! {
                line = control.lines.next() => break line,
                count = read(stdout, out) => take(Output::Stdout(&out[..count])),
                count = read(stderr, err) => take(Output::Stderr(&err[..count])),
            }
        };
        for _ in 0..MOST_READS {
            let from_out = stdout.as_ref().map_or(0, |pipe| platform::read_waiting(pipe, out));
            let from_err = stderr.as_ref().map_or(0, |pipe| platform::read_waiting(pipe, err));
            take(Output::Stdout(&out[..from_out]));
            take(Output::Stderr(&err[..from_err]));
            if from_out + from_err == 0 {
                break;
            }
        }
        let Some(Line::Whole(line)) = line else {
            return Err(unavailable("its keeper process was ended"));
        };
        match serde_json::from_slice(&line).map_err(unavailable)? {
            Report::Failed(cause) => Err(unavailable(cause)),
            report => Ok(report),
        }
    }
}

/// Never completes once the pipe has ended.
async fn read(pipe: &mut Option<impl AsyncReadExt + Unpin>, buffer: &mut [u8]) -> usize {
    if let Some(open) = pipe
        && let Ok(count @ 1..) = open.read(buffer).await
    {
        return count;
    }
    *pipe = None;
    std::future::pending().await
}
