//! Each server runs in a job object, which its descendants cannot leave. The hub holds the only
//! handle to it, so the system ends them all if the hub is killed.
#![expect(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use std::time::{Duration, Instant, SystemTime};

use tokio::process::{Child, Command};
use win32::{Job, check, owned};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

use crate::tree::Orphaned;

pub struct Family(Option<Job>);

impl Family {
    pub fn new(_tag: &str) -> Self {
        Self(None)
    }

    /// Its processes ended with the hub that held their job.
    pub fn left_behind(_tag: &str, _leader: u32, _started: SystemTime, _: Orphaned) -> Self {
        Self(None)
    }

    /// The child is suspended until it is in the job, so that nothing it starts is outside.
    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        // mini-cc's keepers leave: a job with UI limits, as each run has, may not be nested.
        let is_ours =
            std::env::current_exe().is_ok_and(|own| own == command.as_std().get_program());
        let job = new_job(if is_ours { JOB_OBJECT_LIMIT_BREAKAWAY_OK } else { 0 })?;
        let mut child = command.creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED).spawn()?;
        if let Err(error) = assign(&job, &child).and_then(|()| resume(&child)) {
            let _ = child.start_kill();
            return Err(error);
        }
        self.0 = Some(job);
        Ok(child)
    }

    /// A job knows its members.
    pub fn survey(&mut self) {}
}

/// Windows cannot ask a program without a window to end; closing its stdin was the request.
/// `patience` is how long to wait for files and ports to be let go.
pub fn end_families(families: Vec<&mut Family>, patience: Duration) {
    let jobs: Vec<Job> = families.into_iter().filter_map(|family| family.0.take()).collect();
    jobs.iter().for_each(Job::terminate);
    let began = Instant::now();
    while jobs.iter().any(Job::has_members) && began.elapsed() < patience {
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn new_job(more_limits: u32) -> io::Result<Job> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    // A crashed server must end and be restarted, not wait behind a dialog.
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
        | more_limits;
    Job::new(&limits)
}

fn assign(job: &Job, child: &Child) -> io::Result<()> {
    let process = child.raw_handle().ok_or(io::ErrorKind::NotFound)?;
    // SAFETY: both handles are open.
    check(unsafe { AssignProcessToJobObject(job.handle(), process) })
}

/// The standard library does not give out a child's first thread, so it is looked up.
fn resume(child: &Child) -> io::Result<()> {
    let threads = threads_of(child.id().ok_or(io::ErrorKind::NotFound)?)?;
    // Security software may add threads of its own, which may have ended since.
    let resumed = threads.into_iter().map(|id| {
        // SAFETY: this gives null or a new handle.
        let thread = unsafe { owned(OpenThread(THREAD_SUSPEND_RESUME, 0, id)) };
        // SAFETY: the handle is open.
        thread.map(|thread| unsafe { ResumeThread(thread.as_raw_handle()) })
    });
    // Each result is how many times the thread had been suspended, or all ones for a failure.
    match resumed.flatten().filter(|count| (1..u32::MAX).contains(count)).count() {
        0 => Err(io::Error::other("it was created suspended and cannot be resumed")),
        _ => Ok(()),
    }
}

fn threads_of(pid: u32) -> io::Result<Vec<u32>> {
    // SAFETY: this gives the invalid handle or a new one.
    let snapshot =
        unsafe { HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)) };
    let snapshot = OwnedHandle::try_from(snapshot).map_err(|_| io::Error::last_os_error())?;
    let (mut threads, mut step) =
        (Vec::new(), Thread32First as unsafe extern "system" fn(_, _) -> _);
    loop {
        let mut entry =
            THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
        // SAFETY: the snapshot is open, and the entry states its size.
        if unsafe { step(snapshot.as_raw_handle(), &raw mut entry) } == 0 {
            return Ok(threads);
        }
        threads.extend((entry.th32OwnerProcessID == pid).then_some(entry.th32ThreadID));
        step = Thread32Next;
    }
}
