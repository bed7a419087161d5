//! The keeper's descendants. It is a subreaper, so none can slip out by losing its parent.

use std::fs;
use std::io;

use rustix::process::{self, Pid, Signal, WaitOptions};

use crate::{Limit, Limits};

/// Fails on a kernel that does not list children.
pub fn adopt_orphans() -> io::Result<()> {
    process::set_child_subreaper(Some(process::getpid()))?;
    fs::metadata("/proc/thread-self/children")
        .map(drop)
        .map_err(|_| io::Error::other("/proc does not list children"))
}

pub fn descendants() -> Vec<Pid> {
    let mut found = children(process::getpid());
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        found.extend(children(parent));
        next += 1;
    }
    found
}

fn children(parent: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let lists: Vec<String> = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    lists
        .iter()
        .flat_map(|list| list.split_whitespace())
        .filter_map(|pid| Pid::from_raw(pid.parse().ok()?))
        .collect()
}

/// Whether the process or thread `id` descends from the keeper.
pub fn includes(id: Pid) -> bool {
    let parent =
        |child: &Pid| Pid::from_raw(number(&format!("/proc/{child}/status"), "PPid:")? as i32);
    std::iter::successors(parent(&id), parent).any(|ancestor| ancestor == process::getpid())
}

pub fn exceeded(limits: &Limits) -> Option<Limit> {
    let family = descendants();
    let over = |file: &str, key: &str| {
        let kibibytes = family.iter().filter_map(|pid| number(&format!("/proc/{pid}/{file}"), key));
        kibibytes.sum::<u64>() * 1024 > limits.memory_bytes
    };
    // The quick figure counts shared pages once for each process, so the slow one has to agree.
    let hidden = || {
        family.iter().any(|pid| {
            fs::File::open(format!("/proc/{pid}/smaps_rollup"))
                .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
        })
    };
    if family.len() > limits.processes as usize {
        Some(Limit::Processes)
    } else {
        (over("status", "VmRSS:") && (over("smaps_rollup", "Pss:") || hidden()))
            .then_some(Limit::Memory)
    }
}

fn number(file: &str, key: &str) -> Option<u64> {
    let text = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&text);
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

/// Kills every descendant and waits for it. Groups go first: that also stops a fork in progress.
pub fn end_all() {
    while process::wait(WaitOptions::NOHANG).is_ok() {
        for member in descendants() {
            if let Ok(group) = process::getpgid(Some(member))
                && group != process::getpgrp()
            {
                let _ = process::kill_process_group(group, Signal::KILL);
            }
            let _ = process::kill_process(member, Signal::KILL);
        }
        while matches!(process::wait(WaitOptions::NOHANG), Ok(Some(_))) {}
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
}
