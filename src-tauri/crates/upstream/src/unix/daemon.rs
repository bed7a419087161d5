//! Starting a process out of its starter's reach.
#![expect(unsafe_code)]

use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::Daemon;

/// Gives the child a session of its own, out of reach of its starter's terminal and signals.
pub fn detach(command: &mut Command) {
    // SAFETY: `setsid` is one system call, which is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}

/// A go-between exits at once, so the daemon is not in its starter's tree, which a client may end.
pub fn start_daemon(daemon: Daemon, stdout: PipeWriter) -> io::Result<()> {
    let mut command = Command::new(daemon.program);
    command.args(daemon.args).current_dir(daemon.cwd).env_clear().envs(daemon.env.iter());
    command.stdin(Stdio::null()).stdout(stdout);
    command.stderr(daemon.stderr.map_or(Stdio::null(), Stdio::from));
    detach(&mut command);
    let orphan = || {
        // SAFETY: `fork`, `_exit` and `fcntl` are all async-signal-safe.
        unsafe {
            match libc::fork() {
                -1 => return Err(io::Error::last_os_error()),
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
    // A starter that ignores SIGCHLD has nothing to wait for.
    command.spawn().map(|mut go_between| drop(go_between.wait()))
}

/// A daemon's own part in leaving its starter, for which it may run its program again.
pub fn settle_daemon() {
    #[cfg(target_os = "macos")]
    if std::env::var_os(crate::daemon::UNSETTLED).is_some() {
        let Err(error) = super::macos::become_responsible();
        eprintln!("Privacy prompts will name the program that started the hub: {error}.");
    }
}
