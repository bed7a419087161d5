//! Users and owners. A user is the text form of a SID.
#![expect(unsafe_code)]

use std::ffi::c_void;
use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::{ERROR_SUCCESS, LocalFree};
use windows_sys::Win32::Globalization::lstrlenW;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_KERNEL_OBJECT,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES,
    SECURITY_MAX_SID_SIZE, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::names;

/// Memory that the system allocates and its caller frees.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null, which is ignored, or from a call whose result `LocalFree` frees.
        unsafe { LocalFree(self.0) };
    }
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// An instance of a pipe that only this user can open. `options` refuse other machines by default.
pub fn private_pipe(options: &ServerOptions, name: &str) -> io::Result<NamedPipeServer> {
    pipe(options, name, &names::private_to(&current_user()?))
}

pub fn pipe(options: &ServerOptions, name: &str, sddl: &str) -> io::Result<NamedPipeServer> {
    let text: Vec<u16> = sddl.encode_utf16().chain([0]).collect();
    let mut descriptor = Local(null_mut());
    // SAFETY: `text` ends in a null, and the size may be left out.
    check(unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            text.as_ptr(),
            SDDL_REVISION_1,
            &mut descriptor.0,
            null_mut(),
        )
    })?;
    let mut attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: 0,
    };
    // SAFETY: the attributes and their descriptor are valid, and outlive the call.
    unsafe { options.create_with_security_attributes_raw(name, (&raw mut attributes).cast()) }
}

pub fn current_user() -> io::Result<String> {
    /// The system puts the SID after the structure that points to it.
    #[repr(C)]
    struct Answer(TOKEN_USER, [u8; SECURITY_MAX_SID_SIZE as usize]);

    let (mut token, mut size) = (null_mut(), 0);
    let mut answer = Answer(TOKEN_USER::default(), [0; _]);
    // SAFETY: the token is ours to close once opened, and `answer` has room for any SID, which
    // stays in it until it has been read.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let (buffer, room) = ((&raw mut answer).cast(), size_of::<Answer>() as u32);
        check(GetTokenInformation(token.as_raw_handle(), TokenUser, buffer, room, &mut size))?;
        sid_text(answer.0.User.Sid)
    }
}

/// Only an administrator can make an object that another user owns.
pub fn owner(object: BorrowedHandle) -> io::Result<String> {
    let (mut owner, mut descriptor) = (null_mut(), Local(null_mut()));
    // SAFETY: the handle is open, and the parts that are not asked for may be left out.
    let status = unsafe {
        GetSecurityInfo(
            object.as_raw_handle(),
            SE_KERNEL_OBJECT,
            OWNER_SECURITY_INFORMATION,
            &mut owner,
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor.0,
        )
    };
    match status {
        ERROR_SUCCESS if owner.is_null() => Err(io::Error::other("it has no owner")),
        // SAFETY: `owner` points into `descriptor`, which is still there.
        ERROR_SUCCESS => unsafe { sid_text(owner) },
        error => Err(io::Error::from_raw_os_error(error.cast_signed())),
    }
}

/// # Safety
/// `sid` must point to a SID.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: on success `text` ends in a null, and is freed only after it has been copied.
    unsafe {
        check(ConvertSidToStringSidW(sid, &mut text))?;
        let _allocation = Local(text.cast());
        Ok(String::from_utf16_lossy(std::slice::from_raw_parts(text, lstrlenW(text) as usize)))
    }
}
