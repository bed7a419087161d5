//! A program's output, which its owner reads straight from its pipes.

use std::os::fd::AsFd;

use ipc::{Line, Lines};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, ChildStdout};

use crate::Output;

const READ_SIZE: usize = 32 * 1024;
/// More than a pipe can be made to hold, so that a flood cannot keep a drain going.
const MOST_READS: usize = 64;

pub struct Pipes {
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    buffers: [Vec<u8>; 2],
}

impl Pipes {
    pub fn of(keeper: &mut Child) -> Self {
        let buffers = [(); 2].map(|()| vec![0; READ_SIZE]);
        Self { stdout: keeper.stdout.take(), stderr: keeper.stderr.take(), buffers }
    }

    /// The keeper's next line, after all output that came before it. Safe to cancel.
    pub async fn next_line(
        &mut self,
        lines: &mut Lines,
        take: &mut impl FnMut(Output),
    ) -> Option<Line> {
        let Self { stdout, stderr, buffers: [out, err], .. } = self;
        let line = loop {
            tokio::select! {
                line = lines.next() => break line,
                count = read(stdout, out) => take(Output::Stdout(&out[..count])),
                count = read(stderr, err) => take(Output::Stderr(&err[..count])),
            }
        };
        for _ in 0..MOST_READS {
            let from_out = stdout.as_ref().map_or(0, |pipe| read_waiting(pipe, out));
            let from_err = stderr.as_ref().map_or(0, |pipe| read_waiting(pipe, err));
            take(Output::Stdout(&out[..from_out]));
            take(Output::Stderr(&err[..from_err]));
            if from_out + from_err == 0 {
                break;
            }
        }
        line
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

/// Reads what a pipe holds now, whether or not the runtime has heard of it yet.
fn read_waiting(pipe: &impl AsFd, buffer: &mut [u8]) -> usize {
    rustix::io::read(pipe, buffer).unwrap_or(0)
}
