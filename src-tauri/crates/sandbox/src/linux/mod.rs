//! Landlock confines files, and seccomp everything else. The few calls that neither can judge
//! are handed to the keeper. No namespace is used, because many desktops forbid them.

mod family;
mod files;
mod filter;
mod keeper;
mod metadata;
mod server;
mod shared_memory;
mod spawn;
mod supervisor;
mod sys;
mod temp;

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Stdio;

use ipc::Link;
pub use keeper::keep;
pub use server::keep_server;
use tokio::process::{Child, Command};

/// Still this program after an upgrade has replaced its file.
pub fn own_program() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

pub fn mechanism() -> String {
    format!("Landlock (ABI {}) and seccomp", files::abi_version())
}

/// Reads what a pipe holds now, whether or not the runtime has heard of it yet.
pub fn read_waiting(pipe: &impl AsFd, buffer: &mut [u8]) -> usize {
    rustix::io::read(pipe, buffer).unwrap_or(0)
}

pub fn start_keeper() -> io::Result<(Child, Link)> {
    let (ours, theirs) = UnixStream::pair()?;
    let keeper = Command::new(own_program()?)
        .arg0("mcp-tray")
        .arg(crate::KEEPER_COMMAND)
        .env_clear()
        .envs(std::env::var_os(files::ABI_CEILING).map(|ceiling| (files::ABI_CEILING, ceiling)))
        .current_dir("/")
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    ours.set_nonblocking(true)?;
    let (reader, writer) = tokio::net::UnixStream::from_std(ours)?.into_split();
    Ok((keeper, Link::new(Box::new(reader), Box::new(writer))))
}

/// Empties a file without opening it for writing.
pub fn truncate(file: &std::path::Path) -> io::Result<()> {
    use rustix::fs::{Mode, OFlags};
    Ok(rustix::fs::open(file, OFlags::RDONLY | OFlags::TRUNC, Mode::empty()).map(drop)?)
}

/// Asks whether `pid` could be signalled, and sends nothing.
pub fn test_signal(pid: u32) -> io::Result<()> {
    let pid = rustix::process::Pid::from_raw(pid as i32).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(rustix::process::test_kill_process(pid)?)
}
