//! An AppContainer for one run. Runs that share one could reach each other's processes, and leave
//! things in its folder and registry.
#![expect(unsafe_code)]

use std::{io, ptr};

use win32::wide;
use windows_sys::Win32::Security::Isolation::{
    CreateAppContainerProfile, DeleteAppContainerProfile,
};
use windows_sys::Win32::Security::{FreeSid, PSID};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};

use super::sys::Lock;

const MOST_AT_ONCE: u32 = 1024;
/// `HRESULT_FROM_WIN32(ERROR_ALREADY_EXISTS)`.
const ALREADY_EXISTS: i32 = 0x8007_00b7_u32.cast_signed();

/// Dropping this deletes its profile.
pub struct Container {
    pub name: String,
    sid: PSID,
    _name_is_ours: Lock,
}

impl Container {
    /// Takes the first free name, so that what a killed keeper has left is deleted by the next.
    pub fn create() -> io::Result<Self> {
        if !is_supported() {
            return Err(io::Error::other("this system has no AppContainers"));
        }
        // Another user's lock cannot even be opened.
        let claim = |name: String| Some((Lock::take(&format!(r"Global\{name}"), 0).ok()??, name));
        let free = (0..MOST_AT_ONCE).map(|number| format!("mcp-tray.run.{number}")).find_map(claim);
        let (lock, name) = free.ok_or_else(|| io::Error::other("no AppContainer is free"))?;
        let (id, title, mut sid) = (wide(&name), wide("MCP Tray sandbox"), ptr::null_mut());
        // SAFETY: the strings end with a NUL, and no capabilities are passed.
        let mut create = || unsafe {
            CreateAppContainerProfile(
                id.as_ptr(),
                title.as_ptr(),
                title.as_ptr(),
                ptr::null(),
                0,
                &mut sid,
            )
        };
        let mut result = create();
        if result == ALREADY_EXISTS {
            delete(&name);
            result = create();
        }
        if result < 0 || sid.is_null() {
            return Err(io::Error::other(format!(
                "no AppContainer could be made (error {result:#x})"
            )));
        }
        Ok(Self { name, sid, _name_is_ours: lock })
    }

    pub fn sid(&self) -> PSID {
        self.sid
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        delete(&self.name);
        // SAFETY: the SID is ours to free.
        unsafe { FreeSid(self.sid) };
    }
}

/// Wine loads a program that imports a call which it lacks, and aborts it at that call.
fn is_supported() -> bool {
    // SAFETY: the names end with a NUL, and this program's imports keep the library loaded.
    unsafe {
        let library = GetModuleHandleW(wide("userenv.dll").as_ptr());
        GetProcAddress(library, c"DeleteAppContainerProfile".as_ptr().cast()).is_some()
    }
}

/// A failure shows when the name is next created.
fn delete(name: &str) {
    // SAFETY: the name ends with a NUL.
    unsafe { DeleteAppContainerProfile(wide(name).as_ptr()) };
}
