//! Creating a process that is in its container and its job from its first instruction.
#![expect(unsafe_code)]

use std::marker::PhantomData;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::Security::{SECURITY_CAPABILITIES, SID_AND_ATTRIBUTES};
use windows_sys::Win32::System::SystemServices::SE_GROUP_ENABLED;
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DeleteProcThreadAttributeList,
    EXTENDED_STARTUPINFO_PRESENT, GetExitCodeProcess, InitializeProcThreadAttributeList,
    LPPROC_THREAD_ATTRIBUTE_LIST, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
    PROC_THREAD_ATTRIBUTE_JOB_LIST, PROC_THREAD_ATTRIBUTE_SECURITY_CAPABILITIES,
    PROCESS_INFORMATION, STARTF_USESTDHANDLES, STARTUPINFOEXW, STARTUPINFOW,
    UpdateProcThreadAttribute,
};

use super::container::Container;
use super::job_object::JobObject;
use super::sys::{Sid, checked, owned, wait, wide};

pub struct Launch<'a> {
    pub program: &'a Path,
    pub command_line: &'a str,
    pub environment: &'a str,
    pub folder: &'a Path,
    /// Stdin, stdout, stderr and the channel. It inherits no other.
    pub handles: [BorrowedHandle<'a>; 4],
    pub container: &'a Container,
    pub capabilities: &'a [Sid],
    pub job: &'a JobObject,
}

pub struct Process(OwnedHandle);

impl Launch<'_> {
    pub fn spawn(&self) -> io::Result<Process> {
        let handles = self.handles.map(|handle| handle.as_raw_handle());
        for handle in handles {
            // SAFETY: the handle is open.
            checked(unsafe {
                SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)
            })?;
        }
        let enable = |sid: &Sid| SID_AND_ATTRIBUTES {
            Sid: sid.as_ptr(),
            Attributes: SE_GROUP_ENABLED as u32,
        };
        let mut capabilities = Vec::from_iter(self.capabilities.iter().map(enable));
        let security = SECURITY_CAPABILITIES {
            AppContainerSid: self.container.sid(),
            Capabilities: capabilities.as_mut_ptr(),
            CapabilityCount: capabilities.len() as u32,
            Reserved: 0,
        };
        let jobs = [self.job.handle()];
        let mut attributes = Attributes::with_room_for(3)?;
        attributes.set(PROC_THREAD_ATTRIBUTE_SECURITY_CAPABILITIES, &security)?;
        attributes.set(PROC_THREAD_ATTRIBUTE_JOB_LIST, &jobs)?;
        attributes.set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &handles)?;
        let startup = STARTUPINFOEXW {
            StartupInfo: STARTUPINFOW {
                cb: size_of::<STARTUPINFOEXW>() as u32,
                dwFlags: STARTF_USESTDHANDLES,
                hStdInput: handles[0],
                hStdOutput: handles[1],
                hStdError: handles[2],
                ..Default::default()
            },
            lpAttributeList: attributes.as_ptr(),
        };
        let mut created = PROCESS_INFORMATION::default();
        // SAFETY: the strings end with a NUL, and live to the end of the statement. All that
        // `startup` points to is alive.
        checked(unsafe {
            CreateProcessW(
                wide(self.program).as_ptr(),
                wide(self.command_line).as_mut_ptr(),
                ptr::null(),
                ptr::null(),
                true.into(),
                // A hidden console, since with none its children would each open a window.
                CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                wide(self.environment).as_ptr().cast(),
                wide(self.folder).as_ptr(),
                (&raw const startup).cast(),
                &mut created,
            )
        })?;
        // SAFETY: both handles are new, and ours to close.
        unsafe { owned(created.hThread).and(owned(created.hProcess)) }.map(Process)
    }
}

impl Process {
    /// `None` while it runs.
    pub fn exit_code(&self) -> io::Result<Option<i32>> {
        if !wait(&self.0, 0)? {
            return Ok(None);
        }
        let mut code = 0;
        // SAFETY: the handle is open, and this fills one local.
        checked(unsafe { GetExitCodeProcess(self.0.as_raw_handle(), &mut code) })?;
        Ok(Some(code.cast_signed()))
    }
}

/// The list points to its values, so they must outlive it.
struct Attributes<'a> {
    /// In words, for their alignment.
    list: Vec<usize>,
    values: PhantomData<&'a ()>,
}

impl<'a> Attributes<'a> {
    fn with_room_for(count: u32) -> io::Result<Self> {
        let mut size = 0;
        // SAFETY: without a list, this fails and tells the size of one.
        unsafe { InitializeProcThreadAttributeList(ptr::null_mut(), count, 0, &mut size) };
        let mut list = vec![0; size.div_ceil(size_of::<usize>())];
        // SAFETY: the list has that size.
        checked(unsafe {
            InitializeProcThreadAttributeList(list.as_mut_ptr().cast(), count, 0, &mut size)
        })?;
        Ok(Self { list, values: PhantomData })
    }

    fn set<T>(&mut self, attribute: u32, value: &'a T) -> io::Result<()> {
        let (value, size) = (ptr::from_ref(value).cast(), size_of::<T>());
        // SAFETY: the list is initialised, and the value has that size and outlives it.
        checked(unsafe {
            UpdateProcThreadAttribute(
                self.as_ptr(),
                0,
                attribute as usize,
                value,
                size,
                ptr::null_mut(),
                ptr::null(),
            )
        })
    }

    fn as_ptr(&mut self) -> LPPROC_THREAD_ATTRIBUTE_LIST {
        self.list.as_mut_ptr().cast()
    }
}

impl Drop for Attributes<'_> {
    fn drop(&mut self) {
        // SAFETY: the list is initialised.
        unsafe { DeleteProcThreadAttributeList(self.as_ptr()) };
    }
}
