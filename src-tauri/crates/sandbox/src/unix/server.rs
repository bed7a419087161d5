//! The keeper of a confined server, which has the keeper's own stdio, folder and environment.

use std::io;

use super::{sys, temp};
use crate::protocol::Job;
use crate::{End, Kit, Limits, Policy, Program, platform};

/// Gives the server's exit status.
pub fn keep_server(policy: Policy, program: Program) -> io::Result<u8> {
    // Whoever ends the tree signals the server too, and the keeper then clears up.
    sys::ignore_termination(true);
    let cell = Kit::new().map_err(io::Error::other)?.keep();
    let job = Job { policy: Policy { limits: Limits::NONE, ..policy }, program, cell };
    let end = platform::follow_server(&job);
    temp::remove(&job.cell)?;
    Ok(match end? {
        End::Exited(code) => code as u8,
        End::Signalled(signal) => 128 + signal as u8,
        _ => 1,
    })
}
