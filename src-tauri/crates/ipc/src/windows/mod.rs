//! The hub's socket is a named pipe that only the user can open.
//!
//! Pipe names are shared by the whole machine. Each hub picks a random one and notes it in the data
//! folder, so nobody can take it first. A caller also checks the pipe's owner before it says
//! anything, because the name that a killed hub leaves is free for anyone.

mod names;
mod security;

use std::io;
use std::os::windows::io::AsHandle;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use api::Home;
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;

use crate::{Link, Reader, Writer};

/// A dead hub's pipe is busy too, for as long as one of its callers holds it.
const BUSY_PATIENCE: Duration = Duration::from_secs(5);

pub struct Listener {
    name: String,
    note: PathBuf,
    next: NamedPipeServer,
}

impl Listener {
    /// The caller must hold the hub's lock: this replaces the note of any other pipe.
    pub fn bind(home: &Home) -> io::Result<Self> {
        let nonce = getrandom::u64().map_err(io::Error::other)?;
        let (name, note) = (names::pipe(&home.key(), nonce), note(home));
        let next = security::private_pipe(ServerOptions::new().first_pipe_instance(true), &name)?;
        files::replace(&note, nonce.to_string().as_bytes()).map_err(io::Error::other)?;
        Ok(Self { name, note, next })
    }

    /// Safe to cancel.
    pub async fn accept(&mut self) -> io::Result<Link> {
        let connected = self.next.connect().await;
        // An instance that has failed is of no more use than one that is taken.
        let fresh = security::private_pipe(&ServerOptions::new(), &self.name)?;
        let taken = std::mem::replace(&mut self.next, fresh);
        connected.map(|()| Link::over(taken))
    }
}

impl Drop for Listener {
    /// Open connections keep the pipe in being, and callers would wait for it as a busy one.
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.note);
    }
}

pub async fn connect(home: &Home) -> io::Result<Link> {
    let began = Instant::now();
    loop {
        let nonce = std::fs::read_to_string(note(home))?.parse().map_err(io::Error::other)?;
        // By default these options let the pipe's server identify a caller but not act as one.
        match ClientOptions::new().open(names::pipe(&home.key(), nonce)) {
            Ok(pipe) if security::owner(pipe.as_handle())? == security::current_user()? => {
                return Ok(Link::over(pipe));
            }
            Ok(_) => return Err(io::Error::other("its pipe belongs to another user")),
            // The hub is between two instances of the pipe.
            Err(error)
                if error.raw_os_error() == Some(ERROR_PIPE_BUSY.cast_signed())
                    && began.elapsed() < BUSY_PATIENCE =>
            {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            Err(error) => return Err(error),
        }
    }
}

fn note(home: &Home) -> PathBuf {
    home.run().join("hub.pipe")
}

pub fn stdio() -> (Reader, Writer) {
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    #[ignore = "needs an administrator, as under Wine, to give a pipe away"]
    async fn a_caller_takes_the_users_own_pipe_and_refuses_anothers() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::create(folder.path()).unwrap();
        let _listener = Listener::bind(&home).unwrap();
        assert!(connect(&home).await.is_ok());

        // The administrators' group owns it, and everyone may open it.
        let (name, sddl) = (names::pipe(&home.key(), 7), "O:BAD:(A;;GA;;;WD)");
        let _theirs = security::pipe(&ServerOptions::new(), &name, sddl).unwrap();
        std::fs::write(note(&home), "7").unwrap();
        let refusal = connect(&home).await.err().unwrap();
        assert_eq!(refusal.to_string(), "its pipe belongs to another user");
    }
}
