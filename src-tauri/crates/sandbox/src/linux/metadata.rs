//! chmod, chown, utimes and truncate, made by the keeper on a caller's behalf.
//!
//! The target is opened once, checked by where that descriptor leads, and changed through it, so
//! swapping a symlink meanwhile gains nothing.

use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW};
use rustix::fs::{self, AtFlags, CWD, Gid, Mode, OFlags, ResolveFlags, Timespec, Timestamps, Uid};
use rustix::io::{Errno, Result};

use super::filter::SYS_FCHMODAT2;
use super::supervisor::Call;

const CURRENT: u64 = AT_FDCWD as u64;
/// In place of a path: the descriptor itself.
const NO_PATH: u64 = 0;

enum Change {
    Mode(u64),
    Owner(u64, u64),
    /// The address of two timespecs, or 0 for now.
    Times(u64),
    Length(u64),
}

pub fn change(call: &Call, writable: &[PathBuf]) -> Result<()> {
    let [a, b, c, d, e, _] = call.args;
    let (folder, path, flags, change) = match call.number {
        libc::SYS_fchmod => (a, NO_PATH, 0, Change::Mode(b)),
        libc::SYS_fchmodat => (a, b, 0, Change::Mode(c)),
        SYS_FCHMODAT2 => (a, b, d, Change::Mode(c)),
        libc::SYS_fchown => (a, NO_PATH, 0, Change::Owner(b, c)),
        libc::SYS_fchownat => (a, b, e, Change::Owner(c, d)),
        libc::SYS_utimensat => (a, b, d, Change::Times(c)),
        libc::SYS_truncate => (CURRENT, a, 0, Change::Length(b)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => (CURRENT, a, 0, Change::Mode(b)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chown => (CURRENT, a, 0, Change::Owner(b, c)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lchown => (CURRENT, a, AT_SYMLINK_NOFOLLOW as u64, Change::Owner(b, c)),
        _ => return Err(Errno::NOSYS),
    };
    let target = open(call, folder as i32, path, flags as i32)?;
    let handle = format!("/proc/self/fd/{}", target.as_raw_fd());
    let place = std::fs::read_link(&handle).map_err(|_| Errno::PERM)?;
    if !writable.iter().any(|folder| place.starts_with(folder)) {
        return Err(Errno::PERM);
    }
    call.confirm()?;
    match change {
        Change::Mode(mode) => fs::chmod(&handle, Mode::from_raw_mode(mode as u32)),
        Change::Owner(user, group) => {
            let given = |id: u64| Some(id as u32).filter(|&id| id != u32::MAX);
            let (user, group) = (given(user).map(Uid::from_raw), given(group).map(Gid::from_raw));
            fs::chownat(&target, "", user, group, AtFlags::EMPTY_PATH)
        }
        Change::Times(address) => {
            fs::utimensat(CWD, &handle, &times(call, address)?, AtFlags::empty())
        }
        Change::Length(length) => {
            // Opening a FIFO for writing would block the keeper.
            fs::ftruncate(
                fs::open(&handle, OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty())?,
                length,
            )
        }
    }
}

/// Opens what the caller names, as the caller would find it.
fn open(call: &Call, folder: i32, path: u64, flags: i32) -> Result<OwnedFd> {
    let callers = |name: String| {
        fs::open(format!("/proc/{}/{name}", call.thread), OFlags::PATH, Mode::empty())
    };
    let descriptor = |fd: i32| callers(format!("fd/{fd}")).map_err(|_| Errno::BADF);
    let base = || if folder == AT_FDCWD { callers("cwd".into()) } else { descriptor(folder) };
    if path == NO_PATH {
        return descriptor(folder);
    }
    let path = call.read_path(path)?;
    // glibc names a descriptor this way, and "self" would be the keeper.
    let named =
        path.strip_prefix(b"/proc/self/fd/").and_then(|fd| str::from_utf8(fd).ok()?.parse().ok());
    if let Some(fd) = named {
        return descriptor(fd);
    }
    if path.is_empty() && flags & AT_EMPTY_PATH != 0 {
        return base();
    }
    let follow = if flags & AT_SYMLINK_NOFOLLOW == 0 { OFlags::empty() } else { OFlags::NOFOLLOW };
    fs::openat2(base()?, path, OFlags::PATH | follow, Mode::empty(), ResolveFlags::NO_MAGICLINKS)
}

fn times(call: &Call, address: u64) -> Result<Timestamps> {
    let words = match address {
        0 => vec![0, fs::UTIME_NOW, 0, fs::UTIME_NOW],
        _ => call
            .read(address, 32)?
            .as_chunks()
            .0
            .iter()
            .map(|word| i64::from_ne_bytes(*word))
            .collect(),
    };
    let [access_s, access_ns, change_s, change_ns] = words[..] else { return Err(Errno::FAULT) };
    Ok(Timestamps {
        last_access: Timespec { tv_sec: access_s, tv_nsec: access_ns },
        last_modification: Timespec { tv_sec: change_s, tv_nsec: change_ns },
    })
}
