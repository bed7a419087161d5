use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{
    Pid, Resource, Signal, getrlimit, kill_process, kill_process_group, setrlimit,
};

/// Makes the child lead a process group, which its descendants join.
pub fn lead_group(command: &mut Command) {
    command.process_group(0);
}

/// Gives the child a session of its own, out of reach of its starter's terminal and signals.
#[expect(unsafe_code)]
pub fn detach(command: &mut Command) {
    // SAFETY: `setsid` is one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}

/// Like [`detach`], and the child is no longer its starter's, whose whole tree a client may end.
/// The process that `spawn` returns is a go-between that exits at once.
#[expect(unsafe_code)]
pub fn daemonize(command: &mut Command) {
    detach(command);
    let orphan = || {
        // SAFETY: `fork`, `_exit` and `fcntl` are all async-signal-safe.
        unsafe {
            match libc::fork() {
                -1 => return Err(std::io::Error::last_os_error()),
                0 => {}
                _ => libc::_exit(0),
            }
            // A pipe that the client leaked to us would otherwise stay open all day.
            for descriptor in 3..1024 {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
        }
        Ok(())
    };
    // SAFETY: `orphan` allocates nothing and takes no lock.
    unsafe { command.pre_exec(orphan) };
}

/// Each connection takes five descriptors, and macOS allows 256 at first.
pub fn raise_descriptor_limit() {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current =
        limit.current.map(|current| current.max(limit.maximum.unwrap_or(u64::MAX).min(8192)));
    let _ = setrlimit(Resource::Nofile, limit);
}

/// Asks or forces the group that `leader` leads, and each of `members`, to end.
pub fn end(leader: Option<u32>, members: &[u32], force: bool) {
    let signal = if force { Signal::KILL } else { Signal::TERM };
    let pid = |id: u32| Pid::from_raw(id.try_into().ok()?);
    // A process that has ended by itself is no failure.
    if let Some(leader) = leader.and_then(pid) {
        let _ = kill_process_group(leader, signal);
    }
    let outside_group =
        |&member: &Pid| rustix::process::getpgid(Some(member)).ok() != leader.and_then(pid);
    for member in members.iter().copied().filter_map(pid).filter(outside_group) {
        let _ = kill_process(member, signal);
    }
}
