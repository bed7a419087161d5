//! The calls of macOS that rustix has no safe form of.
#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::{fs, io, ptr};

use rustix::process::Pid;

use crate::unix::sys::checked;

// In libSystem, but in no public header. WebKit declares them the same way.
unsafe extern "C" {
    safe static SANDBOX_CHECK_NO_REPORT: c_int;
    fn sandbox_check(pid: libc::pid_t, operation: *const c_char, filter: c_int, ...) -> c_int;
}

/// Whether the sandbox of `process`, if it has one, lets it look up a Mach service of this name.
pub fn may_look_up(process: Pid, service: &CStr) -> bool {
    const GLOBAL_NAME: c_int = 2;
    let (pid, filter) = (process.as_raw_pid(), GLOBAL_NAME | SANDBOX_CHECK_NO_REPORT);
    // SAFETY: this filter takes one C string, and both strings outlive the call.
    unsafe { sandbox_check(pid, c"mach-lookup".as_ptr(), filter, service.as_ptr()) == 0 }
}

pub fn processes_of_user() -> io::Result<Vec<Pid>> {
    const PROC_UID_ONLY: u32 = 4;
    let user = rustix::process::geteuid().as_raw();
    // SAFETY: without a buffer, this only tells how many bytes would hold every process.
    let room = unsafe { libc::proc_listpids(PROC_UID_ONLY, user, ptr::null_mut(), 0) };
    let mut pids: Vec<c_int> = vec![0; room as usize / size_of::<c_int>()];
    let size = size_of_val(&pids[..]) as c_int;
    // SAFETY: it writes at most `size` bytes.
    match unsafe { libc::proc_listpids(PROC_UID_ONLY, user, pids.as_mut_ptr().cast(), size) } {
        ..=0 => Err(io::Error::last_os_error()),
        _ => Ok(pids.into_iter().filter_map(Pid::from_raw).collect()),
    }
}

/// The bytes that Activity Monitor shows as its memory. `None` once it has exited.
pub fn footprint(process: Pid) -> Option<u64> {
    // SAFETY: the struct is plain integers.
    let mut usage: libc::rusage_info_v0 = unsafe { std::mem::zeroed() };
    let (pid, buffer) = (process.as_raw_pid(), (&raw mut usage).cast());
    // SAFETY: this flavour fills one such struct, whatever the pointer's declared type suggests.
    checked(unsafe { libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V0, buffer) }).ok()?;
    (usage.ri_proc_exit_abstime == 0).then_some(usage.ri_phys_footprint)
}

/// Keeps whatever descriptors this process inherited from the program that it starts.
pub fn close_extra_descriptors_on_exec() -> io::Result<()> {
    for entry in fs::read_dir("/dev/fd")? {
        if let Ok(number @ 3..) = entry?.file_name().to_string_lossy().parse::<c_int>() {
            // SAFETY: this only sets a flag; no descriptor is closed under its owner.
            checked(unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) })?;
        }
    }
    Ok(())
}

pub fn read_environment(pid: u32) -> io::Result<()> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid as c_int];
    let mut buffer = [0u8; 4096];
    let (into, mut size) = (buffer.as_mut_ptr().cast(), buffer.len());
    // SAFETY: `name` has three parts, and at most `size` bytes are written.
    checked(unsafe { libc::sysctl(name.as_mut_ptr(), 3, into, &mut size, ptr::null_mut(), 0) })
        .map(drop)
}
