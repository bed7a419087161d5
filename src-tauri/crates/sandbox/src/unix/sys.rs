//! The system calls that rustix has no safe form of.
#![expect(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

pub fn checked(result: impl Into<i64>) -> io::Result<i64> {
    let result = result.into();
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Leaves `file` open as `number` for the program that this process is about to become.
pub fn pass_descriptor(file: BorrowedFd, number: i32) -> io::Result<()> {
    // SAFETY: `number` is far above any descriptor that the keeper opens.
    checked(unsafe { libc::dup2(file.as_raw_fd(), number) }).map(drop)
}

/// Whether this process carries on when it is asked to end, or makes a file too large.
pub fn ignore_termination(ignore: bool) {
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGXFSZ] {
        // SAFETY: neither disposition runs any code of ours.
        unsafe { libc::signal(signal, if ignore { libc::SIG_IGN } else { libc::SIG_DFL }) };
    }
}

/// Runs `prepare` in the child. Only the keeper may call this, while it has a single thread.
pub fn before_exec(
    command: &mut Command,
    prepare: impl FnMut() -> io::Result<()> + Send + Sync + 'static,
) {
    // SAFETY: with one thread, no lock can be held across the fork, so the child may do anything.
    unsafe { command.pre_exec(prepare) };
}
