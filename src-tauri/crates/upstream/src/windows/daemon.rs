//! Starting a process outside its starter's job, console, tree and handles.
//!
//! The standard library passes on every inheritable handle, the client's pipes among them, and a
//! client waits for those to close. So this names the handles in a list.

use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::windows::io::AsHandle;

use win32::{Attributes, Launch, set_inheritable};
use windows_sys::Win32::System::Threading::CREATE_BREAKAWAY_FROM_JOB;

use crate::daemon::{Daemon, UNSETTLED};

pub fn start_daemon(mut daemon: Daemon, stdout: PipeWriter) -> io::Result<()> {
    let nul = || File::options().read(true).write(true).open("NUL");
    let (stdin, stderr) = (nul()?, daemon.stderr.take().map_or_else(nul, Ok)?);
    let launch = Launch {
        program: daemon.program,
        command_line: &win32::command_line(daemon.program, daemon.args)?,
        environment: &win32::environment_block(daemon.env.iter())?,
        folder: daemon.cwd,
        handles: &[stdin.as_handle(), stdout.as_handle(), stderr.as_handle()],
    };
    let spawn = |flags| launch.spawn(flags, Attributes::with_room_for(1)?).map(drop);
    match spawn(CREATE_BREAKAWAY_FROM_JOB) {
        // The starter's job lets nobody leave. If it ends the hub, another client starts the next.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => spawn(0),
        created => created,
    }
}

/// A daemon's own part in leaving its starter, for which it may run its program again.
pub fn settle_daemon() {
    // Its children must not inherit these. A handle that is missing needs no change.
    for handle in [io::stdin().as_handle(), io::stdout().as_handle(), io::stderr().as_handle()] {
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
