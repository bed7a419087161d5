use std::ffi::OsStr;
use std::path::Path;

use api::Environment;
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::Client;

impl Client {
    /// Whether it is running for the user whose environment is `env`, and would undo an edit.
    pub fn is_running(&self, env: &Environment) -> bool {
        let Some(is_program) = self.overwriter else { return false };
        let Ok(mut system) = System::new() else { return false };
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_exe(UpdateKind::Always)
            .with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        system.processes().values().any(|process| {
            let names = process.exe().map(Path::as_os_str).into_iter().chain([process.name()]);
            let normal = |name: &OsStr| name.to_string_lossy().to_lowercase().replace('\\', "/");
            process.status() != ProcessStatus::Zombie
                // Only our own user's processes show their program.
                && process.exe().is_some()
                && names.map(normal).any(|name| is_program(&name))
                && !has_other_home(process, env)
        })
    }
}

/// A client with another home folder has another file. Electron hides its environment.
fn has_other_home(process: &Process, env: &Environment) -> bool {
    let home =
        process.environ().iter().find_map(|variable| variable.to_str()?.strip_prefix("HOME="));
    home.zip(env.path("HOME")).is_some_and(|(theirs, ours)| Path::new(theirs) != ours)
}
