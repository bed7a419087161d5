//! The keeper of a confined server, which has the keeper's own stdio, folder and environment.

use std::io;
use std::os::unix::net::UnixStream;

use super::family::Family;
use super::keeper::Keeper;
use super::{sys, temp};
use crate::protocol::Job;
use crate::{End, Kit, Limits, Policy, Program};

/// Gives the server's exit status.
pub fn keep_server(policy: Policy, program: Program) -> io::Result<u8> {
    // Whoever ends the tree signals the server too, and the keeper then clears up.
    sys::ignore_termination(true);
    let cell = Kit::new().map_err(io::Error::other)?.keep();
    let job = Job { policy: Policy { limits: Limits::NONE, ..policy }, program, cell };
    let (owner, _silent) = UnixStream::pair()?;
    let end = Keeper::start(&job, &owner).and_then(|mut keeper| keeper.await_exit());
    Family::EVERYONE.end();
    temp::remove(&job.cell)?;
    Ok(match end? {
        End::Exited(code) => code as u8,
        End::Signalled(signal) => 128 + signal as u8,
        _ => 1,
    })
}
