//! Creating a process that is in its container and its job from its first instruction.
#![expect(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};

use win32::{Attributes, Launch, check};
use windows_sys::Win32::Security::{SECURITY_CAPABILITIES, SID_AND_ATTRIBUTES};
use windows_sys::Win32::System::SystemServices::SE_GROUP_ENABLED;
use windows_sys::Win32::System::Threading::{
    GetExitCodeProcess, PROC_THREAD_ATTRIBUTE_JOB_LIST, PROC_THREAD_ATTRIBUTE_SECURITY_CAPABILITIES,
};

use super::container::Container;
use super::job_object::JobObject;
use super::sys::{Sid, wait};

pub struct Process(OwnedHandle);

impl Process {
    pub fn spawn(
        launch: &Launch,
        container: &Container,
        capabilities: &[Sid],
        job: &JobObject,
    ) -> io::Result<Self> {
        let enable = |sid: &Sid| SID_AND_ATTRIBUTES {
            Sid: sid.as_ptr(),
            Attributes: SE_GROUP_ENABLED as u32,
        };
        let mut capabilities = Vec::from_iter(capabilities.iter().map(enable));
        let security = SECURITY_CAPABILITIES {
            AppContainerSid: container.sid(),
            Capabilities: capabilities.as_mut_ptr(),
            CapabilityCount: capabilities.len() as u32,
            Reserved: 0,
        };
        let jobs = [job.handle()];
        let mut attributes = Attributes::with_room_for(3)?;
        // SAFETY: each value has its attribute's type, and the SIDs and the job outlive the list.
        unsafe {
            attributes.set(PROC_THREAD_ATTRIBUTE_SECURITY_CAPABILITIES, &security)?;
            attributes.set(PROC_THREAD_ATTRIBUTE_JOB_LIST, &jobs)?;
        }
        launch.spawn(0, attributes).map(Self)
    }

    /// `None` while it runs.
    pub fn exit_code(&self) -> io::Result<Option<i32>> {
        if !wait(&self.0, 0)? {
            return Ok(None);
        }
        let mut code = 0;
        // SAFETY: the handle is open, and this fills one local.
        check(unsafe { GetExitCodeProcess(self.0.as_raw_handle(), &mut code) })?;
        Ok(Some(code.cast_signed()))
    }
}
