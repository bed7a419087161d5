//! Landlock confines files, and seccomp everything else. The few calls that neither can judge
//! are handed to the keeper. No namespace is used, because many desktops forbid them.

mod family;
mod files;
mod filter;
mod keeper;
mod metadata;
mod supervisor;
mod sys;

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Stdio;

use ipc::Link;
pub use keeper::keep;
use tokio::process::{Child, Command};

/// Still this program after an upgrade has replaced its file.
pub fn own_program() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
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
