//! Linux's own system calls that rustix has no safe form of.
#![expect(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use libc::{seccomp_notif, seccomp_notif_resp, sock_filter};

use crate::unix::sys::checked;

/// 0 where Landlock is missing or turned off.
pub fn landlock_abi() -> i32 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the kernel reads no memory.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) };
    version.max(0) as i32
}

/// Filters this process and its descendants. Returns where the calls handed over arrive.
pub fn install_filter(program: &[sock_filter]) -> io::Result<OwnedFd> {
    let program =
        libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    let install = |flags: libc::c_ulong| {
        // SAFETY: `program` describes a live slice, which the kernel copies.
        checked(unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
        })
    };
    // From Linux 5.19, a signal no longer interrupts a call that the keeper is working on.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    let fd = install(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
        .or_else(|_| install(flags))?;
    // SAFETY: the kernel has just made this descriptor for us alone.
    Ok(unsafe { OwnedFd::from_raw_fd(fd as i32) })
}

pub fn receive_call(listener: BorrowedFd) -> io::Result<seccomp_notif> {
    // SAFETY: the struct is plain integers, and the kernel demands it zeroed.
    let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: this request fills one such struct.
    checked(unsafe {
        libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call)
    })?;
    Ok(call)
}

/// Whether the caller still waits, so that its pid has not passed to another process.
pub fn is_waiting(listener: BorrowedFd, id: u64) -> bool {
    // SAFETY: this request reads one u64.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &id) == 0 }
}

pub fn answer_call(listener: BorrowedFd, mut answer: seccomp_notif_resp) -> io::Result<()> {
    // SAFETY: this request reads one such struct.
    checked(unsafe {
        libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer)
    })
    .map(drop)
}

/// Gives the caller a copy of `file`, and returns its number there.
pub fn give_descriptor(
    listener: BorrowedFd,
    id: u64,
    file: BorrowedFd,
    close_on_exec: bool,
) -> io::Result<i64> {
    let newfd_flags = if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 };
    let gift = libc::seccomp_notif_addfd {
        id,
        flags: 0,
        srcfd: file.as_raw_fd() as u32,
        newfd: 0,
        newfd_flags,
    };
    // SAFETY: this request reads one such struct.
    checked(unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &gift) })
}

/// Keeps whatever descriptors this process inherited from the program that it starts.
pub fn close_extra_descriptors_on_exec() -> io::Result<()> {
    // SAFETY: this only sets a flag; no descriptor is closed under its owner.
    checked(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) })
        .map(drop)
}
