//! An AppContainer for one run. Runs that share one could reach each other's processes, and leave
//! things in its folder and registry.
#![expect(unsafe_code)]

use std::{io, ptr};

use windows_sys::Win32::Security::Isolation::{
    CreateAppContainerProfile, DeleteAppContainerProfile,
};
use windows_sys::Win32::Security::{FreeSid, PSID};

use super::sys::{Lock, wide};

const MOST_AT_ONCE: u32 = 1024;

/// Dropping this deletes its profile.
pub struct Container {
    pub name: String,
    sid: PSID,
    _name_is_ours: Lock,
}

impl Container {
    /// Takes the first free name, so that what a killed keeper has left is deleted by the next.
    pub fn create() -> io::Result<Self> {
        // Another user's lock cannot even be opened.
        let claim = |name: String| Some((Lock::take(&format!(r"Global\{name}"), 0).ok()??, name));
        let free = (0..MOST_AT_ONCE).map(|number| format!("mcp-tray.run.{number}")).find_map(claim);
        let (lock, name) = free.ok_or_else(|| io::Error::other("no AppContainer is free"))?;
        let (id, title, mut sid) = (wide(&name), wide("MCP Tray sandbox"), ptr::null_mut());
        // SAFETY: the strings end with a NUL, and no capabilities are passed.
        let result = unsafe {
            DeleteAppContainerProfile(id.as_ptr());
            CreateAppContainerProfile(
                id.as_ptr(),
                title.as_ptr(),
                title.as_ptr(),
                ptr::null(),
                0,
                &mut sid,
            )
        };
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
        // SAFETY: the name ends with a NUL, and the SID is ours to free.
        unsafe {
            DeleteAppContainerProfile(wide(&self.name).as_ptr());
            FreeSid(self.sid);
        }
    }
}
