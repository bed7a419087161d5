//! Starting a program confined.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use rustix::process::{self, Pid, Resource, Signal};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::files::FileRules;
use super::{family, filter, sys};
use crate::protocol::{CHANNEL, Job};
use crate::unix::sys::{before_exec, ignore_termination, pass_descriptor};
use crate::unix::{self, lower};

pub struct Spawned {
    pub pid: Pid,
    /// Where its filter hands calls over.
    pub listener: OwnedFd,
    pub channel: UnixStream,
}

pub fn spawn(job: &Job, temp: &Path, rules: FileRules) -> io::Result<Spawned> {
    // The keeper acts for the tree, so it must have no more rights than the tree's user.
    let (none, limits) = (CapabilitySet::empty(), job.policy.limits);
    rustix::thread::set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )?;
    lower(Resource::Fsize, limits.file_bytes)?;

    let (channel, theirs) = UnixStream::pair()?;
    let (mut rules, filter, tasks) = (
        Some(rules),
        filter::program(job.policy.network),
        family::census().ok_or(io::ErrorKind::Unsupported)?.0,
    );
    let mut command = Command::new(&job.program.path);
    unix::set_surroundings(command.args(&job.program.args), job, temp);
    before_exec(&mut command, move || {
        process::setsid()?;
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        ignore_termination(false);
        sys::close_extra_descriptors_on_exec()?;
        pass_descriptor(theirs.as_fd(), CHANNEL)?;
        // Backstops for a burst between two checks. They are loose because the first counts
        // address space that is never touched, and the second every thread of the user.
        lower(Resource::Data, limits.memory_bytes.saturating_mul(2).saturating_add(4 << 30))?;
        lower(Resource::Nproc, tasks + 4096 + 4 * u64::from(limits.processes))?;
        lower(Resource::Core, 0)?;
        rules.take().map_or(Err(io::ErrorKind::Other.into()), FileRules::enforce)?;
        send_descriptor(&theirs, &sys::install_filter(&filter)?)
    });
    let failed = |error| io::Error::other(format!("{}: {error}", job.program.path.display()));
    let pid = Pid::from_child(&command.spawn().map_err(failed)?);
    channel.set_nonblocking(true)?;
    Ok(Spawned { pid, listener: receive_descriptor(&channel)?, channel })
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
