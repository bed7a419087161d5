//! Starting a program confined, and following it.

use std::ffi::CString;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::process::{self, Pid, Resource};

use super::family::Family;
use super::sys;
use crate::macos_profile::Profile;
use crate::protocol::{CHANNEL, Job};
use crate::single_run::Streams;
use crate::unix::sys::{before_exec, ignore_termination, pass_descriptor};
use crate::unix::{self, lower};
use crate::{End, Limits};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
/// How often memory and processes are counted. Each count asks about all the user's processes.
const CHECK_EVERY: Duration = Duration::from_millis(50);

/// Dropping this ends all of it.
pub struct Tree {
    program: Child,
    family: Family,
    limits: Limits,
    next_check: Instant,
}

/// Returns once nothing of the server is left.
pub fn follow_server(job: &Job) -> io::Result<End> {
    Tree::spawn(job, None)?.program.wait().map(end_of)
}

impl Tree {
    pub fn start(job: &Job, streams: Streams) -> io::Result<Self> {
        Self::spawn(job, Some(streams))
    }

    /// How the run has ended, if it has.
    pub fn poll(&mut self) -> io::Result<Option<End>> {
        let end = self.program.try_wait()?.map(end_of);
        if end.is_some() || Instant::now() < self.next_check {
            return Ok(end);
        }
        self.next_check = Instant::now() + CHECK_EVERY;
        Ok(self.family.exceeded(&self.limits)?.map(End::Exceeded))
    }

    fn spawn(job: &Job, streams: Option<Streams>) -> io::Result<Self> {
        let temp = job.cell.join("tmp");
        fs::create_dir(&temp)?;
        // Seatbelt judges real paths, and /tmp, /var and /etc are links.
        let read: Vec<PathBuf> =
            job.readable().iter().filter_map(|path| path.canonicalize().ok()).collect();
        let cell_name = job.cell.file_name().unwrap_or_default().display();
        let mark = format!("{cell_name}.{}", std::process::id());
        let write = unix::writable(job, &temp)?;
        let profile =
            Profile { read: &read, write: &write, network: job.policy.network, mark: &mark };

        let mut command = Command::new(SANDBOX_EXEC);
        command.args(profile.arguments()).arg(&job.program.path).args(&job.program.args);
        unix::set_surroundings(&mut command, job, &temp);
        let channel = streams.map(|Streams { stdout, stderr, channel }| {
            command.stdout(stdout).stderr(stderr);
            channel
        });
        let (mark, limits) = (CString::new(mark)?, job.policy.limits);
        // A backstop for a burst between two checks. It is loose, as it counts all the user's.
        let processes =
            sys::processes_of_user()?.len() as u64 + 256 + 4 * u64::from(limits.processes);
        sys::close_extra_descriptors_on_exec()?;
        before_exec(&mut command, move || {
            process::setsid()?;
            ignore_termination(false);
            lower(Resource::Fsize, limits.file_bytes.min(libc::RLIM_INFINITY))?;
            lower(Resource::Nproc, processes)?;
            lower(Resource::Core, 0)?;
            channel.iter().try_for_each(|channel| pass_descriptor(channel.as_fd(), CHANNEL))
        });
        let program = command
            .spawn()
            .map_err(|error| io::Error::other(format!("{SANDBOX_EXEC}: {error}")))?;
        let family = Family { leader: Pid::from_child(&program), mark };
        Ok(Self { program, family, limits, next_check: Instant::now() + CHECK_EVERY })
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.family.end();
    }
}

fn end_of(status: ExitStatus) -> End {
    unix::end_of(status.code().or(status.signal().map(|signal| -signal)).unwrap_or_default())
}
