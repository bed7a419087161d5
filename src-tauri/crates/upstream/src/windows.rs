use std::os::windows::process::CommandExt;
use std::process::Command;

use sysinfo::{Pid, ProcessesToUpdate, System};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub fn lead_group(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

pub fn detach(command: &mut Command) {
    lead_group(command);
}

pub fn daemonize(command: &mut Command) {
    lead_group(command);
}

pub fn raise_descriptor_limit() {}

/// Windows cannot ask a program without a console or window to end, so only forcing does anything.
pub fn end(_leader: Option<u32>, members: &[u32], force: bool) {
    if force {
        let pids: Vec<Pid> = members.iter().copied().map(Pid::from_u32).collect();
        let Ok(mut system) = System::new() else { return };
        system.refresh_processes(ProcessesToUpdate::Some(&pids), true);
        for process in system.processes().values() {
            process.kill();
        }
    }
}
