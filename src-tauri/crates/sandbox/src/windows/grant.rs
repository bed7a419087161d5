//! Opening a file or folder to containers, which takes an entry in its ACL.
//!
//! Writing one rewrites every file beneath, which is too slow to do and undo for each run. So the
//! entry stays, and names a capability of its own: it opens nothing to a run that is not given that.
#![expect(unsafe_code)]

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::{io, ptr};

use win32::{Local, check, check_code};
use windows_sys::Win32::Security::Authorization::{
    EXPLICIT_ACCESS_W, GRANT_ACCESS, GetSecurityInfo, SE_FILE_OBJECT, SetEntriesInAclW,
    SetSecurityInfo, TRUSTEE_IS_SID, TRUSTEE_W,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACE_HEADER, ACL, DACL_SECURITY_INFORMATION, EqualSid, GetAce,
    INHERIT_ONLY_ACE, NO_INHERITANCE, SUB_CONTAINERS_AND_OBJECTS_INHERIT,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, DELETE, FILE_FLAG_BACKUP_SEMANTICS, FILE_GENERIC_EXECUTE,
    FILE_GENERIC_READ, FILE_GENERIC_WRITE, FILE_READ_ATTRIBUTES, GetFileInformationByHandle,
    READ_CONTROL, WRITE_DAC,
};
use windows_sys::Win32::System::SystemServices::ACCESS_ALLOWED_ACE_TYPE;
use windows_sys::Win32::System::Threading::INFINITE;

use super::sys::{Lock, Sid};
use crate::windows_text;

pub const READ: u32 = FILE_GENERIC_READ | FILE_GENERIC_EXECUTE;
/// Without the right to change the ACL.
pub const WRITE: u32 = READ | FILE_GENERIC_WRITE | DELETE;
const ALL_APPLICATION_PACKAGES: &str = "S-1-15-2-1";

/// The capability that gives a container `rights` to `path`. `None` if it needs none.
pub fn grant(path: &Path, rights: u32) -> io::Result<Option<String>> {
    let file = open(path, READ_CONTROL)?;
    let id = identity(&file)?;
    // Another keeper may be half way through the same tree, or be adding another entry.
    let _turn = Lock::take(&format!(r"Local\mcp-tray.acl.{id:x}"), INFINITE)?;
    let list = Acl::of(&file)?;
    if list.allows(&Sid::parse(ALL_APPLICATION_PACKAGES)?, rights) {
        return Ok(None);
    }
    let capability = windows_text::capability(path, id, rights);
    let holder = Sid::parse(&capability)?;
    if !list.allows(&holder, rights) {
        list.save_with(&holder, rights, &open(path, READ_CONTROL | WRITE_DAC)?)?;
    }
    Ok(Some(capability))
}

fn open(path: &Path, rights: u32) -> io::Result<File> {
    // The flag lets a folder be opened.
    let mut options = File::options();
    options
        .access_mode(rights | FILE_READ_ATTRIBUTES)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(path)
}

fn identity(file: &File) -> io::Result<u128> {
    let mut about = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and this fills one such struct.
    check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut about) })?;
    let parts = [about.dwVolumeSerialNumber, about.nFileIndexHigh, about.nFileIndexLow];
    Ok(parts.into_iter().fold(0, |id, part| id << 32 | u128::from(part)))
}

struct Acl {
    /// Lies within the descriptor.
    list: *mut ACL,
    _descriptor: Local,
}

impl Acl {
    fn of(file: &File) -> io::Result<Self> {
        let (handle, mut list, skip) = (file.as_raw_handle(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: the handle is open, and the descriptor is for `LocalFree`.
        let descriptor = unsafe {
            Local::new(|descriptor| {
                check_code(GetSecurityInfo(
                    handle,
                    SE_FILE_OBJECT,
                    DACL_SECURITY_INFORMATION,
                    skip,
                    skip,
                    &mut list,
                    ptr::null_mut(),
                    descriptor,
                ))
            })
        }?;
        // No list means open to everyone, and a list of our entry alone would lock the user out.
        if list.is_null() {
            return Err(io::Error::other("it has no ACL"));
        }
        Ok(Self { list, _descriptor: descriptor })
    }

    fn allows(&self, holder: &Sid, rights: u32) -> bool {
        let entry_at = |index| {
            let mut entry = ptr::null_mut();
            // SAFETY: the list is valid, and an index past its end fails.
            (unsafe { GetAce(self.list, index, &mut entry) } != 0).then_some(entry)
        };
        (0..).map_while(entry_at).any(|entry| {
            // SAFETY: every entry starts with a header.
            let header = unsafe { *entry.cast::<ACE_HEADER>() };
            let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
            u32::from(header.AceType) == ACCESS_ALLOWED_ACE_TYPE
                && u32::from(header.AceFlags) & INHERIT_ONLY_ACE == 0
                // SAFETY: an entry of that type has this layout, and a whole SID from `SidStart` on.
                && unsafe {
                    (*entry).Mask & rights == rights
                        && EqualSid((&raw mut (*entry).SidStart).cast(), holder.as_ptr()) != 0
                }
        })
    }

    /// Gives `file` this list with one more entry, which all that is beneath it inherits.
    fn save_with(&self, holder: &Sid, rights: u32, file: &File) -> io::Result<()> {
        let is_folder = file.metadata()?.is_dir();
        let entry = EXPLICIT_ACCESS_W {
            grfAccessPermissions: rights,
            grfAccessMode: GRANT_ACCESS,
            grfInheritance: if is_folder {
                SUB_CONTAINERS_AND_OBJECTS_INHERIT
            } else {
                NO_INHERITANCE
            },
            Trustee: TRUSTEE_W {
                TrusteeForm: TRUSTEE_IS_SID,
                ptstrName: holder.as_ptr().cast(),
                ..Default::default()
            },
        };
        // SAFETY: the entry and the old list are valid, and the new one is for `LocalFree`.
        let longer = unsafe {
            Local::new(|longer| {
                check_code(SetEntriesInAclW(1, &entry, self.list, ptr::from_mut(longer).cast()))
            })
        }?;
        let (handle, skip) = (file.as_raw_handle(), ptr::null_mut());
        // SAFETY: the handle is open, and the list is valid.
        check_code(unsafe {
            SetSecurityInfo(
                handle,
                SE_FILE_OBJECT,
                DACL_SECURITY_INFORMATION,
                skip,
                skip,
                longer.as_ptr().cast(),
                ptr::null(),
            )
        })
    }
}
