//! Answers the calls that the filter hands to the keeper.

use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use rustix::io::{Errno, Result};
use rustix::process::{Pid, getpgid};

use super::family::Family;
use super::{metadata, shared_memory, sys};

pub struct Supervisor {
    pub listener: OwnedFd,
    /// Canonical paths of the folders whose files may be changed.
    pub writable: Vec<PathBuf>,
    /// The folder that stands in for /dev/shm.
    pub shared_memory: OwnedFd,
    pub family: Family,
}

/// A system call whose thread waits for an answer.
pub struct Call<'a> {
    pub number: libc::c_long,
    pub args: [u64; 6],
    pub thread: u32,
    id: u64,
    listener: BorrowedFd<'a>,
}

enum Answer {
    /// The keeper has made the call itself.
    Done(i64),
    /// Never because a path was checked, as the caller could change it afterwards.
    Proceed,
}

impl Supervisor {
    pub fn answer_one(&self) {
        let listener = self.listener.as_fd();
        // The caller may be killed at any moment, which leaves nobody to answer.
        let Ok(raw) = sys::receive_call(listener) else { return };
        let call = Call {
            number: raw.data.nr.into(),
            args: raw.data.args,
            thread: raw.pid,
            id: raw.id,
            listener,
        };
        let (val, error, flags) = match self.judge(&call) {
            Ok(Answer::Done(value)) => (value, 0, 0),
            Ok(Answer::Proceed) => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(errno) => (0, -errno.raw_os_error(), 0),
        };
        let _ =
            sys::answer_call(listener, libc::seccomp_notif_resp { id: raw.id, val, error, flags });
    }

    fn judge(&self, call: &Call) -> Result<Answer> {
        match call.number {
            libc::SYS_setsid | libc::SYS_setpgid => Ok(Answer::Proceed),
            libc::SYS_kill
            | libc::SYS_tkill
            | libc::SYS_tgkill
            | libc::SYS_rt_sigqueueinfo
            | libc::SYS_rt_tgsigqueueinfo => {
                may_signal(self.family, call.args[0] as i32).map(|()| Answer::Proceed)
            }
            number if shared_memory::CALLS.contains(&number) => {
                shared_memory::redirect(call, &self.shared_memory)
                    .map_or(Ok(Answer::Proceed), |done| done.map(Answer::Done))
            }
            _ => metadata::change(call, &self.writable).map(|()| Answer::Done(0)),
        }
    }
}

/// A group never spans sessions, and a run has its own, so one member vouches for the group.
fn may_signal(family: Family, target: i32) -> Result<()> {
    let Some(id) = Pid::from_raw(target.saturating_abs()) else { return Ok(()) };
    let in_group = |member: &Pid| getpgid(Some(*member)) == Ok(id);
    match target {
        -1 => Err(Errno::PERM),
        1.. if family.includes(id) => Ok(()),
        1.. if getpgid(Some(id)).is_ok() => Err(Errno::PERM),
        ..=0 if family.members().iter().any(in_group) => Ok(()),
        _ => Err(Errno::SRCH),
    }
}

impl Call<'_> {
    /// Copies up to `length` bytes of the caller's memory, as far as it is mapped.
    pub fn read(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let memory = File::open(format!("/proc/{}/mem", self.thread)).map_err(|_| Errno::PERM)?;
        let mut bytes = vec![0; length];
        let count = memory.read_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    pub fn read_path(&self, address: u64) -> Result<Vec<u8>> {
        let mut path = self.read(address, libc::PATH_MAX as usize)?;
        path.truncate(path.iter().position(|&byte| byte == 0).ok_or(Errno::NAMETOOLONG)?);
        Ok(path)
    }

    /// Gives the caller a copy of `file`, and returns its number there.
    pub fn give(&self, file: BorrowedFd, close_on_exec: bool) -> Result<i64> {
        sys::give_descriptor(self.listener, self.id, file, close_on_exec).map_err(|_| Errno::MFILE)
    }

    /// Confirms that everything read so far came from the caller, and not from a later process
    /// with its pid.
    pub fn confirm(&self) -> Result<()> {
        sys::is_waiting(self.listener, self.id).then_some(()).ok_or(Errno::SRCH)
    }
}
