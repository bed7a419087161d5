//! macOS charges a process's use of Documents, Automation and the like to its "responsible"
//! process, which is inherited. Every server would have the permissions of whichever client
//! happened to start the hub.

use std::convert::Infallible;
use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::ptr::{null, null_mut};

use crate::daemon::UNSETTLED;

type SetDisclaim = unsafe extern "C" fn(*mut libc::posix_spawnattr_t, c_int) -> c_int;

/// Runs this program again in this process, now responsible for itself.
#[expect(unsafe_code)]
pub fn become_responsible() -> io::Result<Infallible> {
    // Apple does not document this call, so it is looked up: a system without it still runs us.
    // SAFETY: the name ends in a null.
    let symbol = unsafe {
        libc::dlsym(libc::RTLD_DEFAULT, c"responsibility_spawnattrs_setdisclaim".as_ptr())
    };
    if symbol.is_null() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    // SAFETY: its callers, such as Qt Creator, pass the attributes' address and a flag.
    let set_disclaim = unsafe { std::mem::transmute::<*mut c_void, SetDisclaim>(symbol) };

    let program = CString::new(std::env::current_exe()?.into_os_string().into_vec())?;
    let args = c_strings(std::env::args_os())?;
    let variables = std::env::vars_os().filter(|(name, _)| name != UNSETTLED);
    let variables = c_strings(variables.map(|(name, value)| [name, value].join("=".as_ref())))?;
    let (argv, envp) = (pointers(&args), pointers(&variables));
    let mut attributes: libc::posix_spawnattr_t = null_mut();
    // SAFETY: the attributes are used between their `init` and `destroy`, and both lists end in a
    // null and point to strings that outlive the call. With SETEXEC it returns only on failure.
    unsafe {
        check(libc::posix_spawnattr_init(&mut attributes))?;
        let flags = libc::POSIX_SPAWN_SETEXEC as libc::c_short;
        let failed = check(libc::posix_spawnattr_setflags(&mut attributes, flags))
            .and_then(|()| check(set_disclaim(&mut attributes, 1)))
            .and_then(|()| {
                let (argv, envp) = (argv.as_ptr(), envp.as_ptr());
                check(libc::posix_spawn(
                    null_mut(),
                    program.as_ptr(),
                    null(),
                    &attributes,
                    argv,
                    envp,
                ))
            });
        libc::posix_spawnattr_destroy(&mut attributes);
        failed.and(Err(io::ErrorKind::Unsupported.into()))
    }
}

fn check(error: c_int) -> io::Result<()> {
    if error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(error)) }
}

fn c_strings(words: impl Iterator<Item = OsString>) -> io::Result<Vec<CString>> {
    words.map(|word| Ok(CString::new(word.into_vec())?)).collect()
}

fn pointers(words: &[CString]) -> Vec<*mut c_char> {
    words.iter().map(|word| word.as_ptr().cast_mut()).chain([null_mut()]).collect()
}
