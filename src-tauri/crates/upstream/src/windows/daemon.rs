//! Starting a process outside its starter's job, console, tree and handles.
//!
//! The standard library passes on every inheritable handle, the client's pipes among them, and a
//! client waits for those to close. So this calls `CreateProcessW` itself, with a list.
#![expect(unsafe_code)]

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW, CREATE_UNICODE_ENVIRONMENT, CreateProcessW,
    DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT, InitializeProcThreadAttributeList,
    LPPROC_THREAD_ATTRIBUTE_LIST, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROCESS_INFORMATION,
    STARTF_USESTDHANDLES, STARTUPINFOEXW, UpdateProcThreadAttribute,
};

use super::{check, conventions};
use crate::daemon::{Daemon, UNSETTLED};

pub fn start_daemon(mut daemon: Daemon, stdout: PipeWriter) -> io::Result<()> {
    let nul = || File::options().read(true).write(true).open("NUL");
    let (stdin, stderr) = (nul()?, daemon.stderr.take().map_or_else(nul, Ok)?);
    let stdio = [stdin.as_raw_handle(), stdout.as_raw_handle(), stderr.as_raw_handle()];
    stdio.iter().try_for_each(|&handle| set_inheritable(handle, true))?;
    match create_process(&daemon, &stdio, CREATE_BREAKAWAY_FROM_JOB) {
        // The starter's job lets nobody leave. If it ends the hub, another client starts the next.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            create_process(&daemon, &stdio, 0)
        }
        created => created,
    }
}

/// A daemon's own part in leaving its starter, for which it may run its program again.
pub fn settle_daemon() {
    // Its children must not inherit these. A handle that is missing needs no change.
    for handle in
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
    {
        let _ = set_inheritable(handle, false);
    }
    // `taskkill /T` follows parents, so this process is only a go-between.
    if std::env::var_os(UNSETTLED).is_some()
        && let Ok(program) = std::env::current_exe()
        && api::windowless(program)
            .args(std::env::args_os().skip(1))
            .env_remove(UNSETTLED)
            .spawn()
            .is_ok()
    {
        std::process::exit(0);
    }
}

fn set_inheritable(handle: RawHandle, is_inheritable: bool) -> io::Result<()> {
    let flags = if is_inheritable { HANDLE_FLAG_INHERIT } else { 0 };
    // SAFETY: this changes one flag, and fails on anything that is not a handle.
    check(unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, flags) })
}

fn create_process(daemon: &Daemon, stdio: &[RawHandle; 3], flags: u32) -> io::Result<()> {
    let wide = |text: &OsStr| text.encode_wide().chain([0]).collect::<Vec<u16>>();
    let (program, cwd) = (wide(daemon.program.as_ref()), wide(daemon.cwd.as_ref()));
    let mut line = wide(&conventions::command_line(daemon.program.as_ref(), daemon.args));
    let variables = wide(&conventions::environment_block(&daemon.env));
    let mut inherited = HandleList::new(stdio)?;
    let mut startup = STARTUPINFOEXW { lpAttributeList: inherited.as_raw(), ..Default::default() };
    let plain = &mut startup.StartupInfo;
    (plain.cb, plain.dwFlags) = (size_of::<STARTUPINFOEXW>() as u32, STARTF_USESTDHANDLES);
    [plain.hStdInput, plain.hStdOutput, plain.hStdError] = *stdio;
    let mut created = PROCESS_INFORMATION::default();
    // SAFETY: every string ends in a null, the command line is writable, and `startup` is the
    // extended kind that the flags announce. On success both handles are ours to close.
    unsafe {
        check(CreateProcessW(
            program.as_ptr(),
            line.as_mut_ptr(),
            null(),
            null(),
            true.into(),
            flags | CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
            variables.as_ptr().cast(),
            cwd.as_ptr(),
            (&raw const startup).cast(),
            &mut created,
        ))?;
        drop(
            [created.hProcess, created.hThread].map(|handle| OwnedHandle::from_raw_handle(handle)),
        );
    }
    Ok(())
}

/// An attribute list that names the only handles a child inherits. It points to them.
struct HandleList<'a> {
    memory: Vec<usize>,
    handles: &'a [RawHandle],
}

impl<'a> HandleList<'a> {
    fn new(handles: &'a [RawHandle]) -> io::Result<Self> {
        let mut size = 0;
        // SAFETY: with no list, this fails and reports the size that one attribute needs.
        unsafe { InitializeProcThreadAttributeList(null_mut(), 1, 0, &mut size) };
        let mut memory = vec![0; size.div_ceil(size_of::<usize>())];
        // SAFETY: the memory has that size, and is aligned for pointers.
        check(unsafe {
            InitializeProcThreadAttributeList(memory.as_mut_ptr().cast(), 1, 0, &mut size)
        })?;
        let mut list = Self { memory, handles };
        // SAFETY: the list has room for one attribute, and borrows its value until it is deleted.
        check(unsafe {
            UpdateProcThreadAttribute(
                list.as_raw(),
                0,
                PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize,
                list.handles.as_ptr().cast(),
                size_of_val(list.handles),
                null_mut(),
                null(),
            )
        })?;
        Ok(list)
    }

    fn as_raw(&mut self) -> LPPROC_THREAD_ATTRIBUTE_LIST {
        self.memory.as_mut_ptr().cast()
    }
}

impl Drop for HandleList<'_> {
    fn drop(&mut self) {
        // SAFETY: the list was initialized before this value was made.
        unsafe { DeleteProcThreadAttributeList(self.as_raw()) };
    }
}
