//! Errors, handles, identities and locks of Windows, as Rust values.
#![expect(unsafe_code)]

use std::ffi::{OsStr, c_void};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::{io, ptr};

use windows_sys::Win32::Foundation::{
    HANDLE, LocalFree, WAIT_ABANDONED, WAIT_OBJECT_0, WAIT_TIMEOUT, WIN32_ERROR,
};
use windows_sys::Win32::Security::Authorization::ConvertStringSidToSidW;
use windows_sys::Win32::Security::PSID;
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Threading::{
    CreateMutexW, OpenProcess, ReleaseMutex, WaitForSingleObject,
};
use windows_sys::core::BOOL;

pub fn checked(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub fn checked_code(code: WIN32_ERROR) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code as i32)) }
}

/// Ends with a NUL.
pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// # Safety
/// `handle` is what a call has just returned: null, or a handle that nothing else owns.
pub unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    checked((!handle.is_null()).into())?;
    // SAFETY: as the caller promises.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// A missing DLL or a crash must end a run and not open a dialog. Children inherit this.
pub fn detach() -> io::Result<()> {
    // SAFETY: this takes no pointer.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
    Ok(())
}

pub fn open_process(pid: u32, rights: u32) -> io::Result<OwnedHandle> {
    // SAFETY: this takes no pointer, and makes a new handle.
    unsafe { owned(OpenProcess(rights, 0, pid)) }
}

/// Returns whether a process has ended, or a mutex been taken, within the time.
pub fn wait(object: &OwnedHandle, milliseconds: u32) -> io::Result<bool> {
    // SAFETY: the handle is open.
    match unsafe { WaitForSingleObject(object.as_raw_handle(), milliseconds) } {
        WAIT_OBJECT_0 | WAIT_ABANDONED => Ok(true),
        WAIT_TIMEOUT => Ok(false),
        _ => Err(io::Error::last_os_error()),
    }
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

pub struct Sid(Local);

impl Sid {
    pub fn parse(text: &str) -> io::Result<Self> {
        // SAFETY: the text ends with a NUL, and the result is for `LocalFree`.
        unsafe { Local::new(|sid| checked(ConvertStringSidToSidW(wide(text).as_ptr(), sid))) }
            .map(Self)
    }

    pub fn as_ptr(&self) -> PSID {
        self.0.as_ptr()
    }
}

/// Held by one keeper at a time, until it drops this or dies.
pub struct Lock(OwnedHandle);

impl Lock {
    /// `None` if another still holds it after the time.
    pub fn take(name: &str, milliseconds: u32) -> io::Result<Option<Self>> {
        // SAFETY: the name ends with a NUL, and the handle is new.
        let mutex = unsafe { owned(CreateMutexW(ptr::null(), 0, wide(name).as_ptr())) }?;
        Ok(wait(&mutex, milliseconds)?.then(|| Self(mutex)))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // SAFETY: the handle is open.
        unsafe { ReleaseMutex(self.0.as_raw_handle()) };
    }
}
