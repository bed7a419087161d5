//! Errors, strings, handles and memory of Windows, as Rust values.
#![expect(unsafe_code)]

use std::ffi::{OsStr, c_void};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::{io, ptr};

use windows_sys::Win32::Foundation::{HANDLE, LocalFree, WIN32_ERROR};
use windows_sys::core::BOOL;

/// Most calls report a failure as zero.
pub fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub fn check_code(code: WIN32_ERROR) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code as i32)) }
}

/// Ends with a NUL.
pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// # Safety
/// `handle` is what a call has just returned: null, or a handle that nothing else owns.
pub unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null()).into())?;
    // SAFETY: as the caller promises.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// Memory that a call has allocated for us with `LocalAlloc`.
pub struct Local(*mut c_void);

impl Local {
    /// # Safety
    /// If `fill` sets the pointer, it is to such memory, which nothing else frees.
    pub unsafe fn new(fill: impl FnOnce(&mut *mut c_void) -> io::Result<()>) -> io::Result<Self> {
        let mut memory = Self(ptr::null_mut());
        fill(&mut memory.0).map(|()| memory)
    }

    pub fn as_ptr(&self) -> *mut c_void {
        self.0
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is ours to free, or null, which is ignored.
        unsafe { LocalFree(self.0) };
    }
}
