//! The processes of a run. None can leave the job, and all end if the keeper dies.
#![expect(unsafe_code)]

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::time::{Duration, Instant};
use std::{io, ptr};

use win32::{Job, owned};
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::IO::{CreateIoCompletionPort, GetQueuedCompletionStatus};
use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_ACTIVE_PROCESS, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_JOB_MEMORY, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_ASSOCIATE_COMPLETION_PORT, JOBOBJECT_BASIC_LIMIT_INFORMATION,
    JOBOBJECT_BASIC_UI_RESTRICTIONS, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectAssociateCompletionPortInformation, JobObjectBasicUIRestrictions,
};
use windows_sys::Win32::System::SystemServices::{
    JOB_OBJECT_MSG_ACTIVE_PROCESS_LIMIT, JOB_OBJECT_MSG_JOB_MEMORY_LIMIT,
};

use crate::{Limit, Limits};

/// The clipboard, other programs' windows, atoms, desktops, system settings and logging off.
const UI_LIMITS: u32 = 0xff;
/// A process that is stuck in the kernel must not hold up the report.
const ENDING_TIME: Duration = Duration::from_secs(2);

/// Dropping this ends its processes, and waits for them.
pub struct JobObject {
    job: Job,
    /// Where the system tells of a limit that it has enforced.
    port: OwnedHandle,
}

impl JobObject {
    pub fn new(limits: &Limits) -> io::Result<Self> {
        // SAFETY: this makes a port that belongs to no file.
        let port =
            unsafe { owned(CreateIoCompletionPort(INVALID_HANDLE_VALUE, ptr::null_mut(), 0, 1)) }?;
        let resources = JOBOBJECT_EXTENDED_LIMIT_INFORMATION {
            BasicLimitInformation: JOBOBJECT_BASIC_LIMIT_INFORMATION {
                LimitFlags: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
                    | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
                    | JOB_OBJECT_LIMIT_ACTIVE_PROCESS
                    | JOB_OBJECT_LIMIT_JOB_MEMORY,
                // One more for the host of its hidden console.
                ActiveProcessLimit: limits.processes.saturating_add(1),
                ..Default::default()
            },
            JobMemoryLimit: limits.memory_bytes.try_into().unwrap_or(usize::MAX),
            ..Default::default()
        };
        let desktop = JOBOBJECT_BASIC_UI_RESTRICTIONS { UIRestrictionsClass: UI_LIMITS };
        let messages = JOBOBJECT_ASSOCIATE_COMPLETION_PORT {
            CompletionKey: ptr::null_mut(),
            CompletionPort: port.as_raw_handle(),
        };
        let job = Job::new(&resources)?;
        job.set(JobObjectBasicUIRestrictions, &desktop)?;
        job.set(JobObjectAssociateCompletionPortInformation, &messages)?;
        Ok(Self { job, port })
    }

    pub fn handle(&self) -> HANDLE {
        self.job.handle()
    }

    /// A limit that the tree has run into. It was refused the memory or the process, and runs on.
    pub fn exceeded(&self) -> Option<Limit> {
        let next_message = || {
            let (port, mut message, mut key, mut detail) =
                (self.port.as_raw_handle(), 0, 0, ptr::null_mut());
            // SAFETY: the port is open, and this fills three locals without waiting.
            (unsafe { GetQueuedCompletionStatus(port, &mut message, &mut key, &mut detail, 0) }
                != 0)
                .then_some(message)
        };
        std::iter::from_fn(next_message).find_map(|message| match message {
            JOB_OBJECT_MSG_JOB_MEMORY_LIMIT => Some(Limit::Memory),
            JOB_OBJECT_MSG_ACTIVE_PROCESS_LIMIT => Some(Limit::Processes),
            _ => None,
        })
    }
}

impl Drop for JobObject {
    fn drop(&mut self) {
        self.job.terminate();
        let deadline = Instant::now() + ENDING_TIME;
        while self.job.has_members() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
