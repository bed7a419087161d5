//! Creating a process that inherits only the handles in a list, which the standard library cannot.
#![expect(unsafe_code)]

use std::ffi::OsStr;
use std::marker::PhantomData;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DeleteProcThreadAttributeList,
    EXTENDED_STARTUPINFO_PRESENT, InitializeProcThreadAttributeList, LPPROC_THREAD_ATTRIBUTE_LIST,
    PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROCESS_INFORMATION, STARTF_USESTDHANDLES, STARTUPINFOEXW,
    STARTUPINFOW, UpdateProcThreadAttribute,
};

use crate::sys::{check, owned, wide};

pub struct Launch<'a> {
    pub program: &'a Path,
    pub command_line: &'a OsStr,
    pub environment: &'a OsStr,
    pub folder: &'a Path,
    /// Stdin, stdout, stderr and any more. It inherits no other.
    pub handles: &'a [BorrowedHandle<'a>],
}

impl<'a> Launch<'a> {
    /// `attributes` must have room for one more, the list of handles.
    pub fn spawn(&self, flags: u32, mut attributes: Attributes<'a>) -> io::Result<OwnedHandle> {
        self.handles.iter().try_for_each(|&handle| set_inheritable(handle, true))?;
        // SAFETY: a borrowed handle is open, and has the layout of a raw one.
        unsafe { attributes.set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, self.handles) }?;
        let startup = STARTUPINFOEXW {
            StartupInfo: STARTUPINFOW {
                cb: size_of::<STARTUPINFOEXW>() as u32,
                dwFlags: STARTF_USESTDHANDLES,
                hStdInput: self.handles[0].as_raw_handle(),
                hStdOutput: self.handles[1].as_raw_handle(),
                hStdError: self.handles[2].as_raw_handle(),
                ..Default::default()
            },
            lpAttributeList: attributes.as_ptr(),
        };
        let mut created = PROCESS_INFORMATION::default();
        // SAFETY: the strings end with a NUL, and live to the end of the statement. All that
        // `startup` points to is alive.
        check(unsafe {
            CreateProcessW(
                wide(self.program).as_ptr(),
                wide(self.command_line).as_mut_ptr(),
                ptr::null(),
                ptr::null(),
                true.into(),
                // A hidden console, since with none its children would each open a window.
                flags
                    | CREATE_NO_WINDOW
                    | CREATE_UNICODE_ENVIRONMENT
                    | EXTENDED_STARTUPINFO_PRESENT,
                wide(self.environment).as_ptr().cast(),
                wide(self.folder).as_ptr(),
                (&raw const startup).cast(),
                &mut created,
            )
        })?;
        // SAFETY: both handles are new, and ours to close.
        unsafe { owned(created.hThread).and(owned(created.hProcess)) }
    }
}

pub fn set_inheritable(handle: BorrowedHandle, is_inheritable: bool) -> io::Result<()> {
    let flags = if is_inheritable { HANDLE_FLAG_INHERIT } else { 0 };
    // SAFETY: this changes one flag, and fails on anything that is not a handle.
    check(unsafe { SetHandleInformation(handle.as_raw_handle(), HANDLE_FLAG_INHERIT, flags) })
}

/// The list points to its values, so they must outlive it.
pub struct Attributes<'a> {
    /// In words, for their alignment.
    list: Vec<usize>,
    values: PhantomData<&'a ()>,
}

impl<'a> Attributes<'a> {
    pub fn with_room_for(count: u32) -> io::Result<Self> {
        let mut size = 0;
        // SAFETY: without a list, this fails and tells the size of one.
        unsafe { InitializeProcThreadAttributeList(ptr::null_mut(), count, 0, &mut size) };
        let mut list = vec![0; size.div_ceil(size_of::<usize>())];
        // SAFETY: the list has that size.
        check(unsafe {
            InitializeProcThreadAttributeList(list.as_mut_ptr().cast(), count, 0, &mut size)
        })?;
        Ok(Self { list, values: PhantomData })
    }

    /// # Safety
    /// `value` has the type that `attribute` takes, and all that it points to outlives the list.
    pub unsafe fn set<T: ?Sized>(&mut self, attribute: u32, value: &'a T) -> io::Result<()> {
        let (value, size) = (ptr::from_ref(value).cast(), size_of_val(value));
        // SAFETY: the list is initialised, and the value has that size and outlives it.
        check(unsafe {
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
