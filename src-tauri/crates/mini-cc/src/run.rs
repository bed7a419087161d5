//! One run of one program in the sandbox.

use std::path::Path;
use std::time::Duration;

use api::{Context, Result};
use sandbox::{Confined, End, Limit, Limits, Policy, Program};
use serde::Serialize;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::capture::Capture;
use crate::interpreter::Interpreter;
use crate::language::Language;
use crate::places::Places;

const STREAM_BYTES: usize = 100_000;

pub struct Run<'a> {
    pub language: Language,
    pub code: &'a str,
    pub timeout: Duration,
    pub interpreter: &'a Interpreter,
    pub workdir: &'a Path,
    pub places: &'a Places,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: Option<i32>,
    pub stopped_by: Option<Stop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Timeout,
    Cancelled,
    Memory,
    Processes,
    FileSize,
    Signal,
}

impl Run<'_> {
    pub async fn perform(self, cancelled: impl Future<Output = ()>) -> Result<Report> {
        let temp = Confined::temp_folder()?;
        let file = temp.path().join(self.language.file_name());
        std::fs::write(&file, self.code).on_file("write", &file)?;
        let bin = self.interpreter.program.parent().unwrap_or(Path::new("/usr/bin"));
        let workdir = self.workdir.to_string_lossy();
        let env = [
            ("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", bin.display())),
            ("LANG", "C.UTF-8".into()),
            // A run that is stopped must not take what it printed with it.
            ("PYTHONUNBUFFERED", "1".into()),
            ("PYTHONPATH", workdir.into()),
        ];
        let program = Program {
            path: self.interpreter.program.clone(),
            args: vec![file.to_string_lossy().into()],
            env: env.map(|(name, value)| (name.to_owned(), value)).into(),
        };
        let read = self.interpreter.readable(self.places);
        let policy = Policy { folder: self.workdir.into(), read, limits: Limits::default() };
        let (mut confined, stdout, stderr) = Confined::start(policy, program, temp).await?;

        let ending = async {
            let why = tokio::select! {
                end = confined.wait() => return (end, None),
                () = tokio::time::sleep(self.timeout) => Stop::Timeout,
                () = cancelled => Stop::Cancelled,
            };
            (confined.stop().await, Some(why))
        };
        let ((end, why), stdout, stderr) = tokio::join!(ending, capture(stdout), capture(stderr));
        let (exit_code, stopped_by) = match end? {
            End::Exited(code) => (Some(code), None),
            End::Signalled(signal) => (Some(128 + signal), Some(Stop::Signal)),
            End::Exceeded(Limit::Memory) => (None, Some(Stop::Memory)),
            End::Exceeded(Limit::Processes) => (None, Some(Stop::Processes)),
            End::Exceeded(Limit::FileSize) => (None, Some(Stop::FileSize)),
            End::Stopped => (None, why),
        };
        Ok(Report { stdout, stderr, exit_code, stopped_by })
    }
}

async fn capture(mut stream: impl AsyncRead + Unpin) -> String {
    let (mut capture, mut buffer) = (Capture::new(STREAM_BYTES), vec![0; 64 * 1024]);
    while let Ok(count @ 1..) = stream.read(&mut buffer).await {
        capture.push(&buffer[..count]);
    }
    capture.into_text()
}
