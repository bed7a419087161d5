//! The hub's socket is a Unix socket in a folder that only the user can enter.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::path::PathBuf;

use api::Home;
use rustix::fs::FileType;
use tokio::net::unix::pipe;
use tokio::net::{UnixListener, UnixStream};

use crate::{Link, Reader, Writer};

const SOCKET: &str = "hub.sock";

pub struct Listener(UnixListener);

impl Listener {
    /// The caller must hold the hub's lock: this replaces whatever socket is there.
    pub fn bind(home: &Home) -> io::Result<Self> {
        let (address, _folder) = address(home)?;
        let _ = std::fs::remove_file(&address);
        UnixListener::bind(address).map(Self)
    }

    pub async fn accept(&mut self) -> io::Result<Link> {
        Ok(link(self.0.accept().await?.0))
    }
}

pub async fn connect(home: &Home) -> io::Result<Link> {
    let (address, _folder) = address(home)?;
    UnixStream::connect(address).await.map(link)
}

fn link(stream: UnixStream) -> Link {
    let (reader, writer) = stream.into_split();
    Link::new(Box::new(reader), Box::new(writer))
}

/// A socket address holds about 100 bytes. Linux reaches a longer path through an open folder.
fn address(home: &Home) -> io::Result<(PathBuf, Option<File>)> {
    let direct = home.run().join(SOCKET);
    if direct.as_os_str().len() < 100 || !cfg!(target_os = "linux") {
        return Ok((direct, None));
    }
    let folder = File::open(home.run())?;
    Ok((format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd()).into(), Some(folder)))
}

/// This process's stdin and stdout. Pipes and sockets are polled directly, because tokio's own
/// handles pass every message through another thread.
pub fn stdio() -> (Reader, Writer) {
    let reader =
        polled(io::stdin().as_fd()).and_then(|fd| pipe::Receiver::from_file_unchecked(fd).ok());
    let writer =
        polled(io::stdout().as_fd()).and_then(|fd| pipe::Sender::from_file_unchecked(fd).ok());
    (
        reader.map_or_else(|| Box::new(tokio::io::stdin()) as Reader, |pipe| Box::new(pipe)),
        writer.map_or_else(|| Box::new(tokio::io::stdout()) as Writer, |pipe| Box::new(pipe)),
    )
}

fn polled(fd: BorrowedFd) -> Option<File> {
    let kind = FileType::from_raw_mode(rustix::fs::fstat(fd).ok()?.st_mode);
    if !matches!(kind, FileType::Fifo | FileType::Socket) {
        return None;
    }
    rustix::io::ioctl_fionbio(fd, true).ok()?;
    fd.try_clone_to_owned().ok().map(File::from)
}
