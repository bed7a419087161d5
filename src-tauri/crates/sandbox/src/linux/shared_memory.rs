//! A private /dev/shm, which Python's multiprocessing needs and the real one cannot be.
//!
//! The keeper makes calls on names in /dev/shm in a folder of the cell's instead. The tree has no
//! other way into that folder, so it holds plain files only.

use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{self, AtFlags, Mode, OFlags};
use rustix::io::Result;

use super::supervisor::Call;

#[rustfmt::skip]
pub const CALLS: &[libc::c_long] = &[
    libc::SYS_openat, libc::SYS_linkat, libc::SYS_unlinkat,
    #[cfg(target_arch = "x86_64")] libc::SYS_open,
    #[cfg(target_arch = "x86_64")] libc::SYS_link,
    #[cfg(target_arch = "x86_64")] libc::SYS_unlink,
];

/// `None` if the call is about some other path, which Landlock then judges.
pub fn redirect(call: &Call, folder: &OwnedFd) -> Option<Result<i64>> {
    let name = |address| {
        let name = call.read_path(address).ok()?.strip_prefix(b"/dev/shm/")?.to_vec();
        (!name.contains(&b'/') && !b"..".starts_with(&name) && call.confirm().is_ok())
            .then_some(name)
    };
    let open = |name: Vec<u8>, flags: u64| {
        let asked = OFlags::from_bits_retain(flags as u32);
        let flags = OFlags::RDWR | (asked & (OFlags::CREATE | OFlags::EXCL | OFlags::TRUNC));
        let file = fs::openat(folder, name, flags, Mode::RUSR | Mode::WUSR)?;
        call.give(file.as_fd(), asked.contains(OFlags::CLOEXEC))
    };
    let link = |old: Vec<u8>, new: Vec<u8>| {
        fs::linkat(folder, old, folder, new, AtFlags::empty()).map(|()| 0)
    };
    let unlink = |name: Vec<u8>| fs::unlinkat(folder, name, AtFlags::empty()).map(|()| 0);
    let args = call.args;
    Some(match call.number {
        libc::SYS_openat => open(name(args[1])?, args[2]),
        libc::SYS_linkat => link(name(args[1])?, name(args[3])?),
        libc::SYS_unlinkat => unlink(name(args[1])?),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => open(name(args[0])?, args[1]),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_link => link(name(args[0])?, name(args[1])?),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_unlink => unlink(name(args[0])?),
        _ => return None,
    })
}
