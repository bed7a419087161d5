//! The keeper process. Its stdin is the control channel: a job comes in, a report goes out, and
//! the end of its input stops the tree.

use std::fs::{self, File};
use std::io::{self, BufRead, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use rustix::process::{self, Pid, PidfdFlags, Resource, Rlimit, Signal, WaitOptions, WaitStatus};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::files::FileRules;
use super::supervisor::Supervisor;
use super::{family, filter, sys};
use crate::confined::Job;
use crate::{End, Limit, Limits};

/// How often a running tree's memory and processes are counted.
const CHECK_EVERY: Duration = Duration::from_millis(20);

pub fn keep() -> io::Result<()> {
    // Whoever ends the owner's tree must leave the keeper time to end its own.
    process::setsid()?;
    sys::ignore_termination(true);
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line)?;

    let report = run(&job).map_err(|error| error.to_string());
    family::end_all();
    let mut control = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let reported = control.write_all(format!("{}\n", serde_json::json!(report)).as_bytes());
    remove(&job.temp);
    reported
}

fn run(job: &Job) -> io::Result<End> {
    family::adopt_orphans()?;
    // The keeper acts for the tree, so it must have no more rights than the tree's user.
    let none = CapabilitySet::empty();
    rustix::thread::set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )?;
    lower(Resource::Fsize, job.policy.limits.file_bytes)?;

    let writable = vec![job.policy.folder.canonicalize()?, job.temp.canonicalize()?];
    let (program, listener) = start(job, FileRules::new(&job.policy.read, &writable)?)?;
    // The owner reads the program's output to its end, which must not wait for the keeper.
    let null = File::options().write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdout(&null).and_then(|()| rustix::stdio::dup2_stderr(&null))?;
    watch(program, &Supervisor { listener, writable }, &job.policy.limits)
}

fn start(job: &Job, rules: FileRules) -> io::Result<(Pid, OwnedFd)> {
    let (ours, theirs) = UnixStream::pair()?;
    let (limits, mut rules, filter) = (job.policy.limits, Some(rules), filter::program());
    let tasks = machine_tasks()?;
    let mut command = Command::new(&job.program.path);
    command.args(&job.program.args).current_dir(&job.policy.folder).stdin(Stdio::null());
    command
        .env_clear()
        .envs(job.program.env.iter().cloned())
        .env("HOME", &job.temp)
        .env("TMPDIR", &job.temp);
    sys::before_exec(&mut command, move || {
        process::setsid()?;
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        sys::ignore_termination(false);
        sys::close_extra_descriptors_on_exec()?;
        // Backstops for a burst between two checks. They are loose because the first counts
        // address space that is never touched, and the second every thread of the user.
        lower(Resource::Data, limits.memory_bytes.saturating_mul(2).saturating_add(4 << 30))?;
        lower(Resource::Nproc, tasks + 1024 + 4 * u64::from(limits.processes))?;
        lower(Resource::Core, 0)?;
        rules.take().map_or(Err(io::ErrorKind::Other.into()), FileRules::enforce)?;
        send_descriptor(&theirs, &sys::install_filter(&filter)?)
    });
    let spawned = command.spawn();
    let child = spawned
        .map_err(|error| io::Error::other(format!("{}: {error}", job.program.path.display())))?;
    Ok((Pid::from_child(&child), receive_descriptor(&ours)?))
}

fn watch(program: Pid, supervisor: &Supervisor, limits: &Limits) -> io::Result<End> {
    let (exit, control) = (process::pidfd_open(program, PidfdFlags::empty())?, io::stdin());
    let mut next_check = Instant::now() + CHECK_EVERY;
    loop {
        let mut waits = [control.as_fd(), supervisor.listener.as_fd(), exit.as_fd()]
            .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        let patience = next_check.saturating_duration_since(Instant::now()).try_into().ok();
        rustix::io::retry_on_intr(|| poll(&mut waits, patience.as_ref()))?;
        while let Ok(Some((pid, status))) = process::wait(WaitOptions::NOHANG) {
            if pid == program {
                return Ok(end_of(status));
            }
        }
        if !waits[0].revents().is_empty() {
            return Ok(End::Stopped);
        }
        if waits[1].revents().contains(PollFlags::IN) {
            supervisor.answer_one();
        }
        if Instant::now() >= next_check {
            if let Some(limit) = family::exceeded(limits) {
                return Ok(End::Exceeded(limit));
            }
            next_check = Instant::now() + CHECK_EVERY;
        }
    }
}

fn end_of(status: WaitStatus) -> End {
    match status.terminating_signal() {
        Some(libc::SIGXFSZ) => End::Exceeded(Limit::FileSize),
        Some(signal) => End::Signalled(signal),
        None => End::Exited(status.exit_status().unwrap_or_default()),
    }
}

fn lower(resource: Resource, to: u64) -> io::Result<()> {
    let limit = Some(process::getrlimit(resource).maximum.map_or(to, |maximum| maximum.min(to)));
    Ok(process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

/// How many threads exist, which is at least how many the user has.
fn machine_tasks() -> io::Result<u64> {
    let load = fs::read_to_string("/proc/loadavg")?;
    let total = load.split_once('/').and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    total.ok_or_else(|| io::Error::other("/proc/loadavg is unreadable"))
}

fn send_descriptor(socket: &UnixStream, descriptor: &OwnedFd) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let descriptors = [descriptor.as_fd()];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    attached.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::net::sendmsg(socket, &[IoSlice::new(&[0])], &mut attached, SendFlags::empty())?;
    Ok(())
}

fn receive_descriptor(socket: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::DONTWAIT;
    rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut attached, flags)?;
    let descriptor = attached.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    descriptor.ok_or_else(|| io::Error::other("the filter was not installed"))
}

/// Removes a folder even if the tree took away the rights to parts of it.
fn remove(folder: &Path) {
    let mut locked = vec![folder.to_owned()];
    if fs::remove_dir_all(folder).is_ok() {
        return;
    }
    while let Some(next) = locked.pop() {
        let _ = fs::set_permissions(&next, fs::Permissions::from_mode(0o700));
        let entries = fs::read_dir(next).into_iter().flatten().flatten();
        locked.extend(
            entries
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|entry| entry.path()),
        );
    }
    let _ = fs::remove_dir_all(folder);
}
