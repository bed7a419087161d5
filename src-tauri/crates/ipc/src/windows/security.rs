//! Users and owners. A user is the text form of a SID.
#![expect(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle};
use std::ptr::{from_mut, null_mut};

use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use win32::{Local, check, check_code, wide};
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

/// An instance of a pipe that only this user can open. `options` refuse other machines by default.
pub fn private_pipe(options: &ServerOptions, name: &str) -> io::Result<NamedPipeServer> {
    pipe(options, name, &names::private_to(&current_user()?))
}

pub fn pipe(options: &ServerOptions, name: &str, sddl: &str) -> io::Result<NamedPipeServer> {
    // SAFETY: the text ends in a null, the size may be left out, and the result is for `LocalFree`.
    let descriptor = unsafe {
        Local::new(|descriptor| {
            check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
                wide(sddl).as_ptr(),
                SDDL_REVISION_1,
                descriptor,
                null_mut(),
            ))
        })
    }?;
    let mut attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.as_ptr(),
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
    let mut owner = null_mut();
    // SAFETY: the handle is open, the parts that are not asked for may be left out, and the
    // descriptor is for `LocalFree`.
    let _descriptor = unsafe {
        Local::new(|descriptor| {
            check_code(GetSecurityInfo(
                object.as_raw_handle(),
                SE_KERNEL_OBJECT,
                OWNER_SECURITY_INFORMATION,
                &mut owner,
                null_mut(),
                null_mut(),
                null_mut(),
                descriptor,
            ))
        })
    }?;
    if owner.is_null() {
        return Err(io::Error::other("it has no owner"));
    }
    // SAFETY: `owner` points into the descriptor, which is still there.
    unsafe { sid_text(owner) }
}

/// # Safety
/// `sid` must point to a SID.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    // SAFETY: on success `text` ends in a null, and is freed only after it has been copied.
    unsafe {
        let memory = Local::new(|text| check(ConvertSidToStringSidW(sid, from_mut(text).cast())))?;
        let text = memory.as_ptr().cast::<u16>();
        Ok(String::from_utf16_lossy(std::slice::from_raw_parts(text, lstrlenW(text) as usize)))
    }
}
